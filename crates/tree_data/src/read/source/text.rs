//! What the line-based formats share: repeated passes over blocks, with the next one read ahead.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use encoding_rs::Encoding;

use super::batch::{Batch, Request};
use super::blocks::{Block, BlockReader};
use super::input_file::{Container, Input, InputBytes, SharedFile, TextBytes};
use super::{Scan, Source};
use crate::{Error, FileErrorKind, Warning};

type Blocks<'a> = Box<dyn Iterator<Item = Result<Arc<Block>, Error>> + Send + 'a>;

pub struct TextFile {
    pub path: PathBuf,
    /// The first block or, for a pipe that is scanned more than once, all of them.
    held_blocks: Vec<Arc<Block>>,
    /// The reader that follows `held_blocks`, until the first scan takes it.
    open_reader: Mutex<Option<BlockReader>>,
    /// The handle for later scans, unless all blocks are held.
    file: Option<SharedFile>,
    container: Container,
    encoding: &'static Encoding,
    is_encoding_detected: bool,
}

impl TextFile {
    pub fn open(
        path: &Path,
        Input { container, bytes }: Input,
        encoding: Option<&'static Encoding>,
        is_stream: bool,
    ) -> Result<Self, Error> {
        let (bytes, file) = match bytes {
            InputBytes::File(file) => (TextBytes::File(file.read_from(0)), Some(file)),
            InputBytes::Pipe(pipe) => (TextBytes::Stream(pipe), None),
        };
        let mut reader = BlockReader::new(path, bytes.decompress(container), encoding)?;
        let mut held_blocks = Vec::new();
        while (held_blocks.is_empty() || (file.is_none() && !is_stream))
            && let Some(block) = reader.next_block()?
        {
            held_blocks.push(Arc::new(block));
        }
        // A small file is closed now, so that any number of them can be read together.
        let is_complete = held_blocks.last().is_some_and(|block| block.is_last);
        Ok(Self {
            path: path.to_owned(),
            held_blocks,
            file: file.filter(|_| !is_complete),
            container,
            encoding: reader.encoding,
            is_encoding_detected: encoding.is_none(),
            open_reader: Mutex::new((!is_complete).then_some(reader)),
        })
    }

    pub fn first_block(&self) -> &Block {
        &self.held_blocks[0]
    }

    pub fn make_encoding_warning(&self) -> Option<Warning> {
        let encoding = self.encoding.name();
        (self.is_encoding_detected && !encoding.starts_with("UTF"))
            .then(|| Warning::DetectedEncoding { path: self.path.clone(), encoding })
    }

    /// Returns the blocks that can be inspected without consuming a stream.
    pub fn peek_blocks(&self) -> Result<Blocks<'_>, Error> {
        match self.file {
            Some(_) => self.read_blocks(),
            None => Ok(Box::new(self.held_blocks.iter().cloned().map(Ok))),
        }
    }

    fn read_blocks(&self) -> Result<Blocks<'_>, Error> {
        let mut reader = self.open_reader.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let (None, Some(file)) = (&reader, &self.file) {
            let bytes = TextBytes::File(file.read_from(0)).decompress(self.container);
            reader
                .insert(BlockReader::new(&self.path, bytes, Some(self.encoding))?)
                .next_block()?;
        }
        let later_blocks = std::iter::from_fn(move || {
            let block = reader.as_mut()?.next_block();
            // A change is reported first, since it may be the cause of a parse error.
            let check = self.file.as_ref().map_or(Ok(()), SharedFile::check_unchanged);
            let block = check.map_err(|error| Error::in_file(&self.path, error)).and(block);
            block.map(|block| block.map(Arc::new)).transpose()
        });
        Ok(Box::new(self.held_blocks.iter().cloned().map(Ok).chain(later_blocks)))
    }
}

/// A syntax error in a block.
pub struct SyntaxError {
    offset: usize,
    kind: Box<FileErrorKind>,
}

impl SyntaxError {
    #[cold]
    pub fn new(offset: usize, kind: FileErrorKind) -> Self {
        Self { offset, kind: Box::new(kind) }
    }

    pub fn locate(self, path: &Path, block: &Block) -> Error {
        Error::in_line(path, block.find_line(self.offset), *self.kind)
    }
}

/// The syntax of one line-based format.
pub trait BlockParser: Send + Sync {
    /// Returns the block that the other methods are given, with the same lines.
    fn preprocess(&self, block: Arc<Block>) -> Arc<Block> {
        block
    }

    fn parse(&self, block: &Block, request: &Request) -> Result<Vec<Batch>, SyntaxError>;

    /// Returns the offset of the block's `row`.
    fn find_row(&self, block: &Block, request: &Request, row: usize) -> Option<usize>;
}

pub struct TextSource<P> {
    pub file: TextFile,
    pub parser: P,
}

impl<P: BlockParser> Source for TextSource<P> {
    fn scan<'a>(&'a self, request: &'a Request) -> Result<Box<dyn Scan + 'a>, Error> {
        let preprocess = |block: Result<_, _>| block.map(|block| self.parser.preprocess(block));
        let mut blocks: Blocks = Box::new(self.file.read_blocks()?.map(preprocess));
        let next = blocks.next();
        Ok(Box::new(TextScan { source: self, request, blocks, current: None, next }))
    }
}

struct TextScan<'a, P> {
    source: &'a TextSource<P>,
    request: &'a Request<'a>,
    blocks: Blocks<'a>,
    current: Option<Arc<Block>>,
    next: Option<Result<Arc<Block>, Error>>,
}

impl<P: BlockParser> Scan for TextScan<'_, P> {
    fn next_batches(&mut self) -> Result<Option<Vec<Batch>>, Error> {
        let Some(block) = self.next.take().transpose()? else { return Ok(None) };
        let block = &**self.current.insert(block);
        let TextSource { file, parser } = self.source;
        let (batches, next) =
            rayon::join(|| parser.parse(block, self.request), || self.blocks.next());
        self.next = next;
        batches.map(Some).map_err(|error| error.locate(&file.path, block))
    }

    fn find_line(&self, row: usize) -> Option<usize> {
        let block = self.current.as_ref()?;
        Some(block.find_line(self.source.parser.find_row(block, self.request, row)?))
    }
}
