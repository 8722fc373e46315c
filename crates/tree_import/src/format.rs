//! Detects a file's format from its first bytes, and dispatches to the reader of that format.

use crate::error::{Error, RejectedFormat, Result};
use crate::importer::Context;
use crate::tree_builder::AllocationLimit;
use crate::{Imported, json, lightgbm, onnx, sklearn, ubjson, xgboost};

/// The length of the prefix in which a JSON format's characteristic keys must occur.
const INSPECTED_BYTES: usize = 400;

enum Format {
    XgboostJson,
    XgboostUbjson,
    Lightgbm,
    Sklearn,
    Onnx,
    Rejected(RejectedFormat),
}

/// Removes the byte-order mark and the leading whitespace that an editor may add.
fn trim_start(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii_start()
}

/// Returns `None` for a treec model, or for an unknown format.
fn detect_format(bytes: &[u8]) -> Option<Format> {
    let prefix = &bytes[..bytes.len().min(INSPECTED_BYTES)];
    let has_key =
        |key: &str| memchr::memmem::find(prefix, format!("\"{key}\"").as_bytes()).is_some();
    Some(match bytes {
        [b'{', b'L', ..] => Format::XgboostUbjson,
        [b'{', ..] if has_key("format") && has_key("target") => return None,
        [b'{', ..] if has_key("learner") => Format::XgboostJson,
        [b'{', ..] if has_key("scikit-learn") => Format::Sklearn,
        [b'{', ..] if has_key("num_tree_per_iteration") => {
            Format::Rejected(RejectedFormat::LightgbmDump)
        }
        [b'[' | b'b', ..] if has_key("nodeid") || bytes.starts_with(b"booster[0]") => {
            Format::Rejected(RejectedFormat::XgboostDump)
        }
        [b't', b'r', b'e', b'e', b'\n' | b'\r', ..] => Format::Lightgbm,
        // The first field of a `ModelProto` is its `ir_version`.
        [0x08, 1..=64, ..] => Format::Onnx,
        // These are pickle protocols 2 to 5, and joblib's zlib, gzip, bzip2 and xz containers.
        [0x80, 2..=5, ..]
        | [0x78, 0x01 | 0x5e | 0x9c | 0xda, ..]
        | [0x1f, 0x8b, ..]
        | [b'B', b'Z', b'h', ..]
        | [0xfd, b'7', b'z', ..] => Format::Rejected(RejectedFormat::Pickle),
        _ if bytes.starts_with(b"ccopy_reg\n") => Format::Rejected(RejectedFormat::Pickle),
        _ => return None,
    })
}

/// Whether `bytes` are in a format of another library, even one that cannot be imported.
pub(crate) fn is_foreign(bytes: &[u8]) -> bool {
    detect_format(trim_start(bytes)).is_some()
}

pub(crate) fn import(bytes: &[u8], context: &Context) -> Result<Imported> {
    let limit = &mut AllocationLimit::for_file(bytes.len());
    let bytes = trim_start(bytes);
    let builder = match detect_format(bytes) {
        Some(Format::XgboostJson) => xgboost::read_model(&json::parse(bytes)?, context, limit),
        Some(Format::XgboostUbjson) => xgboost::read_model(&ubjson::parse(bytes)?, context, limit),
        Some(Format::Lightgbm) => {
            lightgbm::read_model(str::from_utf8(bytes).map_err(Error::malformed)?, context, limit)
        }
        Some(Format::Sklearn) => sklearn::read_model(&json::parse(bytes)?, limit),
        Some(Format::Onnx) => onnx::read_model(bytes, limit),
        Some(Format::Rejected(format)) => Err(Error::Format(format)),
        None if tree_model::Model::from_bytes(bytes).is_ok() => {
            Err(Error::Format(RejectedFormat::Treec))
        }
        None => Err(Error::Format(RejectedFormat::Unknown)),
    };
    builder?.build(context.options, limit)
}
