//! Reads LightGBM's text format. All arithmetic is f64, and a value goes left if it is at most the
//! threshold or is in the category set.

mod alignment;
mod categories;
mod features;
mod text;
mod tree;

use tree_model::Precision::F64;
use tree_model::{Aggregation, Link, TextFormat};

use crate::Warning;
use crate::categories::make_index_names;
use crate::error::{Error, Result, UnsupportedKind};
use crate::importer::Context;
use crate::model_builder::{self, ModelBuilder};
use crate::tree_builder::AllocationLimit;
use features::FeatureUsage;
use text::{File, Section};

/// The `objective` line of the header.
struct Objective<'a> {
    name: &'a str,
    link: Link,
    /// `None` for regression.
    class_count: Option<usize>,
    /// The `sigmoid` parameter, which multiplies the raw score.
    slope: f64,
}

impl<'a> Objective<'a> {
    fn parse(header: &Section<'a>, score_count: usize) -> Result<Self> {
        let name = header.get_words("objective").next().unwrap_or("custom");
        let (link, class_count) = match name {
            _ if header.get_words("objective").any(|word| word == "sqrt") => {
                return Err(UnsupportedKind::Objective.to_error("reg_sqrt"));
            }
            "multiclass" => (Link::Softmax, Some(score_count)),
            "multiclassova" => (Link::Sigmoid, Some(score_count)),
            _ if score_count > 1 => {
                let description = format!("{score_count} outputs with the objective {name:?}");
                return Err(UnsupportedKind::OutputCount.to_error(description));
            }
            "regression" | "regression_l1" | "huber" | "fair" | "quantile" | "mape"
            | "lambdarank" | "rank_xendcg" | "custom" => (Link::Identity, None),
            "poisson" | "gamma" | "tweedie" => (Link::Exp, None),
            "cross_entropy" | "xentropy" => (Link::Sigmoid, None),
            "binary" => (Link::Logistic, Some(2)),
            _ => return Err(UnsupportedKind::Objective.to_error(format!("the objective {name:?}"))),
        };
        let slope = header.get_words("objective").find_map(|word| word.strip_prefix("sigmoid:"));
        let slope = slope.map_or(Ok(1.0), str::parse).map_err(Error::malformed)?;
        Ok(Self { name, link, class_count, slope })
    }
}

pub(crate) fn read_model(
    text: &str,
    context: &Context,
    limit: &mut AllocationLimit,
) -> Result<ModelBuilder> {
    let file = File::parse(text)?;
    let header = &file.header;
    let tree_count = file.trees.len();
    let score_count = header
        .parse_count("num_tree_per_iteration")
        .or_else(|_| header.parse_count("num_class"))?;
    let version = header.get_text("version").unwrap_or("v1");
    if !["v1", "v2", "v3", "v4"].contains(&version) {
        let description = format!("LightGBM's file version {version:?}");
        return Err(UnsupportedKind::Version.to_error(description));
    }
    if score_count == 0 || !tree_count.is_multiple_of(score_count) {
        let reason = format!("it has {tree_count} trees, expected a multiple of {score_count}");
        return Err(Error::malformed(reason));
    }
    let objective = Objective::parse(header, score_count)?;
    let mut warnings = Vec::new();
    if objective.name == "custom" {
        warnings.push(Warning::CustomObjective);
    }

    let mut features = features::read_features(&file)?;
    let mut usages = vec![FeatureUsage::default(); features.len()];
    let mut trees = Vec::with_capacity(tree_count);
    for (index, section) in file.trees.iter().enumerate() {
        let tree = tree::read_tree(section, &mut usages, limit);
        trees.push(tree.map_err(|error| error.in_tree(index))?);
    }
    features::describe_features(&file, &mut features, &mut usages)?;
    let coded_features = categories::name_categories(
        &file,
        &mut features,
        &usages,
        &mut trees,
        context,
        limit,
        &mut warnings,
    )?;

    let classes = objective.class_count.map(|count| make_index_names(count, limit)).transpose()?;
    let has_values: Vec<bool> = usages.iter().map(|usage| !usage.is_trivial).collect();
    let mut text_format = TextFormat::default();
    text_format.first_index = model_builder::infer_first_index(&has_values);
    // In random-forest mode, the output is the mean over the iterations.
    let averaged_count = header.get_text("average_output").map_or(1, |_| tree_count / score_count);
    let aggregation = Aggregation::new(vec![0.0; score_count], objective.link)
        .with_divisor(averaged_count as f64 / objective.slope)
        .with_tree_class_ids(model_builder::make_cyclic_class_ids(score_count, tree_count));
    Ok(ModelBuilder {
        source: format!("LightGBM {version}, {}", objective.name),
        has_names: features[0].name != "Column_0",
        aggregation: Some(aggregation),
        features,
        coded_features,
        target: model_builder::make_target(classes, F64),
        text_format,
        monotonic_constraints: read_monotonic_constraints(&file)?,
        trees,
        warnings,
    })
}

/// Before LightGBM 3.0, the constraints are only in the parameters, and not in the header.
fn read_monotonic_constraints(file: &File) -> Result<Vec<i8>> {
    if file.header.get_text("monotone_constraints").is_some() {
        return file.header.parse_array("monotone_constraints");
    }
    let directions = file.get_parameter("monotone_constraints").split(',');
    Ok(directions.map(|direction| direction.parse().unwrap_or(0)).collect())
}
