//! Dense and sparse ARFF files.

use tree_data::ColumnData;

use crate::{assert_rejected, assert_same_data, format_rows, read, read_with_options};

const HEADER: &str = "% A comment\n@RELATION test\n\n@attribute 'size cm' REAL\n@attribute\tsky {NA, 'it\\'s, wet',0}\n@attribute y{up,down}\n@data\n";

#[test]
fn dense_arff_matches_csv() {
    let rows = "1.5, NA, up % why\n% another\n?,'it\\'s, wet',down\r\n3 0 up\n4,?,\"down\"";
    let csv = "size cm,sky,y\n1.5,\"NA\",up\n,\"it's, wet\",down\n3,0,up\n4,,down\n";
    assert_same_data(&read(format!("{HEADER}{rows}")), &read(csv), "dense");
}

#[test]
fn sparse_arff_stays_sparse_and_defaults_to_first_category() {
    let data = read(format!("{HEADER}{{0 1.5, 2 down}}\n{{}}\n{{1 0}}\n"));
    let values = &data.features().columns()[0].values;
    assert!(matches!(values, ColumnData::Sparse(sparse) if sparse.row_indices == [0]));
    assert_eq!(format_rows(data.features()), "[[1.5, 1.0], [0.0, 1.0], [0.0, 0.0]]");
    assert_eq!(data.labels(), &tree_data::Labels::classes(["down", "up", "up"]));
}

#[test]
fn arff_error_reports_line() {
    for (row, message) in [
        ("1,NA", "has 2 fields, expected 3"),
        ("1,NA,u", "column \"y\": \"u\" is not declared"),
        ("big,NA,up", "column \"size cm\": \"big\" is not a number"),
        ("1,'NA,up", "a quote opens here and is not closed"),
        ("1,NA,up,{2}", "row weights in braces"),
        ("{2 up, 1 NA}", "a sparse row has the index \"1\""),
    ] {
        let error = read_with_options(format!("{HEADER}1,0,up\n{row}\n"), |reader| {
            reader.numeric("size cm")
        })
        .unwrap_err();
        assert!(error.contains("line 9: ") && error.contains(message), "{error}");
    }
    assert_rejected(
        "@relation r\n@attribute bag relational\n@data\n",
        "line 2: attribute \"bag\" has the type",
    );
}
