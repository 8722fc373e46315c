//! The struct `Input`, and its conversion to a row.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::printer::{
    MAX_DERIVED_MEMBERS, Printer, format_code_span, print_doc, print_type, print_value,
};
use crate::comments::describe_feature;

impl Printer<'_> {
    pub(super) fn print_input(&self) -> TokenStream {
        let Self { value_type, derives, .. } = self;
        let names = &self.idents.fields;
        let fields = (0..names.len()).map(|feature| self.print_field(feature));
        let values = self.module.field_values.iter().map(|value| self.print_expr(value));
        let missing_values: Option<Vec<_>> =
            (0..names.len()).map(|feature| self.print_missing_field(feature)).collect();
        let missing_constant = missing_values.map(|values| {
            quote! {
                #[doc = " An input in which every feature is missing."]
                pub const MISSING: Self = Self { #(#names: #values),* };
            }
        });
        let doc = if self.encoding.is_float() {
            " The features of one sample. NaN represents a missing number."
        } else {
            " The features of one sample."
        };
        let derived_eq = (!self.encoding.is_float()).then(|| quote!(, Eq));
        let is_wide = names.len() > MAX_DERIVED_MEMBERS;
        let derived_traits = (!is_wide).then(|| quote!(, Debug, PartialEq));
        let implemented_traits = is_wide.then(|| self.print_traits_over_row());
        let field_copy =
            self.module.copied_features.as_deref().map(|features| self.print_field_copy(features));
        quote! {
            #[doc = #doc]
            #[derive(Clone, Copy #derived_traits #derived_eq #(, #derives)*)]
            pub struct Input {
                #(#fields),*
            }
            impl Input {
                #missing_constant
                #[doc = " Converts the input to a row."]
                #[inline]
                #[must_use]
                pub const fn to_row(&self) -> [#value_type; FEATURES] {
                    [#(#values),*]
                }
                #field_copy
            }
            #implemented_traits
        }
    }

    /// Prints the body of a predictor that takes an `input`, and calls one that takes a row.
    pub(super) fn print_call_with_input(&self, row_predictor: &Ident) -> TokenStream {
        if self.module.copied_features.is_none() {
            return quote!(#row_predictor(&input.to_row()));
        }
        let zero = print_value(0.0, self.encoding.value_type());
        quote! {
            let mut row = [#zero; FEATURES];
            input.copy_used_fields(&mut row);
            #row_predictor(&row)
        }
    }

    fn print_field(&self, feature: usize) -> TokenStream {
        let doc = print_doc(&describe_feature(self.encoding, feature, format_code_span));
        let name = &self.idents.fields[feature];
        let data_name = &self.encoding.features[feature].name;
        let rename = self.derives_serde().then(|| quote!(#[serde(rename = #data_name)]));
        let field_type = match &self.idents.enums[feature] {
            Some(category_enum) => category_enum.name.clone(),
            None => print_type(self.encoding.field_type(feature)),
        };
        quote!(#doc #rename pub #name: #field_type)
    }

    /// Returns `None` for a quantized feature that has no sentinel.
    fn print_missing_field(&self, feature: usize) -> Option<TokenStream> {
        if let Some(category_enum) = &self.idents.enums[feature] {
            let name = &category_enum.name;
            return Some(quote!(#name::Missing));
        }
        Some(print_value(self.encoding.missing_value(feature)?, self.encoding.field_type(feature)))
    }

    fn print_field_copy(&self, features: &[usize]) -> TokenStream {
        let value_type = &self.value_type;
        let indices = features.iter().map(|&feature| &self.idents.indices[feature]);
        let values =
            features.iter().map(|&feature| self.print_expr(&self.module.field_values[feature]));
        quote! {
            #[doc = " Copies only the fields that the trees test."]
            #[inline]
            const fn copy_used_fields(&self, row: &mut [#value_type; FEATURES]) {
                #(row[feature::#indices] = #values;)*
            }
        }
    }

    /// Implements `Debug` and `PartialEq` as loops over the row.
    fn print_traits_over_row(&self) -> TokenStream {
        let encoding = self.encoding;
        // The variant `Missing` of these features is NaN in a row, yet equals itself.
        let nan_categories: Vec<_> = (0..encoding.features.len())
            .filter(|_| encoding.is_float())
            .filter(|&feature| encoding.features[feature].coercion.has_catch_all())
            .map(Literal::usize_unsuffixed)
            .collect();
        let comparison = if nan_categories.is_empty() {
            quote!(self.to_row() == other.to_row())
        } else {
            quote! {
                let mut rows = [self.to_row(), other.to_row()];
                for row in &mut rows {
                    #(row[#nan_categories] = row[#nan_categories].max(-1.0);)*
                }
                rows[0] == rows[1]
            }
        };
        quote! {
            impl ::core::cmp::PartialEq for Input {
                #[inline]
                fn eq(&self, other: &Self) -> bool {
                    #comparison
                }
            }
            impl ::core::fmt::Debug for Input {
                #[inline]
                fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                    let mut fields = formatter.debug_struct("Input");
                    for (name, value) in ::core::iter::zip(&FEATURE_NAMES, &self.to_row()) {
                        fields.field(name, value);
                    }
                    fields.finish()
                }
            }
        }
    }
}
