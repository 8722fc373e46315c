//! Compares the test scores of treec and rpart on raw data, with categories and missing values.

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use tree_data::{ColumnData, Dataset};
use tree_model::Metric;
use tree_train::{Cart, CvStrategy};

use crate::baselines::make_rpart_command;
use crate::dataset::BenchmarkDataset;
use crate::report;
use crate::timing::run_with_timeout;

/// With three or more classes, rpart searches every subset of a feature's categories, which takes
/// exponential time. Features with more categories than this are passed to it as numbers.
const MAX_RPART_CATEGORY_COUNT: usize = 20;
const RPART_TIMEOUT: Duration = Duration::from_hours(1);

/// Prints the accuracy, or R² for regression, on a test set of every fourth row.
pub fn run_benchmark(datasets: &[BenchmarkDataset]) -> Result<()> {
    println!("\n### Held-out accuracy or R²\n");
    report::print_header(&["data", "treec", "leaves", "rpart"]);
    let mut treec_mean = 0.0;
    let mut rpart_mean = 0.0;
    for dataset in datasets {
        let data = dataset.read_csv()?;
        let (test_rows, train_rows): (Vec<_>, Vec<_>) =
            (0..data.row_count()).partition(|row| row % 4 == 3);
        let model = Cart::new().split(CvStrategy::Random).fit(&data.select(&train_rows)?)?;
        let metric = if dataset.matrix.is_classification { Metric::Accuracy } else { Metric::R2 };
        let treec_score = tree_score::evaluate(&model, &data.select(&test_rows)?)?.score(metric);

        let csv_path = dataset.directory.path().join("typed.csv");
        std::fs::write(&csv_path, format_csv_for_r(&data)?)?;
        let mut command = make_rpart_command();
        command.arg(format!("typed_csv={}", csv_path.display()));
        let rpart_score = run_with_timeout(&mut command, RPART_TIMEOUT)?[0];

        let leaf_count = model.tree().leaves();
        println!("| {} | {treec_score:.4} | {leaf_count} | {rpart_score:.4} |", dataset.name);
        treec_mean += treec_score / datasets.len() as f64;
        rpart_mean += rpart_score / datasets.len() as f64;
    }
    println!("| mean | {treec_mean:.4} | | {rpart_mean:.4} |");
    Ok(())
}

/// Formats `data` as CSV. Categories and classes get the prefix `c`, so R reads them as factors.
fn format_csv_for_r(data: &Dataset) -> Result<String> {
    let target = data.target();
    let is_multiclass = target.output_count() >= 3;
    let label_prefix = if target.classes.is_some() { "c" } else { "" };
    let mut csv = String::new();
    for row in 0..data.row_count() {
        for column in data.features().columns() {
            let value = column.values.get(row);
            match &column.values {
                _ if value.is_nan() => write!(csv, "NA,")?,
                ColumnData::Categories { names, .. }
                    if !is_multiclass || names.len() <= MAX_RPART_CATEGORY_COUNT =>
                {
                    write!(csv, "c{value},")?;
                }
                _ => write!(csv, "{value},")?,
            }
        }
        writeln!(csv, "{label_prefix}{}", data.labels().get(row))?;
    }
    Ok(csv)
}
