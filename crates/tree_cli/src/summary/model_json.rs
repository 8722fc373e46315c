//! What `--json` prints about a model.

use serde::Serialize;
use tree_model::{Feature, Metric, Model, ParetoFrontier, Task, TrainingMetadata};
use tree_train::{CvStrategy, ValidationSource};

use super::training::list_held_out_scores;

/// The size of a model.
#[derive(Serialize)]
pub struct SizeJson {
    trees: usize,
    nodes: usize,
    leaves: usize,
}

impl SizeJson {
    pub fn new(model: &Model) -> Self {
        Self { trees: model.trees().len(), nodes: model.node_count(), leaves: model.leaf_count() }
    }
}

#[derive(Serialize)]
struct FeatureJson {
    name: String,
    #[serde(rename = "type")]
    feature_type: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    categories: Option<usize>,
}

impl FeatureJson {
    fn new(feature: &Feature) -> Self {
        let categories = feature.categories().map(<[String]>::len);
        let feature_type =
            categories.map_or_else(|| feature.precision().to_string(), |_| "category".into());
        Self { name: feature.name.clone(), feature_type, categories }
    }
}

/// A trained model with its scores. A value that is unknown is null.
#[derive(Serialize)]
pub struct ModelJson {
    task: &'static str,
    target: String,
    classes: Option<Vec<String>>,
    features: Vec<FeatureJson>,
    rows: Option<usize>,
    #[serde(flatten)]
    size: SizeJson,
    depth: usize,
    importance: Option<Vec<f64>>,
    metric: Option<Metric>,
    training_score: Option<f64>,
    baseline_score: Option<f64>,
    cv_score: Option<f64>,
    cv_standard_error: Option<f64>,
    oob_score: Option<f64>,
    shuffled_score: Option<f64>,
    block_score: Option<f64>,
    roc_auc: Option<f64>,
    balanced_accuracy: Option<f64>,
    better_than_baseline: Option<bool>,
    frontier: Option<ParetoFrontier>,
    split: Option<String>,
}

impl ModelJson {
    pub fn new(model: &Model) -> Self {
        let schema = model.schema();
        let training = model.training();
        let validation = training.and_then(|training| training.validation.as_ref());
        let held_out_scores = validation.map_or_default(list_held_out_scores);
        let find_score = |is_match: fn(ValidationSource) -> bool| {
            let mut scores = held_out_scores.iter();
            scores
                .find(|it| ValidationSource::parse(&it.split).is_some_and(is_match))
                .map(|it| it.score)
        };
        Self {
            task: if schema.target.task() == Task::Classification { "classify" } else { "regress" },
            target: schema.target.name.clone(),
            classes: schema.target.classes.clone(),
            features: schema.features.iter().map(FeatureJson::new).collect(),
            rows: training.map(|training| training.row_count),
            size: SizeJson::new(model),
            depth: model.max_depth(),
            importance: tree_score::impurity_importance(model),
            metric: training.map(|training| training.metric),
            training_score: training.and_then(|training| training.score),
            baseline_score: training.and_then(|training| training.baseline),
            cv_score: validation.map(|validation| validation.score),
            cv_standard_error: validation.map(|validation| validation.standard_error),
            oob_score: find_score(|source| source == ValidationSource::OutOfBag),
            shuffled_score: find_score(|source| source.is_shuffled()),
            block_score: find_score(|source| source == ValidationSource::Folds(CvStrategy::Blocks)),
            roc_auc: validation.and_then(|validation| validation.roc_auc),
            balanced_accuracy: validation.and_then(|validation| validation.balanced_accuracy),
            better_than_baseline: training.and_then(TrainingMetadata::is_better_than_baseline),
            frontier: training.and_then(|training| training.frontier.clone()),
            split: validation.map(|validation| validation.split.clone()),
        }
    }
}
