//! The bytes of a file, through one handle, so that every pass reads the same version.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::SystemTime;

use crate::FileErrorKind;

pub type ByteStream = Box<dyn Read + Send>;

/// The bytes at each end of a file that are compared to detect a rewrite.
const FINGERPRINT_BYTES: u64 = 4096;

/// What the first bytes show.
#[derive(Clone, Copy, PartialEq)]
pub enum Container {
    Plain,
    Gzip,
    Parquet,
    ArrowFile,
    ArrowStream,
    Workbook,
}

pub struct Input {
    pub container: Container,
    pub bytes: InputBytes,
}

pub enum InputBytes {
    File(SharedFile),
    /// It can be read once.
    Pipe(ByteStream),
}

impl Input {
    pub fn open(path: &Path) -> io::Result<Self> {
        let mut pipe: ByteStream = if path == Path::new("-") {
            Box::new(io::stdin())
        } else {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            // The files of /proc have a length of 0.
            if metadata.is_file() && metadata.len() > 0 {
                let file = SharedFile::new(file)?;
                let container = detect_container(&file.0.fingerprint);
                return Ok(Self { container, bytes: InputBytes::File(file) });
            }
            Box::new(file)
        };
        let mut magic = Vec::new();
        (&mut pipe).take(8).read_to_end(&mut magic)?;
        let container = detect_container(&magic);
        Ok(Self { container, bytes: InputBytes::Pipe(Box::new(Cursor::new(magic).chain(pipe))) })
    }

    #[cfg(any(feature = "parquet", feature = "xlsx"))]
    pub fn read_to_end(self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        match self.bytes {
            InputBytes::File(file) => file.read_from(0).read_to_end(&mut bytes),
            InputBytes::Pipe(mut pipe) => pipe.read_to_end(&mut bytes),
        }?;
        Ok(bytes)
    }
}

/// The bytes of a text file.
pub enum TextBytes {
    /// A regular file, which is read directly into the caller's buffer.
    File(FileCursor),
    Stream(ByteStream),
}

impl TextBytes {
    pub fn into_stream(self) -> ByteStream {
        match self {
            Self::File(cursor) => Box::new(cursor),
            Self::Stream(stream) => stream,
        }
    }

    pub fn decompress(self, container: Container) -> Self {
        if container != Container::Gzip {
            return self;
        }
        let compressed = BufReader::with_capacity(1 << 16, self.into_stream());
        Self::Stream(Box::new(flate2::bufread::MultiGzDecoder::new(compressed)))
    }

    /// Appends at most `limit` bytes to `buffer`. Returns their number, which is below `limit` only
    /// at the end of the input.
    pub fn append_to(&mut self, buffer: &mut Vec<u8>, limit: usize) -> io::Result<usize> {
        match self {
            // Only the standard library's own readers can fill a buffer without zeroing it first.
            Self::File(cursor) => cursor.read_with(|file| {
                let length = file.limit().min(limit as u64);
                buffer.reserve_exact(length as usize);
                file.take(length).read_to_end(buffer)
            }),
            Self::Stream(stream) => stream.take(limit as u64).read_to_end(buffer),
        }
    }
}

fn detect_container(magic: &[u8]) -> Container {
    match magic {
        [0x1f, 0x8b, ..] => Container::Gzip,
        // A CSV header may start with these letters too, but no control character follows them.
        [b'P', b'A', b'R', b'1', next, ..]
            if next.is_ascii_control() && !next.is_ascii_whitespace() =>
        {
            Container::Parquet
        }
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] => Container::ArrowFile,
        [0xff, 0xff, 0xff, 0xff, ..] => Container::ArrowStream,
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Container::Workbook,
        _ => Container::Plain,
    }
}

/// A regular file as it was when it was opened. Bytes that are appended later are not read.
#[derive(Clone)]
pub struct SharedFile(Arc<FileState>);

struct FileState {
    file: Mutex<File>,
    length: u64,
    modified: Option<SystemTime>,
    fingerprint: Vec<u8>,
}

impl SharedFile {
    fn new(mut file: File) -> io::Result<Self> {
        let metadata = file.metadata()?;
        let length = metadata.len();
        let fingerprint = read_fingerprint(&mut file, length)?;
        let modified = metadata.modified().ok();
        Ok(Self(Arc::new(FileState { file: Mutex::new(file), length, modified, fingerprint })))
    }

    #[cfg(feature = "parquet")]
    pub fn length(&self) -> u64 {
        self.0.length
    }

    pub fn read_from(&self, position: u64) -> FileCursor {
        FileCursor { file: self.clone(), position }
    }

    /// Fails if the file was rewritten in place. A log that only grew is accepted.
    pub fn check_unchanged(&self) -> Result<(), FileErrorKind> {
        let FileState { file, length, modified, fingerprint } = &*self.0;
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        let metadata = file.metadata()?;
        let is_unchanged = if metadata.len() > *length {
            read_fingerprint(&mut file, *length)? == *fingerprint
        } else {
            metadata.len() == *length && metadata.modified().ok() == *modified
        };
        if is_unchanged { Ok(()) } else { Err(FileErrorKind::Changed) }
    }
}

fn read_fingerprint(file: &mut File, length: u64) -> io::Result<Vec<u8>> {
    let mut fingerprint = Vec::new();
    let size = length.min(FINGERPRINT_BYTES);
    for start in [0, length - size] {
        file.seek(SeekFrom::Start(start))?;
        file.take(size).read_to_end(&mut fingerprint)?;
    }
    Ok(fingerprint)
}

/// A position in a [`SharedFile`] that no other cursor moves.
pub struct FileCursor {
    file: SharedFile,
    position: u64,
}

impl FileCursor {
    /// Calls `read` on the rest of the file, and advances by the number of bytes that it returns.
    fn read_with(
        &mut self,
        read: impl FnOnce(io::Take<&mut File>) -> io::Result<usize>,
    ) -> io::Result<usize> {
        let state = &self.file.0;
        let mut file = state.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.position))?;
        let byte_count = read((&mut *file).take(state.length.saturating_sub(self.position)))?;
        self.position += byte_count as u64;
        Ok(byte_count)
    }
}

impl Read for FileCursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_with(|mut file| file.read(buffer))
    }
}

impl Seek for FileCursor {
    fn seek(&mut self, from: SeekFrom) -> io::Result<u64> {
        let position = match from {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.file.0.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
