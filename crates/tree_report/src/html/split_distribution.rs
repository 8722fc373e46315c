//! The distribution of the report's data at a split: a histogram of the feature, colored by the label.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use tree_data::Dataset;
use tree_model::{Interval, Model, Side, Split, SplitCondition, Task};
use tree_score::Evaluation;

use super::histogram::{bin_categories, bin_numbers};
use super::privacy::{MIN_GROUP_ROWS, find_trimmed_range};
use crate::color::{CLASS_COLOR_COUNT, Color};
use crate::error::Error;
use crate::format::escape_control_chars;
use crate::view::View;

/// The target limit on the number of sampled rows times the number of trees.
const MAX_TRAVERSALS: usize = 1_000_000;
const MIN_SAMPLE_ROWS: usize = 1000;
const MAX_SAMPLE_ROWS: usize = 100_000;
/// The number of colors for regression targets.
const SHADE_COUNT: usize = 9;

/// A systematic sample of the report's data.
pub(super) struct DataSample<'a> {
    model: &'a Model,
    /// Takes a row index in the data and a feature index, and returns the raw value.
    get_raw_value: Box<dyn Fn(usize, usize) -> f64 + Sync + 'a>,
    /// Row `i` of the sample is row `i * stride` of the data.
    stride: usize,
    labels: Vec<f64>,
    /// The regression targets that map to the lightest and the darkest shade.
    label_range: Interval<f64>,
}

/// One colored part of a histogram bar.
struct BarPart {
    bin: usize,
    palette_index: usize,
    row_count: usize,
}

/// Returns the colors that the embedded trees refer to by index: one for each class, or a sequential
/// scale for regression.
pub(super) fn create_palette(model: &Model) -> Vec<Color> {
    let create_shade = |shade: usize| {
        Color::from_sequential_scale(0.1 + 0.9 * shade as f64 / (SHADE_COUNT - 1) as f64)
    };
    match &model.schema().target.classes {
        Some(classes) => (0..classes.len().min(CLASS_COLOR_COUNT)).map(Color::from_class).collect(),
        None => (0..SHADE_COUNT).map(create_shade).collect(),
    }
}

impl<'a> DataSample<'a> {
    pub fn new(
        model: &'a Model,
        data: &'a Dataset,
        evaluation: &Evaluation,
    ) -> Result<Self, Error> {
        let max_rows =
            (MAX_TRAVERSALS / model.trees().len()).clamp(MIN_SAMPLE_ROWS, MAX_SAMPLE_ROWS);
        let stride = data.row_count().div_ceil(max_rows);
        let labels: Vec<f64> =
            evaluation.labeled_predictions().step_by(stride).map(|row| row.label).collect();
        let label_range = find_trimmed_range(&mut labels.clone(), 20);
        let get_raw_value = Box::new(tree_score::bind_table(model, data.features())?);
        Ok(Self { model, get_raw_value, stride, labels, label_range })
    }

    pub fn row_count(&self) -> usize {
        self.labels.len()
    }

    /// Divides the sample's `rows` into those that go left at `split`, and those that go right.
    pub fn partition_rows(&self, split: &Split, rows: &[u32]) -> [Vec<u32>; 2] {
        let goes_left = |&&row: &&u32| split.side(self.get_value(split, row)) == Side::Left;
        rows.iter().partition(goes_left).into()
    }

    /// Returns the histogram of the sample's `rows` at the split `node`, in the array form that
    /// `decodeHistogram` in `report.js` reads. Returns `None` if there are too few rows.
    pub fn encode_histogram(&self, view: &View, node: usize, rows: &[u32]) -> Option<Value> {
        let split = view.nodes()[node].split.as_ref()?;
        let feature = &self.model.schema().features[split.feature as usize];
        let (values, labels): (Vec<f64>, Vec<f64>) = rows
            .iter()
            .map(|&row| (self.get_value(split, row), self.labels[row as usize]))
            .filter(|(value, _)| !value.is_nan())
            .unzip();
        if values.len() < 2 * MIN_GROUP_ROWS {
            return None;
        }
        let binning = match split.test {
            SplitCondition::LessEqual(threshold) => bin_numbers(feature, threshold, &values)?,
            SplitCondition::InSet(_) => {
                let mut named_categories = Vec::new();
                for child in split.children() {
                    let condition = view.get_branch_condition(child)?;
                    named_categories.extend(condition.get_named_categories());
                }
                bin_categories(feature, split, &named_categories, &values)
            }
        };
        let parts = self.compute_bar_parts(&labels, &binning.bin_indices);
        if parts.is_empty() {
            return None;
        }
        let parts: Vec<usize> =
            parts.iter().flat_map(|part| [part.bin, part.palette_index, part.row_count]).collect();
        Some(json!([
            escape_control_chars(&feature.name),
            binning.left_label,
            binning.right_label,
            binning.first_right_bin,
            parts,
            binning.bin_names,
            binning.bin_count
        ]))
    }

    /// Returns the coerced value of the feature of `split` in a row of the sample.
    fn get_value(&self, split: &Split, row: u32) -> f64 {
        let feature = split.feature as usize;
        let raw_value = (self.get_raw_value)(row as usize * self.stride, feature);
        self.model.schema().features[feature].coerce_value(raw_value)
    }

    /// Returns the bars of the bins that have enough rows. A classifier's bar has one part for each
    /// class color, and a regressor's bar has the shade of its mean label.
    fn compute_bar_parts(&self, labels: &[f64], bin_indices: &[usize]) -> Vec<BarPart> {
        let mut labels_by_bin = BTreeMap::<usize, Vec<f64>>::new();
        for (&label, &bin) in labels.iter().zip(bin_indices) {
            labels_by_bin.entry(bin).or_default().push(label);
        }
        labels_by_bin.retain(|_, labels| labels.len() >= MIN_GROUP_ROWS);
        let mut parts = Vec::new();
        for (bin, labels) in labels_by_bin {
            let mut row_counts = [0; CLASS_COLOR_COUNT];
            if self.model.schema().target.task() == Task::Classification {
                for label in labels {
                    row_counts[label as usize % CLASS_COLOR_COUNT] += 1;
                }
            } else {
                row_counts[self.select_shade(&labels)] = labels.len();
            }
            for (palette_index, row_count) in row_counts.into_iter().enumerate() {
                if row_count > 0 {
                    parts.push(BarPart { bin, palette_index, row_count });
                }
            }
        }
        parts
    }

    fn select_shade(&self, labels: &[f64]) -> usize {
        let Interval { min, max } = self.label_range;
        let mean = labels.iter().sum::<f64>() / labels.len() as f64;
        ((SHADE_COUNT as f64 * (mean - min) / (max - min)) as usize).min(SHADE_COUNT - 1)
    }
}
