//! The option declarations: text forms, ranges, rules and retraining.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tree_config::Overrides;
use tree_model::{DiagnosticError, ErrorKind};
use tree_train::{Cart, Error, OptionError, Options};

use crate::data::make_mixed_dataset;

/// Texts that between them have a value for every option.
const VALUE_TEXTS: &[&str] = &[
    "3",
    "1.0",
    "0.25",
    "sqrt",
    "true",
    "forest",
    "extra_trees",
    "hard",
    "log_loss",
    "gain_ratio",
    "mode",
    "isotonic",
    "i16",
    "cv",
    "1se",
    "roc_auc",
    "group:a:b",
    "holdout",
    "balanced",
    "0,1;5,0",
    "<=50K=0.3",
    "a,b=2",
    "a:b=2,b:a=3",
    "x=-1",
    "c=<1<a",
    "none",
];

fn parse_overrides(settings: &str) -> Overrides<Cart> {
    let mut overrides = Overrides::default();
    for (name, value) in settings.split_whitespace().map(|it| it.split_once('=').unwrap()) {
        overrides.set_text(name, value).unwrap();
    }
    overrides
}

fn parse_cart(settings: &str) -> Cart {
    parse_overrides(settings).values
}

/// Tries random texts for random options, and keeps those that parse.
fn generate_cart() -> impl Strategy<Value = Cart> {
    let setting = (0..Cart::SPECS.len(), prop::sample::select(VALUE_TEXTS));
    prop::collection::vec(setting, 0..150).prop_map(|settings| {
        settings.into_iter().fold(Cart::new(), |cart, (index, text)| {
            cart.clone().set(Cart::SPECS[index].name, text).unwrap_or(cart)
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn record_round_trips(cart in generate_cart()) {
        prop_assert_eq!(parse_cart(&cart.to_record().join(" ")), cart);
    }

    #[test]
    fn overlay_keeps_given_values_and_is_idempotent(base in generate_cart(), given in generate_cart()) {
        let merged = base.overlay(&given);
        prop_assert_eq!(&merged.overlay(&given), &merged);
        for spec in Cart::SPECS {
            let given_values = given.format_values(spec);
            if given_values.is_empty() {
                prop_assert_eq!(merged.format_values(spec), base.format_values(spec));
            } else {
                prop_assert!(merged.format_values(spec).ends_with(&given_values));
            }
        }
    }
}

#[test]
fn every_option_is_covered_by_value_texts() {
    for spec in Cart::SPECS {
        let sets_option =
            |text: &&str| Cart::new().set(spec.name, text).is_ok_and(|it| it != Cart::new());
        assert!(VALUE_TEXTS.iter().any(sets_option), "add a value for {}", spec.name);
    }
}

#[test]
fn out_of_range_error_has_name_value_and_expectation() {
    let error = Cart::new().winsorize_target(0.6).fit(&make_mixed_dataset(0, 20, 0)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidParameter);
    let Error::Options(OptionError::Invalid(invalid)) = error else { panic!("{error}") };
    assert_eq!(
        [invalid.name, invalid.value, invalid.expected],
        ["winsorize_target", "0.6", "a number in [0.0, 0.49]"]
    );
}

#[test]
fn invalid_options_are_rejected() {
    let data = make_mixed_dataset(1, 30, 3);
    for (settings, expected) in [
        ("min-samples-split=1", "invalid value 1 for `min_samples_split`"),
        ("min-samples-leaf=0", "invalid value 0 for `min_samples_leaf`"),
        ("min-impurity-decrease=NaN", "invalid value NaN for `min_impurity_decrease`"),
        ("ccp-alpha=-1", "invalid value -1 for `ccp_alpha`"),
        ("folds=1", "invalid value 1 for `folds`: expected an integer >= 2"),
        ("model=forest trees=0", "invalid value 0 for `trees`"),
        ("model=boost learning-rate=NaN", "invalid value NaN for `learning_rate`"),
        ("model=boost max-bins=256", "expected at most 255 for boosting"),
        ("model=boost loss=logistic", "expected at most 2 classes, but the target has 3"),
        (
            "criterion=squared_error",
            "`criterion` squared_error conflicts with `task` classification",
        ),
        (
            "trees=5",
            "`trees` 5 conflicts with `model` tree: it applies only to forest or extra-trees or boost",
        ),
        ("model=boost vote=hard", "`vote` hard conflicts with `model` boost"),
        ("model=forest ccp-alpha=0.1", "only a single tree is pruned"),
        ("ccp-alpha=0.1 rule=best", "`rule` best conflicts with `ccp_alpha` 0.1"),
        ("ccp-alpha=0.1 prune=cv", "`prune` cv conflicts with `ccp_alpha` 0.1"),
        ("folds=3 split=holdout", "a hold-out is one fold; remove `folds`"),
    ] {
        let message = parse_cart(settings).fit(&data).unwrap_err().to_string();
        assert!(message.contains(expected), "{settings}: {message}");
    }
}

#[test]
fn unparsable_value_lists_keywords() {
    let message = Cart::new().set("criterion", "best").unwrap_err().to_string();
    assert!(
        message.contains("\"best\" for `criterion`: expected one of gini, entropy"),
        "{message}"
    );
}

#[test]
fn retraining_merges_earlier_options() {
    for (earlier, given, expected) in [
        ("max-depth=3 seed=1", "max-depth=5", "max-depth=5 seed=1"),
        ("max-depth=3 seed=1", "max-depth=none", "seed=1"),
        ("monotonic=a=1", "monotonic=b=1", "monotonic=b=1"),
        ("input=i16 scale=a=2", "scale=b=3", "input=i16 scale=a=2 scale=b=3"),
        ("input=i16 scale=a=2", "input=f32", "input=f32"),
        ("prune=cv rule=best", "ccp-alpha=0.1", "ccp-alpha=0.1"),
        ("prune=none rule=1se folds=5", "", "prune=none folds=5"),
        ("folds=5", "split=holdout", "split=holdout"),
    ] {
        let inherited = Cart::inherit(&parse_cart(earlier), &parse_overrides(given));
        assert_eq!(inherited, parse_cart(expected), "{earlier} with {given}");
    }
}
