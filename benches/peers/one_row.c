/* Times PREDICT(row) on one row at a time, and prints the median seconds per row.
 * It reads row-major floats from standard input. "model.h" defines PREDICT, the type FeatureValue,
 * FEATURE_COUNT and SET_FEATURE(feature, value). */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "model.h"

enum { MAX_ROW_COUNT = 50000, RUN_COUNT = 15 };

static double get_monotonic_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void) {
    FeatureValue *values = malloc(sizeof(FeatureValue) * MAX_ROW_COUNT * FEATURE_COUNT);
    double seconds[RUN_COUNT];
    volatile double sink;
    size_t value_count = 0;
    float value;
    while (value_count < (size_t)MAX_ROW_COUNT * FEATURE_COUNT &&
           fread(&value, sizeof value, 1, stdin)) {
        SET_FEATURE(values[value_count++], value);
    }
    for (int run = 0; run < RUN_COUNT; run++) {
        double start = get_monotonic_seconds();
        for (size_t offset = 0; offset < value_count; offset += FEATURE_COUNT) {
            sink = PREDICT(values + offset);
        }
        seconds[run] = (get_monotonic_seconds() - start) / (double)(value_count / FEATURE_COUNT);
    }
    (void)sink;
    qsort(seconds, RUN_COUNT, sizeof seconds[0], compare_doubles);
    printf("%g\n", seconds[RUN_COUNT / 2]);
}
