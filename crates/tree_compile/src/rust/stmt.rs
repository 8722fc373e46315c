//! Prints IR statements as Rust that is valid in a `const fn`.

use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::expr::find_wrapping_method;
use super::printer::{Printer, make_ident, print_type, print_value};
use crate::ir::{
    Array, ArrayInitializer, Barrier, BinaryOp, Block, Expr, Function, Stmt, Variable,
};

/// Prints `name` as a binding, with `mut` if one of `later_statements` writes it.
fn print_binding(name: &str, later_statements: &[Stmt]) -> TokenStream {
    let is_mutable = later_statements.iter().any(|statement| statement.writes(name));
    let mutability = is_mutable.then(|| quote!(mut));
    let name = make_ident(name);
    quote!(#mutability #name)
}

fn print_declaration(
    variable: Variable,
    value: &TokenStream,
    later_statements: &[Stmt],
) -> TokenStream {
    let binding = print_binding(variable.name, later_statements);
    let ty = print_type(variable.ty);
    quote!(let #binding: #ty = #value;)
}

/// Prints a counted loop. A `const fn` cannot use `for`.
fn print_counted_loop(counter: &str, end: &TokenStream, body: &TokenStream) -> TokenStream {
    let counter = make_ident(counter);
    quote! {
        let mut #counter: usize = 0;
        while #counter < #end {
            #body
            #counter += 1;
        }
    }
}

impl Printer<'_> {
    pub(super) fn print_function_body(&self, function: &Function) -> TokenStream {
        let Some(output) = function.output else { return self.print_tail_block(&function.body) };
        if let [statements @ .., Stmt::LetArray { array, initializer }] =
            &function.body.statements[..]
        {
            let statements = self.print_statements(statements, &function.body.statements);
            let result = self.print_array_initializer(*array, initializer);
            return quote!(#statements #result);
        }
        let statements = self.print_block(&function.body);
        let result = make_ident(output.name);
        quote!(#statements #result)
    }

    /// Prints a block at the end of a function, where `return` is implicit.
    fn print_tail_block(&self, block: &Block) -> TokenStream {
        let Some((last, leading)) = block.statements.split_last() else {
            return TokenStream::new();
        };
        let tail = match last {
            Stmt::Return(value) => self.print_expr(value),
            Stmt::If { condition, then_block, else_block } if !else_block.statements.is_empty() => {
                let condition = self.print_expr(condition);
                let then_body = self.print_tail_block(then_block);
                let else_body = self.print_tail_block(else_block);
                let is_chain = matches!(else_block.statements[..], [Stmt::If { .. }]);
                let else_branch = if is_chain { else_body } else { quote!({ #else_body }) };
                quote!(if #condition { #then_body } else #else_branch)
            }
            _ => self.print_statement(last, &[]),
        };
        if leading.is_empty() {
            return tail;
        }
        let leading = self.print_statements(leading, &block.statements);
        quote!(#leading #tail)
    }

    fn print_block(&self, block: &Block) -> TokenStream {
        self.print_statements(&block.statements, &block.statements)
    }

    /// Prints `statements`, which are a prefix of `block`.
    fn print_statements(&self, statements: &[Stmt], block: &[Stmt]) -> TokenStream {
        (statements.iter().enumerate())
            .map(|(index, statement)| self.print_statement(statement, &block[index + 1..]))
            .collect()
    }

    fn print_statement(&self, statement: &Stmt, later_statements: &[Stmt]) -> TokenStream {
        match statement {
            Stmt::Let { variable, value, barrier } => {
                let value = self.print_expr(value);
                let value = match barrier {
                    Barrier::Opaque => quote!(::core::hint::black_box(#value)),
                    Barrier::None | Barrier::Rounding => value,
                };
                print_declaration(*variable, &value, later_statements)
            }
            Stmt::LetMatch { variable, scrutinee, cases, default } => {
                let scrutinee = self.print_expr(scrutinee);
                let patterns = cases.iter().map(|&(pattern, _)| Literal::u32_unsuffixed(pattern));
                let values = cases.iter().map(|(_, value)| self.print_expr(value));
                let default = self.print_expr(default);
                let value = quote!(match #scrutinee { #(#patterns => #values,)* _ => #default });
                print_declaration(*variable, &value, later_statements)
            }
            Stmt::LetArray { array, initializer } => {
                let binding = print_binding(array.name, later_statements);
                let ty = self.print_array_type(*array);
                let value = self.print_array_initializer(*array, initializer);
                quote!(let #binding: #ty = #value;)
            }
            Stmt::Assign { target, operator, value } => {
                self.print_assignment(target, *operator, value)
            }
            Stmt::If { condition, then_block, else_block } => {
                let condition = self.print_expr(condition);
                let then_body = self.print_block(then_block);
                let else_body = self.print_block(else_block);
                let else_branch = (!else_body.is_empty()).then(|| quote!(else { #else_body }));
                quote!(if #condition { #then_body } #else_branch)
            }
            Stmt::IfInBounds { index, length, body } => {
                let index = make_ident(index.name);
                let length = self.print_constant_name(length.constant);
                let body = self.print_block(body);
                quote!(if #index < #length { #body })
            }
            Stmt::For { counter, end, body } => {
                print_counted_loop(counter.name, &self.print_expr(end), &self.print_block(body))
            }
            Stmt::While { condition, body } => {
                let condition = self.print_expr(condition);
                let body = self.print_block(body);
                quote!(while #condition { #body })
            }
            Stmt::Loop(body) => {
                let body = self.print_block(body);
                quote!(loop { #body })
            }
            // Rust allows shadowing, so the scope needs no braces.
            Stmt::Scope(body) => self.print_block(body),
            Stmt::Call(call) => {
                let call = self.print_expr(call);
                quote!(#call;)
            }
            Stmt::Return(value) => {
                let value = self.print_expr(value);
                quote!(return #value;)
            }
            Stmt::VectorAnd { target, table, row } => {
                let load_row = self.print_table_name(*table);
                let row = self.print_expr(row);
                let name = make_ident(target.name);
                let ty = print_type(target.element_type);
                let body = quote!(#name[column] &= #ty::from_le_bytes(operands[column]););
                let and_loop =
                    print_counted_loop("column", &self.print_expr(&target.length.into()), &body);
                quote!(let operands = #load_row(#row); #and_loop)
            }
            Stmt::CheckFloatOptions => TokenStream::new(),
        }
    }

    fn print_assignment(
        &self,
        target: &Expr,
        operator: Option<BinaryOp>,
        value: &Expr,
    ) -> TokenStream {
        let wrapping_method =
            operator.and_then(|operator| find_wrapping_method(operator, target.ty));
        let target = self.print_expr(target);
        let value = self.print_expr(value);
        match (operator, wrapping_method) {
            (None, _) => quote!(#target = #value;),
            (_, Some(method)) => quote!(#target = #target.#method(#value);),
            (Some(BinaryOp::Add), _) => quote!(#target += #value;),
            (Some(BinaryOp::Div), _) => quote!(#target /= #value;),
            (Some(BinaryOp::BitAnd), _) => quote!(#target &= #value;),
            (Some(operator), _) => unreachable!("{operator:?} has no compound assignment"),
        }
    }

    fn print_array_initializer(&self, array: Array, initializer: &ArrayInitializer) -> TokenStream {
        let length = self.print_constant_name(array.length.constant);
        match initializer {
            ArrayInitializer::Uninitialized => {
                let zero = print_value(0.0, array.element_type);
                quote!([#zero; #length])
            }
            ArrayInitializer::Repeat(value) => {
                let value = self.print_expr(value);
                quote!([#value; #length])
            }
            ArrayInitializer::Elements(elements) => {
                let elements = elements.iter().map(|element| self.print_expr(element));
                quote!([#(#elements),*])
            }
            ArrayInitializer::Call(call) => self.print_expr(call),
        }
    }
}
