//! Traversals of the IR: uses and writes of variables, dead-code elimination, and reachability.

use super::expr::{Expr, ExprKind};
use super::module::Module;
use super::stmt::{ArrayInitializer, Block, Stmt};
use super::types::{ArrayStorage, ScalarType};

impl Expr {
    /// Whether `predicate` holds for this expression or a subexpression.
    fn contains(&self, predicate: &mut impl FnMut(&Self) -> bool) -> bool {
        predicate(self) || self.operands().iter().any(|operand| operand.contains(predicate))
    }

    /// The variable or array that this expression names directly.
    fn variable_name(&self) -> Option<&'static str> {
        match self.kind {
            ExprKind::Variable(name) | ExprKind::FeatureValue { row: name, .. } => Some(name),
            ExprKind::ArrayArgument { array, .. } | ExprKind::Element { array, .. } => {
                Some(array.name)
            }
            ExprKind::GuardedIndex { index, .. } => Some(index.name),
            _ => None,
        }
    }
}

impl Stmt {
    /// The expressions of this statement, without those in its blocks.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let mut operands = [None; 2];
        let mut elements: &[Expr] = &[];
        let mut match_cases: &[(u32, Expr)] = &[];
        match self {
            Self::Let { value: expr, .. }
            | Self::If { condition: expr, .. }
            | Self::For { end: expr, .. }
            | Self::While { condition: expr, .. }
            | Self::Call(expr)
            | Self::Return(expr)
            | Self::VectorAnd { row: expr, .. } => operands[0] = Some(expr),
            Self::Assign { target, value, .. } => operands = [Some(target), Some(value)],
            Self::LetMatch { scrutinee, cases, default, .. } => {
                operands = [Some(scrutinee), Some(default)];
                match_cases = cases;
            }
            Self::LetArray { initializer, .. } => match initializer {
                ArrayInitializer::Uninitialized => {}
                ArrayInitializer::Elements(values) => elements = values,
                ArrayInitializer::Repeat(expr) | ArrayInitializer::Call(expr) => {
                    operands[0] = Some(expr);
                }
            },
            Self::IfInBounds { .. } | Self::Loop(_) | Self::Scope(_) | Self::CheckFloatOptions => {}
        }
        let case_values = match_cases.iter().map(|(_, value)| value);
        operands.into_iter().flatten().chain(elements).chain(case_values)
    }

    /// The statements that are nested directly in this one.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let [first, second]: [&[Self]; 2] = match self {
            Self::If { then_block, else_block, .. } => {
                [&then_block.statements, &else_block.statements]
            }
            Self::IfInBounds { body, .. }
            | Self::For { body, .. }
            | Self::While { body, .. }
            | Self::Loop(body)
            | Self::Scope(body) => [&body.statements, &[]],
            _ => [&[], &[]],
        };
        first.iter().chain(second)
    }

    /// Whether `predicate` holds for this statement or a nested one.
    fn contains(&self, predicate: &mut impl FnMut(&Self) -> bool) -> bool {
        predicate(self) || self.children().any(|child| child.contains(predicate))
    }

    /// Whether this statement or a nested one mentions the variable or array `name`.
    pub fn uses(&self, name: &str) -> bool {
        let mut is_use = |expr: &Expr| expr.variable_name() == Some(name);
        self.contains(&mut |statement| {
            statement.expressions().any(|expr| expr.contains(&mut is_use))
        })
    }

    /// Whether this statement or a nested one may write the variable or array `name`.
    pub fn writes(&self, name: &str) -> bool {
        let is_mutable_argument = |argument: &Expr| {
            matches!(
                argument.kind,
                ExprKind::ArrayArgument { passing: ArrayStorage::MutablyBorrowed, .. }
            ) && argument.variable_name() == Some(name)
        };
        self.contains(&mut |statement| match statement {
            Self::Assign { target, .. } => target.variable_name() == Some(name),
            Self::VectorAnd { target, .. } => target.name == name,
            Self::Call(call) => call.operands().iter().any(is_mutable_argument),
            _ => false,
        })
    }
}

