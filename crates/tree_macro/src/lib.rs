//! An attribute macro that embeds a treec model in a crate as generated Rust code.

mod arguments;
mod module;
mod wording;

use std::path::PathBuf;

use proc_macro2::TokenStream;
use quote::quote;
use tree_model::Diagnostic;

use arguments::Arguments;
use module::Module;
use wording::MacroWording;

/// Fills a module with the code of a model: `Input`, `predict`, `predict_row` and related items.
///
/// The path is relative to the crate's `Cargo.toml`, and the crate is rebuilt when the file
/// changes. With the cargo feature `import`, it may be a model of XGBoost, LightGBM, scikit-learn
/// or ONNX.
///
/// The options of [`tree_compile::Compiler`] follow the path: `layout = table`,
/// `flash("4KiB", "cortex-m0")`, `input = i16`, `scale("Temperature" = 0.01)`, `offset(..)`,
/// `missing_marker(..)`, `self_test`, and `derive(..)` with full paths.
///
/// ```
/// #[tree_macro::model("../../examples/models/penguins.json")]
/// mod penguins {}
///
/// let input = penguins::Input {
///     flipper_length_mm: 220.0,
///     bill_depth_mm: 15.0,
///     ..penguins::Input::MISSING
/// };
/// assert_eq!(penguins::predict(&input).name(), "Gentoo");
///
/// #[tree_macro::model(
///     "../../examples/models/penguins.json",
///     layout = table,
///     input = i16,
///     scale(* = 0.5),
///     self_test
/// )]
/// mod firmware {}
///
/// assert!(firmware::self_test());
/// ```
#[proc_macro_attribute]
pub fn model(
    arguments: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let Module { header, items } = syn::parse_macro_input!(item);
    let generated = syn::parse(arguments)
        .and_then(generate_items)
        .unwrap_or_else(syn::Error::into_compile_error);
    quote!(#header { #items #generated }).into()
}

fn generate_items(Arguments { path, compiler }: Arguments) -> syn::Result<TokenStream> {
    let convert_error = |error| syn::Error::new(path.span(), describe_error(&error));
    let manifest_directory = std::env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default();
    let full_path = PathBuf::from(manifest_directory).join(path.value());
    let (model, warnings) = compiler.load(&full_path).map_err(convert_error)?;
    // A macro cannot emit a warning on stable Rust, but Cargo shows what it prints.
    for warning in warnings {
        eprintln!("note: {}: {warning}", path.value());
    }
    let code = compiler.generate_tokens(&model).map_err(convert_error)?;
    let full_path = full_path.to_string_lossy();
    // The unused constant makes Cargo track the file as a dependency.
    Ok(quote!(const _: &[u8] = ::core::include_bytes!(#full_path); #code))
}

fn describe_error(error: &tree_compile::Error) -> String {
    error.describe(&MacroWording)
}
