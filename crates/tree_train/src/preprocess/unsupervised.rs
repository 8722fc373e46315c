//! The transforms that do not use the labels: ordinal encoding, rare-category pooling, imputation and
//! winsorizing.

use std::borrow::Cow;

use tree_config::OptionValue;
use tree_data::{Column, ColumnData, MISSING};
use tree_model::{Interval, InvalidParameter, NameIndex, Precision};

use super::feature_options::FeatureOptions;
use super::feature_transform::FeatureTransform;
use crate::Error;
use crate::config::{Cart, CategoryOrder, Imputation};

/// Returns the transform of one feature, and its transformed values.
pub(super) fn transform_column<'a>(
    column: &'a Column,
    feature_index: usize,
    options: &FeatureOptions,
    cart: &Cart,
) -> Result<(FeatureTransform, Cow<'a, ColumnData>), Error> {
    let raw = &column.values;
    let mut transform = FeatureTransform::identity(feature_index);
    transform.monotonic = options.monotonic;
    let mut clipped_fraction = cart.winsorize;
    let mut is_ordered = true;
    if let ColumnData::Categories { names, codes } = raw {
        clipped_fraction = None;
        is_ordered = options.order.is_some();
        if let Some(order) = options.order {
            transform.category_values = rank_categories(names, order)?;
        } else if let Some(min_count) = cart.min_category_count {
            transform.category_values = pool_rare_categories(names.len(), codes, min_count);
        }
    }
    let imputation = cart.fill.filter(|&imputation| imputation != Imputation::Learn);
    if transform.category_values.is_empty() && imputation.is_none() && clipped_fraction.is_none() {
        return Ok((transform, Cow::Borrowed(raw)));
    }
    if matches!(raw, ColumnData::Binned(_)) {
        return Err(Error::BinnedColumn { column: column.name.clone() });
    }

    let present = SortedValues::new(raw, &transform);
    let precision = if matches!(raw, ColumnData::F64(_)) { Precision::F64 } else { Precision::F32 };
    transform.missing_value = match imputation {
        Some(Imputation::Median) if is_ordered => precision.round(present.find_median()),
        Some(_) => present.find_mode(),
        None => f64::NAN,
    };
    let bounds = present.find_trimmed_range(clipped_fraction.unwrap_or(0.0));
    let values = apply_transform(raw, &transform, bounds, is_ordered);
    Ok((transform, Cow::Owned(values)))
}

fn apply_transform(
    raw: &ColumnData,
    transform: &FeatureTransform,
    bounds: Interval<f64>,
    is_ordered: bool,
) -> ColumnData {
    let apply = |value: f64| transform.apply(value).clamp(bounds.min, bounds.max);
    let values = (0..raw.row_count()).map(|row| apply(raw.get(row)));
    match raw {
        ColumnData::Categories { names, .. } if !is_ordered => {
            let codes = values.map(|code| if code.is_nan() { MISSING } else { code as u32 });
            ColumnData::Categories { names: names.clone(), codes: codes.collect() }
        }
        // Zeros are clipped only if they are a minority, and then a dense column is no larger.
        ColumnData::Sparse(sparse) if bounds.contains(0.0) => {
            let mut sparse = sparse.clone();
            for value in &mut sparse.values {
                *value = apply(f64::from(*value)) as f32;
            }
            ColumnData::Sparse(sparse)
        }
        ColumnData::F64(_) => ColumnData::F64(values.collect()),
        _ => ColumnData::F32(values.map(|value| value as f32).collect()),
    }
}

/// Values that are not missing, in ascending order. The zeros of a sparse column are only counted.
pub(super) struct SortedValues {
    stored: Vec<f64>,
    zero_count: usize,
}

impl SortedValues {
    fn new(raw: &ColumnData, transform: &FeatureTransform) -> Self {
        let stored: Vec<f64> = match raw {
            ColumnData::Sparse(sparse) => {
                sparse.values.iter().copied().map(f64::from).filter(|&value| value != 0.0).collect()
            }
            _ => (0..raw.row_count()).map(|row| transform.apply(raw.get(row))).collect(),
        };
        Self { zero_count: raw.row_count() - stored.len(), ..Self::from_dense(stored) }
    }

    pub fn from_dense(mut stored: Vec<f64>) -> Self {
        stored.retain(|value| !value.is_nan());
        stored.sort_unstable_by(f64::total_cmp);
        Self { stored, zero_count: 0 }
    }

    fn len(&self) -> usize {
        self.stored.len() + self.zero_count
    }

    fn get(&self, index: usize) -> f64 {
        let negative_count = self.stored.partition_point(|&value| value < 0.0);
        match index.checked_sub(negative_count) {
            None => self.stored[index],
            Some(offset) if offset < self.zero_count => 0.0,
            Some(_) => self.stored[index - self.zero_count],
        }
    }

    /// Returns the range of the values without `fraction` of them at each end.
    pub fn find_trimmed_range(&self, fraction: f64) -> Interval<f64> {
        let trimmed_count = (fraction * self.len() as f64) as usize;
        match self.len() {
            0 => Interval::new(f64::MIN, f64::MAX),
            count => Interval::new(self.get(trimmed_count), self.get(count - 1 - trimmed_count)),
        }
    }

    /// Returns NaN if there is no value.
    fn find_median(&self) -> f64 {
        match self.len() {
            0 => f64::NAN,
            count => self.get((count - 1) / 2).midpoint(self.get(count / 2)),
        }
    }

    /// Returns the most frequent value, and the lowest one on a tie; NaN if there is no value.
    fn find_mode(&self) -> f64 {
        let zeros = (self.zero_count > 0).then_some((self.zero_count, 0.0));
        let runs = self.stored.chunk_by(f64::eq).map(|run| (run.len(), run[0])).chain(zeros);
        let mode = runs.max_by(|(count, value), (other_count, other_value)| {
            count.cmp(other_count).then(other_value.total_cmp(value))
        });
        mode.map_or(f64::NAN, |(_, value)| value)
    }
}

/// Returns the position of each of the categories `names` in `order`.
fn rank_categories(names: &[String], order: &CategoryOrder) -> Result<Vec<f64>, InvalidParameter> {
    let parts: Vec<&str> = order.categories.split('<').collect();
    let find_position = |name: &String| {
        // A name that contains `<` spans several parts.
        let part_count = 1 + name.matches('<').count();
        let candidates: Vec<String> = parts.windows(part_count).map(|it| it.join("<")).collect();
        let index = NameIndex::from_labels(candidates.iter().map(|text| text.trim()));
        index.find(name.trim()).map(|position| position as f64).ok_or_else(|| {
            let expected = format!("an order of all categories, including {name:?}");
            InvalidParameter::new("ordered", order.to_text(), expected)
        })
    };
    names.iter().map(find_position).collect()
}

/// Maps each category to its own code or, if it has fewer than `min_count` rows, to the first such code.
fn pool_rare_categories(category_count: usize, codes: &[u32], min_count: usize) -> Vec<f64> {
    let mut row_counts = vec![0; category_count];
    for &code in codes.iter().filter(|&&code| code != MISSING) {
        row_counts[code as usize] += 1;
    }
    let pooled_code = row_counts.iter().position(|&count| count < min_count).unwrap_or(0);
    let map_code = |code: usize| if row_counts[code] < min_count { pooled_code } else { code };
    (0..category_count).map(|code| map_code(code) as f64).collect()
}
