//! The condition of a branch: a split, simplified by what its ancestors have determined.

use tree_model::{Side, Split, SplitCondition};

use super::comparison::ThresholdTest;
use super::input_encoding::InputEncoding;
use super::range_analysis::{Domain, PresentValues};

/// `Set` is an index into the program's category sets or, before interning, the set itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Condition<Set = usize> {
    Threshold(ThresholdTest),
    /// A missing value is in no set.
    InSet(Set),
}

/// A subset of one feature's categories.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct CategorySet {
    pub feature: usize,
    /// In ascending order.
    pub codes: Vec<u32>,
}

impl CategorySet {
    /// Returns a bit mask of the members, if all are below 32.
    pub fn to_mask(&self) -> Option<u32> {
        self.codes.iter().map(|&code| 1_u32.checked_shl(code)).sum()
    }

    /// Returns the nonzero 32-bit words of the set's bitset, each after its index.
    pub fn to_words(&self) -> impl Iterator<Item = (u32, u32)> {
        let make_word =
            |codes: &[u32]| (codes[0] / 32, codes.iter().map(|code| 1_u32 << (code % 32)).sum());
        self.codes.chunk_by(|first, second| first / 32 == second / 32).map(make_word)
    }
}

/// A split as a condition.
pub(super) struct LoweredSplit {
    pub condition: Condition<CategorySet>,
    /// The child for rows that satisfy the condition.
    pub true_side: Side,
}

/// `child_domains` has the domain of the split's feature in the left and the right child.
pub(super) fn lower_split(
    split: &Split,
    child_domains: &[Domain; 2],
    encoding: &InputEncoding,
) -> LoweredSplit {
    let feature = split.feature as usize;
    let non_missing_side = if split.missing == Side::Left { Side::Right } else { Side::Left };
    match (&split.test, &child_domains[0].present, &child_domains[1].present) {
        (SplitCondition::InSet(left_codes), ..) => {
            let category_count = encoding.features[feature].categories().unwrap_or_default().len();
            let is_member = |code: &u32| {
                left_codes.binary_search(code).is_ok() == (non_missing_side == Side::Left)
            };
            let codes = (0..category_count as u32).filter(is_member).collect();
            let condition = Condition::InSet(CategorySet { feature, codes });
            LoweredSplit { condition, true_side: non_missing_side }
        }
        (
            &SplitCondition::LessEqual(threshold),
            PresentValues::Keys(left_keys),
            PresentValues::Keys(right_keys),
        ) if child_domains.iter().all(Domain::has_present_values) => {
            let threshold_key = encoding.threshold_key(feature, threshold);
            let may_be_missing = child_domains.iter().any(|domain| domain.may_be_missing);
            let missing_result = may_be_missing.then_some(split.missing == Side::Left);
            let is_sign_known = encoding.is_float()
                && missing_result == Some(threshold_key < 0)
                && (left_keys.min > 0 || right_keys.max < 0);
            let test = ThresholdTest { feature, threshold_key, missing_result, is_sign_known };
            LoweredSplit { condition: Condition::Threshold(test), true_side: Side::Left }
        }
        // One child receives only missing values, so the split tests whether the value is present.
        _ => {
            let test = ThresholdTest {
                feature,
                threshold_key: encoding.key_range().max,
                missing_result: Some(false),
                is_sign_known: false,
            };
            LoweredSplit { condition: Condition::Threshold(test), true_side: non_missing_side }
        }
    }
}
