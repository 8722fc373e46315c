//! A JSON formatter for readable diffs: one line for each top-level key and each object in an
//! array.

use std::io::{Result, Write};

use serde_json::ser::Formatter;

#[derive(Default)]
pub(super) struct RecordPerLine {
    /// The containers that are open, from the outermost to the innermost.
    stack: Vec<Container>,
}

#[derive(Clone, Copy, PartialEq)]
enum Container {
    Object,
    Array,
    ArrayOfObjects,
}

impl RecordPerLine {
    fn write_line_break<W: Write + ?Sized>(&self, writer: &mut W) -> Result<()> {
        let indented = self.stack.iter().filter(|&&open| open == Container::ArrayOfObjects);
        writer.write_all(b"\n")?;
        (0..=indented.count()).try_for_each(|_| writer.write_all(b"  "))
    }
}

impl Formatter for RecordPerLine {
    fn begin_array<W: Write + ?Sized>(&mut self, writer: &mut W) -> Result<()> {
        self.stack.push(Container::Array);
        writer.write_all(b"[")
    }

    fn end_array<W: Write + ?Sized>(&mut self, writer: &mut W) -> Result<()> {
        if self.stack.pop() == Some(Container::ArrayOfObjects) {
            self.write_line_break(writer)?;
        }
        writer.write_all(b"]")
    }

    fn begin_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> Result<()> {
        if let Some(array @ (Container::Array | Container::ArrayOfObjects)) = self.stack.last_mut()
        {
            *array = Container::ArrayOfObjects;
            self.write_line_break(writer)?;
        }
        self.stack.push(Container::Object);
        writer.write_all(b"{")
    }

    fn end_object<W: Write + ?Sized>(&mut self, writer: &mut W) -> Result<()> {
        self.stack.pop();
        writer.write_all(if self.stack.is_empty() { b"\n}" } else { b"}" })
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, writer: &mut W, first: bool) -> Result<()> {
        if !first {
            writer.write_all(b",")?;
        }
        if self.stack.len() == 1 { self.write_line_break(writer) } else { Ok(()) }
    }
}
