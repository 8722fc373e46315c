//! Default and user-defined markers for missing values.

use tree_data::{Dataset, Labels, Reader};

use crate::{format_rows, read, read_with_options, read_with_schema, write_temp_file};

fn get_classes(data: &Dataset) -> Vec<String> {
    data.target().classes.unwrap()
}

#[test]
fn quoted_marker_is_text_and_keep_na_keeps_bare_marker() {
    let quoted = read("x,region,y\n\"NA\",\"NA\",\"NA\"\n1,NA,\"EU\"\n2,EU,NA\n");
    assert_eq!(get_classes(&quoted), ["EU", "NA"]);
    assert_eq!(format_rows(quoted.features()), "[[NaN, 1.0], [1.0, NaN]]");

    let bare = "x,y\nNA,NA\n1,EU\n2,APAC\n";
    assert_eq!(get_classes(&read(bare)), ["APAC", "EU"]);
    for options in [Reader::keep_na, |reader: Reader| reader.categorical("y")] {
        let data = read_with_options(bare, options).unwrap().data;
        assert_eq!(get_classes(&data), ["APAC", "EU", "NA"]);
        assert!(data.features().row(0)[0].is_nan());
        assert_eq!(
            Reader::new(write_temp_file(bare).path())
                .read_dataset_with_schema(&data.schema())
                .unwrap()
                .data
                .labels(),
            data.labels()
        );
    }
}

#[test]
fn marker_applies_to_features_and_is_stored() {
    let text = "a,b,y\n-1,-1,-1\n5,err,1\n";
    let data = read_with_options(text, |reader| reader.missing("-1").missing("err")).unwrap().data;
    assert_eq!(get_classes(&data), ["-1", "1"]);
    assert_eq!(format_rows(data.features()), "[[NaN, NaN], [5.0, NaN]]");
    assert_eq!(data.schema().features[0].missing_values, [-1.0]);
    assert_eq!(read_with_schema(&data.schema(), "a,b\n-1.0,err\n").unwrap(), "[[NaN, NaN]]");
}

#[test]
fn column_marker_applies_only_to_its_column() {
    let text = "a,b,y\n-1,-1,0\n5,6,1\n7,8,-1\n";
    let data = read_with_options(text, |reader| reader.missing_in("B", "-1").missing_in("y", "-1"))
        .unwrap()
        .data;
    assert_eq!(format_rows(data.features()), "[[-1.0, NaN], [5.0, 6.0]]");
    assert_eq!(read_with_schema(&data.schema(), "a,b\n-1,-1\n").unwrap(), "[[-1.0, NaN]]");
    assert!(
        read_with_options(text, |reader| reader.missing_in("c", "-1"))
            .unwrap_err()
            .contains("no column \"c\"")
    );
}

#[test]
fn marker_applies_to_target_only_outside_its_range() {
    let text = "x,y\n1,0.5\n2,-200\n3,-1\n4,-2.5\n";
    let data = read_with_options(text, |reader| reader.missing("-200").missing("-1")).unwrap().data;
    assert_eq!(data.labels(), &Labels::Regression(vec![0.5, -1.0, -2.5]));
}
