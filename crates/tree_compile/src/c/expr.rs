//! Prints IR expressions as C.
//!
//! C promotes 8-bit and 16-bit operands to `int`, whose width is 16 or 32 bits. An operation that
//! could then produce extra bits is cast back to its type at once. Other narrow results are cast
//! only where they are stored, to satisfy `-Wconversion`.

use super::printer::{Printer, SupportItem, get_type_name};
use crate::ir::{BinaryOp, Expr, ExprKind, ScalarType, TableData, TableId, UnaryOp};

/// Whether C promotes operands of this type to `int`.
pub(super) fn is_promoted(ty: ScalarType) -> bool {
    matches!(ty, ScalarType::I8 | ScalarType::U8 | ScalarType::I16 | ScalarType::U16)
}

/// Whether the promoted result of `operator` can differ from the result in `ty`.
fn needs_truncation(operator: BinaryOp, ty: ScalarType) -> bool {
    is_promoted(ty)
        && matches!(operator, BinaryOp::Add | BinaryOp::Sub | BinaryOp::Mul | BinaryOp::Shl)
}

/// The operator that the text of `expr` has outermost, if it is an infix operator.
fn find_infix_operator(expr: &Expr) -> Option<BinaryOp> {
    match &expr.kind {
        ExprKind::FpuSelect(operands) => find_infix_operator(&operands[1]),
        &ExprKind::Binary(operator, _) => (operator != BinaryOp::MulUnfused
            && !needs_truncation(operator, expr.ty))
        .then_some(operator),
        _ => None,
    }
}

/// Whether `expr` needs parentheses after a prefix operator.
fn is_compound(expr: &Expr) -> bool {
    find_infix_operator(expr).is_some() || matches!(expr.kind, ExprKind::Select(_))
}

pub(super) fn get_operator_symbol(operator: BinaryOp) -> &'static str {
    match operator {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul | BinaryOp::MulUnfused => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem => "%",
        BinaryOp::Shl => "<<",
        BinaryOp::Shr => ">>",
        BinaryOp::BitAnd => "&",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
        BinaryOp::And => "&&",
        BinaryOp::Or => "||",
        BinaryOp::Eq => "==",
        BinaryOp::Ne => "!=",
        BinaryOp::Lt => "<",
        BinaryOp::Le => "<=",
        BinaryOp::Gt => ">",
        BinaryOp::Ge => ">=",
    }
}

