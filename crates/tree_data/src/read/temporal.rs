//! Converts a text column of dates or times to seconds, and rejects one that could mean two things.

use rayon::prelude::*;
use tree_model::{DateFormat, DateOrder, TemporalType};

use super::Reader;
use super::dictionary::TextColumn;
use super::field_error::FieldError;
use super::parse::dates::{DateText, Instant, parse_time};
use super::parse::default_markers::is_missing_number;
use crate::FieldErrorKind;

const ORDERS: [DateOrder; 3] = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
/// How many distinct values decide whether a column is parsed as dates.
const SAMPLE_VALUES: usize = 40;

/// A way to interpret every value of a column.
#[derive(Clone, Copy, PartialEq)]
enum Interpretation {
    Date(DateOrder),
    TimeOfDay,
}

/// A column's distinct values under one interpretation; `None` where a value is invalid.
struct Parsed {
    interpretation: Interpretation,
    instants: Vec<Option<Instant>>,
    invalid_count: usize,
}

impl Parsed {
    /// Returns the first value that is valid here and in `other`, with different results.
    fn find_conflict(&self, other: &Self) -> Option<usize> {
        self.instants.iter().zip(&other.instants).position(|pair| {
            let (Some(left), Some(right)) = pair else { return false };
            left.seconds.to_bits() != right.seconds.to_bits()
        })
    }
}

pub struct TemporalColumn {
    pub seconds: Vec<f64>,
    pub time: TemporalType,
    pub format: DateFormat,
}

/// Parses one column, in one piece or batch by batch.
pub struct TemporalParser<'a> {
    name: &'a str,
    /// The interpretations that are still possible.
    candidates: Vec<Interpretation>,
    /// The option's order, or else the model's.
    preferred_order: Option<DateOrder>,
    first_year: Option<i32>,
    /// Whether a model requires that the column is temporal.
    is_required: bool,
}

impl<'a> TemporalParser<'a> {
    /// `time` and `stored` are the model's, if there is one.
    pub fn new(
        name: &'a str,
        reader: &Reader,
        time: Option<TemporalType>,
        stored: DateFormat,
    ) -> Self {
        // A model with a century and no order is from a release that never read 24/04/11 year
        // first.
        let excludes_year_first = stored.first_year.is_some() && stored.order.is_none();
        let is_possible = |&order: &DateOrder| match reader.dates {
            Some(given) => order == given,
            None => order != DateOrder::YearFirst || !excludes_year_first,
        };
        let dates = ORDERS.into_iter().filter(is_possible).map(Interpretation::Date);
        let mut candidates: Vec<_> =
            dates.filter(|_| time != Some(TemporalType::TimeOfDay)).collect();
        candidates.extend((time != Some(TemporalType::Date)).then_some(Interpretation::TimeOfDay));
        let preferred_order = reader.dates.or(stored.order);
        let first_year = reader.first_year.or(stored.first_year);
        Self { name, candidates, preferred_order, first_year, is_required: time.is_some() }
    }

