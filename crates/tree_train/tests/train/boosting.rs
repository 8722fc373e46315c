//! Checks boosting against its definition. The gradients of each tree are recomputed from the
//! previous trees, and its splits are compared with those of an exhaustive splitter.

use std::collections::BTreeSet;

use tree_data::{Column, ColumnData, Dataset, Labels};
use tree_model::Model;
use tree_score::evaluate;
use tree_train::{Cart, CvStrategy, FitOptions, Loss, quantize};

use crate::data::{
    Random, create_dataset, create_numeric_dataset, create_unpruned_params, extract_tree,
    group_rows_by_node, make_mixed_dataset,
};

const LEARNING_RATE: f64 = 0.3;
const MAX_DEPTH: usize = 3;
/// The limit on a classifier's Newton step.
const MAX_CLASSIFIER_NEWTON_STEP: f64 = 10.0;

#[derive(Clone, Copy, Default)]
struct GradientPair {
    gradient: f64,
    hessian: f64,
}

#[derive(Clone, Copy)]
struct BoostParams {
    loss: Loss,
    l2: f64,
    min_samples_leaf: usize,
}

/// Returns the unweighted derivatives of `loss` with respect to `scores[index]`.
fn compute_gradient(loss: Loss, label: f64, scores: &[f64], index: usize) -> GradientPair {
    let score = scores[index];
    let (gradient, hessian) = match loss {
        Loss::Squared => (score - label, 1.0),
        Loss::Absolute => (f64::from(score > label) - f64::from(score < label), 1.0),
        Loss::Logistic => {
            let probability = 1.0 / (1.0 + (-score).exp());
            (probability - label, probability * (1.0 - probability))
        }
        Loss::Softmax => {
            let probability = score.exp() / scores.iter().map(|score| score.exp()).sum::<f64>();
            let factor = scores.len() as f64 / (scores.len() - 1) as f64;
            (
                probability - f64::from(label == index as f64),
                factor * probability * (1.0 - probability),
            )
        }
        other => panic!("the oracle has no gradient for {other:?}"),
    };
    GradientPair { gradient, hessian }
}

/// The reference for one tree.
struct Oracle<'a> {
    data: &'a Dataset,
    params: BoostParams,
    /// The raw scores of each row before the tree's round.
    scores: &'a [Vec<f64>],
    /// The weighted derivatives of each row.
    gradients: Vec<GradientPair>,
}

impl<'a> Oracle<'a> {
    fn new(
        data: &'a Dataset,
        params: BoostParams,
        scores: &'a [Vec<f64>],
        score_index: usize,
    ) -> Self {
        let compute_weighted = |(row, scores): (usize, &Vec<f64>)| {
            let pair = compute_gradient(params.loss, data.labels().get(row), scores, score_index);
            let weight = data.weight(row);
            GradientPair { gradient: pair.gradient * weight, hessian: pair.hessian * weight }
        };
        Self {
            data,
            params,
            scores,
            gradients: scores.iter().enumerate().map(compute_weighted).collect(),
        }
    }

    fn sum_gradients(&self, rows: &[usize]) -> GradientPair {
        GradientPair {
            gradient: rows.iter().map(|&row| self.gradients[row].gradient).sum(),
            hessian: rows.iter().map(|&row| self.gradients[row].hessian).sum(),
        }
    }

    fn compute_leaf_gain(&self, rows: &[usize]) -> f64 {
        let GradientPair { gradient, hessian } = self.sum_gradients(rows);
        gradient * gradient / (hessian + self.params.l2)
    }

