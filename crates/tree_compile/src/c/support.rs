//! The macros and functions that implement IR operations and attributes in C.

use std::fmt::{self, Write};

use super::printer::{Printer, SupportItem, get_float_type, get_type_name};

impl Printer<'_> {
    /// Writes the items that the code printed so far has used.
    pub(super) fn write_support(&self, out: &mut String) -> fmt::Result {
        self.support_items.borrow().iter().try_for_each(|&item| self.write_support_item(out, item))
    }

    fn write_support_item(&self, out: &mut String, item: SupportItem) -> fmt::Result {
        let name = self.format_support_name(item);
        let upper = &self.upper_prefix;
        match item {
            SupportItem::InlineMacro => write_attribute_macro(out, &name, "always_inline"),
            SupportItem::NoinlineMacro => write_attribute_macro(out, &name, "noinline"),
            SupportItem::AlignedMacro => write_attribute_macro(out, &name, "aligned(64)"),
            SupportItem::OutlinedMacro => writeln!(
                out,
                "#ifdef __OPTIMIZE_SIZE__
#define {name} __attribute__((noinline, unused)) static
#else
#define {name} static inline
#endif\n"
            ),
            // An AVR would copy a constant to RAM, and needs other instructions to read flash.
            SupportItem::FlashMacros => writeln!(
                out,
                "#ifdef __AVR__
#include <avr/pgmspace.h>
#define {name} PROGMEM
#define {upper}_BYTE(address) pgm_read_byte(address)
#else
#define {name}
#define {upper}_BYTE(address) (*(address))
#endif\n"
            ),
            SupportItem::Bitcast { is_double, is_to_float } => {
                let float_type = get_float_type(is_double);
                let mut types = [float_type, float_type.to_unsigned()].map(get_type_name);
                if is_to_float {
                    types.reverse();
                }
                let [source_type, result_type] = types;
                writeln!(
                    out,
                    "{upper}_INLINE static inline {result_type} {name}({source_type} value) {{
    union {{ {source_type} source; {result_type} result; }} cast;
    cast.source = value;
    return cast.result;
}}\n"
                )
            }
            // No compiler may fuse through a volatile. On x86, an empty `asm` avoids the store and
            // load.
            SupportItem::MulUnfused { is_double } => {
                let ty = get_type_name(get_float_type(is_double));
                writeln!(
                    out,
                    "/* Rounds the product, so that it cannot be fused with an addition. */
static inline {ty} {name}({ty} left, {ty} right) {{
#if defined(__GNUC__) && defined(__SSE2_MATH__)
    {ty} product = left * right;
    __asm__(\"\" : \"+x\"(product));
#else
    volatile {ty} product = left * right;
#endif
    return product;
}}\n"
                )
            }
            SupportItem::CountTrailingZeros => writeln!(
                out,
                "static inline size_t {name}(uint64_t bits) {{
#ifdef __GNUC__
    return (size_t)__builtin_ctzll(bits);
#else
    size_t count = 0;
    while (((bits >> count) & 1u) == 0u) count++;
    return count;
#endif
}}\n"
            ),
        }
    }
}

/// Defines a macro as a GNU attribute, or as nothing in other compilers.
fn write_attribute_macro(out: &mut String, name: &str, attribute: &str) -> fmt::Result {
    writeln!(
        out,
        "#ifdef __GNUC__\n#define {name} __attribute__(({attribute}))\n#else\n#define {name}\n#endif\n"
    )
}
