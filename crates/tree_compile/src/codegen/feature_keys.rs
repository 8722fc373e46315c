//! The first step of the branch-free layout: computes the key of each used feature.

use super::builder::Builder;
use crate::ir::{
    Array, ArrayInitializer, ArrayStorage, Block, Expr, Function, Inlining, Name, Operand,
    ScalarType, Stmt, Variable,
};
use crate::lower::{BranchFreeLayout, FeatureKey, KEY_BIAS, KeyEncoding};

/// This bounds the size of a function, and with it the build time.
const KEYS_PER_FUNCTION: usize = 32;
const MISSING_KEY: Variable = Variable { name: "missing_key", ty: ScalarType::U32 };

impl Builder<'_> {
    /// Declares the array of keys in `body`, and computes it from the parameter `row`.
    pub fn declare_keys(&mut self, body: &mut Block, layout: &BranchFreeLayout) -> Array {
        let doc = "The number of features that the trees test.";
        let key_count = self.define_length("key_count", doc, layout.keys.len());
        let keys = Array::new("keys", ScalarType::U32, key_count);
        body.declare_array(keys, ArrayInitializer::Uninitialized);
        for (chunk_index, chunk) in layout.keys.chunks(KEYS_PER_FUNCTION).enumerate() {
            let name = Name::with_index("compute_keys", chunk_index);
            let arguments = vec![self.row.to_argument(), keys.to_mutable_argument()];
            let call = self.call_helper(name, arguments, |builder| {
                let keys = keys.with_storage(ArrayStorage::MutablyBorrowed);
                let mut body = Block::default();
                for (&key, index) in chunk.iter().zip(chunk_index * KEYS_PER_FUNCTION..) {
                    body.assign(keys.at(index), builder.build_key(layout, key));
                }
                Function::new(Inlining::Never, vec![builder.row.into(), keys.into()], body)
            });
            body.push(Stmt::Call(call));
        }
        keys
    }

    fn build_key(&mut self, layout: &BranchFreeLayout, key: FeatureKey) -> Expr {
        let value = self.load_feature(key.feature);
        let to_literal = |number: u32| Expr::from_bits(number.into(), ScalarType::U32);
        match key.encoding {
            KeyEncoding::OrderedBits => self.call_order_bits(value),
            KeyEncoding::Rank { offset, level_count } => {
                let is_missing = match self.encoding.missing_sentinel(key.feature) {
                    _ if value.ty.is_float() => self.call_is_nan(value.clone()),
                    Some(sentinel) => value.clone().equals(sentinel),
                    None => Expr::from_bool(false),
                };
                let arguments = vec![
                    value,
                    is_missing,
                    Expr::from_index(offset),
                    to_literal(level_count),
                    to_literal(key.missing_key),
                ];
                self.call_helper("find_rank_key", arguments, |builder| {
                    builder.build_rank_search(layout)
                })
            }
            KeyEncoding::Category { category_count } => {
                let arguments =
                    vec![value, to_literal(category_count as u32), to_literal(key.missing_key)];
                self.call_helper("find_category_key", arguments, Self::build_category_key)
            }
        }
    }

    fn call_order_bits(&mut self, argument: Expr) -> Expr {
        let value = self.value;
        self.call_helper("order_bits", vec![argument], |builder| {
            let mut body = Block::default();
            if value.ty.is_float() {
                let sign_position = value.ty.bit_width() - 1;
                let magnitude = body.declare("magnitude", builder.call_magnitude(value));
                let sign = (value.bitcast_to_unsigned() >> sign_position).subtract_from_zero();
                let sign_mask = body.declare("sign_mask", sign);
                let nan_mask =
                    builder.call_is_nan(value).convert(magnitude.ty).subtract_from_zero();
                let key = ((magnitude ^ sign_mask) - sign_mask) + (1_u64 << sign_position);
                body.push_return(key | nan_mask);
            } else {
                body.push_return(
                    value.convert(ScalarType::I64).convert(ScalarType::U64) ^ (1_u64 << 63),
                );
            }
            Function::new(Inlining::Always, vec![value.into()], body).with_doc(
                "Maps `value` to an unsigned integer in the same order, and NaN to the maximum.",
            )
        })
    }

    /// The search is unrolled, because a loop would cost as much as its steps. Its callers pass
    /// constant level counts, so the tests of `level_count` are folded away.
    fn build_rank_search(&mut self, layout: &BranchFreeLayout) -> Function {
        let is_missing = Variable::new("is_missing", ScalarType::Bool);
        let offset = Variable::new("offset", ScalarType::Index);
        let level_count = Variable::new("level_count", ScalarType::U32);
        let doc = "The thresholds of each feature as ordered bits, in Eytzinger order.";
        let thresholds = self.define_matrix("thresholds", doc, &layout.thresholds);
        let count_levels = |key: &FeatureKey| match key.encoding {
            KeyEncoding::Rank { level_count, .. } => level_count,
            _ => 0,
        };
        let max_level_count = layout.keys.iter().map(count_levels).fold(1, u32::max);
        let mut body = Block::default();
        let bits = body.declare("bits", self.call_order_bits(self.value.into()));
        let slot = body.declare("slot", Expr::from_index(1));
        for level in 0..max_level_count {
            let threshold = self.load(thresholds, vec![offset + slot, Expr::from_index(0)]);
            let child = slot * 2 + threshold.lt(bits).convert(ScalarType::Index);
            body.push_if(level_count.gt(level), |body| body.assign(slot, child));
        }
        let rank =
            slot.convert(ScalarType::U32) ^ (Expr::from_bits(1, ScalarType::U32) << level_count);
        body.push_return(is_missing.select(MISSING_KEY, rank | KEY_BIAS));
        let parameters = [self.value, is_missing, offset, level_count, MISSING_KEY];
        Function::new(Inlining::Always, parameters.map(Into::into).into(), body)
            .with_doc("Counts a feature's thresholds below `value` by binary search.")
    }

    fn build_category_key(&mut self) -> Function {
        let category_count = Variable::new("category_count", ScalarType::U32);
        let mut body = Block::default();
        let category = body.declare("category", self.call_decode_category(self.value));
        body.push_return(category.lt(category_count).select(category | KEY_BIAS, MISSING_KEY));
        let parameters = [self.value, category_count, MISSING_KEY];
        Function::new(Inlining::Always, parameters.map(Into::into).into(), body)
    }
}
