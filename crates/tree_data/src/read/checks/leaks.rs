//! Finds columns that identify a row or a recording. A model that splits on one scores well in
//! validation, and fails on new data.

use tree_model::TemporalType;

use super::name_hints::NameHints;
use crate::read::multi_file::Files;
use crate::read::parse::dates::SECONDS_PER_DAY;
use crate::read::training_columns::TrainingFeature;
use crate::read::{Check, Reader};
use crate::{ColumnData, ExclusionReason, Labels, Warning};

/// In fewer rows, distinct values can still be measurements.
const MIN_ROWS_FOR_NUMBERS: usize = 10;
/// Seconds since 1970, from the year 2001 on.
const MIN_EPOCH_SECONDS: f64 = 1e9;

/// Excludes clocks and the columns that number rows or recordings, unless no feature would remain.
/// Returns whether there is a clock.
pub fn remove_leaks(
    features: &mut Vec<TrainingFeature>,
    labels: &Labels,
    files: &Files,
    reader: &Reader,
    warnings: &mut Vec<Warning>,
) -> bool {
    let file_ends: Vec<usize> = files.extents().iter().map(|extent| extent.end_row).collect();
    let is_dense = |feature: &TrainingFeature| {
        matches!(
            feature.column.values,
            ColumnData::F32(_) | ColumnData::F64(_) | ColumnData::Categories { .. }
        )
    };
    let hints: Vec<Option<NameHints>> = features
        .iter()
        .map(|feature| is_dense(feature).then(|| NameHints::new(&feature.column.name)))
        .collect();
    let find_clock = |(feature, hints): (&TrainingFeature, &Option<NameHints>)| {
        let is_clock = |hints| {
            reader.is_enabled(Check::Clock)
                && is_clock(&feature.column.values, feature.metadata.temporal_type, hints)
        };
        hints.as_ref().is_some_and(is_clock)
    };
    let clocks: Vec<bool> = features.iter().zip(&hints).map(find_clock).collect();
    let has_clock = clocks.contains(&true);
    let context = LeakContext { reader, labels, file_ends: &file_ends, has_clock };
    let findings: Vec<Option<Finding>> = (0..features.len())
        .map(|index| context.classify(&features[index], hints[index].as_ref()?, clocks[index]))
        .collect();
    let has_others =
        findings.iter().any(|finding| matches!(finding, None | Some(Finding::Counter)));
    if features.len() == 1 || !has_others {
        return has_clock;
    }
    let mut findings = findings.into_iter();
    features.retain_mut(|feature| {
        let name = &feature.column.name;
        let reason = match findings.next().flatten() {
            None => return true,
            Some(Finding::Counter) => {
                feature.metadata.is_counter = true;
                return true;
            }
            Some(Finding::RowId) => ExclusionReason::RowId,
            Some(Finding::Clock) => ExclusionReason::Clock,
            Some(Finding::RecordingId) => ExclusionReason::RecordingId {
                is_categorical: matches!(feature.column.values, ColumnData::Categories { .. }),
            },
        };
        warnings.push(Warning::ExcludedColumn { name: name.clone(), reason });
        false
    });
    has_clock
}

/// What the checks know about the entire training set.
struct LeakContext<'a> {
    reader: &'a Reader,
    labels: &'a Labels,
    /// The index after each file's last row.
    file_ends: &'a [usize],
    has_clock: bool,
}

impl LeakContext<'_> {
    /// Returns `None` for an ordinary feature.
    fn classify(
        &self,
        feature: &TrainingFeature,
        hints: &NameHints,
        is_clock: bool,
    ) -> Option<Finding> {
        if feature.is_explicit {
            return None;
        }
        let values = &feature.column.values;
        let checks_ids = self.reader.is_enabled(Check::Ids);
        let numbering =
            checks_ids.then(|| find_row_numbering(values, hints, self.file_ends)).flatten();
        if feature.is_required {
            // An earlier model's feature stays, but this model may be the first to split on it.
            return numbering.filter(|&finding| finding == Finding::Counter);
        }
        // A column that counts by 1 is a clock only if it is named or written as one.
        let is_named_clock =
            hints.is_clock || hints.mentions_clock || feature.metadata.temporal_type.is_some();
        if is_clock && (is_named_clock || numbering.is_none()) {
            return Some(Finding::Clock);
        }
        let is_recording =
            || checks_ids && is_recording_id(values, hints, self.labels, self.has_clock);
        numbering.or_else(|| is_recording().then_some(Finding::RecordingId))
    }
}

/// The kind of leak that a column is.
#[derive(Clone, Copy, PartialEq)]
enum Finding {
    /// It numbers the rows, and its name agrees.
    RowId,
    /// It numbers the rows, but its name suggests a measurement.
    Counter,
    Clock,
    RecordingId,
}

