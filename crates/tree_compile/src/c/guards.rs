//! Checks that stop a header from building where its results could differ from the interpreter's.

use std::fmt::{self, Write};

use super::printer::Printer;
use crate::lower::ProgramBody;

impl Printer<'_> {
    pub(super) fn write_guards(&self, out: &mut String) -> fmt::Result {
        let target = &self.program.model.schema().target;
        let is_ensemble = matches!(self.program.body, ProgramBody::Ensemble(_));
        // Only a tree's classes and probabilities are free of floating point altogether.
        if self.program.encoding.is_float() || is_ensemble || target.classes.is_none() {
            write_error(
                out,
                "defined(_M_FP_FAST) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)",
                "This model relies on exact floating point: build it without -ffast-math.",
            )?;
        }
        write_error(
            out,
            "defined(__FLT_EVAL_METHOD__) && __FLT_EVAL_METHOD__ == 2",
            "The x87 unit widens this model's constants: build it with -msse2 -mfpmath=sse.",
        )?;
        write_error(out, "FLT_MANT_DIG != 24", "This model needs a 32-bit float.")?;
        // Unsafe math leaves one tree exact, except that the constant -0 may become +0.
        let is_negative_zero = |values: &[f64]| values[0] == 0.0 && values[0].is_sign_negative();
        if is_ensemble
            || (target.classes.is_none() && self.program.model.leaf_values(0).any(is_negative_zero))
        {
            write_error(
                out,
                "defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || defined(__NO_SIGNED_ZEROS__) || FLT_EVAL_METHOD == 1",
                "This model needs each operation rounded as written: build it without -funsafe-math-optimizations.",
            )?;
            self.write_clang_guards(out)?;
        }
        if !self.program.find_double_uses().is_empty() {
            write_error(out, "DBL_MANT_DIG != 53", "This model needs a 64-bit double.")?;
            // No macro identifies this option, and C99 has no static assertion.
            writeln!(
                out,
                "typedef char {}_build_without_fsingle_precision_constant[sizeof(0.5) == sizeof(double) ? 1 : -1];",
                self.prefix
            )?;
        }
        writeln!(out)
    }

    /// clang defines no macro for unsafe math. It rejects the pragma, but ignores that on some
    /// targets. On all of them, it folds the comparisons only if it may reassociate or use
    /// reciprocals; the call then remains and does not link. Otherwise the function compiles to
    /// nothing.
    fn write_clang_guards(&self, out: &mut String) -> fmt::Result {
        let Self { prefix, upper_prefix: upper, .. } = self;
        writeln!(
            out,
            "#if defined(__clang__) && __clang_major__ >= 11
#pragma clang diagnostic push
#pragma clang diagnostic ignored \"-Wignored-pragmas\"
#pragma clang diagnostic ignored \"-Wunknown-pragmas\"
#pragma float_control(except, on, push) /* On an error here, build without -funsafe-math-optimizations. */
#pragma float_control(pop)
#pragma clang diagnostic pop
#endif
#if defined(__clang__) && defined(__OPTIMIZE__)
/* Never defined: a call remains only if the optimizer may change floating-point results. */
void {prefix}_build_without_funsafe_math_optimizations(void);
__attribute__((always_inline)) static inline void {prefix}_check_float_options(void) {{
    union {{ float number; uint32_t bits; }} x, product[2], quotient[2];
    __asm__(\"\" : \"=r\"(x.bits));
    product[0].number = x.number * 3.0f * 5.0f;
    product[1].number = x.number * 15.0f;
    quotient[0].number = x.number / 3.0f;
    quotient[1].number = x.number * (1.0f / 3.0f);
    if (__builtin_constant_p(product[0].bits == product[1].bits) || __builtin_constant_p(quotient[0].bits == quotient[1].bits)) {{
        {prefix}_build_without_funsafe_math_optimizations();
    }}
}}
#define {upper}_CHECK_FLOAT_OPTIONS() {prefix}_check_float_options()
#else
#define {upper}_CHECK_FLOAT_OPTIONS() (void)0
#endif"
        )
    }
}

fn write_error(out: &mut String, condition: &str, message: &str) -> fmt::Result {
    writeln!(out, "#if {condition}\n#error \"{message}\"\n#endif")
}