impl Printer<'_> {
    /// Formats `expr` as a value that is assigned, passed or returned.
    pub(super) fn format_stored(&self, expr: &Expr) -> String {
        if is_promoted(expr.ty) && is_compound(expr) {
            self.format_cast(expr, expr.ty)
        } else {
            self.format_expr(expr)
        }
    }

    pub(super) fn format_expr(&self, expr: &Expr) -> String {
        match &expr.kind {
            &ExprKind::Literal(bits) => self.format_value(bits, expr.ty, false),
            &ExprKind::Constant(id) => self.format_constant_name(id),
            &ExprKind::Variable(name) => name.into(),
            ExprKind::ArrayArgument { array, .. } => array.name.into(),
            ExprKind::Element { array, index } => {
                format!("{}[{}]", array.name, self.format_expr(index))
            }
            &ExprKind::FeatureValue { row, feature } => {
                format!("{row}[{}_{}]", self.upper_prefix, self.idents.indices[feature])
            }
            &ExprKind::NumericField(feature) => format!("input->{}", self.idents.fields[feature]),
            &ExprKind::CategoryField(feature) => {
                format!("({})input->{}", get_type_name(expr.ty), self.idents.fields[feature])
            }
            ExprKind::GuardedIndex { index, .. } => index.name.into(),
            ExprKind::Load { table, indices } => self.format_load(*table, indices),
            ExprKind::Unary(operator, operand) => self.format_unary(*operator, operand, expr.ty),
            ExprKind::Binary(operator, operands) => self.format_binary(*operator, operands),
            ExprKind::Select(operands) => {
                let [condition, if_true, if_false] = &**operands;
                let [condition, if_true] = [condition, if_true].map(|operand| {
                    self.format_parenthesized(operand, matches!(operand.kind, ExprKind::Select(_)))
                });
                format!("{condition} ? {if_true} : {}", self.format_expr(if_false))
            }
            ExprKind::FpuSelect(operands) => self.format_expr(&operands[1]),
            ExprKind::Call { .. } => self.format_call(expr, None),
        }
    }

    /// Formats a call. A function that outputs an array takes `output_name` as its last argument.
    pub(super) fn format_call(&self, call: &Expr, output_name: Option<&str>) -> String {
        let ExprKind::Call { function, arguments } = &call.kind else {
            unreachable!("{call:?} is not a call")
        };
        let mut arguments: Vec<String> =
            arguments.iter().map(|argument| self.format_stored(argument)).collect();
        arguments.extend(output_name.map(str::to_owned));
        format!("{}({})", self.format_function_name(*function), arguments.join(", "))
    }

    /// Formats the name of the array or the function through which a table is read.
    pub(super) fn format_table_name(&self, id: TableId) -> String {
        let table = &self.module.tables[id.0];
        match table.data {
            TableData::Packed { .. } => format!("{}_load_{}", self.prefix, table.name),
            _ => format!("{}_{}", self.prefix, table.name),
        }
    }

    fn format_load(&self, table: TableId, indices: &[Expr]) -> String {
        let name = self.format_table_name(table);
        let row = self.format_expr(&indices[0]);
        match indices.get(1) {
            Some(column) => format!("{name}[{row}][{}]", self.format_expr(column)),
            None => format!("{name}({row})"),
        }
    }

    fn format_parenthesized(&self, expr: &Expr, needs_parentheses: bool) -> String {
        let text = self.format_expr(expr);
        if needs_parentheses { format!("({text})") } else { text }
    }

    fn format_cast(&self, operand: &Expr, ty: ScalarType) -> String {
        format!(
            "({}){}",
            get_type_name(ty),
            self.format_parenthesized(operand, is_compound(operand))
        )
    }

    fn format_unary(&self, operator: UnaryOp, operand: &Expr, ty: ScalarType) -> String {
        let support_item = match operator {
            UnaryOp::Convert => return self.format_cast(operand, ty),
            UnaryOp::Not => {
                let operand = self.format_parenthesized(operand, is_compound(operand));
                return match ty {
                    ScalarType::Bool => format!("!{operand}"),
                    _ if is_promoted(ty) => format!("({})~{operand}", get_type_name(ty)),
                    _ => format!("~{operand}"),
                };
            }
            UnaryOp::Bitcast => {
                SupportItem::Bitcast { is_double: ty.bit_width() == 64, is_to_float: ty.is_float() }
            }
            UnaryOp::CountTrailingZeros => SupportItem::CountTrailingZeros,
        };
        format!("{}({})", self.use_support(support_item), self.format_expr(operand))
    }

    fn format_binary(&self, operator: BinaryOp, [left, right]: &[Expr; 2]) -> String {
        if operator == BinaryOp::MulUnfused {
            let name =
                self.use_support(SupportItem::MulUnfused { is_double: left.ty == ScalarType::F64 });
            return format!("{name}({}, {})", self.format_expr(left), self.format_expr(right));
        }
        let format_operand = |operand: &Expr, is_left: bool| match operand.kind {
            // A literal could be a 16-bit `int`, which is too narrow for the shift.
            ExprKind::Literal(_) if is_left && operator.is_shift() => {
                self.format_cast(operand, operand.ty)
            }
            ExprKind::Literal(bits) => self.format_value(bits, operand.ty, operator.is_bitwise()),
            ExprKind::Select(_) => self.format_parenthesized(operand, true),
            _ => {
                let needs_parentheses = find_infix_operator(operand)
                    .is_some_and(|inner| operator.needs_parentheses(inner, is_left));
                self.format_parenthesized(operand, needs_parentheses)
            }
        };
        let symbol = get_operator_symbol(operator);
        let text =
            format!("{} {symbol} {}", format_operand(left, true), format_operand(right, false));
        if needs_truncation(operator, left.ty) {
            format!("({})({text})", get_type_name(left.ty))
        } else {
            text
        }
    }
}
