//! Property tests on random models: the file round trip, and the flattened tree.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tree_model::flat_tree::{MISSING_KEY, flatten_tree};
use tree_model::{
    Aggregation, Feature, Link, Model, Node, NodeStats, Precision, Schema, Side, Split,
    SplitCondition, Target, Tree,
};

const CATEGORY_COUNT: u32 = 6;
const CLASS_COUNT: usize = 3;

/// Generates a split on the f32 feature 0, the f64 feature 1 or the categorical feature 2.
fn generate_split() -> impl Strategy<Value = Split> {
    use proptest::num::{f32, f64};
    let f32_threshold = f32::NORMAL | f32::SUBNORMAL | f32::ZERO | f32::INFINITE;
    let f64_threshold = f64::NORMAL | f64::SUBNORMAL | f64::ZERO | f64::INFINITE;
    let codes = proptest::collection::btree_set(0..CATEGORY_COUNT, 0..5);
    let condition = prop_oneof![
        f32_threshold.prop_map(|threshold| (0, SplitCondition::LessEqual(threshold.into()))),
        f64_threshold.prop_map(|threshold| (1, SplitCondition::LessEqual(threshold))),
        codes.prop_map(|codes| (2, SplitCondition::InSet(codes.into_iter().collect()))),
    ];
    let missing = prop_oneof![Just(Side::Left), Just(Side::Right)];
    (condition, missing)
        .prop_map(|((feature, condition), missing)| Split::new(feature, condition, missing, 0, 0))
}

/// Generates a tree in heap order, in which the children of node `i` are `2i + 1` and `2i + 2`.
fn generate_tree(value_count: usize) -> impl Strategy<Value = Tree> {
    proptest::collection::vec(generate_split(), 0..8).prop_flat_map(move |splits| {
        let node_count = 2 * splits.len() + 1;
        let values = proptest::collection::vec(-1e6_f32..1e6, node_count * value_count);
        let stats = proptest::option::of((0.0..1e9, 0.0..1.0));
        (values, proptest::collection::vec(stats, node_count)).prop_map(move |(values, stats)| {
            let mut nodes = Vec::new();
            for (stats, index) in stats.into_iter().zip(0..) {
                let mut split = splits.get(index as usize).cloned();
                if let Some(split) = &mut split {
                    split.left = 2 * index + 1;
                    split.right = 2 * index + 2;
                }
                let stats = stats.map(|(weight, impurity)| NodeStats::new(weight, impurity));
                nodes.push(Node::new(split, stats));
            }
            Tree::new(nodes, values.into_iter().map(f64::from).collect())
        })
    })
}

/// Generates a schema in which every name ends with arbitrary characters.
fn generate_schema() -> impl Strategy<Value = Schema> {
    proptest::collection::vec(any::<char>(), 0..4).prop_map(|suffix| {
        let suffix: String = suffix.into_iter().collect();
        let make_name = |index: u32| format!("{index}{suffix}");
        let features = vec![
            Feature::number(make_name(0), Precision::F32),
            Feature::number(make_name(1), Precision::F64),
            Feature::category(make_name(2), (0..CATEGORY_COUNT).map(make_name)),
        ];
        Schema::new(features, Target::classes("y", (0..CLASS_COUNT as u32).map(make_name)))
    })
}

fn generate_model() -> impl Strategy<Value = Model> {
    let single_tree = (generate_schema(), generate_tree(CLASS_COUNT))
        .prop_map(|(schema, tree)| Model::new(schema, tree).unwrap());
    let trees = proptest::collection::vec(generate_tree(1), 1..5);
    let ensemble = (generate_schema(), trees, -9.0_f32..9.0).prop_map(|(schema, trees, base)| {
        let class_ids = (0..trees.len()).map(|index| (index % CLASS_COUNT) as u32).collect();
        let aggregation = Aggregation::new(vec![base.into(); CLASS_COUNT], Link::Softmax);
        Model::from_ensemble(schema, trees, aggregation.with_tree_class_ids(class_ids)).unwrap()
    });
    prop_oneof![single_tree, ensemble]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn json_round_trip_preserves_model(model in generate_model()) {
        let text = model.to_json();
        let loaded = Model::from_json(&text).unwrap();
        prop_assert_eq!(&loaded, &model);
        // Unlike `==`, the id distinguishes -0 from 0.
        prop_assert_eq!(loaded.id(), model.id());
        prop_assert_eq!(loaded.to_json(), text);
    }

    #[test]
    fn flat_tree_reaches_same_leaf_as_interpreter(
        model in generate_model(),
        numeric_key in proptest::option::of(-3..3),
        category in proptest::option::of(0..CATEGORY_COUNT as i32),
    ) {
        let get_key = |_, threshold: f64| threshold.floor().clamp(-9.0, 9.0) as i32;
        let (flat_nodes, flat_indices) = flatten_tree(&model, 0, |index| index as u32, get_key);
        let keys = [numeric_key, numeric_key, category];
        let mut node = flat_nodes[0];
        while !node.is_leaf() {
            let key = keys[node.column as usize].unwrap_or(MISSING_KEY);
            node = flat_nodes[node.next_index(key) as usize];
        }
        let leaf = model.predict_leaf(&keys.map(|key| key.map_or(f64::NAN, f64::from)));
        prop_assert_eq!(node.next as usize, flat_indices[leaf]);
    }
}
