//! Prints the IR's functions, tables and constants as C.

use std::fmt::{self, Write};

use super::printer::{Printer, SupportItem, get_type_name, quote_in_comment};
use super::stmt::{BodyWriter, COPY_SOURCE};
use crate::comments::format_doc;
use crate::ir::{
    Array, ArrayStorage, ConstTable, ConstantId, Doc, FunctionId, Inlining, Parameter, ScalarType,
    TableData, TableId,
};

const BYTES_PER_LINE: usize = 24;
const ELEMENTS_PER_LINE: usize = 16;

impl Printer<'_> {
    /// Writes the reachable items of the module, each before its uses.
    pub(super) fn write_items(&self, out: &mut String) -> fmt::Result {
        let module = self.module;
        let reachability = module.find_reachable_items();
        for id in (0..module.constants.len()).filter(|&id| !module.constants[id].is_public) {
            self.write_constant(out, ConstantId(id))?;
        }
        for id in (0..module.tables.len()).filter(|&id| reachability.tables[id]) {
            self.write_table(out, TableId(id))?;
        }
        for id in (0..module.functions.len()).filter(|&id| reachability.functions[id]) {
            self.write_function(out, FunctionId(id))?;
        }
        Ok(())
    }

    fn write_doc(&self, out: &mut String, doc: &Doc) -> fmt::Result {
        let text = format_doc(doc, self.program.encoding.features, quote_in_comment);
        text.map_or(Ok(()), |text| writeln!(out, "/* {text} */"))
    }

    fn write_constant(&self, out: &mut String, id: ConstantId) -> fmt::Result {
        let constant = &self.module.constants[id.0];
        self.write_doc(out, &constant.doc)?;
        let value = self.format_value(constant.bits, constant.ty, constant.ty != ScalarType::Index);
        let ty = get_type_name(constant.ty);
        writeln!(out, "#define {} (({ty}){value})\n", self.format_constant_name(id))
    }

    /// Formats a function's return type, name and parameters.
    pub(super) fn format_signature(&self, id: FunctionId) -> String {
        let function = self.module.function(id);
        let format_pointer =
            |array: Array| format!("{} *{}", get_type_name(array.element_type), array.name);
        let format_parameter = |parameter: &Parameter| match *parameter {
            Parameter::Scalar(variable) => {
                format!("{} {}", get_type_name(variable.ty), variable.name)
            }
            Parameter::Array(array) => match array.storage {
                ArrayStorage::Borrowed => format!("const {}", format_pointer(array)),
                ArrayStorage::Copied => {
                    format!("const {}", format_pointer(Array { name: COPY_SOURCE, ..array }))
                }
                _ => format_pointer(array),
            },
        };
        let parameters: Vec<String> = function
            .parameters
            .iter()
            .map(format_parameter)
            .chain(function.output.map(format_pointer))
            .collect();
        let parameters = if parameters.is_empty() { "void".into() } else { parameters.join(", ") };
        let return_type = get_type_name(function.return_type);
        format!("{return_type} {}({parameters})", self.format_function_name(id))
    }

    fn write_function(&self, out: &mut String, id: FunctionId) -> fmt::Result {
        let function = self.module.function(id);
        let specifiers = match function.inlining {
            Inlining::Always => self.use_support(SupportItem::InlineMacro) + " static inline",
            Inlining::Hint | Inlining::Default => "static inline".into(),
            Inlining::NeverInFirmware => self.use_support(SupportItem::OutlinedMacro),
            Inlining::Never => self.use_support(SupportItem::NoinlineMacro) + " static",
        };
        self.write_doc(out, &function.doc)?;
        writeln!(out, "{specifiers} {} {{", self.format_signature(id))?;
        BodyWriter::write_body(self, out, function)?;
        writeln!(out, "}}\n")
    }

    fn write_table(&self, out: &mut String, id: TableId) -> fmt::Result {
        let ConstTable { doc, element_type, data, .. } = &self.module.tables[id.0];
        let name = self.format_table_name(id);
        let ty = get_type_name(*element_type);
        writeln!(out, "/* {doc} */")?;
        let (elements, column_count, alignment) = match data {
            TableData::Packed { bytes, element_size, stride } => {
                writeln!(out, "static inline {ty} {name}(size_t index) {{")?;
                self.write_packed_load(out, ty, bytes, *element_size, *stride)?;
                return writeln!(out, "}}\n");
            }
            TableData::Aligned { elements, column_count } => {
                (elements, *column_count, self.use_support(SupportItem::AlignedMacro) + " ")
            }
            TableData::Small { elements, column_count } => (elements, *column_count, String::new()),
        };
        writeln!(out, "static const {ty} {name}[][{column_count}] {alignment}= {{")?;
        for line in elements.chunks(ELEMENTS_PER_LINE.next_multiple_of(column_count)) {
            write!(out, "    ")?;
            for row in line.chunks(column_count) {
                let row: Vec<String> =
                    row.iter().map(|&bits| self.format_value(bits, *element_type, false)).collect();
                write!(out, "{{{}}},", row.join(","))?;
            }
            writeln!(out)?;
        }
        writeln!(out, "}};\n")
    }

    /// Writes the body of the function that assembles element `index` from its bytes.
    fn write_packed_load(
        &self,
        out: &mut String,
        ty: &str,
        bytes: &[u8],
        element_size: usize,
        stride: usize,
    ) -> fmt::Result {
        let flash = self.use_support(SupportItem::FlashMacros);
        writeln!(out, "    static const uint8_t bytes[] {flash} = {{")?;
        for line in bytes.chunks(BYTES_PER_LINE) {
            let line: Vec<String> = line.iter().map(u8::to_string).collect();
            writeln!(out, "        {},", line.join(","))?;
        }
        writeln!(out, "    }};\n    const uint8_t *element = bytes + index * {stride}u;")?;
        let upper = &self.upper_prefix;
        let terms: Vec<String> = (0..element_size)
            .map(|offset| format!("({ty}){upper}_BYTE(element + {offset}) << {}", 8 * offset))
            .collect();
        writeln!(out, "    return ({ty})({});", terms.join(" | "))
    }
}
