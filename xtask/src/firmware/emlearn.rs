//! emlearn, the baseline of the firmware benchmarks.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use tree_compile::InputType;

use super::boards::Board;
use super::build::{Build, Interface, PredictionKind};
use crate::{python, root, shell};

/// emlearn's code for one scikit-learn model.
pub struct Baseline {
    /// The code of the method `inline` and, for an integer input, of the method `loadable`.
    sources: Vec<String>,
    compiler_options: String,
    pub accuracy: f64,
}

impl Baseline {
    /// Trains a model for each of `shapes`, which are in the syntax of `emlearn_models.py`.
    pub fn train_all(
        data_path: &Path,
        input_type: InputType,
        shapes: &[String],
    ) -> Result<Vec<Self>> {
        let script_directory = root().join("benches/firmware");
        let output_directory = tempfile::tempdir()?;
        let command = format!(
            "'{}' '{}' '{}' {input_type} {}",
            python(&script_directory.join("requirements.txt"), "peers-python")?.display(),
            script_directory.join("emlearn_models.py").display(),
            std::path::absolute(data_path)?.display(),
            shapes.join(" ")
        );
        let output = shell(output_directory.path(), &command)?;
        let (include_directory, accuracies) =
            output.split_once('\n').context("the script printed nothing")?;
        let methods: &[&str] =
            if input_type == InputType::F32 { &["inline"] } else { &["inline", "loadable"] };
        let load_baseline = |(shape, accuracy): (&String, &str)| {
            let read_source = |method| {
                fs::read_to_string(output_directory.path().join(format!("{shape}.{method}.c")))
            };
            Ok(Self {
                sources: methods.iter().map(read_source).collect::<Result<_, _>>()?,
                compiler_options: format!("-w -I '{include_directory}'"),
                accuracy: accuracy.parse()?,
            })
        };
        shapes.iter().zip(accuracies.lines()).map(load_baseline).collect()
    }

    /// Compiles the code of each method.
    pub fn build_all(
        &self,
        board: &'static Board,
        mut interface: Interface,
    ) -> impl Iterator<Item = Result<Build>> {
        interface.prediction_kind = PredictionKind::Class;
        // emlearn has no 8-bit input.
        if interface.input_type == InputType::U8 {
            interface.input_type = InputType::I16;
        }
        self.sources
            .iter()
            .map(move |source| Build::from_c(board, source, &self.compiler_options, interface))
    }
}
