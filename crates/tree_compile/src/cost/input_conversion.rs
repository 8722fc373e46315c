//! Counts the code with which `predict` converts its `Input` to a row.

use super::decision_function::DISTANT_BYTE_OFFSET;
use super::features::{FeatureCounts, SizeFeature};
use crate::ir::{ExprKind, Module, UnaryOp};

/// `counts` must already have the features of `predict_row`.
pub(super) fn count_input_conversion(module: &Module, counts: &mut FeatureCounts) {
    let all_features = || (0..module.field_values.len()).collect();
    let features: Vec<usize> = module.copied_features.clone().unwrap_or_else(all_features);
    let field_count = features.len();
    let value_size = module.field_values.first().map_or(0, |value| value.ty.byte_size());
    let mut converted_count = 0_usize;
    for &feature in &features {
        match module.field_values[feature].kind {
            ExprKind::Unary(UnaryOp::Convert, _) => counts.set(SizeFeature::WidenedFields),
            ExprKind::Call { .. } | ExprKind::Select(_) => converted_count += 1,
            _ => {}
        }
    }
    counts.set(SizeFeature::Input);
    counts.add(SizeFeature::FieldConverter, converted_count > 0);
    let is_sparse = module.copied_features.is_some();
    let is_indexed = counts.get(SizeFeature::UnboundedLoop) > 0;
    if !is_sparse && !is_indexed && counts.get(SizeFeature::DecisionCall) == 0 {
        return counts.add(SizeFeature::RegisterField, field_count);
    }
    let distant_features =
        features.iter().filter(|&feature| feature * value_size >= DISTANT_BYTE_OFFSET);
    counts.add(SizeFeature::DistantField, distant_features.count());
    counts.add(SizeFeature::DoubleField, if value_size == 8 { field_count } else { 0 });
    counts.add(SizeFeature::ConvertedField, converted_count);
    if is_sparse {
        counts.set(SizeFeature::SparseRow);
        return counts.add(SizeFeature::SparseField, field_count);
    }
    counts.add(
        if is_indexed { SizeFeature::IndexedField } else { SizeFeature::PassedField },
        field_count,
    );
    counts.add(SizeFeature::FarField, field_count.saturating_sub(16));
    counts.add(SizeFeature::LongRow, field_count * value_size > 16);
    counts.add(SizeFeature::LongerRow, field_count * value_size > 64);
}
