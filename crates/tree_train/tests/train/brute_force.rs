//! Checks every node of a grown tree against an exhaustive splitter that recomputes every impurity.
//! Splits are compared by impurity, because ties are legitimate.

use tree_data::{Column, ColumnData, Dataset, Labels};
use tree_model::{Model, Side, Split, SplitCondition};
use tree_train::{Cart, Criterion};

use crate::data::{
    Random, create_dataset, create_unpruned_params, extract_tree, group_rows_by_node,
    make_mixed_dataset,
};

const UNLIMITED_DEPTH: usize = 99;

/// Pairs of a criterion and a class count, which is 0 for regression. They cover each fast
/// criterion.
const CASES: [(Criterion, usize); 8] = [
    (Criterion::Gini, 2),
    (Criterion::Gini, 5),
    (Criterion::Gini, 13),
    (Criterion::Gini, 50),
    (Criterion::Entropy, 2),
    (Criterion::Entropy, 4),
    (Criterion::Entropy, 25),
    (Criterion::SquaredError, 0),
];

#[derive(Clone, Copy)]
struct Sample {
    label: f64,
    weight: f64,
}

/// A valid split of a node.
#[derive(Clone, Copy)]
struct Candidate {
    /// The decrease in impurity times weight.
    gain: f64,
    left_fraction: f64,
}

impl Candidate {
    fn compute_gain_ratio(self) -> f64 {
        let fractions = [self.left_fraction, 1.0 - self.left_fraction];
        self.gain / fractions.iter().map(|p| -p * p.log2()).sum::<f64>()
    }
}

struct Oracle<'a> {
    data: &'a Dataset,
    criterion: Criterion,
    max_depth: usize,
    min_samples_split: usize,
    min_samples_leaf: usize,
    min_impurity_decrease: f64,
}

fn sum_weighted(samples: &[Sample], compute_term: impl Fn(f64) -> f64) -> f64 {
    samples.iter().map(|sample| sample.weight * compute_term(sample.label)).sum()
}

fn sum_weights(samples: &[Sample]) -> f64 {
    sum_weighted(samples, |_| 1.0)
}

fn compute_mean(samples: &[Sample]) -> f64 {
    sum_weighted(samples, |label| label) / sum_weights(samples)
}

fn compute_lower_median(samples: &[Sample]) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(|a, b| a.label.total_cmp(&b.label));
    let mut remaining_weight = sum_weights(samples) / 2.0;
    let median = sorted.iter().find(|sample| {
        remaining_weight -= sample.weight;
        remaining_weight <= 0.0
    });
    median.unwrap().label
}

fn get_max_gain<'a>(candidates: impl IntoIterator<Item = &'a Candidate>) -> Option<f64> {
    candidates.into_iter().map(|candidate| candidate.gain).reduce(f64::max)
}

impl<'a> Oracle<'a> {
    fn new(data: &'a Dataset, criterion: Criterion, max_depth: usize) -> Self {
        Self {
            data,
            criterion,
            max_depth,
            min_samples_split: 2,
            min_samples_leaf: 1,
            min_impurity_decrease: 0.0,
        }
    }

    fn get_samples(&self, rows: &[usize]) -> Vec<Sample> {
        let get_sample = |&row: &usize| Sample {
            label: self.data.labels().get(row),
            weight: self.data.weight(row),
        };
        rows.iter().map(get_sample).collect()
    }

