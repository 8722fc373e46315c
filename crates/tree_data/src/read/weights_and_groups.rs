//! Reads the sample weights and the groups, and assembles the final dataset.

use super::Reader;
use super::category_mapping::Categories;
use super::column_builder::{ColumnBuilder, Storage};
use super::field_error::FieldError;
use super::multi_file::Files;
use super::parse::markers::NO_MARKERS;
use super::source::batch::ValueType;
use crate::column::gather;
use crate::{Dataset, Error, FieldErrorKind, FileErrorKind, Labels, MISSING, Table, Warning};

/// The optional columns that are neither features nor the target.
#[derive(Default)]
pub struct WeightsAndGroups {
    weights: Option<Vec<f64>>,
    groups: Option<Vec<u32>>,
}

impl WeightsAndGroups {
    pub fn make_builders(reader: &Reader) -> impl Iterator<Item = ColumnBuilder<'_>> {
        let weights = reader
            .weight
            .iter()
            .map(|name| ColumnBuilder::new(name, ValueType::Number, &NO_MARKERS));
        weights.chain(
            reader.group.iter().map(|name| ColumnBuilder::new(name, ValueType::Text, &NO_MARKERS)),
        )
    }

    /// `columns` are those of [`Self::make_builders`], once they are read.
    pub fn new(columns: Vec<ColumnBuilder>, row_count: usize) -> Result<Self, FieldError> {
        let mut result = Self::default();
        for ColumnBuilder { name, storage, .. } in columns {
            if let Storage::Text(dictionary) = storage {
                let groups = dictionary.resolve(|entry| entry.is_missing(&NO_MARKERS, false));
                result.groups = Some(Categories::new(groups, name, &mut Vec::new()).codes);
                continue;
            }
            let weights = storage.into_dense(row_count);
            let weights =
                weights.map_err(|invalid| FieldError::from_invalid_number(invalid, name))?;
            if let Some(row) = weights.iter().position(|&weight| !Dataset::is_weight(weight)) {
                let value = weights[row].to_string();
                return Err(FieldError::new(row, name, &value, FieldErrorKind::InvalidWeight));
            }
            result.weights = Some(weights);
        }
        Ok(result)
    }

    /// Returns the dataset of the rows that have a label.
    pub fn make_dataset(
        mut self,
        files: &Files,
        mut features: Table,
        target: &str,
        mut labels: Labels,
        warnings: &mut Vec<Warning>,
    ) -> Result<Dataset, Error> {
        let row_count = labels.row_count();
        let has_label = |&row: &usize| match &labels {
            Labels::Classification { codes, .. } => codes[row] != MISSING,
            Labels::Regression(values) => !values[row].is_nan(),
        };
        let labeled_count = (0..row_count).filter(has_label).count();
        let file = files.first();
        if row_count == 0 {
            return Err(file.make_error(FileErrorKind::NoRows));
        } else if labeled_count == 0 {
            return Err(file.make_error(FileErrorKind::NoLabels { target: target.to_owned() }));
        } else if labeled_count < row_count {
            let rows: Vec<usize> = (0..row_count).filter(has_label).collect();
            warnings.push(Warning::UnlabeledRows {
                target: target.to_owned(),
                row_count: row_count - labeled_count,
                total_row_count: row_count,
            });
            features = features.select(&rows);
            labels = labels.select(&rows);
            self.weights = self.weights.map(|weights| gather(&weights, &rows));
            self.groups = self.groups.map(|groups| gather(&groups, &rows));
        }
        Dataset::new(features, target, labels)
            .and_then(|data| self.weights.into_iter().try_fold(data, Dataset::with_weights))
            .and_then(|data| self.groups.into_iter().try_fold(data, Dataset::with_groups))
            .map_err(|error| error.with_path(&file.path))
    }
}
