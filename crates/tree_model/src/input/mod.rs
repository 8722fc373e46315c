//! The input of generated code: floating-point values, or integers with an affine quantization.

mod encoding;
mod input_type;
mod mismatch;
mod quantization;
mod range_check;
mod sentinel;

pub use encoding::Input;
pub use input_type::InputType;
pub use mismatch::{InputMismatch, MismatchKind};
pub use quantization::AffineQuantization;
pub(crate) use range_check::find_mismatch;
pub(crate) use sentinel::choose_default_sentinel;
