//! Prints IR statements as C.

use std::fmt::{self, Write};

use super::expr::{get_operator_symbol, is_promoted};
use super::printer::{Printer, SupportItem, get_type_name};
use crate::ir::{
    Array, ArrayInitializer, ArrayStorage, Barrier, BinaryOp, Block, Expr, Function, Stmt, TableId,
    Variable,
};

/// A match with more cases than this is a `switch`. A smaller one is a chain of `if`s, because a
/// `switch` may become a lookup table, which on an AVR takes RAM.
const MAX_CHAINED_CASES: usize = 8;
const VECTOR_BYTES: usize = 16;
/// The parameter that points to the original of an array that is passed by value.
pub(super) const COPY_SOURCE: &str = "source";

/// Writes the body of one function.
pub(super) struct BodyWriter<'a> {
    printer: &'a Printer<'a>,
    out: &'a mut String,
    /// The array that is a parameter in C, although the IR declares it as a local.
    output: Option<Array>,
    depth: usize,
}

impl<'a> BodyWriter<'a> {
    pub fn write_body(
        printer: &'a Printer,
        out: &'a mut String,
        function: &Function,
    ) -> fmt::Result {
        let mut writer = Self { printer, out, output: function.output, depth: 1 };
        for parameter in &function.parameters {
            if !function.body.uses(parameter.name()) {
                writer.write_line(format_args!("(void){};", parameter.name()))?;
            }
        }
        if let Some(Array { name, length, storage: ArrayStorage::Copied, .. }) = function.output {
            let loop_header =
                format_loop_header("element", &printer.format_constant_name(length.constant));
            writer.write_line(format_args!(
                "{loop_header} {name}[element] = {COPY_SOURCE}[element];"
            ))?;
        }
        writer.write_block(&function.body)
    }

    fn write_line(&mut self, line: fmt::Arguments) -> fmt::Result {
        writeln!(self.out, "{:width$}{line}", "", width = 4 * self.depth)
    }

    fn write_block(&mut self, block: &Block) -> fmt::Result {
        (block.statements.iter().enumerate()).try_for_each(|(index, statement)| {
            self.write_statement(statement, &block.statements[index + 1..])
        })
    }

    /// Writes `header`, which ends in a space unless it is empty, and then `block` in braces.
    fn write_nested(&mut self, header: fmt::Arguments, block: &Block) -> fmt::Result {
        self.write_line(format_args!("{header}{{"))?;
        self.depth += 1;
        self.write_block(block)?;
        self.depth -= 1;
        self.write_line(format_args!("}}"))
    }

    fn write_statement(&mut self, statement: &Stmt, later_statements: &[Stmt]) -> fmt::Result {
        let printer = self.printer;
        match statement {
            Stmt::Let { variable: Variable { name, ty }, value, barrier } => {
                let qualifier = match barrier {
                    Barrier::Rounding | Barrier::Opaque => "volatile ",
                    Barrier::None if later_statements.iter().any(|later| later.writes(name)) => "",
                    Barrier::None => "const ",
                };
                let value = printer.format_stored(value);
                self.write_line(format_args!("{qualifier}{} {name} = {value};", get_type_name(*ty)))
            }
            Stmt::LetMatch { variable, scrutinee, cases, default } => {
                self.write_match(*variable, scrutinee, cases, default)
            }
            Stmt::LetArray { array, initializer } => self.write_array(*array, initializer),
            Stmt::Assign { target, operator, value } => {
                self.write_assignment(target, *operator, value)
            }
            Stmt::If { condition, then_block, else_block } => {
                self.write_nested(
                    format_args!("if ({}) ", printer.format_expr(condition)),
                    then_block,
                )?;
                if else_block.statements.is_empty() || then_block.always_returns() {
                    self.write_block(else_block)
                } else {
                    self.write_nested(format_args!("else "), else_block)
                }
            }
            Stmt::IfInBounds { body, .. } => self.write_block(body),
            Stmt::For { counter, end, body } => {
                let header = format_loop_header(counter.name, &printer.format_expr(end));
                self.write_nested(format_args!("{header} "), body)
            }
            Stmt::While { condition, body } => {
                self.write_nested(format_args!("while ({}) ", printer.format_expr(condition)), body)
            }
            Stmt::Loop(body) => self.write_nested(format_args!("for (;;) "), body),
            Stmt::Scope(body) => self.write_nested(format_args!(""), body),
            Stmt::Call(call) => self.write_line(format_args!("{};", printer.format_expr(call))),
            Stmt::Return(value) => {
                self.write_line(format_args!("return {};", printer.format_stored(value)))
            }
            Stmt::VectorAnd { target, table, row } => self.write_vector_and(*target, *table, row),
            Stmt::CheckFloatOptions => {
                self.write_line(format_args!("{}_CHECK_FLOAT_OPTIONS();", printer.upper_prefix))
            }
        }
    }

