//! The decisions that an import makes on its own, and reports to its user.

use tree_model::{Action, Diagnostic, Hint, Wording};

/// A decision that was made during an import.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the comment on each variant describes its fields")]
pub enum Warning {
    /// A `feature` uses only `code_count` codes up to `max_code`, so a category's index differs
    /// from its code.
    SparseCodes { feature: String, code_count: usize, max_code: usize },
    /// The file has no complete category names for `feature`, so its codes are used as names.
    UnnamedCategories { feature: String },
    /// LightGBM's lists of category names cannot be assigned to the features at all.
    UnmatchedCategories,
    /// A list of category names could belong to several features, which keep their codes.
    AmbiguousCategories(AmbiguousCategories),
    /// A `feature` had both `None` and NaN in training, so `None` became this `category`.
    NoneCategory { feature: String, category: String },
    /// The objective is a custom function, so the model predicts its raw score.
    CustomObjective,
    /// Training stopped early after `best_tree_count` of `tree_count` trees, and either all trees
    /// or only those were kept.
    EarlyStopping { tree_count: usize, best_tree_count: usize, keeps_all: bool },
    /// The model predicts as CatBoost does, which differs from onnxruntime for this file.
    CatboostBias,
}

/// A list of category names that could belong to any of several features.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AmbiguousCategories {
    /// The features that the list fits equally well.
    pub features: Vec<String>,
    /// The category names.
    pub categories: Vec<String>,
}

impl Diagnostic for AmbiguousCategories {
    fn format_message(&self, _: &dyn Wording) -> String {
        let Self { features, categories } = self;
        format!(
            "the file does not say which of the features {features:?} has the categories {categories:?}"
        )
    }

    fn hints(&self) -> Vec<Hint> {
        vec![
            Hint::new(Action::ImportWithData),
            make_naming_hint(&format!("FEATURE={}", self.categories.join(","))),
        ]
    }
}

fn make_naming_hint(value: &str) -> Hint {
    Hint::set_value("categories", value).with_purpose("to name them when importing the model")
}

impl Diagnostic for Warning {
    fn format_message(&self, wording: &dyn Wording) -> String {
        match self {
            Self::SparseCodes { feature, code_count, max_code } => format!(
                "{feature:?} has {code_count} codes up to {max_code}; data files give the code, and generated code takes its enum constant"
            ),
            Self::UnnamedCategories { feature } => format!(
                "the file has no complete names for the categories of {feature:?}, so they are codes"
            ),
            Self::UnmatchedCategories => {
                "the category names in the file do not fit its features, so give those features as codes".into()
            }
            Self::AmbiguousCategories(ambiguity) => ambiguity.format_message(wording),
            Self::NoneCategory { feature, category } => format!(
                "{feature:?} had both None and NaN in training, which the model treats differently; an empty field is NaN, and None is the category {category:?}"
            ),
            Self::CustomObjective => {
                "the objective is a custom one, so the model predicts its raw score, as LightGBM does".into()
            }
            Self::EarlyStopping { tree_count, keeps_all: true, .. } => {
                format!("all {tree_count} trees are kept, as in Booster.predict")
            }
            Self::EarlyStopping { tree_count, best_tree_count, keeps_all: false } => format!(
                "{best_tree_count} of {tree_count} trees are kept, up to the best round, as in the wrapper's predict"
            ),
            Self::CatboostBias => {
                "the predictions are CatBoost's; onnxruntime misreads two classes that have base_values".into()
            }
        }
    }

    fn hints(&self) -> Vec<Hint> {
        match self {
            Self::UnnamedCategories { feature } => {
                vec![make_naming_hint(&format!("{feature}=A,B,…"))]
            }
            Self::UnmatchedCategories => vec![make_naming_hint("FEATURE=A,B,…")],
            Self::AmbiguousCategories(ambiguity) => ambiguity.hints(),
            Self::EarlyStopping { best_tree_count, keeps_all: true, .. } => {
                let purpose = format!("to import only the {best_tree_count} up to the best round");
                vec![Hint::set_value("rounds", "best").with_purpose(purpose)]
            }
            Self::EarlyStopping { keeps_all: false, .. } => {
                vec![Hint::set_value("rounds", "all").with_purpose("to import all of them")]
            }
            _ => Vec::new(),
        }
    }
}

tree_model::impl_display!(Warning);
