//! Models with thousands of features or categories.

use tree_compile::{Compiler, Cpu, Language, Layout};
use tree_model::{Feature, Model, Side, SplitCondition, ValueCoercion};

use crate::fixtures::{make_chain, make_numeric_features, make_regression_target};
use crate::harness::{LAYOUTS, STRICT_C, TestDirectory};

/// Returns a tree that tests the last numeric feature, and then a categorical feature after it. Its
/// leaves are 1, 3 and 4.
pub fn make_wide_model(number_count: u32, category_count: u32, coercion: ValueCoercion) -> Model {
    let mut category = Feature::category("c", (0..category_count).map(|code| format!("v{code}")));
    category.coercion = coercion;
    let mut features = make_numeric_features(number_count as usize);
    features.push(category);
    let splits = vec![
        (number_count - 1, SplitCondition::LessEqual(5.0), Side::Right),
        (number_count, SplitCondition::InSet([1].into()), Side::Right),
    ];
    make_chain(features, make_regression_target(), splits)
}

#[test]
fn rust_builds_with_8000_features_and_16_000_categories_in_bounded_memory() {
    let directory = TestDirectory::new();
    directory.generate(
        "m",
        &make_wide_model(8000, 16_000, ValueCoercion::ExactOrLast),
        &Compiler::new(),
        Language::Rust,
    );
    directory.write(
        "main.rs",
        r#"mod m;
        fn main() {
            let category = m::C::from_name("V15998");
            assert_eq!(format!("{category:?}"), "C(\"v15998\")");
            let input = m::Input { x7999: 6.0, c: m::C::V1, ..m::Input::MISSING };
            assert_eq!(m::predict(&input), 3.0);
            assert!(format!("{input:?}").ends_with("x7999: 6.0, c: 1.0 }"));
        }"#,
    );
    // Only Linux enforces a limit on address space.
    let limit = if cfg!(target_os = "linux") { "ulimit -v 3000000 &&" } else { "" };
    directory.run(&format!("{limit} rustc --edition 2024 main.rs && ./main"));
}

#[test]
fn wide_input_compares_like_a_derived_partial_eq() {
    let directory = TestDirectory::new();
    directory.generate(
        "m",
        &make_wide_model(1001, 3, ValueCoercion::ExactOrLast),
        &Compiler::new(),
        Language::Rust,
    );
    let fields: Vec<String> = (0..1001).map(|index| format!("x{index}: 0.0")).collect();
    let main = format!(
        "mod m;
        fn main() {{
            let input = m::Input {{ {}, c: m::C::Missing }};
            let nan_input = m::Input {{ x500: f32::NAN, ..input }};
            assert!(input == input && nan_input != nan_input);
            assert!(input != m::Input {{ c: m::C::V0, ..input }});
        }}",
        fields.join(", ")
    );
    directory.write("main.rs", main);
    directory.run("rustc --edition 2024 -D warnings main.rs && ./main");
}

#[test]
fn predict_copies_every_field_that_the_trees_read() {
    let directory = TestDirectory::new();
    let mut rust_checks = Vec::new();
    let mut includes = Vec::new();
    let mut c_checks = Vec::new();
    let models = [ValueCoercion::Identity, ValueCoercion::Truncated]
        .map(|coercion| make_wide_model(100, 3, coercion));
    let cases = models.iter().flat_map(|model| LAYOUTS.map(|layout| (model, layout)));
    for (index, (model, layout)) in cases.enumerate() {
        for language in [Language::Rust, Language::C] {
            directory.generate(
                &format!("m{index}"),
                model,
                &Compiler::new().layout(layout),
                language,
            );
        }
        includes.push(format!("#include \"m{index}.h\"\n"));
        for (x, category, expected) in [(5, 1, 1), (6, 1, 3), (6, 2, 4)] {
            rust_checks.push(format!(
                "{{ #[path = \"m{index}.rs\"] mod m;
                assert_eq!(m::predict(&m::Input {{ x99: {x}.0, c: m::C::V{category}, ..m::Input::MISSING }}), {expected}.0); }}"
            ));
            c_checks.push(format!(
                "{{ static m{index}_input input; input.x99 = {x}; input.c = M{index}_C_V{category};
                if (m{index}_predict(&input) != {expected}) return 1; }}\n"
            ));
        }
    }
    let [rust_checks, includes, c_checks] =
        [rust_checks, includes, c_checks].map(|lines| lines.concat());
    directory.write("main.rs", format!("fn main() {{ {rust_checks} }}"));
    directory.write("main.c", format!("{includes}int main(void) {{ {c_checks} return 0; }}\n"));
    directory.run("rustc --edition 2024 -D warnings main.rs && ./main");
    directory.run(&format!("cc -O2 {STRICT_C} main.c -o main && ./main"));
}

#[test]
fn unused_features_do_not_increase_the_size_bound() {
    for layout in Layout::FOR_MCU {
        let [narrow, wide] = [1000, 4000].map(|number_count| {
            let model = make_wide_model(number_count, 3, ValueCoercion::Identity);
            let cost = Compiler::new().cost(&model, layout).unwrap().unwrap();
            cost.flash_bound(Cpu::CortexM0, Language::Rust).unwrap()
        });
        assert!(wide <= narrow + 32, "{layout:?}: {narrow} and {wide} bytes");
    }
}
