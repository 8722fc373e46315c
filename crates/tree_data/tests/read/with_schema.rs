//! Reading for a model follows the model's names, types and codes.

use tree_data::{Labels, Reader};
use tree_model::{Feature, Precision, Schema, Target};

use crate::{format_rows, read_with_schema, write_temp_file};

fn make_schema() -> Schema {
    let features = vec![
        Feature::number("mass_g", Precision::F32),
        Feature::category("code", ["7", "20", "Red"]),
    ];
    Schema::new(features, Target::classes("y", ["0", "1"]))
}

#[test]
fn columns_are_found_by_name_and_unseen_categories_are_counted() {
    let saved =
        write_temp_file("Code,extra,Mass (g)\n020,x,1\nRED,\"a,b\",1e40\nblue,,3\nblue,,4\n");
    let read = Reader::new(saved.path()).read_features(&make_schema()).unwrap();
    let rows: Vec<_> = (0..4).map(|row| read.data.row(row)).collect();
    assert_eq!(format!("{rows:?}"), "[[1.0, 1.0], [inf, 2.0], [3.0, NaN], [4.0, NaN]]");
    assert_eq!(
        read.warnings.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "\"code\": 2 of 4 rows have a category that training never saw, read as missing: \"blue\""
        ]
    );
}

#[test]
fn labels_map_to_model_classes() {
    let read = |text| {
        Reader::new(write_temp_file(text).path())
            .read_dataset_with_schema(&make_schema())
            .map_err(|error| error.to_string())
    };
    let labels = Labels::Classification { names: vec!["0".into(), "1".into()], codes: vec![1, 1] };
    assert_eq!(read("y,code,mass_g\n1.0,7,1\n,7,1\n1,7,2\n").unwrap().data.labels(), &labels);
    for (text, message) in [
        (
            "y,code,mass_g\n1,7,1\n2,7,2\n",
            "line 3: column \"y\": \"2\" is not one of the model's classes (\"0\", \"1\")",
        ),
        ("y,code,mass_g\n1,7,heavy\n", "line 2: column \"mass_g\": \"heavy\" is not a number"),
        ("y,code\n1,7\n", "there is no column \"mass_g\""),
    ] {
        let error = read(text).unwrap_err();
        assert!(error.contains(message), "{error}");
    }
}

fn count_rows(text: &str, schema: &Schema) -> usize {
    Reader::new(write_temp_file(text).path()).read_features(schema).unwrap().data.row_count()
}

#[test]
fn interior_empty_rows_are_kept() {
    assert_eq!(
        count_rows("code,mass_g\n,\n7,1\n,\n\n  \n7,2\n,\n\"\",\"\"\n\n", &make_schema()),
        4
    );
    let one_feature = Schema::new(make_schema().features[..1].to_vec(), make_schema().target);
    for line_end in ["\n", "\r\n", "\r", "\r\r\n"] {
        let text = "mass_g\n\n1\n\"\"\n\n2\n\n\n".replace('\n', line_end);
        assert_eq!(count_rows(&text, &one_feature), 5, "{line_end:?}");
    }
}

#[test]
fn empty_rows_at_block_boundary_are_trailing_only_at_eof() {
    let empty_rows = ",\n".repeat(300_000);
    let start = format!("code,mass_g\n{}{empty_rows}", "7,1234567.12345\n".repeat(500_000));
    assert_eq!(count_rows(&start, &make_schema()), 500_000);
    assert_eq!(count_rows(&(start + "7,1\n"), &make_schema()), 800_001);
}

#[test]
fn known_categories_win_over_markers_and_match_with_their_padding() {
    let features = vec![
        Feature::category(" region", ["NA", " EU", "EU", " Asia", "500", "True"]),
        Feature::number("flag", Precision::F32),
    ];
    let schema = Schema::new(features, Target::number("y", Precision::F32));
    let saved = write_temp_file(
        " region,flag\nNA,True\n EU,false\nEU,NA\nasia,2\n500.0,0\ntrue,0\nNULL,0\n",
    );
    let read = Reader::new(saved.path()).read_features(&schema).unwrap();
    assert_eq!(
        format_rows(&read.data),
        "[[0.0, 1.0], [1.0, 0.0], [2.0, NaN], [3.0, 2.0], [4.0, 0.0], [5.0, 0.0], [NaN, 0.0]]"
    );
    assert_eq!(read.warnings, []);
}

#[test]
fn headerless_file_is_never_misaligned() {
    let train = |names: [&str; 4]| {
        let saved = write_temp_file("0,1,2,3\n1,4,5,6\n");
        Reader::new(saved.path())
            .names(names)
            .drop_column("batch")
            .dataset("y", None)
            .unwrap()
            .data
            .schema()
    };
    let target_first = train(["y", "a", "b", "batch"]);
    assert_eq!(read_with_schema(&target_first, "9,1,2,3\n").unwrap(), "[[1.0, 2.0]]");
    assert_eq!(read_with_schema(&target_first, "b,a\n1,2\n").unwrap(), "[[2.0, 1.0]]");
    let error = read_with_schema(&target_first, "1,2,3\n").unwrap_err();
    assert!(
        error.contains("if only the target \"y\" is absent, set `names` to `a,b,batch`"),
        "{error}"
    );
    let target_last = train(["a", "b", "batch", "y"]);
    assert_eq!(read_with_schema(&target_last, "1,2,3\n").unwrap(), "[[1.0, 2.0]]");
    assert!(
        read_with_schema(&target_last, "0,1,2,3,4\n")
            .unwrap_err()
            .contains("5 columns, expected 4")
    );

    let features = ["x0", "x1"].map(|name| Feature::number(name, Precision::F32));
    let imported = Schema::new(features.into(), Target::number("y", Precision::F32));
    let table = Reader::new(write_temp_file("1,2\n").path())
        .no_header()
        .read_features(&imported)
        .unwrap()
        .data;
    assert_eq!(table.row(0), [1.0, 2.0]);
}
