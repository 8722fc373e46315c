//! The inference of column types and of the task.

use tree_data::{ColumnData, ExclusionReason, Labels, Warning};

use crate::{make_csv, read, read_with_options};

/// Returns a file in which each row is one of `fields`, followed by `suffix`.
fn make_rows(header: &str, fields: &[&str], suffix: &str) -> String {
    make_csv(header, fields.len(), |row| format!("{}{suffix}", fields[row]))
}

fn read_column(fields: &[&str]) -> ColumnData {
    read(make_rows("x,y", fields, ",a")).features().columns()[0].values.clone()
}

fn read_categories(fields: &[&str]) -> Vec<String> {
    let ColumnData::Categories { names, .. } = read_column(fields) else {
        panic!("{fields:?} are not categories")
    };
    names
}

#[test]
fn numbers_are_f32_unless_out_of_range() {
    assert_eq!(
        read_column(&["0.1", "16777216", "-inf", "1e-30"]),
        ColumnData::F32(vec![0.1, 16_777_216.0, f32::NEG_INFINITY, 1e-30])
    );
    for inexact in ["16777217", "1700000001.5", "1e39", "1e-50"] {
        assert_eq!(
            read_column(&["0.1", inexact]),
            ColumnData::F64(vec![0.1, inexact.parse().unwrap()])
        );
    }
}

#[test]
fn categories_are_sorted_and_keep_meaningful_case() {
    assert_eq!(
        read_categories(&["b", "10", "None", "9", "Z", "3+", "é"]),
        ["9", "10", "3+", "None", "Z", "b", "é"]
    );
    assert_eq!(read_categories(&["0", "1", "2", "3+", "3+"]), ["0", "1", "2", "3+"]);
    assert_eq!(read_categories(&["a", "A", "mS", "MS"]), ["A", "MS", "a", "mS"]);
    assert_eq!(read_categories(&["AaBb", "aabb", "AABB"]), ["AABB", "AaBb", "aabb"]);
    assert_eq!(read_categories(&["Yes", "yes", "Yes", "NO", "no", "no"]), ["Yes", "no"]);
}

#[test]
fn task_is_inferred_from_distinct_values() {
    let classes = |fields: &[&str]| read(make_rows("y,x", fields, ",1")).target().classes;
    assert_eq!(classes(&["42", "3.0", "7", "3", "7", "42"]).unwrap(), ["3", "7", "42"]);
    assert_eq!(classes(&["0", "1"]).unwrap(), ["0", "1"]);
    assert_eq!(classes(&["1", "1", "2.5", "2.5"]), None);
    assert_eq!(classes(&["0", "1", "2", "3", "4", "5"]), None);
    for (distinct, is_classes) in [(20, true), (21, false)] {
        let fields: Vec<String> = (0..200).map(|row| (row % distinct).to_string()).collect();
        assert_eq!(
            classes(&fields.iter().map(String::as_str).collect::<Vec<_>>()).is_some(),
            is_classes
        );
    }
}

#[test]
fn exclusions_are_reported_as_warnings() {
    let rows = make_csv("name,code,x,y", 30, |row| {
        format!("n{row},{},1,{}", row % 3, ["", "a"][row.min(1)])
    });
    let read =
        read_with_options(&rows, |reader| reader.categorical("CODE").drop_column("x")).unwrap();
    let columns = read.data.features().columns();
    assert!(matches!(columns, [code] if matches!(code.values, ColumnData::Categories { .. })));
    assert_eq!(read.data.labels(), &Labels::classes(["a"; 29]));
    for expected in [
        Warning::ExcludedColumn { name: "name".into(), reason: ExclusionReason::TextId },
        Warning::UnlabeledRows { target: "y".into(), row_count: 1, total_row_count: 30 },
    ] {
        assert!(read.warnings.contains(&expected), "{:?}", read.warnings);
    }
    assert_eq!(
        read_with_options(rows, |reader| reader.categorical("name"))
            .unwrap()
            .data
            .features()
            .columns()
            .len(),
        3
    );
}

