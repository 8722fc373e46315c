//! The state of the C printer, and the text of names, types, literals and comments.

use std::cell::RefCell;
use std::collections::BTreeSet;

use tree_model::Precision;

use super::idents::Idents;
use crate::comments::quote_text;
use crate::ir::{ConstantId, FunctionId, Module, ScalarType};
use crate::literals::format_literal;
use crate::lower::Program;

/// A macro or a function that implements an IR operation or attribute in C.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SupportItem {
    InlineMacro,
    NoinlineMacro,
    OutlinedMacro,
    AlignedMacro,
    FlashMacros,
    Bitcast { is_double: bool, is_to_float: bool },
    MulUnfused { is_double: bool },
    CountTrailingZeros,
}

pub(super) struct Printer<'a> {
    pub program: &'a Program<'a>,
    pub module: &'a Module,
    /// The prefix of types, functions and private constants.
    pub prefix: &'a str,
    /// The prefix of public constants and macros.
    pub upper_prefix: String,
    pub idents: Idents,
    /// The element type of a row.
    pub value_type: &'static str,
    /// What the code printed so far needs.
    pub support_items: RefCell<BTreeSet<SupportItem>>,
}

impl<'a> Printer<'a> {
    pub fn new(program: &'a Program, module: &'a Module, prefix: &'a str) -> Self {
        Self {
            program,
            module,
            prefix,
            upper_prefix: prefix.to_ascii_uppercase(),
            idents: Idents::new(program.model.schema()),
            value_type: get_type_name(program.encoding.value_type()),
            support_items: RefCell::default(),
        }
    }

    /// Records that the header needs `item`, and returns its name.
    pub fn use_support(&self, item: SupportItem) -> String {
        self.support_items.borrow_mut().insert(item);
        if let SupportItem::Bitcast { .. } = item {
            self.use_support(SupportItem::InlineMacro);
        }
        self.format_support_name(item)
    }

    pub fn format_support_name(&self, item: SupportItem) -> String {
        let Self { prefix, upper_prefix, .. } = self;
        match item {
            SupportItem::InlineMacro => format!("{upper_prefix}_INLINE"),
            SupportItem::NoinlineMacro => format!("{upper_prefix}_NOINLINE"),
            SupportItem::OutlinedMacro => format!("{upper_prefix}_OUTLINED"),
            SupportItem::AlignedMacro => format!("{upper_prefix}_ALIGNED"),
            SupportItem::FlashMacros => format!("{upper_prefix}_FLASH"),
            SupportItem::Bitcast { is_double, is_to_float } => {
                let direction = if is_to_float { "from" } else { "to" };
                format!("{prefix}_{}_{direction}_bits", get_type_name(get_float_type(is_double)))
            }
            SupportItem::MulUnfused { is_double } => {
                format!("{prefix}_multiply_{}", get_type_name(get_float_type(is_double)))
            }
            SupportItem::CountTrailingZeros => format!("{prefix}_count_trailing_zeros"),
        }
    }

    pub fn format_function_name(&self, id: FunctionId) -> String {
        format!("{}_{}", self.prefix, self.module.function_name(id))
    }

    /// Private constants are in lower case, so that they cannot collide with those of categories.
    pub fn format_constant_name(&self, id: ConstantId) -> String {
        let constant = &self.module.constants[id.0];
        let name = format!("{}_{}", self.prefix, constant.name);
        if constant.is_public { name.to_ascii_uppercase() } else { name }
    }

    /// Formats the value with these bits. If `is_mask`, an unsigned integer is in hexadecimal.
    pub fn format_value(&self, bits: u64, ty: ScalarType, is_mask: bool) -> String {
        let suffix = match ty {
            ScalarType::Class => {
                return format!("{}_{}", self.upper_prefix, self.idents.classes[bits as usize]);
            }
            ScalarType::Float(_) if !ty.decode_float(bits).is_some_and(f64::is_finite) => {
                let item =
                    SupportItem::Bitcast { is_double: ty == ScalarType::F64, is_to_float: true };
                return format!("{}({bits:#x}u)", self.use_support(item));
            }
            // Before C99 and C++11, the literal 2147483648 is unsigned where `long` has 32 bits.
            ScalarType::I32 if ty.decode_integer(bits) == i32::MIN.into() => {
                return "(-2147483647 - 1)".into();
            }
            ScalarType::F32 => "f",
            // A 16-bit operand is promoted to `int` on most targets, so small constants stay
            // signed.
            ScalarType::U16 if bits <= 0x7fff => "",
            ScalarType::Index | ScalarType::U16 | ScalarType::U32 | ScalarType::U64 => "u",
            _ => "",
        };
        format_literal(bits, ty, is_mask) + suffix
    }
}

pub(super) fn get_float_type(is_double: bool) -> ScalarType {
    ScalarType::Float(if is_double { Precision::F64 } else { Precision::F32 })
}

pub(crate) fn get_type_name(ty: ScalarType) -> &'static str {
    match ty {
        ScalarType::Unit => "void",
        ScalarType::Bool | ScalarType::Class => "int",
        ScalarType::Index => "size_t",
        ScalarType::I8 => "int8_t",
        ScalarType::U8 => "uint8_t",
        ScalarType::I16 => "int16_t",
        ScalarType::U16 => "uint16_t",
        ScalarType::I32 => "int32_t",
        ScalarType::U32 => "uint32_t",
        ScalarType::I64 => "int64_t",
        ScalarType::U64 => "uint64_t",
        ScalarType::F32 => "float",
        ScalarType::F64 => "double",
    }
}

/// Quotes a user's text so that it can neither end a comment, start one, nor contain a trigraph.
pub(crate) fn quote_in_comment(text: &str) -> String {
    let mut escaped = String::new();
    let mut previous = ' ';
    for character in quote_text(text).chars() {
        if matches!((previous, character), ('*', '/') | ('/', '*') | ('?', '?')) {
            escaped.push('\\');
        }
        escaped.push(character);
        previous = character;
    }
    escaped
}
