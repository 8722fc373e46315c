//! Loads and saves the JSON model file, which `docs/model-format.md` specifies.

mod feature_record;
mod json_float;
mod json_formatter;
mod migration;
mod schema;
mod tree_record;
mod write_trees;

use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::{Error, Model, limits};
use schema::{FORMAT_VERSION, ModelRecord};
use tree_record::TreeRecord;

/// The limit for a pipe is lower than for a file, because its length cannot be checked in advance.
const MAX_PIPED_BYTES: u64 = 1 << 28;

fn check_size(byte_count: u64, limit: u64) -> io::Result<()> {
    if byte_count <= limit {
        return Ok(());
    }
    Err(io::Error::other(format!("it exceeds the limit of {} MiB for a model", limit >> 20)))
}

fn read_bounded(path: &Path) -> io::Result<Vec<u8>> {
    let file = std::fs::File::open(path)?;
    let metadata = file.metadata()?;
    let limit = if metadata.is_file() { limits::MAX_FILE_BYTES } else { MAX_PIPED_BYTES };
    check_size(metadata.len(), limit)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(metadata.len() as usize)?;
    file.take(limit + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64, limit)?;
    Ok(bytes)
}

/// Reads the bytes of a model file of any library.
///
/// # Errors
/// If the file cannot be read, or exceeds the size limit.
pub fn read_model_file(path: &Path) -> Result<Vec<u8>, Error> {
    read_bounded(path).map_err(Error::Io)
}

impl Model {
    /// Returns the text of the model file.
    #[expect(clippy::missing_panics_doc, reason = "serializing these records cannot fail")]
    pub fn to_json(&self) -> String {
        let mut bytes = Vec::new();
        let formatter = json_formatter::RecordPerLine::default();
        let mut serializer = serde_json::Serializer::with_formatter(&mut bytes, formatter);
        ModelRecord::from(self).serialize(&mut serializer).expect("every record has a JSON form");
        let without_trees = String::from_utf8(bytes).expect("JSON is UTF-8");
        // JSON escapes a line break inside a name, so this pattern matches only the key.
        let (before, after) =
            without_trees.split_once("\n  \"trees\":[]").expect("the record has that key");
        let mut text = format!("{before}\n  \"trees\":");
        write_trees::write_trees(self, &mut text);
        text + after + "\n"
    }

    /// Parses the text of a model file.
    ///
    /// # Errors
    /// If the text is malformed, inconsistent, or from a later release.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        // Some Windows editors add a byte-order mark.
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let record = serde_json::from_str::<ModelRecord<Vec<TreeRecord>>>(text);
        // A later format may have unknown keys, and its version is then the more useful error.
        let format = match &record {
            Ok(record) => Some(record.format),
            Err(_) => parse_format_version(text),
        };
        if let Some(format) = format.filter(|&format| format > FORMAT_VERSION) {
            return Err(Error::NewerFormat { format, supported: FORMAT_VERSION });
        }
        record.map_err(|error| convert_json_error(&error))?.into_model()
    }

    /// As [`Model::from_json`], for bytes that are not known to be UTF-8.
    #[doc(hidden)]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let text = str::from_utf8(bytes).map_err(|error| {
            let lines = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n');
            Error::Syntax {
                line: lines.clone().count(),
                column: lines.clone().next_back().map_or(0, <[u8]>::len) + 1,
                reason: "invalid UTF-8".into(),
            }
        })?;
        Self::from_json(text)
    }

    /// Loads a model file.
    ///
    /// # Errors
    /// [`Error::InFile`], if the file cannot be read or [`Model::from_json`] fails.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        read_model_file(path)
            .and_then(|bytes| Self::from_bytes(&bytes))
            .map_err(|error| Error::InFile { path: path.to_owned(), source: error.into() })
    }

    /// Writes the model file atomically.
    ///
    /// # Errors
    /// [`Error::InFile`], if the file cannot be written, is read-only, or contains data.
    #[cfg(feature = "write")]
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let text = self.to_json();
        check_size(text.len() as u64, limits::MAX_FILE_BYTES)
            .and_then(|()| crate::write_file(path, text.as_bytes()))
            .map_err(|error| Error::InFile { path: path.into(), source: Error::Io(error).into() })
    }
}

fn parse_format_version(text: &str) -> Option<u64> {
    #[derive(Deserialize)]
    struct Version {
        format: u64,
    }
    serde_json::from_str::<Version>(text).ok().map(|version| version.format)
}

fn convert_json_error(error: &serde_json::Error) -> Error {
    let line = error.line();
    let column = error.column();
    let message = error.to_string();
    let reason = message.trim_end_matches(&format!(" at line {line} column {column}"));
    Error::Syntax { line, column, reason: reason.to_owned() }
}
