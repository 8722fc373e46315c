//! Ensembles return the interpreter's bits in each language, in each layout, and in batches.

use std::ops::Range;

use tree_compile::{Compiler, Layout, Warning};
use tree_model::{Aggregation, Link, Model, Node, Precision, Schema, Side, Target, Tree};
use tree_train::{Cart, Voting, quantize};

use crate::batches;
use crate::boundary_rows::find_ensemble_rows;
use crate::fixtures::{
    list_rows, make_numeric_features, make_regression_target, make_threshold_chain, read_penguins,
};
use crate::harness::{
    Case, LAYOUTS, assert_exact, count_mismatches, extract_function_body, generate_header,
    list_default_commands,
};
use crate::model_generator::generate_ensemble;

/// These seeds cover every link. The module `optimized` tests further seeds.
pub const QUICK_SEED_COUNT: u64 = 10;

/// Checks batch prediction for `case`, and returns it in each layout.
fn check_batches_and_expand(case: Case) -> [Case; 4] {
    batches::assert_exact(&case.model, &case.rows);
    case.in_each_layout()
}

pub fn make_trained_cases() -> Vec<Case> {
    let forest = Cart::forest().trees(7);
    let boosting = Cart::boost().trees(9);
    let trainings = [
        ("species", forest.clone()),
        ("sex", forest.clone().vote(Voting::Hard).threshold("female", 0.3)),
        ("sex", Cart::extra_trees().trees(3).cost("male", "female", 3.0)),
        ("body_mass_g", forest.trees(3)),
        ("species", boosting.clone().cost("Chinstrap", "Adelie", 40.0)),
        ("sex", boosting.clone()),
        ("sex", boosting.clone().threshold("female", 0.2)),
        ("body_mass_g", boosting),
    ];
    let mut cases = Vec::new();
    for (target, options) in trainings {
        let data = read_penguins(target);
        let model = options.fit(&data).unwrap();
        let rows = [find_ensemble_rows(&model), list_rows(&data)].concat();
        if data.target().classes.is_none() {
            cases.push(Case::new(quantize(&model, 6).unwrap().model, rows.clone()));
        }
        cases.push(Case::new(model, rows));
    }
    cases.into_iter().flat_map(check_batches_and_expand).collect()
}

fn make_boundary_cases(model: Model) -> [Case; 4] {
    assert_eq!(Model::from_json(&model.to_json()).unwrap(), model);
    let rows = find_ensemble_rows(&model);
    check_batches_and_expand(Case::new(model, rows))
}

pub fn make_random_cases(seeds: Range<u64>) -> Vec<Case> {
    seeds.map(generate_ensemble).flat_map(make_boundary_cases).collect()
}

#[test]
fn trained_ensembles_are_exact_on_real_rows_and_at_their_thresholds() {
    assert_exact(&make_trained_cases());
}

#[test]
fn random_ensembles_are_exact_at_their_thresholds() {
    assert_exact(&make_random_cases(0..QUICK_SEED_COUNT));
}

#[test]
fn weighted_votes_are_exact() {
    let has_weighted_votes =
        |model: &Model| generate_header(model, &Compiler::new()).contains("m_add_weighted_vote(");
    let models: Vec<Model> =
        (0..200).map(generate_ensemble).filter(has_weighted_votes).take(3).collect();
    assert_eq!(models.len(), 3);
    assert_exact(&models.into_iter().flat_map(make_boundary_cases).collect::<Vec<_>>());
}

/// Returns an ensemble in which tree `n` adds `leaves[n][x]` for the row `[x]`, with each such row.
fn make_lookup_case(target: Target, link: Link, leaves: &[Vec<f64>]) -> Case {
    let make_tree = |leaves: &Vec<f64>| {
        let thresholds = (1..leaves.len()).map(|index| index as f64 - 0.5);
        let nodes = make_threshold_chain(thresholds, Side::Right).tree().nodes.clone();
        let values =
            (0..nodes.len()).map(|node| target.precision.round(leaves[node / 2])).collect();
        Tree::new(nodes, values)
    };
    let trees = leaves.iter().map(make_tree).collect();
    let score_count = if link == Link::Logistic { 1 } else { target.output_count() };
    let class_ids = (0..score_count as u32).cycle().take(leaves.len()).collect();
    let aggregation = Aggregation::new(vec![0.0; score_count], link).with_tree_class_ids(class_ids);
    let model =
        Model::from_ensemble(Schema::new(make_numeric_features(1), target), trees, aggregation);
    Case::new(model.unwrap(), (0..leaves[0].len()).map(|x| vec![x as f64]).collect())
}

