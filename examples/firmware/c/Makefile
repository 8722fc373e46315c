# `make run` starts the firmware in QEMU. For a Cortex-M4F:
#     make run MACHINE=mps2-an386 CPU='-mcpu=cortex-m4 -mfloat-abi=hard' BUILD=build-m4
CPU = -mcpu=cortex-m0
MACHINE = microbit
BUILD = build
TREEC = treec
MODEL = ../../models/penguins_i16.json
CFLAGS = $(CPU) -mthumb -std=c99 -Os -ffunction-sections -Wall -Wextra -Wpedantic -Wconversion -Werror

$(BUILD)/firmware.elf: main.c board.c board.h board.ld $(BUILD)/penguins.h
	arm-none-eabi-gcc $(CFLAGS) -I$(BUILD) -nostartfiles -Tboard.ld -Wl,--gc-sections main.c board.c -o $@

$(BUILD)/penguins.h: $(MODEL)
	mkdir -p $(BUILD)
	$(TREEC) compile $< -o $@ --self-test --cpu cortex-m0

.PHONY: run
run: $(BUILD)/firmware.elf
	qemu-system-arm -M $(MACHINE) -nographic -semihosting-config enable=on,target=native -kernel $< 2>&1
