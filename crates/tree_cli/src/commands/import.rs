//! `treec import`.

use std::path::PathBuf;
use std::time::Instant;

use clap::{Args, ValueEnum};
use serde::Serialize;
use tree_data::{ColumnData, Reader, ReaderOptions, Table};
use tree_import::{Imported, Importer};
use tree_model::{InvalidParameter, Model, Schema};
use tree_report::format::{escape_control_chars, format_count};

use crate::args::options::{FeatureReading, OptionArgs, check_data_file};
use crate::console::Console;
use crate::error::{CliError, Result};
use crate::load::{configure_reader, read_distinct_values, read_features};
use crate::paths::check_output;
use crate::summary::budget::format_compile_command;
use crate::summary::format_first_items;
use crate::summary::model_json::SizeJson;
use crate::wording::shell_quote;

const MAX_LISTED_NAMES: usize = 8;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Rounds {
    Best,
    All,
}

#[derive(Args)]
pub struct Arguments {
    /// XGBoost's JSON or UBJSON, LightGBM's text, an ONNX file, or an export from scikit-learn
    file: PathBuf,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// A file of training rows, for the feature ranges, node statistics and names that the model lacks
    #[arg(long, value_name = "FILE")]
    data: Option<PathBuf>,
    /// The name of the predicted column [default: target]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// The feature names, in the model's order
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    features: Option<Vec<String>>,
    /// The class names, in the model's order
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    classes: Option<Vec<String>>,
    /// A feature's categories, in the order of their codes; may be repeated
    #[arg(long, value_name = "FEATURE=NAMES")]
    categories: Vec<String>,
    /// Keep XGBoost's rounds up to the best one, or all of them [default: as the saved object predicts]
    #[arg(long, value_name = "ROUNDS")]
    rounds: Option<Rounds>,
    #[command(flatten)]
    reading: OptionArgs<FeatureReading>,
}

#[derive(Serialize)]
struct ImportJson<'a> {
    source: &'a str,
    features: Vec<&'a str>,
    classes: Option<&'a [String]>,
    #[serde(flatten)]
    size: SizeJson,
    import_seconds: f64,
}

impl Arguments {
    fn make_importer(&self, options: &ReaderOptions) -> Result<Importer> {
        let mut importer = self.target.iter().fold(Importer::new(), Importer::target);
        importer = self.features.iter().fold(importer, Importer::features);
        importer = self.classes.iter().fold(importer, Importer::classes);
        if let Some(rounds) = self.rounds {
            importer = importer.all_rounds(rounds == Rounds::All);
        }
        for marker in &options.missing {
            importer = match &marker.column {
                Some(feature) => importer.missing_in(feature, &marker.text),
                None => importer.missing(&marker.text),
            };
        }
        for text in &self.categories {
            let error = || InvalidParameter::new("categories", text, "FEATURE=A,B,…");
            let (feature, names) = text.split_once('=').ok_or_else(error)?;
            importer = importer.categories(feature, names.split(','));
        }
        Ok(importer)
    }

    fn import(&self, importer: &Importer, options: &ReaderOptions) -> Result<Imported> {
        let read_values =
            |names: &[&str]| read_distinct_values(self.data.as_ref()?, options, names);
        Ok(importer.import_with_data(&self.file, &read_values)?)
    }

    /// Returns the data's columns other than the target, if they should name the model's numbered features.
    fn infer_feature_names(
        &self,
        imported: &Imported,
        options: &ReaderOptions,
    ) -> Result<Option<Vec<String>>> {
        let (Some(path), false) = (&self.data, imported.has_names) else { return Ok(None) };
        let reader = configure_reader(Reader::new(path), &imported.model, options)?;
        let mut names = reader.column_names()?;
        let schema = imported.model.schema();
        if schema.features.iter().all(|feature| names.contains(&feature.name)) {
            return Ok(None);
        }
        names.retain(|name| Some(name) != self.target.as_ref());
        // An svmlight file starts with a label, and need not have an entry for every feature.
        let may_be_svmlight = names.len() != schema.features.len() || names[0] == "label";
        if may_be_svmlight && can_read_features(&reader, schema) {
            return Ok(None);
        }
        if names.len() != schema.features.len() {
            return Err(CliError::Usage(format!(
                "the model has {} with no names, and the data has {}; name its target with --target, or the features with --features",
                format_count(schema.features.len(), "feature", "features"),
                format_count(names.len(), "column", "columns")
            )));
        }
        Ok(Some(names))
    }
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    let options = &arguments.reading.parse()?;
    // A missing marker is stored in the model, so it needs no data file.
    let mut file_options = options.clone();
    file_options.missing.clear();
    check_data_file(&file_options, arguments.data.as_ref())?;
    check_output(&arguments.output, [&arguments.file].into_iter().chain(&arguments.data))?;

