//! The same data, options and seed give the same model bytes.

use tree_train::{Cart, Criterion, Loss};

use crate::data::{create_unpruned_params, make_mixed_dataset};

#[test]
fn models_do_not_depend_on_the_thread_count() {
    let pools = [1, 2, 7].map(|thread_count| {
        rayon::ThreadPoolBuilder::new().num_threads(thread_count).build().unwrap()
    });
    for (class_count, cart) in [
        (2, Cart::new().folds(3)),
        (7, create_unpruned_params().criterion(Criterion::Entropy)),
        (0, create_unpruned_params().folds(2)),
        (0, Cart::forest().trees(5).max_depth(9)),
        (3, Cart::extra_trees().trees(5).max_leaf_nodes(99)),
        (2, Cart::boost().trees(12).early_stopping(3)),
        (3, Cart::boost().trees(4).max_samples(0.7).max_features(0.5)),
        (0, Cart::boost().trees(4).loss(Loss::Absolute)),
    ] {
        let data = make_mixed_dataset(5, 20_000, class_count);
        let [serial, parallel @ ..] =
            pools.each_ref().map(|pool| pool.install(|| cart.fit(&data).unwrap()));
        assert!(parallel.iter().all(|model| *model == serial), "{cart:?}");
    }
}

/// CI runs this test with each SIMD instruction set.
#[test]
fn models_do_not_depend_on_the_cpu() {
    for (row_count, class_count, cart, expected_id) in [
        (3000, 2, create_unpruned_params().criterion(Criterion::Gini), 482_850_711),
        (3000, 12, create_unpruned_params().criterion(Criterion::Gini), 3_107_739_952),
        (3000, 3, create_unpruned_params().criterion(Criterion::Entropy), 439_468_057),
        (5000, 3, Cart::forest().trees(6), 2_854_632_907),
        (5000, 0, Cart::extra_trees().trees(6), 207_696_423),
        (5000, 0, Cart::boost().trees(6), 92_847_024),
        (5000, 2, Cart::boost().trees(6), 1_033_763_094),
        (5000, 4, Cart::boost().trees(6), 438_553_524),
    ] {
        let model = cart.fit(&make_mixed_dataset(9, row_count, class_count)).unwrap();
        assert_eq!(model.id(), expected_id, "{class_count} classes, {cart:?}");
    }
}

#[test]
fn seed_determines_the_folds() {
    let data = make_mixed_dataset(1, 300, 0);
    let cross_validate =
        |seed| Cart::new().seed(seed).fit(&data).unwrap().training().unwrap().validation.clone();
    let expected = cross_validate(1);
    assert_eq!(cross_validate(1), expected);
    assert_ne!(cross_validate(2), expected);
}
