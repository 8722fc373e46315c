//! Criterion benchmarks of treec on synthetic data, run by `cargo bench`.
//!
//! `cargo xtask bench` compares treec with other libraries.

use std::error::Error;
use std::fmt::{self, Write};
use std::hint::black_box;

use criterion::Throughput;
use ndarray::Array2;
use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tree_compile::{Compiler, Language};
use tree_data::{Dataset, Labels, Reader, Table};
use tree_train::{Cart, Criterion, Prune};

const FEATURE_COUNT: usize = 16;

/// Returns continuous, low-cardinality and sparse features, and a noisy target that depends on the
/// first four.
fn make_regression(row_count: usize) -> (Array2<f32>, Vec<f32>) {
    let mut rng = Pcg32::new(1, 0);
    let mut next_uniform = move || rng.next_u32() as f32 / u32::MAX as f32;
    let x = Array2::from_shape_fn((row_count, FEATURE_COUNT), |(_, feature)| match feature % 4 {
        0 => (next_uniform() * 12.0).floor(),
        1 => (next_uniform() - 0.8).max(0.0),
        _ => next_uniform(),
    });
    let y = x
        .rows()
        .into_iter()
        .map(|row| row[0] / 12.0 + 5.0 * row[1] + 2.0 * row[2] * row[3] + next_uniform() / 2.0)
        .collect();
    (x, y)
}

fn format_csv(x: &Array2<f32>, y: &[f32]) -> Result<String, fmt::Error> {
    let mut csv = String::new();
    (0..FEATURE_COUNT).try_for_each(|feature| write!(csv, "x{feature},"))?;
    csv.push_str("y\n");
    for (row, target) in x.rows().into_iter().zip(y) {
        row.iter().try_for_each(|value| write!(csv, "{value},"))?;
        writeln!(csv, "{target}")?;
    }
    Ok(csv)
}

fn run_group(harness: &mut criterion::Criterion, row_count: usize) -> Result<(), Box<dyn Error>> {
    let (x, y) = make_regression(row_count);
    let make_dataset = |labels| Dataset::new(Table::from_array(x.view())?, "y", labels);
    let binary = make_dataset(Labels::classes(y.iter().map(|&y| y > 1.3)))?;
    let multiclass = make_dataset(Labels::classes(y.iter().map(|&y| (y * 3.0) as u8)))?;
    let regression = make_dataset(Labels::numbers(&y))?;
    let unpruned = Cart::new().prune(Prune::None);

    let mut group = harness.benchmark_group(format!("{row_count} rows"));
    group.throughput(Throughput::Elements(row_count as u64));
    for (name, params, data) in [
        ("two classes", &unpruned, &binary),
        ("two classes, depth 8", &unpruned.clone().max_depth(8), &binary),
        ("two classes, pruned", &Cart::new(), &binary),
        ("many classes", &unpruned, &multiclass),
        ("many classes, entropy", &unpruned.clone().criterion(Criterion::Entropy), &multiclass),
        ("regression", &unpruned, &regression),
    ] {
        group.bench_function(format!("fit {name}"), |bencher| {
            bencher.iter(|| params.fit(black_box(data)));
        });
    }

    let model = unpruned.fit(&binary)?;
    group.bench_function("predict", |bencher| {
        bencher.iter(|| tree_score::predict_array(&model, black_box(x.view())));
    });
    for language in [Language::Rust, Language::C] {
        group.bench_function(format!("compile {language:?}"), |bencher| {
            bencher.iter(|| Compiler::new().generate(black_box(&model), language));
        });
    }

    let csv_file = tempfile::NamedTempFile::new()?;
    std::fs::write(&csv_file, format_csv(&x, &y)?)?;
    group.bench_function("read CSV", |bencher| {
        bencher.iter(|| Reader::new(&csv_file).dataset("y", None));
    });
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut harness = criterion::Criterion::default().sample_size(10).configure_from_args();
    for row_count in [150, 50_000] {
        run_group(&mut harness, row_count)?;
    }
    harness.final_summary();
    Ok(())
}
