//! The options of a fit.
//!
//! [`Cart`] holds the options that the user set, each in a typed field, and `declarations` declares
//! them. It implements [`Options`](tree_config::Options), so other crates read a field directly, or
//! select options by their declared [`Usage`]:
//!
//! - `Cart::from_model(&model)` parses the options in a model's record.
//! - `cart.filter(|spec| spec.usage.stage == Stage::Preprocess)` keeps some options.
//! - `base.overlay(&cart)` combines two sets.
//! - `cart.list_set_specs()` lists the options that are set.
//!
//! [`Cart::resolve`] checks the options against the data (`rules`) and fills in the defaults that depend
//! on it (`resolved`). The rest of the crate reads the resulting [`ResolvedParams`].

mod builder;
mod decision;
mod declarations;
mod keywords;
mod resolved;
mod rules;
mod stopping;
pub(crate) mod target_range;
mod usage;
mod values;

pub use declarations::Cart;
pub use keywords::{
    Calibration, Criterion, Imputation, Loss, ModelKind, MonotonicDirection, Prune, SelectionRule,
    Voting,
};
pub(crate) use resolved::{Pruning, ResolvedParams};
pub(crate) use stopping::StoppingCriteria;
pub use usage::{BudgetRole, Stage, Usage};
pub use values::{CategoryOrder, ClassWeight, CountOrFraction, CvStrategy, DecisionThreshold};
