//! Counts the operations of a decision function, which consists only of nested branches and
//! returns.
//!
//! These functions make up most of the branches layout, so their features are the most detailed.
//! They model that compilers reuse a value that was loaded earlier on the path, and share literal
//! pool slots.

use super::features::{FeatureCounts, SizeFeature};
use crate::hash::FastHashSet;
use crate::ir::{Block, Expr, ExprKind, Function, FunctionId, Inlining, Module, ScalarType, Stmt};

/// From this byte offset in a row on, a target may need extra instructions to address an element.
pub(super) const DISTANT_BYTE_OFFSET: usize = 512;

/// Returns the constant that `block` returns, if that is all that it does.
fn find_leaf(block: &Block) -> Option<u64> {
    if let [Stmt::Return(value)] = &block.statements[..] { value.as_literal() } else { None }
}

pub(super) fn is_decision_function(function: &Function) -> bool {
    match &function.body.statements[..] {
        [Stmt::If { else_block, .. }] => !else_block.statements.is_empty(),
        _ => find_leaf(&function.body).is_some(),
    }
}

/// The scratch state for counting decision functions, which is reused from one to the next.
#[derive(Default)]
pub(super) struct DecisionCounter {
    /// The callee of each call that is not inlined.
    pub callees: Vec<FunctionId>,
    /// The features that the current path has loaded.
    loaded_features: Vec<usize>,
    seen_thresholds: FastHashSet<u64>,
    seen_leaves: FastHashSet<u64>,
    branch_count: usize,
}

impl DecisionCounter {
    pub fn count_function(
        &mut self,
        module: &Module,
        function: &Function,
        counts: &mut FeatureCounts,
    ) {
        self.seen_thresholds.clear();
        self.seen_leaves.clear();
        self.branch_count = 0;
        self.count_block(module, &function.body, counts);
        counts.add(SizeFeature::BranchInLargeFunction, self.branch_count.saturating_sub(12));
        counts.add(SizeFeature::BranchInHugeFunction, self.branch_count.saturating_sub(64));
    }

    fn count_block(&mut self, module: &Module, block: &Block, counts: &mut FeatureCounts) {
        match &block.statements[0] {
            Stmt::If { condition, then_block, else_block } => {
                let path_length = self.loaded_features.len();
                self.branch_count += 1;
                self.count_condition(module, condition, counts);
                if let Some((first, second)) = find_leaf(then_block).zip(find_leaf(else_block)) {
                    let is_small = first.max(second) < 256;
                    counts.add(
                        if is_small { SizeFeature::LeafPair } else { SizeFeature::WideLeafPair },
                        true,
                    );
                }
                self.count_block(module, then_block, counts);
                self.count_block(module, else_block, counts);
                self.loaded_features.truncate(path_length);
            }
            &Stmt::Return(Expr { ty, kind: ExprKind::Literal(bits) }) => {
                self.count_leaf(bits, ty, counts);
            }
            &Stmt::Return(Expr { kind: ExprKind::Call { function, .. }, .. }) => {
                counts.add(SizeFeature::TailCall, true);
                self.callees.push(function);
            }
            statement => unreachable!("a decision function contains {statement:?}"),
        }
    }

    fn count_leaf(&mut self, bits: u64, ty: ScalarType, counts: &mut FeatureCounts) {
        counts.add(SizeFeature::Leaf, true);
        if !self.seen_leaves.insert(bits) {
            return;
        }
        let feature = match (ty, bits as i64) {
            (ScalarType::F64, _) => SizeFeature::DoubleLeaf,
            (ScalarType::F32, _) => SizeFeature::FloatLeaf,
            (_, 0..256) => SizeFeature::SmallLeaf,
            (_, -256..2048) => SizeFeature::MediumLeaf,
            (_, 0..65536) => SizeFeature::ShortLeaf,
            _ => SizeFeature::WideLeaf,
        };
        counts.add(feature, true);
        counts.add(SizeFeature::WordLeaf, ty == ScalarType::I32);
    }

    /// Counts `expr`, including the bodies of the functions that are always inlined into it.
    fn count_condition(&mut self, module: &Module, expr: &Expr, counts: &mut FeatureCounts) {
        match &expr.kind {
            &ExprKind::FeatureValue { feature, .. } => {
                let load = match expr.ty {
                    ScalarType::Float(_) => SizeFeature::LoadFloat,
                    ScalarType::I8 | ScalarType::I16 => SizeFeature::LoadSigned,
                    _ => SizeFeature::LoadUnsigned,
                };
                return self.count_load(feature, expr.ty, load, counts);
            }
            &ExprKind::Literal(bits) => return self.count_threshold(bits, expr.ty, counts),
            ExprKind::Call { function, arguments } => {
                return self.count_call(module, *function, arguments, counts);
            }
            &ExprKind::Binary(operator, _) if operator.is_logical() => {
                counts.add(SizeFeature::BranchLogical, true);
            }
            ExprKind::Binary(_, operands) => {
                let feature = match operands[0].ty.bit_width() {
                    8 => SizeFeature::BranchCompare8,
                    16 => SizeFeature::BranchCompare16,
                    _ => SizeFeature::BranchCompare32,
                };
                counts.add(feature, true);
            }
            _ => {}
        }
        for operand in expr.operands() {
            self.count_condition(module, operand, counts);
        }
    }

