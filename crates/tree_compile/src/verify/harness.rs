//! The programs that feed rows to generated code.
//!
//! They read every feature value, and write every result, as a native f64. For each row, they write
//! the prediction, any probabilities, the raw scores, and any fixed-point value. They call the
//! batch functions, which in turn call those for a row.

use tree_model::Model;

use crate::c::get_type_name;
use crate::ir::ScalarType;

/// What a harness needs to know about one generated module or header.
pub(super) struct ModuleInterface<'a> {
    /// The stem of its file, and the prefix of its C names.
    pub name: String,
    pub model: &'a Model,
    pub value_type: ScalarType,
    pub row_count: usize,
    pub has_self_test: bool,
}

/// Conversions between `float` and `double`. With `-funsafe-math-optimizations`, a program starts
/// by making the FPU flush subnormal numbers, which must not alter the rows or the results in
/// transit.
const C_CONVERSIONS: &str = "
    double scale_down(double value, int bits);
    double scale_down(double value, int bits) { for (; bits > 0; bits--) value /= 2; for (; bits < 0; bits++) value *= 2; return value; }
    float narrow(double value);
    float narrow(double value) {
        union { double number; uint64_t bits; } wide;
        union { float number; uint32_t bits; } result;
        wide.number = value;
        result.number = (float)value;
        if (result.bits << 1 == 0 && wide.bits << 1 != 0) {
            wide.bits = wide.bits << 1 >> 1;
            result.bits |= (uint32_t)scale_down(wide.number, -149);
        }
        return result.number;
    }
    double widen(float value);
    double widen(float value) {
        union { float number; uint32_t bits; } source;
        source.number = value;
        if ((source.bits & 0x7f800000u) != 0 || source.bits << 1 == 0) return (double)value;
        return scale_down((double)(source.bits & 0x7fffffu), 149) * (source.bits >> 31 ? -1 : 1);
    }";

pub(super) fn format_rust_harness(interfaces: &[ModuleInterface]) -> String {
    let blocks: String = interfaces.iter().map(format_rust_block).collect();
    format!(
        "use std::io::{{Read, Write}};
        fn main() {{
            let mut input = Vec::new();
            let mut output = Vec::new();
            std::io::stdin().read_to_end(&mut input).unwrap();
            let mut values = input.as_chunks().0.iter().map(|&bytes| f64::from_ne_bytes(bytes));
            let mut read_value = || values.next().unwrap();
            let mut write_value = |value: f64| output.extend(value.to_ne_bytes());
            {blocks}
            std::io::stdout().write_all(&output).unwrap();
        }}"
    )
}

/// Each block is a function of its own, because optimizing one huge `main` takes much longer.
fn format_rust_block(interface: &ModuleInterface) -> String {
    let ModuleInterface { name, model, row_count, has_self_test, .. } = interface;
    let mut statements = Vec::new();
    let is_classifier = model.schema().target.classes.is_some();
    let placeholder = if is_classifier { "m::Class::ALL[0]" } else { "0.0" };
    if is_classifier {
        statements.push("write_value(prediction[0] as usize as f64);");
        statements
            .push("for &value in &m::probabilities_row(&rows[0]) { write_value(value.into()) }");
    } else {
        statements.push("write_value(prediction[0].into());");
    }
    statements.push("for &score in &scores[0] { write_value(score.into()) }");
    if model.fraction_bits().is_some() {
        statements.push(
            "write_value(f64::from(m::predict_fixed_row(&rows[0])) * 0.5_f64.powi(m::FRACTION_BITS));",
        );
    }
    let statements = statements.concat();
    let self_test =
        if *has_self_test { "assert!(m::self_test(), \"the self-test failed\");" } else { "" };
    format!(
        "{{ #[path = \"{name}.rs\"] mod m;
            #[inline(never)]
            fn check_rows(read_value: &mut dyn FnMut() -> f64, write_value: &mut dyn FnMut(f64)) {{
                {self_test}
                for _ in 0..{row_count} {{
                    let mut rows = [[0_u8 as _; m::FEATURES]];
                    for value in &mut rows[0] {{ *value = read_value() as _; }}
                    let mut prediction = [{placeholder}; 2];
                    let mut scores = [[0.0; m::SCORES]];
                    assert!(m::predict_batch(&rows, &mut prediction) == 1);
                    assert!(m::raw_scores_batch(&[rows[0]; 2], &mut scores) == 1);
                    {statements}
                }}
            }}
            check_rows(&mut read_value, &mut write_value);
        }}\n"
    )
}

