//! Generates random models from a seed, with difficult thresholds and shapes that no trainer would
//! grow.

use rand_pcg::Pcg32;
use rand_pcg::rand_core::Rng;
use tree_model::{
    Aggregation, DecisionRule, Feature, Link, Model, Node, Precision, Schema, Side, Split,
    SplitCondition, Target, Tree, ValueCoercion,
};

#[expect(clippy::approx_constant, reason = "clippy must accept such a threshold in generated code")]
const SPECIAL_THRESHOLDS: [f64; 14] = [
    0.0,
    1e-45,
    5e-324,
    1.2e-38,
    0.1,
    0.3,
    2.5,
    3.14,
    16.000_002,
    1_700_000_001.0,
    7.038_531e-26,
    3.402_823_5e38,
    f64::MAX,
    f64::INFINITY,
];

/// These include values of quantized inputs, adjacent values, and possible thresholds.
const MARKERS: [f64; 10] =
    [-200.0, -40.5, 0.0, 1e-45, 0.1, 2.5, 3.0, 100.0, 101.0, 1_700_000_001.0];

/// Class counts, with 0 for regression, and links. The first five are those that training produces.
const TASKS: [(usize, Link); 10] = [
    (0, Link::Identity),
    (2, Link::Logistic),
    (3, Link::Softmax),
    (2, Link::Identity),
    (5, Link::Identity),
    (0, Link::Exp),
    (0, Link::Sigmoid),
    (3, Link::Sigmoid),
    (2, Link::Softmax),
    (2, Link::Step),
];

pub struct Random(Pcg32);

impl Random {
    pub fn new(seed: u64, stream: u64) -> Self {
        Self(Pcg32::new(seed, stream))
    }

    pub fn next_below(&mut self, bound: usize) -> usize {
        self.0.next_u32() as usize % bound
    }

    pub fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.next_below(items.len())]
    }

    fn generate_threshold(&mut self, precision: Precision) -> f64 {
        let magnitude = match self.next_below(3) {
            0 => self.choose(&SPECIAL_THRESHOLDS),
            1 => self.next_below(2000) as f64 / 7.0,
            _ if precision == Precision::F32 => {
                f32::from_bits(self.0.next_u32() % 0x7f80_0000).into()
            }
            _ => f64::from_bits(self.0.next_u64() % (0x7ff << 52)),
        };
        precision.round(magnitude * self.choose(&[1.0, -1.0]))
    }

    fn generate_features(&mut self, seed: u64) -> Vec<Feature> {
        let max_precision = if seed.is_multiple_of(3) { Precision::F64 } else { Precision::F32 };
        let generate_feature = |index| match self.next_below(4) {
            0 => {
                let category_count = self.choose(&[1, 3, 32, 33, 70]);
                Feature::category(
                    format!("c{index}"),
                    (0..category_count).map(|code| format!("v{code}")),
                )
            }
            _ => {
                Feature::number(format!("x{index}"), self.choose(&[Precision::F32, max_precision]))
            }
        };
        let mut features: Vec<Feature> = (0..2 + seed % 9).map(generate_feature).collect();
        for feature in features.iter_mut().filter(|_| seed % 7 >= 4) {
            feature.coercion = self.choose(match feature.categories() {
                Some(_) => &[
                    ValueCoercion::Truncated,
                    ValueCoercion::ExactOrLast,
                    ValueCoercion::TruncatedOrLast,
                ],
                None => &[ValueCoercion::Identity, ValueCoercion::ZeroIsMissing],
            });
        }
        // Markers have their own stream, so that they change no other part of a seed's model.
        let mut marker_random = Self::new(seed, 4);
        for feature in features.iter_mut().filter(|_| seed % 5 >= 3) {
            let marker_count = feature.categories().map_or(marker_random.next_below(4), |_| 0);
            let precision = feature.precision();
            feature.missing_values = (0..marker_count)
                .map(|_| precision.round(marker_random.choose(&MARKERS)))
                .collect();
        }
        features
    }

    fn generate_nodes(&mut self, features: &[Feature], split_count: usize) -> Vec<Node> {
        let mut nodes = vec![Node::leaf()];
        let mut leaves = vec![0];
        for _ in 0..split_count {
            let feature_index = self.next_below(features.len());
            let feature = &features[feature_index];
            let condition = match feature.categories() {
                None => SplitCondition::LessEqual(self.generate_threshold(feature.precision())),
                Some(names) => SplitCondition::InSet(
                    (0..names.len() as u32).filter(|_| self.next_below(2) == 0).collect(),
                ),
            };
            let left = nodes.len();
            let missing_side = self.choose(&[Side::Left, Side::Right]);
            let parent = leaves.swap_remove(self.next_below(leaves.len()));
            let split = Split::new(
                feature_index as u32,
                condition,
                missing_side,
                left as u32,
                left as u32 + 1,
            );
            nodes[parent] = Node::split(split);
            nodes.extend([Node::leaf(), Node::leaf()]);
            leaves.extend([left, left + 1]);
        }
        nodes
    }

    fn generate_target(&mut self, class_count: usize, link: Link) -> Target {
        let needs_argmax =
            matches!((class_count, link), (_, Link::Sigmoid | Link::Step) | (2, Link::Softmax));
        let decision = match (class_count, self.next_below(3)) {
            _ if needs_argmax => DecisionRule::Argmax,
            (2, 0) => DecisionRule::Threshold {
                class: self.next_below(2),
                at_least: self.choose(&[0.0, 0.1, 0.4, 0.7, 1.0]),
            },
            (2.., 1) => DecisionRule::MinCost(
                (0..class_count)
                    .map(|actual| self.generate_cost_row(actual, class_count))
                    .collect(),
            ),
            _ => DecisionRule::Argmax,
        };
        let mut target =
            Target::number("y", self.choose(&[Precision::F32, Precision::F32, Precision::F64]));
        target.classes =
            (class_count > 0).then(|| (0..class_count).map(|class| format!("k{class}")).collect());
        target.decision = decision;
        target
    }

    fn generate_cost_row(&mut self, actual_class: usize, class_count: usize) -> Vec<f64> {
        (0..class_count)
            .map(|class| f64::from(class != actual_class) * (1 + self.next_below(9)) as f64 / 7.0)
            .collect()
    }
}