/// `file_ends` has the index after each file's last row.
fn find_row_numbering(
    values: &ColumnData,
    hints: &NameHints,
    file_ends: &[usize],
) -> Option<Finding> {
    let row_count = values.row_count();
    let is_named = hints.is_id || hints.is_generated;
    let is_dense = matches!(values, ColumnData::F32(_) | ColumnData::F64(_));
    if row_count < MIN_ROWS_FOR_NUMBERS || !is_dense || (hints.is_variable && !is_named) {
        return None;
    }
    let follows_previous =
        |row: usize| values.get(row) - values.get(row - 1) == 1.0 || file_ends.contains(&row);
    let is_sequential = values.get(0).fract() == 0.0
        && 2 * file_ends.len() < row_count
        && (1..row_count).all(follows_previous);
    let is_unique = || {
        let mut seen = foldhash::HashSet::default();
        (0..row_count).map(|row| values.get(row)).all(|value| {
            let is_in_range = hints.is_id || (0.0..=row_count as f64).contains(&value);
            value.fract() == 0.0 && is_in_range && seen.insert(value.to_bits())
        })
    };
    (is_sequential || is_unique()).then_some(if is_named {
        Finding::RowId
    } else {
        Finding::Counter
    })
}

/// Whether a column is a clock that only grows, or only falls, within each recording.
fn is_clock(values: &ColumnData, time: Option<TemporalType>, hints: &NameHints) -> bool {
    if !matches!(values, ColumnData::F32(_) | ColumnData::F64(_))
        || values.row_count() < MIN_ROWS_FOR_NUMBERS
    {
        return false;
    }
    let present =
        || (0..values.row_count()).map(|row| values.get(row)).filter(|value| !value.is_nan());
    let is_epoch = present().next().is_some_and(|first| first >= MIN_EPOCH_SECONDS);
    let is_named_clock = time.is_some() || hints.is_clock;
    if !(is_named_clock || hints.mentions_clock || is_epoch) {
        return false;
    }
    let mut steps: Vec<f64> =
        present().zip(present().skip(1)).map(|(previous, next)| next - previous).collect();
    let count_rises = |steps: &[f64]| steps.iter().filter(|&&step| step > 0.0).count();
    if 2 * count_rises(&steps) < steps.iter().filter(|&&step| step != 0.0).count() {
        for step in &mut steps {
            *step = -*step;
        }
    }
    let rise_count = count_rises(&steps);
    let resets = || steps.iter().filter(|&&step| step < 0.0);
    // A time of day that passes midnight again and again is a cycle, which a model may well use.
    let is_daily = time == Some(TemporalType::TimeOfDay)
        && resets().filter(|&&step| step < -SECONDS_PER_DAY / 2.0).count() > 1;
    let is_ordered = match resets().count() {
        0 => rise_count + 1 >= MIN_ROWS_FOR_NUMBERS,
        reset_count => rise_count >= 5 * reset_count && 2 * rise_count >= steps.len() && !is_daily,
    };
    is_ordered
        && (is_named_clock || (is_epoch && hints.mentions_clock) || has_sampling_period(steps))
}

/// Whether most steps are close to their median, unlike those of a sorted measurement.
fn has_sampling_period(mut steps: Vec<f64>) -> bool {
    let middle = steps.len() / 2;
    let period = *steps.select_nth_unstable_by(middle, f64::total_cmp).1;
    let regular_count =
        steps.iter().filter(|&&step| (step - period).abs() <= 0.25 * period).count();
    period > 0.0 && 10 * regular_count >= 8 * steps.len()
}

/// Whether a column names recordings: runs of rows that each have one label, and more runs than
/// labels.
fn is_recording_id(
    values: &ColumnData,
    hints: &NameHints,
    labels: &Labels,
    has_clock: bool,
) -> bool {
    let Labels::Classification { names: classes, codes: labels } = labels else { return false };
    let level_count = match values {
        ColumnData::Categories { names, .. } if hints.is_recording || has_clock => {
            Some(names.len())
        }
        ColumnData::F32(_) | ColumnData::F64(_) if hints.is_recording => None,
        _ => return false,
    };
    let starts_run = |row: usize| values.get(row).to_bits() != values.get(row - 1).to_bits();
    let run_count = 1 + (1..labels.len()).filter(|&row| starts_run(row)).count();
    let is_label_constant =
        (1..labels.len()).all(|row| starts_run(row) || labels[row] == labels[row - 1]);
    // A name need not be unique, since each class may number its recordings from 0.
    let is_contiguous =
        hints.is_recording || (level_count == Some(run_count) && run_count > classes.len());
    classes.len() > 1 && is_label_constant && is_contiguous && 2 * run_count <= labels.len()
}
