//! One sheet of a workbook (xlsx, xlsb, xls or ods), with the types of its cells.

use std::io::Cursor;
use std::path::Path;

use calamine::{CellErrorType, Data, Range, Reader as _, SheetVisible};
use chrono::NaiveDate;
use rayon::prelude::*;
use tree_model::{Decimal, TemporalType};

use super::batch::{Batch, BatchColumn, ColumnRequest, InvalidNumber, Request};
use super::header::{HeaderScore, HeaderSearch, MAX_HEADER_ROWS, Row, has_units_row};
use super::input_file::Input;
use super::{ColumnType, Description, Expected, Opened, Scan, Source, SourceColumn};
use crate::read::Reader;
use crate::read::dictionary::{Entry, Quoting, TextBatch, trim_field};
use crate::read::parse::dates::{SECONDS_PER_DAY, to_epoch_seconds};
use crate::read::parse::default_markers::is_missing_number;
use crate::read::parse::number_format::{NumberFormat, parse_with_mark};
use crate::{Error, FileErrorKind, MISSING, Warning};

/// The typed value of a cell.
enum Value<'a> {
    Missing,
    Number(f64),
    Boolean(bool),
    Temporal(f64, TemporalType),
    Text(std::borrow::Cow<'a, str>),
}

impl<'a> Value<'a> {
    fn new(cell: &'a Data) -> Self {
        match cell {
            Data::Empty | Data::Error(CellErrorType::NA) => Self::Missing,
            Data::Int(number) => Self::Number(*number as f64),
            Data::Float(number) => Self::Number(*number),
            Data::Bool(value) => Self::Boolean(*value),
            Data::String(text) if trim_field(text).is_empty() => Self::Missing,
            Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
                Self::Text(text.into())
            }
            Data::Error(error) => Self::Text(error.to_string().into()),
            Data::DateTime(value) => {
                // The unit is a day, and the resolution a millisecond.
                let seconds = (value.as_f64() * SECONDS_PER_DAY * 1e3).round() / 1e3;
                if value.is_duration() {
                    return Self::Number(seconds);
                } else if (0.0..SECONDS_PER_DAY).contains(&seconds) {
                    return Self::Temporal(seconds, TemporalType::TimeOfDay);
                }
                let (year, month, day, hour, minute, second, millisecond) =
                    value.to_ymd_hms_milli();
                let time = 3600.0 * f64::from(hour)
                    + 60.0 * f64::from(minute)
                    + f64::from(second)
                    + f64::from(millisecond) / 1e3;
                match NaiveDate::from_ymd_opt(year.into(), month.into(), day.into()) {
                    Some(date) => Self::Temporal(to_epoch_seconds(date) + time, TemporalType::Date),
                    None => Self::Text(cell.to_string().into()),
                }
            }
        }
    }

    fn to_text(&self) -> String {
        match self {
            Self::Missing => String::new(),
            Self::Number(number) => number.to_string(),
            Self::Boolean(value) => Entry::from_boolean(*value).text,
            Self::Temporal(seconds, time) => Entry::from_time(*seconds, *time).text,
            Self::Text(text) => trim_field(text).to_owned(),
        }
    }
}

fn has_value(row: &[Data]) -> bool {
    row.iter().any(|cell| !matches!(Value::new(cell), Value::Missing))
}

/// A sheet, and its first rows from the header on.
struct Candidate {
    name: String,
    cells: Range<Data>,
    rows: Vec<Row>,
    row_indices: Vec<usize>,
    score: HeaderScore,
}

impl Candidate {
    fn new(name: &str, cells: Range<Data>, reader: &Reader, search: &HeaderSearch) -> Option<Self> {
        let skipped = reader.skip_rows.unwrap_or(0).saturating_sub(cells.start()?.0 as usize);
        let filled = cells.rows().enumerate().skip(skipped).filter(|(_, row)| has_value(row));
        let to_row = |(index, row): (usize, &[Data])| {
            (index, row.iter().map(|cell| Value::new(cell).to_text()).collect())
        };
        let (mut row_indices, mut rows): (Vec<usize>, Vec<Row>) =
            filled.take(MAX_HEADER_ROWS).map(to_row).unzip();
        let (index, score) = search.find_best_row(&rows)?;
        Some(Self {
            name: name.into(),
            cells,
            rows: rows.split_off(index),
            row_indices: row_indices.split_off(index),
            score,
        })
    }
}

