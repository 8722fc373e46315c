//! treec's [`Model`]: its schema and trees, the reference interpreter, and the file format.
//!
//! ```
//! use tree_model::{Feature, Model, Node, Precision, Schema, Side, Split, SplitCondition};
//! use tree_model::{Target, Tree};
//!
//! let features = vec![Feature::number("temperature", Precision::F32)];
//! let schema = Schema::new(features, Target::classes("state", ["ice", "water"]));
//! let split = Split::new(0, SplitCondition::LessEqual(0.0), Side::Right, 1, 2);
//! let nodes = vec![Node::split(split), Node::leaf(), Node::leaf()];
//! let tree = Tree::new(nodes, vec![0.5, 0.5, 1.0, 0.0, 0.0, 1.0]);
//! let model = Model::new(schema, tree)?;
//!
//! assert_eq!(model.predict_class(&[-4.0]), Some(0));
//! assert_eq!(model.predict_class(&[f64::NAN]), Some(1));
//! assert_eq!(Model::from_json(&model.to_json())?, model);
//! # Ok::<(), tree_model::Error>(())
//! ```

mod aggregation;
#[cfg(feature = "write")]
mod atomic_write;
mod class_rule;
mod decision;
mod diagnostic;
mod error;
mod exp;
mod file;
mod fingerprint;
mod fixed_point;
#[doc(hidden)]
pub mod flat_tree;
mod float;
mod input;
mod input_options;
mod interpreter;
mod interval;
pub mod limits;
mod metric;
mod model;
mod name_index;
mod parse_enum;
mod precision;
mod schema;
mod text_format;
mod training_metadata;
mod tree;
mod validate;
mod value_coercion;

pub use aggregation::{Aggregation, Link};
pub use decision::DecisionRule;
pub use diagnostic::{
    Action, Diagnostic, DiagnosticError, ErrorKind, Hint, InvalidParameter, LibraryWording,
    Setting, Wording,
};
pub use error::Error;
pub use float::Float;
pub use input::{AffineQuantization, Input, InputMismatch, InputType, MismatchKind};
pub use interval::Interval;
pub use metric::{Metric, ScoreEstimate};
pub use model::Model;
pub use name_index::NameError;
pub use precision::Precision;
pub use schema::{Feature, FeatureType, Schema, Target, Task, TemporalType};
pub use text_format::{DateFormat, DateOrder, Decimal, MissingMarker, TextFormat};
pub use training_metadata::{
    CurvePoint, FrontierPoint, ParetoFrontier, Risk, SplitScore, TrainingMetadata, ValidationResult,
};
pub use tree::{Node, NodeStats, Side, Split, SplitCondition, Tree};
pub use validate::InvalidModel;
pub use value_coercion::ValueCoercion;

// These items are only for treec's other crates, which depend on this exact version.
#[cfg(feature = "write")]
#[doc(hidden)]
pub use atomic_write::{OutputKind, check_replaceable, is_standard_output, write_file, write_with};
#[doc(hidden)]
pub use name_index::{NameIndex, normalize_column_name, normalize_label};
#[doc(hidden)]
pub use {
    class_rule::ClassRule,
    exp::ExpCoefficients,
    file::read_model_file,
    fixed_point::next_power_of_two,
    input_options::InputOptions,
    parse_enum::{Keyword, find_variant, format_variants, parse_variant},
    tree::depths,
    tree::splits,
};