    /// Returns the impurity of `samples` times their weight.
    fn compute_impurity(&self, samples: &[Sample]) -> f64 {
        match self.criterion {
            Criterion::SquaredError => {
                let mean = compute_mean(samples);
                sum_weighted(samples, |label| (label - mean).powi(2))
            }
            Criterion::Poisson => {
                let mean = compute_mean(samples);
                sum_weighted(samples, |label| label * (label / mean).ln())
            }
            Criterion::AbsoluteError => {
                let median = compute_lower_median(samples);
                sum_weighted(samples, |label| (label - median).abs())
            }
            criterion => {
                let mut class_weights = [0.0; 64];
                for sample in samples {
                    class_weights[sample.label as usize] += sample.weight;
                }
                let total: f64 = class_weights.iter().sum();
                let compute_term = |&weight: &f64| match criterion {
                    Criterion::Gini => weight * (1.0 - weight / total),
                    _ => -weight * (weight / total).log2(),
                };
                class_weights.iter().filter(|&&weight| weight > 0.0).map(compute_term).sum()
            }
        }
    }

    fn evaluate_split(&self, parent_impurity: f64, left: &[Sample], right: &[Sample]) -> Candidate {
        let left_weight = sum_weights(left);
        Candidate {
            gain: parent_impurity - self.compute_impurity(left) - self.compute_impurity(right),
            left_fraction: left_weight / (left_weight + sum_weights(right)),
        }
    }

    /// Returns every valid split of `rows` on `column`.
    fn enumerate_splits(&self, column: &ColumnData, rows: &[usize]) -> Vec<Candidate> {
        let samples = self.get_samples(rows);
        let impurity = self.compute_impurity(&samples);
        let mut distinct: Vec<f64> = rows.iter().map(|&row| column.get(row)).collect();
        distinct.retain(|value| !value.is_nan());
        distinct.sort_by(f64::total_cmp);
        distinct.dedup();
        let get_rank = |value: f64| {
            (!value.is_nan()).then(|| distinct.partition_point(|&other| other < value))
        };
        let ranks: Vec<_> = rows.iter().map(|&row| get_rank(column.get(row))).collect();
        let missing_sides = if ranks.contains(&None) { &[false, true][..] } else { &[false] };
        let is_categorical = matches!(column, ColumnData::Categories { .. });

        let mut candidates = Vec::new();
        // A choice is a bit mask of categories, or the last rank that goes left.
        for choice in 0..if is_categorical { 1 << distinct.len() } else { distinct.len() } {
            for &missing_goes_left in missing_sides {
                let goes_left = |rank: usize| {
                    if is_categorical { choice >> rank & 1 == 1 } else { rank <= choice }
                };
                let mut left = Vec::with_capacity(rows.len());
                let mut right = Vec::with_capacity(rows.len());
                for (rank, &sample) in ranks.iter().zip(&samples) {
                    if rank.map_or(missing_goes_left, goes_left) { &mut left } else { &mut right }
                        .push(sample);
                }
                if left.len().min(right.len()) >= self.min_samples_leaf {
                    candidates.push(self.evaluate_split(impurity, &left, &right));
                }
            }
        }
        candidates
    }

    /// Returns the valid splits of each feature, or nothing if the node may not be split.
    fn enumerate_node_splits(&self, rows: &[usize], depth: usize) -> Vec<Vec<Candidate>> {
        let labels = self.data.labels();
        let is_pure = rows.iter().all(|&row| labels.get(row) == labels.get(rows[0]));
        if is_pure || depth >= self.max_depth || rows.len() < self.min_samples_split {
            return Vec::new();
        }
        let columns = self.data.features().columns();
        columns.iter().map(|column| self.enumerate_splits(&column.values, rows)).collect()
    }

    /// Fits a single tree with the oracle's parameters, and checks it.
    fn fit_and_check(&self) {
        let cart = create_unpruned_params()
            .criterion(self.criterion)
            .max_depth(self.max_depth)
            .min_samples_split(self.min_samples_split)
            .min_samples_leaf(self.min_samples_leaf)
            .min_impurity_decrease(self.min_impurity_decrease);
        self.check_tree(&cart.fit(self.data).unwrap());
    }

