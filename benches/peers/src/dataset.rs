//! A benchmark data set, in the forms that treec and the baselines read.

use std::path::PathBuf;

use anyhow::{Context, Result};
use tempfile::TempDir;
use tree_data::{Dataset, Reader};

use crate::matrix::Matrix;

pub struct BenchmarkDataset {
    pub name: String,
    pub csv_path: PathBuf,
    target: String,
    pub matrix: Matrix,
    /// Holds the saved matrix, which the baselines load, and other temporary files.
    pub directory: TempDir,
}

impl BenchmarkDataset {
    /// Reads `csv_path`, whose last column is the target, and saves its matrix in `directory`.
    pub fn load(name: &str, csv_path: PathBuf, directory: TempDir) -> Result<Self> {
        let reader = Reader::new(&csv_path);
        let target = reader.column_names()?.pop().context("the CSV file has no columns")?;
        let matrix = Matrix::from_dataset(&reader.dataset(&target, None)?.data)?;
        matrix.save(directory.path())?;
        Ok(Self { name: name.to_owned(), csv_path, target, matrix, directory })
    }

    /// Reads the CSV file, keeping its categories and missing values.
    pub fn read_csv(&self) -> Result<Dataset> {
        Ok(Reader::new(&self.csv_path).dataset(&self.target, None)?.data)
    }
}
