//! The invariants of every reader, for arbitrary bytes: it returns either an error, or a value that
//! the rest of treec can use. The fuzz targets and the regression tests share this file.

use tree_compile::{Compiler, Language, Layout};
use tree_data::{Dataset, Reader};
use tree_import::Importer;
use tree_model::Model;
use tree_report::View;
use tree_train::{Cart, Prune};

/// A short input can declare a million columns, which is valid but too slow to fuzz.
const MAX_COLUMN_COUNT: usize = 1000;
const LAYOUTS: [Layout; 4] = [Layout::Branches, Layout::Table, Layout::Packed, Layout::BranchFree];

/// Reads `bytes` as a data file, and trains on it.
pub fn check_table(bytes: &[u8]) {
    if let Some(data) = read_dataset(bytes)
        && let Ok(model) = Cart::new().prune(Prune::None).max_depth(3).fit(&data)
    {
        check_round_trip(&model);
    }
}

/// Reads `bytes` as the text after the first line of an ARFF file.
pub fn check_arff(bytes: &[u8]) {
    read_dataset(&[b"@relation r\n", bytes].concat());
}

/// Reads `bytes` as a treec model.
pub fn check_model_file(bytes: &[u8]) {
    if let Ok(model) = Model::from_bytes(bytes) {
        check_model(&model, LAYOUTS[bytes.len() % LAYOUTS.len()]);
    }
}

/// Reads `bytes` as another library's model.
pub fn check_foreign_file(bytes: &[u8]) {
    if let Ok(imported) = Importer::new().import_bytes(bytes) {
        check_model(&imported.model, LAYOUTS[bytes.len() % LAYOUTS.len()]);
    }
}

/// Returns the training set in `bytes`, if there is one, after checking that every way of reading
/// it gives the same number of rows. The length of `bytes` selects the reader's options.
fn read_dataset(bytes: &[u8]) -> Option<Dataset> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let reader = Reader::new(file.path());
    let reader = match bytes.len() % 8 {
        0 => reader.no_header(),
        1 => reader.missing("-200").max_bins(4),
        2 => reader.skip_bad_rows().keep_na(),
        3 => reader.delimiter(' ').skip_rows(1).first_year(1930),
        _ => reader,
    };
    let names = reader.column_names().ok().filter(|names| names.len() < MAX_COLUMN_COUNT)?;
    let target = names.first().filter(|name| *name == "label").or(names.last());
    let data = reader.dataset(target.map_or("", String::as_str), None).ok()?.data;
    let schema = data.schema();
    let mut streamed_row_count = 0;
    let stream = reader.read_batches_with_columns(&schema, &names[..1], |table, copied| {
        assert!(copied.iter().all(|column| column.values.row_count() == table.row_count()));
        streamed_row_count += table.row_count();
        Ok::<_, tree_data::Error>(())
    });
    if let (Ok(_), Ok(features)) = (stream, reader.read_features(&schema)) {
        assert_eq!(features.data.row_count(), streamed_row_count);
    }
    if let Ok(labeled) = reader.read_dataset_with_schema(&schema) {
        assert_eq!(labeled.data.features().columns().len(), schema.features.len());
    }
    Some(data)
}

fn check_round_trip(model: &Model) {
    assert_eq!(Model::from_json(&model.to_json()).unwrap().id(), model.id());
}

fn check_model(model: &Model, layout: Layout) {
    let schema = model.schema();
    if schema.features.len() >= MAX_COLUMN_COUNT {
        return;
    }
    check_round_trip(model);
    for value in [f64::NAN, 1.0] {
        let row = vec![value; schema.features.len()];
        assert_eq!(model.predict_values(&row).len(), schema.target.output_count());
        assert!(model.predict_class(&row).is_none_or(|class| class < schema.target.class_count()));
    }
    // A model may be rejected, for example if its stored input cannot represent its features.
    let compiler = Compiler::new().layout(layout);
    if let Ok(tokens) = compiler.generate_tokens(model) {
        syn::parse2::<syn::File>(tokens).expect("the generated Rust is valid syntax");
        let header = compiler.generate(model, Language::C).expect("C supports what Rust supports");
        assert!(header.contains("_predict"), "{header}");
    }
    if let Ok(view) = View::new(model, 0) {
        assert!(view.depth(2).svg().trim_end().ends_with("</svg>"));
    }
}