    fn sum_weights<'r>(&self, rows: impl IntoIterator<Item = &'r usize>) -> f64 {
        rows.into_iter().map(|&row| self.data.weight(row)).sum()
    }

    /// Returns the highest gain of any threshold. Categorical splits come from a heuristic, and can
    /// only exceed it.
    fn find_best_gain(&self, rows: &[usize]) -> f64 {
        let parent_gain = self.compute_leaf_gain(rows);
        let mut best_gain = 0.0;
        let columns = self.data.features().columns().iter().map(|column| &column.values);
        for column in columns.filter(|column| !matches!(column, ColumnData::Categories { .. })) {
            let (missing, mut present): (Vec<usize>, Vec<usize>) =
                rows.iter().partition(|&&row| column.get(row).is_nan());
            present.sort_by(|&a, &b| column.get(a).total_cmp(&column.get(b)));
            let mut left_count = 0;
            for run in present.chunk_by(|&a, &b| column.get(a) == column.get(b)) {
                left_count += run.len();
                let (lower, upper) = present.split_at(left_count);
                for (with_missing, other) in [(lower, upper), (upper, lower)] {
                    let with_missing = [with_missing, &missing].concat();
                    if with_missing.len().min(other.len()) >= self.params.min_samples_leaf {
                        let gain =
                            self.compute_leaf_gain(&with_missing) + self.compute_leaf_gain(other);
                        best_gain = (gain - parent_gain).max(best_gain);
                    }
                }
            }
        }
        best_gain
    }

    fn check_tree(&self, tree: &Model) {
        let node_rows = group_rows_by_node(tree, self.data);
        for (index, (node, (rows, depth))) in tree.tree().nodes.iter().zip(&node_rows).enumerate() {
            assert!(rows.len() >= self.params.min_samples_leaf);
            assert!((node.stats.unwrap().weight / self.sum_weights(rows) - 1.0).abs() < 1e-9);
            let parent_gain = self.compute_leaf_gain(rows);
            let best_gain = if *depth < MAX_DEPTH { self.find_best_gain(rows) } else { 0.0 };
            let tolerance = 1e-4 * (best_gain + 1e-2 * parent_gain) + 1e-6;
            let gain = if let Some(split) = &node.split {
                let [left, right] =
                    split.children().map(|child| self.compute_leaf_gain(&node_rows[child].0));
                left + right - parent_gain
            } else {
                self.check_leaf(tree.node_values(0, index)[0], rows);
                0.0
            };
            assert!(
                gain >= best_gain - tolerance,
                "node {index} gains {gain}, expected {best_gain}"
            );
        }
    }

    fn check_leaf(&self, value: f64, rows: &[usize]) {
        if self.params.loss == Loss::Absolute {
            // At most half of the weight is on either side of a median.
            let get_residual = |row: usize| {
                self.data.labels().get(row) - self.scores[row][0] - value / LEARNING_RATE
            };
            for sign in [1.0, -1.0] {
                let side_weight =
                    self.sum_weights(rows.iter().filter(|&&row| sign * get_residual(row) > 1e-4));
                assert!(
                    2.0 * side_weight <= self.sum_weights(rows) + 1e-9,
                    "{value} is not a median"
                );
            }
            return;
        }
        let GradientPair { gradient, hessian } = self.sum_gradients(rows);
        let limit = if self.params.loss == Loss::Squared {
            f64::INFINITY
        } else {
            MAX_CLASSIFIER_NEWTON_STEP
        };
        let newton_step = (-gradient / (hessian + self.params.l2)).clamp(-limit, limit);
        let expected = LEARNING_RATE * newton_step;
        assert!(
            (value - expected).abs() < 1e-4 * (1.0 + newton_step.abs()),
            "{value}, expected {expected}"
        );
    }
}

fn fit_and_check(data: &Dataset, params: BoostParams) {
    let cart = Cart::boost()
        .trees(3)
        .learning_rate(LEARNING_RATE)
        .max_depth(MAX_DEPTH)
        .loss(params.loss)
        .l2(params.l2)
        .min_samples_leaf(params.min_samples_leaf);
    let model = cart.fit(data).unwrap();
    let mut scores = vec![model.base_scores(); data.row_count()];
    let mut round_scores = scores.clone();
    for index in 0..model.trees().len() {
        let score_index = model.score_range(index).start;
        if score_index == 0 {
            round_scores.clone_from(&scores);
        }
        let tree = extract_tree(&model, index);
        Oracle::new(data, params, &round_scores, score_index).check_tree(&tree);
        for (row, scores) in scores.iter_mut().enumerate() {
            scores[score_index] += tree.predict_values(&data.features().row(row))[0];
        }
    }
}

#[test]
fn splits_are_optimal_and_leaves_are_newton_steps() {
    let cases = [(Loss::Squared, 0), (Loss::Absolute, 0), (Loss::Logistic, 2), (Loss::Softmax, 4)];
    for (seed, (loss, class_count)) in (0..).zip(cases) {
        let data = make_mixed_dataset(seed, 230, class_count);
        fit_and_check(&data, BoostParams { loss, l2: 0.0, min_samples_leaf: 1 });
        let mut random = Random::new(seed);
        let weights = (0..data.row_count()).map(|_| 0.2 + 3.0 * random.uniform()).collect();
        let weighted = data.with_weights(weights).unwrap();
        fit_and_check(&weighted, BoostParams { loss, l2: 2.5, min_samples_leaf: 12 });
    }
}

