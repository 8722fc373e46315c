//! The per-round callback, and the train/test split that it is used with.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use tree_data::{Dataset, Labels};
use tree_model::Metric;
use tree_train::{Cart, FitOptions, train_test_split};

use crate::data::{create_numeric_dataset, make_mixed_dataset};

#[test]
fn round_callback_reports_losses_of_each_prefix() {
    let split = train_test_split(&make_mixed_dataset(0, 400, 0), 0.25, 0).unwrap();
    let mut rounds = Vec::new();
    let options = FitOptions::new().validation(&split.test).on_round(|round| {
        rounds.push(*round);
        ControlFlow::Continue(())
    });
    Cart::boost().trees(4).fit_with(&split.train, options).unwrap();
    assert_eq!(rounds.iter().map(|round| round.index).collect::<Vec<_>>(), [0, 1, 2, 3]);
    for round in rounds {
        let prefix = Cart::boost().trees(round.index + 1).fit(&split.train).unwrap();
        let validation_loss = round.validation_loss.unwrap();
        for (loss, data) in [(round.training_loss, &split.train), (validation_loss, &split.test)] {
            let rmse = tree_score::evaluate(&prefix, data).unwrap().score(Metric::Rmse);
            assert!((loss.sqrt() / rmse - 1.0).abs() < 1e-5, "{round:?}");
        }
    }
}

#[test]
fn round_callback_stops_boosting() {
    let data = make_mixed_dataset(0, 400, 0);
    let options = FitOptions::new().on_round(|round| {
        if round.index == 2 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    let model = Cart::boost().fit_with(&data, options).unwrap();
    assert_eq!(model.trees(), Cart::boost().trees(3).fit(&data).unwrap().trees());
    assert_eq!(model.training().unwrap().validation, None);
}

#[test]
fn round_callback_requires_boosting() {
    let options = FitOptions::new().on_round(|_| ControlFlow::Continue(()));
    let error = Cart::forest().fit_with(&make_mixed_dataset(0, 20, 0), options).unwrap_err();
    assert!(error.to_string().contains("only boosting has rounds"), "{error}");
}

/// The only feature is the row index.
fn make_indexed_dataset() -> Dataset {
    let indices: Vec<f32> = (0..200_u8).map(f32::from).collect();
    create_numeric_dataset(&[&indices], Labels::classes((0..200).map(|row| row < 40)))
}

fn list_indices(data: &Dataset) -> BTreeSet<usize> {
    (0..data.row_count()).map(|row| data.features().row(row)[0] as usize).collect()
}

#[test]
fn train_test_split_is_stratified_partition() {
    let data = make_indexed_dataset();
    let split = train_test_split(&data, 0.25, 0).unwrap();
    let test_indices = list_indices(&split.test);
    assert_eq!(test_indices.range(..40).count(), 10);
    assert_eq!(test_indices.len(), 50);
    assert_eq!(list_indices(&split.train), &list_indices(&data) - &test_indices);
    assert_ne!(list_indices(&train_test_split(&data, 0.25, 1).unwrap().test), test_indices);
}

#[test]
fn train_test_split_keeps_groups_whole() {
    let data = make_indexed_dataset().with_groups((0..200).map(|row| row % 8)).unwrap();
    let split = train_test_split(&data, 0.25, 0).unwrap();
    let list_groups = |data| list_indices(data).iter().map(|row| row % 8).collect::<BTreeSet<_>>();
    assert_eq!(split.test.row_count(), 50);
    assert!(list_groups(&split.train).is_disjoint(&list_groups(&split.test)));
}
