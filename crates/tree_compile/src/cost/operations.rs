//! Counts the IR operations that `predict_row` can reach, by their kind and type.

use super::decision_function::{DecisionCounter, is_decision_function};
use super::features::{FeatureCounts, SizeFeature as Feature};
use crate::ir::{
    Array, ArrayInitializer, ArrayStorage, BinaryOp, Expr, ExprKind, Function, Inlining, Module,
    ScalarType, Stmt, TableData, TableId, UnaryOp,
};

/// Compilers may unroll a loop with at most this many iterations.
const MAX_UNROLLED_ITERATIONS: u64 = 16;

/// Adds the features of `predict_row` to `counts`, and returns the size of the tables that it
/// reads.
pub(super) fn count_operations(module: &Module, counts: &mut FeatureCounts) -> usize {
    counts.set(Feature::Intercept);
    let mut counter = OperationCounter {
        module,
        counts,
        call_counts: vec![0; module.functions.len()],
        is_table_used: vec![false; module.tables.len()],
        copy_count: 1,
    };
    counter.call_counts[module.entry_points.predict.0] = 1;
    let mut decision_counter = DecisionCounter::default();
    // Callers follow their callees, so in reverse order all calls of a function are known before
    // it.
    for (index, (_, function)) in module.functions.iter().enumerate().rev() {
        let call_count = counter.call_counts[index];
        if call_count == 0 {
            continue;
        }
        if is_decision_function(function) {
            counter.counts.add(Feature::DecisionFunction, true);
            let is_inlined = function.inlining == Inlining::Default;
            counter.counts.add(Feature::DecisionCall, if is_inlined { 0 } else { call_count });
            decision_counter.count_function(module, function, counter.counts);
            decision_counter
                .callees
                .drain(..)
                .for_each(|callee| counter.call_counts[callee.0] += 1);
        } else {
            counter.count_function(function, call_count);
        }
    }
    let tables = module.tables.iter().zip(counter.is_table_used);
    tables.filter(|&(_, is_used)| is_used).map(|(table, _)| table.byte_size()).sum()
}

struct OperationCounter<'a> {
    module: &'a Module,
    counts: &'a mut FeatureCounts,
    /// The number of call sites of each function, after inlining.
    call_counts: Vec<usize>,
    is_table_used: Vec<bool>,
    /// How many times the current function's body is inlined.
    copy_count: usize,
}

