//! The treec implementation of each case. `interfaces.py` implements the baselines.

use anyhow::Result;
use tree_budget::{Budget, Cpu};
use tree_compile::{Compiler, Language, Layout};
use tree_data::Dataset;
use tree_model::{Metric, Model};
use tree_report::{Report, View};
use tree_train::{Cart, Grid, Prune, PruneTarget};

use super::recorder::{Case, Recorder};
use crate::batch::time_batch;
use crate::dataset::BenchmarkDataset;
use crate::generated::{EntryPoint, Harness};
use crate::timing::measure_median_seconds;

/// The values of `--jobs`.
pub const JOBS: [&str; 11] = [
    "read",
    "fit",
    "tune",
    "predict",
    "evaluate",
    "show",
    "explain",
    "import",
    "compile",
    "generated",
    "others",
];
const EXPLAINED_ROW_COUNT: usize = 150;

/// A training configuration that both the library and the CLI accept.
#[derive(Clone, Copy, PartialEq)]
struct ModelConfig {
    /// The stem of the model file.
    name: &'static str,
    description: &'static str,
    /// Pairs of option name and value.
    options: &'static [(&'static str, &'static str)],
}

const UNPRUNED: (&str, &str) = ("prune", "none");
const TREE: ModelConfig =
    ModelConfig { name: "tree", description: "a full tree", options: &[UNPRUNED] };
const REGRESSION_TREE: ModelConfig =
    ModelConfig { name: "regression", description: "a full regression tree", options: &[UNPRUNED] };
const PRUNED_TREE: ModelConfig =
    ModelConfig { name: "pruned", description: "a cross-validated tree", options: &[] };
const SMALL_TREE: ModelConfig = ModelConfig {
    name: "small",
    description: "up to 1,000 leaves",
    options: &[("max-leaf-nodes", "1000"), UNPRUNED],
};
const FOREST: ModelConfig = ModelConfig {
    name: "forest",
    description: "10 full trees",
    options: &[("model", "forest"), ("trees", "10"), UNPRUNED],
};
const BOOST: ModelConfig = ModelConfig {
    name: "boost",
    description: "99 boosted trees",
    options: &[("model", "boost"), ("trees", "33"), ("min-samples-leaf", "20"), UNPRUNED],
};

impl ModelConfig {
    fn build_params(self) -> Result<Cart> {
        let mut params = Cart::new();
        for (name, value) in self.options {
            params = params.set(name, value)?;
        }
        Ok(params)
    }

    fn format_train_arguments(self) -> String {
        let csv_name = if self == REGRESSION_TREE { "numbers.csv" } else { "classes.csv" };
        let flags: Vec<_> =
            self.options.iter().map(|(name, value)| format!("--{name} {value}")).collect();
        format!("train {csv_name} --target y {} -o {}.json", flags.join(" "), self.name)
    }
}

/// The cases at one data size. Both data sets have the same features.
pub struct Suite<'a> {
    pub recorder: Recorder<'a>,
    pub classification: &'a BenchmarkDataset,
    pub regression: &'a BenchmarkDataset,
    /// The matrix of `classification`, converted for library calls.
    pub data: Dataset,
}

