//! The description of one option.

/// How many values an option takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// None: the option is on or off.
    Flag,
    /// One. A later value replaces an earlier one.
    Single,
    /// Any number.
    Repeated,
}

/// How the values of a repeated option combine with those that an earlier model recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merge {
    /// The new values replace the recorded ones.
    Replace,
    /// The new values are added to the recorded ones.
    Append,
}

/// Everything that is declared about one option. `U` is what its owner declares in addition.
#[derive(Debug)]
pub struct OptionSpec<U> {
    /// The name in snake case, which is also that of its field.
    pub name: &'static str,
    /// The heading that it is listed under.
    pub group: &'static str,
    /// The placeholder for its value in help text, such as `N`.
    pub value_name: &'static str,
    /// Its doc comment.
    pub description: &'static str,
    /// A description of its default.
    pub default: Option<&'static str>,
    /// Returns the keywords that it accepts, if its type is an enum.
    pub format_keywords: fn() -> Option<String>,
    /// How many values it takes.
    pub arity: Arity,
    /// How it combines with an earlier model's values.
    pub merge: Merge,
    /// Whether the text `none` is a value. Otherwise that text clears the option.
    pub has_none_value: bool,
    /// Whether the text of one value has commas of its own, as a matrix does.
    pub contains_commas: bool,
    /// Where it applies, and what depends on it.
    pub usage: U,
}

impl<U> OptionSpec<U> {
    /// Returns the name with hyphens, as on the command line and in a model's record.
    pub fn to_kebab_name(&self) -> String {
        self.name.replace('_', "-")
    }

    /// Whether `name` is this option's, with hyphens or underscores.
    pub fn has_name(&self, name: &str) -> bool {
        self.name.split('_').eq(name.split(['_', '-']))
    }

    /// Formats one line of help: the description, the keywords and the default.
    pub fn format_help(&self) -> String {
        let mut help = self.description.trim().replace('`', "");
        if let Some(keywords) = (self.format_keywords)() {
            help = format!("{help} [{keywords}]");
        }
        if let Some(default) = self.default {
            help = format!("{help} [default: {default}]");
        }
        help
    }
}
