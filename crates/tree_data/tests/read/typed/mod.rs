//! Parquet, Arrow and workbooks, as `record_tables.py` saved them.

use tree_data::{ColumnData, Reader};

use crate::{
    assert_rejected, assert_same_data, format_rows, get_feature_names, read, read_with_options,
    read_with_schema, write_temp_file,
};

const CSV: &[u8] = include_bytes!("twin.csv");
const TYPED_FILES: [(&str, &[u8]); 3] = [
    ("Parquet", include_bytes!("twin.parquet")),
    ("Arrow", include_bytes!("twin.arrow")),
    ("workbook", include_bytes!("twin.xlsx")),
];
const TYPES: &[u8] = include_bytes!("types.parquet");

#[test]
fn typed_formats_match_csv() {
    let expected = read(CSV);
    for (format, bytes) in TYPED_FILES {
        assert_same_data(&read(bytes), &expected, format);
        assert_eq!(
            read_with_schema(&expected.schema(), bytes).unwrap(),
            format_rows(expected.features()),
            "{format}"
        );
        let [text, typed] = [CSV, bytes].map(write_temp_file);
        let both = Reader::new(text.path()).add_file(typed.path()).dataset("y", None).unwrap().data;
        assert_eq!(both.schema().features, expected.schema().features, "{format}");
    }
}

#[test]
fn truncated_file_is_rejected() {
    for (format, bytes) in TYPED_FILES {
        assert_rejected(&bytes[..bytes.len() / 2], format);
    }
}

#[test]
fn typed_values_never_pass_through_text() {
    let data = read(TYPES);
    assert_eq!(get_feature_names(&data), ["code", "region", "ratio", "list", "price", "opens"]);
    let get_names = |index: usize| match &data.features().columns()[index].values {
        ColumnData::Categories { names, .. } => names.clone(),
        other => panic!("expected categories, got {other:?}"),
    };
    assert_eq!([get_names(0), get_names(1)], [["00123", "123"], ["EU", "NA"]]);
    assert_eq!(data.features().row(0), [0.0, 1.0, f64::from(1.001_f32), 0.0, 1.25, 52_200.0]);
    assert_eq!(data.target().classes.unwrap(), ["9007199254740992", "9007199254740993"]);
    let with_index = read_with_options(TYPES, |reader| reader.columns(["patient"])).unwrap().data;
    assert_eq!(with_index.features().row(1), [10.0]);
}

#[test]
fn error_reports_row_or_sheet() {
    let error = read_with_options(TYPES, |reader| reader.numeric("region")).unwrap_err();
    assert!(error.contains("row 2: column \"region\": \"EU\""), "{error}");
    let workbook = TYPED_FILES[2].1;
    let error = read_with_options(workbook, |reader| reader.numeric("town")).unwrap_err();
    assert!(error.contains("line 4: column \"town\": \"Köln\" is not a number"), "{error}");
    assert!(
        read_with_options(workbook, |reader| reader.sheet("notes"))
            .unwrap_err()
            .contains("no column \"y\"")
    );
}
