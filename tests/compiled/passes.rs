//! Each optimization pass has its intended effect. Other tests check that none changes a
//! prediction.

use tree_compile::{Compiler, InputType, Language, Layout};
use tree_model::{Model, Node, NodeStats, Schema, Side, Split, SplitCondition, Target, Tree};
use tree_train::{Cart, Voting};

use crate::fixtures::{
    list_rows, make_chain, make_numeric_features, make_regression_target, make_threshold_chain,
    read_penguins,
};
use crate::harness::{Case, TestDirectory, assert_exact, generate_header};

fn make_u8_compiler() -> Compiler {
    Compiler::new().input(InputType::U8)
}

fn count_worst_case_comparisons(model: &Model) -> usize {
    make_u8_compiler().cost(model, Layout::Branches).unwrap().unwrap().worst_case_comparisons
}

fn make_stump(target: Target) -> Model {
    make_chain(
        make_numeric_features(1),
        target,
        vec![(0, SplitCondition::LessEqual(5.0), Side::Left)],
    )
}

#[test]
fn split_between_equal_predictions_is_removed() {
    assert_eq!(count_worst_case_comparisons(&make_stump(Target::classes("y", ["only"]))), 0);
    assert_eq!(count_worst_case_comparisons(&make_stump(make_regression_target())), 1);
}

#[test]
fn split_that_an_ancestor_or_the_input_type_decides_is_removed() {
    let counts = [[5.0, 9.0], [9.0, 5.0], [5.25, 5.75], [-1.0, 300.0]].map(|thresholds| {
        count_worst_case_comparisons(&make_threshold_chain(thresholds, Side::Left))
    });
    assert_eq!(counts, [2, 1, 1, 0]);
}

#[test]
fn equal_subtrees_are_generated_once() {
    let make_split = |threshold: f64, left: u32, right: u32| {
        Node::split(Split::new(1, SplitCondition::LessEqual(threshold), Side::Left, left, right))
    };
    // Two splits lead to copies of the same five splits, at the node indices 3 and 14.
    let nodes = vec![make_split(1.0, 1, 14), make_split(0.0, 2, 3), Node::leaf()];
    let mut tree = Tree::new(nodes, vec![0.1_f32.into(); 3]);
    let subtree = make_threshold_chain([1.0, 2.0, 3.0, 4.0, 5.0], Side::Left).tree().clone();
    for offset in [3, 14] {
        let mut nodes = subtree.nodes.clone();
        for split in nodes.iter_mut().filter_map(|node| node.split.as_mut()) {
            split.left += offset;
            split.right += offset;
        }
        tree.nodes.extend(nodes);
        tree.values.extend(&subtree.values);
    }
    let model =
        Model::new(Schema::new(make_numeric_features(2), make_regression_target()), tree).unwrap();
    let header = generate_header(&model, &make_u8_compiler());
    assert_eq!(header.matches("if (row[").count(), 2 + 5);
}

#[test]
fn more_likely_branch_comes_first() {
    for (weights, expected) in [([10.0, 9.0, 1.0], "<= 5)"), ([10.0, 1.0, 9.0], "> 5)")] {
        let stump = make_stump(make_regression_target());
        let mut tree = stump.tree().clone();
        for (node, weight) in tree.nodes.iter_mut().zip(weights) {
            node.stats = Some(NodeStats::new(weight, 0.0));
        }
        let model = Model::new(stump.schema().clone(), tree).unwrap();
        assert!(generate_header(&model, &make_u8_compiler()).contains(expected));
    }
}

