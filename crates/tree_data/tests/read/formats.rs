//! Files without a header, svmlight, and several files.

use tree_data::{ColumnData, Reader};

use tree_model::{Feature, Precision, Schema, Target};

use crate::{
    assert_same_data, format_rows, read, read_with_options, read_with_schema, write_temp_file,
};

#[test]
fn headerless_columns_are_numbered_or_named() {
    let rows = "39, State-gov, 0, 0, yes\n50, ?, 7, 0, no\n\n";
    let named = read_with_options(rows, |reader| reader.names(["age", "job", "gain", "loss", "y"]));
    assert_same_data(&named.unwrap().data, &read(format!("age,job,gain,loss,y\n{rows}")), "named");
    let saved = write_temp_file(format!("|a title\n{rows}"));
    let numbered = Reader::new(saved.path()).no_header().dataset("5", None).unwrap().data;
    assert_eq!((numbered.row_count(), numbered.features().columns()[1].name.as_str()), (2, "x2"));
    let error =
        Reader::new(write_temp_file(rows).path()).dataset("5", None).unwrap_err().to_string();
    assert!(error.contains("`no_header`"), "{error}");
}

#[test]
fn svmlight_stays_sparse() {
    let saved =
        write_temp_file("# a comment\n+1 1:0.5 4:-2 # another\r\n-1\n\n+1 qid:7 4:1e3 2:3\n");
    let data = Reader::new(saved.path()).dataset("", None).unwrap().data;
    let rows: Vec<_> = (0..data.row_count()).map(|row| data.features().row(row)).collect();
    assert_eq!(rows, [[0.5, 0.0, 0.0, -2.0], [0.0; 4], [0.0, 3.0, 0.0, 1000.0]]);
    let values = &data.features().columns()[3].values;
    assert!(matches!(values, ColumnData::Sparse(sparse) if sparse.row_indices == [0, 2]));
}

#[test]
fn svmlight_error_reports_line() {
    for (line, message) in [
        ("0 2:x", "\"2:x\" is not INDEX:VALUE"),
        ("0 2:1 2:3", "\"2:3\" repeats an index"),
        ("0 99999999999:1", "the index 99999999999 exceeds the limit"),
    ] {
        let error = Reader::new(write_temp_file(format!("1 1:1\n{line}\n")).path())
            .dataset("", None)
            .unwrap_err()
            .to_string();
        assert!(error.contains(&format!("line 2: {message}")), "{error}");
    }
}

fn make_imported_schema(precision: Precision) -> Schema {
    let features = ["x0", "x1", "x2"].map(|name| Feature::number(name, precision));
    Schema::new(features.into(), Target::number("y", Precision::F32))
}

#[test]
fn svmlight_follows_imported_model_conventions() {
    let mut schema = make_imported_schema(Precision::F64);
    assert_eq!(read_with_schema(&schema, "1 0:0.1 2:3\n").unwrap(), "[[0.1, 0.0, 3.0]]");
    assert_eq!(read_with_schema(&schema, "1 1:0.1 3:3\n").unwrap(), "[[0.1, 0.0, 3.0]]");
    let ambiguous = "1 1:5 2:0\n";
    assert!(read_with_schema(&schema, ambiguous).unwrap_err().contains("set `first_index`"));
    let one_based = Reader::new(write_temp_file(ambiguous).path())
        .first_index(1)
        .read_features(&schema)
        .unwrap();
    assert_eq!(one_based.data.row(0), [5.0, 0.0, 0.0]);
    schema.text_format.first_index = Some(0);
    schema.text_format.absent_is_missing = true;
    assert_eq!(read_with_schema(&schema, ambiguous).unwrap(), "[[NaN, 5.0, 0.0]]");
}

#[test]
fn svmlight_keeps_trained_model_indices() {
    let [first, second] = ["1 1:1\n", "0 0:1 2:1\n"].map(write_temp_file);
    let data = Reader::new(first.path()).add_file(second.path()).dataset("", None).unwrap().data;
    assert_eq!(format_rows(data.features()), "[[0.0, 1.0, 0.0], [1.0, 0.0, 1.0]]");
    assert_eq!(read_with_schema(&data.schema(), "1 1:5 3:7\n").unwrap(), "[[0.0, 5.0, 0.0]]");
}

#[test]
fn extra_column_in_later_file_is_rejected() {
    let [january, february] = ["a,y\n1,p\n", "a,b,y\n2,3,q\n"].map(write_temp_file);
    let reader = Reader::new(january.path()).add_file(february.path());
    let error = reader.dataset("y", None).unwrap_err().to_string();
    assert!(error.contains("it has the column \"b\""), "{error}");
    assert_eq!(reader.drop_column("b").dataset("y", None).unwrap().data.row_count(), 2);
}

#[cfg(not(feature = "parquet"))]
#[test]
fn disabled_parquet_error_names_cargo_feature() {
    crate::assert_rejected(include_bytes!("typed/twin.parquet"), "cargo feature `parquet`");
}
