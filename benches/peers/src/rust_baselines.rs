//! The smartcore and linfa baselines.
//!
//! The benchmark runs each in a child process of its own executable, so that it can kill the
//! baseline on a timeout.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;
use linfa::traits::Fit;
use smartcore::linalg::basic::matrix::DenseMatrix;
use smartcore::tree::decision_tree_classifier::{
    DecisionTreeClassifier, DecisionTreeClassifierParameters,
};
use smartcore::tree::decision_tree_regressor::{
    DecisionTreeRegressor, DecisionTreeRegressorParameters,
};

use crate::matrix::Matrix;
use crate::timing::measure_median_seconds;

/// Returns the median seconds of a fit by `options["baseline"]`.
pub fn time_fit(options: &HashMap<&str, &str>) -> Result<f64> {
    let matrix = Matrix::load(Path::new(options["directory"]), options["task"] == "classify")?;
    let max_depth = options.get("depth").map(|depth| depth.parse()).transpose()?;
    if options["baseline"] == "linfa" {
        time_linfa(&matrix, max_depth)
    } else {
        time_smartcore(&matrix, max_depth)
    }
}

fn time_linfa(matrix: &Matrix, max_depth: Option<u16>) -> Result<f64> {
    let x = linfa_ndarray::Array2::from_shape_fn(matrix.x.dim(), |index| matrix.x[index]);
    let data = linfa::Dataset::new(x, linfa_ndarray::Array1::from(matrix.to_class_indices()));
    let params = linfa_trees::DecisionTree::params().max_depth(max_depth.map(usize::from));
    measure_median_seconds(|| Ok(params.fit(&data)?))
}

fn time_smartcore(matrix: &Matrix, max_depth: Option<u16>) -> Result<f64> {
    let (row_count, feature_count) = matrix.x.dim();
    let column_major_values = matrix.x.t().iter().copied().collect();
    let x = DenseMatrix::new(row_count, feature_count, column_major_values, true)?;
    if matrix.is_classification {
        let y = matrix.to_class_indices();
        let params = DecisionTreeClassifierParameters { max_depth, ..Default::default() };
        measure_median_seconds(|| Ok(DecisionTreeClassifier::fit(&x, &y, params.clone())?))
    } else {
        let params = DecisionTreeRegressorParameters { max_depth, ..Default::default() };
        measure_median_seconds(|| Ok(DecisionTreeRegressor::fit(&x, &matrix.y, params.clone())?))
    }
}
