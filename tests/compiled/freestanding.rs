//! Generated code needs no runtime or library, and causes no warning in any tool.

use tree_compile::{Compiler, Cpu, Language, Layout};
use tree_model::ValueCoercion;

use crate::boundary_rows::find_ensemble_rows;
use crate::extreme_models::list_extreme_models;
use crate::harness::{Case, STRICT_C, TestDirectory, assert_exact_with};
use crate::model_generator::{generate_ensemble, generate_tree};
use crate::{inputs, names, wide};

/// Returns each kind of ensemble and each input type, in each layout.
fn make_varied_cases() -> Vec<Case> {
    let ensembles = (0..15).map(generate_ensemble).flat_map(|model| {
        let rows = find_ensemble_rows(&model);
        Case::new(model, rows).in_each_layout()
    });
    ensembles.chain(inputs::make_random_cases(0..21)).collect()
}

/// Returns the varied cases, and single trees of many shapes that are only compiled.
fn make_all_cases() -> Vec<Case> {
    let trees: Vec<Case> = (0..8)
        .map(generate_tree)
        .chain(list_extreme_models())
        .chain([names::make_model_with_hostile_names()])
        .map(|model| Case::new(model, Vec::new()))
        .collect();
    let tables = trees
        .iter()
        .flat_map(|case| [Layout::Table, Layout::Packed].map(|layout| case.with_layout(layout)));
    let wide_case =
        Case::new(wide::make_wide_model(1001, 1001, ValueCoercion::ExactOrLast), Vec::new());
    trees.iter().cloned().chain(tables).chain(make_varied_cases()).chain([wide_case]).collect()
}

/// Writes the code of `cases` with the names `m0`, `m1` and so on, and concatenates the result of
/// `format_import` for each name.
fn generate_all(
    directory: &TestDirectory,
    cases: &[Case],
    language: Language,
    format_import: fn(&str) -> String,
) -> String {
    let generate_case = |(index, case): (usize, &Case)| {
        let name = format!("m{index}");
        directory.generate(&name, &case.model, &case.compiler, language);
        format_import(&name)
    };
    cases.iter().enumerate().map(generate_case).collect()
}

fn format_include(name: &str) -> String {
    format!("#include \"{name}.h\"\n")
}

#[test]
#[ignore = "needs clippy and rustfmt; CI runs it"]
fn rust_passes_pedantic_clippy_and_rustfmt() {
    let directory = TestDirectory::new();
    // Clippy skips some lints for exported items, and others for private ones.
    let modules = generate_all(&directory, &make_all_cases(), Language::Rust, |name| {
        format!(
            "/// A model.\npub mod {name};\nmod private_{name} {{ ::core::include!(\"{name}.rs\"); }}\n"
        )
    });
    let attributes =
        "#![no_std]\n#![no_implicit_prelude]\n#![forbid(unsafe_code)]\n#![deny(missing_docs)]";
    directory.write("lib.rs", format!("//! Models.\n{attributes}\n{modules}"));
    directory.run("clippy-driver --edition 2024 --crate-type lib --emit metadata -D warnings -D clippy::pedantic lib.rs");
    directory.run("rustc --edition 2018 --crate-type lib --emit metadata -D warnings lib.rs");
    directory.run("rustfmt --edition 2024 --check m0.rs m2.rs >&2");
}

/// A static library that needs an allocator does not build, and this one's panic handler cannot
/// link.
fn assert_links_without_runtime(cases: &[Case]) {
    let directory = TestDirectory::new();
    let mut blocks = Vec::new();
    for (index, Case { model, compiler, .. }) in cases.iter().enumerate() {
        directory.generate(&format!("m{index}"), model, compiler, Language::Rust);
        let is_classifier = model.schema().target.classes.is_some();
        let probabilities =
            if is_classifier { "black_box(m::probabilities_row(&row));" } else { "" };
        blocks.push(format!(
            "{{ #[path = \"m{index}.rs\"] mod m;
            #[inline(never)]
            fn predict() {{
                let row = black_box([Default::default(); m::FEATURES]);
                black_box(m::predict_row(&row));
                {probabilities}
            }}
            predict(); }}\n"
        ));
    }
    let library = format!(
        "#![no_std]
        use core::hint::black_box;
        #[unsafe(no_mangle)]
        extern \"C\" fn predict_all() {{ {} }}
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {{
            unsafe extern \"C\" {{ safe fn the_model_can_panic() -> !; }}
            the_model_can_panic()
        }}",
        blocks.concat()
    );
    directory.write("lib.rs", library);
    directory
        .write("main.c", "void predict_all(void); int main(void) { predict_all(); return 0; }");
    directory.run("rustc --edition 2024 --crate-type staticlib -O -C lto -C panic=abort lib.rs");
    directory.run("cc main.c liblib.a -o main && ./main");
}

