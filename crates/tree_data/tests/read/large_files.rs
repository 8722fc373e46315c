//! Files that span several blocks.

use std::fmt::Write;

use tree_data::{ColumnData, Error, Reader};
use tree_model::{Feature, Precision, Schema, Target};

use crate::{assert_rejected, read, read_with_options, write_temp_file};

const ROW_COUNT: usize = 200_000;

/// Each row has two lines, so a block must end outside quotes.
fn make_large_csv() -> String {
    (0..ROW_COUNT).fold("x,text,y\n".into(), |mut text, row| {
        writeln!(text, "{}.5,\"{:-<70}\r\n,\"\"\",{}", row * 7 % ROW_COUNT, row % 3, row % 2)
            .unwrap();
        text
    })
}

#[test]
fn rows_and_line_numbers_span_block_boundaries() {
    let text = make_large_csv();
    let data = read(&text);
    assert_eq!(data.row_count(), ROW_COUNT);
    assert!(
        (0..ROW_COUNT).all(|row| data.features().row(row)
            == [(row * 7 % ROW_COUNT) as f64 + 0.5, (row % 3) as f64])
    );
    assert_rejected(
        text + "ten,a,0\n",
        &format!("line {}: column \"x\": \"ten\"", 2 * ROW_COUNT + 2),
    );
}

#[test]
fn batches_contain_every_row_in_order() {
    let features = vec![Feature::number("x", Precision::F32)];
    let schema = Schema::new(features, Target::number("y", Precision::F32));
    let saved = write_temp_file(make_large_csv());
    let mut batches: Vec<Vec<f64>> = Vec::new();
    let consume = |table: tree_data::Table| {
        batches.push((0..table.row_count()).map(|row| table.row(row)[0]).collect());
        Ok::<_, Error>(())
    };
    Reader::new(saved.path()).read_batches(&schema, consume).unwrap();
    assert!(
        batches.len() > 1
            && batches
                .concat()
                .into_iter()
                .eq((0..ROW_COUNT).map(|row| (row * 7 % ROW_COUNT) as f64 + 0.5))
    );
}

#[test]
fn large_file_is_binned_while_reading() {
    const COLUMN_COUNT: usize = 130;
    let names: Vec<_> = (0..COLUMN_COUNT).map(|column| format!("c{column}")).collect();
    let get_value = |row: usize| (row % 11 != 5).then_some(row * 7 % 1000);
    let zeros = ",0".repeat(COLUMN_COUNT - 1);
    let text = (0..140_000).fold(
        format!("{},customer_id,order_id,y\n", names.join(",")),
        |mut text, row| {
            writeln!(
                text,
                "{}{zeros},{},{},{}",
                get_value(row).map_or(String::new(), |value| value.to_string()),
                500_000 + row,
                row / 2,
                row % 2
            )
            .unwrap();
            text
        },
    );
    let data = read_with_options(text, |reader| reader.max_bins(10)).unwrap().data;
    assert_eq!(
        data.features().columns().len(),
        COLUMN_COUNT + 1,
        "only the id that never repeats is left out"
    );
    let ColumnData::Binned(bins) = &data.features().columns()[0].values else {
        panic!("not binned")
    };
    assert!(
        bins.ranges.len() == 10
            && bins.ranges.iter().all(|[low, high]| (90.0..110.0).contains(&(high - low)))
    );
    for (row, &code) in bins.codes.iter().enumerate() {
        let range =
            bins.ranges.get(usize::from(code)).map(|&[low, high]| low as usize..=high as usize);
        assert!(
            get_value(row).map_or(range.is_none(), |value| range.unwrap().contains(&value)),
            "{row}"
        );
    }
}

#[test]
fn unterminated_row_exceeds_limit() {
    assert_rejected(
        format!("x,y\n1,a\n\"{}", "a,b\n".repeat(17 << 20)),
        "line 3: this row exceeds the limit of 64 MiB",
    );
}

/// Streams a file of three blocks, and calls `change` on it once the first has been read.
fn stream_while_changing(change: fn(&std::path::Path)) -> Result<usize, Error> {
    let features = vec![Feature::number("x", Precision::F32)];
    let schema = Schema::new(features, Target::number("y", Precision::F32));
    let saved = write_temp_file(make_large_csv() + &make_large_csv().replace("x,text,y\n", ""));
    let mut row_count = 0;
    Reader::new(saved.path()).read_batches(&schema, |table| {
        if row_count == 0 {
            change(saved.path());
        }
        row_count += table.row_count();
        Ok::<_, Error>(())
    })?;
    Ok(row_count)
}

#[test]
fn concurrent_modification_never_mixes_versions() {
    use std::io::Write;
    let replace = |path: &std::path::Path| drop(write_temp_file("x\n1\n").persist(path).unwrap());
    let append = |path: &std::path::Path| {
        std::fs::File::options().append(true).open(path).unwrap().write_all(b"1,a,0\n").unwrap();
    };
    assert_eq!(
        [replace, append].map(|change| stream_while_changing(change).unwrap()),
        [2 * ROW_COUNT; 2]
    );
    let error = stream_while_changing(|path| std::fs::write(path, "x\n1\n").unwrap()).unwrap_err();
    assert!(error.to_string().contains("the file changed while it was read"), "{error}");
}