impl Suite<'_> {
    pub fn run_job(&mut self, job: &str) -> Result<()> {
        match job {
            "read" => self.time_read(),
            "fit" => self.time_fit(),
            "tune" => self.time_tune(),
            "predict" => self.time_predict(),
            "evaluate" => self.time_evaluate(),
            "show" => self.time_show(),
            "explain" => self.time_explain(),
            "import" => self.time_import(),
            "compile" => self.time_compile(),
            "generated" => self.time_generated_code(),
            _ => self.time_cases_without_baselines(),
        }
    }

    /// Trains a model file with the CLI, and returns the model that the library fits to the matrix.
    fn train_model(&self, config: ModelConfig) -> Result<Model> {
        self.recorder.run_treec(&config.format_train_arguments())?;
        Ok(config.build_params()?.fit(&self.data)?)
    }

    fn time_read(&mut self) -> Result<()> {
        self.recorder.time_command(&Case::new("start", "start, and do nothing"), "--version")?;
        let seconds = measure_median_seconds(|| self.classification.read_csv())?;
        self.recorder.record_timing(&Case::new("read", "read a CSV file"), "library", seconds);
        Ok(())
    }

    fn time_fit(&mut self) -> Result<()> {
        for config in [TREE, REGRESSION_TREE, PRUNED_TREE, FOREST, BOOST] {
            let ModelConfig { name, description, .. } = config;
            let dataset =
                if config == REGRESSION_TREE { self.regression } else { self.classification };
            self.recorder.time_library_and_command(
                &Case::new(format!("fit-{name}"), format!("fit {description}")),
                &config.format_train_arguments(),
                || Ok(config.build_params()?.fit(&dataset.matrix.to_dataset()?)?),
            )?;
        }
        Ok(())
    }

    fn time_tune(&mut self) -> Result<()> {
        let grid = Grid::new(Cart::new().prune(Prune::None))
            .add_parameter("max-depth", [4, 8])
            .add_parameter("min-samples-leaf", [1, 20]);
        self.recorder.time_library_and_command(
            &Case::new("tune", "search 4 candidates"),
            "tune classes.csv --target y --max-depth 4,8 --min-samples-leaf 1,20",
            || Ok(grid.search(&self.data)?),
        )
    }

    fn time_predict(&mut self) -> Result<()> {
        let rows = self.classification.matrix.x.as_standard_layout().into_owned();
        for config @ ModelConfig { name, description, .. } in [TREE, FOREST, BOOST] {
            let case = Case::new(format!("predict-{name}"), format!("predict with {description}"));
            let seconds = time_batch(&self.train_model(config)?, &rows)?;
            self.recorder.record_timing(&case, "library", seconds);
            let arguments = format!("predict {name}.json classes.csv --proba -o out.csv");
            self.recorder.time_command(&case, &arguments)?;
        }
        Ok(())
    }

    fn time_evaluate(&mut self) -> Result<()> {
        let model = self.train_model(SMALL_TREE)?;
        let compute_metrics = || {
            let evaluation = tree_score::evaluate(&model, &self.data)?;
            let scores = [Metric::RocAuc, Metric::LogLoss].map(|metric| evaluation.score(metric));
            Ok((scores, evaluation.class_scores(), evaluation.confusion_matrix()))
        };
        self.recorder.time_library_and_command(
            &Case::new("evaluate", "metrics"),
            "eval small.json classes.csv",
            compute_metrics,
        )?;
        self.recorder.time_library_and_command(
            &Case::new("importance", "permutation importance"),
            "eval small.json classes.csv --importance",
            || Ok(tree_train::permutation_importance(&model, &self.data, Metric::Accuracy, 5, 0)?),
        )
    }

    fn time_show(&mut self) -> Result<()> {
        let model = self.train_model(SMALL_TREE)?;
        self.recorder.time_library_and_command(
            &Case::new("show", "print a tree"),
            "show small.json",
            || Ok(View::new(&model, 0)?.text()),
        )
    }

    fn time_explain(&mut self) -> Result<()> {
        let model = self.train_model(BOOST)?;
        let rows = self.classification.matrix.x.rows().into_iter().take(EXPLAINED_ROW_COUNT);
        let rows: Vec<_> = rows.map(|row| row.mapv(f64::from).to_vec()).collect();
        let explain_row = |row: &Vec<f64>| Ok(tree_report::explain(&model, row)?);
        self.recorder.time_library_and_command(
            &Case::new("explain", "TreeSHAP"),
            "explain boost.json classes.csv --row 150",
            || rows.iter().map(explain_row).collect::<Result<Vec<_>>>(),
        )
    }

    fn time_import(&mut self) -> Result<()> {
        let model_path = self.recorder.directory.join("lightgbm.txt");
        self.recorder.time_library_and_command(
            &Case::new("import", "import from LightGBM"),
            "import lightgbm.txt -o imported.json",
            || Ok(tree_import::Importer::new().import(&model_path)?),
        )
    }

    fn time_compile(&mut self) -> Result<()> {
        let model = self.train_model(BOOST)?;
        self.recorder.time_library_and_command(
            &Case::new("compile", "compile 99 trees to C"),
            "compile boost.json -o boost.h",
            || Ok(Compiler::new().generate(&model, Language::C)?),
        )
    }

    fn time_generated_code(&mut self) -> Result<()> {
        let harness = Harness::new(&self.classification.matrix.to_prediction_rows())?;
        for (name, config, layout) in
            [("tree", SMALL_TREE, Layout::Branches), ("boost", BOOST, Layout::BranchFree)]
        {
            let model = config.build_params()?.fit(&self.data)?;
            let mut results = Vec::new();
            for entry_point in EntryPoint::ALL {
                let times = harness.build_and_run(&model, entry_point, layout)?;
                results.push((entry_point.name(), times));
            }
            let description = config.description;
            let case = Case::new(format!("generated-build-{name}"), format!("build {description}"));
            for (interface, times) in &results {
                self.recorder.record_timing(&case, interface, times.build_seconds);
            }
            let case =
                Case::new(format!("generated-{name}"), format!("one row with {description}"));
            for (interface, times) in &results {
                self.recorder.record_timing(&case, interface, times.row_seconds);
            }
        }
        Ok(())
    }

    fn time_cases_without_baselines(&mut self) -> Result<()> {
        let tree = self.train_model(TREE)?;
        let boosted = self.train_model(BOOST)?;
        self.recorder.time_library_and_command(
            &Case::new("prune", "prune a full tree"),
            "prune tree.json --leaves 5 -o output.json",
            || Ok(tree_train::prune(&tree, PruneTarget::Leaves(5), None)?),
        )?;
        self.recorder.time_library_and_command(
            &Case::new("quantize", "quantize"),
            "quantize boost.json --bits 8 -o output.json",
            || Ok(tree_train::quantize(&boosted, 8)?),
        )?;
        self.recorder.time_library_and_command(
            &Case::new("report", "a report"),
            "report boost.json classes.csv -o report.html",
            || Ok(Report::new(&boosted).data(&self.data).html()?),
        )?;
        self.recorder.time_library_and_command(
            &Case::new("budget", "the best model for 4 KiB"),
            "train classes.csv --target y --flash 4KiB --cpu cortex-m0 -o output.json",
            || Ok(Budget::new(Cpu::CortexM0).flash(4096).train(&Cart::new(), &self.data)?),
        )?;
        self.recorder.time_command(&Case::new("verify", "verify"), "verify boost.json classes.csv")
    }
}
