//! Reads a training set: selects the columns, infers their types, and then checks the data.

use tree_model::TextFormat;

use super::column_builder::ColumnBuilder;
use super::inference::{FeatureInference, TargetInference};
use super::multi_file::Files;
use super::parse::markers::Markers;
use super::selection::Selection;
use super::source::Expected;
use super::training_columns::{TrainingColumn, TrainingFeature};
use super::training_target::TrainingTarget;
use super::weights_and_groups::WeightsAndGroups;
use super::{ReadResult, Reader, checks};
use crate::table::TableMetadata;
use crate::{Dataset, Error, FileErrorKind, Table, Task};

impl Reader {
    /// Reads a training set. Without a `task`, text and a few repeated integers are classified, and
    /// other numbers regressed. Without a header, `target` may be a column's number, from 1; for
    /// svmlight it is `label`, or empty.
    ///
    /// # Errors
    /// If a file is unreadable or ambiguous. The message has the file, the line, the column and a
    /// hint.
    pub fn dataset(&self, target: &str, task: Option<Task>) -> Result<ReadResult<Dataset>, Error> {
        let files = Files::open(self, Expected { names: &[target], ..Expected::default() }, false)?;
        let locate = |error| files.locate(error);
        let format = files.number_format();
        let mut warnings = files.collect_warnings();
        let Selection { target, is_target_categorical, candidates } =
            Selection::new(self, &files, target, &mut warnings)?;
        let mut names: Vec<&str> = candidates.iter().map(|candidate| candidate.name).collect();
        names.push(target);
        let source_columns = files.describe_columns(&names)?;
        let markers = self.collect_markers(&files, &names)?;

        let base_task = self.like.as_ref().map(|like| like.target.task());
        let target_inference = TargetInference {
            name: target,
            task: task.or(base_task).or(is_target_categorical.then_some(Task::Classification)),
            column: &source_columns[candidates.len()],
            class_markers: &markers.for_classes(target),
            number_markers: &markers.for_numeric_target(target),
            format,
        };
        let max_bins =
            self.max_bins.filter(|_| files.all.iter().all(|file| !file.description.is_sparse));
        let inference = FeatureInference { markers: &markers, column_count: names.len(), max_bins };
        let make_builder = |(candidate, column)| inference.make_initial_builder(candidate, column);
        let mut builders: Vec<ColumnBuilder> =
            candidates.iter().zip(&source_columns).map(make_builder).collect();
        builders.push(target_inference.make_builder(target_inference.guess_task()));
        builders.extend(WeightsAndGroups::make_builders(self));
        let mut table = files.read(builders)?;
        let row_count = table.row_count;
        let weights_and_groups =
            WeightsAndGroups::new(table.columns.split_off(names.len()), row_count)
                .map_err(locate)?;
        let (task, task_warning) =
            target_inference.decide_task(&table.columns[candidates.len()], row_count);
        files.reread(&mut table.columns, |index, column| match candidates.get(index) {
            Some(candidate) => inference.revise_builder(candidate, column),
            None => target_inference.revise_builder(column, task),
        })?;

        let target_builder = table.columns.remove(candidates.len());
        let mut target = TrainingTarget::new(
            target_builder,
            &target_inference,
            is_target_categorical,
            row_count,
            self,
        )
        .map_err(locate)?;
        let make_column = |((candidate, builder), source): ((_, _), &_)| {
            TrainingColumn::new(candidate, builder, source, row_count, self)
        };
        let columns = candidates.iter().zip(table.columns).zip(&source_columns).map(make_column);
        let mut columns: Vec<TrainingColumn> = columns.collect::<Result<_, _>>().map_err(locate)?;
        table.skipped.trailing = 0;
        table.skipped.malformed +=
            checks::rows::check_last_rows(&files, &mut columns, &mut target, self)
                .map_err(locate)?;
        warnings.extend(table.skipped.to_warnings());

        let mut features = Vec::new();
        for column in columns {
            features.extend(column.into_feature(self, format, &mut warnings).map_err(locate)?);
        }
        warnings.extend(task_warning);
        let target_name = target.name;
        let (labels, target_markers) = target.into_labels(self, &files, &markers, &mut warnings)?;
        let has_clock =
            checks::leaks::remove_leaks(&mut features, &labels, &files, self, &mut warnings);
        if features.is_empty() {
            let kind = FileErrorKind::NoFeatures { target: target_name.to_owned(), warnings };
            return Err(files.first().make_error(kind));
        }

        let mut text_format = self.make_text_format(&files);
        text_format.missing_markers = [&markers.list[..], &target_markers].concat();
        let features = make_table(features, text_format, has_clock)
            .map_err(|error| error.with_path(&files.first().path))?;
        let data = weights_and_groups.make_dataset(
            &files,
            features,
            target_name,
            labels,
            &mut warnings,
        )?;
        Ok(ReadResult { data, warnings })
    }

    /// Returns an earlier model's markers and this reader's, for the columns that are used.
    fn collect_markers(&self, files: &Files, names: &[&str]) -> Result<Markers, Error> {
        let base_markers = self.like.iter().flat_map(|like| &like.text_format.missing_markers);
        let markers = Markers::new(base_markers.clone().chain(&self.missing), names);
        let is_new = |column: &&String| {
            !base_markers.clone().any(|marker| marker.column.as_ref() == Some(column))
        };
        files.first().resolve_list(
            &markers.unknown_columns.iter().filter(is_new).cloned().collect::<Vec<_>>(),
        )?;
        Ok(markers)
    }

    fn make_text_format(&self, files: &Files) -> TextFormat {
        let first = files.first();
        let mut text_format = TextFormat::default();
        text_format.decimal = files.all.iter().find_map(|file| file.description.decimal);
        text_format.keep_na = self.keeps_na();
        text_format.has_indexed_names = first.description.is_svmlight;
        if first.description.is_headerless {
            text_format.headerless_columns = first.column_names().map(str::to_owned).collect();
            text_format.headerless_columns.pop_if(|name| name.is_empty());
        }
        text_format
    }
}

fn make_table(
    features: Vec<TrainingFeature>,
    text_format: TextFormat,
    has_clock: bool,
) -> Result<Table, Error> {
    let (columns, metadata) =
        features.into_iter().map(|feature| (feature.column, feature.metadata)).unzip();
    Ok(Table::new(columns)?.with_metadata(TableMetadata {
        columns: metadata,
        text_format,
        has_clock,
    }))
}
