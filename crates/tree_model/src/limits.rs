//! The size limits of a model.

/// The maximum number of features.
pub const MAX_FEATURES: usize = 1_000_000;
/// The maximum number of categories of one feature. Every index is exact as an `f32`.
pub const MAX_CATEGORIES: usize = 1_000_000;
/// The maximum number of classes. Every index fits a 16-bit C `int`.
pub const MAX_CLASSES: usize = 10_000;
/// The maximum number of trees in an ensemble. Every tree count is exact as an `f32`.
pub const MAX_TREES: usize = 1_000_000;
/// The maximum number of nodes times outputs in a trained model. Depth has no separate limit.
pub const MAX_VALUES: usize = 1 << 30;
/// The maximum size of a model file in bytes.
pub const MAX_FILE_BYTES: u64 = 1 << 33;