    let start = Instant::now();
    let importer = arguments.make_importer(options)?;
    let mut imported = arguments.import(&importer, options)?;
    let import_seconds = start.elapsed().as_secs_f64();
    if let Some(names) = arguments.infer_feature_names(&imported, options)? {
        console.warn("the features are named after the data's columns, in their order");
        imported = arguments.import(&importer.features(names), options)?;
    }
    let Imported { mut model, source, warnings, .. } = imported;
    if arguments.rounds.is_some() && !source.starts_with("XGBoost") {
        return Err(CliError::from_usage("--rounds applies only to XGBoost's models; remove it"));
    }
    console.report_warnings(&warnings);
    if let Some(path) = &arguments.data {
        model = add_data_statistics(&model, &read_features(&model, path, options, &mut console)?)?;
    }
    model.save(&arguments.output)?;

    let schema = model.schema();
    let json = ImportJson {
        source: &source,
        features: schema.features.iter().map(|feature| feature.name.as_str()).collect(),
        classes: schema.target.classes.as_deref(),
        size: SizeJson::new(&model),
        import_seconds,
    };
    let text = format!(
        "Read {}.\nIt takes {}.\nIt predicts {}.\nSaved {}: {}, {}.\n{}",
        escape_control_chars(&source),
        format_names(&json.features, "feature", "features"),
        json.classes.map_or("a number".into(), |classes| format_names(classes, "class", "classes")),
        shell_quote(&arguments.output),
        format_count(model.trees().len(), "tree", "trees"),
        format_count(model.leaf_count(), "leaf", "leaves"),
        format_compile_command(&arguments.output, None),
    );
    console.finish(&text, &json)
}

/// Whether the file has the features of `schema` under their names. Only its first rows are parsed.
fn can_read_features(reader: &Reader, schema: &Schema) -> bool {
    // The error `None` stops the stream after the first batch.
    let result = reader.read_batches(schema, |_| Err(None::<tree_data::Error>));
    matches!(result, Err(None))
}

/// Returns `model` with the statistics and the text format of `data`.
fn add_data_statistics(model: &Model, data: &Table) -> Result<Model> {
    let row_count = data.row_count();
    let get_value = |row, feature: usize| data.columns()[feature].values.get(row);
    // A sparse column lists its default value once, however many rows have it.
    let list_values = |feature: usize| match &data.columns()[feature].values {
        ColumnData::Sparse(sparse) => {
            let default_value = (sparse.values.len() < row_count).then_some(0.0);
            sparse.values.iter().copied().map(f64::from).chain(default_value).collect()
        }
        ColumnData::SparseF64(sparse) => {
            let default_value = (sparse.values.len() < row_count).then_some(sparse.default_value);
            sparse.values.iter().copied().chain(default_value).collect()
        }
        values => (0..row_count).map(|row| values.get(row)).collect(),
    };
    let model = tree_import::with_sparse_statistics(model, row_count, get_value, list_values)?;
    let mut schema = model.schema().clone();
    schema.text_format.decimal = data.text_format().decimal;
    schema.text_format.first_index = data.text_format().first_index;
    let described =
        model.with_structure(schema, model.trees().to_vec(), model.aggregation().cloned())?;
    Ok(described.with_training(model.training().cloned()))
}

fn format_names(names: &[impl AsRef<str>], singular: &str, plural: &str) -> String {
    let escaped = names.iter().map(|name| escape_control_chars(name.as_ref()));
    let count = format_count(names.len(), singular, plural);
    format!("{count}: {}", format_first_items(escaped, MAX_LISTED_NAMES))
}
