//! Users' names become valid, distinct and readable identifiers, and are preserved as text.

use tree_compile::{Compiler, Language};
use tree_data::Reader;
use tree_model::{Feature, Model, Precision, Side, SplitCondition, Target, ValueCoercion};

use crate::fixtures::make_chain;
use crate::harness::{STRICT_C, TestDirectory};

const NAMES: [&str; 34] = [
    "type",
    "Self",
    "2nd",
    "a b",
    "a_b",
    "含糖率",
    ">50K",
    "<=50K",
    "*/",
    "??/",
    "line\nbreak",
    "NULL",
    "int",
    "/*",
    "\"; drop",
    "\\",
    "",
    " ",
    "Class",
    "Missing",
    "linux",
    "3",
    "7",
    "42",
    "-1",
    "A+",
    "A-",
    "feature",
    "```",
    "<script>",
    "\u{202e}evil",
    "Option",
    "model id",
    "[link]",
];

/// Returns a model in which every name is a feature, a class and a category. Features at odd
/// indices are categorical.
pub fn make_model_with_hostile_names() -> Model {
    let make_feature = |(index, name): (usize, &&str)| match index % 2 {
        0 if *name != "Class" => Feature::number(*name, Precision::F32),
        _ => Feature::category(*name, NAMES),
    };
    let features: Vec<_> = NAMES.iter().enumerate().map(make_feature).collect();
    let make_split = |(feature, index): (&Feature, u32)| match feature.categories() {
        Some(_) => (index, SplitCondition::InSet((1..24).collect()), Side::Right),
        None => (index, SplitCondition::LessEqual(0.0), Side::Right),
    };
    let splits = features.iter().zip(0..).map(make_split).collect();
    make_chain(features, Target::classes("*/ #error ??/", NAMES), splits)
}

fn join_names() -> String {
    NAMES.iter().flat_map(|name| [name, "|"]).collect()
}

#[test]
fn rust_preserves_every_name() {
    let directory = TestDirectory::new();
    directory.generate("m", &make_model_with_hostile_names(), &Compiler::new(), Language::Rust);
    directory.write(
        "main.rs",
        r#"mod m;
        use m::{Class, Input};
        fn main() {
            let input = Input { type_: 1.0, n2nd: 1.0, a_b: -1.0, gt_50k: 1.0, int: 1.0, ..Input::MISSING };
            assert_eq!(m::predict(&input).name(), "a_b");
            let input = Input { han_tang_lu: m::HanTangLu::Le50k, ..Input::MISSING };
            assert_eq!(m::predict(&input), Class::HanTangLu);
            assert_eq!(m::Class_::from_name("Missing"), m::Class_::Missing_);
            let classes = [Class::Self_, Class::Gt50k, Class::N3, Class::N42, Class::Minus1, Class::APlus];
            assert_eq!(classes.map(Class::name), ["Self", ">50K", "3", "42", "-1", "A+"]);
            assert_eq!(Class::ALL.map(Class::name), m::FEATURE_NAMES);
            Class::ALL.iter().for_each(|class| print!("{}|", class.name()));
        }"#,
    );
    assert_eq!(directory.run("rustc --edition 2024 -D warnings main.rs && ./main"), join_names());
}

#[test]
fn rustdoc_finds_no_markup_in_names() {
    let directory = TestDirectory::new();
    directory.generate("m", &make_model_with_hostile_names(), &Compiler::new(), Language::Rust);
    directory.run("rustdoc --edition 2024 -D warnings m.rs && ! grep -r '<script></code>' doc/m");
}

#[test]
fn c_preserves_every_name() {
    let directory = TestDirectory::new();
    directory.generate("m", &make_model_with_hostile_names(), &Compiler::new(), Language::C);
    directory.write(
        "main.c",
        r#"#include <errno.h>
        #include <stdio.h>
        #include "m.h"
        int main(void) {
            static m_input input;
            int index;
            input.type = input.n2nd = input.a_b = input.int_ = input.linux_ = 1;
            input.han_tang_lu = M_HAN_TANG_LU_LE_50K;
            if (m_predict(&input) != M_CLASS_HAN_TANG_LU || M_CLASS_GT_50K != 6) return 1;
            for (index = 0; index < M_CLASSES; index++) printf("%s|", m_class_name(index));
            return 0;
        }
        "#,
    );
    for standard in ["c99", "gnu17"] {
        assert_eq!(
            directory.run(&format!("cc -std={standard} {STRICT_C} main.c -o main && ./main")),
            join_names()
        );
    }
}

#[test]
fn columns_named_like_system_macros_build_in_c() {
    let names = ["near", "far", "signgam", "math_errhandling", "st_mtime", "small"];
    let features = names.map(|name| Feature::number(name, Precision::F32)).into();
    let model = make_chain(features, Target::number("y", Precision::F32), Vec::new());
    let directory = TestDirectory::new();
    directory.generate("m", &model, &Compiler::new(), Language::C);
    // These are the definitions in the headers of Windows and newlib.
    let macros = "#define near\n#define far\n#define small char\n#define signgam (*__signgam())\n";
    let includes = "#include <math.h>\n#include <sys/stat.h>\n";
    directory.write("main.c", format!("{includes}{macros}#include \"m.h\"\n"));
    directory.run(&format!("cc -fsyntax-only {STRICT_C} main.c"));
}

#[test]
fn from_name_matches_categories_as_the_reader_does() {
    let categories =
        ["Private", "Federal-gov", "gov", "GOV", "Été", "7", "2.5", " Padded", " ?", "other"];
    let texts = [
        "Private",
        "private",
        " PRIVATE ",
        "federal-GOV",
        "gov",
        "GOV",
        "Gov",
        "éTÉ",
        "7.0",
        "07",
        "2.50",
        "7e0",
        "7e1",
        "padded",
        " ?",
        "unseen",
        "",
        "NA",
        "?",
    ];
    let directory = TestDirectory::new();
    directory.write("data.csv", format!("c,x\n{},1\n", texts.join(",1\n")));
    let main = format!(
        "mod m;
        fn main() {{
            assert_eq!([\"Gov\", \"unseen\"].map(m::C::try_from_name), [None; 2]);
            assert_eq!(m::C::try_from_name(\"NA\"), Some(m::C::Missing));
            for text in {texts:?} {{ print!(\"{{}}|\", m::C::from_name(text).name()); }}
        }}"
    );
    directory.write("main.rs", main);
    for coercion in [ValueCoercion::Identity, ValueCoercion::ExactOrLast] {
        let mut feature = Feature::category("c", categories);
        feature.coercion = coercion;
        let features = vec![feature, Feature::number("x", Precision::F32)];
        let model = make_chain(features, Target::number("y", Precision::F32), Vec::new());
        let reader = Reader::new(directory.path().join("data.csv"));
        let table = reader.read_features(model.schema()).unwrap().data;
        let get_name = |row: usize| match table.row(row)[0] {
            code if code.is_nan() => "",
            code => categories[code as usize],
        };
        let expected: String = (0..texts.len()).flat_map(|row| [get_name(row), "|"]).collect();
        directory.generate("m", &model, &Compiler::new(), Language::Rust);
        let actual = directory.run("rustc --edition 2024 -D warnings main.rs && ./main");
        assert_eq!(actual, expected);
    }
}
