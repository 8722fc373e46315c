//! Options that are declared once.
//!
//! [`declare_options!`] turns a list of declarations into a struct with one typed field for each
//! option, and implements [`Options`] for it. Everything else is generic over that trait: the command
//! line and its help, the `name=value` record in a saved model, range checks, and merging with an
//! earlier model's options.
//!
//! ```
//! use tree_config::{Constraint, Options, declare_options};
//!
//! declare_options! {
//!     /// Options of a moving average.
//!     pub struct Smoother: ();
//!
//!     group "Smoothing" {
//!         /// The number of samples to average
//!         window_size: Option<usize> {
//!             value_name: "N",
//!             setter: usize,
//!             default: "8",
//!             valid: Constraint::at_least(1),
//!             usage: (),
//!         }
//!     }
//! }
//!
//! let mut smoother = Smoother::default().window_size(4);
//! assert_eq!(smoother.to_record(), ["window-size=4"]);
//! smoother.set_text("window-size", "0")?;
//! assert_eq!(
//!     smoother.check_ranges().unwrap_err().to_string(),
//!     "invalid value 0 for `window_size`: expected an integer >= 1"
//! );
//! # Ok::<(), tree_config::OptionError>(())
//! ```

mod constraint;
mod declare;
mod error;
mod options;
mod slot;
mod spec;
mod value;

pub use constraint::Constraint;
pub use error::{Conflict, OptionError};
pub use options::{Options, Overrides};
pub use slot::Slot;
pub use spec::{Arity, Merge, OptionSpec};
pub use value::{Expected, Named, OptionValue};

/// What the macros expand to.
#[doc(hidden)]
pub mod __private {
    pub use tree_model::{InvalidParameter, find_variant, format_variants};
}
