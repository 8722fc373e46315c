//! The tokenizer and the number parser, on seeded text that is long enough to be split into chunks.

use std::fmt::Write;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tree_data::{ColumnData, Labels, Reader, Task};

use crate::{assert_rejected, read, read_with_options, write_temp_file};

fn generate_text(rng: &mut Pcg32, pieces: &[&str], max_piece_count: u32) -> String {
    (0..rng.next_u32() % max_piece_count)
        .map(|_| pieces[rng.next_u32() as usize % pieces.len()])
        .collect()
}

#[test]
fn parsed_floats_match_standard_library() {
    let mut rng = Pcg32::new(0, 0);
    let digits = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "0", "9"];
    let mut generate_field = |index: usize| {
        let [integer, fraction] =
            [14, 14].map(|max_piece_count| generate_text(&mut rng, &digits, max_piece_count));
        let sign = ["", "-", "", "+", "-"][index % 5];
        let mark = ["", ".", "."][index % 3];
        let exponent = ["e-7", ""][(index % 31).min(1)];
        format!("{sign}{integer}{mark}{fraction}{exponent}")
    };
    let fields: Vec<String> =
        (0..60_000).map(&mut generate_field).filter(|field| field.parse::<f64>().is_ok()).collect();
    let expected: Vec<u64> =
        fields.iter().map(|field| field.parse::<f64>().unwrap().to_bits()).collect();
    let text: String =
        ["x;y\n"].into_iter().chain(fields.iter().flat_map(|field| ["1;", field, "\n"])).collect();
    for text in [text.replace('.', ","), text] {
        let data = Reader::new(write_temp_file(text).path())
            .dataset("y", Some(Task::Regression))
            .unwrap()
            .data;
        let Labels::Regression(values) = data.labels() else {
            panic!("expected regression labels")
        };
        assert!(values.iter().map(|value| value.to_bits()).eq(expected.iter().copied()));
    }
}

#[test]
fn malformed_numbers_are_rejected() {
    let rows = "1.5,a\n".repeat(3000);
    for field in [
        "1.2.3",
        "--1",
        "1-",
        "1:",
        "/1",
        "12345678.1234.5",
        "1..2",
        "-.",
        "1 2",
        "2²",
        "1é5",
        "0x10",
    ] {
        assert_rejected(
            format!("x,y\n{rows}{field},b\n{rows}"),
            &format!("line 3002: column \"x\": \"{field}\" is not a number"),
        );
    }
}

#[test]
fn quoted_fields_span_chunk_boundaries() {
    let mut rng = Pcg32::new(1, 0);
    let mut generate_field = |_| {
        format!(
            "<{}>",
            generate_text(&mut rng, &["\n", "\r\n", ",", "\"", "é", "1,a,b\n", "   "], 12)
        )
    };
    let fields: Vec<String> = (0..30_000).map(&mut generate_field).collect();
    let mut text = "n,text,y\n".to_owned();
    for (row, field) in fields.iter().enumerate() {
        writeln!(text, "{row},\"{}\",5\" disk", field.replace('"', "\"\"")).unwrap();
    }
    let data = read_with_options(text, |reader| reader.categorical("text")).unwrap().data;
    let ColumnData::Categories { names, codes } = &data.features().columns()[1].values else {
        panic!("expected categories")
    };
    assert!(codes.iter().map(|&code| &names[code as usize]).eq(&fields));
    assert!((0..fields.len()).all(|row| data.features().row(row)[0] == row as f64));
    assert_eq!(data.target().classes.unwrap(), ["5\" disk"]);
}

#[test]
fn late_field_changes_column_type() {
    let rows = "1,,a\n".repeat(500_000);
    let data = read(format!("time,note,y\n{rows}1700000001,late,b\n"));
    assert_eq!(
        (data.row_count(), data.features().row(500_000)),
        (500_001, vec![1_700_000_001.0, 0.0])
    );
    assert_eq!(data.features().columns()[1].values.count_missing(), 500_000);
}

#[test]
fn random_text_never_panics() {
    let mut rng = Pcg32::new(2, 0);
    let pieces = [
        "y", "x", ",", ",", ";", "\n", "\n", "\r", "\"", " ", "1", "2.5", "-", "é", "NA", "\0",
        "1e99",
    ];
    let accepted = (0..4000).filter(|index| {
        let header = ["", "x,y\n", "x,y,,\n", "y;x\n"][index % 4];
        read_with_options(header.to_owned() + &generate_text(&mut rng, &pieces, 16), |reader| {
            reader
        })
        .is_ok()
    });
    assert!((50..3000).contains(&accepted.count()));
}
