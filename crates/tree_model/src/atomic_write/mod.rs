//! Writes every output file atomically, and never overwrites a user's data.

mod data_file;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

/// The maximum length of a chain of symbolic links, as on Linux.
const MAX_SYMLINKS: usize = 40;

/// The kind of an output, which determines the files that it may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutputKind {
    /// A model, code, a diagram or a report.
    Artifact,
    /// A table, which may replace an earlier table of predictions.
    Predictions,
}

enum Destination {
    StandardOutput,
    /// A device, a pipe or an open descriptor, which a rename would replace.
    Stream,
    /// A regular file, which need not exist, after any symbolic links.
    File(PathBuf),
}

fn resolve_destination(path: &Path) -> io::Result<Destination> {
    let mut path = path.to_owned();
    for _ in 0..MAX_SYMLINKS {
        if ["-", "/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"]
            .iter()
            .any(|name| path == Path::new(name))
        {
            return Ok(Destination::StandardOutput);
        } else if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return Ok(Destination::Stream);
        }
        let Ok(target) = fs::read_link(&path) else {
            let is_stream = fs::metadata(&path).is_ok_and(|existing| !existing.is_file());
            return Ok(if is_stream { Destination::Stream } else { Destination::File(path) });
        };
        // An absolute target replaces the whole path.
        path.pop();
        path.push(target);
    }
    Err(io::Error::other("it is a loop of symbolic links"))
}

/// Whether `path` is `-`, or another name for standard output.
pub fn is_standard_output(path: &Path) -> bool {
    matches!(resolve_destination(path), Ok(Destination::StandardOutput))
}

/// Checks that an output of `kind` may replace what is at `path`.
///
/// # Errors
/// If the file is read-only or contains data.
pub fn check_replaceable(path: &Path, kind: OutputKind) -> io::Result<()> {
    let Destination::File(path) = resolve_destination(path)? else { return Ok(()) };
    let Ok(metadata) = fs::metadata(&path) else { return Ok(()) };
    // A rename needs only the directory's permission, and so would ignore the file's.
    let is_denied = |error: io::Error| error.kind() == io::ErrorKind::PermissionDenied;
    if metadata.permissions().readonly()
        || OpenOptions::new().append(true).open(&path).is_err_and(is_denied)
    {
        let message = "it is read-only; choose another name for the output, or make it writable";
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    if data_file::contains_data(&path, kind)? {
        let message = "it contains data, which treec never replaces; choose another name for the output, or remove it first";
        return Err(io::Error::new(io::ErrorKind::AlreadyExists, message));
    }
    Ok(())
}

/// Replaces a file atomically. A file that already has these contents is left untouched,
/// so that nothing is rebuilt because of it. The path `-` is standard output.
///
/// # Errors
/// As [`write_with`].
pub fn write_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    if let Destination::File(file) = resolve_destination(path)?
        && fs::metadata(&file).is_ok_and(|existing| existing.len() == contents.len() as u64)
        && fs::read(&file).is_ok_and(|existing| existing == contents)
    {
        return Ok(());
    }
    write_with(path, OutputKind::Artifact, |file| file.write_all(contents))
}

/// Replaces a file atomically with what `write` writes. A stream is appended to.
///
/// # Errors
/// Those of [`check_replaceable`], `write` and the file system; the previous contents are then
/// unchanged.
pub fn write_with<T, E: From<io::Error>>(
    path: &Path,
    kind: OutputKind,
    write: impl FnOnce(&mut dyn Write) -> Result<T, E>,
) -> Result<T, E> {
    check_replaceable(path, kind)?;
    match resolve_destination(path)? {
        Destination::StandardOutput => {
            let result = write(&mut io::stdout())?;
            io::stdout().flush()?;
            Ok(result)
        }
        Destination::Stream => write(&mut OpenOptions::new().append(true).open(path)?),
        Destination::File(path) => {
            let mut file = AtomicWriteFile::open(path)?;
            let result = write(&mut file)?;
            file.commit()?;
            Ok(result)
        }
    }
}
