//! A budget's options as data, for front ends that take them as text and record them in a model.

use tree_compile::Cpu;
use tree_config::{Constraint, Expected, OptionError, OptionValue, Options, declare_options};
use tree_train::{BudgetRole, Cart};

use crate::budget::Budget;

declare_options! {
    /// The options of a [`Budget`].
    pub struct BudgetOptions: ();

    group "Flash budget" {
        /// Search for the best model whose code fits in this much flash, such as 4KiB
        flash: Option<ByteSize> {
            value_name: "SIZE",
            usage: (),
        }
        /// The target MCU, for which code size is estimated
        cpu: Option<TargetCpu> {
            value_name: "CPU",
            usage: (),
        }
        /// The maximum number of comparisons in one prediction
        max_comparisons: Option<usize> {
            value_name: "N",
            valid: Constraint::at_least(1),
            usage: (),
        }
        /// Search for the smallest model whose held-out score reaches this value, such as 0.95
        target_score: Option<TargetScore> {
            value_name: "X",
            usage: (),
        }
    }
}

impl BudgetOptions {
    /// Whether any limit or target is set. A CPU alone is not one.
    pub fn has_limit(&self) -> bool {
        self.flash.is_some() || self.max_comparisons.is_some() || self.target_score.is_some()
    }

    /// Returns the budget; `None` if no limit is set.
    ///
    /// # Errors
    /// If a value is out of range, or a limit is set without a CPU.
    pub fn to_budget(&self) -> Result<Option<Budget>, OptionError> {
        self.check_ranges()?;
        let Some(first) = self.list_set_specs().next().filter(|_| self.has_limit()) else {
            return Ok(None);
        };
        let Some(TargetCpu(cpu)) = self.cpu else {
            return Err(OptionError::Missing { name: first.name.into(), required: "cpu".into() });
        };
        let mut budget = Budget::new(cpu);
        if let Some(ByteSize(byte_count)) = self.flash {
            budget = budget.flash(byte_count);
        }
        if let Some(comparison_count) = self.max_comparisons {
            budget = budget.max_comparisons(comparison_count);
        }
        if let Some(TargetScore(score)) = self.target_score {
            budget = budget.target_score(score);
        }
        Ok(Some(budget))
    }

    /// Returns `cart` without the options that a search within these limits chooses itself.
    pub fn remove_searched_options(&self, cart: &Cart) -> Cart {
        if !self.has_limit() {
            return cart.clone();
        }
        remove_searched_options(cart, self.max_comparisons.is_some())
    }
}

/// Returns `cart` without the options that a search chooses. With a limit on comparisons, it also
/// chooses the depth.
pub(crate) fn remove_searched_options(cart: &Cart, limits_comparisons: bool) -> Cart {
    let mut cart = cart.filter(|spec| spec.usage.budget_role != BudgetRole::Searched);
    cart.max_depth.take_if(|_| limits_comparisons);
    cart
}

/// A number of bytes, with a text form such as `512`, `4KiB` or `4kB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteSize(pub usize);

impl OptionValue for ByteSize {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        tree_compile::parse_size(text)
            .map(Self)
            .map_err(|_| "a size such as 512, 4KiB or 4kB".into())
    }

    fn to_text(&self) -> String {
        const KIB: usize = 1 << 10;
        match self.0 {
            byte_count @ KIB.. if byte_count % KIB == 0 => format!("{}KiB", byte_count / KIB),
            byte_count => byte_count.to_string(),
        }
    }
}

/// A [`Cpu`] as the value of an option.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetCpu(pub Cpu);

impl OptionValue for TargetCpu {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        let cpu = tree_model::find_variant(text);
        cpu.map(Self).ok_or_else(|| Expected(tree_model::format_variants::<Cpu>()))
    }

    fn to_text(&self) -> String {
        self.0.to_string()
    }

    fn format_keywords() -> Option<String> {
        Some(tree_model::format_variants::<Cpu>())
    }
}

/// A score, with a text form such as `0.95` or `95%`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TargetScore(pub f64);

impl OptionValue for TargetScore {
    fn parse_text(text: &str) -> Result<Self, Expected> {
        // An exponent rounds once, whereas dividing by 100 would round twice.
        let number = text.strip_suffix('%').map_or(text.into(), |digits| format!("{digits}e-2"));
        let score = number.parse::<f64>().ok().filter(|score| score.is_finite());
        score.map(Self).ok_or_else(|| "a number, such as 0.95".into())
    }

    fn to_text(&self) -> String {
        self.0.to_string()
    }
}
