/* Prints, in hex, what `predict` and `values` return for each row of case.h, and then the bytes of
 * stack that `predict` used. */

#include <stddef.h>
#include <stdint.h>

#ifdef __AVR__
#include <avr/pgmspace.h>
#include <avr/sleep.h>
#define FLASH PROGMEM
#define BYTE(address) pgm_read_byte(address)
static void board_print(const char *text) {
    UCSR0B = 1 << TXEN0;
    for (; *text; UDR0 = *text++) loop_until_bit_is_set(UCSR0A, UDRE0);
}
#else
#include "board.h"
#define FLASH
#define BYTE(address) (*(address))
#endif

#include "case.h"

enum { STACK_PROBE_WORDS = 256 };
#define STACK_PATTERN 0xa5c3a5c3u

Prediction predict(const Value *row);
void values(const Value *row, Real *out);

__attribute__((noinline)) static void print_line(const void *bytes, size_t count) {
    for (const uint8_t *byte = bytes; count > 0; count--, byte++) {
        const char digits[] = {"0123456789abcdef"[*byte >> 4], "0123456789abcdef"[*byte & 15], 0};
        board_print(digits);
    }
    board_print("\n");
}

int main(void) {
    static Value row[FEATURES];
    uint32_t stack_bytes = 0;
    for (const uint8_t *next = rows; next < rows + sizeof rows;) {
        for (size_t index = 0; index < sizeof row; index++) ((volatile uint8_t *)row)[index] = BYTE(next++);
#ifdef __arm__
        volatile uint32_t *top, *word;
        __asm__ volatile("mov %0, sp" : "=r"(top));
        for (word = top - STACK_PROBE_WORDS; word < top; word++) *word = STACK_PATTERN;
#endif
        const Prediction prediction = predict(row);
#ifdef __arm__
        for (word = top - STACK_PROBE_WORDS; word < top && *word == STACK_PATTERN;) word++;
        if (4u * (top - word) > stack_bytes) stack_bytes = 4u * (top - word);
#endif
        const Printed printed = prediction;
        print_line(&printed, sizeof printed);
#if VALUES
        static Real out[VALUES];
        values(row, out);
        for (size_t index = 0; index < VALUES; index++) print_line(out + index, sizeof *out);
#endif
    }
    print_line(&stack_bytes, sizeof stack_bytes);
#ifdef __AVR__
    sleep_mode(); /* with interrupts off, which ends simavr */
#endif
    return 0;
}
