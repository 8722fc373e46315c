//! Classifies a column's name as that of an id, a clock or a recording.

const ID_WORDS: [&str; 13] = [
    "id", "index", "idx", "i", "key", "no", "nr", "number", "num", "row", "serial", "编号", "序号",
];
/// The prefixes of the names that programs generate for unnamed columns.
const GENERATED_PREFIXES: [&str; 9] =
    ["x", "v", "c", "col", "column", "field", "var", "unnamed", "level"];
const CLOCK_WORDS: [&str; 15] = [
    "time",
    "timestamp",
    "ts",
    "date",
    "datetime",
    "clock",
    "epoch",
    "uptime",
    "elapsed",
    "tick",
    "ticks",
    "millis",
    "micros",
    "zeit",
    "时间",
];
/// These complete a clock's name, as in `t_ms`.
const CLOCK_UNITS: [&str; 13] = [
    "t",
    "s",
    "ms",
    "us",
    "ns",
    "sec",
    "secs",
    "seconds",
    "milliseconds",
    "microseconds",
    "stamp",
    "unix",
    "utc",
];
const RECORDING_WORDS: [&str; 9] =
    ["recording", "session", "trial", "run", "segment", "take", "file", "filename", "log"];

/// Returns the lower-case words of a name in snake case or camel case, without a bracketed unit.
fn split_words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    let mut follows_lowercase = false;
    for character in name.split(['[', '(']).next().unwrap_or_default().chars() {
        if !character.is_alphanumeric() || (follows_lowercase && character.is_uppercase()) {
            words.push(String::new());
        }
        follows_lowercase = character.is_lowercase();
        if let Some(word) = words.last_mut().filter(|_| character.is_alphanumeric()) {
            word.extend(character.to_lowercase());
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// What a column's name suggests.
#[expect(clippy::struct_excessive_bools, reason = "each hint is independent of the others")]
pub struct NameHints {
    pub is_id: bool,
    /// Such as `x1`, `V1` or `Unnamed: 0`.
    pub is_generated: bool,
    /// Such as `x` or `t2`, which suggests that a counter is meant as a variable.
    pub is_variable: bool,
    /// Such as `timestamp` or `t_ms`.
    pub is_clock: bool,
    /// Such as `sample_time`, but also `cooking_time`.
    pub mentions_clock: bool,
    pub is_recording: bool,
}

impl NameHints {
    pub fn new(name: &str) -> Self {
        let words = split_words(name);
        let has_word = |list: &[&str]| words.iter().any(|word| list.contains(&word.as_str()));
        let joined = words.concat();
        let stem = joined.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_clock_word = |word: &String| {
            CLOCK_WORDS.contains(&word.as_str()) || CLOCK_UNITS.contains(&word.as_str())
        };
        Self {
            is_id: words.last().is_some_and(|word| ID_WORDS.contains(&word.as_str()))
                || name.ends_with("ID")
                || name == "#",
            // R calls an unnamed first column `X`.
            is_generated: name == "X"
                || (stem.len() < joined.len()
                    && (stem.is_empty() || GENERATED_PREFIXES.contains(&stem))),
            is_variable: stem.len() == 1,
            is_clock: !words.is_empty()
                && words.iter().all(is_clock_word)
                && joined != "s"
                && joined != "us",
            mentions_clock: has_word(&CLOCK_WORDS),
            is_recording: has_word(&RECORDING_WORDS),
        }
    }

    /// Whether a check may need every value of a column that starts with `sample`.
    pub fn needs_exact_values(&self, sample: &[f64]) -> bool {
        let counts_rows =
            sample.len() > 1 && sample.is_sorted_by(|previous, next| next - previous == 1.0);
        self.is_id || self.is_clock || self.mentions_clock || counts_rows
    }
}
