//! The Rust back end, which produces tokens.
//!
//! `expr`, `stmt` and `items` print the IR. `api`, `input`, `enums` and `lookup` print the public
//! types and wrappers.

mod api;
mod enums;
mod expr;
mod idents;
mod input;
mod items;
mod lookup;
mod printer;
mod stmt;

use proc_macro2::TokenStream;
use quote::quote;

use crate::ir::Module;
use crate::lower::Program;
use printer::Printer;

/// Returns the items of a Rust module. Each public type also derives `derives`.
pub(crate) fn print_module(
    program: &Program,
    module: &Module,
    derives: &[syn::Path],
) -> TokenStream {
    let printer = Printer::new(program, module, derives);
    let sections = [
        printer.print_public_constants(),
        printer.print_input(),
        printer.print_predictors(),
        printer.print_enums(),
        printer.print_private_items(),
    ];
    // The items are in an inner module, because a file that `include!` reads can have no inner
    // attributes.
    quote! {
        #[allow(unused_imports)]
        pub use self::generated::*;

        // rustfmt sees this attribute. The compiler, which would reject it under
        // `no_implicit_prelude`, does not.
        #[cfg_attr(any(), rustfmt::skip)]
        #[allow(
            dead_code,
            // Names, numbers and sizes come from the data.
            clippy::approx_constant,
            clippy::enum_variant_names,
            clippy::excessive_precision,
            clippy::large_const_arrays,
            clippy::large_stack_arrays,
            clippy::pub_underscore_fields,
            clippy::struct_field_names,
            clippy::too_many_lines,
            clippy::trivially_copy_pass_by_ref,
            clippy::unreadable_literal,
            clippy::unsafe_derive_deserialize,
            clippy::upper_case_acronyms,
            clippy::wrong_self_convention,
            // The shape of the trees comes from the data too.
            clippy::absurd_extreme_comparisons,
            clippy::collapsible_else_if,
            clippy::if_same_then_else,
            clippy::ifs_same_cond,
            clippy::same_functions_in_if_condition,
            clippy::match_same_arms,
            clippy::match_single_binding,
            clippy::if_not_else,
            // Helpers are written for speed, and once for every type.
            clippy::unnecessary_cast,
            clippy::cast_possible_wrap,
            clippy::inline_always,
            clippy::neg_cmp_op_on_partial_ord,
            clippy::needless_bitwise_bool,
            // A category is an integer in a float.
            clippy::cast_lossless,
            clippy::cast_possible_truncation,
            clippy::cast_precision_loss,
            clippy::cast_sign_loss,
            clippy::float_cmp,
        )]
        mod generated {
            #(#sections)*
        }
    }
}
