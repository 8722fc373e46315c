//! Parses an `@attribute` declaration.

use std::borrow::Cow;

use foldhash::HashSet;

use super::lexer::{Cursor, strip_keyword};
use crate::FileErrorKind;
use crate::message::format_text;
use crate::read::source::ColumnType;

pub struct Attribute {
    pub name: String,
    /// What an absent entry of a sparse row represents: 0, or the first category.
    pub default: String,
    /// `None` unless it is nominal.
    pub categories: Option<HashSet<String>>,
    pub column_type: ColumnType,
}

impl Attribute {
    pub fn parse(declaration: &str) -> Result<Self, FileErrorKind> {
        let mut cursor = Cursor(declaration);
        let name = cursor.read_field(b" \t{")?.unwrap_or_default().into_owned();
        if cursor.accept('{') {
            let mut fields = Vec::new();
            cursor.read_list(&mut fields)?;
            let default = fields.first().cloned().flatten().unwrap_or_default().into_owned();
            let categories = Some(fields.into_iter().flatten().map(Cow::into_owned).collect());
            return Ok(Self { name, default, categories, column_type: ColumnType::Text });
        }
        let has_type = |keywords: &[&str]| {
            keywords.iter().any(|keyword| strip_keyword(cursor.0, keyword).is_some())
        };
        let (default, column_type) = if has_type(&["numeric", "real", "integer"]) {
            ("0", ColumnType::Number)
        } else if has_type(&["string", "date"]) {
            ("", ColumnType::Text)
        } else {
            let reason = format!(
                "attribute {name:?} has the type {}, expected numeric, string, date or a list of categories",
                format_text(cursor.0)
            );
            return Err(FileErrorKind::Syntax { reason });
        };
        Ok(Self { name, default: default.into(), categories: None, column_type })
    }
}
