//! The decimal mark is decided once, by numeric columns, and stored.

use tree_data::Decimal;

use crate::{assert_rejected, format_rows, make_csv, read, read_with_options, read_with_schema};

#[test]
fn ambiguous_decimal_mark_is_rejected() {
    let text = "km;doors;y\n950;4;a\n18.651;5;b\n";
    for delimiter in [";", "\t", "|", " "] {
        assert_rejected(
            text.replace(';', delimiter),
            "\"18.651\" could have a decimal point or a thousands point",
        );
    }
    assert_eq!(read(text.replace(';', ",")).features().row(1), [f64::from(18.651_f32), 5.0]);
    assert_eq!(
        read_with_options(text, |reader| reader.decimal(Decimal::Comma))
            .unwrap()
            .data
            .features()
            .row(1),
        [18651.0, 5.0]
    );
}

#[test]
fn late_row_determines_decimal_mark() {
    let text = make_csv("x;y", 5000, |row| if row < 4999 { "1.250;a" } else { "0,5;b" }.into());
    assert_eq!(read(text).features().row(0), [1250.0]);
}

#[test]
fn text_column_does_not_determine_decimal_mark() {
    for text in [
        "tags,x,y\n\"1,2\",1.500,a\n\"1,3\",1.250,b\n",
        "tags;x;y\n\"1,2\";1.500;a\n\"1,3\";1.25;b\n",
    ] {
        assert_eq!(format_rows(read(text).features()), "[[0.0, 1.5], [1.0, 1.25]]", "{text}");
    }
}

#[test]
fn ambiguous_number_follows_model() {
    let comma = read("km;age;y\n18.111;4,5;a\n75.106;1,5;b\n").schema();
    assert_eq!(read_with_schema(&comma, "km;age\n85.000;4\n").unwrap(), "[[85000.0, 4.0]]");
    assert_eq!(
        read_with_schema(&comma, "km;age\n85.000;4\n1;4,5\n").unwrap(),
        "[[85000.0, 4.0], [1.0, 4.5]]"
    );
    assert_eq!(read_with_schema(&comma, "km,age\n85000,4.5\n").unwrap(), "[[85000.0, 4.5]]");
    assert!(
        read_with_schema(&comma, "km,age\n85.000,4.5\n").unwrap_err().contains("set `decimal`")
    );

    let point = read("km,age,y\n18.111,4.5,a\n75.106,1.5,b\n").schema();
    assert_eq!(read_with_schema(&point, "km;age\n85.000;4\n").unwrap(), "[[85.0, 4.0]]");
    assert_eq!(
        read_with_schema(&point, "km;age\n85.000;4\n1;4,5\n").unwrap(),
        "[[85.0, 4.0], [1.0, 4.5]]"
    );
    assert!(read_with_schema(&point, "km;age\n1,250;4,5\n").unwrap_err().contains("set `decimal`"));
}
