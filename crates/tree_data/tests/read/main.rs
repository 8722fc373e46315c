//! Tests of `Reader`, and the helpers that they share.

mod arff;

mod checks;
mod csv_dialects;
mod dates;
mod decimal;
mod errors;
mod formats;
mod large_files;
mod markers;
mod skipped_lines;
mod tokenizer_and_floats;
mod with_schema;

mod type_inference;
#[cfg(all(feature = "parquet", feature = "xlsx"))]
mod typed;

use tempfile::NamedTempFile;
use tree_data::{Dataset, ReadResult, Reader, Table};
use tree_model::Schema;

fn write_temp_file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let saved = NamedTempFile::new().unwrap();
    std::fs::write(&saved, contents).unwrap();
    saved
}

/// Reads a dataset with the target `y`.
fn read_with_options(
    contents: impl AsRef<[u8]>,
    options: fn(Reader) -> Reader,
) -> Result<ReadResult<Dataset>, String> {
    options(Reader::new(write_temp_file(contents).path()))
        .dataset("y", None)
        .map_err(|error| error.to_string())
}

fn read(contents: impl AsRef<[u8]>) -> Dataset {
    read_with_options(contents, |reader| reader).unwrap().data
}

#[track_caller]
fn assert_rejected(contents: impl AsRef<[u8]>, message: &str) {
    let error = read_with_options(contents, |reader| reader).unwrap_err();
    assert!(error.contains(message), "{error}");
}

/// Formats the rows as text for comparison, because NaN is not equal to itself.
fn format_rows(table: &Table) -> String {
    format!("{:?}", (0..table.row_count()).map(|row| table.row(row)).collect::<Vec<_>>())
}

fn read_with_schema(schema: &Schema, contents: impl AsRef<[u8]>) -> Result<String, String> {
    let read = Reader::new(write_temp_file(contents).path()).read_features(schema);
    read.map(|read| format_rows(&read.data)).map_err(|error| error.to_string())
}

fn get_feature_names(data: &Dataset) -> Vec<&str> {
    data.features().columns().iter().map(|column| column.name.as_str()).collect()
}

/// Returns `header`, then a line for each of `row_count` rows.
fn make_csv(header: &str, row_count: usize, make_row: impl Fn(usize) -> String) -> String {
    (0..row_count).fold(format!("{header}\n"), |text, row| text + &make_row(row) + "\n")
}

/// Compares the values and the types, but not how they were written.
#[track_caller]
fn assert_same_data(actual: &Dataset, expected: &Dataset, case: &str) {
    let describe = |data: &Dataset| {
        let times: Vec<_> =
            data.schema().features.iter().map(|feature| feature.temporal_type).collect();
        format!("{:?} {times:?} {:?} {:?}", data.features().columns(), data.target(), data.labels())
    };
    assert_eq!(describe(actual), describe(expected), "{case}");
}
