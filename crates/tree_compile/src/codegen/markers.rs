//! The functions that replace missing-value markers as a feature value is loaded.

use super::builder::Builder;
use crate::ir::{Block, Expr, Function, Inlining, Name, Operand, Variable};
use crate::lower::{BitRange, MarkerSet};

const DOC: &str = "Returns its argument or, if that is a missing-value marker, the missing value.";

impl Builder<'_> {
    /// Returns a feature's value in the parameter `row`, with its markers replaced.
    pub fn load_feature(&mut self, feature: usize) -> Expr {
        let raw_value = self.load_raw_feature(feature);
        match self.encoding.marker_sets.set_indices[feature] {
            Some(set_index) => self.call_replace_markers(set_index, raw_value),
            None => raw_value,
        }
    }

    pub fn call_replace_markers(&mut self, set_index: usize, argument: Expr) -> Expr {
        let set = &self.encoding.marker_sets.sets[set_index];
        let value = self.value;
        self.call_helper(
            Name::with_index("replace_markers", set_index),
            vec![argument],
            |builder| {
                if !value.ty.is_float() {
                    return build_replacement(set, value);
                }
                // Given the float, LLVM would turn a test for both zeros into a soft-float call.
                let name = Name::with_index("replace_marker_bits", set_index);
                let bits = builder.call_helper(name, vec![value.bitcast_to_unsigned()], |_| {
                    build_replacement(set, Variable::new("bits", value.ty.to_unsigned()))
                });
                let body = Block::from_result(bits.bitcast_to_float());
                Function::new(Inlining::Always, vec![value.into()], body)
            },
        )
    }
}

fn build_replacement(set: &MarkerSet, integer: Variable) -> Function {
    let test_range = |&BitRange { first, last }: &BitRange| {
        if first == last {
            return integer.equals(first);
        }
        // This is one unsigned comparison, since a bound at the end of the type would cause a
        // warning.
        let offset = integer.convert(integer.ty.to_unsigned()) - (first & integer.ty.all_ones());
        offset.le(last.wrapping_sub(first))
    };
    let is_marker =
        set.ranges.iter().map(test_range).reduce(Operand::or).expect("a marker set is not empty");
    let result = is_marker.select(Expr::from_bits(set.replacement, integer.ty), integer);
    Function::new(Inlining::NeverInFirmware, vec![integer.into()], Block::from_result(result))
        .with_doc(DOC)
}
