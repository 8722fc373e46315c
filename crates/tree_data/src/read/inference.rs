//! Type inference: the first guess for each column of a training set, and its revision after a
//! pass.

use tree_model::{Feature, Precision};

use super::checks::name_hints::NameHints;
use super::column_builder::{ColumnBuilder, Storage};
use super::parse::markers::{MarkerSet, Markers};
use super::parse::number_format::NumberFormat;
use super::precision::PrecisionCheck;
use super::selection::Candidate;
use super::source::batch::ValueType;
use super::source::{ColumnType, SourceColumn};
use super::subsample::Subsample;
use super::task::{infer_task, may_be_classes};
use crate::{Task, TaskReason, Warning};

/// With `max_bins`, bins are found from at most this many values or rows, whichever is more.
const MAX_SUBSAMPLE_VALUES: usize = 1 << 24;
const MAX_SUBSAMPLE_ROWS: usize = 1 << 17;

pub struct FeatureInference<'a> {
    pub markers: &'a Markers,
    pub column_count: usize,
    /// `None` unless the columns may be binned as they are read.
    pub max_bins: Option<usize>,
}

impl<'a> FeatureInference<'a> {
    pub fn make_initial_builder(
        &self,
        candidate: &Candidate<'a>,
        column: &SourceColumn,
    ) -> ColumnBuilder<'a> {
        let name = candidate.name;
        let markers = self.markers.for_feature(name);
        let value_type = match column.column_type {
            _ if candidate.is_categorical() => ValueType::Text,
            // Not as text, and as f64 from the start.
            ColumnType::Temporal(_) => return ColumnBuilder::new(name, ValueType::Number, markers),
            // The `numeric` option also keeps a clock that is written as dates.
            ColumnType::UntypedText | ColumnType::Text if candidate.base_feature.is_none() => {
                ValueType::Text
            }
            _ if candidate.is_numeric() => ValueType::NumberOrBoolean,
            ColumnType::Number => ValueType::Number,
            _ => ValueType::Text,
        };
        self.make_builder(candidate, value_type, &column.sample)
    }

    fn make_builder(
        &self,
        candidate: &Candidate<'a>,
        value_type: ValueType,
        sample: &[f64],
    ) -> ColumnBuilder<'a> {
        let mut builder = ColumnBuilder::new(
            candidate.name,
            value_type,
            self.markers.for_feature(candidate.name),
        );
        if value_type.is_text()
            || candidate.base_feature.map(Feature::precision) == Some(Precision::F64)
        {
            return builder;
        }
        builder.precision_check = Some(Box::new(PrecisionCheck::new(self.column_count)));
        builder.storage = if self.max_bins.is_some()
            && !NameHints::new(candidate.name).needs_exact_values(sample)
        {
            Storage::Subsample(Subsample::new(
                (MAX_SUBSAMPLE_VALUES / self.column_count).max(MAX_SUBSAMPLE_ROWS),
            ))
        } else {
            Storage::F32(Vec::new())
        };
        builder
    }

    /// Returns the builder for another pass, if `column` shows that the guess was wrong.
    pub fn revise_builder(
        &self,
        candidate: &Candidate,
        column: &ColumnBuilder<'a>,
    ) -> Option<ColumnBuilder<'a>> {
        let rebuild = |value_type| ColumnBuilder::new(column.name, value_type, column.markers);
        match &column.storage {
            Storage::Invalid(_) => (!candidate.is_numeric()).then(|| rebuild(ValueType::Text)),
            Storage::F32(_) | Storage::Subsample(_)
                if column.choose_precision() == Some(Precision::F64) =>
            {
                Some(rebuild(column.value_type))
            }
            Storage::Subsample(sample) if sample.halvings > 0 => {
                let storage = Storage::Binned(sample.make_bins(self.max_bins?));
                Some(ColumnBuilder { storage, ..rebuild(column.value_type) })
            }
            _ => None,
        }
    }
}

/// Decides the task, and whether the target is read as text or as numbers.
pub struct TargetInference<'a> {
    pub name: &'a str,
    pub task: Option<Task>,
    pub column: &'a SourceColumn,
    pub class_markers: &'a MarkerSet,
    pub number_markers: &'a MarkerSet,
    pub format: NumberFormat,
}

impl<'a> TargetInference<'a> {
    pub fn make_builder(&self, task: Task) -> ColumnBuilder<'a> {
        match task {
            Task::Classification => {
                ColumnBuilder::new(self.name, ValueType::Text, self.class_markers)
            }
            Task::Regression if self.task.is_some() => {
                ColumnBuilder::new(self.name, ValueType::NumberOrBoolean, self.number_markers)
            }
            _ => ColumnBuilder::new(self.name, ValueType::Number, self.number_markers),
        }
    }

    /// Class labels are read as text, so that each keeps its original form.
    pub fn guess_task(&self) -> Task {
        let sample = &self.column.sample;
        self.task.unwrap_or_else(|| match self.column.column_type {
            ColumnType::Number if sample.is_empty() || !may_be_classes(sample) => Task::Regression,
            _ => Task::Classification,
        })
    }

    /// Returns the builder for another pass, if `column` was not read as `task` needs.
    pub fn revise_builder(&self, column: &ColumnBuilder, task: Task) -> Option<ColumnBuilder<'a>> {
        (column.value_type.is_text() != (task == Task::Classification))
            .then(|| self.make_builder(task))
    }

    /// Returns the task that the values of the first pass imply, and a warning if it was inferred.
    pub fn decide_task(&self, column: &ColumnBuilder, row_count: usize) -> (Task, Option<Warning>) {
        if let Some(task) = self.task {
            return (task, None);
        }
        let numbers = match &column.storage {
            Storage::F64(values) => Some(std::borrow::Cow::from(values)),
            Storage::Sparse(entries) => Some(entries.clone().into_dense(row_count, 0.0).into()),
            Storage::Text(dictionary) if self.column.column_type == ColumnType::Number => {
                let is_marker = |text: &str| self.number_markers.contains(text);
                let parse = |text: &str| {
                    if is_marker(text) { Some(f64::NAN) } else { self.format.parse(text) }
                };
                dictionary.decode(parse).map(Into::into)
            }
            _ => None,
        };
        let reason = numbers.map_or(TaskReason::Text, |numbers| infer_task(&numbers));
        let task = reason.task();
        (task, Some(Warning::InferredTask { target: self.name.to_owned(), task, reason }))
    }
}
