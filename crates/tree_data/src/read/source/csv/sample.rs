//! Infers the decimal mark and the likely type of each column from the first rows.

use std::path::Path;

use tree_model::{Decimal, NameIndex, Schema};

use super::rows::{RowReader, RowRules};
use super::tokenizer::{get_content, get_field, unquote};
use crate::Warning;
use crate::read::dictionary::Quoting;
use crate::read::parse::default_markers::is_missing_number;
use crate::read::parse::markers::MarkerSet;
use crate::read::parse::number_format::{NumberFormat, is_ambiguous};
use crate::read::source::blocks::Block;
use crate::read::source::{ColumnType, Description, Expected, SourceColumn};
use crate::read::{Reader, split_list};

/// About how many fields are sampled at a time.
const SAMPLE_FIELDS: usize = 2000;

/// The number of rows that always vote. Later rows are inspected only while the mark is undecided.
const MAX_VOTING_ROWS: usize = 32;

/// Counts of fields by what they show of the decimal mark.
#[derive(Clone, Copy, Default)]
struct Evidence {
    /// Valid only with a decimal point, such as `0.5`.
    point: usize,
    comma: usize,
    /// Such as `1.250`.
    ambiguous_point: usize,
    ambiguous_comma: usize,
    bare_numbers: usize,
    quoted_numbers: usize,
    text: usize,
}

impl Evidence {
    fn add_field(&mut self, field: &[u8], markers: &MarkerSet) {
        // The usual field needs none of the work below.
        if !matches!(field, [.., b'.', _, _, _])
            && NumberFormat::DEFAULT.parse_plain(field).is_some_and(|number| !number.is_nan())
        {
            self.point += usize::from(field.contains(&b'.'));
            self.bare_numbers += 1;
            return;
        }
        let text = get_content(field);
        if is_missing_number(&text) || markers.contains(&text) {
            return;
        }
        let has_point = text.contains('.');
        let is_valid = |decimal| NumberFormat::Exact(decimal).parse(&text).is_some();
        if is_ambiguous(&text) {
            *(if has_point { &mut self.ambiguous_point } else { &mut self.ambiguous_comma }) += 1;
        } else if is_valid(Decimal::Point) {
            self.point += usize::from(has_point || text.contains(','));
        } else if is_valid(Decimal::Comma) {
            self.comma += 1;
        } else {
            self.text += 1;
            return;
        }
        let is_quoted = unquote(field).1 == Quoting::Literal;
        *(if is_quoted { &mut self.quoted_numbers } else { &mut self.bare_numbers }) += 1;
    }

    /// One misspelled number does not make a column text.
    fn is_numeric(&self) -> bool {
        self.text == 0 || self.bare_numbers + self.quoted_numbers >= 10 * self.text
    }

    fn has_points(&self) -> bool {
        self.point + self.ambiguous_point > 0
    }
}

/// Returns the mark that the numeric `columns` show.
fn vote_on_decimal(columns: &[Evidence], is_comma_delimited: bool) -> Option<Decimal> {
    let numeric = || columns.iter().filter(|column| column.is_numeric());
    if is_comma_delimited && numeric().any(|column| column.has_points() && column.comma == 0) {
        return Some(Decimal::Point);
    }
    // Where numbers need no quotes and have none, a quoted column is text.
    let has_bare_numbers = !is_comma_delimited && numeric().any(|column| column.bare_numbers > 0);
    let voters = numeric().filter(|column| column.bare_numbers > 0 || !has_bare_numbers);
    let lead: isize = voters.map(|column| column.point as isize - column.comma as isize).sum();
    (lead != 0).then_some(if lead > 0 { Decimal::Point } else { Decimal::Comma })
}

/// Returns the columns that may be read as numbers. Only those vote on the decimal mark.
fn find_voting_columns(names: &[String], reader: &Reader, expected: Expected) -> Vec<usize> {
    let lookup =
        std::cell::LazyCell::new(|| NameIndex::from_columns(names.iter().map(String::as_str)));
    if let Some(Schema { features, target, .. }) = expected.schema {
        let numeric = features.iter().filter(|feature| feature.categories().is_none());
        let target = target.classes.is_none().then_some(&target.name);
        let names = numeric.map(|feature| &feature.name).chain(target).chain(&reader.weight);
        return names.filter_map(|name| lookup.find(name)).collect();
    }
    let mut is_voting = vec![true; names.len()];
    for item in reader.categorical.iter().chain(&reader.dropped).chain(&reader.optional_drops) {
        for index in split_list(item, |name| lookup.find(name).is_some())
            .filter_map(|name| lookup.find(name))
        {
            is_voting[index] = false;
        }
    }
    (0..names.len()).filter(|&index| is_voting[index]).collect()
}

