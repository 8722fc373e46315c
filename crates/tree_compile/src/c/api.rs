//! The public functions of a header: the IR's entry points, and their wrappers.

use std::fmt::{self, Write};

use super::printer::{Printer, get_type_name, quote_in_comment};
use super::stmt::format_loop_header;
use crate::comments::{ROW_DOC_SUFFIX, SELF_TEST_DOC, describe_raw_scores};
use crate::ir::FunctionId;

pub(super) struct PublicFunction {
    pub comment: String,
    pub signature: String,
    /// The lines of its body; `None` for an entry point, which the IR defines.
    body: Option<Vec<String>>,
}

impl Printer<'_> {
    pub(super) fn list_public_functions(&self) -> Vec<PublicFunction> {
        let Self { prefix, upper_prefix: upper, value_type, .. } = self;
        let entry_points = self.module.entry_points;
        let target = &self.program.model.schema().target;
        let prediction = format!("The predicted {}", quote_in_comment(&target.name));
        let fixed_point =
            format!("{prediction} times 2 to the power of {upper}_FRACTION_BITS, exactly");
        let predictors = [
            ("predict", Some(entry_points.predict), prediction.as_str()),
            ("predict_fixed", entry_points.predict_fixed, &fixed_point),
            ("probabilities", entry_points.probabilities, "The probability of each class"),
            ("raw_scores", entry_points.raw_scores, describe_raw_scores(self.program.model)),
        ];
        let mut functions: Vec<PublicFunction> = predictors
            .into_iter()
            .filter_map(|(name, function, summary)| {
                Some(self.list_predictor(name, function?, summary))
            })
            .flatten()
            .collect();
        functions.push(PublicFunction {
            comment: format!("Converts an input to a row of {upper}_FEATURES values."),
            signature: format!(
                "void {prefix}_to_row(const {prefix}_input *input, {value_type} *row)"
            ),
            body: Some(self.format_field_copies(0..self.module.field_values.len())),
        });
        functions.extend(
            target.classes.as_deref().map(|classes| self.make_class_name_function(classes)),
        );
        functions.extend(entry_points.self_test.map(|function| PublicFunction {
            comment: SELF_TEST_DOC.into(),
            signature: self.format_signature(function),
            body: None,
        }));
        functions
    }

    /// Writes the definitions of the public functions that are not in the IR.
    pub(super) fn write_wrappers(
        &self,
        out: &mut String,
        functions: &[PublicFunction],
    ) -> fmt::Result {
        let Self { prefix, upper_prefix: upper, value_type, .. } = self;
        if let Some(features) = &self.module.copied_features {
            let mut body = self.format_field_copies(features.iter().copied());
            // A coercion copies the whole row, so every element must be initialized.
            if !self.program.encoding.coercions.is_empty() {
                let loop_header = format_loop_header("feature", &format!("{upper}_FEATURES"));
                body.insert(0, format!("{loop_header} row[feature] = 0;"));
            }
            writeln!(out, "/* Copies only the fields that the trees test. */")?;
            let parameters = format!("const {prefix}_input *input, {value_type} *row");
            write_definition(out, &format!("void {prefix}_copy_used_fields({parameters})"), &body)?;
        }
        for function in functions {
            if let Some(body) = &function.body {
                write_definition(out, &function.signature, body)?;
            }
        }
        Ok(())
    }

    /// Formats the statements that copy these features from `input` to `row`.
    fn format_field_copies(&self, features: impl Iterator<Item = usize>) -> Vec<String> {
        let format_copy = |feature: usize| {
            let value = self.format_stored(&self.module.field_values[feature]);
            format!("row[{}_{}] = {value};", self.upper_prefix, self.idents.indices[feature])
        };
        features.map(format_copy).collect()
    }

    fn make_class_name_function(&self, classes: &[String]) -> PublicFunction {
        let cases = (classes.iter().enumerate())
            .map(|(index, name)| format!("case {index}: return {};", format_string_literal(name)));
        let mut body = vec!["switch (class_index) {".to_owned()];
        body.extend(cases.chain(["default: return \"\";".into(), "}".into()]));
        PublicFunction {
            comment:
                "A class's name in the training data, as UTF-8; empty if there is no such class."
                    .into(),
            signature: format!("const char *{}_class_name(int class_index)", self.prefix),
            body: Some(body),
        }
    }

    /// Returns the variants of one predictor: for an input, for a row, and for a batch of rows.
    fn list_predictor(&self, name: &str, id: FunctionId, summary: &str) -> [PublicFunction; 3] {
        let Self { prefix, upper_prefix: upper, value_type, .. } = self;
        let function = self.module.function(id);
        let row_function = self.format_function_name(id);
        let return_type = get_type_name(function.return_type);
        let batch_row = format!("rows + index * {upper}_FEATURES");
        let mut summary = summary.to_owned();
        let mut result_type = return_type;
        let mut output_parameter = String::new();
        let mut input_call = format!("return {row_function}(row);");
        let mut batch_call = format!("out[index] = {row_function}({batch_row});");
        if let Some(output) = function.output {
            let length = self.format_constant_name(output.length.constant);
            summary = format!("{summary}, as {length} numbers in `out`");
            result_type = get_type_name(output.element_type);
            output_parameter = format!(", {result_type} *out");
            input_call = format!("{row_function}(row, out);");
            batch_call = format!("{row_function}({batch_row}, out + index * {length});");
        }
        let copy_function =
            if self.module.copied_features.is_some() { "copy_used_fields" } else { "to_row" };
        [
            PublicFunction {
                comment: format!("{summary}."),
                signature: format!(
                    "{return_type} {prefix}_{name}(const {prefix}_input *input{output_parameter})"
                ),
                body: Some(vec![
                    format!("{value_type} row[{upper}_FEATURES];"),
                    format!("{prefix}_{copy_function}(input, row);"),
                    input_call,
                ]),
            },
            PublicFunction {
                comment: format!("{summary}{ROW_DOC_SUFFIX}"),
                signature: self.format_signature(id),
                body: None,
            },
            PublicFunction {
                comment: format!("Calls {row_function} for each of `count` consecutive rows."),
                signature: format!(
                    "void {prefix}_{name}_batch(const {value_type} *rows, size_t count, {result_type} *out)"
                ),
                body: Some(vec![format!("{} {batch_call}", format_loop_header("index", "count"))]),
            },
        ]
    }
}

fn write_definition(out: &mut String, signature: &str, body: &[String]) -> fmt::Result {
    writeln!(out, "static inline {signature} {{")?;
    body.iter().try_for_each(|line| writeln!(out, "    {line}"))?;
    writeln!(out, "}}\n")
}

/// Formats the UTF-8 bytes of `text` as a string literal in ASCII.
fn format_string_literal(text: &str) -> String {
    let escape_byte = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", text.bytes().map(escape_byte).collect::<String>())
}
