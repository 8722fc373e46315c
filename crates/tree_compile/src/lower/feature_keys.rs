//! The first step of the branch-free layout: each used feature becomes an unsigned 32-bit key.

use std::collections::BTreeMap;

use tree_model::{Model, SplitCondition};

use super::input_encoding::InputEncoding;
use super::packed_array::Matrix;
use crate::ir::ScalarType;

/// The key of the first category and of the first rank. Keys are those of [`tree_model::flat_tree`]
/// plus this bias, because signed overflow is undefined in C.
pub(crate) const KEY_BIAS: u32 = 1 << 31;

/// How a feature value becomes its key.
#[derive(Clone, Copy)]
pub(crate) enum KeyEncoding {
    /// The bits of an f32, reordered so that they sort as unsigned integers.
    OrderedBits,
    /// The number of thresholds below the value. They are found in a binary search tree of
    /// `level_count` levels, whose root is at `offset + 1` in the threshold table.
    Rank {
        offset: usize,
        level_count: u32,
    },
    Category {
        category_count: usize,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct FeatureKey {
    pub feature: usize,
    pub encoding: KeyEncoding,
    /// The key of a missing value.
    pub missing_key: u32,
}

struct UsedFeature {
    key_index: u32,
    /// The distinct thresholds as ordered bits, ascending.
    thresholds: Vec<u64>,
    category_count: Option<usize>,
}

/// The used features of a model, and their thresholds.
pub(super) struct KeySpace<'a> {
    encoding: &'a InputEncoding<'a>,
    /// By feature index.
    features: BTreeMap<usize, UsedFeature>,
}

impl<'a> KeySpace<'a> {
    pub fn new(model: &Model, encoding: &'a InputEncoding) -> Self {
        let make_entry = |feature: usize| UsedFeature {
            key_index: 0,
            thresholds: Vec::new(),
            category_count: encoding.features[feature].categories().map(<[_]>::len),
        };
        let mut space = Self { encoding, features: BTreeMap::new() };
        for split in model.splits() {
            let feature = split.feature as usize;
            let threshold = match split.test {
                SplitCondition::LessEqual(threshold) => {
                    Some(space.order_threshold(feature, threshold))
                }
                SplitCondition::InSet(_) => None,
            };
            let entry = space.features.entry(feature).or_insert_with(|| make_entry(feature));
            entry.thresholds.extend(threshold);
        }
        // C has no empty arrays, so there is at least one key.
        if space.features.is_empty() {
            space.features.insert(0, make_entry(0));
        }
        for (entry, key_index) in space.features.values_mut().zip(0..) {
            entry.key_index = key_index;
            entry.thresholds.sort_unstable();
            entry.thresholds.dedup();
        }
        space
    }

    /// Whether the ordered bits of a value fit a key. Every input but f32 is ordered in 64 bits.
    fn is_f32(&self) -> bool {
        self.encoding.value_type() == ScalarType::F32
    }

    fn order_threshold(&self, feature: usize, threshold: f64) -> u64 {
        let bias = if self.is_f32() { KEY_BIAS.into() } else { 1 << 63 };
        (self.encoding.threshold_key(feature, threshold) as u64).wrapping_add(bias)
    }

    pub fn key_index(&self, feature: usize) -> u32 {
        self.features[&feature].key_index
    }

    /// Returns the number of ranks or categories of `feature`, not counting a missing value.
    pub fn count_ranks(&self, feature: usize) -> usize {
        let entry = &self.features[&feature];
        entry.category_count.unwrap_or(entry.thresholds.len() + 1)
    }

    /// Returns the number of the feature's thresholds that are below `threshold`.
    pub fn find_rank(&self, feature: usize, threshold: f64) -> usize {
        let bits = self.order_threshold(feature, threshold);
        self.features[&feature].thresholds.partition_point(|&other| other < bits)
    }

    /// Returns the key of a threshold in the interleaved traversal, without [`KEY_BIAS`].
    pub fn find_traversal_key(&self, feature: usize, threshold: f64) -> i32 {
        if self.is_f32() {
            self.encoding.threshold_key(feature, threshold) as i32
        } else {
            self.find_rank(feature, threshold) as i32
        }
    }

    /// Estimates the total number of steps in the rank searches of one row.
    pub fn estimate_search_steps(&self) -> usize {
        let count_steps = |entry: &UsedFeature| (entry.thresholds.len() + 1).ilog2() as usize + 2;
        self.features.values().map(count_steps).sum()
    }

    /// Returns the keys in order, and the threshold table of their rank searches. If `is_dense`,
    /// every key is a rank or a category, and a missing value has the key after the last of those.
    pub fn build_keys(&self, is_dense: bool) -> (Vec<FeatureKey>, Matrix) {
        let threshold_type = if self.is_f32() { ScalarType::U32 } else { ScalarType::U64 };
        let mut table = Vec::new();
        let mut keys = Vec::new();
        for (&feature, entry) in &self.features {
            let encoding = match entry.category_count {
                Some(category_count) => KeyEncoding::Category { category_count },
                None if !is_dense && self.is_f32() => KeyEncoding::OrderedBits,
                None => {
                    let offset = table.len();
                    table.extend(to_eytzinger_order(&entry.thresholds, threshold_type.all_ones()));
                    KeyEncoding::Rank { offset, level_count: (table.len() - offset).ilog2() }
                }
            };
            let missing_key =
                if is_dense { KEY_BIAS + self.count_ranks(feature) as u32 } else { u32::MAX };
            keys.push(FeatureKey { feature, encoding, missing_key });
        }
        (keys, Matrix::new(threshold_type, 1, table))
    }
}

/// Returns `sorted` as a complete binary search tree in breadth-first (Eytzinger) order, with its
/// root at index 1. Unused slots hold `padding`, which no value may exceed.
fn to_eytzinger_order(sorted: &[u64], padding: u64) -> impl Iterator<Item = u64> {
    let slot_count = (sorted.len() + 1).next_power_of_two();
    (0..slot_count).map(move |slot| {
        let subtree_size = slot_count >> slot.max(1).ilog2();
        let sorted_index = ((2 * slot + 1) * subtree_size / 2).checked_sub(slot_count + 1);
        sorted_index.and_then(|index| sorted.get(index)).copied().unwrap_or(padding)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eytzinger_search_agrees_with_a_linear_count() {
        for threshold_count in 0..20 {
            let sorted: Vec<u64> = (1..=threshold_count).map(|index| 2 * index).collect();
            let tree: Vec<u64> = to_eytzinger_order(&sorted, u64::MAX).collect();
            for value in 0..2 * threshold_count + 2 {
                let mut slot = 1;
                while slot < tree.len() {
                    slot = 2 * slot + usize::from(tree[slot] < value);
                }
                let expected_rank = sorted.iter().filter(|&&threshold| threshold < value).count();
                assert_eq!(slot - tree.len(), expected_rank);
            }
        }
    }
}
