//! Errors have typed fields and hints.

use std::error::Error as _;

use tree_data::{
    Column, ColumnData, Dataset, DatasetError, Error, FieldErrorKind, Labels, Reader, Sparse, Table,
};
use tree_model::{Action, Diagnostic, DiagnosticError, ErrorKind, Setting};

use crate::write_temp_file;

#[test]
fn field_error_has_location_value_and_hints() {
    let saved = write_temp_file("x,y\n1,a\n2,a\nn.d.,b\n4,b\n");
    let error = Reader::new(saved.path()).dataset("y", None).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidData);
    let actions: Vec<Action> = error.hints().into_iter().map(|hint| hint.action).collect();
    let settings = [Setting::new("missing", "n.d."), Setting::new("categorical", "x")];
    assert_eq!(actions, settings.map(|setting| Action::Set(vec![setting])));
    let Error::Field { line: Some(4), row: 2, field, .. } = error else { panic!("{error}") };
    assert_eq!([field.column, field.value], ["x", "n.d."]);
    assert_eq!(field.kind, FieldErrorKind::NotANumber);
}

#[test]
fn missing_column_and_invalid_parameter_are_typed() {
    let saved = write_temp_file("x,y\n1,a\n");
    let reader = Reader::new(saved.path());
    let error = reader.dataset("z", None).unwrap_err();
    assert!(matches!(&error, Error::MissingColumn { name, .. } if name == "z"), "{error}");
    assert_eq!(reader.dataset("", None).unwrap_err().kind(), ErrorKind::InvalidParameter);
    let error = reader.encoding("utf-9").dataset("y", None).unwrap_err();
    assert!(matches!(error, Error::InvalidParameter(error) if error.value == "utf-9"));
}

#[test]
fn io_error_is_the_source() {
    let directory = tempfile::tempdir().unwrap();
    let error = Reader::new(directory.path().join("absent.csv")).column_names().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Io);
    assert!(error.source().unwrap().is::<std::io::Error>());
}

#[test]
fn invalid_weights_report_length_value_or_all_zero() {
    let table = Table::new(vec![Column::f32("x", vec![1.0, 2.0])]).unwrap();
    let data = Dataset::new(table, "y", Labels::numbers([1, 2])).unwrap();
    for (weights, expected) in [
        (vec![1.0], "`weights.len()` is 1, expected 2"),
        (vec![1.0, -1.0], "`weights[1]` is -1.0, expected [0, 1e60]"),
        (vec![0.0, 0.0], "all weights are 0"),
    ] {
        assert_eq!(data.clone().with_weights(weights).unwrap_err().to_string(), expected);
    }
}

#[test]
fn unsorted_sparse_column_is_rejected() {
    let values = ColumnData::Sparse(Sparse::new(3, vec![2, 1], vec![1.0, 1.0]));
    let error = Table::new(vec![Column { name: "x".into(), values }]).unwrap_err();
    assert!(matches!(error, Error::Dataset(DatasetError::InvalidSparseColumn { .. })), "{error}");
}
