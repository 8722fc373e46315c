//! Prints IR expressions as Rust.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::printer::{LiteralStyle, Printer, make_ident, print_number, print_type};
use crate::ir::{
    ArrayStorage, BinaryOp, Expr, ExprKind, Operand, ScalarType, TableData, TableId, UnaryOp,
};

/// The outermost syntax of a printed expression, which decides where it needs parentheses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Syntax {
    /// A name, a call, an index or a nonnegative literal.
    Primary,
    Prefix,
    Cast,
    Infix(BinaryOp),
    If,
}

const TYPED: LiteralStyle = LiteralStyle { has_suffix: true, is_mask: false };

/// Returns the method that performs `operator` on integers. Plain operators would link panic code
/// in a build with overflow checks.
pub(super) fn find_wrapping_method(operator: BinaryOp, ty: ScalarType) -> Option<TokenStream> {
    match operator {
        _ if ty.is_float() => None,
        BinaryOp::Add => Some(quote!(wrapping_add)),
        BinaryOp::Sub => Some(quote!(wrapping_sub)),
        BinaryOp::Mul => Some(quote!(wrapping_mul)),
        _ => None,
    }
}

fn print_operator(operator: BinaryOp) -> TokenStream {
    match operator {
        BinaryOp::Add => quote!(+),
        BinaryOp::Sub => quote!(-),
        BinaryOp::Mul | BinaryOp::MulUnfused => quote!(*),
        BinaryOp::Div => quote!(/),
        BinaryOp::Rem => quote!(%),
        BinaryOp::Shl => quote!(<<),
        BinaryOp::Shr => quote!(>>),
        BinaryOp::BitAnd => quote!(&),
        BinaryOp::BitOr => quote!(|),
        BinaryOp::BitXor => quote!(^),
        BinaryOp::And => quote!(&&),
        BinaryOp::Or => quote!(||),
        BinaryOp::Eq => quote!(==),
        BinaryOp::Ne => quote!(!=),
        BinaryOp::Lt => quote!(<),
        BinaryOp::Le => quote!(<=),
        BinaryOp::Gt => quote!(>),
        BinaryOp::Ge => quote!(>=),
    }
}

fn classify_syntax(expr: &Expr) -> Syntax {
    match expr.kind {
        ExprKind::Literal(bits) => {
            let is_negative = (expr.ty.is_signed() || expr.ty.is_float())
                && bits >> (expr.ty.bit_width() - 1) & 1 == 1;
            if is_negative { Syntax::Prefix } else { Syntax::Primary }
        }
        ExprKind::Unary(UnaryOp::Not, _) => Syntax::Prefix,
        ExprKind::Unary(UnaryOp::Convert, _) if expr.ty != ScalarType::Class => Syntax::Cast,
        ExprKind::CategoryField(_) => Syntax::Cast,
        ExprKind::Unary(UnaryOp::CountTrailingZeros, _) => Syntax::Infix(BinaryOp::Rem),
        ExprKind::Binary(operator, _) if find_wrapping_method(operator, expr.ty).is_none() => {
            Syntax::Infix(operator)
        }
        ExprKind::Select(_) | ExprKind::FpuSelect(_) => Syntax::If,
        _ => Syntax::Primary,
    }
}