    fn check_tree(&self, model: &Model) {
        let node_rows = group_rows_by_node(model, self.data);
        for (index, (node, (rows, depth))) in model.tree().nodes.iter().zip(&node_rows).enumerate()
        {
            let samples = self.get_samples(rows);
            let impurity = self.compute_impurity(&samples);
            let tolerance = 1e-8 * (1.0 + impurity);
            let stats = node.stats.unwrap();
            assert!(
                (stats.weight / sum_weights(&samples) - 1.0).abs() < 1e-9,
                "weight of node {index}"
            );
            assert!(
                (stats.impurity * stats.weight - impurity).abs() < tolerance,
                "impurity of node {index}"
            );
            self.check_values(model.node_values(0, index), &samples);

            let candidates = self.enumerate_node_splits(rows, *depth);
            let best_gain = get_max_gain(candidates.iter().flatten()).filter(|gain| {
                gain / self.data.row_count() as f64 + 1e-12 >= self.min_impurity_decrease
            });
            assert_eq!(node.split.is_some(), best_gain.is_some(), "whether node {index} is split");
            let Some((split, best_gain)) = node.split.as_ref().zip(best_gain) else { continue };
            let [left, right] = split.children().map(|child| &node_rows[child].0[..]);
            let actual =
                self.evaluate_split(impurity, &self.get_samples(left), &self.get_samples(right));
            if self.criterion == Criterion::GainRatio {
                check_gain_ratio(actual, split, &candidates, tolerance);
            } else {
                assert!((actual.gain - best_gain).abs() < tolerance, "gain of node {index}");
            }
            self.check_condition(model, split, left, right);
        }
    }

    /// Checks the threshold of `split`, and the side of values that the node has not seen.
    fn check_condition(&self, model: &Model, split: &Split, left: &[usize], right: &[usize]) {
        assert!(left.len().min(right.len()) >= self.min_samples_leaf);
        let feature = split.feature as usize;
        let get_value = |&row: &usize| self.data.features().columns()[feature].values.get(row);
        let is_left_heavier =
            sum_weights(&self.get_samples(left)) > sum_weights(&self.get_samples(right));
        if !left.iter().chain(right).map(get_value).any(f64::is_nan) {
            assert_eq!(
                split.missing == Side::Left,
                is_left_heavier,
                "missing goes to the heavier child"
            );
        }
        if let SplitCondition::LessEqual(threshold) = split.test {
            let left_max = left.iter().map(get_value).fold(f64::NAN, f64::max);
            let right_min = right.iter().map(get_value).fold(f64::INFINITY, f64::min);
            let precision = model.schema().features[feature].precision();
            assert_eq!(threshold, precision.round(left_max.midpoint(right_min)));
        } else {
            assert!(!is_left_heavier, "unseen categories go to the heavier child");
        }
    }

    fn check_values(&self, values: &[f64], samples: &[Sample]) {
        let weight = sum_weights(samples);
        if self.criterion == Criterion::AbsoluteError {
            let error = sum_weighted(samples, |label| (label - values[0]).abs());
            assert!(
                error - self.compute_impurity(samples) <= 1e-6 * compute_mean(samples) * weight
            );
            return;
        }
        for (class, value) in values.iter().enumerate() {
            let expected = match self.data.labels() {
                Labels::Regression(_) => compute_mean(samples),
                _ => sum_weighted(samples, |label| f64::from(label == class as f64)) / weight,
            };
            assert!((value - expected).abs() <= 1e-6 * expected.abs() + 1e-7);
        }
    }
}

/// Checks the rule of C4.5. Each feature proposes its split with the highest gain. Among the
/// proposals whose gain is at least the mean, the one with the highest gain ratio is selected.
fn check_gain_ratio(
    actual: Candidate,
    split: &Split,
    candidates: &[Vec<Candidate>],
    tolerance: f64,
) {
    let feature_gains: Vec<f64> = candidates.iter().filter_map(get_max_gain).collect();
    let mean_gain = feature_gains.iter().sum::<f64>() / feature_gains.len() as f64;
    assert!(actual.gain >= mean_gain - tolerance);
    assert!(actual.gain >= get_max_gain(&candidates[split.feature as usize]).unwrap() - tolerance);
    for splits in candidates {
        let Some(gain) = get_max_gain(splits).filter(|&gain| gain >= mean_gain) else { continue };
        // A feature can propose any of its tied splits, so only their lowest ratio is guaranteed.
        let tied = splits.iter().filter(|split| split.gain >= gain - tolerance);
        let ratio = tied.map(|split| split.compute_gain_ratio()).fold(f64::INFINITY, f64::min);
        assert!(actual.compute_gain_ratio() >= ratio - 1e-6, "gain ratio of {split:?}");
    }
}

