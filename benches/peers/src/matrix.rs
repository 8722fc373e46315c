//! A data set in the form that every library accepts: a dense f32 matrix with ordinal-encoded
//! categories and median-imputed missing values.

use std::fs;
use std::path::Path;

use anyhow::Result;
use ndarray::{Array2, Axis, ShapeBuilder, s};
use tree_data::{Dataset, Labels, Table};

/// The maximum number of rows in a prediction benchmark.
const MAX_PREDICTION_ROW_COUNT: usize = 50_000;

pub struct Matrix {
    /// The feature values, in column-major order.
    pub x: Array2<f32>,
    /// The class index or regression target of each row.
    pub y: Vec<f64>,
    pub is_classification: bool,
}

impl Matrix {
    pub fn from_dataset(data: &Dataset) -> Result<Self> {
        let mut feature_values = Vec::new();
        for column in data.features().columns() {
            let values = (0..data.row_count()).map(|row| column.values.get(row) as f32);
            let mut observed: Vec<f32> = values.clone().filter(|value| !value.is_nan()).collect();
            observed.sort_by(f32::total_cmp);
            let median = observed.get(observed.len() / 2).copied().unwrap_or(0.0);
            feature_values.extend(values.map(|value| if value.is_nan() { median } else { value }));
        }
        let y = (0..data.row_count()).map(|row| data.labels().get(row)).collect();
        Self::from_column_major(feature_values, y, data.target().classes.is_some())
    }

    fn from_column_major(values: Vec<f32>, y: Vec<f64>, is_classification: bool) -> Result<Self> {
        let x = Array2::from_shape_vec((y.len(), values.len() / y.len()).f(), values)?;
        Ok(Self { x, y, is_classification })
    }

    /// Writes the files `x` and `y` in native byte order.
    pub fn save(&self, directory: &Path) -> Result<()> {
        let x_bytes: Vec<u8> = self.x.t().iter().flat_map(|value| value.to_ne_bytes()).collect();
        let y_bytes: Vec<u8> = self.y.iter().flat_map(|value| value.to_ne_bytes()).collect();
        fs::write(directory.join("x"), x_bytes)?;
        Ok(fs::write(directory.join("y"), y_bytes)?)
    }

    /// Reads the files that [`Self::save`] wrote.
    pub fn load(directory: &Path, is_classification: bool) -> Result<Self> {
        let x_bytes = fs::read(directory.join("x"))?;
        let y_bytes = fs::read(directory.join("y"))?;
        let x = x_bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect();
        let y = y_bytes.as_chunks().0.iter().copied().map(f64::from_ne_bytes).collect();
        Self::from_column_major(x, y, is_classification)
    }

    pub fn row_count(&self) -> usize {
        self.y.len()
    }

    pub fn to_dataset(&self) -> Result<Dataset> {
        let labels = if self.is_classification {
            Labels::classes(self.to_class_indices())
        } else {
            Labels::numbers(&self.y)
        };
        Ok(Dataset::new(Table::from_array(self.x.view())?, "y", labels)?)
    }

    pub fn to_class_indices(&self) -> Vec<usize> {
        self.y.iter().map(|&class| class as usize).collect()
    }

    /// Returns the first rows in row-major order, as the input of a prediction benchmark.
    pub fn to_prediction_rows(&self) -> Array2<f32> {
        let row_count = self.row_count().min(MAX_PREDICTION_ROW_COUNT);
        self.x.slice(s![..row_count, ..]).as_standard_layout().into_owned()
    }

    pub fn select_rows(&self, row_indices: &[usize]) -> Self {
        Self {
            x: self.x.select(Axis(0), row_indices),
            y: row_indices.iter().map(|&row| self.y[row]).collect(),
            is_classification: self.is_classification,
        }
    }

    /// Returns weights in [0.5, 1.5), by the same formula as `single_tree.py`.
    pub fn make_sample_weights(&self) -> Vec<f64> {
        (0..self.row_count()).map(|row| 0.5 + (row * 7919 % 1000) as f64 / 1000.0).collect()
    }
}
