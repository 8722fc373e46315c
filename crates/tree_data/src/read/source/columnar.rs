//! Parquet files, and Arrow IPC files and streams (Feather).

use std::io::{BufReader, Cursor, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{ArrowError, DataType, FieldRef, Fields, Schema, SchemaRef};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{
    ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder,
};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, Length};
use rayon::prelude::*;

use super::arrow::{convert_array, get_column_type};
use super::batch::{Batch, ColumnRequest, Request};
use super::input_file::{Container, Input, InputBytes, SharedFile};
use super::{Description, Opened, Scan, Source, SourceColumn};
use crate::read::Reader;
use crate::read::parse::number_format::NumberFormat;
use crate::{Error, FileErrorKind};

/// About how many values of a Parquet file are decoded at a time.
const BATCH_VALUES: usize = 1 << 20;
const MIN_BATCH_ROWS: usize = 256;

type BatchReader = Box<dyn RecordBatchReader + Send>;

trait SeekableRead: Read + Seek + Send {}
impl<T: Read + Seek + Send> SeekableRead for T {}

/// These formats need random access, so a pipe is held in memory.
#[derive(Clone)]
enum Storage {
    File(SharedFile),
    Memory(Bytes),
}

impl Storage {
    fn read_from(&self, position: u64) -> Box<dyn SeekableRead> {
        match self {
            Self::File(file) => Box::new(BufReader::new(file.read_from(position))),
            Self::Memory(bytes) => {
                let mut cursor = Cursor::new(bytes.clone());
                cursor.set_position(position);
                Box::new(cursor)
            }
        }
    }
}