/// Returns an ensemble. The seeds cover each link, precision and decision rule, fixed and floating
/// point, and trees of any size.
pub fn generate_ensemble(seed: u64) -> Model {
    let mut random = Random::new(seed, 1);
    let features = random.generate_features(seed);
    let (class_count, link) = TASKS[seed as usize % if seed / 5 % 3 == 1 { 10 } else { 5 }];
    let target = random.generate_target(class_count, link);
    let score_count =
        if matches!(link, Link::Logistic | Link::Step) { 1 } else { target.output_count() };
    let (tree_count, max_split_count) =
        random.choose(&[(1, 20), (17, 31), (40, 9), (9, 63), (4, 280)]);
    let leaf_width = random.choose(&[1, score_count]);
    let unit = random.choose(&[1.0 / 64.0, 0.013]);
    let generate_value =
        |random: &mut Random| target.precision.round((random.next_below(200) as f64 - 90.0) * unit);
    let has_one_hot_leaves = seed % 4 >= 2;
    let mut trees = Vec::new();
    for tree_index in 0..tree_count {
        let split_count =
            if tree_index == 0 { max_split_count } else { random.next_below(max_split_count) };
        let nodes = random.generate_nodes(&features, split_count);
        let mut values: Vec<f64> =
            (0..nodes.len() * leaf_width).map(|_| generate_value(&mut random)).collect();
        for leaf in values.chunks_mut(leaf_width).filter(|_| has_one_hot_leaves) {
            let hot_class = random.next_below(leaf_width);
            (0..leaf_width).filter(|&class| class != hot_class).for_each(|class| leaf[class] = 0.0);
        }
        trees.push(Tree::new(nodes, values));
    }
    let class_id_count = if leaf_width < score_count { tree_count } else { 0 };
    let class_ids = (0..class_id_count).map(|_| random.next_below(score_count) as u32).collect();
    let base_scores = (0..score_count).map(|_| generate_value(&mut random)).collect();
    let aggregation = Aggregation::new(base_scores, link)
        .with_divisor(random.choose(&[1.0, 3.0, 0.7]))
        .with_tree_class_ids(class_ids);
    Model::from_ensemble(Schema::new(features, target), trees, aggregation).unwrap()
}

/// Returns a single tree. No two leaves have the same values, so that a prediction identifies its
/// leaf.
pub fn generate_tree(seed: u64) -> Model {
    let mut random = Random::new(seed, 0);
    let features = random.generate_features(seed);
    let target = match seed % 4 {
        0 => Target::number("y", Precision::F32),
        1 => Target::number("y", Precision::F64),
        _ => Target::classes("y", (0..2 + seed % 5).map(|class| format!("k{class}"))),
    };
    let split_count = random.choose(&[1, 10, 40, 300]);
    let nodes = random.generate_nodes(&features, split_count);
    let output_count = target.output_count();
    let mut generate_value = |index: usize| match (index % output_count, index / output_count) {
        (0, 2) if output_count == 1 => -0.0,
        (0, node) if output_count == 1 => {
            (node as f64 - 20.5) * random.choose(&[1e-42, 1.0 / 3.0, 1e30])
        }
        (0, node) => node as f64 / 1000.0,
        _ => random.next_below(4) as f64 / 10.0,
    };
    let values = (0..nodes.len() * output_count)
        .map(|index| target.precision.round(generate_value(index)))
        .collect();
    Model::new(Schema::new(features, target), Tree::new(nodes, values)).unwrap()
}
