//! Derives command-line flags from the libraries' option declarations.

use std::path::PathBuf;

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};
use tree_budget::BudgetOptions;
use tree_config::{Arity, OptionSpec, Options, Overrides};
use tree_data::{ReadScope, ReaderOptions};
use tree_train::{Cart, Stage};

use crate::error::{CliError, Result};

type Spec<O> = OptionSpec<<O as Options>::Usage>;

/// The options of one type that a command takes.
pub trait OptionSelection {
    type Options: Options;

    fn includes(_: &Spec<Self::Options>) -> bool {
        true
    }
}

macro_rules! declare_selections {
    ($($(#[$doc:meta])* $name:ident: $options:ty $(where $filter:expr)?;)+) => {$(
        $(#[$doc])*
        pub struct $name;

        impl OptionSelection for $name {
            type Options = $options;

            $(fn includes(spec: &Spec<$options>) -> bool {
                let filter: fn(&Spec<$options>) -> bool = $filter;
                filter(spec)
            })?
        }
    )+};
}

declare_selections! {
    /// The reader's options for the features of a model.
    FeatureReading: ReaderOptions where |spec| spec.usage.scope <= ReadScope::Features;
    /// The reader's options for the features and labels of a model.
    LabelReading: ReaderOptions where |spec| spec.usage.scope <= ReadScope::Labels;
    /// All the reader's options.
    TrainingReading: ReaderOptions;
    /// All training options.
    Training: Cart;
    /// The input type of generated code and its quantization, which training and compiling share.
    InputQuantization: Cart where |spec| spec.usage.stage == Stage::Input;
    /// The limits of a flash budget.
    FlashBudget: BudgetOptions;
}

/// One value of an option, as it was typed.
pub struct GivenValue<O: Options> {
    pub spec: &'static Spec<O>,
    pub text: String,
}

/// The flags of the selection `S`, with the values that were given. They stay text until they are
/// parsed, because `tune` accepts a list or a range in place of a value.
pub struct OptionArgs<S: OptionSelection> {
    pub given: Vec<GivenValue<S::Options>>,
}

/// Parses `values`, where `none` clears an option.
pub fn parse_overrides<'a, O: Options + 'a>(
    values: impl IntoIterator<Item = &'a GivenValue<O>>,
) -> Result<Overrides<O>> {
    let mut overrides = Overrides::default();
    for value in values {
        overrides.set_text(value.spec.name, &value.text)?;
    }
    Ok(overrides)
}

/// Rejects the reader's `options` if a command's optional data file is omitted.
pub fn check_data_file(options: &ReaderOptions, data_path: Option<&PathBuf>) -> Result<()> {
    match options.list_set_specs().next() {
        Some(spec) if data_path.is_none() => Err(CliError::Usage(format!(
            "--{} applies to a data file; give one, or remove the option",
            spec.to_kebab_name()
        ))),
        _ => Ok(()),
    }
}

impl<S: OptionSelection> OptionArgs<S> {
    fn list_specs() -> impl Iterator<Item = &'static Spec<S::Options>> {
        S::Options::SPECS.iter().filter(|spec| S::includes(spec))
    }

    pub fn parse_overrides(&self) -> Result<Overrides<S::Options>> {
        parse_overrides(&self.given)
    }

    pub fn parse(&self) -> Result<S::Options> {
        Ok(self.parse_overrides()?.values)
    }
}

fn make_arg<U>(spec: &OptionSpec<U>) -> Arg {
    let arg = Arg::new(spec.name)
        .long(spec.to_kebab_name())
        .help(spec.format_help())
        .help_heading(spec.group);
    match spec.arity {
        Arity::Flag => arg.action(ArgAction::Set).num_args(0).default_missing_value("true"),
        Arity::Single => arg.value_name(spec.value_name).allow_negative_numbers(true),
        Arity::Repeated => {
            arg.value_name(spec.value_name).allow_negative_numbers(true).action(ArgAction::Append)
        }
    }
}

impl<S: OptionSelection> Args for OptionArgs<S> {
    fn augment_args(command: Command) -> Command {
        command.args(Self::list_specs().map(make_arg))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl<S: OptionSelection> FromArgMatches for OptionArgs<S> {
    fn from_arg_matches(matches: &ArgMatches) -> std::result::Result<Self, clap::Error> {
        let mut given = Vec::new();
        for spec in Self::list_specs() {
            let texts = matches.get_many::<String>(spec.name).into_iter().flatten();
            given.extend(texts.map(|text| GivenValue { spec, text: text.clone() }));
        }
        Ok(Self { given })
    }

    fn update_from_arg_matches(
        &mut self,
        matches: &ArgMatches,
    ) -> std::result::Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}
