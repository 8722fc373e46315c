//! The Rust identifiers of a schema's features, categories and classes.

use proc_macro2::{Ident, Span};
use tree_model::Schema;

use crate::identifiers::{Case, Namespace};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else \
    enum extern false final fn for gen if impl in let loop macro match mod move mut override priv pub \
    ref return self static struct super trait true try type typeof unsafe unsized use virtual where \
    while yield";
/// The module's own types, and those of the prelude that a glob import would hide.
const RESERVED_TYPES: &str = "Self Class Input Box Clone Copy Debug Default Drop Eq Err From Hash Into Iterator \
    None Ok Option Ord Result Send Some String Sync Vec";

pub(super) struct EnumIdents {
    pub name: Ident,
    pub variants: Vec<Ident>,
}

pub(super) struct Idents {
    /// The fields of `Input`.
    pub fields: Vec<Ident>,
    /// The constants in the module `feature`.
    pub indices: Vec<Ident>,
    /// The enum of each categorical feature.
    pub enums: Vec<Option<EnumIdents>>,
    /// The variants of `Class`.
    pub classes: Vec<Ident>,
}

impl Idents {
    pub fn new(schema: &Schema) -> Self {
        let feature_names = || schema.features.iter().map(|feature| &feature.name);
        let mut type_names = Namespace::new(Case::Pascal, RESERVED_TYPES);
        let enums = schema.features.iter().map(|feature| {
            let variants = allocate_idents(Case::Pascal, "Self Missing ALL", feature.categories()?);
            let name = type_names.allocate_unique(&Case::Pascal.to_identifier(&feature.name));
            Some(EnumIdents { name: Ident::new(&name, Span::call_site()), variants })
        });
        let class_names = schema.target.classes.iter().flatten();
        Self {
            fields: allocate_idents(Case::Snake, KEYWORDS, feature_names()),
            indices: allocate_idents(Case::Upper, "", feature_names()),
            enums: enums.collect(),
            classes: allocate_idents(Case::Pascal, "Self ALL", class_names),
        }
    }
}

fn allocate_idents<'a>(
    case: Case,
    reserved_words: &'static str,
    names: impl IntoIterator<Item = &'a String>,
) -> Vec<Ident> {
    let identifiers = Namespace::new(case, reserved_words).allocate_all(names);
    identifiers.iter().map(|identifier| Ident::new(identifier, Span::call_site())).collect()
}