impl Length for Storage {
    fn len(&self) -> u64 {
        match self {
            Self::File(file) => file.length(),
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }
}

impl ChunkReader for Storage {
    type T = Box<dyn Read + Send>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(self.read_from(start))
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        if length as u64 > self.len().saturating_sub(start) {
            return Err(ParquetError::EOF(format!(
                "{length} bytes at offset {start} exceed the file length"
            )));
        }
        let mut bytes = vec![0; length];
        self.read_from(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

struct ColumnarSource {
    path: PathBuf,
    storage: Storage,
    container: Container,
    /// For Parquet.
    metadata: Option<ArrowReaderMetadata>,
    /// For strings that are requested as numbers.
    number_format: NumberFormat,
}

pub fn open(path: &Path, input: Input, reader: &Reader) -> Result<Opened, Error> {
    let container = input.container;
    let storage = match input.bytes {
        InputBytes::File(file) => Storage::File(file),
        InputBytes::Pipe(_) => Storage::Memory(
            input.read_to_end().map_err(|error| Error::in_file(path, error))?.into(),
        ),
    };
    let number_format = reader.decimal.map_or(NumberFormat::DEFAULT, NumberFormat::Exact);
    let mut source =
        ColumnarSource { path: path.to_owned(), storage, container, metadata: None, number_format };
    if container == Container::Parquet {
        let load = || Ok(load_metadata(&source.storage)?);
        source.metadata = Some(source.call_library(load)?);
    }
    let schema = match &source.metadata {
        Some(metadata) => metadata.schema().clone(),
        None => source.call_library(|| Ok(source.open_ipc(None)?.schema()))?,
    };
    let description = Description { number_format, ..Description::new(describe_columns(&schema)) };
    Ok((description, Box::new(source)))
}

/// Reads a dictionary of booleans, which pandas writes for such categories, as plain booleans. The
/// library panics on that dictionary type.
fn load_metadata(storage: &Storage) -> Result<ArrowReaderMetadata, ParquetError> {
    let metadata = ArrowReaderMetadata::load(storage, ArrowReaderOptions::new())?;
    let schema = metadata.schema();
    let replace_type = |field: &FieldRef| match field.data_type() {
        DataType::Dictionary(_, values) if **values == DataType::Boolean => {
            field.as_ref().clone().with_data_type(DataType::Boolean).into()
        }
        _ => field.clone(),
    };
    let fields: Fields = schema.fields().iter().map(replace_type).collect();
    if fields == *schema.fields() {
        return Ok(metadata);
    }
    let schema = Schema::new_with_metadata(fields, schema.metadata().clone());
    let options = ArrowReaderOptions::new().with_schema(schema.into());
    ArrowReaderMetadata::try_new(metadata.metadata().clone(), options)
}

fn describe_columns(schema: &SchemaRef) -> Vec<SourceColumn> {
    let pandas = schema.metadata().get("pandas").and_then(|text| serde_json::from_str(text).ok());
    let pandas: serde_json::Value = pandas.unwrap_or_default();
    let index_names = pandas["index_columns"].as_array().map_or(&[][..], Vec::as_slice);
    let describe = |field: &FieldRef| {
        let is_unnamed_index = field.name().starts_with("__index_level_");
        let name = if is_unnamed_index { "" } else { field.name() };
        let is_index = is_unnamed_index || index_names.iter().any(|index| index == name);
        SourceColumn { is_index, ..SourceColumn::new(name, get_column_type(field.data_type())) }
    };
    schema.fields().iter().map(describe).collect()
}

impl ColumnarSource {
    /// The libraries panic on some malformed files, so that is an error too.
    fn call_library<T>(&self, call: impl FnOnce() -> Result<T, ArrowError>) -> Result<T, Error> {
        let result = catch_unwind(AssertUnwindSafe(call));
        if let Storage::File(file) = &self.storage {
            file.check_unchanged().map_err(|error| Error::in_file(&self.path, error))?;
        }
        let reason = match result {
            Ok(Ok(value)) => return Ok(value),
            Ok(Err(error)) => error.to_string(),
            Err(_) => "it is inconsistent".into(),
        };
        let format = if self.container == Container::Parquet { "Parquet" } else { "Arrow" };
        Err(Error::in_file(&self.path, FileErrorKind::Undecodable { format, reason }))
    }

    fn open_ipc(&self, projection: Option<Vec<usize>>) -> Result<BatchReader, ArrowError> {
        let bytes = self.storage.read_from(0);
        Ok(if self.container == Container::ArrowFile {
            Box::new(FileReader::try_new(bytes, projection)?)
        } else {
            Box::new(StreamReader::try_new(bytes, projection)?)
        })
    }

    /// Returns readers whose batches together have the columns at the ascending `indices`.
    fn open_readers(&self, indices: &[usize]) -> Result<Vec<BatchReader>, ArrowError> {
        let Some(metadata) = &self.metadata else {
            return Ok(vec![self.open_ipc(Some(indices.to_vec()))?]);
        };
        let batch_rows = (BATCH_VALUES / indices.len().max(1)).max(MIN_BATCH_ROWS);
        let open_reader = |indices: &[usize]| {
            let projection =
                ProjectionMask::roots(metadata.parquet_schema(), indices.iter().copied());
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(
                self.storage.clone(),
                metadata.clone(),
            );
            Ok(Box::new(builder.with_projection(projection).with_batch_size(batch_rows).build()?)
                as BatchReader)
        };
        // One reader decodes on one thread.
        let group_size = indices.len().div_ceil(4 * rayon::current_num_threads()).max(1);
        indices.chunks(group_size).map(open_reader).collect()
    }
}

impl Source for ColumnarSource {
    fn scan<'a>(&'a self, request: &'a Request) -> Result<Box<dyn Scan + 'a>, Error> {
        let mut indices: Vec<usize> = request.columns.iter().map(|column| column.index).collect();
        indices.sort_unstable();
        indices.dedup();
        let readers = self.call_library(|| self.open_readers(&indices))?;
        Ok(Box::new(ColumnarScan { source: self, request, indices, readers }))
    }
}

struct ColumnarScan<'a> {
    source: &'a ColumnarSource,
    request: &'a Request<'a>,
    indices: Vec<usize>,
    readers: Vec<BatchReader>,
}

impl Scan for ColumnarScan<'_> {
    fn next_batches(&mut self) -> Result<Option<Vec<Batch>>, Error> {
        self.source.call_library(|| {
            let parts: Vec<Option<RecordBatch>> = self
                .readers
                .par_iter_mut()
                .map(|reader| reader.next().transpose())
                .collect::<Result<_, _>>()?;
            let row_counts: Vec<Option<usize>> =
                parts.iter().map(|part| part.as_ref().map(RecordBatch::num_rows)).collect();
            if row_counts.iter().any(|count| *count != row_counts[0]) {
                return Err(ArrowError::ParseError("its columns have different lengths".into()));
            }
            let Some(&Some(row_count)) = row_counts.first() else { return Ok(None) };
            let arrays: Vec<&ArrayRef> =
                parts.iter().flatten().flat_map(RecordBatch::columns).collect();
            let indices = &self.indices;
            let format = self.source.number_format;
            let convert = |column: &ColumnRequest| {
                convert_array(
                    arrays[indices.partition_point(|&index| index < column.index)],
                    column,
                    format,
                )
            };
            let columns = self.request.columns.par_iter().map(convert).collect();
            Ok(Some(vec![Batch { columns, row_count, ..Batch::default() }]))
        })
    }
}