impl Block {
    pub fn uses(&self, name: &str) -> bool {
        self.statements.iter().any(|statement| statement.uses(name))
    }

    /// Whether every path through the block ends in a `Return`.
    #[cfg(feature = "files")]
    pub fn always_returns(&self) -> bool {
        match self.statements.last() {
            Some(Stmt::Return(_)) => true,
            Some(Stmt::If { then_block, else_block, .. }) => {
                then_block.always_returns() && else_block.always_returns()
            }
            _ => false,
        }
    }

    /// Returns the type of the first `Return`.
    pub(super) fn find_return_type(&self) -> Option<ScalarType> {
        let mut return_type = None;
        let mut record_return = |statement: &Stmt| {
            if let Stmt::Return(value) = statement {
                return_type = Some(value.ty);
            }
            return_type.is_some()
        };
        self.statements.iter().any(|statement| statement.contains(&mut record_return));
        return_type
    }

    /// Removes this block's declarations of scalars that are never used. Constant folding leaves
    /// those behind, and compilers warn about them.
    pub fn remove_unused_variables(&mut self) {
        for index in (0..self.statements.len()).rev() {
            if let Stmt::Let { variable, .. } = self.statements[index]
                && !self.statements[index + 1..].iter().any(|later| later.uses(variable.name))
            {
                self.statements.remove(index);
            }
        }
    }
}

/// Which items of a module its public interface needs. Each vector is indexed by the item's ID.
pub(crate) struct Reachability {
    pub functions: Vec<bool>,
    pub tables: Vec<bool>,
}

impl Reachability {
    fn mark_expr(&mut self, expr: &Expr) {
        match expr.kind {
            ExprKind::Call { function, .. } => self.functions[function.0] = true,
            ExprKind::Load { table, .. } => self.tables[table.0] = true,
            _ => {}
        }
        expr.operands().iter().for_each(|operand| self.mark_expr(operand));
    }

    fn mark_statement(&mut self, statement: &Stmt) {
        if let Stmt::VectorAnd { table, .. } = statement {
            self.tables[table.0] = true;
        }
        statement.expressions().for_each(|expr| self.mark_expr(expr));
        statement.children().for_each(|child| self.mark_statement(child));
    }
}

impl Module {
    pub fn find_reachable_items(&self) -> Reachability {
        let mut reachability = Reachability {
            functions: vec![false; self.functions.len()],
            tables: vec![false; self.tables.len()],
        };
        self.entry_points.iter().for_each(|id| reachability.functions[id.0] = true);
        self.field_values.iter().for_each(|value| reachability.mark_expr(value));
        // Callers follow their callees, so one backward pass suffices.
        for (index, (_, function)) in self.functions.iter().enumerate().rev() {
            if reachability.functions[index] {
                for statement in &function.body.statements {
                    reachability.mark_statement(statement);
                }
            }
        }
        reachability
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::{BinaryOp, Operand, Variable};

    #[test]
    fn unused_variables_are_removed_transitively() {
        let parameter = Variable::new("parameter", ScalarType::U32);
        let mut block = Block::default();
        let used = block.declare("used", parameter + 1);
        let first_unused = block.declare("first_unused", parameter + 2);
        block.declare("second_unused", first_unused + used);
        block.push_if(parameter.gt(3), |body| body.push_return(used));
        block.remove_unused_variables();
        assert_eq!(block.statements.len(), 2);
        assert!(block.uses("used") && !block.uses("first_unused"));
    }

    #[test]
    fn writes_are_found_in_nested_blocks() {
        let total = Variable::new("total", ScalarType::Index);
        let mut block = Block::default();
        block.push_for("index", Expr::from_index(3), |body, index| {
            body.update(total, BinaryOp::Add, index);
        });
        assert!(block.statements[0].writes("total"));
        assert!(!block.statements[0].writes("index"));
    }
}