    /// Returns `None` for a column of other text.
    pub fn parse(&mut self, column: &TextColumn) -> Result<Option<TemporalColumn>, FieldError> {
        let values = &column.values;
        if !self.is_required
            && !self.has_temporal_majority(&values[..values.len().min(SAMPLE_VALUES)])
        {
            return Ok(None);
        }
        let dates: Vec<Option<DateText>> =
            values.par_iter().with_min_len(256).map(|value| DateText::new(value)).collect();
        let ordered_date = dates.iter().flatten().find(|date| date.depends_on_order());
        let mut results = self.parse_each_way(values, &dates, ordered_date.is_some());
        let min_invalid = results.iter().map(|parsed| parsed.invalid_count).min().unwrap_or(0);
        if !self.is_required && min_invalid > 1 && 10 * min_invalid > values.len() {
            return match self.find_date_in_other_order(&dates) {
                Some(index) => Err(self.make_error(column, index, FieldErrorKind::WrongDateOrder)),
                None => Ok(None),
            };
        }
        let preferred =
            self.preferred_order.or(ordered_date.and_then(|date| date.conventional_order));
        let is_preferred =
            |parsed: &Parsed| Some(parsed.interpretation) == preferred.map(Interpretation::Date);
        results.sort_by_key(|parsed| (parsed.invalid_count, !is_preferred(parsed)));
        let best = &results[0];
        if let Some(index) = best.instants.iter().position(Option::is_none) {
            return Err(self.make_error(column, index, FieldErrorKind::InvalidDate));
        }
        // An option or a model resolves any ambiguity. A conventional order only chooses between
        // date orders, so 10.11.12 could still be a time.
        let is_plausible = |other: &&Parsed| match (self.preferred_order, other.interpretation) {
            (Some(_), _) | (None, Interpretation::Date(_)) if is_preferred(best) => false,
            (Some(_), _) if is_preferred(other) => true,
            _ => other.invalid_count == 0,
        };
        if let Some(index) = results[1..]
            .iter()
            .filter(is_plausible)
            .filter_map(|other| best.find_conflict(other))
            .min()
        {
            return Err(self.make_error(column, index, FieldErrorKind::AmbiguousDate));
        }
        if let Some(index) =
            best.instants.iter().flatten().position(|instant| instant.is_century_ambiguous)
        {
            return Err(self.make_error(column, index, FieldErrorKind::AmbiguousCentury));
        }
        if ordered_date.is_some() {
            // Later batches must agree with every value that this one has decided.
            let agrees = |parsed: &&Parsed| {
                parsed.invalid_count == 0 && best.find_conflict(parsed).is_none()
            };
            self.candidates =
                results.iter().filter(agrees).map(|parsed| parsed.interpretation).collect();
        }
        let seconds: Vec<f64> =
            best.instants.iter().flatten().map(|instant| instant.seconds).collect();
        let (time, order) = match best.interpretation {
            Interpretation::TimeOfDay => (TemporalType::TimeOfDay, None),
            Interpretation::Date(order) => {
                (TemporalType::Date, ordered_date.map(|_| order).or(self.preferred_order))
            }
        };
        let first_year = self.first_year.filter(|_| order.is_some());
        Ok(Some(TemporalColumn {
            seconds: column.decode(&seconds),
            time,
            format: DateFormat { order, first_year },
        }))
    }

    fn has_temporal_majority(&self, sample: &[String]) -> bool {
        let is_date = |date: DateText| {
            ORDERS.iter().any(|&order| date.resolve(order, self.first_year).is_some())
        };
        let is_temporal = |value: &&String| {
            DateText::new(value).is_some_and(is_date) || parse_time(value).is_some()
        };
        2 * sample.iter().filter(is_temporal).count() > sample.len()
    }

    fn parse_each_way(
        &self,
        values: &[String],
        dates: &[Option<DateText>],
        depends_on_order: bool,
    ) -> Vec<Parsed> {
        let parse_all = |&interpretation: &Interpretation| {
            let parse_value = |(value, date): (&String, &Option<DateText>)| {
                let to_instant = |seconds| Instant { seconds, is_century_ambiguous: false };
                let instant = match (interpretation, date) {
                    (Interpretation::Date(order), Some(date)) => {
                        date.resolve(order, self.first_year)
                    }
                    // A time of day is shorter than this, so longer dates skip the time parser.
                    (Interpretation::TimeOfDay, _) if date.is_none() || value.len() <= 8 => {
                        parse_time(value).map(to_instant)
                    }
                    _ => None,
                };
                instant.or_else(|| is_missing_number(value).then(|| to_instant(f64::NAN)))
            };
            let instants: Vec<_> =
                values.par_iter().zip(dates).with_min_len(256).map(parse_value).collect();
            let invalid_count = instants.iter().filter(|instant| instant.is_none()).count();
            Parsed { interpretation, instants, invalid_count }
        };
        let is_needed = |&(index, candidate): &(usize, &Interpretation)| {
            depends_on_order || index == 0 || *candidate == Interpretation::TimeOfDay
        };
        self.candidates
            .iter()
            .enumerate()
            .filter(is_needed)
            .map(|(_, candidate)| parse_all(candidate))
            .collect()
    }

    /// Returns a date that the given order rejects and another accepts.
    fn find_date_in_other_order(&self, dates: &[Option<DateText>]) -> Option<usize> {
        let given = self.preferred_order?;
        let is_valid = |date: &DateText, order| date.resolve(order, self.first_year).is_some();
        let is_other = |date: &DateText| {
            !is_valid(date, given) && ORDERS.iter().any(|&order| is_valid(date, order))
        };
        dates.iter().position(|date| date.as_ref().is_some_and(is_other))
    }

    fn make_error(
        &self,
        column: &TextColumn,
        value_index: usize,
        kind: FieldErrorKind,
    ) -> FieldError {
        let row = column.find_first_row(value_index);
        let error = FieldError::new(row, self.name, &column.values[value_index], kind);
        if self.is_required { error } else { error.suggest_categorical() }
    }
}
