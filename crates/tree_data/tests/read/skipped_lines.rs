//! Lines that are not data, whitespace as a delimiter, and the options that override detection.

use tree_data::{SkippedRowKind, Warning};

use crate::{assert_rejected, assert_same_data, make_csv, read, read_with_options};

const HEADER: &str = "ax,ay,y\n";
const ROWS: &str = "0.5,1.5,rest\n3.5,1.25,wave\n0.25,1.5,rest\n3.25,1.75,wave\n";

#[test]
fn comments_repeated_headers_and_units_are_skipped() {
    let expected = read(format!("{HEADER}{ROWS}{ROWS}"));
    for text in [
        format!("{HEADER}{ROWS}{HEADER}{ROWS}"),
        format!("{HEADER}{ROWS}\u{feff}{HEADER}{ROWS}"),
        format!("{HEADER}g,g,\n{ROWS}{HEADER}g,g,\n{ROWS}"),
        format!("{HEADER}[m/s²],°C,class\n{ROWS}{ROWS}"),
        format!("# columns: ax,ay,y\n{HEADER}#start\n{ROWS}# battery low, 3%, stop\n{ROWS}# end"),
    ] {
        assert_same_data(&read(&text), &expected, &text);
    }
}

#[test]
fn numpy_comment_header_is_parsed() {
    assert_eq!(read("# y,ax\n0,1.5\n1,2.5\n").features().row(1), [2.5]);
}

#[test]
fn hash_prefixed_value_is_not_comment() {
    assert_eq!(read("color,y\n#ff0000,a\nnone,b\n#00ff00,b\n").row_count(), 3);
    assert_eq!(read("ticket,y\n# 1,a\n# 2,b\n").row_count(), 2);
}

#[test]
fn truncated_last_row_is_rejected_or_skipped() {
    for (last_row, message) in [
        ("0.5,1.", "the last row looks truncated"),
        ("3.5,1.1,wa", "looks like a truncated \"wave\""),
    ] {
        let text = format!("{HEADER}{ROWS}{last_row}");
        assert_rejected(&text, "line 6: ");
        assert_rejected(&text, message);
        let skipped = read_with_options(&text, tree_data::Reader::skip_bad_rows).unwrap();
        assert_same_data(&skipped.data, &read(format!("{HEADER}{ROWS}")), last_row);
        let expected = Warning::SkippedRows { kind: SkippedRowKind::Malformed, row_count: 1 };
        assert!(skipped.warnings.contains(&expected), "{:?}", skipped.warnings);
    }
    assert_eq!(read(format!("{HEADER}{ROWS}3.5,1.1,wa\n")).row_count(), 5);
}

#[test]
fn stray_quotes_do_not_join_rows() {
    for closing_note in ["\"nice", "size 5\""] {
        let text = make_csv("note\tv\ty", 100, |row| {
            let note = match row {
                10 => "\"great",
                60 => closing_note,
                _ => "ok",
            };
            format!("{note}\t{}\tp", row % 7)
        });
        assert_rejected(text, "line 12: a quote opens here");
    }
    assert_eq!(read("v,address,y\n1,\"Main St, 4\nBonn, DE\",a\n").row_count(), 1);
}

#[test]
fn whitespace_separates_fields() {
    let expected = read("ax,note,y\n1.5,b c,p\n12.5,d,q\n");
    for text in [
        " ax   note y\n 1.5  \"b c\" p \n12.5 \t d  q\n",
        "# ax note y\r\n1.5 \"b c\" p\r\n# comment\r\n12.5 d q\r\n",
    ] {
        assert_same_data(&read(text), &expected, text);
    }
    let headerless = read_with_options(" 1.5  \"b c\" p\n12.5  d  q\n", |reader| {
        reader.names(["ax", "note", "y"])
    });
    assert_same_data(&headerless.unwrap().data, &expected, "no header");
    let with_spaces =
        read_with_options("1.5,New York City,p\n2.5,Los Angeles County,q\n", |reader| {
            reader.names(["ax", "city", "y"])
        });
    assert_eq!(with_spaces.unwrap().data.features().row(0), [1.5, 1.0]);
}

#[test]
fn options_override_detection() {
    let expected = read(format!("{HEADER}{ROWS}"));
    let colons = format!("{HEADER}{ROWS}").replace(',', ":");
    assert_same_data(
        &read_with_options(colons, |reader| reader.delimiter(':')).unwrap().data,
        &expected,
        "delimiter",
    );
    let titled = format!("predicts,y,below\n\n{HEADER}{ROWS}");
    assert_same_data(
        &read_with_options(titled, |reader| reader.skip_rows(2)).unwrap().data,
        &expected,
        "skip_rows",
    );
}
