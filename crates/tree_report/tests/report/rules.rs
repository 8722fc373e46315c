//! Printed rules, parsed and evaluated against the interpreter.

use tree_data::Dataset;
use tree_model::{Feature, Model, SplitCondition};
use tree_report::View;

use crate::fixtures::{fit_unpruned, load_penguins};

#[derive(Debug)]
struct Rule<'a> {
    conditions: Vec<&'a str>,
    /// The predicted class, followed by the node's statistics.
    consequent: &'a str,
}

fn parse_rule(text: &str) -> Rule<'_> {
    // Every line starts with `if`, `and` or `then`, padded to the same width.
    let mut conditions: Vec<&str> = text.lines().map(|line| &line["then ".len()..]).collect();
    let consequent = conditions.pop().unwrap();
    Rule { conditions, consequent }
}

fn evaluate_condition(condition: &str, features: &[Feature], row: &[f64]) -> bool {
    let includes_missing = condition.ends_with(" (or missing)");
    let text = condition.trim_end_matches(" (or missing)");
    let words: Vec<&str> = text.split(' ').map(|word| word.trim_end_matches(',')).collect();
    let index = features.iter().position(|feature| words.contains(&feature.name.as_str())).unwrap();
    let value = row[index] as f32;
    let parse_bound = |text: &str| text.parse::<f32>().unwrap();
    let is_listed = |names: &[&str]| {
        names.contains(&features[index].categories().unwrap()[value as usize].as_str())
    };
    match words[..] {
        [_, "is", "missing"] => value.is_nan(),
        _ if value.is_nan() => includes_missing,
        [_, "is", "not", "missing"] => true,
        [_, "≤", upper] => value <= parse_bound(upper),
        [_, ">", lower] => value > parse_bound(lower),
        [lower, "<", _, "≤", upper] => parse_bound(lower) < value && value <= parse_bound(upper),
        [_, "is", "not", ref names @ ..] => !is_listed(names),
        [_, "is", ref names @ ..] => is_listed(names),
        _ => panic!("cannot parse the condition {condition:?}"),
    }
}

/// Returns the rows of `data`, and a row on each side of every finite threshold of `model`.
fn create_test_rows(model: &Model, data: &Dataset) -> Vec<Vec<f64>> {
    let mut rows: Vec<_> = (0..data.row_count()).map(|row| data.features().row(row)).collect();
    for (index, split) in model.splits().enumerate() {
        let SplitCondition::LessEqual(threshold @ ..f64::INFINITY) = split.test else { continue };
        for value in [threshold, (threshold as f32).next_up().into()] {
            let mut row = rows[index].clone();
            row[split.feature as usize] = value;
            rows.push(row);
        }
    }
    rows
}

#[test]
fn exactly_one_rule_matches_each_row_and_gives_the_predicted_class() {
    for target in ["species", "island", "year"] {
        let data = load_penguins(target);
        let model = fit_unpruned(&data);
        let features = &model.schema().features;
        let text = View::new(&model, 0).unwrap().rules();
        let paragraphs = text.split("\n\n").filter(|paragraph| paragraph.starts_with("if"));
        let rules: Vec<Rule> = paragraphs.map(parse_rule).collect();
        assert_eq!(rules.len(), model.leaf_count());
        // The conditions on each feature are merged into one.
        assert!(rules.iter().all(|rule| rule.conditions.len() <= features.len()));

        for row in create_test_rows(&model, &data) {
            let is_true = |condition: &&str| evaluate_condition(condition, features, &row);
            let matches: Vec<&Rule> =
                rules.iter().filter(|rule| rule.conditions.iter().all(is_true)).collect();
            let class = model.class_name(model.predict_class(&row).unwrap()).unwrap();
            assert_eq!(matches.len(), 1, "{row:?}: {matches:?}");
            assert!(matches[0].consequent.starts_with(class), "{row:?}: {matches:?}");
        }
    }
}
