//! Compares imported models with the libraries that trained them.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tree_compile::Compiler;

use crate::{cargo, python, root, run};

/// A set of library versions.
struct Environment {
    /// The suffix of the names of its requirements file and its virtual environment.
    suffix: &'static str,
    interpreter: &'static str,
    recordings: &'static [Recording],
}

/// One run of a script that records models and their libraries' predictions.
struct Recording {
    script: &'static str,
    /// The prefix of the names of the recorded files.
    prefix: &'static str,
    /// The percentage of the random models that this run generates.
    percent: usize,
}

/// Records predictions on rows at each threshold.
const BOUNDARY_SCRIPT: &str = "record.py";
/// Records predictions on data files that are saved as users save them.
const FILE_SCRIPT: &str = "record_files.py";

#[rustfmt::skip]
const ENVIRONMENTS: [Environment; 7] = [
    Environment { suffix: "", interpreter: "python3.12", recordings: &[
        Recording { script: BOUNDARY_SCRIPT, prefix: "latest_", percent: 30 },
        Recording { script: FILE_SCRIPT, prefix: "", percent: 40 },
    ] },
    Environment { suffix: "-xgboost-3.4", interpreter: "python3.12", recordings: &[
        Recording { script: FILE_SCRIPT, prefix: "xgboost-3.4_", percent: 3 },
    ] },
    Environment { suffix: "-xgboost-3.3", interpreter: "python3.12", recordings: &[
        Recording { script: FILE_SCRIPT, prefix: "xgboost-3.3_", percent: 3 },
    ] },
    Environment { suffix: "-previous", interpreter: "python3.11", recordings: &[
        Recording { script: BOUNDARY_SCRIPT, prefix: "", percent: 10 },
    ] },
    Environment { suffix: "-middle", interpreter: "python3.11", recordings: &[
        Recording { script: BOUNDARY_SCRIPT, prefix: "middle_", percent: 6 },
    ] },
    Environment { suffix: "-old", interpreter: "python3.11", recordings: &[
        Recording { script: BOUNDARY_SCRIPT, prefix: "old_", percent: 6 },
    ] },
    Environment { suffix: "-xgboost-1.5", interpreter: "python3.11", recordings: &[
        Recording { script: FILE_SCRIPT, prefix: "xgboost-1.5_", percent: 2 },
    ] },
];

/// Records about `model_count` random models and runs the import tests on them. With `None`,
/// regenerates the checked-in fixtures instead.
pub fn check_imports(model_count: Option<usize>) -> Result<()> {
    let script_directory = root().join("tests/imported/record");
    let output_directory =
        root().join(if model_count.is_some() { "target/imports" } else { "tests/imported" });
    fs::create_dir_all(&output_directory)?;
    remove_recordings(&output_directory)?;
    for environment in ENVIRONMENTS {
        let interpreter = prepare_environment(&environment, &script_directory)?;
        for Recording { script, prefix, percent } in environment.recordings {
            let mut command = Command::new(&interpreter);
            command.env("PYTHONPATH", root().join("crates/tree_import/src/sklearn"));
            // The models are tiny, so more threads would only add synchronization overhead.
            command.env("OMP_NUM_THREADS", "1").arg("-B").arg(script_directory.join(script));
            if *script == BOUNDARY_SCRIPT {
                command.arg(&output_directory).arg(prefix).arg(std::env::current_exe()?);
            } else {
                command.arg(output_directory.join("files")).arg(prefix);
            }
            let count = model_count.map_or(0, |count| (count * percent / 100).max(4));
            run(command.arg(count.to_string()))?;
        }
    }
    for (target, filter) in [("compiled", "imports::recorded"), ("cli", "imported_files::recorded")]
    {
        let mut command = cargo();
        command.current_dir(root()).env("TREEC_RECORDED", &output_directory);
        run(command.args(["test", "--test", target, filter, "--", "--nocapture"]))?;
    }
    Ok(())
}

/// Removes earlier recordings from `directory`, keeping the subdirectory of the scripts.
fn remove_recordings(directory: &Path) -> Result<()> {
    for entry in directory.read_dir()? {
        let path = entry?.path();
        if path.is_file() {
            fs::remove_file(path)?;
        } else if path.ends_with("files") {
            fs::remove_dir_all(path)?;
        }
    }
    Ok(())
}

/// Installs the environment's requirements, and returns its interpreter.
fn prepare_environment(environment: &Environment, script_directory: &Path) -> Result<PathBuf> {
    let Environment { suffix, interpreter, .. } = environment;
    let name = format!("imports-python{suffix}");
    let directory = root().join("target").join(&name);
    if !directory.exists() {
        run(Command::new(interpreter).args(["-m", "venv"]).arg(directory))?;
    }
    python(&script_directory.join(format!("requirements{suffix}.txt")), &name)
}

/// Prints CSV rows that reach each leaf and lie on each threshold of the model at `model_path`,
/// followed by one row for each combination of a feature and a special value.
pub fn print_boundary_rows(model_path: &Path) -> Result<()> {
    const SPECIAL_VALUES: [f64; 11] =
        [f64::NAN, 0.0, -0.0, 1e-36, -1e-35, 2e-35, -1.0, -0.5, 2.5, 64.0, 1e9];
    let model = tree_import::load(model_path)?.model;
    let mut rows = Compiler::new().boundaries(&model)?.rows;
    let precision = model.schema().row_precision();
    for index in 0..SPECIAL_VALUES.len() * model.schema().features.len() {
        let feature_index = index / SPECIAL_VALUES.len();
        let mut row = rows[index * 7 % rows.len()].clone();
        row[feature_index] = precision.round(SPECIAL_VALUES[index % SPECIAL_VALUES.len()]);
        rows.push(row);
    }
    let mut stdout = BufWriter::new(std::io::stdout());
    for row in rows {
        let fields: Vec<_> = row.iter().map(|value| format!("{value:e}")).collect();
        writeln!(stdout, "{}", fields.join(","))?;
    }
    Ok(stdout.flush()?)
}
