//! Links many models into one Rust or C program, feeds it rows, and compares it with the
//! interpreter.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;
use tree_compile::verify::{self, VerifyCase};
use tree_compile::{Compiler, Language, Layout};
use tree_model::Model;

pub const STRICT_C: &str = "-Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror";

pub const LAYOUTS: [Layout; 4] =
    [Layout::Branches, Layout::Table, Layout::BranchFree, Layout::Packed];

#[derive(Clone)]
pub struct Case {
    /// The model that the interpreter runs.
    pub model: Model,
    /// The model that is compiled. It is the same, unless a test expects a mismatch.
    pub compiled_model: Model,
    pub compiler: Compiler,
    /// The rows, with values of the input type.
    pub rows: Vec<Vec<f64>>,
}

impl Case {
    pub fn new(model: Model, rows: Vec<Vec<f64>>) -> Self {
        Self { compiled_model: model.clone(), model, compiler: Compiler::new(), rows }
    }

    pub fn with_compiler(self, compiler: Compiler) -> Self {
        Self { compiler, ..self }
    }

    pub fn with_layout(&self, layout: Layout) -> Self {
        self.clone().with_compiler(self.compiler.clone().layout(layout))
    }

    pub fn in_each_layout(self) -> [Self; 4] {
        LAYOUTS.map(|layout| self.with_layout(layout))
    }
}

/// A temporary directory in which commands run.
pub struct TestDirectory(TempDir);

impl TestDirectory {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path().join(name), contents).unwrap();
    }

    /// Writes `NAME.rs` or `NAME.h`.
    pub fn generate(&self, name: &str, model: &Model, compiler: &Compiler, language: Language) {
        let extension = if language == Language::C { "h" } else { "rs" };
        let code = compiler.clone().name(name).generate(model, language).unwrap();
        self.write(&format!("{name}.{extension}"), code);
    }

    /// Runs a shell command, and returns its standard output or, if it fails, its standard error.
    pub fn try_run(&self, command: &str) -> Result<String, String> {
        let output =
            Command::new("sh").args(["-c", command]).current_dir(self.path()).output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr]
            .map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if output.status.success() { Ok(stdout) } else { Err(stderr) }
    }

    pub fn run(&self, command: &str) -> String {
        self.try_run(command).unwrap_or_else(|stderr| panic!("`{command}` failed:\n{stderr:.6000}"))
    }

    /// Whether the self-test of `header`, which has the prefix `m`, passes.
    pub fn passes_self_test(&self, header: &str) -> bool {
        self.write("m.h", header);
        self.write("main.c", "#include \"m.h\"\nint main(void) { return !m_self_test(); }\n");
        self.run("cc -O2 main.c -o main");
        self.try_run("./main").is_ok()
    }
}

pub fn generate_header(model: &Model, compiler: &Compiler) -> String {
    compiler.clone().name("m").generate(model, Language::C).unwrap()
}

/// Returns the body of the C function whose signature contains `signature`.
pub fn extract_function_body<'a>(header: &'a str, signature: &str) -> &'a str {
    let (_, definition) = header.rsplit_once(signature).unwrap();
    let (_, body) = definition.split_once("{\n").unwrap();
    body.split_once("\n}").unwrap().0
}

/// Returns the number of wrong rows of each case, when it is built with `command`.
pub fn count_mismatches(cases: &[Case], command: &str) -> Vec<usize> {
    let verify_cases: Vec<_> = (cases.iter())
        .map(|case| VerifyCase {
            compiler: case.compiler.clone(),
            model: &case.compiled_model,
            rows: &case.rows,
        })
        .collect();
    let references: Vec<_> = cases.iter().map(|case| &case.model).collect();
    let language = if command.starts_with("rustc") { Language::Rust } else { Language::C };
    let command: Vec<&str> = command.split_whitespace().collect();
    let directory = TestDirectory::new();
    let mismatches =
        verify::find_mismatches(&verify_cases, &references, language, &command, directory.path());
    mismatches.unwrap().iter().map(Vec::len).collect()
}

/// The commands for Rust with overflow checks, and for C that may fuse multiplications and
/// additions. The module `optimized` repeats the tests at other optimization levels.
pub fn list_default_commands() -> [String; 2] {
    let native = if cfg!(target_arch = "x86_64") { "-march=native" } else { "" };
    [
        "rustc -C overflow-checks -D warnings".into(),
        format!("cc -std=c99 -O2 -ffp-contract=fast {native} {STRICT_C}"),
    ]
}

pub fn assert_exact_with(cases: &[Case], command: &str) {
    assert!(cases.iter().all(|case| !case.rows.is_empty()));
    assert_eq!(
        count_mismatches(cases, command),
        vec![0; cases.len()],
        "wrong rows with `{command}`"
    );
}

pub fn assert_exact(cases: &[Case]) {
    for command in list_default_commands() {
        assert_exact_with(cases, &command);
    }
}