    fn count_call(
        &mut self,
        module: &Module,
        id: FunctionId,
        arguments: &[Expr],
        counts: &mut FeatureCounts,
    ) {
        let callee = module.function(id);
        let is_loaded = |counter: &Self| match arguments[0].kind {
            ExprKind::FeatureValue { feature, .. } => counter.loaded_features.contains(&feature),
            _ => false,
        };
        if callee.return_type != ScalarType::Bool {
            counts.add(
                if is_loaded(self) {
                    SizeFeature::RepeatedValueCall
                } else {
                    SizeFeature::ValueCall
                },
                true,
            );
        }
        if callee.inlining == Inlining::Always {
            self.count_inlined_body(module, callee, counts);
        } else {
            self.callees.push(id);
        }
        if callee.inlining == Inlining::Always || callee.return_type != ScalarType::Bool {
            return arguments
                .iter()
                .for_each(|argument| self.count_condition(module, argument, counts));
        }
        match arguments.get(1).and_then(|mask| module.evaluate_constant(mask)) {
            Some(mask) => {
                let is_float = arguments[0].ty.is_float();
                counts.add(
                    if is_float { SizeFeature::MaskCallFloat } else { SizeFeature::MaskCall },
                    true,
                );
                counts.add(SizeFeature::WideMask, mask >= 256);
            }
            None => counts.add(SizeFeature::PredicateCall, true),
        }
        match arguments[0].kind {
            ExprKind::FeatureValue { feature, .. } => {
                self.count_load(feature, arguments[0].ty, SizeFeature::ArgumentLoad, counts);
            }
            _ => self.count_condition(module, &arguments[0], counts),
        }
    }

    fn count_inlined_body(
        &mut self,
        module: &Module,
        callee: &Function,
        counts: &mut FeatureCounts,
    ) {
        for expr in callee.body.statements.iter().flat_map(Stmt::expressions) {
            self.count_inlined_expr(module, expr, counts);
        }
    }

    /// Counts the operations on a float's bits. Those on the right of a comparison are folded,
    /// because the threshold is a constant.
    fn count_inlined_expr(&mut self, module: &Module, expr: &Expr, counts: &mut FeatureCounts) {
        let mut operands = expr.operands();
        let is_wide = operands.first().is_some_and(|operand| operand.ty.bit_width() == 64);
        match expr.kind {
            ExprKind::FpuSelect(_) => operands = &operands[1..],
            ExprKind::Binary(operator, _) if operator.is_logical() => {
                counts.add(SizeFeature::BranchLogicalFloat, true);
            }
            ExprKind::Binary(operator, _) => {
                operands = &operands[..1];
                let feature = match (operator.is_comparison(), is_wide) {
                    (true, false) => SizeFeature::BranchCompareFloat,
                    (true, true) => SizeFeature::BranchCompareDouble,
                    (false, false) => SizeFeature::BranchArithmetic,
                    (false, true) => SizeFeature::BranchArithmetic64,
                };
                counts.add(feature, true);
            }
            ExprKind::Call { function, .. }
                if module.function(function).inlining == Inlining::Always =>
            {
                self.count_inlined_body(module, module.function(function), counts);
            }
            ExprKind::Call { function, .. } => self.callees.push(function),
            _ => {}
        }
        for operand in operands {
            self.count_inlined_expr(module, operand, counts);
        }
    }

    fn count_load(
        &mut self,
        feature: usize,
        ty: ScalarType,
        load: SizeFeature,
        counts: &mut FeatureCounts,
    ) {
        if self.loaded_features.contains(&feature) {
            return;
        }
        self.loaded_features.push(feature);
        counts.add(load, true);
        counts.add(SizeFeature::LoadFar, feature >= 32);
        counts.add(SizeFeature::LoadDistant, feature * ty.byte_size() >= DISTANT_BYTE_OFFSET);
    }

    fn count_threshold(&mut self, bits: u64, ty: ScalarType, counts: &mut FeatureCounts) {
        if ty.is_float() {
            counts.add(SizeFeature::NewFloatThreshold, self.seen_thresholds.insert(bits));
            return counts.add(SizeFeature::LongFloatThreshold, bits.trailing_zeros() < 16);
        }
        let feature = match ty.decode_integer(bits) {
            0..256 => return,
            -256..0 => return counts.add(SizeFeature::NegativeThreshold, true),
            -2048..-256 | 256..2048 => SizeFeature::MediumThreshold,
            2048..65536 => SizeFeature::ShortThreshold,
            _ => SizeFeature::WideThreshold,
        };
        counts.add(feature, true);
        counts.add(SizeFeature::NewThreshold, self.seen_thresholds.insert(bits));
    }
}
