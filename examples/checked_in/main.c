/* Classifies the rows of a CSV file with the generated header checked in beside this file. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "penguins.h"

static float parse_number(const char *field) {
    return strcmp(field, "NA") == 0 ? PENGUINS_MISSING : strtof(field, NULL);
}

static penguins_island_t parse_island(const char *field) {
    if (strcmp(field, "Biscoe") == 0) return PENGUINS_ISLAND_BISCOE;
    if (strcmp(field, "Dream") == 0) return PENGUINS_ISLAND_DREAM;
    if (strcmp(field, "Torgersen") == 0) return PENGUINS_ISLAND_TORGERSEN;
    return PENGUINS_ISLAND_MISSING;
}

static penguins_sex_t parse_sex(const char *field) {
    if (strcmp(field, "female") == 0) return PENGUINS_SEX_FEMALE;
    if (strcmp(field, "male") == 0) return PENGUINS_SEX_MALE;
    return PENGUINS_SEX_MISSING;
}

int main(int argc, char **argv) {
    char header[256];
    char fields[7][32];
    int correct_count = 0;
    int row_count = 0;
    FILE *file = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (file == NULL || fgets(header, sizeof header, file) == NULL) {
        fputs("expected the path of penguins.csv as an argument\n", stderr);
        return 1;
    }
    while (fscanf(file, " %31[^,],%31[^,],%31[^,],%31[^,],%31[^,],%31[^,],%31[^,],%*s", fields[0],
                  fields[1], fields[2], fields[3], fields[4], fields[5], fields[6]) == 7) {
        penguins_input input;
        input.island = parse_island(fields[1]);
        input.bill_length_mm = parse_number(fields[2]);
        input.bill_depth_mm = parse_number(fields[3]);
        input.flipper_length_mm = parse_number(fields[4]);
        input.body_mass_g = parse_number(fields[5]);
        input.sex = parse_sex(fields[6]);
        correct_count += strcmp(penguins_class_name(penguins_predict(&input)), fields[0]) == 0;
        row_count += 1;
    }
    printf("Compiled C:    %d of %d predictions correct\n", correct_count, row_count);
    return fclose(file);
}
