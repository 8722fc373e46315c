//! The enums of the classes and of each feature's categories.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use super::idents::EnumIdents;
use super::lookup;
use super::printer::{MAX_DERIVED_MEMBERS, Printer, format_code_span, print_doc};

/// The contents of one enum.
struct EnumDefinition<'a> {
    type_name: &'a Ident,
    description: String,
    variants: &'a [Ident],
    /// Each variant's name in the data.
    names: &'a [String],
    /// The variant `Missing` with its attributes; `None` for the classes.
    missing_variant: Option<TokenStream>,
}

impl Printer<'_> {
    pub(super) fn print_enums(&self) -> TokenStream {
        let schema = self.model.schema();
        let classes = schema.target.classes.as_ref().map(|names| {
            let count = Literal::usize_unsuffixed(names.len());
            let target = format_code_span(&schema.target.name);
            let class = self.print_enum(&EnumDefinition {
                type_name: &format_ident!("Class"),
                description: format!("A value of {target}; `as usize` is its index."),
                variants: &self.idents.classes,
                names,
                missing_variant: None,
            });
            quote! {
                #[doc = " The number of classes."]
                pub const CLASSES: usize = #count;
                #class
            }
        });
        let categories: Vec<_> = (0..schema.features.len())
            .filter_map(|index| self.print_category_enum(index))
            .collect();
        let lookup_helpers = (!categories.is_empty()).then(lookup::print_helpers);
        quote!(#classes #(#categories)* #lookup_helpers)
    }

    /// Returns `None` for a numeric feature.
    fn print_category_enum(&self, feature_index: usize) -> Option<TokenStream> {
        let schema = self.model.schema();
        let feature = &schema.features[feature_index];
        let EnumIdents { name: type_name, variants } = self.idents.enums[feature_index].as_ref()?;
        let names = feature.categories()?;
        let missing_names = lookup::list_missing_names(feature, &schema.text_format);
        let serde_names = self.derives_serde().then(|| {
            // If the data uses the empty name for a category, `Missing` needs an unused one.
            let mut fallback = "Missing".to_owned();
            while names.contains(&fallback) {
                fallback.push('_');
            }
            let (name, aliases) = missing_names
                .split_first()
                .map_or((fallback.as_str(), &[][..]), |(name, aliases)| (name, aliases));
            quote!(#[serde(rename = #name #(, alias = #aliases)*)])
        });
        let feature_name = format_code_span(&feature.name);
        let definition = self.print_enum(&EnumDefinition {
            type_name,
            description: format!("A value of {feature_name}; `as usize` is its index in a row."),
            variants,
            names,
            missing_variant: Some(quote! {
                #[doc = " A missing value, or a category that was not in the training data."]
                #serde_names
                Missing
            }),
        });
        let catch_all = variants.last().filter(|_| feature.coercion.has_catch_all());
        let methods = lookup::print_methods(names, &missing_names, catch_all);
        Some(quote!(#definition impl #type_name { #methods }))
    }

    fn print_enum(&self, definition: &EnumDefinition) -> TokenStream {
        let EnumDefinition { type_name, description, variants, names, missing_variant } =
            definition;
        let derives = self.derives;
        let description = print_doc(description);
        let count = Literal::usize_unsuffixed(names.len());
        let docs = names.iter().map(|name| print_doc(&format_code_span(name)));
        let renames =
            names.iter().map(|name| self.derives_serde().then(|| quote!(#[serde(rename = #name)])));
        let is_large = names.len() > MAX_DERIVED_MEMBERS;
        let derived_debug = (!is_large).then(|| quote!(, Debug));
        let implemented_debug = is_large.then(|| {
            quote! {
                impl ::core::fmt::Debug for #type_name {
                    fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                        formatter.debug_tuple(::core::stringify!(#type_name)).field(&self.name()).finish()
                    }
                }
            }
        });
        // rustc resolves `Self::Variant` by a linear search.
        let path = if is_large { quote!(#type_name) } else { quote!(Self) };
        quote! {
            #description
            #[derive(Clone, Copy #derived_debug, PartialEq, Eq, Hash #(, #derives)*)]
            pub enum #type_name {
                #(#docs #renames #variants,)*
                #missing_variant
            }
            impl #type_name {
                #[doc = " The values in the training data, by index."]
                pub const ALL: [Self; #count] = [#(#path::#variants),*];
                const ALL_NAMES: &'static [&'static str] = &[#(#names),*];
                #[doc = " Returns its name in the training data."]
                #[must_use]
                pub const fn name(self) -> &'static str {
                    let index = self as usize;
                    if index < Self::ALL_NAMES.len() { Self::ALL_NAMES[index] } else { "" }
                }
            }
            #implemented_debug
        }
    }
}
