//! Opens a file of any format, and looks up its columns by name.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use tree_model::{InvalidParameter, NameIndex};

#[cfg(feature = "parquet")]
use super::columnar;
use super::input_file::{Container, Input};
use super::interface::{Description, Expected, Opened, Source};
use super::text::{TextFile, TextSource};
#[cfg(feature = "xlsx")]
use super::workbook;
use super::{arff, blocks, csv, svmlight};
use crate::read::{Reader, split_list};
use crate::{Error, FileErrorKind};

/// An open file of any format.
pub struct OpenFile {
    pub path: PathBuf,
    pub description: Description,
    pub source: Box<dyn Source>,
    /// Built on the first lookup, after which the column names must not change.
    name_index: OnceLock<NameIndex<'static>>,
}

impl OpenFile {
    /// Detects the format by content, whatever the file's name. The path `-` is standard input.
    pub fn open(path: &Path, reader: &Reader, expected: Expected) -> Result<Self, Error> {
        let encoding = reader.encoding.as_deref().map(blocks::find_encoding).transpose()?;
        let input = Input::open(path).map_err(|error| Error::in_file(path, error))?;
        if let Some(sheet) = &reader.sheet
            && input.container != Container::Workbook
        {
            let expected = format!("no value, because {} is not a workbook", path.display());
            return Err(InvalidParameter::new("sheet", sheet, expected).into());
        }
        let (description, source) = match input.container {
            Container::Plain | Container::Gzip => {
                let file = TextFile::open(path, input, encoding, expected.is_stream)?;
                open_text(file, reader, expected)?
            }
            #[cfg(feature = "parquet")]
            Container::Parquet | Container::ArrowFile | Container::ArrowStream => {
                columnar::open(path, input, reader)?
            }
            #[cfg(feature = "xlsx")]
            Container::Workbook => workbook::open(path, input, reader, expected)?,
            #[cfg(not(all(feature = "parquet", feature = "xlsx")))]
            container => {
                let feature = if container == Container::Workbook { "xlsx" } else { "parquet" };
                return Err(Error::in_file(path, FileErrorKind::DisabledFormat { feature }));
            }
        };
        Ok(Self { path: path.to_owned(), description, source, name_index: OnceLock::new() })
    }

    pub fn column_names(
        &self,
    ) -> impl ExactSizeIterator<Item = &str> + DoubleEndedIterator + Clone {
        self.description.columns.iter().map(|column| column.name.as_str())
    }

    /// Returns the file's own name for each column in `items`. An item is a name, or names and
    /// commas.
    pub fn resolve_list(&self, items: &[String]) -> Result<Vec<&str>, Error> {
        let is_column = |name: &str| self.find_column(name).is_some();
        let names = items.iter().flat_map(|item| split_list(item, is_column));
        let resolve = |name| match self.find_column(name) {
            Some(index) => Ok(self.description.columns[index].name.as_str()),
            None => Err(self.make_missing_column_error(name, &[])),
        };
        names.map(resolve).collect()
    }

    /// Returns the index of the column that `name` matches.
    pub fn find_column(&self, name: &str) -> Option<usize> {
        let build_index = || NameIndex::from_owned_columns(self.column_names().map(String::from));
        self.name_index.get_or_init(build_index).find(name)
    }

    /// Returns the index of the column that each of `names` matches.
    pub fn find_columns(&self, names: &[&str]) -> Result<Vec<usize>, Error> {
        let header: Vec<&str> = self.column_names().collect();
        let indices: Vec<Option<usize>> = names.iter().map(|name| self.find_column(name)).collect();

        // A column that two different names match belongs only to the one that matches it exactly.
        let mut first_matches: Vec<Option<&str>> = vec![None; header.len()];
        let mut is_contested = vec![false; header.len()];
        for (&name, index) in names.iter().zip(&indices) {
            if let Some(index) = *index {
                is_contested[index] |= *first_matches[index].get_or_insert(name) != name;
            }
        }
        let is_missing = |&(name, index): &(&&str, &Option<usize>)| {
            index.is_none_or(|index| is_contested[index] && header[index] != *name)
        };
        let missing: Vec<&str> =
            names.iter().zip(&indices).filter(is_missing).map(|(&name, _)| name).collect();
        if let [name, other_names @ ..] = &missing[..] {
            return Err(self.make_missing_column_error(name, other_names));
        }
        let is_duplicate = |&(index, name): &(usize, &&str)| {
            self.find_column(name)
                .is_some_and(|first| first != index && first_matches[first].is_some())
        };
        match header.iter().enumerate().find(is_duplicate) {
            Some((_, &name)) => {
                Err(self.make_error(FileErrorKind::DuplicateColumn { name: name.into() }))
            }
            None => Ok(indices.into_iter().flatten().collect()),
        }
    }

    pub fn make_missing_column_error(&self, name: &str, other_names: &[&str]) -> Error {
        Error::MissingColumn {
            path: self.path.clone(),
            name: name.into(),
            other_names: other_names.iter().map(|&name| name.into()).collect(),
            columns: self
                .column_names()
                .filter(|name| !name.is_empty())
                .map(String::from)
                .collect(),
        }
    }

    pub fn make_error(&self, kind: FileErrorKind) -> Error {
        Error::in_file(&self.path, kind)
    }
}

fn open_text(file: TextFile, reader: &Reader, expected: Expected) -> Result<Opened, Error> {
    let text = &file.first_block().text;
    let detects_format = reader.delimiter.is_none() && reader.skip_rows.is_none();
    let encoding_warning = file.make_encoding_warning();
    let (mut description, source): Opened = if detects_format && arff::is_arff(text) {
        let (description, parser) = arff::open(&file, reader)?;
        (description, Box::new(TextSource { file, parser }))
    } else if detects_format && svmlight::is_svmlight(text) {
        let (description, parser) = svmlight::open(&file, reader, expected)?;
        (description, Box::new(TextSource { file, parser }))
    } else {
        let (description, parser) = csv::open(&file, reader, expected)?;
        (description, Box::new(TextSource { file, parser }))
    };
    description.warnings.extend(encoding_warning);
    Ok((description, source))
}
