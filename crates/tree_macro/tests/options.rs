//! Each option of the macro reaches the compiler.

#[tree_macro::model(
    "../../examples/models/penguins.json",
    layout = table,
    input = i16,
    scale(* = 0.5, bill_depth_mm = 0.1),
    offset("flipper_length_mm" = -4),
    missing_marker(body_mass_g = -1),
    self_test,
)]
mod quantized {}

#[tree_macro::model(
    "../../examples/models/penguins.json",
    flash("1KiB", "cortex-m0"),
    derive(core::cmp::PartialOrd)
)]
mod budgeted {}

#[test]
fn input_options_set_the_quantization() {
    // These integers represent a flipper length of 220 mm and a bill depth of 15 mm.
    let input = quantized::Input {
        flipper_length_mm: 448_i16,
        bill_depth_mm: 150,
        ..quantized::Input::MISSING
    };
    assert_eq!(quantized::predict(&input).name(), "Gentoo");
    assert_eq!(input.body_mass_g, -1);
    assert!(quantized::self_test());
}

#[test]
fn flash_and_derive_are_accepted() {
    let input = budgeted::Input {
        flipper_length_mm: 220.0,
        bill_depth_mm: 15.0,
        ..budgeted::Input::MISSING
    };
    assert!(budgeted::predict(&input) > budgeted::Class::Adelie);
}