    fn write_assignment(
        &mut self,
        target: &Expr,
        operator: Option<BinaryOp>,
        value: &Expr,
    ) -> fmt::Result {
        let printer = self.printer;
        let lvalue = printer.format_expr(target);
        match operator {
            None => self.write_line(format_args!("{lvalue} = {};", printer.format_stored(value))),
            Some(BinaryOp::Add) if value.as_literal() == Some(1) && !value.ty.is_float() => {
                self.write_line(format_args!("{lvalue}++;"))
            }
            Some(operator) if is_promoted(target.ty) => self.write_assignment(
                target,
                None,
                &Expr::binary(operator, target.clone(), value.clone()),
            ),
            Some(operator) => {
                let symbol = get_operator_symbol(operator);
                self.write_line(format_args!("{lvalue} {symbol}= {};", printer.format_expr(value)))
            }
        }
    }

    fn write_match(
        &mut self,
        Variable { name, ty }: Variable,
        scrutinee: &Expr,
        cases: &[(u32, Expr)],
        default: &Expr,
    ) -> fmt::Result {
        let printer = self.printer;
        let default = printer.format_stored(default);
        self.write_line(format_args!("{} {name} = {default};", get_type_name(ty)))?;
        if cases.len() <= MAX_CHAINED_CASES {
            for (pattern, value) in cases {
                let pattern = Expr::from_bits((*pattern).into(), scrutinee.ty);
                let is_match =
                    printer.format_expr(&Expr::binary(BinaryOp::Eq, scrutinee.clone(), pattern));
                self.write_line(format_args!(
                    "if ({is_match}) {name} = {};",
                    printer.format_stored(value)
                ))?;
            }
            return Ok(());
        }
        self.write_line(format_args!("switch ({}) {{", printer.format_expr(scrutinee)))?;
        for (pattern, value) in cases {
            let value = printer.format_stored(value);
            self.write_line(format_args!("case {pattern}: {name} = {value}; break;"))?;
        }
        self.write_line(format_args!("default: break;"))?;
        self.write_line(format_args!("}}"))
    }

    /// Elements are assigned one by one, since an initializer list could become a constant in an
    /// AVR's RAM or a call of `memset`.
    fn write_array(&mut self, array: Array, initializer: &ArrayInitializer) -> fmt::Result {
        let printer = self.printer;
        let name = array.name;
        let length = printer.format_constant_name(array.length.constant);
        if self.output != Some(array) {
            let alignment = match array.storage {
                ArrayStorage::AlignedLocal => {
                    format!(" {}", printer.use_support(SupportItem::AlignedMacro))
                }
                _ => String::new(),
            };
            let element_type = get_type_name(array.element_type);
            self.write_line(format_args!("{element_type} {name}[{length}]{alignment};"))?;
        }
        match initializer {
            ArrayInitializer::Uninitialized => Ok(()),
            ArrayInitializer::Elements(elements) => {
                elements.iter().enumerate().try_for_each(|(index, element)| {
                    self.write_line(format_args!(
                        "{name}[{index}] = {};",
                        printer.format_stored(element)
                    ))
                })
            }
            ArrayInitializer::Repeat(value) => {
                let loop_header = format_loop_header("element", &length);
                let value = printer.format_stored(value);
                self.write_line(format_args!("{loop_header} {name}[element] = {value};"))
            }
            ArrayInitializer::Call(call) => {
                self.write_line(format_args!("{};", printer.format_call(call, Some(name))))
            }
        }
    }

    /// The vector operations are unrolled, because gcc does not vectorize the loop at every level
    /// of optimization.
    fn write_vector_and(&mut self, target: Array, table: TableId, row: &Expr) -> fmt::Result {
        let printer = self.printer;
        let name = target.name;
        let element_type = get_type_name(target.element_type);
        let table = printer.format_table_name(table);
        let row = printer.format_expr(row);
        self.write_line(format_args!("const {element_type} *operands = {table}[{row}];"))?;
        writeln!(self.out, "#ifdef __GNUC__")?;
        self.write_line(format_args!(
            "typedef {element_type} vector_type __attribute__((vector_size({VECTOR_BYTES}), may_alias));"
        ))?;
        for index in 0..target.byte_size() / VECTOR_BYTES {
            self.write_line(format_args!(
                "((vector_type *){name})[{index}] &= ((const vector_type *)(const void *)operands)[{index}];"
            ))?;
        }
        writeln!(self.out, "#else")?;
        let loop_header =
            format_loop_header("element", &printer.format_constant_name(target.length.constant));
        self.write_line(format_args!("{loop_header} {name}[element] &= operands[element];"))?;
        writeln!(self.out, "#endif")
    }
}

pub(super) fn format_loop_header(counter: &str, end: &str) -> String {
    format!("for (size_t {counter} = 0; {counter} < {end}; {counter}++)")
}
