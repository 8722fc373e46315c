//! Benchmarks of reading a CSV file, fitting one tree and searching a grid of trees.

use std::time::Duration;

use anyhow::Result;
use tree_train::{Cart, CvStrategy, Grid, Prune};

use crate::baselines::Launcher;
use crate::dataset::BenchmarkDataset;
use crate::matrix::Matrix;
use crate::report::{self, Comparison, Unit};
use crate::timing::{measure_median_seconds, run_with_timeout};

/// The values of `--jobs` that this module runs.
pub const JOBS: [&str; 6] = ["read", "full", "depth8", "pruned", "grid", "criteria"];
const CLASSIFICATION_CRITERIA: [&str; 3] = ["gini", "entropy", "gain_ratio"];
const REGRESSION_CRITERIA: [&str; 3] = ["squared_error", "poisson", "absolute_error"];
const MAX_TIMEOUT_SECONDS: f64 = 3600.0;

/// A benchmark case, which produces one table.
#[derive(Clone, Copy)]
enum Case {
    ReadCsv,
    Unpruned,
    Depth8,
    Pruned,
    GridSearch,
    /// An unpruned tree with the split criterion `name`.
    Criterion {
        name: &'static str,
        is_weighted: bool,
    },
}

pub fn run_benchmark(launcher: &Launcher, job: &str, datasets: &[BenchmarkDataset]) -> Result<()> {
    for case in Case::list_for_job(job) {
        let comparisons = datasets
            .iter()
            .filter(|dataset| case.is_valid_for(&dataset.matrix))
            .map(|dataset| case.compare_with_baselines(launcher, dataset))
            .collect::<Result<Vec<_>>>()?;
        let title = case.format_title();
        report::print_comparisons(&title, Unit::Milliseconds, case.baselines(), &comparisons);
    }
    Ok(())
}

impl Case {
    fn list_for_job(job: &str) -> Vec<Self> {
        match job {
            "read" => vec![Self::ReadCsv],
            "full" => vec![Self::Unpruned],
            "depth8" => vec![Self::Depth8],
            "pruned" => vec![Self::Pruned],
            "grid" => vec![Self::GridSearch],
            _ => CLASSIFICATION_CRITERIA
                .into_iter()
                .chain(REGRESSION_CRITERIA)
                .flat_map(|name| {
                    [false, true].map(|is_weighted| Self::Criterion { name, is_weighted })
                })
                .collect(),
        }
    }

    fn format_title(self) -> String {
        match self {
            Self::ReadCsv => "Reading the CSV file".into(),
            Self::Unpruned => "A full tree".into(),
            Self::Depth8 => "A tree of depth 8".into(),
            Self::Pruned => "A tree pruned by 10-fold cross-validation".into(),
            Self::GridSearch => "A grid of 45 candidates on 5 folds".into(),
            Self::Criterion { name, is_weighted: false } => format!("A full tree by {name}"),
            Self::Criterion { name, .. } => format!("A full tree by {name}, weighted"),
        }
    }

    fn is_valid_for(self, matrix: &Matrix) -> bool {
        match self {
            Self::Criterion { name: "poisson", .. } if matrix.y.iter().any(|&y| y < 0.0) => false,
            Self::Criterion { name, .. } => {
                CLASSIFICATION_CRITERIA.contains(&name) == matrix.is_classification
            }
            _ => true,
        }
    }

    fn baselines(self) -> &'static [&'static str] {
        match self {
            Self::ReadCsv => &["pandas"],
            Self::Unpruned | Self::Depth8 => &["scikit-learn", "YDF", "smartcore", "linfa"],
            Self::Pruned => &["rpart"],
            Self::GridSearch => &["GridSearchCV"],
            Self::Criterion { .. } => &["scikit-learn"],
        }
    }

    /// Returns the hyperparameters of this case as arguments for a baseline.
    fn format_baseline_options(self) -> Vec<String> {
        match self {
            Self::Depth8 => vec!["depth=8".into()],
            // scikit-learn has no gain ratio, and entropy is its closest criterion.
            Self::Criterion { name, is_weighted } => vec![
                format!("criterion={}", name.replace("gain_ratio", "entropy")),
                format!("weighted={is_weighted}"),
            ],
            _ => Vec::new(),
        }
    }

    fn compare_with_baselines(
        self,
        launcher: &Launcher,
        dataset: &BenchmarkDataset,
    ) -> Result<Comparison> {
        eprintln!("{}: {}", self.format_title(), dataset.name);
        let treec_seconds = self.time_treec(dataset)?;
        let mut baseline_seconds = Vec::new();
        for &baseline in self.baselines() {
            if baseline == "linfa" && !dataset.matrix.is_classification {
                baseline_seconds.push(f64::NAN);
                continue;
            }
            let mut command = launcher.make_single_tree_command(baseline)?;
            command.args(self.format_baseline_options());
            command.args(launcher.format_common_options(dataset));
            command.arg(format!("file={}", dataset.csv_path.display()));
            let timeout = compute_timeout(&baseline_seconds);
            baseline_seconds.push(run_with_timeout(&mut command, timeout)?[0]);
        }
        Ok(Comparison { label: dataset.name.clone(), treec_seconds, baseline_seconds })
    }

    fn time_treec(self, dataset: &BenchmarkDataset) -> Result<f64> {
        let matrix = &dataset.matrix;
        let unpruned = Cart::new().prune(Prune::None);
        match self {
            Self::ReadCsv => measure_median_seconds(|| dataset.read_csv()),
            Self::Unpruned => time_fit(&unpruned, matrix, None),
            Self::Depth8 => time_fit(&unpruned.max_depth(8), matrix, None),
            Self::Pruned => time_fit(&Cart::new().split(CvStrategy::Random), matrix, None),
            Self::GridSearch => time_grid_search(matrix),
            Self::Criterion { name, is_weighted } => {
                let weights = is_weighted.then(|| matrix.make_sample_weights());
                time_fit(&unpruned.set("criterion", name)?, matrix, weights.as_deref())
            }
        }
    }
}

/// Returns the timeout of the next baseline, given the times of the previous ones. A baseline that
/// exceeds it cannot be the fastest.
fn compute_timeout(previous_seconds: &[f64]) -> Duration {
    let limits = previous_seconds.iter().map(|seconds| 10.0 + 2.0 * seconds);
    Duration::from_secs_f64(limits.fold(MAX_TIMEOUT_SECONDS, f64::min))
}

/// Times a fit from the array that the baselines get, so the time includes copying and sorting it.
fn time_fit(params: &Cart, matrix: &Matrix, weights: Option<&[f64]>) -> Result<f64> {
    measure_median_seconds(|| {
        let mut data = matrix.to_dataset()?;
        if let Some(weights) = weights {
            data = data.with_weights(weights.to_vec())?;
        }
        Ok(params.fit(&data)?)
    })
}

/// Times a grid search and the refit of its best candidate, which `GridSearchCV` also performs.
fn time_grid_search(matrix: &Matrix) -> Result<f64> {
    let grid = Grid::new(Cart::new().split(CvStrategy::Random))
        .add_parameter("max-depth", ["3", "5", "7", "10", "none"])
        .add_parameter("min-samples-split", [2, 5, 10])
        .add_parameter("min-samples-leaf", [1, 2, 4]);
    measure_median_seconds(|| {
        let data = matrix.to_dataset()?;
        let best_params = grid.search(&data)?.trials.remove(0).cart;
        Ok(best_params.set("folds", "none")?.set("split", "none")?.fit(&data)?)
    })
}
