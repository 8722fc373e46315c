//! Differential testing: builds generated code with a local compiler, runs it, and compares its
//! results with the interpreter's.

mod boundaries;
mod harness;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use tree_model::{Input, InvalidParameter, Model};

use crate::compiler::Compiler;
use crate::error::Error;
use crate::language::Language;
pub use boundaries::Boundaries;
use harness::ModuleInterface;

/// One model's code, and the rows to give it.
pub struct VerifyCase<'a> {
    /// The options.
    pub compiler: Compiler,
    /// The model to compile.
    pub model: &'a Model,
    /// The rows, with values of the input type.
    pub rows: &'a [Vec<f64>],
}

impl Compiler {
    /// Returns the input that the generated code takes.
    ///
    /// # Errors
    /// As [`Compiler::generate_tokens`].
    pub fn resolve_input(&self, model: &Model) -> Result<Input, Error> {
        Ok(self.resolve_encoding(model)?.input)
    }
}

/// Builds all `cases` into one program in `directory`, with a `command` such as `cc -O2` or
/// `rustc -O`, and runs it. Returns for each case the indices of the rows whose results differ from
/// those of the corresponding model in `references`.
///
/// # Errors
/// If the code cannot be generated, built or run.
pub fn find_mismatches(
    cases: &[VerifyCase],
    references: &[&Model],
    language: Language,
    command: &[&str],
    directory: &Path,
) -> Result<Vec<Vec<usize>>, Error> {
    let program = build_program(cases, language, command, directory)?;
    let values = cases.iter().flat_map(|case| case.rows.iter().flatten());
    let rows_path = directory.join("rows");
    write_file(&rows_path, values.flat_map(|value| value.to_ne_bytes()).collect::<Vec<u8>>())?;
    let rows_file = File::open(&rows_path).map_err(|error| Error::Io(rows_path, error))?;
    let output = run_command(Command::new(program).stdin(rows_file))?;

    let mut actual_bits = output.as_chunks().0.iter().map(|&bytes| u64::from_ne_bytes(bytes));
    let mut mismatches = Vec::new();
    for (case, reference) in cases.iter().zip(references) {
        let input = case.compiler.resolve_input(case.model)?;
        let has_fixed_point = case.model.fraction_bits().is_some();
        let is_mismatch = |&row_index: &usize| {
            let row = input.decode_row(&reference.schema().features, &case.rows[row_index]);
            let expected = compute_expected_results(reference, &row, has_fixed_point);
            let actual: Vec<u64> = actual_bits.by_ref().take(expected.len()).collect();
            !expected.into_iter().map(f64::to_bits).eq(actual)
        };
        mismatches.push((0..case.rows.len()).filter(is_mismatch).collect());
    }
    Ok(mismatches)
}

/// Returns what the harness must write for `row`, in the same order.
fn compute_expected_results(model: &Model, row: &[f64], has_fixed_point: bool) -> Vec<f64> {
    let scores = model.predict_raw(row);
    let values = model.scores_to_values(&scores);
    let class = model.scores_to_class(&scores).map(|class| class as f64);
    let fixed_point_value = values.first().copied().filter(|_| has_fixed_point);
    class.into_iter().chain(values).chain(scores).chain(fixed_point_value).collect()
}

/// Writes the modules and their harness to `directory`, and returns the path of the executable.
fn build_program(
    cases: &[VerifyCase],
    language: Language,
    command: &[&str],
    directory: &Path,
) -> Result<PathBuf, Error> {
    let extension = if language == Language::C { "h" } else { "rs" };
    let mut interfaces = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let name = format!("m{index}");
        let code = case.compiler.clone().name(&name).generate(case.model, language)?;
        write_file(&directory.join(format!("{name}.{extension}")), code)?;
        interfaces.push(ModuleInterface {
            name,
            model: case.model,
            value_type: case.compiler.resolve_encoding(case.model)?.value_type(),
            row_count: case.rows.len(),
            has_self_test: case.compiler.self_test,
        });
    }
    let (source_name, source, language_options) = match language {
        Language::C => ("main.c", harness::format_c_harness(&interfaces), &[][..]),
        Language::Rust => {
            ("main.rs", harness::format_rust_harness(&interfaces), &["--edition", "2024"][..])
        }
    };
    write_file(&directory.join(source_name), source)?;
    let Some((compiler, options)) = command.split_first() else {
        let parameter = if language == Language::C { "cc" } else { "rustc" };
        return Err(InvalidParameter::new(parameter, "", "a compiler command").into());
    };
    let program = directory.join("check");
    run_command(
        Command::new(compiler)
            .args(options)
            .args(language_options)
            .args([source_name, "-o"])
            .arg(&program)
            // The compiler's temporary files are then removed with the directory.
            .env("TMPDIR", directory)
            .current_dir(directory),
    )?;
    Ok(program)
}

fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<(), Error> {
    fs::write(path, contents).map_err(|error| Error::Io(path.to_owned(), error))
}

/// Returns the standard output of `command`.
fn run_command(command: &mut Command) -> Result<Vec<u8>, Error> {
    let program = PathBuf::from(command.get_program());
    let output = command.output().map_err(|error| Error::Io(program.clone(), error))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    Err(Error::CommandFailed { program, status: output.status, stderr })
}
