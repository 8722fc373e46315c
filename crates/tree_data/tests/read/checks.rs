//! Columns that would leak the label, and rows that are not samples.

use tree_data::Check;

use crate::{
    assert_rejected, get_feature_names, make_csv, read, read_with_options, write_temp_file,
};

/// Three recordings of 20 rows. `make_value` is given the row in its recording, and in the file.
fn make_log(name: &str, make_value: fn(usize, usize) -> String) -> String {
    make_csv(&format!("{name},ax,y"), 60, |row| {
        format!("{},{},c{}", make_value(row % 20, row), row % 7, row / 20)
    })
}

#[test]
fn clock_column_is_excluded() {
    for text in [
        make_log("timestamp", |_, row| (5000 + 10 * row + 4000 * (row / 20)).to_string()),
        make_log("time[ms]", |row, _| (10 * row + row % 3).to_string()),
        make_log("t_s", |_, row| (0.5 * (60 - row) as f64).to_string()),
        make_log("created", |_, row| format!("2024-03-25 10:{row:02}:00")),
        make_log("received", |_, row| (1_700_000_000 + 5 * row).to_string()),
    ] {
        let data = read(&text);
        assert_eq!(get_feature_names(&data), ["ax"], "{text}");
        assert!(data.features().has_clock());
        let name = text.split(',').next().unwrap();
        let saved = write_temp_file(&text);
        let reader = tree_data::Reader::new(saved.path());
        for reader in [reader.clone().numeric(name), reader.skip_check(Check::Clock)] {
            assert_eq!(get_feature_names(&reader.dataset("y", None).unwrap().data), [name, "ax"]);
        }
    }
}

#[test]
fn measurement_and_daily_cycle_are_not_clocks() {
    for text in [
        make_log("time", |_, row| (row * 37 % 50).to_string()),
        make_log("cooking_time", |_, row| (row * row).to_string()),
        make_log("temperature", |_, row| (1.5 * row as f64).to_string()),
        make_log("Time", |row, _| format!("{row:02}:00:00")),
    ] {
        assert_eq!(read(&text).features().columns().len(), 2, "{text}");
    }
}

#[test]
fn recording_id_is_excluded() {
    let text =
        make_csv("recording,ax,y", 60, |row| format!("r{},{},c{}", row / 10, row % 7, row / 20));
    assert_eq!(get_feature_names(&read(&text)), ["ax"]);
    assert_eq!(get_feature_names(&read(text.replace("recording", "genus"))), ["genus", "ax"]);
}

#[test]
fn row_number_with_generated_name_is_excluded() {
    let saved =
        write_temp_file(make_csv("", 30, |row| format!("{},{},c{}", row + 1, row % 7, row / 10)));
    let data = tree_data::Reader::new(saved.path()).no_header().dataset("3", None).unwrap().data;
    assert_eq!(get_feature_names(&data), ["x2"]);
}

#[test]
fn totals_row_requires_matching_sum() {
    let rows = "op,x,y\nmean,1,2.5\nmax,2,1\nmin,4,3\n";
    assert_eq!(read(format!("{rows}sum,5,2\n")).row_count(), 4);
    let totals = format!("{rows}Sum,7,6.5\n");
    assert_rejected(&totals, "line 5: column \"op\": \"Sum\" marks a row of totals");
    assert_eq!(
        read_with_options(totals, |reader| reader.skip_check(Check::Totals))
            .unwrap()
            .data
            .row_count(),
        4
    );
}
