//! `treec explain`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use tree_model::{InvalidParameter, Model, NameIndex};
use tree_report::format::{
    escape_control_chars, format_feature_value, format_integer, format_percent, format_rounded,
    format_table,
};
use tree_report::{DecisionPathNode, View};

use crate::args::options::{FeatureReading, OptionArgs};
use crate::console::Console;
use crate::error::Result;
use crate::load::{load_model, read_features};
use crate::summary::contributions::format_contributions;

#[derive(Args)]
pub struct Arguments {
    /// A model from `treec train`, or any file that `treec import` reads
    model: PathBuf,
    /// A file with the model's features, in any order
    data: PathBuf,
    /// The row to explain; the first below the header is 1
    #[arg(long, value_name = "N")]
    row: usize,
    /// The class whose score is explained [default: the predicted class]
    #[arg(long, value_name = "NAME")]
    class: Option<String>,
    /// The index of the tree whose decision path is shown
    #[arg(long, value_name = "INDEX", default_value_t = 0)]
    tree: usize,
    #[command(flatten)]
    reading: OptionArgs<FeatureReading>,
}

#[derive(Serialize)]
struct ExplainJson<'a> {
    row: usize,
    prediction: PredictionJson<'a>,
    values: &'a [f64],
    path: Vec<PathNodeJson<'a>>,
    base: &'a [f64],
    features: Vec<FeatureJson<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum PredictionJson<'a> {
    Class(&'a str),
    Value(f64),
}

#[derive(Serialize)]
struct PathNodeJson<'a> {
    node: usize,
    condition: &'a str,
    value: &'a str,
}

#[derive(Serialize)]
struct FeatureJson<'a> {
    name: &'a str,
    value: String,
    contributions: &'a [f64],
}

pub fn run(arguments: &Arguments, mut console: Console) -> Result<()> {
    let model = &load_model(&arguments.model, &mut console)?;
    let schema = model.schema();
    let view = View::new(model, arguments.tree)?;
    let data = read_features(model, &arguments.data, &arguments.reading.parse()?, &mut console)?;
    if !(1..=data.row_count()).contains(&arguments.row) {
        let expected = format!("a row number from 1 to {}", data.row_count());
        return Err(InvalidParameter::new("row", arguments.row, expected).into());
    }
    let row = &data.row(arguments.row - 1);
    let class_names = schema.target.classes.as_deref().unwrap_or_default();
    let values = model.predict_values(row);
    let predicted_class = model.predict_class(row);
    let mut explained_class = predicted_class;
    if let Some(name) = &arguments.class {
        let index = NameIndex::from_labels(class_names.iter().map(String::as_str));
        explained_class = Some(index.require(name, "class").map_err(tree_model::Error::from)?);
    }
    let explanation = tree_report::explain(model, row)?;
    let path = view.path(row)?;

    let prediction = match predicted_class {
        Some(class) => format!(
            "{}, with a probability of {}",
            escape_control_chars(&class_names[class]),
            format_percent(values[class])
        ),
        None => format_rounded(values[0]),
    };
    let text = format!(
        "Row {}: {} is predicted to be {prediction}.\n\n{}\n\n{}",
        format_integer(arguments.row),
        escape_control_chars(&schema.target.name),
        format_path(model, arguments.tree, &path),
        format_contributions(model, row, &explanation, explained_class)
    );
    let features = schema.features.iter().enumerate().map(|(index, feature)| FeatureJson {
        name: &feature.name,
        value: format_feature_value(feature, row[index]),
        contributions: &explanation.contributions[index],
    });
    let path = path.iter().map(|it| PathNodeJson {
        node: it.node,
        condition: &it.condition,
        value: &it.value,
    });
    let json = ExplainJson {
        row: arguments.row,
        prediction: predicted_class.map_or(PredictionJson::Value(values[0]), |class| {
            PredictionJson::Class(&class_names[class])
        }),
        values: &values,
        path: path.collect(),
        base: &explanation.base,
        features: features.collect(),
    };
    console.finish(&text, &json)
}

fn format_path(model: &Model, tree_index: usize, path: &[DecisionPathNode]) -> String {
    if path.is_empty() {
        return "The tree is a single leaf.".into();
    }
    let title = match model.aggregation() {
        Some(_) => {
            format!("Its path in tree {tree_index} of {}", format_integer(model.trees().len()))
        }
        None => "Its path".into(),
    };
    let make_row = |node: &DecisionPathNode| {
        vec![node.condition.clone(), format!("it is {}", node.value), node.detail.clone()]
    };
    format!("{title}\n{}", format_table(&path.iter().map(make_row).collect::<Vec<_>>()))
}
