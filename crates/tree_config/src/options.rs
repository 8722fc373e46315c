//! The operations that every set of options has.

use tree_model::{InvalidParameter, Model, TrainingMetadata};

use crate::{Expected, OptionError, OptionSpec};

/// A struct of options, which [`declare_options!`](crate::declare_options) implements.
pub trait Options: Clone + Default + PartialEq {
    /// What each option declares about where it applies.
    type Usage: 'static;

    /// Every option, in the order of declaration.
    const SPECS: &'static [OptionSpec<Self::Usage>];

    /// Formats the values of the option `spec`; empty if it is not set.
    fn format_values(&self, spec: &OptionSpec<Self::Usage>) -> Vec<String>;

    /// Parses `text`, and sets or adds it as a value of the option `spec`.
    ///
    /// # Errors
    /// If `text` is not a value of the option's type.
    fn add_text(&mut self, spec: &OptionSpec<Self::Usage>, text: &str) -> Result<(), Expected>;

    /// Returns a copy in which each option that `is_retained` rejects is not set.
    #[must_use]
    fn filter(&self, is_retained: impl Fn(&OptionSpec<Self::Usage>) -> bool) -> Self;

    /// Returns a copy that also has each option of `other`, combined by its [`Merge`](crate::Merge) rule.
    #[must_use]
    fn overlay(&self, other: &Self) -> Self;

    /// Checks each value against its declared constraint.
    ///
    /// # Errors
    /// For the first value that is out of range.
    fn check_ranges(&self) -> Result<(), InvalidParameter>;

    /// Returns the option with this name, which may have hyphens or underscores.
    fn find_spec(name: &str) -> Option<&'static OptionSpec<Self::Usage>> {
        Self::SPECS.iter().find(|spec| spec.has_name(name))
    }

    /// Returns the options that are set.
    fn list_set_specs(&self) -> impl Iterator<Item = &'static OptionSpec<Self::Usage>> {
        Self::SPECS.iter().filter(|spec| !self.format_values(spec).is_empty())
    }

    /// Sets the option `name` from its text form, or adds to it if it is repeated. `none` clears it.
    ///
    /// # Errors
    /// If there is no such option, or `text` is not a value of its type.
    fn set_text(&mut self, name: &str, text: &str) -> Result<(), OptionError> {
        let mut overrides = Overrides::from(std::mem::take(self));
        let result = overrides.set_text(name, text);
        *self = overrides.values;
        result
    }

    /// Formats each value as `name=value`, as a saved model records it.
    fn to_record(&self) -> Vec<String> {
        let mut record = Vec::new();
        for spec in Self::SPECS {
            for value in self.format_values(spec) {
                record.push(format!("{}={value}", spec.to_kebab_name()));
            }
        }
        record
    }

    /// Parses the options of this type that `model` was trained with. Its record also holds options
    /// of other types, which are skipped.
    ///
    /// # Errors
    /// If a recorded value cannot be parsed.
    fn from_model(model: &Model) -> Result<Self, OptionError> {
        let mut options = Self::default();
        for (name, text) in model.training().into_iter().flat_map(TrainingMetadata::named_options) {
            if Self::find_spec(name).is_some() {
                options.set_text(name, text)?;
            }
        }
        Ok(options)
    }
}

/// Changes to a set of options: values to set, and options to clear.
#[derive(Clone, Debug, Default)]
pub struct Overrides<O> {
    /// The values to set.
    pub values: O,
    cleared: Vec<&'static str>,
}

impl<O> From<O> for Overrides<O> {
    fn from(values: O) -> Self {
        Self { values, cleared: Vec::new() }
    }
}

impl<O: Options> Overrides<O> {
    /// As [`Options::set_text`], and remembers an option that is cleared.
    ///
    /// # Errors
    /// As [`Options::set_text`].
    pub fn set_text(&mut self, name: &str, text: &str) -> Result<(), OptionError> {
        let spec = O::find_spec(name).ok_or_else(|| OptionError::Unknown { name: name.into() })?;
        let is_none = !spec.has_none_value && text.eq_ignore_ascii_case("none");
        // `None` in another letter case may be the name of a column.
        if !(is_none && text == "none") {
            match self.values.add_text(spec, text) {
                Ok(()) => return Ok(()),
                Err(_) if is_none => {}
                Err(Expected(expected)) => {
                    return Err(InvalidParameter::new(spec.name, text, expected).into());
                }
            }
        }
        self.values = self.values.filter(|other| other.name != spec.name);
        self.cleared.push(spec.name);
        Ok(())
    }

    /// Whether the option `spec` is set or cleared.
    pub fn affects(&self, spec: &OptionSpec<O::Usage>) -> bool {
        self.cleared.contains(&spec.name) || !self.values.format_values(spec).is_empty()
    }

    /// Returns `base` with these changes.
    pub fn apply_to(&self, base: &O) -> O {
        base.filter(|spec| !self.cleared.contains(&spec.name)).overlay(&self.values)
    }
}
