//! The C back end, which produces one C99 header that is also valid C++.
//!
//! `expr`, `stmt` and `items` print the IR, and `support` prints the macros and functions that
//! those rely on. `declarations`, `api` and `guards` print the public interface.

mod api;
mod declarations;
mod expr;
mod guards;
mod idents;
mod items;
mod printer;
mod stmt;
mod support;

use std::fmt::{self, Write};

use crate::ir::Module;
use crate::lower::Program;
use printer::Printer;
pub(crate) use printer::{get_type_name, quote_in_comment};

/// Returns the text of a header whose names start with `prefix`.
pub(crate) fn print_header(program: &Program, module: &Module, prefix: &str) -> String {
    let mut header = String::new();
    write_header(&Printer::new(program, module, prefix), &mut header)
        .expect("writing to a String cannot fail");
    header
}

fn write_header(printer: &Printer, out: &mut String) -> fmt::Result {
    let upper = &printer.upper_prefix;
    // The definitions are printed first, because that determines which support code they need.
    let public_functions = printer.list_public_functions();
    let mut definitions = String::new();
    printer.write_items(&mut definitions)?;
    printer.write_wrappers(&mut definitions, &public_functions)?;

    writeln!(out, "#ifndef {upper}_TREEC_H\n#define {upper}_TREEC_H\n")?;
    writeln!(out, "#include <float.h>\n#include <stddef.h>\n#include <stdint.h>\n")?;
    printer.write_guards(out)?;
    printer.write_declarations(out)?;
    for function in &public_functions {
        writeln!(out, "/* {} */\nstatic inline {};\n", function.comment, function.signature)?;
    }
    writeln!(out, "/* The rest of this file is the implementation. */\n")?;
    printer.write_support(out)?;
    writeln!(out, "{definitions}#endif")
}
