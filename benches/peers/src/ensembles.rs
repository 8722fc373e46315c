//! Benchmarks of fitting forests and boosted models, and of prediction.

use std::time::Instant;

use anyhow::Result;
use tree_train::{Cart, CountOrFraction, Prune};

use crate::baselines::Launcher;
use crate::dataset::BenchmarkDataset;
use crate::matrix::Matrix;
use crate::report::{self, Comparison, Measurements, Unit};
use crate::timing::{DEFAULT_TIMEOUT, compute_median, run_with_timeout};
use crate::{batch, generated};

/// The values of `--jobs` that this module runs.
pub const JOBS: [&str; 6] = ["forest", "boost", "batch", "batch-forest", "batch-tree", "one-row"];
const FOLD_COUNT: usize = 5;
const TREE_COUNT: usize = 100;

/// The operation that a case times.
#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Fit,
    PredictBatch,
    PredictRow,
}

#[derive(Clone, Copy, PartialEq)]
enum ModelKind {
    Tree,
    Forest,
    Boost,
}

struct Case {
    title: &'static str,
    operation: Operation,
    model_kind: ModelKind,
    baselines: &'static [&'static str],
}

/// The result of treec on one data set.
struct TreecResult {
    /// The time that is compared with the baselines.
    seconds: f64,
    /// The values of the second table: a score, or the times of other variants.
    details: Vec<f64>,
}

pub fn run_benchmark(launcher: &Launcher, job: &str, datasets: &[BenchmarkDataset]) -> Result<()> {
    let case = Case::from_job(job);
    let mut comparisons = Vec::new();
    let mut detail_rows = Vec::new();
    for dataset in datasets {
        let label = dataset.name.clone();
        eprintln!("{}: {label}", case.title);
        let TreecResult { seconds: treec_seconds, mut details } =
            case.run_treec(&dataset.matrix)?;
        let mut baseline_seconds = Vec::new();
        for baseline in case.baselines {
            let mut command = launcher.make_script_command("ensembles.py");
            command.args(launcher.format_common_options(dataset));
            command.arg(format!("baseline={baseline}"));
            command.args(case.format_baseline_options(&dataset.matrix));
            let output = run_with_timeout(&mut command, DEFAULT_TIMEOUT)?;
            baseline_seconds.push(output[0]);
            details.extend(&output[1..]);
        }
        detail_rows.push(Measurements { label: label.clone(), values: details });
        comparisons.push(Comparison { label, treec_seconds, baseline_seconds });
    }
    case.print_tables(&comparisons, &detail_rows);
    Ok(())
}

/// Returns the number of boosting rounds that gives about 100 trees in total. A multiclass model
/// adds one tree per class in each round.
pub fn compute_round_count(class_count: usize) -> usize {
    if class_count > 2 { TREE_COUNT / class_count } else { TREE_COUNT }
}

impl Case {
    fn from_job(job: &str) -> Self {
        const TREE_RUNTIMES: &[&str] = &["scikit-learn", "YDF", "tl2cgen", "onnxruntime"];
        match job {
            "forest" => Self {
                title: "A forest of 100 full trees",
                operation: Operation::Fit,
                model_kind: ModelKind::Forest,
                baselines: &["scikit-learn", "YDF"],
            },
            "boost" => Self {
                title: "Boosting, 100 rounds of 31 leaves",
                operation: Operation::Fit,
                model_kind: ModelKind::Boost,
                baselines: &["LightGBM", "XGBoost"],
            },
            "batch" => Self {
                title: "A batch, 100 trees of 31 leaves",
                operation: Operation::PredictBatch,
                model_kind: ModelKind::Boost,
                baselines: &["YDF", "lleaves", "tl2cgen", "onnxruntime"],
            },
            "batch-forest" => Self {
                title: "A batch, a forest of 100 full trees",
                operation: Operation::PredictBatch,
                model_kind: ModelKind::Forest,
                baselines: TREE_RUNTIMES,
            },
            "batch-tree" => Self {
                title: "A batch, one full tree",
                operation: Operation::PredictBatch,
                model_kind: ModelKind::Tree,
                baselines: TREE_RUNTIMES,
            },
            _ => Self {
                title: "One row at a time, 100 trees of 31 leaves",
                operation: Operation::PredictRow,
                model_kind: ModelKind::Boost,
                baselines: &["tl2cgen", "lleaves"],
            },
        }
    }

