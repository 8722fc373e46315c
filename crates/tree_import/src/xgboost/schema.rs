//! The parts of XGBoost's JSON schema that are read. It stores numeric parameters as strings.

use serde::Deserialize;
use serde_json::Number;

use crate::json::{JsonBool, JsonFloat};

#[derive(Deserialize)]
pub(crate) struct File {
    pub(super) learner: Learner,
    pub(super) version: Vec<u32>,
}

#[derive(Deserialize)]
pub(super) struct Learner {
    #[serde(default)]
    pub attributes: Attributes,
    #[serde(default)]
    pub feature_names: Vec<String>,
    #[serde(default)]
    pub feature_types: Vec<String>,
    pub gradient_booster: Booster,
    #[serde(rename = "learner_model_param")]
    pub parameters: Parameters,
    pub objective: Objective,
}

#[derive(Default, Deserialize)]
pub(super) struct Attributes {
    pub best_iteration: Option<JsonFloat>,
    /// Before XGBoost 2.0, the number of trees for one output up to the best iteration.
    pub best_ntree_limit: Option<JsonFloat>,
    /// The attributes of the scikit-learn wrapper, as JSON text.
    pub scikit_learn: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Parameters {
    pub base_score: String,
    pub num_class: JsonFloat,
    pub num_feature: JsonFloat,
    pub num_target: Option<JsonFloat>,
}

#[derive(Deserialize)]
pub(super) struct Objective {
    pub name: String,
}

#[derive(Deserialize)]
pub(super) struct Booster {
    pub name: String,
    pub model: Option<Forest>,
    /// The inner booster of DART.
    pub gbtree: Option<Box<Booster>>,
    pub weight_drop: Option<Vec<JsonFloat>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Forest {
    pub cats: Encodings,
    #[serde(rename = "gbtree_model_param")]
    pub parameters: ForestParameters,
    pub iteration_indptr: Vec<usize>,
    pub tree_info: Vec<u32>,
    pub trees: Vec<TreeRecord>,
    pub weight_drop: Option<Vec<JsonFloat>>,
}

#[derive(Default, Deserialize)]
pub(super) struct ForestParameters {
    pub num_parallel_tree: Option<JsonFloat>,
    pub num_trees: JsonFloat,
}

#[derive(Default, Deserialize)]
pub(super) struct Encodings {
    pub enc: Vec<Encoding>,
}

/// A feature's categories: numbers or, with `offsets`, the bytes of their names.
#[derive(Deserialize)]
pub(super) struct Encoding {
    pub offsets: Option<Vec<usize>>,
    #[serde(alias = "utf8_bytes")]
    pub values: Vec<Number>,
    /// The type of the numbers.
    #[serde(rename = "type")]
    pub value_type: Option<u8>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TreeRecord {
    pub id: usize,
    pub base_weights: Vec<JsonFloat>,
    pub categories: Vec<u32>,
    pub categories_nodes: Vec<usize>,
    pub categories_segments: Vec<usize>,
    pub categories_sizes: Vec<usize>,
    pub default_left: Vec<JsonBool>,
    pub leaf_weights: Option<Vec<JsonFloat>>,
    pub left_children: Vec<i32>,
    pub loss_changes: Vec<JsonFloat>,
    pub right_children: Vec<i32>,
    pub split_conditions: Vec<JsonFloat>,
    pub split_indices: Vec<u32>,
    pub split_type: Vec<JsonBool>,
    pub sum_hessian: Vec<JsonFloat>,
    pub tree_param: TreeParameters,
}

#[derive(Default, Deserialize)]
pub(super) struct TreeParameters {
    pub size_leaf_vector: JsonFloat,
}
