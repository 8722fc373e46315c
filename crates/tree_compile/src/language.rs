//! The languages of generated code.

use std::path::Path;

use tree_model::InvalidParameter;

/// A language to generate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// The items of a `no_std` module.
    Rust,
    /// One C99 header, which is also valid C++.
    C,
}

impl Language {
    /// Returns the language of a file's extension.
    ///
    /// # Errors
    /// If the extension is not `.rs`, `.h` or `.hpp`.
    #[doc(hidden)]
    pub fn from_path(path: &Path) -> Result<Self, InvalidParameter> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("rs") => Ok(Self::Rust),
            Some("h" | "hpp") => Ok(Self::C),
            _ => {
                let expected = "a file name that ends in .rs for Rust or .h for C";
                Err(InvalidParameter::new("output", path.display(), expected))
            }
        }
    }
}
