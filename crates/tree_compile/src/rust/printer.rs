//! The state of the Rust printer, and the tokens of names, types, literals and comments.

use std::cell::Cell;

use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;
use tree_model::Model;

use super::idents::Idents;
use crate::comments::quote_text;
use crate::ir::{Array, ConstantId, Module, ScalarType};
use crate::literals::format_literal;
use crate::lower::{InputEncoding, Program};

/// With more fields or variants than this, standard traits are implemented rather than derived. A
/// derived `PartialEq` would overflow rustc's stack, and a derived `Debug` would take quadratic
/// memory.
pub(super) const MAX_DERIVED_MEMBERS: usize = 1000;

pub(super) struct Printer<'a> {
    pub model: &'a Model,
    pub encoding: &'a InputEncoding<'a>,
    pub module: &'a Module,
    pub idents: Idents,
    pub derives: &'a [syn::Path],
    /// The name of each function of the module.
    pub function_names: Vec<Ident>,
    /// The element type of a row.
    pub value_type: Ident,
    /// Whether the code printed so far calls `class_from_index`.
    pub uses_class_from_index: Cell<bool>,
    /// Whether the code printed so far calls `guard_index`.
    pub uses_guard_index: Cell<bool>,
    /// Whether the code printed so far reads `HAS_FPU`.
    pub uses_has_fpu: Cell<bool>,
}

impl<'a> Printer<'a> {
    pub fn new(program: &'a Program, module: &'a Module, derives: &'a [syn::Path]) -> Self {
        let function_names = module.functions.iter().map(|(name, _)| make_ident(&name.to_string()));
        Self {
            model: program.model,
            encoding: program.encoding,
            module,
            idents: Idents::new(program.model.schema()),
            derives,
            function_names: function_names.collect(),
            value_type: print_type(program.encoding.value_type()),
            uses_class_from_index: Cell::new(false),
            uses_guard_index: Cell::new(false),
            uses_has_fpu: Cell::new(false),
        }
    }

    /// Whether a derive accepts `#[serde(..)]`. Other crates have derives with the same names.
    pub fn derives_serde(&self) -> bool {
        self.derives.iter().any(|path| {
            let mut segments = path.segments.iter().rev().map(|segment| segment.ident.to_string());
            segments.next().is_some_and(|name| name == "Serialize" || name == "Deserialize")
                && segments.any(|name| name.starts_with("serde"))
        })
    }

    pub fn print_constant_name(&self, id: ConstantId) -> Ident {
        make_ident(&self.module.constants[id.0].name.to_string().to_ascii_uppercase())
    }

    pub fn print_array_type(&self, array: Array) -> TokenStream {
        let element_type = print_type(array.element_type);
        let length = self.print_constant_name(array.length.constant);
        quote!([#element_type; #length])
    }
}

pub(super) fn make_ident(name: &str) -> Ident {
    Ident::new(name, Span::call_site())
}

fn get_type_name(ty: ScalarType) -> &'static str {
    match ty {
        ScalarType::Unit => unreachable!("the unit type is never printed"),
        ScalarType::Bool => "bool",
        ScalarType::Class => "Class",
        ScalarType::Index => "usize",
        ScalarType::I8 => "i8",
        ScalarType::U8 => "u8",
        ScalarType::I16 => "i16",
        ScalarType::U16 => "u16",
        ScalarType::I32 => "i32",
        ScalarType::U32 => "u32",
        ScalarType::I64 => "i64",
        ScalarType::U64 => "u64",
        ScalarType::F32 => "f32",
        ScalarType::F64 => "f64",
    }
}

pub(super) fn print_type(ty: ScalarType) -> Ident {
    make_ident(get_type_name(ty))
}

/// How a numeric literal is written.
#[derive(Clone, Copy, Default)]
pub(super) struct LiteralStyle {
    /// Whether it ends in its type, for a context that does not determine the type.
    pub has_suffix: bool,
    /// Whether it is a bit mask, which is written in hexadecimal.
    pub is_mask: bool,
}

/// Prints the integer or float with these bits.
pub(super) fn print_number(bits: u64, ty: ScalarType, style: LiteralStyle) -> TokenStream {
    if let Some(value) = ty.decode_float(bits).filter(|value| !value.is_finite()) {
        let type_name = print_type(ty);
        return match value {
            f64::INFINITY => quote!(#type_name::INFINITY),
            f64::NEG_INFINITY => quote!(#type_name::NEG_INFINITY),
            _ if bits == ty.encode(f64::NAN) => quote!(#type_name::NAN),
            _ => {
                let bits = print_number(bits, ty.to_unsigned(), LiteralStyle::default());
                quote!(#type_name::from_bits(#bits))
            }
        };
    }
    let mut text = format_literal(bits, ty, style.is_mask);
    if style.has_suffix {
        text = format!("{text}_{}", get_type_name(ty));
    }
    let sign = text.starts_with('-').then(|| quote!(-));
    let magnitude = parse_literal(text.trim_start_matches('-'));
    quote!(#sign #magnitude)
}

pub(super) fn print_value(value: f64, ty: ScalarType) -> TokenStream {
    print_number(ty.encode(value), ty, LiteralStyle::default())
}

pub(super) fn parse_literal(number: &str) -> Literal {
    number.parse().expect("a formatted number is a literal")
}

pub(super) fn print_doc(text: &str) -> TokenStream {
    let text = format!(" {text}");
    quote!(#[doc = #text])
}

/// Formats a user's text as a code span, in which nothing is Markdown, HTML or a control character.
pub(super) fn format_code_span(text: &str) -> String {
    let quoted = quote_text(text).replace('`', r"\u{60}");
    let content = if text.trim().is_empty() { &quoted } else { &quoted[1..quoted.len() - 1] };
    format!("`{content}`")
}
