//! Each CSV dialect gives the same data as a canonical file, or an error that names the cause.

use std::io::Write;

use tree_data::Decimal;

use crate::{assert_rejected, assert_same_data, read, read_with_options};

const CANONICAL: &str = "size,town,y\n1.5,Köln,yes\n,Bonn,no\n2500,,no\n4,Köln,yes\n";

#[test]
fn dialects_give_equal_data() {
    let replace = |old: &str, new: &str| CANONICAL.replace(old, new).into_bytes();
    let semicolons = CANONICAL.replace(',', ";");
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CANONICAL.as_bytes()).unwrap();
    let variants: [(&str, Vec<u8>); 24] = [
        ("CRLF", replace("\n", "\r\n")),
        ("CR", replace("\n", "\r")),
        ("no last line end", CANONICAL.trim_end().into()),
        ("tabs", replace(",", "\t")),
        ("bars", replace(",", "|")),
        ("padding", replace(",", " , ")),
        ("blank rows", replace("\n", "\n\n,,\n  \n")),
        ("a separator after each row", replace("\n", ",\n")),
        ("a separator after data rows", replace("s\n", "s,\n")),
        ("quotes", replace("Köln", " \"Köln\"")),
        ("quoted numbers", replace("1.5", "\"1.5\"")),
        ("NA", replace("\n,Bonn", "\nNA,Bonn")),
        ("question marks", replace(",,", ",?,")),
        ("separate accents", CANONICAL.replacen('ö', "o\u{308}", 1).into()),
        ("capitals", CANONICAL.replacen("yes", "YES", 1).into()),
        ("exponents", replace("2500", "2.5E+03")),
        ("thousands", replace("2500", "\"2,500\"")),
        ("full-width digits", replace("2500", "２５００")),
        ("decimal commas", semicolons.replace("1.5", "1,5").replace("2500", "2.500").into()),
        ("a title", format!("Survey of towns,,\nExported: 2024, by y\n\n{CANONICAL}").into()),
        ("a separator line", format!("sep=;\n{semicolons}").into()),
        ("UTF-8 mark", format!("\u{feff}{CANONICAL}").into()),
        (
            "UTF-16",
            format!("\u{feff}{CANONICAL}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ),
        ("gzip", gzip.finish().unwrap()),
    ];
    for (case, contents) in variants {
        assert_same_data(&read(contents), &read(CANONICAL), case);
    }
}

#[test]
fn row_names_are_excluded() {
    let rows: String = CANONICAL.lines().skip(1).flat_map(|line| ["\"7\",", line, "\n"]).collect();
    for header in ["size,town,y\n", "\"\",size,town,y\n"] {
        assert_same_data(&read(format!("{header}{rows}")), &read(CANONICAL), header);
    }
}

#[test]
fn options_resolve_ambiguous_files() {
    let latin: Vec<u8> = CANONICAL.chars().map(|c| c as u8).collect();
    let detected = read_with_options(&latin, |reader| reader).unwrap();
    assert_same_data(&detected.data, &read(CANONICAL), "detected");
    assert!(
        detected.warnings[0].to_string().contains("was read as windows-1252"),
        "{:?}",
        detected.warnings
    );
    assert!(
        read_with_options(&latin, |reader| reader.encoding("utf-8"))
            .unwrap_err()
            .contains("line 2: this is not UTF-8 text")
    );
    assert_same_data(
        &read_with_options(latin, |reader| reader.encoding("windows-1252")).unwrap().data,
        &read(CANONICAL),
        "latin",
    );

    let marked = CANONICAL.replace("\n,", "\n-200.0,").replace(",,", ",unknown,");
    let data =
        read_with_options(marked, |reader| reader.missing("-200").missing("unknown")).unwrap().data;
    assert_same_data(&data, &read(CANONICAL), "markers");

    let ambiguous = "x;y\n1,250;a\n2,500;b\n";
    assert_rejected(
        ambiguous,
        "line 2: column \"x\": \"1,250\" could have a decimal comma or a thousands comma",
    );
    assert_eq!(
        read_with_options(ambiguous, |reader| reader.decimal(Decimal::Comma))
            .unwrap()
            .data
            .features()
            .row(0),
        [1.25]
    );
    assert_eq!(
        read_with_options(ambiguous, |reader| reader.decimal(Decimal::Point))
            .unwrap()
            .data
            .features()
            .row(0),
        [1250.0]
    );
}

#[test]
fn errors_report_line_and_cause() {
    let units: String = (10..40).flat_map(|size| [size.to_string(), " mm,a\n".into()]).collect();
    for (contents, message) in [
        ("", "there is no table"),
        ("x,y\n", "no rows below the header"),
        ("x,y\n1,\n", "no row has a value for \"y\""),
        ("y\n1\n", "no column to predict \"y\" from"),
        (
            "1,2\n3,4\n",
            "there is no column \"y\"; check its spelling, and that the file has a header",
        ),
        ("x,y\n1,a\n2,a.\n", "line 3: column \"y\": \"a.\" is the class \"a\" with a period"),
        ("x,x,y\n1,2,3\n", "two columns are named \"x\""),
        ("x,y\r\n1,a\r\n\r\n2\r\n", "line 4: \"2\" has 1 fields, expected 2"),
        ("x,y\n1,a\n2,b,c\n", "line 3: \"2,b,c\" has 3 fields"),
        ("x,y\n1,a\n2,\"b\n3,c\n", "line 3: a quote opens here"),
        ("x,y\n1,a\n2,a\n#DIV/0!,b\n4,b\n", "line 4: column \"x\": \"#DIV/0!\" is not a number"),
        ("x,y\nmm,a\n1,a\n2,a\n3,b\n", "line 2: column \"x\": \"mm\" is not a number"),
        ("x,y\n1,0.5\n2,inf\n", "line 3: column \"y\": \"inf\" is not within"),
        (
            "c,x,y\na,1,2.5\nb,2,1\nTotal,3,3.5\n",
            "line 4: column \"c\": \"Total\" marks a row of totals",
        ),
        (
            &format!("x,y\n{units}"),
            "line 2: column \"x\": \"10 mm\" is a number with the unit \"mm\"",
        ),
    ] {
        assert_rejected(contents, message);
    }
}
