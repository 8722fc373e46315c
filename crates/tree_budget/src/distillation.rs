//! Knowledge distillation (Buciluă, Caruana and Niculescu-Mizil, 2006): a large teacher model labels real
//! and synthetic rows with its predictions, and a small student model is fitted to those soft targets.

use tree_data::{Column, ColumnData, Dataset, Labels, MISSING, Table};
use tree_model::{DecisionRule, Feature, Model, Precision, Task};
use tree_train::{Cart, Prune};

use crate::budget::MAX_DENSE_CLASSES;
use crate::error::Error;
use crate::split_rules::SplitRules;
use crate::synthetic_rows::RowMixer;
use crate::tao::{BinnedData, MAX_COLUMNS, Targets, select_features, subsample_rows};

/// Synthetic rows are added until there are this many rows in total.
pub(crate) const MIN_DISTILLATION_ROWS: usize = 16_000;
const MAX_SYNTHETIC_ROWS_PER_REAL_ROW: usize = 20;
/// With more rows times classes than this, a teacher with many classes gives only hard labels.
const MAX_SOFT_TARGETS: usize = 1 << 22;
/// The limit on the features of a new student tree, which are copied as dense columns.
const MAX_TREE_FEATURES: usize = 2 * MAX_COLUMNS;

/// The rows on which a student is fitted, with the teacher's predictions as their targets.
pub(crate) struct DistillationSet<'a> {
    teacher: &'a Model,
    /// The real rows, followed by the synthetic rows. A sparse column stays sparse.
    table: Table,
    targets: Targets<f64>,
    /// The synthetic rows together weigh no more than the real rows.
    weights: Vec<f64>,
}

impl<'a> DistillationSet<'a> {
    pub fn new(teacher: &'a Model, data: &Dataset) -> Result<Self, Error> {
        let features = &teacher.schema().features;
        let get_value = tree_score::bind_table(teacher, data.features())?;
        // Sorting by the leaf in the teacher's first tree puts similar rows next to each other.
        let mut real_rows = subsample_rows(data.row_count());
        real_rows.sort_by_cached_key(|&row| {
            teacher.tree().find_leaf_with(features, |feature| get_value(row, feature))
        });
        let real_count = real_rows.len();
        let synthetic_count = MIN_DISTILLATION_ROWS
            .saturating_sub(real_count)
            .min(MAX_SYNTHETIC_ROWS_PER_REAL_ROW * real_count);
        let mixer = RowMixer::new(&real_rows, synthetic_count, data.row_count());
        let table = mixer.mix_table(data.features())?;

        let synthetic_weight = (real_count as f64 / synthetic_count as f64).min(1.0);
        let compute_weight = |row: usize| {
            let scale = if row < real_count { 1.0 } else { synthetic_weight };
            data.weight(mixer.get_base_row(row)) * scale
        };
        let weights = (0..table.row_count()).map(compute_weight).collect();
        let targets = predict_soft_targets(teacher, &table)?;
        Ok(Self { teacher, table, targets, weights })
    }

    /// Bins the rows for tree alternating optimization of `student`.
    pub fn into_binned_data(
        self,
        student: &Model,
        rules: &SplitRules,
    ) -> Result<BinnedData, Error> {
        let get_value = tree_score::bind_table(student, &self.table)?;
        Ok(BinnedData::new(student, get_value, self.targets, &self.weights, rules))
    }

    /// Fits one tree to the teacher's predictions. It has the teacher's schema and input type.
    pub fn fit_tree(
        &self,
        max_leaves: usize,
        max_depth: usize,
        rules: &SplitRules,
    ) -> Result<Model, Error> {
        let schema = self.teacher.schema();
        let mut feature_indices = select_features(self.teacher, MAX_TREE_FEATURES);
        let mut cart =
            Cart::new().prune(Prune::None).max_leaf_nodes(max_leaves).max_depth(max_depth);
        if feature_indices.is_empty() {
            // A table needs a column, but the student of a constant teacher must not split on it.
            feature_indices.push(0);
            cart = cart.max_leaf_nodes(1);
        }
        let get_value = tree_score::bind_table(self.teacher, &self.table)?;
        let mut columns = Vec::new();
        for &index in &feature_indices {
            let feature = &schema.features[index];
            let values = (0..self.table.row_count()).map(|row| get_value(row, index));
            columns.push(create_coerced_column(feature, values));
            if let Some(&direction) = rules.constraints.get(&index) {
                cart = cart.monotonic(&feature.name, direction);
            }
        }
        let data = Dataset::new(Table::new(columns)?, &schema.target.name, self.to_hard_labels())?;

        let mut tree = cart.fit(&data)?.tree().clone();
        for split in tree.nodes.iter_mut().filter_map(|node| node.split.as_mut()) {
            split.feature = feature_indices[split.feature as usize] as u32;
        }
        for value in &mut tree.values {
            *value = schema.target.precision.round(*value);
        }
        Ok(self.teacher.with_structure(schema.clone(), vec![tree], None)?)
    }

    /// Returns the teacher's predicted classes, or its regression targets.
    fn to_hard_labels(&self) -> Labels {
        let target = &self.teacher.schema().target;
        let Targets { classes, values } = &self.targets;
        let Some(names) = target.classes.clone() else {
            return Labels::Regression(values.clone());
        };
        let codes = if values.is_empty() {
            classes.clone()
        } else {
            let rows = values.chunks(names.len());
            rows.map(|probabilities| target.decision.class(probabilities) as u32).collect()
        };
        Labels::Classification { names, codes }
    }
}

/// Returns the teacher's class probabilities or, for regression, its scores before the link function.
fn predict_soft_targets(teacher: &Model, table: &Table) -> Result<Targets<f64>, Error> {
    let predictions = tree_score::predict(teacher, table)?;
    let target = &teacher.schema().target;
    if target.task() == Task::Regression {
        let divisor = teacher.aggregation().map_or(1.0, |aggregation| aggregation.divisor);
        let values = predictions.raw_scores().iter().map(|score| score / divisor).collect();
        return Ok(Targets { classes: Vec::new(), values });
    }
    let classes = predictions.rows().map(|values| DecisionRule::Argmax.class(values) as u32);
    let mut values = Vec::new();
    let class_count = target.class_count();
    if class_count <= MAX_DENSE_CLASSES || class_count * table.row_count() <= MAX_SOFT_TARGETS {
        for probabilities in predictions.rows() {
            // One-versus-rest probabilities do not sum to 1.
            let total = probabilities.iter().sum::<f64>().max(1e-30);
            values.extend(probabilities.iter().map(|probability| probability / total));
        }
    }
    Ok(Targets { classes: classes.collect(), values })
}

/// Returns a dense column of `raw_values`, as the splits on `feature` see them.
fn create_coerced_column(feature: &Feature, raw_values: impl Iterator<Item = f64>) -> Column {
    let values = raw_values.map(|value| feature.coerce_value(value));
    let values = match (feature.categories(), feature.precision()) {
        (Some(names), _) => {
            let codes = values.map(|value| if value.is_nan() { MISSING } else { value as u32 });
            ColumnData::Categories { names: names.to_vec(), codes: codes.collect() }
        }
        (None, Precision::F32) => ColumnData::F32(values.map(|value| value as f32).collect()),
        (None, Precision::F64) => ColumnData::F64(values.collect()),
    };
    Column { name: feature.name.clone(), values }
}