fn parenthesize_if(needs_parentheses: bool, tokens: TokenStream) -> TokenStream {
    if needs_parentheses { quote!((#tokens)) } else { tokens }
}

impl Printer<'_> {
    /// Prints `expr` for a context that determines its type.
    pub(super) fn print_expr(&self, expr: &Expr) -> TokenStream {
        self.print_styled(expr, LiteralStyle::default())
    }

    /// `style` applies to a literal that determines the type of `expr`.
    fn print_styled(&self, expr: &Expr, style: LiteralStyle) -> TokenStream {
        match &expr.kind {
            &ExprKind::Literal(bits) => self.print_literal(bits, expr.ty, style),
            &ExprKind::Constant(id) => {
                let name = self.print_constant_name(id);
                quote!(#name)
            }
            ExprKind::Variable(name) => {
                let name = make_ident(name);
                quote!(#name)
            }
            ExprKind::ArrayArgument { array, passing } => {
                let name = make_ident(array.name);
                let is_reference =
                    matches!(array.storage, ArrayStorage::Borrowed | ArrayStorage::MutablyBorrowed);
                let operator = match (passing, is_reference) {
                    (ArrayStorage::Copied, _) => is_reference.then(|| quote!(*)),
                    (_, true) => None,
                    (ArrayStorage::MutablyBorrowed, false) => Some(quote!(&mut)),
                    (_, false) => Some(quote!(&)),
                };
                quote!(#operator #name)
            }
            ExprKind::Element { array, index } => {
                let name = make_ident(array.name);
                let index = self.print_expr(index);
                quote!(#name[#index])
            }
            &ExprKind::FeatureValue { row, feature } => {
                let row = make_ident(row);
                let index = &self.idents.indices[feature];
                quote!(#row[feature::#index])
            }
            &ExprKind::NumericField(feature) => {
                let field = &self.idents.fields[feature];
                quote!(self.#field)
            }
            &ExprKind::CategoryField(feature) => {
                let field = &self.idents.fields[feature];
                let ty = print_type(expr.ty);
                quote!(self.#field as #ty)
            }
            ExprKind::GuardedIndex { index, length } => {
                self.uses_guard_index.set(true);
                let index = make_ident(index.name);
                let length = self.print_constant_name(length.constant);
                quote!(guard_index(#index, #length))
            }
            ExprKind::Load { table, indices } => self.print_load(*table, indices),
            ExprKind::Unary(operator, operand) => self.print_unary(*operator, operand, expr.ty),
            ExprKind::Binary(operator, operands) => self.print_binary(*operator, operands),
            ExprKind::Select(operands) => {
                let [condition, if_true, if_false] = &**operands;
                let condition = self.print_expr(condition);
                let if_true = self.print_styled(if_true, style);
                let is_chain = matches!(if_false.kind, ExprKind::Select(_));
                let if_false = self.print_expr(if_false);
                let else_branch = if is_chain { if_false } else { quote!({ #if_false }) };
                quote!(if #condition { #if_true } else #else_branch)
            }
            ExprKind::FpuSelect(operands) => {
                self.uses_has_fpu.set(true);
                let [by_fpu, by_integers] =
                    operands.each_ref().map(|operand| self.print_expr(operand));
                quote!(if HAS_FPU { #by_fpu } else { #by_integers })
            }
            ExprKind::Call { function, arguments } => {
                let name = &self.function_names[function.0];
                let arguments = arguments.iter().map(|argument| self.print_expr(argument));
                quote!(#name(#(#arguments),*))
            }
        }
    }

    pub(super) fn print_literal(
        &self,
        bits: u64,
        ty: ScalarType,
        style: LiteralStyle,
    ) -> TokenStream {
        match ty {
            ScalarType::Bool if bits == 0 => quote!(false),
            ScalarType::Bool => quote!(true),
            ScalarType::Class => {
                let variant = &self.idents.classes[bits as usize];
                quote!(Class::#variant)
            }
            _ => print_number(bits, ty, style),
        }
    }

    /// Prints `expr` so that a method can be called on it.
    pub(super) fn print_receiver(&self, expr: &Expr) -> TokenStream {
        parenthesize_if(classify_syntax(expr) != Syntax::Primary, self.print_styled(expr, TYPED))
    }

    fn print_load(&self, id: TableId, indices: &[Expr]) -> TokenStream {
        let table = &self.module.tables[id.0];
        let name = self.print_table_name(id);
        let row = self.print_expr(&indices[0]);
        let column = indices.get(1).map(|column| self.print_expr(column));
        let element_type = print_type(table.element_type);
        match table.data {
            TableData::Packed { .. } => quote!(#name(#row)),
            TableData::Aligned { .. } => quote!(#element_type::from_le_bytes(#name(#row)[#column])),
            TableData::Small { .. } => quote!(#name[#row][#column]),
        }
    }

    fn print_unary(&self, operator: UnaryOp, operand: &Expr, ty: ScalarType) -> TokenStream {
        let type_name = print_type(ty);
        let syntax = classify_syntax(operand);
        match operator {
            UnaryOp::Not => {
                let operand = parenthesize_if(syntax != Syntax::Primary, self.print_expr(operand));
                quote!(!#operand)
            }
            UnaryOp::Convert if ty == ScalarType::Class => {
                self.uses_class_from_index.set(true);
                let index = self.print_expr(&operand.clone().convert(ScalarType::Index));
                quote!(class_from_index(#index))
            }
            UnaryOp::Convert => {
                let needs_parentheses = matches!(syntax, Syntax::Infix(_) | Syntax::If);
                let operand = parenthesize_if(needs_parentheses, self.print_styled(operand, TYPED));
                quote!(#operand as #type_name)
            }
            UnaryOp::Bitcast if ty.is_float() => {
                let bits = self.print_expr(operand);
                quote!(#type_name::from_bits(#bits))
            }
            UnaryOp::Bitcast => {
                let float = self.print_receiver(operand);
                quote!(#float.to_bits())
            }
            // The remainder tells the optimizer that the result for 0 does not matter.
            UnaryOp::CountTrailingZeros => {
                let bit_width = Literal::u32_unsuffixed(operand.ty.bit_width());
                let operand = self.print_receiver(operand);
                quote!(#operand.trailing_zeros() as usize % #bit_width)
            }
        }
    }

    fn print_binary(&self, operator: BinaryOp, [left, right]: &[Expr; 2]) -> TokenStream {
        if let Some(method) = find_wrapping_method(operator, left.ty) {
            if operator == BinaryOp::Sub && left.as_literal() == Some(0) {
                let operand = self.print_receiver(right);
                return quote!(#operand.wrapping_neg());
            }
            let receiver = self.print_receiver(left);
            let argument = self.print_expr(right);
            return quote!(#receiver.#method(#argument));
        }
        let print_operand = |operand: &Expr, is_left: bool| {
            let needs_parentheses = match classify_syntax(operand) {
                Syntax::Primary | Syntax::Prefix => false,
                // After a type, `<` would start generic arguments.
                Syntax::Cast => is_left,
                Syntax::Infix(inner) => operator.needs_parentheses(inner, is_left),
                Syntax::If => true,
            };
            let style = LiteralStyle {
                has_suffix: is_left && operator.is_shift(),
                is_mask: operator.is_bitwise(),
            };
            parenthesize_if(needs_parentheses, self.print_styled(operand, style))
        };
        [print_operand(left, true), print_operator(operator), print_operand(right, false)]
            .into_iter()
            .collect()
    }
}
