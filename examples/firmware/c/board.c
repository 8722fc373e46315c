/* Startup code for any Cortex-M. Output and exit use semihosting, through a debugger or QEMU. */

#include <stdint.h>

#include "board.h"

enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18 };
enum { APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };

extern uint32_t stack_top[], data_image[], data_start[], data_end[], bss_end[];
int main(void);
void board_reset(void);

static void call_semihosting(uintptr_t operation, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void board_print(const char *text) { call_semihosting(SYS_WRITE0, (uintptr_t)text); }

static void handle_fault(void) { call_semihosting(SYS_EXIT, RUN_TIME_ERROR); }

void board_reset(void) {
    const uint32_t *source = data_image;
    volatile uint32_t *destination = data_start;
    while (destination < data_end) *destination++ = *source++;
    while (destination < bss_end) *destination++ = 0;
#ifdef __ARM_FP
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20; /* CPACR: enable the FPU */
    __asm__ volatile("dsb\n isb");
#endif
    call_semihosting(SYS_EXIT, main() == 0 ? APPLICATION_EXIT : RUN_TIME_ERROR);
}

__attribute__((section(".vectors"), used)) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {board_reset, handle_fault, handle_fault}};
