//! The exact text of each format. `cargo xtask codegen --check` covers the SVG in the README.

use tree_model::{
    Aggregation, Feature, Link, Model, Node, Schema, Side, Split, SplitCondition, Target, Tree,
};
use tree_report::View;

use crate::fixtures::load_penguin_model;

#[test]
fn outline_stops_at_the_depth_limit() {
    let model = load_penguin_model();
    insta::assert_snapshot!(View::new(&model, 0).unwrap().depth(1).text());
}

#[test]
fn outline_connects_nested_branches() {
    insta::assert_snapshot!(View::new(&load_penguin_model(), 0).unwrap().text());
}

#[test]
fn rules_list_each_leaf() {
    insta::assert_snapshot!(View::new(&load_penguin_model(), 0).unwrap().rules());
}

#[test]
fn dot_labels_nodes_and_weights_edges() {
    let model = load_penguin_model();
    insta::assert_snapshot!(View::new(&model, 0).unwrap().depth(1).dot());
}

#[test]
fn boosted_tree_without_statistics_shows_increments() {
    let features = vec![Feature::category("color", ["blue", "green", "not red", "red"])];
    let split = Split::new(0, SplitCondition::InSet([2].into()), Side::Left, 1, 2);
    let nodes = vec![Node::split(split), Node::leaf(), Node::leaf()];
    let trees = vec![Tree::new(nodes, vec![0.0, -0.5, 0.25])];
    let schema = Schema::new(features, Target::classes("y", ["no", "yes"]));
    let aggregation = Aggregation::new(vec![0.0], Link::Logistic);
    let model = Model::from_ensemble(schema, trees, aggregation).unwrap();
    insta::assert_snapshot!(View::new(&model, 0).unwrap().text());
}
