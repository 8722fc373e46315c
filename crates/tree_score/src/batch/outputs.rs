//! The buffers that receive the predictions of a batch.

use ndarray::{ArrayViewMut2, Axis};
use tree_model::{ClassRule, Float, Model};

use super::tile::Tile;

/// The requested outputs. Each buffer has one element or one row for every row of the batch.
#[derive(Default)]
pub(crate) struct Outputs<'a, U> {
    /// The node index of the leaf, for a single tree.
    pub leaves: Option<&'a mut [u32]>,
    pub classes: Option<&'a mut [usize]>,
    pub raw_scores: Option<ArrayViewMut2<'a, U>>,
    /// The class probabilities, or the regression value.
    pub values: Option<ArrayViewMut2<'a, U>>,
}

impl<U: Float> Outputs<'_, U> {
    /// Removes the buffers of the first `row_count` rows, and returns them.
    pub fn split_off(&mut self, row_count: usize) -> Self {
        Self {
            leaves: self.leaves.as_mut().and_then(|leaves| leaves.split_off_mut(..row_count)),
            classes: self.classes.as_mut().and_then(|classes| classes.split_off_mut(..row_count)),
            raw_scores: split_off_rows(&mut self.raw_scores, row_count),
            values: split_off_rows(&mut self.values, row_count),
        }
    }

    /// Writes the predictions of a single tree, from the node index of each row's leaf.
    pub(super) fn write_leaves(
        self,
        model: &Model,
        leaf_nodes: &[u32],
        get_node_class: impl Fn(usize) -> usize,
    ) {
        if let Some(leaves) = self.leaves {
            leaves.copy_from_slice(leaf_nodes);
        }
        for (class, &node) in self.classes.into_iter().flatten().zip(leaf_nodes) {
            *class = get_node_class(node as usize);
        }
        let node_values = &model.tree().values;
        let width = model.score_count();
        for mut array in [self.raw_scores, self.values].into_iter().flatten() {
            let rows =
                leaf_nodes.iter().map(|&node| &node_values[node as usize * width..][..width]);
            // A constant row length lets the compiler unroll the copy.
            match array.as_slice_mut() {
                Some(elements) if width == 1 => copy_rows(elements.as_chunks_mut::<1>().0, rows),
                Some(elements) if width == 2 => copy_rows(elements.as_chunks_mut::<2>().0, rows),
                Some(elements) => copy_rows(elements.chunks_exact_mut(width), rows),
                None => copy_rows(array.rows_mut(), rows),
            }
        }
    }

    /// Writes the predictions of an ensemble, from the raw scores of at most one tile. `values` is
    /// scratch space for the result of the link function.
    #[inline(always)]
    pub(super) fn write_tile<T: Float>(
        self,
        model: &Model,
        raw_scores: &[Tile<T>],
        values: &mut [Tile<T>],
    ) {
        let class_rule = model.class_rule().filter(|_| self.classes.is_some());
        if let Some(aggregation) = model.aggregation()
            && (self.values.is_some() || class_rule == Some(&ClassRule::MinCost))
        {
            aggregation.apply_link(raw_scores, values);
        }
        if let Some((rule, classes)) = class_rule.zip(self.classes) {
            let decision = &model.schema().target.decision;
            let predicted_classes = rule.predict_classes(decision, raw_scores, values);
            for (class, predicted_class) in classes.iter_mut().zip(predicted_classes) {
                *class = predicted_class as usize;
            }
        }
        for (array, tiles) in [(self.raw_scores, raw_scores), (self.values, values)] {
            let Some(mut array) = array else { continue };
            for (mut column, tile) in array.columns_mut().into_iter().zip(tiles) {
                for (row, &value) in tile[..column.len()].iter().enumerate() {
                    column[row] = U::from_f64(value.into());
                }
            }
        }
    }

    /// Predicts one row with the interpreter. `get_value` returns the row's value of a feature.
    pub fn write_interpreted_row(self, model: &Model, get_value: impl Fn(usize) -> f64) {
        let schema = model.schema();
        if model.aggregation().is_none() {
            let leaf = model.tree().find_leaf_with(&schema.features, get_value);
            let get_node_class = |node| schema.target.decision.class(model.node_values(0, node));
            return self.write_leaves(model, &[leaf as u32], get_node_class);
        }
        let row: Vec<f64> = (0..schema.features.len()).map(get_value).collect();
        let raw_scores = model.predict_raw(&row);
        if let Some([class]) = self.classes {
            *class = model.scores_to_class(&raw_scores).unwrap_or(0);
        }
        let values = model.scores_to_values(&raw_scores);
        for (array, row_values) in [(self.raw_scores, raw_scores), (self.values, values)] {
            for (element, value) in array.into_iter().flatten().zip(row_values) {
                *element = U::from_f64(value);
            }
        }
    }
}

fn split_off_rows<'a, U>(
    array: &mut Option<ArrayViewMut2<'a, U>>,
    row_count: usize,
) -> Option<ArrayViewMut2<'a, U>> {
    let (head, tail) = array.take()?.split_at(Axis(0), row_count);
    *array = Some(tail);
    Some(head)
}

#[inline(always)]
fn copy_rows<'a, 'b, U: Float + 'a>(
    destination: impl IntoIterator<Item: IntoIterator<Item = &'a mut U>>,
    source: impl Iterator<Item = &'b [f64]>,
) {
    for (row, values) in destination.into_iter().zip(source) {
        row.into_iter().zip(values).for_each(|(element, &value)| *element = U::from_f64(value));
    }
}
