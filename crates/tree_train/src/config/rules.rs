//! The rules that involve more than one option, or an option and the labels.
//!
//! The range of one option, and the models and task that it applies to, are part of its declaration.

use tree_config::{OptionError, OptionSpec, OptionValue, Options};
use tree_data::{Dataset, Labels};
use tree_model::{InvalidParameter, Setting, Task, limits};

use super::{Cart, Criterion, ModelKind, Prune, Usage};

/// With one more value for missing, a bin index fits in a byte.
pub(super) const MAX_BOOSTING_BINS: usize = 255;

impl Cart {
    /// Checks the options by themselves. A fit does this too; calling it first reports an error
    /// before any data is read.
    ///
    /// # Errors
    /// If an option is out of range, does not apply to the kind of model, or conflicts with another.
    pub fn validate(&self) -> Result<(), OptionError> {
        self.check_ranges()?;
        self.check_model_kind()?;
        self.check_pruning()?;
        self.check_probability_options()
    }

    /// Checks the options against the labels of `data`.
    pub(super) fn check_labels(&self, data: &Dataset) -> Result<(), OptionError> {
        let target = data.target();
        self.check_task(target.task())?;
        self.check_class_count(target.class_count())?;
        if self.criterion == Some(Criterion::Poisson)
            && let Labels::Regression(targets) = data.labels()
            && let Some(negative) = targets.iter().find(|&&target| target < 0.0)
        {
            let expected = format!("a criterion that allows the negative target {negative}");
            return Err(InvalidParameter::new("criterion", Criterion::Poisson, expected).into());
        }
        Ok(())
    }

    /// Returns the option `spec` with its first value.
    fn to_setting(&self, spec: &OptionSpec<Usage>) -> Setting {
        Setting::new(spec.name, self.format_values(spec).swap_remove(0))
    }

    fn check_model_kind(&self) -> Result<(), OptionError> {
        let kind = self.model_kind();
        let reject = |setting: Setting, reason: &str| {
            Err(OptionError::from_conflict(setting, Setting::new("model", kind), reason))
        };
        if let Some(spec) = self.list_set_specs().find(|spec| !spec.usage.models.contains(&kind)) {
            let kinds: Vec<String> = spec.usage.models.iter().map(ModelKind::to_text).collect();
            let reason = format!("it applies only to {}", kinds.join(" or "));
            return reject(self.to_setting(spec), &reason);
        }
        if kind != ModelKind::Tree {
            let reason = "only a single tree is pruned";
            if let Some(prune) = self.prune.filter(|&prune| prune != Prune::None) {
                return reject(Setting::new("prune", prune), reason);
            }
            if let Some(alpha) = self.ccp_alpha.filter(|&alpha| alpha > 0.0) {
                return reject(Setting::new("ccp_alpha", alpha), reason);
            }
        }
        if kind == ModelKind::Boost
            && let Some(bin_count) = self.max_bins.filter(|&count| count > MAX_BOOSTING_BINS)
        {
            let expected = format!("at most {MAX_BOOSTING_BINS} for boosting");
            return Err(InvalidParameter::new("max_bins", bin_count, expected).into());
        }
        Ok(())
    }

    fn check_pruning(&self) -> Result<(), OptionError> {
        let prune = self.prune.map(|prune| Setting::new("prune", prune));
        let alpha = self.ccp_alpha.map(|alpha| Setting::new("ccp_alpha", alpha));
        if let (Some(prune), Some(alpha)) = (&prune, &alpha)
            && self.prune != Some(Prune::None)
        {
            let reason = "each is a way of pruning";
            return Err(OptionError::from_conflict(prune.clone(), alpha.clone(), reason));
        }
        if let Some(rule) = self.rule.filter(|_| !self.is_pruned_by_cross_validation())
            && let Some(other) = alpha.or(prune)
        {
            let reason = "a rule applies only to pruning by cross-validation";
            return Err(OptionError::from_conflict(Setting::new("rule", rule), other, reason));
        }
        if let (Some(fold_count), Some(split)) = (self.folds, &self.split)
            && self.is_hold_out()
        {
            return Err(OptionError::from_conflict(
                Setting::new("folds", fold_count),
                Setting::new("split", split.to_text()),
                "a hold-out is one fold",
            ));
        }
        Ok(())
    }