#[test]
fn feature_bundling_is_lossless() {
    const ROW_COUNT: usize = 4500;
    let mut random = Random::new(1);
    let categories: Vec<usize> = (0..ROW_COUNT).map(|_| random.next_index(12)).collect();
    let encode_one_hot = |category: usize| {
        let indicators = categories.iter().map(|&other| f32::from(other == category));
        Column::f32(format!("is {category}"), indicators.collect())
    };
    let mut columns: Vec<Column> = (0..12).map(encode_one_hot).collect();
    for value_count in [3, 5, 9, 30] {
        let draw_value = |_| {
            if random.next_index(9) == 0 { f32::NAN } else { random.next_index(value_count) as f32 }
        };
        columns.push(Column::f32(
            format!("below {value_count}"),
            (0..ROW_COUNT).map(draw_value).collect(),
        ));
    }
    let compute_target = |row: usize| {
        let product: f64 =
            columns[12..].iter().map(|column| column.values.get(row).min(4.0)).product();
        (categories[row] % 5) as f64 + product / 30.0
    };
    let labels = Labels::Regression((0..ROW_COUNT).map(compute_target).collect());
    fit_and_check(
        &create_dataset(columns, labels),
        BoostParams { loss: Loss::Squared, l2: 0.0, min_samples_leaf: 20 },
    );
}

#[test]
fn one_split_finds_a_subset_of_categories() {
    for category_count in [6, 30, 400] {
        // With 400 categories, those above 200 are rare and share one bin.
        let get_code =
            |row: usize| if row < category_count { row } else { row * 7 % category_count.min(200) };
        let codes: Vec<usize> = (0..12_000).map(get_code).collect();
        let labels = Labels::classes(codes.iter().map(|&code| code % 3 == 1 && code < 200));
        let data = create_dataset(vec![Column::categories("c", codes.iter().map(Some))], labels);
        let stump = Cart::boost().trees(1).learning_rate(1.0).max_depth(1).min_samples_leaf(1);
        let model = stump.target_encode("c", false).fit(&data).unwrap();
        assert!(model.training().unwrap().score.unwrap() > 0.98, "{category_count} categories");
    }
}

#[test]
fn splits_are_invariant_to_repeating_rows_and_to_a_target_offset() {
    let data = make_mixed_dataset(2, 200, 0);
    let repeated_rows: Vec<usize> = (0..200).flat_map(|row| vec![row; row % 3]).collect();
    let repeated = data.select(&repeated_rows).unwrap();
    let shifted_targets = repeated_rows.iter().map(|&row| data.labels().get(row) + 1e9).collect();
    let shifted =
        create_dataset(repeated.features().columns().to_vec(), Labels::Regression(shifted_targets));
    let weighted = data.with_weights((0..200).map(|row| f64::from(row % 3)).collect()).unwrap();

    let cart = Cart::boost().trees(5).max_depth(2).min_samples_leaf(1).l2(1.0);
    let expected = cart.fit(&repeated).unwrap();
    assert!(cart.fit(&weighted).unwrap().splits().eq(expected.splits()));
    assert!(cart.fit(&shifted).unwrap().splits().eq(expected.splits()));
}

#[test]
fn classifier_has_the_finest_quantization_step_that_its_range_allows() {
    for class_count in [2, 5] {
        let model = Cart::boost().trees(40).fit(&make_mixed_dataset(1, 400, class_count)).unwrap();
        // 40 rounds of at most 10 * 0.1, and an initial score below 2, need a range of 2^6.
        assert_eq!(model.quantization_step(), Some(2_f64.powi(6 - 24)));
    }
    let x: Vec<f32> = (0..100).map(|row| row as f32).collect();
    let separable = create_numeric_dataset(&[&x], Labels::classes(x.iter().map(|&x| x as u8 / 49)));
    let model =
        Cart::boost().trees(300).learning_rate(1.0).min_samples_leaf(1).fit(&separable).unwrap();
    assert!(model.quantization_step().is_some());
    assert_eq!(model.training().unwrap().score, Some(1.0));
}