    /// Returns the number of boosting rounds or forest trees.
    fn count_estimators(&self, matrix: &Matrix) -> usize {
        let is_boosted_prediction =
            self.operation != Operation::Fit && self.model_kind == ModelKind::Boost;
        if is_boosted_prediction && matrix.is_classification {
            compute_round_count(matrix.to_class_indices().into_iter().max().unwrap_or(0) + 1)
        } else {
            TREE_COUNT
        }
    }

    /// Returns the arguments of `ensembles.py` that describe this case.
    fn format_baseline_options(&self, matrix: &Matrix) -> [String; 4] {
        let job = match self.operation {
            Operation::Fit => "fit",
            Operation::PredictBatch => "batch",
            Operation::PredictRow => "row",
        };
        let model = match self.model_kind {
            ModelKind::Tree => "tree",
            ModelKind::Forest => "forest",
            ModelKind::Boost => "boost",
        };
        [
            format!("job={job}"),
            format!("model={model}"),
            format!("estimator_count={}", self.count_estimators(matrix)),
            format!("max_features={}", matrix.x.ncols().isqrt()),
        ]
    }

    fn run_treec(&self, matrix: &Matrix) -> Result<TreecResult> {
        let params = match self.model_kind {
            ModelKind::Tree => Cart::new().prune(Prune::None),
            ModelKind::Forest => Cart::forest().max_features(CountOrFraction::Sqrt),
            ModelKind::Boost => {
                Cart::boost().trees(self.count_estimators(matrix)).min_samples_leaf(20)
            }
        };
        if self.operation == Operation::Fit {
            return cross_validate(&params, matrix);
        }
        let model = params.fit(&matrix.to_dataset()?)?;
        let rows = matrix.to_prediction_rows();
        if self.operation == Operation::PredictBatch {
            let seconds = batch::time_batch(&model, &rows)? / rows.nrows() as f64;
            Ok(TreecResult { seconds, details: batch::time_variants(&model, &rows)? })
        } else {
            let times = generated::time_single_row(&model, &rows)?;
            Ok(TreecResult { seconds: times.best_c_seconds, details: times.variant_seconds })
        }
    }

    fn print_tables(&self, comparisons: &[Comparison], detail_rows: &[Measurements]) {
        let unit = match self.operation {
            Operation::Fit => Unit::Milliseconds,
            Operation::PredictBatch | Operation::PredictRow => Unit::NanosecondsPerRow,
        };
        report::print_comparisons(self.title, unit, self.baselines, comparisons);
        match self.operation {
            Operation::Fit => report::print_measurements(
                "Held-out accuracy or RMSE",
                &[&["treec"], self.baselines].concat(),
                detail_rows,
                |score| format!("{score:.4}"),
            ),
            Operation::PredictBatch => report::print_measurements(
                "treec in other ways (ns per row)",
                &batch::VARIANT_NAMES,
                detail_rows,
                |seconds| unit.format_seconds(seconds),
            ),
            Operation::PredictRow => report::print_measurements(
                "treec by language and layout (ns per row)",
                &generated::VARIANT_NAMES,
                detail_rows,
                |seconds| unit.format_seconds(seconds),
            ),
        }
    }
}

/// Returns the median fit time and the pooled accuracy or RMSE over interleaved folds. The time
/// includes the conversion of the array to a `Dataset`.
fn cross_validate(params: &Cart, matrix: &Matrix) -> Result<TreecResult> {
    let mut fit_seconds = Vec::new();
    let mut pooled_mean = 0.0;
    for fold in 0..FOLD_COUNT {
        let (test_rows, train_rows): (Vec<_>, Vec<_>) =
            (0..matrix.row_count()).partition(|row| row % FOLD_COUNT == fold);
        let test_set = matrix.select_rows(&test_rows);
        let train_set = matrix.select_rows(&train_rows);
        let start = Instant::now();
        let model = params.fit(&train_set.to_dataset()?)?;
        fit_seconds.push(start.elapsed().as_secs_f64());
        let score = tree_score::evaluate(&model, &test_set.to_dataset()?)?.default_score();
        let fold_mean = if matrix.is_classification { score } else { score * score };
        pooled_mean += fold_mean * test_rows.len() as f64 / matrix.row_count() as f64;
    }
    let pooled_score = if matrix.is_classification { pooled_mean } else { pooled_mean.sqrt() };
    Ok(TreecResult { seconds: compute_median(fit_seconds), details: vec![pooled_score] })
}
