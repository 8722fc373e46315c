//! Snapshots of generated code, so that a change to the generator shows as a reviewable diff.
//!
//! After an intended change, run the tests with `INSTA_UPDATE=always` and review the diff.

#![cfg(feature = "files")]

use tree_compile::{Compiler, InputType, Language, Layout};
use tree_model::{
    Aggregation, DecisionRule, Feature, FeatureType, Link, Model, Node, Precision, Schema, Side,
    Split, SplitCondition, Target, Tree, ValueCoercion,
};

const LANGUAGES: [(Language, &str); 2] = [(Language::Rust, "rust"), (Language::C, "c")];

/// Records `model` in both languages, as the snapshots `NAME_rust` and `NAME_c`.
fn assert_snapshots(name: &str, model: &Model, compiler: &Compiler) {
    for (language, suffix) in LANGUAGES {
        let code = compiler.clone().name("m").generate(model, language).unwrap();
        insta::assert_snapshot!(format!("{name}_{suffix}"), code);
    }
}

fn make_number(name: &str, precision: Precision) -> Feature {
    Feature::new(name, FeatureType::Number { precision, range: None, is_integer: true })
}

/// A number with a missing-value marker, and a categorical feature.
fn make_mixed_features() -> Vec<Feature> {
    let mut depth = make_number("depth", Precision::F32);
    depth.missing_values = vec![-200.0, 99.0];
    vec![depth, Feature::category("soil", ["clay", "loam", "sand"])]
}

fn make_threshold_split(feature: u32, threshold: f64, missing: Side) -> Split {
    Split::new(feature, SplitCondition::LessEqual(threshold), missing, 0, 0)
}

fn make_mixed_splits() -> Vec<Split> {
    vec![
        make_threshold_split(0, -2.5, Side::Left),
        Split::new(1, SplitCondition::InSet([0, 2].into()), Side::Right, 0, 0),
        make_threshold_split(0, 7.0, Side::Right),
    ]
}

/// A tree in which each split has a leaf on its left and the next split on its right. `leaves` has
/// the values of each leaf, from left to right.
fn make_chain(splits: Vec<Split>, leaves: &[&[f64]]) -> Tree {
    let mut nodes = Vec::new();
    for mut split in splits {
        split.left = nodes.len() as u32 + 1;
        split.right = split.left + 1;
        nodes.extend([Node::split(split), Node::leaf()]);
    }
    nodes.push(Node::leaf());
    let values = (0..nodes.len()).flat_map(|node| leaves[node / 2]).copied().collect();
    Tree::new(nodes, values)
}

/// An ensemble of one stump for each pair of leaves, on a single feature.
fn make_stumps(
    feature: Feature,
    target: Target,
    aggregation: Aggregation,
    leaf_pairs: &[[&[f64]; 2]],
) -> Model {
    let make_stump = |(leaves, threshold): (&[&[f64]; 2], u8)| {
        make_chain(vec![make_threshold_split(0, threshold.into(), Side::Right)], leaves)
    };
    let trees = leaf_pairs.iter().zip(1..).map(make_stump).collect();
    Model::from_ensemble(Schema::new(vec![feature], target), trees, aggregation).unwrap()
}

#[test]
fn classification_tree_as_branches() {
    let leaves: [&[f64]; 4] = [&[1.0, 0.0], &[0.25, 0.75], &[0.5, 0.5], &[0.0, 1.0]];
    let schema = Schema::new(make_mixed_features(), Target::classes("crop", ["oats", "rye"]));
    let model = Model::new(schema, make_chain(make_mixed_splits(), &leaves)).unwrap();
    assert_snapshots("tree_branches", &model, &Compiler::new().self_test(true));
}

#[test]
fn regression_tree_as_table_with_integer_input() {
    let leaves: [&[f64]; 4] = [&[1.5], &[-4.0], &[0.25], &[100.0]];
    let schema = Schema::new(make_mixed_features(), Target::number("yield", Precision::F32));
    let model = Model::new(schema, make_chain(make_mixed_splits(), &leaves)).unwrap();
    let compiler = Compiler::new().layout(Layout::Table).input(InputType::I16);
    assert_snapshots("tree_table", &model, &compiler);
}

