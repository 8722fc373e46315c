//! TAO against its objective, which is computed independently from the exported model.

use std::collections::BTreeMap;

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tree_data::{Column, Dataset, Labels, Table};
use tree_model::Model;
use tree_train::{Cart, Prune};

use super::export::Statistics;
use super::size_penalty::CONDITION_COST;
use super::{BinnedData, EditableModel, TaoLoss};
use crate::split_rules::SplitRules;

const ROW_COUNT: usize = 400;

/// Creates noisy data with a numeric, a partly missing and a categorical feature. With a `class_count` of
/// 0, it is a regression.
fn create_dataset(seed: u64, class_count: u8) -> Dataset {
    let mut random = Pcg32::new(seed, 0);
    let [first, second, third, noise]: [Vec<f32>; 4] = std::array::from_fn(|_| {
        (0..ROW_COUNT).map(|_| (random.next_u32() % 1000) as f32 / 1000.0).collect()
    });
    let targets = (0..ROW_COUNT)
        .map(|row| f64::from(first[row] + second[row] * third[row] + 0.3 * noise[row]) / 2.3);
    let labels = match class_count {
        0 => Labels::Regression(targets.collect()),
        _ => Labels::classes(targets.map(|target| (target * f64::from(class_count)) as u8)),
    };
    let with_missing = second.iter().map(|&value| if value < 0.1 { f32::NAN } else { value });
    let columns = vec![
        Column::f32("second", with_missing.collect()),
        Column::categories("third", third.iter().map(|value| Some((value * 4.0) as u8))),
        Column::f32("first", first),
    ];
    Dataset::new(Table::new(columns).unwrap(), "y", labels).unwrap()
}

/// Returns a model after its first pass, which puts its leaves on the quantization grid.
fn create_editable_model(cart: Cart, data: &Dataset, loss: TaoLoss) -> EditableModel {
    let source = cart.max_leaf_nodes(16).prune(Prune::None).fit(data).unwrap();
    let weights = vec![1.0; ROW_COUNT];
    let binned = BinnedData::from_labels(&source, data, &weights, &SplitRules::default()).unwrap();
    // The objective below has no L2 term, but an empty leaf needs a positive penalty.
    let mut model = EditableModel::new(&source, binned, loss, usize::MAX, 1e-3);
    model.run_tao_pass(0.0, 0);
    model
}

/// Returns the size that `SizePenalty` models: the `n`th use of a condition adds `1 / n` of its cost.
fn compute_size(model: &Model) -> f64 {
    let mut use_counts = BTreeMap::<String, f64>::new();
    let mut size = 0.0;
    for split in model.splits() {
        let condition = format!("{} {:?} {:?}", split.feature, split.test, split.missing);
        let use_count = use_counts.entry(condition).or_default();
        *use_count += 1.0;
        size += 1.0 + f64::from(CONDITION_COST) / *use_count;
    }
    size
}

fn compute_penalized_loss(editable: &EditableModel, data: &Dataset, alpha: f32) -> f64 {
    let model = editable.to_model(Statistics::Omitted).unwrap();
    let compute_row_loss = |row: usize| {
        let features = data.features().row(row);
        let label = data.labels().get(row);
        let values = model.predict_values(&features);
        let error = (values[0] - label) / editable.data.target_scaling.scale;
        match editable.loss {
            TaoLoss::Squared => error * error / 2.0,
            TaoLoss::Absolute => error.abs(),
            TaoLoss::Log => -values[label as usize].ln(),
            TaoLoss::Misclassification => {
                f64::from(model.predict_class(&features) != Some(label as usize))
            }
        }
    };
    (0..ROW_COUNT).map(compute_row_loss).sum::<f64>() + f64::from(alpha) * compute_size(&model)
}

/// A pass may also change the quantization step, which can raise the loss. Such a pass is not compared.
#[test]
fn tao_pass_never_raises_the_penalized_loss() {
    let cases = [
        (Cart::new(), 0, TaoLoss::Squared),
        (Cart::boost().trees(5), 0, TaoLoss::Squared),
        (Cart::forest().trees(4), 0, TaoLoss::Absolute),
        (Cart::new(), 3, TaoLoss::Misclassification),
        (Cart::boost().trees(5), 2, TaoLoss::Log),
        (Cart::forest().trees(4), 3, TaoLoss::Log),
    ];
    for (seed, (cart, class_count, loss)) in (0..).zip(cases) {
        let data = create_dataset(seed, class_count);
        let mut model = create_editable_model(cart, &data, loss);
        let initial_split_count = model.count_splits();
        let mut compared_count = 0;
        for alpha in [0.05, 0.05, 0.2, 0.2, 0.5, 0.5, 1.0, 3.0, 10.0, 30.0] {
            let step = model.leaf_params.quantizer.step;
            let before = compute_penalized_loss(&model, &data, alpha);
            model.run_tao_pass(alpha, usize::MAX);
            let after = compute_penalized_loss(&model, &data, alpha);
            if model.leaf_params.quantizer.step == step {
                assert!(after <= before + 1e-3, "{loss:?} at alpha {alpha}: {before} -> {after}");
                compared_count += 1;
            }
        }
        assert!(compared_count >= 5, "{loss:?}: {compared_count} passes kept their step");
        assert!(model.count_splits() < initial_split_count, "{loss:?}: nothing was pruned");
    }
}

#[test]
fn tao_pass_respects_the_prune_limit() {
    let data = create_dataset(10, 0);
    let mut model = create_editable_model(Cart::boost().trees(5), &data, TaoLoss::Squared);
    for prune_limit in [0, 1, 7] {
        let split_count = model.count_splits();
        let critical_alphas = model.run_tao_pass(1e9, prune_limit);
        assert_eq!(model.count_splits(), split_count - prune_limit);
        assert_eq!(critical_alphas.len(), model.count_splits());
        assert!(critical_alphas.is_sorted());
    }
}

#[test]
fn fully_pruned_regressor_predicts_the_mean() {
    let data = create_dataset(11, 0);
    let mut editable = create_editable_model(Cart::boost().trees(5), &data, TaoLoss::Squared);
    editable.run_tao_pass(1e9, usize::MAX);
    let model = editable.to_model(Statistics::Included).unwrap();
    assert_eq!(model.node_count(), 1);
    let mean = (0..ROW_COUNT).map(|row| data.labels().get(row)).sum::<f64>() / ROW_COUNT as f64;
    assert!((model.tree().values[0] - mean).abs() < 0.01);
}