fn add_weights(data: Dataset, seed: u64, draw_weight: impl Fn(&mut Random) -> f64) -> Dataset {
    let mut random = Random::new(seed);
    let weights = (0..data.row_count()).map(|_| draw_weight(&mut random)).collect();
    data.with_weights(weights).unwrap()
}

/// Returns a forest of one tree that sees every row and every feature.
fn fit_forest_tree(oracle: &Oracle) -> Model {
    let cart = Cart::forest().trees(1).bootstrap(false).max_features(1.0);
    extract_tree(
        &cart.criterion(oracle.criterion).max_depth(oracle.max_depth).fit(oracle.data).unwrap(),
        0,
    )
}

#[test]
fn fully_grown_tree_has_optimal_splits() {
    for (seed, &(criterion, class_count)) in (0..40).zip(CASES.iter().cycle()) {
        let row_count = [3, 17, 60, 150, 260][seed as usize % 5];
        let data = make_mixed_dataset(seed, row_count, class_count);
        Oracle::new(&data, criterion, UNLIMITED_DEPTH).fit_and_check();
    }
}

/// A forest uses row-indexed columns, and its bootstrap counts are integer weights.
#[test]
fn forest_tree_has_optimal_splits() {
    let unit: fn(&mut Random) -> f64 = |_| 1.0;
    let integer: fn(&mut Random) -> f64 = |random| 1.0 + random.next_index(4) as f64;
    let real: fn(&mut Random) -> f64 = |random| 0.1 + random.uniform();
    let cases = CASES.into_iter().chain([(Criterion::Poisson, 0)]);
    for (seed, (criterion, class_count)) in (500..).zip(cases) {
        for (row_count, max_depth, draw_weight) in [
            (140, UNLIMITED_DEPTH, unit),
            (140, UNLIMITED_DEPTH, integer),
            (500, 2, unit),
            (500, 2, integer),
            (300, 3, real),
        ] {
            let data =
                add_weights(make_mixed_dataset(seed, row_count, class_count), seed, draw_weight);
            let oracle = Oracle::new(&data, criterion, max_depth);
            oracle.check_tree(&fit_forest_tree(&oracle));
        }
    }
}

#[test]
fn gain_ratio_follows_the_rule_of_c45() {
    for (seed, class_count) in (700..).zip([2, 3, 12]) {
        let unweighted = make_mixed_dataset(seed, 150, class_count);
        let weighted = add_weights(unweighted.clone(), seed, |random| 0.1 + random.uniform());
        for data in [unweighted, weighted] {
            let oracle = Oracle::new(&data, Criterion::GainRatio, UNLIMITED_DEPTH);
            oracle.fit_and_check();
            oracle.check_tree(&fit_forest_tree(&oracle));
        }
    }
}

#[test]
fn block_bounds_skip_no_better_split() {
    for (seed, (criterion, class_count)) in (100..).zip(CASES) {
        Oracle::new(&make_mixed_dataset(seed, 1300, class_count), criterion, 3).fit_and_check();
    }
}