#[test]
fn rust_links_without_std_an_allocator_or_panic_code() {
    // A stride that is coprime to the number of layouts covers them all.
    assert_links_without_runtime(&make_varied_cases().into_iter().step_by(7).collect::<Vec<_>>());
}

#[test]
#[ignore = "slow; CI runs it"]
fn rust_of_every_varied_model_links_without_panic_code() {
    let mut cases = make_varied_cases();
    cases.push(Case::new(names::make_model_with_hostile_names(), Vec::new()));
    assert_links_without_runtime(&cases);
}

#[test]
fn c_builds_freestanding_when_included_twice_in_two_files() {
    let directory = TestDirectory::new();
    let includes = generate_all(&directory, &make_all_cases(), Language::C, |name| {
        format_include(name).repeat(2)
    });
    let prototype = "int predict(void);\n";
    directory
        .write("first.c", format!("{includes}{prototype}int main(void) {{ return predict(); }}\n"));
    let definition = "int predict(void) { float row[1] = {0}; return (int)m8_predict_row(row); }\n";
    directory.write("second.c", includes + prototype + definition);
    directory
        .run(&format!("cc -std=c99 -ffreestanding {STRICT_C} first.c second.c -o main && ./main"));
}

#[test]
#[ignore = "needs a C++ compiler; CI runs it"]
fn c_builds_as_cpp() {
    let directory = TestDirectory::new();
    directory
        .write("all.cpp", generate_all(&directory, &make_all_cases(), Language::C, format_include));
    for standard in ["c++11", "c++20"] {
        directory.run(&format!("c++ -std={standard} -fsyntax-only {STRICT_C} all.cpp"));
    }
}

#[test]
#[ignore = "needs avr-g++; CI runs it"]
fn c_builds_as_cpp98_for_avr() {
    let directory = TestDirectory::new();
    let mut cases = make_varied_cases();
    cases.retain(|case| case.compiler.check_cpu(&case.model, Cpu::Avr, Language::C).is_ok());
    assert!(cases.len() > 10);
    directory.write("all.cpp", generate_all(&directory, &cases, Language::C, format_include));
    directory.run("avr-g++ -mmcu=atmega328p -std=gnu++98 -fsyntax-only -Wall -Werror all.cpp");
}

/// Each header must either be exact when built with `command`, or fail with `expected_error`.
fn assert_exact_or_rejected(command: &str, expected_error: &str) {
    let directory = TestDirectory::new();
    let mut cases = inputs::make_random_cases(0..21);
    cases.retain(|case| {
        directory.generate("m", &case.model, &case.compiler, Language::C);
        let stderr = directory.try_run(&format!("{command} -fsyntax-only -x c m.h")).err();
        stderr.inspect(|stderr| assert!(stderr.contains(expected_error), "{stderr}")).is_none()
    });
    assert!((1..21).contains(&cases.len()), "{command}");
    assert_exact_with(&cases, command);
}

#[test]
fn c_with_fast_math_is_exact_or_does_not_build() {
    assert_exact_or_rejected("cc -O2 -ffast-math", "without -ffast-math");
}

#[test]
#[ignore = "needs gcc and clang; CI runs it"]
fn c_with_unsafe_float_options_is_exact_or_does_not_build() {
    assert_exact_or_rejected(
        "gcc -O2 -fsingle-precision-constant",
        "without_fsingle_precision_constant",
    );
    for compiler in ["gcc", "clang"] {
        let command = format!("{compiler} -O2 -funsafe-math-optimizations");
        assert_exact_or_rejected(&command, "without -funsafe-math-optimizations");
    }
}

/// On this target, clang 14 ignores the pragma that stops other builds.
#[test]
#[ignore = "needs clang; CI runs it"]
fn clang_for_arm_with_unsafe_math_calls_an_undefined_function() {
    let directory = TestDirectory::new();
    directory.generate("m", &generate_ensemble(1), &Compiler::new(), Language::C);
    directory.write(
        "user.c",
        "#include \"m.h\"\nint predict(const void *row) { return m_predict_row(row); }",
    );
    let is_rejected = |options: &str| {
        let command = "clang --target=thumbv7em-none-eabihf -ffreestanding -Os -S -o - user.c";
        let output = directory.try_run(&format!("{command} {options}"));
        output.map_or(true, |assembly| assembly.contains("build_without"))
    };
    let options = ["-Werror", "-funsafe-math-optimizations", "-freciprocal-math"];
    assert_eq!(options.map(is_rejected), [false, true, true]);
}

#[test]
#[ignore = "needs clang; CI runs it"]
fn c_is_exact_and_has_no_warnings_under_clang_and_the_sanitizer() {
    let cases = make_varied_cases();
    let sanitizer = "gcc -O1 -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all";
    for command in ["clang -O2", sanitizer] {
        assert_exact_with(&cases, &format!("{command} -std=c99 {STRICT_C}"));
    }
}
