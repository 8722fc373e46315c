/* The memory map of a micro:bit. The MPS2 board has more memory at the same addresses. */
MEMORY {
  FLASH : ORIGIN = 0x00000000, LENGTH = 256K
  RAM : ORIGIN = 0x20000000, LENGTH = 16K
}