pub(super) fn format_c_harness(interfaces: &[ModuleInterface]) -> String {
    let includes: String = interfaces
        .iter()
        .flat_map(|interface| ["#include \"", &interface.name, ".h\"\n"])
        .collect();
    let functions: String = interfaces.iter().map(format_c_function).collect();
    let function_names: String =
        interfaces.iter().flat_map(|interface| ["check_", &interface.name, ", "]).collect();
    format!(
        "#include <stdio.h>
#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#define SET_BINARY(file) _setmode(_fileno(file), _O_BINARY)
#else
#define SET_BINARY(file) (void)(file)
#endif
{includes}
        static double read_value(void) {{ double value; return fread(&value, sizeof value, 1, stdin) ? value : 0; }}
        static void write_value(double value) {{ fwrite(&value, sizeof value, 1, stdout); }}
        {C_CONVERSIONS}
        {functions}
        int main(void) {{
            static int (*volatile checks[])(void) = {{ {function_names} NULL }};
            SET_BINARY(stdin);
            SET_BINARY(stdout);
            for (size_t index = 0; checks[index] != NULL; index++) {{
                if (!checks[index]()) return 1;
            }}
            return 0;
        }}\n"
    )
}

/// Formats a function that processes one header's rows, and returns whether any self-test passed.
fn format_c_function(interface: &ModuleInterface) -> String {
    let ModuleInterface { name, model, value_type, row_count, has_self_test } = interface;
    let upper = name.to_ascii_uppercase();
    let target = &model.schema().target;
    let float_type = ScalarType::Float(target.precision);
    let prediction_type = if target.classes.is_some() { ScalarType::Class } else { float_type };
    let get_widening = |ty: ScalarType| if ty == ScalarType::F32 { "widen" } else { "(double)" };
    let format_array_output = |function: &str, length: &str| {
        format!(
            "{{ static {} out[{upper}_{length}];
                {name}_{function}_batch(row, 1, out);
                for (long index = 0; index < {upper}_{length}; index++) write_value({}(out[index])); }}",
            get_type_name(float_type),
            get_widening(float_type)
        )
    };
    let mut statements =
        vec![format!("write_value({}(prediction));", get_widening(prediction_type))];
    statements
        .extend(target.classes.as_ref().map(|_| format_array_output("probabilities", "CLASSES")));
    statements.push(format_array_output("raw_scores", "SCORES"));
    statements.extend(model.fraction_bits().map(|_| {
        format!("write_value(scale_down({name}_predict_fixed_row(row), {upper}_FRACTION_BITS));")
    }));
    let statements = statements.join("\n");
    let [value_type_name, prediction_type] = [*value_type, prediction_type].map(get_type_name);
    let narrowing = if *value_type == ScalarType::F32 {
        "narrow".into()
    } else {
        format!("({value_type_name})")
    };
    let result = if *has_self_test { format!("{name}_self_test()") } else { "1".into() };
    format!(
        "static int check_{name}(void) {{
            for (long row_index = 0; row_index < {row_count}; row_index++) {{
                static {value_type_name} row[{upper}_FEATURES];
                {prediction_type} prediction;
                for (long index = 0; index < {upper}_FEATURES; index++) row[index] = {narrowing}(read_value());
                {name}_predict_batch(row, 1, &prediction);
                {statements}
            }}
            return {result};
        }}\n"
    )
}
