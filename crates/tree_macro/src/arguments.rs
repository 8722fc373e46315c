//! Parses the macro's arguments: the path of the model, followed by compiler options.

use std::str::FromStr;

use quote::ToTokens;
use syn::parse::{Parse, ParseBuffer, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Ident, Lit, LitStr, Path, Token};
use tree_compile::Compiler;

const OPTIONS: &str = "`layout = ..`, `flash(..)`, `input = ..`, `scale(..)`, `offset(..)`, \
    `missing_marker(..)`, `self_test` or `derive(..)`";

pub struct Arguments {
    pub path: LitStr,
    pub compiler: Compiler,
}

impl Parse for Arguments {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let path = input.parse::<LitStr>().map_err(|error| {
            syn::Error::new(error.span(), "expected the model's path as a string literal")
        })?;
        let mut compiler = Compiler::new();
        while !input.is_empty() {
            input.parse::<Token![,]>()?;
            if let Some(name) = input.parse::<Option<Ident>>()? {
                compiler = apply_option(compiler, &name, input)?;
            }
        }
        Ok(Self { path, compiler })
    }
}

/// Parses what follows the option's `name`, and sets that option.
fn apply_option(mut compiler: Compiler, name: &Ident, input: ParseStream) -> syn::Result<Compiler> {
    match name.to_string().as_str() {
        "layout" => {
            let expected = "branches, table, packed or branch_free";
            compiler = compiler.layout(parse_keyword(name, expected, input)?);
        }
        "input" => {
            let expected = "f32, f64, i32, i16, u16, i8 or u8";
            compiler = compiler.input(parse_keyword(name, expected, input)?);
        }
        "scale" => {
            for FeatureValue { feature, value, .. } in parse_feature_values(input)? {
                compiler = compiler.scale(feature, value);
            }
        }
        "offset" => {
            for FeatureValue { feature, value, .. } in parse_feature_values(input)? {
                compiler = compiler.offset(feature, value);
            }
        }
        "missing_marker" => {
            for FeatureValue { feature, value, literal } in parse_feature_values(input)? {
                if value.fract() != 0.0 {
                    let message =
                        format!("invalid value {value} for `{name}`: expected an integer");
                    return Err(syn::Error::new(literal.span(), message));
                }
                compiler = compiler.missing_marker(feature, value as i64);
            }
        }
        "flash" => compiler = apply_flash(compiler, &parse_parentheses(input)?)?,
        "self_test" => compiler = compiler.self_test(true),
        "derive" => {
            for path in
                parse_parentheses(input)?.parse_terminated(Path::parse_mod_style, Token![,])?
            {
                compiler = compiler.derive(path.to_token_stream().to_string());
            }
        }
        _ => {
            let message = format!("unknown option `{name}`: expected {OPTIONS}");
            return Err(syn::Error::new(name.span(), message));
        }
    }
    Ok(compiler)
}

fn parse_parentheses<'a>(input: &ParseBuffer<'a>) -> syn::Result<ParseBuffer<'a>> {
    let content;
    syn::parenthesized!(content in input);
    Ok(content)
}

/// Parses `= keyword`. `expected` lists the valid keywords for the error message.
fn parse_keyword<T: FromStr>(name: &Ident, expected: &str, input: ParseStream) -> syn::Result<T> {
    input.parse::<Token![=]>()?;
    let keyword: Ident = input.parse()?;
    keyword.to_string().parse().map_err(|_| {
        let message = format!("invalid value `{keyword}` for `{name}`: expected {expected}");
        syn::Error::new(keyword.span(), message)
    })
}

/// Parses `"SIZE", "CPU"`, and sets the flash budget.
fn apply_flash(compiler: Compiler, input: ParseStream) -> syn::Result<Compiler> {
    let size: LitStr = input.parse()?;
    input.parse::<Token![,]>()?;
    let cpu: LitStr = input.parse()?;
    let byte_count = tree_compile::parse_size(&size.value())
        .map_err(|error| syn::Error::new(size.span(), error))?;
    let cpu = cpu.value().parse().map_err(|error| syn::Error::new(cpu.span(), error))?;
    Ok(compiler.flash(byte_count, cpu))
}

/// `feature = number`, where the feature is an identifier, a string literal or `*`.
struct FeatureValue {
    feature: String,
    value: f64,
    literal: Lit,
}

impl Parse for FeatureValue {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let feature = if input.peek(LitStr) {
            input.parse::<LitStr>()?.value()
        } else if input.parse::<Option<Token![*]>>()?.is_some() {
            "*".into()
        } else {
            input.parse::<Ident>()?.to_string()
        };
        input.parse::<Token![=]>()?;
        let literal: Lit = input.parse()?;
        let value = match &literal {
            Lit::Int(number) => number.base10_parse()?,
            Lit::Float(number) => number.base10_parse()?,
            _ => return Err(syn::Error::new(literal.span(), "expected a number")),
        };
        Ok(Self { feature, value, literal })
    }
}

fn parse_feature_values(input: ParseStream) -> syn::Result<Punctuated<FeatureValue, Token![,]>> {
    Punctuated::parse_terminated(&parse_parentheses(input)?)
}
