//! Derived serde implementations use the names in the training data.

use penguins::{Class, Input, Island, Sex};
use serde_json::json;

#[tree_macro::model(
    "../../examples/models/penguins.json",
    derive(serde::Serialize, serde::Deserialize)
)]
mod penguins {}

#[test]
fn serde_uses_original_category_names() {
    let parse_sex = |name: &str| serde_json::from_value::<Sex>(json!(name)).ok();
    let missing = Some(Sex::Missing);
    assert_eq!(
        ["female", "", "NA", "other"].map(parse_sex),
        [Some(Sex::Female), missing, missing, None]
    );
    assert_eq!(json!(Class::Gentoo), "Gentoo");

    let record = json!({
        "island": "Dream", "bill_length_mm": 47.5, "bill_depth_mm": 15.0,
        "flipper_length_mm": 218.0, "body_mass_g": 5000.0, "sex": "male",
    });
    let input: Input = serde_json::from_value(record.clone()).unwrap();
    assert_eq!((input.island, input.sex), (Island::Dream, Sex::Male));
    assert_eq!(json!(input), record);
}
