//! The intermediate form that every format's reader produces. Building it applies the user's names
//! and validates the result.

use tree_model::{
    Aggregation, Feature, InvalidParameter, Model, Precision, Schema, SplitCondition, Target,
    TextFormat, TrainingMetadata, Tree, limits,
};

use crate::categories::{self, CodedFeature};
use crate::error::{Error, Result, UnsupportedKind};
use crate::tree_builder::AllocationLimit;
use crate::{Importer, Warning, missing, monotonic};

/// An imported model, and information about its source.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imported {
    /// The model, which makes the same predictions as its source.
    pub model: Model,
    /// The library, its version and the kind of model, for display.
    pub source: String,
    /// Whether the features have real names, as opposed to generated ones such as `f0`.
    pub has_names: bool,
    /// The decisions that the import made.
    pub warnings: Vec<Warning>,
}

/// A model with at most this many features is assumed to come from data in which none is rare.
const MAX_NARROW_FEATURE_COUNT: usize = 256;

pub(crate) struct ModelBuilder {
    pub source: String,
    pub features: Vec<Feature>,
    /// The features that still have to be made categorical.
    pub coded_features: Vec<CodedFeature>,
    pub has_names: bool,
    pub target: Target,
    pub text_format: TextFormat,
    pub trees: Vec<Tree>,
    /// `None` for a single tree.
    pub aggregation: Option<Aggregation>,
    /// Each feature's monotonic constraint: 1, -1 or 0. Empty if there are none.
    pub monotonic_constraints: Vec<i8>,
    pub warnings: Vec<Warning>,
}

/// Returns `count` numeric features. Without `names`, each is named `prefix` plus its index.
pub(crate) fn make_features(
    names: &[impl AsRef<str>],
    count: usize,
    prefix: &str,
    precision: Precision,
) -> Result<Vec<Feature>> {
    if count > limits::MAX_FEATURES {
        let description = format!("{count} features; the limit is {}", limits::MAX_FEATURES);
        return Err(UnsupportedKind::Size.to_error(description));
    } else if !names.is_empty() && names.len() != count {
        return Err(Error::malformed(format!("it has {} names for {count} features", names.len())));
    }
    let make_name = |index: usize| {
        names.get(index).map_or_else(|| format!("{prefix}{index}"), |name| name.as_ref().into())
    };
    Ok((0..count).map(|index| Feature::number(make_name(index), precision)).collect())
}

pub(crate) fn make_target(classes: Option<Vec<String>>, precision: Precision) -> Target {
    let mut target = Target::number("target", precision);
    target.classes = classes;
    target
}

/// Returns the class ids of trees that take turns adding to each score. With one score there are
/// none.
pub(crate) fn make_cyclic_class_ids(score_count: usize, tree_count: usize) -> Vec<u32> {
    if score_count <= 1 {
        return Vec::new();
    }
    (0..score_count as u32).cycle().take(tree_count).collect()
}

/// Returns the svmlight index of the first feature, if the set of used features reveals it.
///
/// XGBoost's and LightGBM's loaders keep a one-based file's indices, which leaves feature 0 empty.
/// A model of the same file from scikit-learn's loader may also ignore its first feature, but its
/// files are recognized by their last index, unless that feature is rare.
pub(crate) fn infer_first_index(is_used: &[bool]) -> Option<u8> {
    let [false, .., is_last_used] = *is_used else { return None };
    (is_last_used || is_used.len() <= MAX_NARROW_FEATURE_COUNT).then_some(0)
}

/// Returns the error for a list of `names` that does not have the `expected` length.
fn make_count_error(parameter: &str, names: &[String], expected: &str) -> Error {
    let expected = format!("{expected}, not {}", names.len());
    InvalidParameter::new(parameter, names.join(","), expected).into()
}

impl ModelBuilder {
    pub fn build(mut self, options: &Importer, limit: &mut AllocationLimit) -> Result<Imported> {
        self.apply_names(options)?;
        categories::name_by_codes(
            self.coded_features,
            &mut self.features,
            &mut self.trees,
            limit,
            &mut self.warnings,
        )?;
        let training_options =
            monotonic::format_options(&self.features, &self.monotonic_constraints);
        // No format gives the number of training rows.
        let training = (!training_options.is_empty())
            .then(|| TrainingMetadata::new(training_options, 0, self.target.default_metric()));

        let file_markers = std::mem::take(&mut self.text_format.missing_markers);
        let mut schema = Schema::new(self.features, self.target);
        schema.text_format = self.text_format;
        for marker in file_markers.iter().chain(&options.missing_markers) {
            missing::add_marker(&mut schema, marker)?;
        }
        let model = match (self.aggregation, self.trees.len()) {
            (_, 0) => return Err(UnsupportedKind::Estimator.to_error("a model with no trees")),
            (None, 1) => Model::new(schema, self.trees.remove(0))?,
            (None, _) => {
                return Err(Error::malformed(
                    "the estimator is one tree, but the file has several",
                ));
            }
            (Some(aggregation), _) => Model::from_ensemble(schema, self.trees, aggregation)?,
        };
        Ok(Imported {
            model: model.with_training(training),
            source: self.source,
            has_names: self.has_names || options.features.is_some(),
            warnings: self.warnings,
        })
    }

    fn apply_names(&mut self, options: &Importer) -> Result<()> {
        if let Some(names) = &options.features {
            if names.len() != self.features.len() {
                let expected = format!("{} names, one for each feature", self.features.len());
                return Err(make_count_error("features", names, &expected));
            }
            for (feature, name) in self.features.iter_mut().zip(names) {
                feature.name.clone_from(name);
            }
        }
        for (feature_name, names) in &options.categories {
            self.name_categories(feature_name, names)?;
        }
        if let Some(names) = &options.classes {
            if names.len() != self.target.class_count() {
                let expected = format!("{} names, one for each class", self.target.class_count());
                return Err(make_count_error("classes", names, &expected));
            }
            self.target.classes = Some(names.clone());
        }
        if let Some(name) = &options.target {
            self.target.name.clone_from(name);
        }
        Ok(())
    }

    fn name_categories(&mut self, feature_name: &str, names: &[String]) -> Result<()> {
        let make_error = || {
            Error::from(InvalidParameter::new(
                "categories",
                feature_name,
                "the name of a categorical feature",
            ))
        };
        let index = self.features.iter().position(|feature| feature.name == feature_name);
        let index = index.ok_or_else(make_error)?;
        let feature = &mut self.features[index];
        let coded = self.coded_features.extract_if(.., |coded| coded.index == index).next();
        let (count, coercion) = match (coded, feature.categories()) {
            (Some(coded), _) => (coded.code_count(), coded.coercion),
            (None, Some(categories)) => {
                (categories.len() - usize::from(feature.coercion.has_catch_all()), feature.coercion)
            }
            (None, None) => return Err(make_error()),
        };
        if names.len() < count {
            let expected = format!("at least {count} names for the categories of {feature_name:?}");
            return Err(make_count_error("categories", names, &expected));
        }
        // A split may have the catch-all category as a member, and that category stays the last.
        if coercion.has_catch_all() {
            for split in categories::iterate_splits(&mut self.trees) {
                if let SplitCondition::InSet(members) = &mut split.test
                    && split.feature as usize == index
                    && let Some(last) = members.last_mut().filter(|last| **last as usize == count)
                {
                    *last = names.len() as u32;
                }
            }
        }
        categories::make_categorical(feature, names.to_vec(), coercion);
        Ok(())
    }
}