#[test]
fn row_and_feature_sampling_has_the_requested_size_and_depends_on_the_seed() {
    let data = make_mixed_dataset(4, 2000, 0);
    let cart = Cart::boost().trees(40).max_samples(0.5).features_per_tree(3);
    let [model, other] = [1, 2].map(|seed| cart.clone().seed(seed).fit(&data).unwrap());
    for tree in (0..40).map(|index| extract_tree(&model, index)) {
        let features: BTreeSet<u32> = tree.splits().map(|split| split.feature).collect();
        assert!(features.len() <= 3);
        assert_eq!(tree.tree().nodes[0].stats.unwrap().weight, 1000.0);
    }
    let training = model.training().unwrap();
    assert!(training.score.unwrap() < 0.6 * training.baseline.unwrap());
    assert_ne!(model.id(), other.id());
}

#[test]
fn early_stopping_keeps_the_round_count_with_the_lowest_validation_loss() {
    let data = make_mixed_dataset(5, 900, 0);
    let [train, validation] =
        [0..600, 600..900].map(|rows| data.select(&rows.collect::<Vec<_>>()).unwrap());
    let cart = Cart::boost().learning_rate(0.3);
    let options = FitOptions::new().validation(&validation);
    let model = cart.clone().early_stopping(10).fit_with(&train, options).unwrap();

    let compute_error = |round_count| {
        let model = cart.clone().trees(round_count).fit(&train).unwrap();
        evaluate(&model, &validation).unwrap().default_score()
    };
    let round_count = model.trees().len();
    let errors: Vec<f64> = (1..=round_count + 10).map(compute_error).collect();
    let min_error = errors.iter().copied().fold(f64::INFINITY, f64::min);
    assert_eq!(errors.iter().position(|&error| error == min_error), Some(round_count - 1));
    let reported_error = model.training().unwrap().validation.as_ref().unwrap().score;
    assert!((reported_error / min_error - 1.0).abs() < 1e-12);
}

#[test]
fn automatic_early_stopping_cross_validates_and_refits_on_all_rows() {
    let model =
        Cart::boost().split(CvStrategy::Random).fit(&make_mixed_dataset(5, 900, 0)).unwrap();
    assert!((10..200).contains(&model.trees().len()));
    let training = model.training().unwrap();
    assert_eq!(training.row_count, 900);
    assert_eq!(training.validation.as_ref().unwrap().fold_count, 5);
}

/// Returns the raw scores of `row`, divided as they are before the link function.
fn predict_scaled_scores(model: &Model, row: &[f64]) -> impl Iterator<Item = f64> {
    let divisor = model.aggregation().map_or(1.0, |aggregation| aggregation.divisor);
    model.predict_raw(row).into_iter().map(move |score| score / divisor)
}

fn check_leaf_quantization(model: &Model, data: &Dataset, bits: u32) {
    let quantized = quantize(model, bits).unwrap();
    assert!(quantized.model.quantization_step().is_some_and(|step| step >= quantized.step));
    let leaf_values = (0..model.trees().len()).flat_map(|tree| quantized.model.leaf_values(tree));
    let integers: Vec<f64> = leaf_values.flatten().map(|value| value / quantized.step).collect();
    let min = integers.iter().copied().fold(0.0, f64::min);
    let max = integers.iter().copied().fold(0.0, f64::max);
    let limit = f64::from(1 << (bits - u32::from(min < 0.0)));
    assert!(-limit <= min && max < limit, "{min}..={max} exceeds {bits} bits");
    assert!(bits == 24 || max.max(-min) >= limit / 4.0, "{min}..={max} underuses {bits} bits");

    for row in (0..data.row_count()).map(|row| data.features().row(row)) {
        let actual = predict_scaled_scores(&quantized.model, &row);
        for (expected, actual) in predict_scaled_scores(model, &row).zip(actual) {
            assert!((expected - actual).abs() <= quantized.max_change + 1e-6 * expected.abs());
        }
        if model.schema().target.classes.is_some() {
            assert!((quantized.model.predict_values(&row).iter().sum::<f64>() - 1.0).abs() < 1e-6);
        }
    }
}

#[test]
fn quantized_leaves_fit_their_bits_and_respect_the_reported_error() {
    for class_count in [0, 2, 3] {
        let data = make_mixed_dataset(3, 300, class_count);
        for cart in
            [create_unpruned_params().max_depth(4), Cart::forest().trees(9), Cart::boost().trees(9)]
        {
            let model = cart.fit(&data).unwrap();
            for bits in [2, 5, 8, 24] {
                check_leaf_quantization(&model, &data, bits);
            }
        }
    }
}
