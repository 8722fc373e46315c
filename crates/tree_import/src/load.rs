//! The entry points, which import a model from a path or from bytes.

use std::path::Path;

use tree_model::{DiagnosticError, ErrorKind, Model};

use crate::importer::Context;
use crate::{Error, Imported, Importer, ReadDistinctValues, format};

impl Importer {
    /// Imports a file, whose format is detected from its contents.
    ///
    /// # Errors
    /// As [`Importer::import_bytes`], or if the file cannot be read. The message names the path.
    pub fn import(&self, path: impl AsRef<Path>) -> Result<Imported, Error> {
        self.import_with_data(path, &|_| None)
    }

    /// As [`Importer::import`], with data to resolve the categories that are ambiguous in the file.
    ///
    /// # Errors
    /// As [`Importer::import`].
    pub fn import_with_data(
        &self,
        path: impl AsRef<Path>,
        read_values: ReadDistinctValues,
    ) -> Result<Imported, Error> {
        let context = Context { options: self, read_values };
        parse_file(path.as_ref(), |bytes| format::import(bytes, &context))
    }

    /// Imports the contents of a file.
    ///
    /// # Errors
    /// If the format is unknown, the model is malformed or unsupported, or the given names do not
    /// match it.
    pub fn import_bytes(&self, bytes: &[u8]) -> Result<Imported, Error> {
        format::import(bytes, &Context { options: self, read_values: &|_| None })
    }
}

/// Loads a treec model, or imports another library's model with the default options.
///
/// # Errors
/// As [`Model::load`] or [`Importer::import`].
pub fn load(path: impl AsRef<Path>) -> Result<Imported, Error> {
    load_with_data(path, &|_| None)
}

/// As [`load`], with data to resolve the categories that are ambiguous in another library's file.
///
/// # Errors
/// As [`load`].
pub fn load_with_data(
    path: impl AsRef<Path>,
    read_values: ReadDistinctValues,
) -> Result<Imported, Error> {
    parse_file(path.as_ref(), |bytes| match Model::from_bytes(bytes) {
        Ok(model) => {
            Ok(Imported { model, source: "treec".into(), has_names: true, warnings: Vec::new() })
        }
        Err(_) if format::is_foreign(bytes) => {
            format::import(bytes, &Context { options: &Importer::new(), read_values })
        }
        Err(error) => Err(error.into()),
    })
}

/// Parses the file at `path`, and adds the path to any error that is about the file.
fn parse_file(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<Imported, Error>,
) -> Result<Imported, Error> {
    let bytes = tree_model::read_model_file(path).map_err(Error::from);
    bytes.and_then(|bytes| parse(&bytes)).map_err(|error| match error.kind() {
        ErrorKind::InvalidParameter => error,
        _ => Error::InFile { path: path.to_owned(), source: error.into() },
    })
}