impl OperationCounter<'_> {
    fn add(&mut self, feature: Feature) {
        self.counts.add(feature, self.copy_count);
    }

    /// Adds one of `features`, which are for up to 16 bits or an index, for 32 bits, and for 64
    /// bits.
    fn add_by_width(&mut self, ty: ScalarType, features: [Feature; 3]) {
        self.add(match ty {
            ScalarType::I64 | ScalarType::U64 => features[2],
            ScalarType::I32 | ScalarType::U32 => features[1],
            _ => features[0],
        });
    }

    fn count_function(&mut self, function: &Function, call_count: usize) {
        self.copy_count = 1;
        match function.inlining {
            Inlining::Always => self.copy_count = call_count,
            Inlining::Hint | Inlining::Default if call_count == 1 => {
                self.add(Feature::InlinedFunction);
            }
            Inlining::Hint | Inlining::Default => {
                self.add(Feature::SharedFunction);
                self.counts.add(Feature::SharedCall, call_count);
            }
            Inlining::NeverInFirmware | Inlining::Never => {
                self.add(Feature::Function);
                self.counts.add(Feature::Call, call_count);
            }
        }
        function.body.statements.iter().for_each(|statement| self.count_statement(statement));
    }

    fn count_statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Assign { target, operator: Some(operator), value } => {
                self.count_binary(*operator, target.ty, value);
            }
            Stmt::LetMatch { cases, .. } => self.counts.add(Feature::MatchCase, cases.len()),
            Stmt::LetArray { array, initializer } => self.count_array(*array, initializer),
            Stmt::If { then_block, .. } => {
                let returns = matches!(then_block.statements[..], [Stmt::Return(_)]);
                self.add(if returns { Feature::EarlyReturn } else { Feature::If });
            }
            Stmt::IfInBounds { .. } => self.add(Feature::BoundsGuard),
            Stmt::For { end, .. } => match self.module.evaluate_constant(end) {
                Some(1) => {}
                Some(count @ ..=MAX_UNROLLED_ITERATIONS) => {
                    self.add(Feature::CountedLoop);
                    self.counts.add(Feature::ShortLoopIteration, count as usize);
                }
                _ => self.add(Feature::CountedLoop),
            },
            Stmt::While { .. } | Stmt::Loop(_) => self.add(Feature::UnboundedLoop),
            Stmt::Call(_) => self.add(Feature::CallWithOutput),
            _ => {}
        }
        statement.expressions().for_each(|expr| self.count_expr(expr));
        statement.children().for_each(|child| self.count_statement(child));
    }

    fn count_array(&mut self, array: Array, initializer: &ArrayInitializer) {
        let ArrayInitializer::Elements(elements) = initializer else { return };
        self.counts.add(Feature::ArrayInitializerElement, elements.len());
        let is_zeroed = elements.iter().all(|element| element.as_literal() == Some(0));
        self.counts.add(Feature::ZeroedArray, is_zeroed && array.byte_size() > 8);
        let large_array =
            if is_zeroed { Feature::LargeZeroedArray } else { Feature::LargeConstantArray };
        self.counts.add(large_array, array.byte_size() > 32);
    }

    fn count_expr(&mut self, expr: &Expr) {
        match &expr.kind {
            &ExprKind::Literal(bits) if !expr.ty.is_float() => match expr.ty.decode_integer(bits) {
                0..256 => {}
                -2048..2048 => self.add(Feature::MediumConstant),
                _ => self.add(Feature::WideConstant),
            },
            ExprKind::Element { array, index } => self.add(match index.as_literal() {
                None => Feature::IndexedElement,
                Some(_) if array.storage == ArrayStorage::Local && array.length.count == 1 => {
                    Feature::ConstantElement
                }
                Some(_) => Feature::StoredElement,
            }),
            ExprKind::FeatureValue { .. } => self.add(Feature::StoredElement),
            ExprKind::ArrayArgument { passing: ArrayStorage::Copied, .. } => {
                self.counts.set(Feature::ArrayCopy);
            }
            ExprKind::GuardedIndex { .. } => self.add(Feature::BoundsGuard),
            &ExprKind::Load { table, .. } => self.count_load(table),
            ExprKind::Unary(operator, operand) => self.count_unary(*operator, operand.ty, expr.ty),
            ExprKind::Binary(operator, operands) => {
                self.count_binary(*operator, operands[0].ty, &operands[1]);
            }
            ExprKind::Select(_) => self.add(Feature::Select),
            ExprKind::Call { function, .. } => self.call_counts[function.0] += self.copy_count,
            _ => {}
        }
        expr.operands().iter().for_each(|operand| self.count_expr(operand));
    }

    fn count_load(&mut self, table: TableId) {
        self.is_table_used[table.0] = true;
        self.add(Feature::TableLoad);
        if let TableData::Packed { element_size, stride, .. } = self.module.tables[table.0].data {
            self.counts.add(Feature::TableLoadByte, element_size * self.copy_count);
            self.counts.add(Feature::OddStrideLoad, !stride.is_power_of_two());
        }
    }

    fn count_unary(&mut self, operator: UnaryOp, source_type: ScalarType, result_type: ScalarType) {
        match (operator, source_type, result_type) {
            (UnaryOp::Bitcast, ..) => self.add(Feature::Bitcast),
            (UnaryOp::Convert, _, ScalarType::Class) => self.add(Feature::ClassConversion),
            (UnaryOp::Convert, ScalarType::F32, _) => {
                self.counts.set(Feature::FloatToDoubleRoutine);
            }
            (UnaryOp::Convert, _, ScalarType::F32) => {
                self.counts.set(Feature::IntegerToFloatRoutine);
            }
            (UnaryOp::Convert, _, ScalarType::F64) => {
                self.counts.set(Feature::IntegerToDoubleRoutine);
            }
            (UnaryOp::Convert, ..) if source_type.bit_width() < result_type.bit_width() => {
                self.add(Feature::Extension);
            }
            _ => {}
        }
    }

    fn count_binary(&mut self, operator: BinaryOp, ty: ScalarType, right: &Expr) {
        if ty.is_float() {
            return self.count_float_operation(operator, ty == ScalarType::F64);
        }
        let features = match operator {
            BinaryOp::And | BinaryOp::Or => return self.add(Feature::Logical),
            BinaryOp::Mul | BinaryOp::MulUnfused => return self.add(Feature::Multiply),
            BinaryOp::Add | BinaryOp::Sub => {
                [Feature::Arithmetic16, Feature::Arithmetic32, Feature::Arithmetic64]
            }
            // Every divisor is a power of two.
            BinaryOp::BitAnd | BinaryOp::BitOr | BinaryOp::BitXor | BinaryOp::Rem => {
                [Feature::Bitwise16, Feature::Bitwise32, Feature::Bitwise64]
            }
            BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Div if right.as_literal().is_some() => {
                [Feature::ConstantShift16, Feature::ConstantShift32, Feature::ConstantShift64]
            }
            BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Div => {
                [Feature::VariableShift16, Feature::VariableShift32, Feature::VariableShift64]
            }
            _ => [Feature::Compare16, Feature::Compare32, Feature::Compare64],
        };
        self.add_by_width(ty, features);
    }

    fn count_float_operation(&mut self, operator: BinaryOp, is_double: bool) {
        let routines = match operator {
            BinaryOp::Add | BinaryOp::Sub => [Feature::FloatAddRoutine, Feature::DoubleAddRoutine],
            BinaryOp::Mul | BinaryOp::MulUnfused => {
                [Feature::FloatMultiplyRoutine, Feature::DoubleMultiplyRoutine]
            }
            BinaryOp::Div => [Feature::FloatDivideRoutine, Feature::DoubleDivideRoutine],
            _ => [Feature::FloatCompareRoutine, Feature::DoubleCompareRoutine],
        };
        self.counts.set(routines[usize::from(is_double)]);
        self.add(if is_double { Feature::DoubleOperation } else { Feature::FloatOperation });
    }
}
