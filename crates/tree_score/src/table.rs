//! The values of a table in the form that the interpreter takes.

use ndarray::Array2;
use tree_data::Table;
use tree_model::Model;

use crate::batch::{RowSource, TableSource};
use crate::error::Error;

/// Converts `table` to a rows × features array in the model's feature order. Columns and categories
/// are matched by name. In the result, a category is the model's index for it, and NaN is missing.
///
/// # Errors
/// If the column for a feature is missing or has the wrong type.
pub fn to_feature_matrix(model: &Model, table: &Table) -> Result<Array2<f64>, Error> {
    let get_value = bind_table(model, table)?;
    let shape = (table.row_count(), model.schema().features.len());
    Ok(Array2::from_shape_fn(shape, |(row, feature)| get_value(row, feature)))
}

/// Returns a function from a row index and a feature index to the element of [`to_feature_matrix`].
/// It does not copy `table`, so sparse columns stay sparse.
///
/// # Errors
/// The errors of [`to_feature_matrix`].
pub fn bind_table<'a>(
    model: &Model,
    table: &'a Table,
) -> Result<impl Fn(usize, usize) -> f64 + Sync + use<'a>, Error> {
    let source = TableSource::new(&model.schema().features, table)?;
    Ok(move |row, feature| source.get_value(row, feature))
}