/// Returns scores of both signs, up to those at which `exp` underflows, starting at index
/// `rotation`.
fn list_scores(rotation: usize) -> Vec<f64> {
    let magnitudes = (0..200)
        .map(|index| f64::from(index * index) / 370.0)
        .chain([17.3, 100.0, 103.9, 740.0, 1000.0, 1e30]);
    let mut scores: Vec<f64> =
        magnitudes.flat_map(|magnitude| [magnitude, 0.0 - magnitude]).collect();
    scores.rotate_left(rotation);
    scores
}

fn make_classes(class_count: usize, precision: Precision) -> Target {
    Target::classes("y", (0..class_count).map(|class| class.to_string())).with_precision(precision)
}

pub fn make_edge_cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for precision in [Precision::F32, Precision::F64] {
        cases.push(make_lookup_case(make_classes(2, precision), Link::Logistic, &[list_scores(0)]));
        cases.push(make_lookup_case(
            make_classes(3, precision),
            Link::Softmax,
            &[0, 3, 90].map(list_scores),
        ));
    }
    let regression_target = make_regression_target().with_precision(Precision::F64);
    let small_scores = vec![-40.0, -0.1, 0.0, 1e-9, 2.5];
    cases.push(make_lookup_case(regression_target, Link::ExpM1, &[small_scores]));

    let leaves = [vec![1e8], vec![1.0], vec![-1e8]];
    let cancellation = make_lookup_case(make_regression_target(), Link::Identity, &leaves);
    assert_eq!(cancellation.model.predict_values(&[0.0]), [0.0]);

    // This has more votes than a byte can count, in more trees than one function takes.
    let leaves = vec![[vec![1.0, 0.0], vec![0.0, 1.0]]; 300].concat();
    let many_votes = make_lookup_case(make_classes(2, Precision::F32), Link::Identity, &leaves);
    assert_eq!(
        [0.0, 1.0].map(|x| many_votes.model.predict_raw(&[x])),
        [[300.0, 0.0], [0.0, 300.0]]
    );
    cases.into_iter().chain([cancellation, many_votes]).flat_map(check_batches_and_expand).collect()
}

#[test]
fn sums_and_links_are_exact_at_their_extremes() {
    assert_exact(&make_edge_cases());
}

#[test]
fn logistic_link_is_accurate_and_does_not_underflow_early() {
    for (precision, relative_tolerance, min_subnormal) in
        [(Precision::F32, 3e-7, 1.5e-45), (Precision::F64, 6e-16, 5e-324)]
    {
        let Case { model, rows, .. } =
            make_lookup_case(make_classes(2, precision), Link::Logistic, &[list_scores(0)]);
        for row in rows {
            let score = model.predict_raw(&row)[0];
            let odds = (-score.abs()).exp();
            let smaller_probability = model.predict_values(&row)[usize::from(score <= 0.0)];
            let error = (smaller_probability - odds / (1.0 + odds)).abs();
            assert!(error <= relative_tolerance * odds + min_subnormal, "score {score}");
        }
    }
}

#[test]
fn comparison_detects_one_wrong_leaf() {
    let [case, perturbed] = [0.3, 0.300_000_1].map(|last_leaf| {
        let leaves = [vec![0.5, 0.25], vec![0.1, last_leaf]];
        make_lookup_case(make_regression_target(), Link::Identity, &leaves)
    });
    let cases = Case { compiled_model: perturbed.model, ..case }.in_each_layout();
    for command in list_default_commands() {
        assert_eq!(count_mismatches(&cases, &command), [1; LAYOUTS.len()], "{command}");
    }
}

#[test]
fn class_of_a_trained_ensemble_needs_no_floating_point_arithmetic() {
    let data = read_penguins("sex");
    for options in [Cart::forest(), Cart::boost(), Cart::boost().threshold("male", 0.9)] {
        let header = generate_header(&options.trees(3).fit(&data).unwrap(), &Compiler::new());
        let body = extract_function_body(&header, "int m_predict_row(");
        assert!(body.contains("int32_t sums["), "{body}");
        assert!(!body.contains("probabilities") && !body.contains("raw_scores"), "{body}");
    }
}

#[test]
fn large_model_as_branches_gets_a_warning() {
    let [at_limit, above_limit] = [0, 1].map(|excess| {
        let schema = Schema::new(make_numeric_features(1), make_regression_target());
        let trees =
            vec![Tree::new(vec![Node::leaf()], vec![1.0]); Layout::MAX_BRANCH_NODES + excess];
        Model::from_ensemble(schema, trees, Aggregation::new(vec![0.0], Link::Identity)).unwrap()
    });
    assert_eq!(Compiler::new().layout_warning(&at_limit), None);
    let warning = Compiler::new().layout_warning(&above_limit).unwrap();
    assert!(matches!(warning, Warning::SlowBuild { node_count: 100_001, .. }));
    assert!(warning.to_string().contains("set `layout` to `branch-free`"), "{warning}");
    assert_eq!(Compiler::new().layout(Layout::BranchFree).layout_warning(&above_limit), None);
}