/// Returns the sheet that was named, or else the first visible one with the most expected columns.
fn choose_sheet(
    bytes: &[u8],
    reader: &Reader,
    expected: Expected,
    search: &HeaderSearch,
) -> Result<(Candidate, usize), FileErrorKind> {
    let convert_error = |error: calamine::Error| FileErrorKind::Undecodable {
        format: "workbook",
        reason: error.to_string(),
    };
    let mut workbook =
        calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(convert_error)?;
    let sheets = workbook.sheets_metadata().to_vec();
    let names = || sheets.iter().map(|sheet| sheet.name.as_str());
    let chosen: Vec<&str> = if let Some(name) = &reader.sheet {
        let index = tree_model::NameIndex::from_columns(names()).require(name, "sheet");
        let index = index.map_err(FileErrorKind::UnknownSheet)?;
        vec![&sheets[index].name]
    } else {
        let is_table = |sheet: &&calamine::Sheet| {
            sheet.visible == SheetVisible::Visible && sheet.typ == calamine::SheetType::WorkSheet
        };
        sheets.iter().filter(is_table).map(|sheet| sheet.name.as_str()).collect()
    };
    let mut best: Option<Candidate> = None;
    for name in &chosen {
        let cells = workbook.worksheet_range(name).map_err(convert_error)?;
        let Some(candidate) = Candidate::new(name, cells, reader, search) else { continue };
        let name_count = candidate.score.name_count;
        if best.as_ref().is_none_or(|best| name_count > best.score.name_count) {
            best = Some(candidate);
        }
        if name_count >= expected.names.len() {
            break;
        }
    }
    let best = best.ok_or_else(|| FileErrorKind::NoTable {
        sheets: chosen.iter().map(|&name| name.into()).collect(),
    })?;
    Ok((best, chosen.len()))
}

struct WorkbookSource {
    cells: Range<Data>,
    /// The indices of the rows after the header, without the empty ones at the end.
    data_rows: std::ops::Range<usize>,
    /// For text cells in a numeric column.
    number_format: NumberFormat,
}

pub fn open(
    path: &Path,
    input: Input,
    reader: &Reader,
    expected: Expected,
) -> Result<Opened, Error> {
    let bytes = input.read_to_end().map_err(|error| Error::in_file(path, error))?;
    let search = HeaderSearch::new(reader, expected);
    let (Candidate { name, cells, rows, row_indices, score }, sheet_count) =
        choose_sheet(&bytes, reader, expected, &search)
            .map_err(|kind| Error::in_file(path, kind))?;
    let given_names =
        search.name_columns(&rows[0], score).map_err(|kind| Error::in_file(path, kind))?;
    let mut warnings = Vec::new();
    if sheet_count > 1 {
        warnings.push(Warning::SelectedSheet { path: path.to_owned(), sheet: name, sheet_count });
    }
    let mut data_start = row_indices[0] + usize::from(given_names.is_none());
    if given_names.is_none() && has_units_row(&rows, reader) {
        warnings.push(Warning::SkippedUnits { path: path.to_owned(), units: rows[1].clone() });
        data_start = row_indices[1] + 1;
    }
    let data_end = cells.height() - cells.rows().rev().take_while(|row| !has_value(row)).count();
    let number_format = reader.decimal.map_or(NumberFormat::DEFAULT, NumberFormat::Exact);
    let source = WorkbookSource { cells, data_rows: data_start..data_end, number_format };
    let names = given_names.as_ref().unwrap_or(&rows[0]);
    let columns =
        names.iter().enumerate().map(|(index, name)| source.describe_column(index, name)).collect();
    let is_headerless = given_names.is_some();
    Ok((
        Description { number_format, is_headerless, warnings, ..Description::new(columns) },
        Box::new(source),
    ))
}

