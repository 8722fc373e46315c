//! The public constants and predictors of a Rust module.

use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::printer::{Printer, format_code_span, parse_literal, print_doc, print_value};
use crate::comments::{ROW_DOC_SUFFIX, SELF_TEST_DOC, describe_feature, describe_raw_scores};
use crate::ir::{FunctionId, ScalarType};

impl Printer<'_> {
    pub(super) fn print_public_constants(&self) -> TokenStream {
        let features = self.encoding.features;
        let model_id = parse_literal(&format!("{:#010x}", self.model.id()));
        let feature_count = Literal::usize_unsuffixed(features.len());
        let score_count = Literal::usize_unsuffixed(self.model.score_count());
        let feature_names = features.iter().map(|feature| &feature.name);
        let missing_constants = self.print_missing_constants();
        let fraction_bits = self.model.fraction_bits().map(|bit_count| {
            let bit_count = print_value(bit_count.into(), ScalarType::I32);
            quote! {
                #[doc = " The fraction bits of [`predict_fixed`]; negative if its step is above 1."]
                pub const FRACTION_BITS: i32 = #bit_count;
            }
        });
        let index_docs = (0..features.len())
            .map(|feature| print_doc(&describe_feature(self.encoding, feature, format_code_span)));
        let index_names = &self.idents.indices;
        let indices = (0..features.len()).map(Literal::usize_unsuffixed);
        quote! {
            #[doc = " A fingerprint of the model, which changes with its names, splits and leaves."]
            pub const MODEL_ID: u32 = #model_id;
            #[doc = " The length of a row."]
            pub const FEATURES: usize = #feature_count;
            #[doc = " The number of raw scores."]
            pub const SCORES: usize = #score_count;
            #[doc = " The feature names, in row order."]
            pub const FEATURE_NAMES: [&str; FEATURES] = [#(#feature_names),*];
            #missing_constants
            #fraction_bits
            #[doc = " The index of each feature in a row."]
            pub mod feature {
                #(#index_docs pub const #index_names: usize = #indices;)*
            }
        }
    }

    fn print_missing_constants(&self) -> TokenStream {
        let Self { encoding, value_type, .. } = self;
        if encoding.is_float() {
            return quote! {
                #[doc = " Represents a missing value in a row, as does any NaN."]
                pub const MISSING: #value_type = #value_type::NAN;
            };
        }
        let print_sentinel = |sentinel: i64| print_value(sentinel as f64, encoding.value_type());
        let common_sentinel = encoding.find_common_sentinel().map(print_sentinel).map(|sentinel| {
            quote! {
                #[doc = " Represents a missing value of any numeric feature."]
                pub const MISSING: #value_type = #sentinel;
            }
        });
        let sentinels = self.idents.indices.iter().enumerate().filter_map(|(feature, name)| {
            let sentinel = print_sentinel(encoding.missing_sentinel(feature)?);
            let doc = print_doc(&format_code_span(&encoding.features[feature].name));
            Some(quote!(#doc pub const #name: #value_type = #sentinel;))
        });
        quote! {
            #common_sentinel
            #[doc = " The integer that represents a missing value, for each feature that has one."]
            pub mod missing { #(#sentinels)* }
        }
    }

    pub(super) fn print_predictors(&self) -> TokenStream {
        let entry_points = self.module.entry_points;
        let target_name = format_code_span(&self.model.schema().target.name);
        let predictors = [
            ("predict", Some(entry_points.predict), &*format!("The predicted {target_name}")),
            (
                "predict_fixed",
                entry_points.predict_fixed,
                "The predicted value times 2 to the power of `FRACTION_BITS`, exactly",
            ),
            (
                "probabilities",
                entry_points.probabilities,
                "The probability of each class, in the order of `Class::ALL`",
            ),
            ("raw_scores", entry_points.raw_scores, describe_raw_scores(self.model)),
        ]
        .map(|(name, function, summary)| Some(self.print_predictor(name, function?, summary)));
        let self_test = entry_points.self_test.map(|function| {
            let doc = print_doc(SELF_TEST_DOC);
            let function = self.print_function(function);
            quote!(#doc #[must_use] pub #function)
        });
        quote!(#(#predictors)* #self_test)
    }

    /// Prints a function that takes a row, and its wrappers for an `Input` and for a batch.
    fn print_predictor(&self, name: &str, function: FunctionId, summary: &str) -> TokenStream {
        let value_type = &self.value_type;
        let result_type = self.print_return_type(self.module.function(function));
        let input_name = format_ident!("{name}");
        let row_name = &self.function_names[function.0];
        let batch_name = format_ident!("{name}_batch");
        let input_doc = print_doc(&format!("{summary}."));
        let row_doc = print_doc(&format!("{summary}{ROW_DOC_SUFFIX}"));
        let batch_doc = print_doc(&format!(
            "Writes [`{row_name}`] of each row to `out` until either ends, and returns the count."
        ));
        let input_body = self.print_call_with_input(row_name);
        let row_function = self.print_function(function);
        quote! {
            #input_doc
            #[inline]
            #[must_use]
            pub const fn #input_name(input: &Input) -> #result_type {
                #input_body
            }
            #row_doc
            #[inline]
            #[must_use]
            pub #row_function
            #batch_doc
            #[inline]
            pub const fn #batch_name(rows: &[[#value_type; FEATURES]], out: &mut [#result_type]) -> usize {
                let mut index = 0;
                while index < rows.len() && index < out.len() {
                    out[index] = #row_name(&rows[index]);
                    index += 1;
                }
                index
            }
        }
    }
}
