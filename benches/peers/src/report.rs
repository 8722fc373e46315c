//! Prints benchmark results as Markdown tables.

use std::iter;

/// The unit in which a table shows times.
#[derive(Clone, Copy)]
pub enum Unit {
    Milliseconds,
    NanosecondsPerRow,
}

impl Unit {
    pub fn format_seconds(self, seconds: f64) -> String {
        let scaled = match self {
            Self::Milliseconds => seconds * 1e3,
            Self::NanosecondsPerRow => seconds * 1e9,
        };
        match scaled {
            f64::INFINITY => "stopped".into(),
            time if time.is_nan() => "n/a".into(),
            time if time < 100.0 => format!("{time:.1}"),
            time => format!("{time:.0}"),
        }
    }

    fn label(self) -> &'static str {
        match self {
            Self::Milliseconds => "ms",
            Self::NanosecondsPerRow => "ns per row",
        }
    }
}

/// The times of treec and of each baseline on one input.
pub struct Comparison {
    pub label: String,
    pub treec_seconds: f64,
    /// NaN for a baseline that does not support the job, and infinity for one that timed out.
    pub baseline_seconds: Vec<f64>,
}

impl Comparison {
    /// Returns the speedup over the first baseline and, if there are several, over the fastest.
    fn compute_speedups(&self) -> Vec<f64> {
        let mut speedups = vec![self.baseline_seconds[0] / self.treec_seconds];
        if self.baseline_seconds.len() > 1 {
            let fastest_seconds = self.baseline_seconds.iter().copied().fold(f64::NAN, f64::min);
            speedups.push(fastest_seconds / self.treec_seconds);
        }
        speedups
    }
}

/// One row of a table of measurements.
pub struct Measurements {
    pub label: String,
    pub values: Vec<f64>,
}

/// Prints the times and speedups of each comparison, and the geometric means of the speedups.
pub fn print_comparisons(title: &str, unit: Unit, baselines: &[&str], comparisons: &[Comparison]) {
    if comparisons.is_empty() {
        return;
    }
    let format_speedup = |speedup: f64| format!("{speedup:.1}×");
    let speedup_columns = [&format!("against {}", baselines[0]), "against the fastest"];
    let speedup_columns = &speedup_columns[..baselines.len().min(2)];
    println!("\n### {title} ({})\n", unit.label());
    print_header(&[&["data", "treec"], baselines, speedup_columns].concat());

    let mut log_speedup_sums = vec![0.0; speedup_columns.len()];
    for comparison in comparisons {
        let mut fields = vec![comparison.label.clone()];
        for &seconds in iter::once(&comparison.treec_seconds).chain(&comparison.baseline_seconds) {
            fields.push(unit.format_seconds(seconds));
        }
        for (sum, speedup) in log_speedup_sums.iter_mut().zip(comparison.compute_speedups()) {
            fields.push(format_speedup(speedup));
            *sum += speedup.ln();
        }
        print_row(&fields);
    }

    let mut fields = vec!["geometric mean".to_owned()];
    fields.extend(iter::repeat_n(String::new(), 1 + baselines.len()));
    for sum in log_speedup_sums {
        fields.push(format_speedup((sum / comparisons.len() as f64).exp()));
    }
    print_row(&fields);
}

pub fn print_measurements(
    title: &str,
    column_names: &[&str],
    rows: &[Measurements],
    format_value: impl Fn(f64) -> String,
) {
    println!("\n### {title}\n");
    print_header(&[&[""], column_names].concat());
    for Measurements { label, values } in rows {
        let mut fields = vec![label.clone()];
        fields.extend(values.iter().copied().map(&format_value));
        print_row(&fields);
    }
}

pub fn print_header(column_names: &[impl AsRef<str>]) {
    print_row(column_names);
    print_row(&vec!["---"; column_names.len()]);
}

pub fn print_row(fields: &[impl AsRef<str>]) {
    let fields: Vec<&str> = fields.iter().map(AsRef::as_ref).collect();
    println!("| {} |", fields.join(" | "));
}
