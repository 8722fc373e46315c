//! The options of an import, and what the format readers see of them.

use tree_model::{Feature, MissingMarker};

/// The options of an import. Most of them supply names that a file does not record.
///
/// ```
/// let importer = tree_import::Importer::new().target("churn").classes(["stays", "leaves"]);
/// let model = importer.import("../../tests/imported/lightgbm_binary.txt")?.model;
/// assert_eq!(model.class_name(1), Some("leaves"));
/// # Ok::<(), tree_import::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Importer {
    pub(crate) features: Option<Vec<String>>,
    pub(crate) categories: Vec<(String, Vec<String>)>,
    pub(crate) target: Option<String>,
    pub(crate) classes: Option<Vec<String>>,
    pub(crate) all_rounds: Option<bool>,
    pub(crate) missing_markers: Vec<MissingMarker>,
}

/// A callback that takes column names, and returns the distinct values of each column in a data
/// file as text, or `None` if they cannot be read. It is called only for categories that are
/// ambiguous in the model's file.
pub type ReadDistinctValues<'a> = &'a dyn Fn(&[&str]) -> Option<Vec<Vec<String>>>;

/// What a format's reader knows in addition to the model's file.
pub(crate) struct Context<'a> {
    pub options: &'a Importer,
    pub read_values: ReadDistinctValues<'a>,
}

impl Context<'_> {
    /// Returns the name that the feature will have once the options are applied.
    pub fn get_feature_name<'a>(&'a self, index: usize, features: &'a [Feature]) -> &'a str {
        let user_name = self.options.features.as_ref().and_then(|names| names.get(index));
        user_name.unwrap_or(&features[index].name)
    }

    pub fn get_user_categories(&self, feature_name: &str) -> Option<&[String]> {
        let entry = self.options.categories.iter().find(|(name, _)| name == feature_name);
        entry.map(|(_, categories)| categories.as_slice())
    }

    pub fn read_distinct_values(&self, column_names: &[&str]) -> Option<Vec<Vec<String>>> {
        if column_names.is_empty() { None } else { (self.read_values)(column_names) }
    }
}

fn collect_names(names: impl IntoIterator<Item: Into<String>>) -> Vec<String> {
    names.into_iter().map(Into::into).collect()
}

impl Importer {
    /// Creates an importer with the default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the features, in the model's order.
    pub fn features(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { features: Some(collect_names(names)), ..self }
    }

    /// Names a feature's categories, in the order of their codes.
    pub fn categories(
        mut self,
        feature: impl Into<String>,
        names: impl IntoIterator<Item: Into<String>>,
    ) -> Self {
        self.categories.push((feature.into(), collect_names(names)));
        self
    }

    /// Names the column that is predicted. The default is `target`.
    pub fn target(self, name: impl Into<String>) -> Self {
        Self { target: Some(name.into()), ..self }
    }

    /// Names the classes, in the model's order.
    pub fn classes(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { classes: Some(collect_names(names)), ..self }
    }

    /// Sets whether XGBoost's rounds after the best one are kept. By default they are for a
    /// `Booster` and are not for a scikit-learn wrapper, as in the `predict` of each.
    pub fn all_rounds(self, all_rounds: bool) -> Self {
        Self { all_rounds: Some(all_rounds), ..self }
    }

    /// Adds a value that is missing in every feature, such as the `missing` parameter of XGBoost.
    ///
    /// ```
    /// let importer = tree_import::Importer::new().missing("-999");
    /// let model = importer.import("../../tests/imported/xgboost_binary.json")?.model;
    /// let [marked, missing] = [-999.0, f64::NAN].map(|first| [first, 0.0, 0.0, 0.0, 0.0]);
    /// assert_eq!(model.predict_values(&marked), model.predict_values(&missing));
    /// # Ok::<(), tree_import::Error>(())
    /// ```
    pub fn missing(mut self, marker: impl Into<String>) -> Self {
        self.missing_markers.push(MissingMarker { column: None, text: marker.into() });
        self
    }

    /// Adds a value that is missing in one feature.
    pub fn missing_in(mut self, feature: impl Into<String>, marker: impl Into<String>) -> Self {
        let column = Some(feature.into());
        self.missing_markers.push(MissingMarker { column, text: marker.into() });
        self
    }
}
