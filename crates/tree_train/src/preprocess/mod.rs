//! Prepares features and sample weights for growing.
//!
//! Imputation, winsorizing, ordinal encoding, rare-category pooling and target encoding are each a
//! function of one raw value. So a split on the result can be restated as a split on the raw value, and
//! a model needs no preprocessing at prediction time.

mod feature_options;
mod feature_storage;
mod feature_transform;
mod input_quantization;
mod preprocessor;
mod target_encoding;
mod unsupervised;
mod weights;

pub(crate) use feature_storage::FeatureStorage;
pub(crate) use feature_transform::FeatureTransform;
pub(crate) use input_quantization::QuantizedDataset;
pub(crate) use preprocessor::Preprocessor;
pub(crate) use target_encoding::encode_by_target;
pub(crate) use weights::{
    altered_priors, balance_classes, drop_zero_weight_rows, make_samples, multiply_weights,
    sum_class_weights,
};