/// Returns ensembles with each kind of early exit. Their rows are shuffled, so that trees disagree.
fn make_early_exit_cases() -> Vec<Case> {
    let make_voting_forest =
        |tree_count: usize| Cart::forest().vote(Voting::Hard).trees(tree_count);
    let trainings = [
        make_voting_forest(10),
        make_voting_forest(40).max_leaf_nodes(6),
        Cart::forest().trees(6),
        Cart::boost().trees(25).max_leaf_nodes(4),
        Cart::extra_trees().trees(4).max_depth(2),
    ];
    let mut cases = Vec::new();
    for data in ["species", "sex"].map(read_penguins) {
        let rows = list_rows(&data);
        let mix_features = |row: usize| {
            (0..7)
                .map(|feature| rows[(row * (2 * feature + 1) + feature) % rows.len()][feature])
                .collect()
        };
        let mixed_rows: Vec<Vec<f64>> = (0..rows.len()).map(mix_features).collect();
        cases.extend(
            trainings
                .iter()
                .map(|options| Case::new(options.fit(&data).unwrap(), mixed_rows.clone())),
        );
    }
    cases
}

#[test]
fn early_exit_keeps_predictions_exact() {
    assert_exact(&make_early_exit_cases());
}

/// The headers are instrumented to count the branches that they evaluate. Raw scores need every
/// tree, so a class must never take more branches than those, and in total it must take fewer.
#[test]
fn early_exit_evaluates_fewer_branches_than_raw_scores() {
    let directory = TestDirectory::new();
    let cases = make_early_exit_cases();
    let mut headers = vec!["#include <stdio.h>\nstatic long branch_count;".to_owned()];
    let mut blocks = Vec::new();
    for (index, case) in cases.iter().enumerate() {
        let name = format!("m{index}");
        let header = Compiler::new().name(&name).generate(&case.model, Language::C).unwrap();
        headers.push(header.replace("(row[", "((branch_count++, row)["));
        let format_value = |value: &f64| {
            if value.is_nan() { format!("M{index}_MISSING") } else { format!("{value:?}") }
        };
        let values: Vec<String> = case.rows.iter().flatten().map(format_value).collect();
        blocks.push(format!(
            "{{ const float rows[] = {{{}}};
            float scores[M{index}_SCORES];
            long class_total = 0, scores_total = 0;
            for (size_t start = 0; start < sizeof rows / sizeof *rows; start += M{index}_FEATURES) {{
                branch_count = 0;
                {name}_predict_row(rows + start);
                const long class_count = branch_count;
                branch_count = 0;
                {name}_raw_scores_row(rows + start, scores);
                if (class_count > branch_count) return 1;
                class_total += class_count;
                scores_total += branch_count;
            }}
            printf(\"%f\\n\", (double)class_total / scores_total); }}",
            values.join(",")
        ));
    }
    directory.write(
        "main.c",
        format!("{}\nint main(void) {{ {} return 0; }}", headers.join("\n"), blocks.concat()),
    );
    let output = directory.run("cc main.c -o main && ./main");
    let ratios: Vec<f64> = output.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(ratios.len(), cases.len());
    assert!(ratios.iter().all(|&ratio| ratio < 1.0), "{ratios:?}");
    assert!(ratios.iter().sum::<f64>() < 0.9 * ratios.len() as f64, "{ratios:?}");
}

#[test]
fn uncalled_functions_are_not_linked() {
    let directory = TestDirectory::new();
    let model = make_stump(Target::classes("y", ["first of two", "second of two"]));
    directory.generate("m", &model, &Compiler::new().self_test(true), Language::C);
    directory.write(
        "user.c",
        "#include \"m.h\"\nint classify(const float *row) { return m_predict_row(row); }\n",
    );
    let assembly = directory.run("cc -Os -S -o - user.c");
    assert!(assembly.contains("classify"), "{assembly}");
    for unused in ["of two", "bytes", "probabilities"] {
        assert!(!assembly.contains(unused), "{assembly}");
    }
}

#[test]
fn unreachable_helpers_are_not_generated() {
    let model = make_stump(make_regression_target());
    for language in [Language::C, Language::Rust] {
        let code = Compiler::new().generate(&model, language).unwrap();
        assert!(code.contains("is_nan_or_le("));
        for helper in ["decode_category", "get_magnitude_bits", "PROGMEM", "guard_index"] {
            assert!(!code.contains(helper), "{language:?} has {helper}");
        }
    }
}
