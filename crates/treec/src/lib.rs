//! Fits decision trees, forests and boosted models, and compiles them to branch-only Rust or C.
//!
//! This crate only re-exports treec's libraries, so that a program needs one dependency.
//!
//! ```
//! use treec::ndarray::Array2;
//! use treec::prelude::*;
//!
//! let x = Array2::from_shape_fn((100, 2), |(row, column)| ((row * 37 + column * 11) % 100) as f32);
//! let y = x.column(0).mapv(|value| if value < 40.0 { "low" } else { "high" });
//! let model = Cart::new().max_depth(4).fit_classifier(x.view(), &y)?;
//!
//! assert_eq!(model.predict(x.view())?.score(&y, Metric::Accuracy)?, 1.0);
//! assert_eq!(model.predict(&[12.0, 0.0])?.class_name(), Some("low"));
//! assert_eq!(model.predict_proba(&[12.0, 0.0])?, [0.0, 1.0]); // classes are sorted: high, low
//!
//! let header = Compiler::new().name("level").generate(&model, Language::C)?;
//! assert!(header.contains("level_predict_row"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! With a file, and a test set:
//!
//! ```
//! use treec::prelude::*;
//!
//! let data = Reader::new("../../examples/data/penguins.csv").dataset("species", None)?.data;
//! let split = train_test_split(&data, 0.25, 0)?;
//! let model = Cart::forest().fit(&split.train)?;
//! assert!(model.score(&split.test, Metric::F1)? > 0.9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Cargo features
//!
//! | feature | default | adds |
//! | --- | --- | --- |
//! | `predict` | yes | batch prediction and metrics, on arrays and tables |
//! | `read` | yes | `Reader`, for CSV, svmlight and ARFF files |
//! | `train` | yes | training, pruning, cross-validation and search |
//! | `compile` | yes | Rust and C code generation |
//! | `parquet`, `xlsx` | | Parquet and Arrow files; workbooks |
//! | `import` | | XGBoost, LightGBM, scikit-learn and ONNX models |
//! | `budget` | | training and compression within a flash budget |
//! | `report` | | rules, diagrams, SHAP values and the HTML report |
//! | `macro` | | `#[treec::model("model.json")]` |
//!
//! This crate needs `std`. A `no_std` program uses it as a build dependency, or depends on `tree_macro`.

pub use tree_model as model;
pub use tree_model::{Metric, Model, Task};
#[cfg(feature = "budget")]
pub use {tree_budget as budget, tree_budget::Budget};
#[cfg(feature = "compile")]
pub use {
    tree_compile as compile,
    tree_compile::{Compiler, Cpu, InputType, Language, Layout},
};
#[cfg(feature = "predict")]
pub use {
    tree_data as data,
    tree_data::{Column, Dataset, Labels, Table, ndarray},
    tree_score as score,
    tree_score::{Predict, Prediction, Predictions, Predictor},
};
#[cfg(feature = "import")]
pub use {tree_import as import, tree_import::Importer};
#[cfg(feature = "report")]
pub use {tree_report as report, tree_report::Report};
#[cfg(feature = "train")]
pub use {
    tree_train as train,
    tree_train::{
        Calibration, Cart, ClassWeight, CountOrFraction, Criterion, CvStrategy, FitOptions, Grid,
        Imputation, Loss, ModelKind, MonotonicDirection, Prune, SelectionRule, Voting,
        train_test_split,
    },
};

#[cfg(feature = "read")]
pub use tree_data::Reader;
#[cfg(feature = "macro")]
pub use tree_macro::model;

/// The items that most programs use: `use treec::prelude::*;`.
pub mod prelude {
    #[cfg(feature = "budget")]
    pub use crate::Budget;
    #[cfg(feature = "import")]
    pub use crate::Importer;
    #[cfg(feature = "read")]
    pub use crate::Reader;
    #[cfg(feature = "train")]
    pub use crate::{Cart, Criterion, FitOptions, Grid, Loss, Prune, train_test_split};
    #[cfg(feature = "predict")]
    pub use crate::{Column, Dataset, Labels, Predict, Predictor, Table};
    #[cfg(feature = "compile")]
    pub use crate::{Compiler, Cpu, InputType, Language, Layout};
    pub use crate::{Metric, Model, Task};
}