/// Samples the first `block`. A syntax error ends the sample, and is reported when the rows are
/// read.
pub fn describe(
    path: &Path,
    block: &Block,
    rules: &RowRules,
    reader: &Reader,
    expected: Expected,
) -> Description {
    let names = &rules.dialect.names;
    let stride = rules.stride();
    let text = &block.text[..];
    let markers = MarkerSet::new(&reader.missing);
    let mut rows = RowReader::new(rules, block, rules.find_data_range(block).0, false);
    let mut read_sample = |bounds: &mut Vec<usize>| {
        rows.read_rows(SAMPLE_FIELDS.div_ceil(stride).max(2), bounds).is_ok() && !bounds.is_empty()
    };
    let mut sample = Vec::new();
    let mut has_more = read_sample(&mut sample);

    let is_comma_delimited = rules.dialect.delimiter == b',' && names.len() > 1;
    let voting = find_voting_columns(names, reader, expected);
    let mut evidence = vec![Evidence::default(); voting.len()];
    for (column, &index) in evidence.iter_mut().zip(&voting) {
        for row in sample.chunks_exact(stride).take(MAX_VOTING_ROWS) {
            column.add_field(get_field(text, row, index), &markers);
        }
    }
    let is_mark = |byte: &u8| matches!(byte, b'.' | b',');
    let has_later_marks =
        memchr::memchr2(b'.', if is_comma_delimited { b'"' } else { b',' }, text).is_some();
    let mut later = sample[sample.len().min(MAX_VOTING_ROWS * stride)..].to_vec();
    while has_later_marks && vote_on_decimal(&evidence, is_comma_delimited).is_none() {
        for (column, &index) in
            evidence.iter_mut().zip(&voting).filter(|(column, _)| column.is_numeric())
        {
            let fields = later.chunks_exact(stride).map(|row| get_field(text, row, index));
            fields
                .filter(|field| field.iter().any(is_mark))
                .for_each(|field| column.add_field(field, &markers));
        }
        // A comma-delimited file needs no evidence, unless a quoted number is ambiguous.
        let needs_more =
            !is_comma_delimited || evidence.iter().any(|column| column.ambiguous_comma > 0);
        if !(has_more && needs_more) {
            break;
        }
        has_more = read_sample(&mut later);
    }

    let mut description = Description::new(Vec::new());
    description.is_headerless = rules.dialect.header_rows.is_empty();
    choose_number_format(&mut description, &evidence, rules, reader, expected, path);
    let format = description.number_format;
    let parse_field = |field: &[u8]| {
        format.parse_plain(field).or_else(|| {
            let text = get_content(field);
            if markers.contains(&text) { Some(f64::NAN) } else { format.parse(&text) }
        })
    };
    let describe_column = |(index, name): (usize, &String)| {
        let fields = || sample.chunks_exact(stride).map(|row| get_field(text, row, index));
        let numbers: Option<Vec<f64>> = fields().map(parse_field).collect();
        SourceColumn {
            name: name.clone(),
            column_type: if numbers.is_some() {
                ColumnType::Number
            } else {
                ColumnType::UntypedText
            },
            sample: numbers.unwrap_or_default(),
            is_index: name.is_empty() && fields().any(|field| !get_content(field).is_empty()),
        }
    };
    description.columns = names.iter().enumerate().map(describe_column).collect();
    description
}

/// The option comes first, then the model's mark, then the file's own evidence.
fn choose_number_format(
    description: &mut Description,
    evidence: &[Evidence],
    rules: &RowRules,
    reader: &Reader,
    expected: Expected,
    path: &Path,
) {
    let delimiter = rules.dialect.delimiter;
    let is_comma_delimited = delimiter == b',' && rules.stride() > 2;
    let detected = vote_on_decimal(evidence, is_comma_delimited);
    let get_stored = |schema: &Schema| schema.text_format.decimal;
    // A new training file has its own mark, and the earlier model only decides an ambiguous one.
    let earlier = reader.like.as_ref().and_then(get_stored).filter(|_| detected.is_none());
    let stored = expected.schema.and_then(get_stored).or(earlier);
    description.decimal = reader.decimal.or(stored).or(detected);
    description.number_format = match (reader.decimal, stored, detected) {
        (Some(decimal), ..) | (None, None, Some(decimal)) => NumberFormat::Exact(decimal),
        // In a file that shows the other mark, the model's thousands could be the file's fractions.
        (None, Some(stored), Some(detected)) if stored != detected => {
            let has_ambiguous =
                |column: &Evidence| column.ambiguous_point + column.ambiguous_comma > 0;
            if evidence.iter().any(has_ambiguous) {
                let path = path.to_owned();
                description.warnings.push(Warning::DecimalMismatch {
                    path,
                    detected,
                    model: stored,
                });
            }
            NumberFormat::Ungrouped(stored)
        }
        (None, Some(stored), _) => NumberFormat::Preferred(stored),
        (None, None, None)
            if is_comma_delimited || (expected.schema.is_some() && delimiter != b';') =>
        {
            NumberFormat::DEFAULT
        }
        (None, None, None) => NumberFormat::Unknown,
    };
}