impl WorkbookSource {
    fn describe_column(&self, index: usize, name: &str) -> SourceColumn {
        let values = || self.data_rows.clone().map(|row| Value::new(&self.cells[(row, index)]));
        let get_type = |value: Value| match value {
            Value::Missing => None,
            Value::Text(text) if is_missing_number(trim_field(&text)) => None,
            Value::Number(_) => Some(ColumnType::Number),
            Value::Temporal(_, time) => Some(ColumnType::Temporal(time)),
            Value::Boolean(_) | Value::Text(_) => Some(ColumnType::Text),
        };
        let mut types = values().filter_map(get_type);
        let first_type = types.next();
        // Measurements that were pasted as text have fractions. Codes, such as "00123", have none.
        let has_fraction = |value: Value| {
            let Value::Text(text) = value else { return false };
            parse_with_mark(&text, Decimal::Point).is_some_and(|number| number.fract() > 0.0)
        };
        let column_type = match first_type {
            Some(first) if types.any(|other| other != first) => ColumnType::Number,
            Some(ColumnType::Text) if values().any(has_fraction) => ColumnType::Number,
            Some(first) => first,
            None if values().any(|value| matches!(value, Value::Text(_))) => ColumnType::Text,
            None => ColumnType::Number,
        };
        let is_index = name.is_empty() && first_type.is_some();
        SourceColumn { is_index, ..SourceColumn::new(name, column_type) }
    }

    fn convert_column(&self, rows: &[usize], request: &ColumnRequest) -> BatchColumn {
        let values = rows.iter().map(|&row| Value::new(&self.cells[(row, request.index)]));
        if request.value_type.is_text() {
            let mut text = TextBatch::default();
            for value in values {
                match value {
                    Value::Missing => text.codes.push(MISSING),
                    Value::Number(number) => text.push_number(number),
                    Value::Boolean(value) => text.push_boolean(Some(value)),
                    Value::Temporal(seconds, time) => text.push_time(seconds, time),
                    Value::Text(value) => {
                        text.push_text(Some(value), Quoting::Literal, request.keeps_original());
                    }
                }
            }
            return BatchColumn::Text(Box::new(text));
        }
        // A date among plain numbers is a number that the spreadsheet converted, such as 1.5 to 1
        // May.
        let is_temporal =
            matches!(self.describe_column(request.index, "").column_type, ColumnType::Temporal(_));
        let to_number = |(row, value): (usize, Value)| match value {
            Value::Number(number) => Ok(number),
            Value::Temporal(seconds, _) if is_temporal => Ok(seconds),
            _ => {
                let text = value.to_text();
                request.parse_number(&text, self.number_format).ok_or(InvalidNumber { row, text })
            }
        };
        let numbers: Result<_, _> = values.enumerate().map(to_number).collect();
        numbers.map_or_else(BatchColumn::Invalid, BatchColumn::Numbers)
    }
}

impl Source for WorkbookSource {
    fn scan<'a>(&'a self, request: &'a Request) -> Result<Box<dyn Scan + 'a>, Error> {
        let is_returned = |&row: &usize| request.keeps_empty_rows || has_value(&self.cells[row]);
        let rows = self.data_rows.clone().filter(is_returned).collect();
        Ok(Box::new(WorkbookScan { source: self, request, rows, is_done: false }))
    }
}

struct WorkbookScan<'a> {
    source: &'a WorkbookSource,
    request: &'a Request<'a>,
    rows: Vec<usize>,
    is_done: bool,
}

impl Scan for WorkbookScan<'_> {
    fn next_batches(&mut self) -> Result<Option<Vec<Batch>>, Error> {
        if std::mem::replace(&mut self.is_done, true) {
            return Ok(None);
        }
        let convert = |column| self.source.convert_column(&self.rows, column);
        let columns = self.request.columns.par_iter().map(convert).collect();
        Ok(Some(vec![Batch { columns, row_count: self.rows.len(), ..Batch::default() }]))
    }

    /// Returns the row's number in the sheet.
    fn find_line(&self, row: usize) -> Option<usize> {
        Some(self.source.cells.start()?.0 as usize + self.rows.get(row)? + 1)
    }
}