#[test]
fn row_number_is_excluded() {
    let is_kept = |name: &str,
                   make_value: fn(usize) -> usize,
                   options: fn(tree_data::Reader) -> tree_data::Reader| {
        let text = make_csv(&format!("{name},size,y"), 17, |row| {
            format!("{},{},a", make_value(row), row % 3)
        });
        read_with_options(text, options).unwrap().data.features().columns().len() == 2
    };
    assert!(
        !is_kept("编号", |row| row + 1, |reader| reader)
            && !is_kept("Unnamed: 0", |row| row * 5 % 17, |reader| reader)
            && !is_kept("x1", |row| row, |reader| reader)
    );
    assert!(
        !is_kept("CustomerId", |row| row * 77 + 900, |reader| reader)
            && !is_kept("order no.", |row| row * 9, |reader| reader)
    );
    assert!(
        is_kept("income", |row| row * 77 + 900, |reader| reader)
            && is_kept("x", |row| row, |reader| reader)
    );
    assert!(
        is_kept("store_id", |row| row / 2, |reader| reader)
            && is_kept("id", |row| row, |reader| reader.numeric("id"))
    );
}

#[test]
fn weights_and_groups_are_not_features_and_stay_aligned() {
    let text = "w,g,x,y\n2,a,1,p\n9,b,1,\n0.5,c,1,q\n0,a,1,r\n";
    let data = read_with_options(text, |reader| {
        reader.weight("w").group("g").rename_class("p", "z").rename_class("r", "z")
    })
    .unwrap()
    .data;
    assert_eq!((data.weights(), data.groups()), (Some(&[2.0, 0.5, 0.0][..]), Some(&[0, 1, 0][..])));
    assert_eq!(
        (data.features().columns().len(), data.labels()),
        (1, &Labels::Classification { names: vec!["z".into(), "q".into()], codes: vec![0, 1, 0] })
    );
    let error =
        read_with_options(text.replace("0.5", "-1"), |reader| reader.weight("w")).unwrap_err();
    assert!(error.contains("line 4: column \"w\": \"-1\" is not a weight"), "{error}");
}

#[test]
fn values_that_collide_in_f32_are_f64() {
    let is_f64 = |row_count, make_value: fn(usize) -> String| {
        let text = make_csv("x,y", row_count, |row| make_value(row) + ",a");
        matches!(read(text).features().columns()[0].values, ColumnData::F64(_))
    };
    assert!(is_f64(45, |row| format!("10000000.{row:02}")));
    assert!(is_f64(5000, |row| format!("{}.{:03}", 4_000_000 * (row % 2), row % 997)));
    assert!(!is_f64(5000, |row| (row as f64).sin().to_string()));
    assert!(!is_f64(50, |row| [0.3, 0.1 + 0.2, f64::from(0.3_f32) + 1.0][row % 3].to_string()));
}

#[test]
fn class_labels_keep_their_text() {
    let read_classes = |labels: &[&str]| {
        let saved = crate::write_temp_file(make_rows("y,x", &labels.repeat(2), ",1"));
        let reader = tree_data::Reader::new(saved.path());
        reader
            .dataset("y", Some(tree_data::Task::Classification))
            .unwrap()
            .data
            .target()
            .classes
            .unwrap()
    };
    for labels in [
        ["007", "250.1", "250.10"],
        ["00501", "02134", "10001"],
        ["12", "9007199254740992", "9007199254740993"],
    ] {
        assert_eq!(read_classes(&labels), labels);
    }
    assert_eq!(
        read(make_rows("y,x", &["02134", "00501"], ",1")).target().classes.unwrap(),
        ["00501", "02134"]
    );
    assert_eq!(read_classes(&["+1", "-1", "1.0", "1.000000e+00"]), ["-1", "1"]);
}
