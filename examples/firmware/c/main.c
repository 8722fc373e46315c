/* Predicts the species of penguins from integer sensor readings. */

#include "board.h"
#include "penguins.h"

/* Simulated readings: the bill length in units of 0.1 mm, and the flipper length in mm. */
static volatile int16_t readings[4][2] = {
    {391, 181}, {495, 196}, {475, 218}, {PENGUINS_MISSING, 190},
};

int main(void) {
    if (!penguins_self_test()) return 1;
    for (int index = 0; index < 4; index++) {
        const penguins_input input = {
            .island = PENGUINS_ISLAND_MISSING,
            .bill_length_mm = readings[index][0],
            .bill_depth_mm = PENGUINS_MISSING,
            .flipper_length_mm = readings[index][1],
            .body_mass_g = PENGUINS_MISSING,
            .sex = PENGUINS_SEX_MISSING,
        };
        board_print(penguins_class_name(penguins_predict(&input)));
        board_print("\n");
    }
    return 0;
}
