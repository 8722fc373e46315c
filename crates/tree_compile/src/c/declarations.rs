//! The public constants and types of a header.

use std::fmt::{self, Write};

use super::printer::{Printer, get_type_name, quote_in_comment};
use crate::comments::describe_feature;

impl Printer<'_> {
    pub(super) fn write_declarations(&self, out: &mut String) -> fmt::Result {
        let Self { prefix, upper_prefix: upper, .. } = self;
        let model = self.program.model;
        let schema = model.schema();
        writeln!(
            out,
            "/* A fingerprint of the model, which changes with its names, splits and leaves. */"
        )?;
        writeln!(out, "#define {upper}_MODEL_ID {:#010x}UL", model.id())?;
        writeln!(out, "/* The length of a row. */")?;
        writeln!(out, "#define {upper}_FEATURES {}", schema.features.len())?;
        writeln!(out, "/* The number of raw scores. */")?;
        writeln!(out, "#define {upper}_SCORES {}", model.score_count())?;
        if let Some(bit_count) = model.fraction_bits() {
            writeln!(
                out,
                "/* The fraction bits of {prefix}_predict_fixed; negative if its step is above 1. */"
            )?;
            writeln!(out, "#define {upper}_FRACTION_BITS ({bit_count})")?;
        }
        self.write_missing_constants(out)?;

        writeln!(out, "/* The index of each feature in a row. */\nenum {{")?;
        let feature_names = schema.features.iter().map(|feature| quote_in_comment(&feature.name));
        self.write_enumerators(out, &self.idents.indices, feature_names)?;
        writeln!(out, "}};\n")?;
        if let Some(classes) = &schema.target.classes {
            writeln!(out, "/* The values of {}. */", quote_in_comment(&schema.target.name))?;
            writeln!(out, "#define {upper}_CLASSES {}\nenum {{", classes.len())?;
            let class_names = classes.iter().map(|class| quote_in_comment(class));
            self.write_enumerators(out, &self.idents.classes, class_names)?;
            writeln!(out, "}};\n")?;
        }
        self.write_input_type(out)
    }

    /// Writes the enum of each categorical feature, and then the struct.
    fn write_input_type(&self, out: &mut String) -> fmt::Result {
        let encoding = self.program.encoding;
        let mut fields = String::new();
        for (index, feature) in encoding.features.iter().enumerate() {
            let mut field_type = get_type_name(encoding.field_type(index)).to_owned();
            if let Some(categories) = feature.categories() {
                let type_stem = self.idents.indices[index]["FEATURE_".len()..].to_ascii_lowercase();
                field_type = format!("{}_{type_stem}_t", self.prefix);
                let feature_name = quote_in_comment(&feature.name);
                writeln!(out, "/* The values of {feature_name}, by their index in a row. */")?;
                writeln!(out, "typedef enum {{")?;
                let missing = "missing, or a category that was not in the training data".to_owned();
                let comments =
                    categories.iter().map(|name| quote_in_comment(name)).chain([missing]);
                self.write_enumerators(out, &self.idents.categories[index], comments)?;
                writeln!(out, "}} {field_type};\n")?;
            }
            let description = describe_feature(encoding, index, quote_in_comment);
            writeln!(
                fields,
                "    {field_type} {}; /* {description} */",
                self.idents.fields[index]
            )?;
        }
        writeln!(out, "/* The features of one sample. */")?;
        writeln!(out, "typedef struct {{\n{fields}}} {}_input;\n", self.prefix)
    }

    fn write_missing_constants(&self, out: &mut String) -> fmt::Result {
        let upper = &self.upper_prefix;
        let encoding = self.program.encoding;
        if encoding.is_float() {
            writeln!(out, "/* Represents a missing value in a row, as does any NaN. */")?;
            writeln!(out, "#ifdef __GNUC__\n#define {upper}_MISSING __builtin_nanf(\"\")\n#else")?;
            return writeln!(out, "#define {upper}_MISSING (FLT_MAX * FLT_MAX * 0.0f)\n#endif\n");
        }
        let common_sentinel = encoding.find_common_sentinel().map(|sentinel| ("MISSING", sentinel));
        let feature_sentinels =
            (self.idents.sentinels.iter().enumerate()).filter_map(|(feature, name)| {
                Some((name.as_str(), encoding.missing_sentinel(feature)?))
            });
        let sentinels: Vec<_> = common_sentinel.into_iter().chain(feature_sentinels).collect();
        if !sentinels.is_empty() {
            writeln!(
                out,
                "/* The integer that represents a missing value, for each feature that has one. */"
            )?;
        }
        for (name, sentinel) in sentinels {
            let value = self.format_value(sentinel as u64, encoding.value_type(), false);
            writeln!(out, "#define {upper}_{name} ({value})")?;
        }
        writeln!(out)
    }

    /// C++98 allows no comma after the last enumerator.
    fn write_enumerators(
        &self,
        out: &mut String,
        names: &[String],
        comments: impl Iterator<Item = String>,
    ) -> fmt::Result {
        for (index, (name, comment)) in names.iter().zip(comments).enumerate() {
            let comma = if index + 1 < names.len() { "," } else { "" };
            writeln!(out, "    {}_{name} = {index}{comma} /* {comment} */", self.upper_prefix)?;
        }
        Ok(())
    }
}
