//! The search for the best split of one node.
//!
//! A [`SplitSearch`] decides which features to search and where their ranks come from. A
//! [`SplitCriterion`] scores the candidates. `SplitFinder` connects the two: it enumerates the
//! thresholds or category subsets of one feature at a time, from a sorted column or a histogram.

mod binned;
mod candidate;
mod categorical;
pub(crate) mod criterion;
mod feature_sampler;
mod finder;
pub(crate) mod histogram;
mod numeric;
mod presorted;
mod random_threshold;
mod row_indexed;
mod sampled_features;

use crate::Error;
pub(crate) use candidate::{BestSplit, SplitCandidate};
use criterion::SplitCriterion;
pub(crate) use feature_sampler::FeatureSampler;
pub(crate) use finder::{FeatureMeta, NodeSearchContext};
pub(crate) use presorted::{PresortedSearch, compute_chunk_size};
pub(crate) use row_indexed::{FeatureParallelSearch, RowIndexedSource};
pub(crate) use sampled_features::{ConstantFeatures, SampledFeatureSearch, SplitSelection};

/// A search that can run with any criterion. The criterion's type depends on the node, so this
/// trait takes the role of a generic closure, and the inner loops need no virtual call.
pub(crate) trait SplitSearch {
    /// Returns the best split, or `None` if no split satisfies the constraints.
    fn run<C: SplitCriterion>(self, criterion: &C) -> Result<Option<BestSplit>, Error>;
}
