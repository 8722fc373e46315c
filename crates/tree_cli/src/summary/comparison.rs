//! Compares a retrained model's score with that of the `--like` model.

use std::path::Path;

use tree_model::{Metric, Model};
use tree_report::format::format_score;

use crate::error::{CliError, Result};
use crate::wording::shell_quote;

/// A model's held-out score or, without one, its training score.
pub struct RecordedScore {
    pub score: f64,
    metric: Metric,
    kind: &'static str,
    beats_baseline: bool,
}

impl RecordedScore {
    fn new(model: &Model) -> Option<Self> {
        let training = model.training()?;
        let validation = training.validation.as_ref();
        let score = validation.map(|validation| validation.score).or(training.score)?;
        let metric = training.metric;
        let beats_baseline = training.is_better_than_baseline() != Some(false);
        Some(Self {
            score,
            metric,
            kind: if validation.is_some() { "held-out" } else { "training" },
            beats_baseline,
        })
    }

    fn describe(&self) -> String {
        format!("{} ({} {})", format_score(self.score, self.metric), self.kind, self.metric.name())
    }
}

pub struct Comparison {
    pub earlier: RecordedScore,
    new: RecordedScore,
}

impl Comparison {
    /// Returns `None` unless both models have a score.
    pub fn new(earlier: &Model, new: &Model) -> Option<Self> {
        Some(Self { earlier: RecordedScore::new(earlier)?, new: RecordedScore::new(new)? })
    }

    pub fn describe(&self) -> String {
        format!(
            "The earlier model scored {}, and this one scores {}.",
            self.earlier.describe(),
            self.new.describe()
        )
    }

    /// Rejects a new model that does not beat the baseline, if `output` holds one that does.
    pub fn check_replacement(&self, output: &Path) -> Result<()> {
        if self.new.beats_baseline || !self.earlier.beats_baseline || !output.is_file() {
            return Ok(());
        }
        let existing = Model::load(output).ok();
        if existing
            .as_ref()
            .and_then(RecordedScore::new)
            .is_some_and(|existing| existing.beats_baseline)
        {
            return Err(CliError::Failure(format!(
                "{} That is no better than the baseline, so {} was not replaced; check the data, or use --force",
                self.describe(),
                shell_quote(output)
            )));
        }
        Ok(())
    }
}
