//! The training options that tree alternating optimization (TAO) must preserve.

use tree_model::Schema;
use tree_train::{BudgetRole, Cart, Criterion, Loss, Options};

use crate::monotonic::{Constraints, resolve_constraints};

/// The user's restrictions on splits.
#[derive(Clone, Default)]
pub(crate) struct SplitRules {
    pub max_bins: Option<usize>,
    pub constraints: Constraints,
}

impl SplitRules {
    /// Returns the restrictions in `cart`, or `None` if it has an option that TAO cannot preserve.
    pub fn from_cart(cart: &Cart, schema: &Schema) -> Option<Self> {
        // TAO refits every leaf, so it would replace a loss that it does not implement.
        let is_loss_supported = matches!(
            cart.loss,
            None | Some(Loss::Squared | Loss::Absolute | Loss::Logistic | Loss::Softmax)
        );
        if !is_loss_supported
            || cart.list_set_specs().any(|spec| spec.usage.budget_role == BudgetRole::DisablesTao)
            || cart.criterion == Some(Criterion::Poisson)
        {
            return None;
        }
        Some(Self { max_bins: cart.max_bins, constraints: resolve_constraints(cart, schema)? })
    }
}