#[test]
fn voting_forest_as_branches_with_early_exit() {
    let [first, second, third]: [&[f64]; 3] =
        [&[1.0, 0.0, 0.0], &[0.0, 1.0, 0.0], &[0.0, 0.0, 1.0]];
    let model = make_stumps(
        make_number("x", Precision::F32),
        Target::classes("y", ["a", "b", "c"]),
        Aggregation::new(vec![0.0; 3], Link::Identity).with_divisor(3.0),
        &[[first, second], [second, third], [first, third]],
    );
    assert_snapshots("forest_branches", &model, &Compiler::new().input(InputType::U8));
}

#[test]
fn softmax_boosting_as_packed_with_f64_and_costs() {
    let mut target = Target::classes("y", ["a", "b", "c"]).with_precision(Precision::F64);
    let costs = vec![vec![0.0, 1.0, 2.0], vec![3.0, 0.0, 1.0], vec![1.0, 1.0, 0.0]];
    target.decision = DecisionRule::MinCost(costs);
    let mut feature = make_number("x", Precision::F64);
    feature.coercion = ValueCoercion::ZeroIsMissing;
    let model = make_stumps(
        feature,
        target,
        Aggregation::new(vec![0.1, 0.0, -0.1], Link::Softmax).with_tree_class_ids(vec![0, 1, 2]),
        &[[&[0.3], &[-0.3]], [&[0.7], &[0.1]], [&[-0.2], &[0.9]]],
    );
    assert_snapshots("softmax_packed", &model, &Compiler::new().layout(Layout::Packed));
}

#[test]
fn logistic_boosting_as_quickscorer() {
    let model = make_stumps(
        make_number("x", Precision::F32),
        Target::classes("y", ["a", "b"]),
        Aggregation::new(vec![0.5], Link::Logistic),
        &[[&[2.0], &[-2.0]], [&[0.25], &[-0.5]]],
    );
    assert_snapshots("logistic_quickscorer", &model, &Compiler::new().layout(Layout::BranchFree));
}

#[test]
fn deep_tree_as_interleaved_traversal() {
    let splits = (0..64).map(|index| make_threshold_split(0, index.into(), Side::Right)).collect();
    let values: Vec<[f64; 1]> = (0..65).map(|index| [f64::from(index % 2)]).collect();
    let leaves: Vec<&[f64]> = values.iter().map(|values| &values[..]).collect();
    let target = Target::number("y", Precision::F32);
    let schema = Schema::new(vec![make_number("x", Precision::F32)], target);
    let model = Model::new(schema, make_chain(splits, &leaves)).unwrap();
    assert_snapshots("tree_traversal", &model, &Compiler::new().layout(Layout::BranchFree));
}

/// Returns the last definition of the function whose name ends in `name`.
fn extract_function(code: &str, name: &str) -> String {
    let lines: Vec<&str> = code.lines().collect();
    let signature = format!("{name}(");
    let is_definition = |line: &&str| {
        line.contains(&signature) && (line.contains("const fn") || line.starts_with("static"))
    };
    let start = lines.iter().rposition(is_definition).unwrap();
    let indent = lines[start].len() - lines[start].trim_start().len();
    let closing_brace = " ".repeat(indent) + "}";
    let length = lines[start..].iter().position(|line| *line == closing_brace).unwrap();
    lines[start..=start + length].iter().flat_map(|line| [&line[indent..], "\n"]).collect()
}

/// Only the predictors are recorded, since the rest is as in the other snapshots.
#[test]
fn predictors_of_remaining_links() {
    let links = [Link::Identity, Link::Exp, Link::ExpM1, Link::Sigmoid, Link::Step, Link::Logistic];
    for (language, suffix) in LANGUAGES {
        let mut sections = Vec::new();
        for link in links {
            let is_classifier = matches!(link, Link::Step | Link::Logistic);
            let target = if is_classifier {
                Target::classes("y", ["a", "b"])
            } else {
                Target::number("y", Precision::F32)
            };
            let model = make_stumps(
                make_number("x", Precision::F32),
                target,
                Aggregation::new(vec![0.5], link).with_divisor(2.0),
                &[[&[2.0], &[-2.0]], [&[0.25], &[-0.5]]],
            );
            let code = Compiler::new().name("m").generate(&model, language).unwrap();
            sections.push(format!("// {link:?}\n{}", extract_function(&code, "predict_row")));
            sections.extend(is_classifier.then(|| extract_function(&code, "probabilities_row")));
        }
        insta::assert_snapshot!(format!("links_{suffix}"), sections.join("\n"));
    }
}