#[test]
fn weighted_and_robust_criteria_have_optimal_splits() {
    let cases = CASES.into_iter().chain([(Criterion::Poisson, 0), (Criterion::AbsoluteError, 0)]);
    for (seed, (criterion, class_count)) in (300..).zip(cases) {
        for (row_count, max_depth) in [(120, UNLIMITED_DEPTH), (500, 2)] {
            let mixed = make_mixed_dataset(seed, row_count, class_count);
            let mut columns = mixed.features().columns().to_vec();
            // Absolute error enumerates the subsets of at most five categories.
            columns.retain(|column| match &column.values {
                ColumnData::Categories { names, .. } => {
                    criterion != Criterion::AbsoluteError || names.len() <= 4
                }
                _ => true,
            });
            let data = create_dataset(columns, mixed.labels().clone());
            // The other tests cover the remaining criteria without weights.
            if matches!(criterion, Criterion::Poisson | Criterion::AbsoluteError) {
                Oracle::new(&data, criterion, max_depth).fit_and_check();
            }
            // These weights have few bits, because absolute error truncates them.
            let data = add_weights(data, seed, |random| (1 + random.next_index(500)) as f64 / 64.0);
            Oracle::new(&data, criterion, max_depth).fit_and_check();
        }
    }
}

#[test]
fn stopping_criteria_are_exact() {
    for (seed, &(criterion, class_count)) in (200..232).zip(CASES.iter().cycle()) {
        let mut random = Random::new(seed);
        let impurity_scale = if class_count == 0 { 500.0 } else { 1.0 };
        let oracle = Oracle {
            data: &make_mixed_dataset(seed, 160, class_count),
            criterion,
            max_depth: 2 + random.next_index(8),
            min_samples_split: 2 + random.next_index(20),
            min_samples_leaf: 1 + random.next_index(9),
            min_impurity_decrease: [0.0, 0.003_141, 0.012_345][random.next_index(3)]
                * impurity_scale,
        };
        oracle.fit_and_check();
    }
}

/// Returns the gain of the root's split on a feature of 13 categories, relative to the optimum.
fn compute_relative_gain(seed: u64, criterion: Criterion, class_count: usize) -> f64 {
    let mut random = Random::new(seed);
    let typical_targets: Vec<[usize; 2]> =
        (0..13).map(|_| [random.next_index(60), random.next_index(60)]).collect();
    let categories: Vec<usize> = (0..200).map(|_| random.next_index(13)).collect();
    let targets = categories.iter().map(|&category| {
        if random.next_index(4) == 0 {
            random.next_index(60)
        } else {
            typical_targets[category][random.next_index(2)]
        }
    });
    let labels = match class_count {
        0 => Labels::Regression(targets.map(|target| target as f64).collect()),
        _ => Labels::classes(targets.map(|target| target % class_count)),
    };
    let data = create_dataset(vec![Column::categories("c", categories.iter().map(Some))], labels);
    let model = create_unpruned_params().criterion(criterion).max_depth(1).fit(&data).unwrap();

    let oracle = Oracle::new(&data, criterion, 1);
    let node_rows = group_rows_by_node(&model, &data);
    let [root, left, right] =
        [0, 1, 2].map(|node| oracle.compute_impurity(&oracle.get_samples(&node_rows[node].0)));
    let candidates = oracle.enumerate_node_splits(&node_rows[0].0, 0);
    (root - left - right) / get_max_gain(&candidates[0]).unwrap()
}

#[test]
fn category_ordering_is_optimal_for_two_classes_and_regression() {
    let cases = [(Criterion::Gini, 2), (Criterion::Entropy, 2), (Criterion::SquaredError, 0)];
    for (seed, (criterion, class_count)) in (0..).zip(cases) {
        assert!((compute_relative_gain(seed, criterion, class_count) - 1.0).abs() < 1e-9);
    }
}

#[test]
fn category_heuristic_is_near_optimal_for_many_classes() {
    for (seed, &criterion) in (0..12).zip([Criterion::Gini, Criterion::Entropy].iter().cycle()) {
        let relative_gain = compute_relative_gain(seed, criterion, 6);
        assert!(relative_gain > 0.95, "seed {seed}: {relative_gain}");
    }
}
