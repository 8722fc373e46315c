/* The memory map of a micro:bit. The MPS2 board has more memory at the same addresses. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata* .srodata*) . = ALIGN(4); } > FLASH
    .data : { data_start = .; *(.data* .sdata*) . = ALIGN(4); data_end = .; } > RAM AT > FLASH
    .bss : { *(.bss* .sbss*) . = ALIGN(4); bss_end = .; } > RAM
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame) }
    data_image = LOADADDR(.data);
    stack_top = ORIGIN(RAM) + LENGTH(RAM);
}
