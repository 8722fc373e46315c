//! The training configurations from which [`Budget::train`] starts its search.

use tree_data::Dataset;
use tree_model::Metric;
use tree_train::{Cart, CrossValidator, ModelKind, Options, Prune, Voting};

use crate::budget::{Budget, MAX_DENSE_CLASSES, SPLITS_PER_BYTE};
use crate::compression_path::CompressionPath;
use crate::error::{Error, Infeasibility};
use crate::search::ModelInitializer;
use crate::split_rules::SplitRules;
use crate::tao::{BinnedData, EditableModel, TaoLoss, select_max_tao_trees};

const MIN_PLANNED_SPLITS: usize = 16;
/// Boosting many classes is skipped if the budget has fewer splits than this for each class.
const MIN_SPLITS_PER_CLASS: usize = 6;
/// The largest `max_bins` that boosting accepts.
const MAX_BOOSTING_BINS: usize = 255;
/// The default `max_bins` of an ensemble that is only truncated. Fewer thresholds give smaller code.
const TRUNCATED_ENSEMBLE_BINS: usize = 48;

/// How an initial model is compressed.
#[derive(Clone, Copy, PartialEq)]
enum Compression {
    Truncation,
    /// Tree alternating optimization, with this L2 penalty on the leaf values.
    Tao {
        l2_penalty: f32,
    },
}

/// The shape of one initial model, before the user's options are applied.
#[derive(Clone, Copy)]
struct ModelPlan {
    kind: ModelKind,
    tree_count: usize,
    leaves_per_tree: usize,
    compression: Compression,
}

/// Fits an initial model to the labels.
pub(crate) struct TrainingInitializer<'a> {
    cart: Cart,
    plan: ModelPlan,
    rules: SplitRules,
    validator: &'a CrossValidator<'a>,
}

/// Returns the initializers that are valid with `user_options`, which override the plans' own options.
/// `total_row_count` is the sum of the training rows of all folds.
pub(crate) fn create_initial_models<'a>(
    budget: &Budget,
    user_options: &Cart,
    validator: &'a CrossValidator<'a>,
    total_row_count: usize,
) -> Result<Vec<TrainingInitializer<'a>>, Error> {
    let data = validator.data();
    let class_count = data.target().class_count();
    // No model has a use for more splits than there are rows.
    let split_count = ((budget.max_bytes as f64 * SPLITS_PER_BYTE) as usize)
        .min(data.row_count())
        .max(MIN_PLANNED_SPLITS);
    let rules = SplitRules::from_cart(user_options, &data.schema());
    let mut plans = create_plans(split_count, select_max_tao_trees(total_row_count));
    plans.retain(|plan| {
        plan.matches_kind(user_options.model) && (!plan.uses_tao() || rules.is_some())
    });
    let plans = adapt_to_class_count(plans, class_count, split_count, user_options.model.is_some());

    // The search makes the folds, and each initial model is one fit.
    let mut fit_options = user_options.clone();
    fit_options.folds = None;
    fit_options.split = None;
    let mut initializers = Vec::new();
    let mut last_error = Error::from(Infeasibility::Comparisons);
    for plan in plans {
        let Some(defaults) = plan.to_cart(budget.max_comparisons, class_count) else { continue };
        let mut cart = defaults.overlay(&fit_options);
        if plan.kind == ModelKind::Boost {
            cart.max_bins = cart.max_bins.map(|bin_count| bin_count.min(MAX_BOOSTING_BINS));
        }
        match cart.validate_for(data) {
            Ok(()) => {
                let rules = rules.clone().unwrap_or_default();
                initializers.push(TrainingInitializer { cart, plan, rules, validator });
            }
            Err(error) => last_error = error.into(),
        }
    }
    if initializers.is_empty() { Err(last_error) } else { Ok(initializers) }
}

/// Returns the plans for a budget of about `split_count` splits. A plan for TAO starts with two or three
/// times that many splits, and with at most `max_tao_trees` trees.
fn create_plans(split_count: usize, max_tao_trees: usize) -> Vec<ModelPlan> {
    use Compression::{Tao, Truncation};
    use ModelKind::{Boost, Forest, Tree};

    let plan = |kind, tree_count, leaves_per_tree, compression| ModelPlan {
        kind,
        tree_count,
        leaves_per_tree,
        compression,
    };
    let shallow_leaves = (2 * split_count / max_tao_trees).max(6);
    let shallow_trees = 2 * split_count / shallow_leaves;
    let deep_trees = (split_count / (2 * shallow_leaves)).max(4);
    let truncated_trees = (split_count / 12).min(8 * max_tao_trees);
    let truncated_leaves = (split_count / (8 * max_tao_trees)).max(12);
    let voting_trees = (split_count.isqrt() / 3).clamp(3, 31);
    vec![
        plan(Boost, shallow_trees, shallow_leaves, Tao { l2_penalty: 1.5 }),
        plan(Boost, deep_trees, 4 * shallow_leaves, Tao { l2_penalty: 8.0 }),
        plan(Forest, 12, split_count / 6, Tao { l2_penalty: 2.0 }),
        plan(Boost, truncated_trees, truncated_leaves, Truncation),
        plan(Forest, voting_trees, split_count / voting_trees, Truncation),
        plan(Tree, 1, 3 * split_count, Tao { l2_penalty: 0.5 }),
        plan(Tree, 1, 3 * split_count, Truncation),
    ]
}

