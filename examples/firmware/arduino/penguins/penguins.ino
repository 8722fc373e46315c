// Predicts the species of penguins from integer sensor readings.

#include <avr/sleep.h>

#include "penguins.h"

// Simulated readings: the bill length in units of 0.1 mm, and the flipper length in mm.
volatile int16_t readings[][2] = {{391, 181}, {495, 196}, {475, 218}, {PENGUINS_MISSING, 190}};

void setup() {
  Serial.begin(115200);
  if (!penguins_self_test()) {
    Serial.println(F("The self-test failed."));
  }
  for (auto &reading : readings) {
    penguins_input input;
    input.island = PENGUINS_ISLAND_MISSING;
    input.bill_length_mm = reading[0];
    input.bill_depth_mm = PENGUINS_MISSING;
    input.flipper_length_mm = reading[1];
    input.body_mass_g = PENGUINS_MISSING;
    input.sex = PENGUINS_SEX_MISSING;
    Serial.println(penguins_class_name(penguins_predict(&input)));
  }
  Serial.flush();
}

// Sleeps until the next reset.
void loop() {
  noInterrupts();
  sleep_mode();
}
