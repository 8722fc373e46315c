//! The examples in `--help`.

use clap::Command;

/// The first example of each subcommand is also in the top-level help.
const EXAMPLES: &[&str] = &[
    "train penguins.csv --target species -o penguins.json",
    "train penguins.csv --target species --model boost -o boosted.json",
    "train penguins.csv --target species --flash 1KiB --cpu cortex-m0 -o small.json",
    "tune penguins.csv --target species --max-depth 2..8",
    "import xgboost.json -o model.json",
    "exporter -o treec_export.py",
    "prune penguins.json --leaves 3 -o small.json",
    "prune boosted.json penguins.csv --flash 1KiB --cpu cortex-m0 -o small.json",
    "quantize boosted.json penguins.csv --bits 8 -o small.json",
    "predict penguins.json penguins.csv --proba",
    "eval penguins.json penguins.csv --importance",
    "show penguins.json -o penguins.svg",
    "show penguins.json --format rules",
    "explain penguins.json penguins.csv --row 7",
    "report penguins.json penguins.csv -o report.html",
    "compile penguins.json -o penguins.rs",
    "compile penguins.json -o penguins.rs --check",
    "compile penguins.json -o penguins.h --layout table --cpu cortex-m0",
    "verify penguins.json penguins.csv",
    "completions bash",
];

fn find_examples(command: &Command) -> impl Iterator<Item = &str> {
    EXAMPLES.iter().copied().filter(|line| line.split(' ').next() == Some(command.get_name()))
}

fn format_examples<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.fold("Examples:".into(), |text, line| text + "\n  treec " + line)
}

/// Appends examples to the help of `treec`, and of each subcommand that has no closing text.
pub fn add_examples(treec: Command) -> Command {
    let first_examples = treec.get_subcommands().filter_map(|it| find_examples(it).next());
    let overview = format_examples(first_examples);
    treec.after_help(overview).mut_subcommands(|command| {
        if command.get_after_help().is_some() {
            return command;
        }
        let examples = format_examples(find_examples(&command));
        command.after_help(examples)
    })
}
