//! Prints the IR's functions, tables and constants as Rust.
//!
//! Large tables are byte strings, which rustc parses far faster than array literals. Each is
//! private to a function that loads from it, and returns zeros instead of panicking if the index is
//! out of bounds.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::printer::{
    LiteralStyle, Printer, format_code_span, make_ident, print_doc, print_number, print_type,
};
use crate::comments::format_doc;
use crate::ir::{
    ArrayStorage, ConstTable, ConstantId, Doc, Function, FunctionId, Inlining, Parameter,
    ScalarType, TableData, TableId,
};

impl Printer<'_> {
    /// Must be called last, because it prints the support items that earlier code turned out to
    /// need.
    pub(super) fn print_private_items(&self) -> TokenStream {
        let module = self.module;
        let reachability = module.find_reachable_items();
        let mut items = TokenStream::new();
        let constants = (0..module.constants.len()).filter(|&id| !module.constants[id].is_public);
        items.extend(constants.map(|id| self.print_constant(ConstantId(id))));
        // Callers come first, so that the file reads from the top down.
        for id in (0..module.functions.len()).rev().map(FunctionId) {
            if reachability.functions[id.0] && !module.entry_points.iter().any(|entry| entry == id)
            {
                let function = module.function(id);
                items.extend([
                    self.print_item_doc(&function.doc),
                    print_inlining(function.inlining),
                ]);
                items.extend(self.print_function(id));
            }
        }
        items.extend(self.print_support_items());
        let tables = (0..module.tables.len()).filter(|&id| reachability.tables[id]);
        items.extend(tables.map(|id| self.print_table(TableId(id))));
        items
    }

    fn print_item_doc(&self, doc: &Doc) -> TokenStream {
        format_doc(doc, self.encoding.features, format_code_span)
            .map_or_default(|text| print_doc(&text))
    }

    fn print_constant(&self, id: ConstantId) -> TokenStream {
        let constant = &self.module.constants[id.0];
        let doc = self.print_item_doc(&constant.doc);
        let name = self.print_constant_name(id);
        let ty = print_type(constant.ty);
        let style = LiteralStyle { has_suffix: false, is_mask: constant.ty != ScalarType::Index };
        let value = print_number(constant.bits, constant.ty, style);
        quote!(#doc const #name: #ty = #value;)
    }

    /// Prints a function without its attributes and visibility.
    pub(super) fn print_function(&self, id: FunctionId) -> TokenStream {
        let function = self.module.function(id);
        let name = &self.function_names[id.0];
        let parameters =
            function.parameters.iter().map(|&parameter| self.print_parameter(parameter, function));
        let return_type = self.print_return_type(function).map(|ty| quote!(-> #ty));
        let body = self.print_function_body(function);
        quote!(const fn #name(#(#parameters),*) #return_type { #body })
    }

    pub(super) fn print_return_type(&self, function: &Function) -> Option<TokenStream> {
        match (function.output, function.return_type) {
            (Some(output), _) => Some(self.print_array_type(output)),
            (None, ScalarType::Unit) => None,
            (None, return_type) => {
                let return_type = print_type(return_type);
                Some(quote!(#return_type))
            }
        }
    }

    fn print_parameter(&self, parameter: Parameter, function: &Function) -> TokenStream {
        let ty = match parameter {
            Parameter::Scalar(variable) => {
                let ty = print_type(variable.ty);
                quote!(#ty)
            }
            Parameter::Array(array) if array.storage == ArrayStorage::Copied => {
                let name = make_ident(array.name);
                let ty = self.print_array_type(array);
                return quote!(mut #name: #ty);
            }
            Parameter::Array(array) => {
                let mutability =
                    (array.storage == ArrayStorage::MutablyBorrowed).then(|| quote!(mut));
                let ty = self.print_array_type(array);
                quote!(&#mutability #ty)
            }
        };
        let name = parameter.name();
        let name = make_ident(if function.body.uses(name) { name } else { "_" });
        quote!(#name: #ty)
    }

    fn print_support_items(&self) -> TokenStream {
        let mut items = TokenStream::new();
        if self.uses_has_fpu.get() {
            let arm_fpu = (self.encoding.value_type() == ScalarType::F32)
                .then(|| quote!(, target_abi = "eabihf"));
            items.extend(quote! {
                const HAS_FPU: bool = ::core::cfg!(any(
                    target_feature = "sse2",
                    all(target_arch = "aarch64", target_feature = "neon")
                    #arm_fpu
                ));
            });
        }
        if self.uses_guard_index.get() {
            items.extend(quote! {
                #[doc = " `index` is always in bounds. The test lets the compiler remove the panic."]
                #[inline(always)]
                const fn guard_index(index: usize, length: usize) -> usize {
                    if index < length { index } else { 0 }
                }
            });
        }
        if self.uses_class_from_index.get()
            && let Some((last_class, other_classes)) = self.idents.classes.split_last()
        {
            let indices = (0..other_classes.len()).map(Literal::usize_unsuffixed);
            items.extend(quote! {
                #[inline(always)]
                const fn class_from_index(index: usize) -> Class {
                    match index { #(#indices => Class::#other_classes,)* _ => Class::#last_class }
                }
            });
        }
        items
    }

    /// Prints the name of the constant or the function through which a table is read.
    pub(super) fn print_table_name(&self, id: TableId) -> Ident {
        let ConstTable { name, data, .. } = &self.module.tables[id.0];
        make_ident(&match data {
            TableData::Small { .. } => name.to_string().to_ascii_uppercase(),
            _ => format!("load_{name}"),
        })
    }

    fn print_table(&self, id: TableId) -> TokenStream {
        let ConstTable { doc, element_type, data, .. } = &self.module.tables[id.0];
        let name = self.print_table_name(id);
        let item = match data {
            TableData::Packed { bytes, element_size, stride } => {
                print_packed_table(&name, *element_type, bytes, *element_size, *stride)
            }
            TableData::Aligned { elements, column_count } => {
                print_aligned_table(&name, *element_type, elements, *column_count)
            }
            TableData::Small { elements, column_count } => {
                let rows = elements.chunks(*column_count).map(|row| {
                    let row = row
                        .iter()
                        .map(|&bits| print_number(bits, *element_type, LiteralStyle::default()));
                    quote!([#(#row),*])
                });
                let [row_count, column_count] =
                    [rows.len(), *column_count].map(Literal::usize_unsuffixed);
                let element_type = print_type(*element_type);
                quote!(const #name: &[[#element_type; #column_count]; #row_count] = &[#(#rows),*];)
            }
        };
        let doc = print_doc(doc);
        quote!(#doc #item)
    }
}

fn print_inlining(inlining: Inlining) -> TokenStream {
    match inlining {
        Inlining::Always => quote!(#[inline(always)]),
        Inlining::Hint => quote!(#[inline]),
        Inlining::Default => TokenStream::new(),
        Inlining::NeverInFirmware => quote!(#[cfg_attr(target_os = "none", inline(never))]),
        Inlining::Never => quote!(#[inline(never)]),
    }
}

fn print_packed_table(
    name: &Ident,
    element_type: ScalarType,
    bytes: &[u8],
    element_size: usize,
    stride: usize,
) -> TokenStream {
    let padded_bytes = (0..element_type.byte_size()).map(|offset| {
        let index = Literal::usize_unsuffixed(offset);
        if offset < element_size { quote!(bytes[#index]) } else { quote!(0) }
    });
    let ty = print_type(element_type);
    let element = quote!(#ty::from_le_bytes([#(#padded_bytes),*]));
    let [length, size] = [bytes.len(), element_size].map(Literal::usize_unsuffixed);
    let load = if stride == element_size {
        quote! {
            let elements = BYTES.as_chunks::<#size>().0;
            if index < elements.len() { let bytes = &elements[index]; #element } else { 0 }
        }
    } else {
        quote! {
            match BYTES.split_at_checked(index) {
                ::core::option::Option::Some((_, bytes)) if bytes.len() >= #size => #element,
                _ => 0,
            }
        }
    };
    let bytes = Literal::byte_string(bytes);
    quote! {
        #[inline]
        const fn #name(index: usize) -> #ty {
            static BYTES: [u8; #length] = *#bytes;
            #load
        }
    }
}

fn print_aligned_table(
    name: &Ident,
    element_type: ScalarType,
    elements: &[u64],
    column_count: usize,
) -> TokenStream {
    let element_size = element_type.byte_size();
    let bytes: Vec<u8> = elements
        .iter()
        .flat_map(|bits| bits.to_le_bytes().into_iter().take(element_size))
        .collect();
    let [length, size, column_count] =
        [bytes.len(), element_size, column_count].map(Literal::usize_unsuffixed);
    let bytes = Literal::byte_string(&bytes);
    quote! {
        #[inline]
        const fn #name(index: usize) -> &'static [[u8; #size]; #column_count] {
            #[repr(align(64))]
            struct Aligned([u8; #length]);
            static BYTES: Aligned = Aligned(*#bytes);
            let rows = BYTES.0.as_chunks::<#size>().0.as_chunks::<#column_count>().0;
            if index < rows.len() { &rows[index] } else { &[[0; #size]; #column_count] }
        }
    }
}
