//! The files of a reader as one table, whose columns are requested by name.

use std::sync::OnceLock;

use super::Reader;
use super::column_builder::{ColumnBuilder, TableBuilder};
use super::field_error::FieldError;
use super::parse::number_format::NumberFormat;
use super::source::batch::{ColumnRequest, Request};
use super::source::{ColumnType, Expected, OpenFile, SourceColumn};
use crate::{Error, FileErrorKind, Table, Warning};

/// What the first pass found in one file.
pub struct FileExtent {
    /// The index after its last row, counted over all files.
    pub end_row: usize,
    /// Whether its last row has no line end.
    pub is_unterminated: bool,
}

pub struct Files {
    pub all: Vec<OpenFile>,
    keeps_empty_rows: bool,
    extents: OnceLock<Vec<FileExtent>>,
}

impl Files {
    pub fn open(
        reader: &Reader,
        expected: Expected,
        keeps_empty_rows: bool,
    ) -> Result<Self, Error> {
        let open = |path: &std::path::PathBuf| OpenFile::open(path, reader, expected);
        let mut all: Vec<OpenFile> = reader.paths.iter().map(open).collect::<Result<_, _>>()?;
        let is_svmlight = all[0].description.is_svmlight;
        if let Some(other) = all.iter().find(|file| file.description.is_svmlight != is_svmlight) {
            return Err(other.make_error(FileErrorKind::MixedFormats));
        } else if is_svmlight && expected.schema.is_none() {
            unify_svmlight_columns(&mut all);
        }
        Ok(Self { all, keeps_empty_rows, extents: OnceLock::new() })
    }

    pub fn first(&self) -> &OpenFile {
        &self.all[0]
    }

    /// The format of numbers that are already held as text.
    pub fn number_format(&self) -> NumberFormat {
        self.first().description.number_format
    }

    pub fn collect_warnings(&self) -> Vec<Warning> {
        self.all.iter().flat_map(|file| file.description.warnings.clone()).collect()
    }

    /// Empty before the first pass.
    pub fn extents(&self) -> &[FileExtent] {
        self.extents.get().map_or(&[], Vec::as_slice)
    }

    /// Returns each named column of the first file, with the type on which all files agree.
    pub fn describe_columns(&self, names: &[&str]) -> Result<Vec<SourceColumn>, Error> {
        let first = self.first();
        let indices = first.find_columns(names)?;
        let mut columns: Vec<_> =
            indices.iter().map(|&index| first.description.columns[index].clone()).collect();
        for file in &self.all[1..] {
            for (column, index) in columns.iter_mut().zip(file.find_columns(names)?) {
                if file.description.columns[index].column_type != column.column_type {
                    column.column_type = ColumnType::UntypedText;
                }
            }
        }
        Ok(columns)
    }

    /// Fills `columns` in one pass over all files.
    pub fn read<'a>(&self, columns: Vec<ColumnBuilder<'a>>) -> Result<TableBuilder<'a>, Error> {
        let mut table = TableBuilder::new(columns);
        let mut extents = Vec::new();
        for file in &self.all {
            let request = make_request(file, &table.columns, self.keeps_empty_rows)?;
            let mut scan = file.source.scan(&request)?;
            table.is_unterminated = false;
            while let Some(batches) = scan.next_batches()? {
                table.append(batches);
                if table.row_count > Table::MAX_ROWS {
                    return Err(file.make_error(FileErrorKind::TooManyRows));
                }
            }
            let first_pass = self.extents().get(extents.len());
            if first_pass.is_some_and(|extent| extent.end_row != table.row_count) {
                return Err(file.make_error(FileErrorKind::Changed));
            }
            extents.push(FileExtent {
                end_row: table.row_count,
                is_unterminated: table.is_unterminated,
            });
        }
        self.extents.get_or_init(|| extents);
        Ok(table)
    }

    /// Reads again each column for which `revise` returns a new builder, until it returns none.
    pub fn reread<'a>(
        &self,
        columns: &mut [ColumnBuilder<'a>],
        revise: impl Fn(usize, &ColumnBuilder<'a>) -> Option<ColumnBuilder<'a>> + Sync,
    ) -> Result<(), Error> {
        use rayon::prelude::*;
        loop {
            let revised = columns
                .par_iter()
                .enumerate()
                .filter_map(|(index, column)| Some((index, revise(index, column)?)));
            let (indices, builders): (Vec<usize>, Vec<ColumnBuilder>) = revised.unzip();
            if indices.is_empty() {
                return Ok(());
            }
            for (index, column) in indices.into_iter().zip(self.read(builders)?.columns) {
                columns[index] = column;
            }
        }
    }

    /// Returns `error`, whose row counts over all files, with its file and line.
    pub fn locate(&self, error: FieldError) -> Error {
        let file_index = self.extents().partition_point(|extent| extent.end_row <= error.row);
        let Some(file) = self.all.get(file_index) else {
            return error.into_error(&self.first().path, 0, None);
        };
        let row = error.row
            - file_index.checked_sub(1).map_or(0, |previous| self.extents()[previous].end_row);
        let find_line = || {
            let request = Request { columns: Vec::new(), keeps_empty_rows: self.keeps_empty_rows };
            let mut scan = file.source.scan(&request).ok()?;
            let mut remaining = row;
            loop {
                let row_count: usize =
                    scan.next_batches().ok()??.iter().map(|batch| batch.row_count).sum();
                match remaining.checked_sub(row_count) {
                    Some(rest) => remaining = rest,
                    None => return scan.find_line(remaining),
                }
            }
        };
        error.into_error(&file.path, row, find_line())
    }
}

pub fn make_request<'a>(
    file: &OpenFile,
    columns: &[ColumnBuilder<'a>],
    keeps_empty_rows: bool,
) -> Result<Request<'a>, Error> {
    let indices =
        file.find_columns(&columns.iter().map(|column| column.name).collect::<Vec<_>>())?;
    let make_column = |(column, index): (&ColumnBuilder<'a>, usize)| {
        if file.description.columns[index].column_type == ColumnType::Nested {
            return Err(
                file.make_error(FileErrorKind::NestedColumn { name: column.name.to_owned() })
            );
        }
        Ok(ColumnRequest { index, value_type: column.value_type, markers: column.markers })
    };
    Ok(Request {
        columns: columns.iter().zip(indices).map(make_column).collect::<Result<_, _>>()?,
        keeps_empty_rows,
    })
}

impl Reader {
    /// Returns the column names of the first file, without the index of a `DataFrame`.
    ///
    /// # Errors
    /// If the file is unreadable or empty.
    pub fn column_names(&self) -> Result<Vec<String>, Error> {
        let file = OpenFile::open(&self.paths[0], self, Expected::default())?;
        let named = file
            .description
            .columns
            .into_iter()
            .filter(|column| !column.name.is_empty() && !column.is_index);
        Ok(named.map(|column| column.name).collect())
    }
}

/// Gives svmlight files the same columns, since each has only those up to its own maximum index.
fn unify_svmlight_columns(files: &mut [OpenFile]) {
    if files.len() == 1 {
        return;
    }
    let first_index = files.iter().filter_map(|file| file.description.first_index).min();
    let widest =
        files.iter().map(|file| &file.description.columns).max_by_key(|columns| columns.len());
    let mut columns = widest.cloned().unwrap_or_default();
    if first_index == Some(0) {
        columns[1].name = "x0".into();
    }
    for file in files {
        file.description.columns.clone_from(&columns);
        file.description.first_index = first_index;
    }
}