    fn check_probability_options(&self) -> Result<(), OptionError> {
        let reject = |name: &str, other: Setting, reason: &str| {
            Err(OptionError::from_conflict(Setting::from_name(name), other, reason))
        };
        if self.threshold.is_some() && self.has_costs() {
            let other =
                Setting::from_name(if self.cost.is_empty() { "cost_matrix" } else { "cost" });
            return reject("threshold", other, "each is a decision rule");
        }
        if self.smoothing.is_some() && !self.monotonic.is_empty() {
            let reason = "smoothing can violate the constraint, whereas calibration preserves it";
            return reject("smoothing", Setting::from_name("monotonic"), reason);
        }
        if self.calibrate.is_some() && self.prune == Some(Prune::Validation) {
            let reason =
                "calibration needs cross-validated predictions, whereas smoothing does not";
            return reject("calibrate", Setting::new("prune", Prune::Validation), reason);
        }
        if let Some(loss) = self.loss.filter(|loss| !loss.properties().supports_monotonic)
            && !self.monotonic.is_empty()
        {
            let reason = "the leaves of this loss can violate the constraint";
            return reject("monotonic", Setting::new("loss", loss), reason);
        }
        Ok(())
    }

    fn check_task(&self, task: Task) -> Result<(), OptionError> {
        let declared = self
            .list_set_specs()
            .filter_map(|spec| Some((self.to_setting(spec), spec.usage.task?)));
        // For these options, the task depends on the value.
        let by_value = [
            self.criterion.map(|it| (Setting::new("criterion", it), it.task())),
            self.loss.map(|it| (Setting::new("loss", it), it.properties().task)),
            self.metric.map(|it| (Setting::new("metric", it), it.task())),
        ];
        let mut settings = declared.chain(by_value.into_iter().flatten());
        match settings.find(|(_, required)| *required != task) {
            Some((setting, required)) => {
                let reason = format!("it applies only to {required}");
                Err(OptionError::from_conflict(setting, Setting::new("task", task), reason))
            }
            None => Ok(()),
        }
    }

    /// `class_count` is 0 for regression.
    fn check_class_count(&self, class_count: usize) -> Result<(), InvalidParameter> {
        let reject = |name: &str, value: String, requirement: &str| {
            let expected = format!("{requirement}, but the target has {class_count} classes");
            Err(InvalidParameter::new(name, value, expected))
        };
        if let Some(threshold) = self.threshold.as_ref().filter(|_| class_count != 2) {
            return reject("threshold", threshold.to_text(), "two classes (costs allow more)");
        }
        if let Some(method) = self.calibrate.filter(|_| class_count != 2) {
            return reject("calibrate", method.to_text(), "two classes (smoothing allows more)");
        }
        if let Some(constraint) = self.monotonic.first().filter(|_| class_count > 2) {
            return reject("monotonic", constraint.to_text(), "regression or two classes");
        }
        if let Some(loss) = self.loss
            && let Some(max) = loss.properties().max_class_count.filter(|&max| class_count > max)
        {
            return reject("loss", loss.to_text(), &format!("at most {max} classes"));
        }
        let trees_per_round = self.model_kind().trees_per_round(class_count);
        let max_round_count = limits::MAX_TREES / trees_per_round;
        if let Some(round_count) = self.trees.filter(|&count| count > max_round_count) {
            let expected = match trees_per_round {
                1 => format!("at most {max_round_count}"),
                _ => format!(
                    "at most {max_round_count}, since each boosting round adds a tree for each of the {class_count} classes"
                ),
            };
            return Err(InvalidParameter::new("trees", round_count, expected));
        }
        Ok(())
    }
}