/// One round of boosting has a tree for each class, which may be far more trees than a plan has. Such a
/// plan gets smaller trees. It is dropped if they would be tiny, unless the user requested its kind.
fn adapt_to_class_count(
    mut plans: Vec<ModelPlan>,
    class_count: usize,
    split_count: usize,
    is_kind_requested: bool,
) -> Vec<ModelPlan> {
    let mut has_single_round_plan = false;
    plans.retain_mut(|plan| {
        let trees_per_round = plan.kind.trees_per_round(class_count);
        if trees_per_round <= plan.tree_count.max(MAX_DENSE_CLASSES) {
            return true;
        }
        // Single-round plans for TAO differ only in their L2 penalty, so the first is enough.
        let is_duplicate = plan.uses_tao() && has_single_round_plan;
        let is_too_large = MIN_SPLITS_PER_CLASS * trees_per_round > split_count;
        if is_duplicate || (is_too_large && !is_kind_requested) {
            return false;
        }
        has_single_round_plan = true;
        plan.leaves_per_tree = plan.leaves_per_tree * plan.tree_count / trees_per_round;
        true
    });
    plans
}

impl ModelPlan {
    fn uses_tao(&self) -> bool {
        self.compression != Compression::Truncation
    }

    /// Whether the plan applies to the `requested` kind. Extra trees use the plans of a forest.
    fn matches_kind(&self, requested: Option<ModelKind>) -> bool {
        match requested {
            None => true,
            Some(ModelKind::ExtraTrees) => self.kind == ModelKind::Forest,
            Some(kind) => self.kind == kind,
        }
    }

    /// Returns the options of the plan, or `None` if it cannot satisfy `max_comparisons`.
    fn to_cart(self, max_comparisons: Option<usize>, class_count: usize) -> Option<Cart> {
        let leaf_count = self.leaves_per_tree.max(2);
        let trees_per_round = self.kind.trees_per_round(class_count);
        let mut tree_count = self.tree_count;
        let mut cart = Cart::new().model(self.kind).max_leaf_nodes(leaf_count).prune(Prune::None);
        if let Some(max_comparisons) = max_comparisons {
            let mut max_depth = max_comparisons;
            if tree_count != 1 {
                // The limit must leave room for one round, and for at least three trees.
                let balanced_depth = leaf_count.ilog2() as usize + 1;
                max_depth = balanced_depth.min(max_comparisons / trees_per_round.max(3));
                tree_count = tree_count.min(max_comparisons.checked_div(max_depth)?);
            }
            cart = cart.max_depth(max_depth);
        }
        if self.kind == ModelKind::Tree {
            return Some(cart);
        }

        let round_count = (tree_count / trees_per_round).max(1);
        cart = cart.trees(round_count);
        if !self.uses_tao() {
            cart = cart.max_bins(TRUNCATED_ENSEMBLE_BINS);
        }
        Some(match (self.kind, self.uses_tao()) {
            (ModelKind::Boost, true) => cart.learning_rate(0.35).l2(1.0),
            (ModelKind::Boost, false) => {
                cart.learning_rate((12.0 / round_count as f64).clamp(0.05, 0.6)).l2(1.0)
            }
            (_, true) => cart.max_features(0.4),
            (_, false) if class_count > 0 => cart.vote(Voting::Hard),
            (_, false) => cart,
        })
    }
}

impl ModelInitializer for TrainingInitializer<'_> {
    fn ensemble_kind(&self) -> &'static str {
        if self.plan.kind == ModelKind::Boost { "boost" } else { "forest" }
    }

    fn is_expensive(&self) -> bool {
        self.plan.uses_tao() && self.plan.kind != ModelKind::Tree
    }

    fn create_path(&self, data: &Dataset) -> Result<CompressionPath, Error> {
        let source = self.cart.fit(data)?;
        let Compression::Tao { l2_penalty } = self.plan.compression else {
            return Ok(CompressionPath::by_truncation(source));
        };
        let weights = self.validator.compute_weights(data);
        let binned = BinnedData::from_labels(&source, data, &weights, &self.rules)?;
        let is_mae = self.validator.metric() == Metric::Mae;
        let loss =
            TaoLoss::for_model(&source, if is_mae { TaoLoss::Absolute } else { TaoLoss::Squared });
        let model = EditableModel::new(&source, binned, loss, usize::MAX, l2_penalty);
        Ok(CompressionPath::by_tao(model))
    }
}
