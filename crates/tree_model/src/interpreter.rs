//! The reference interpreter, which defines prediction. Every other predictor must match its bits.

use crate::{
    Error, Feature, FeatureType, Model, Schema, Side, Split, SplitCondition, Target, Tree,
};

impl Feature {
    /// Returns the value that splits compare, which is NaN if `value` is treated as missing.
    #[inline]
    pub fn coerce_value(&self, value: f64) -> f64 {
        match &self.kind {
            FeatureType::Number { precision, .. }
                if self.missing_values.contains(&precision.round(value)) =>
            {
                f64::NAN
            }
            FeatureType::Number { precision, .. } => self.coercion.apply(precision.round(value), 0),
            FeatureType::Category(names) => {
                let value = self.coercion.apply(value, names.len());
                let index = value as usize;
                if index < names.len() && index as f64 == value { value } else { f64::NAN }
            }
        }
    }
}

impl Split {
    /// Returns the child for a `value` that [`Feature::coerce_value`] returned.
    #[inline]
    pub fn side(&self, value: f64) -> Side {
        if value.is_nan() {
            return self.missing;
        }
        let goes_left = match &self.test {
            SplitCondition::LessEqual(threshold) => value <= *threshold,
            SplitCondition::InSet(codes) => codes.binary_search(&(value as u32)).is_ok(),
        };
        if goes_left { Side::Left } else { Side::Right }
    }
}

impl Tree {
    /// Returns the node index of a row's leaf. `get_value` maps an index into `features` to a
    /// value.
    #[inline]
    pub fn find_leaf_with(&self, features: &[Feature], get_value: impl Fn(usize) -> f64) -> usize {
        let mut node = 0;
        while let Some(split) = &self.nodes[node].split {
            let feature = split.feature as usize;
            node = split.child(split.side(features[feature].coerce_value(get_value(feature))));
        }
        node
    }
}

impl Model {
    /// Checks that `row` has one value for each feature, as the methods that predict one row
    /// require.
    ///
    /// ```
    /// let model = tree_model::Model::load("../../examples/models/penguins.json")?;
    /// assert!(model.check_row(&[f64::NAN; 6]).is_ok());
    /// for row in [&[0.0; 5][..], &[0.0; 7]] {
    ///     assert!(model.check_row(row).is_err());
    ///     assert!(std::panic::catch_unwind(|| model.predict_values(row)).is_err());
    /// }
    /// # Ok::<(), tree_model::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::RowLength`], if it has more or fewer.
    pub fn check_row(&self, row: &[f64]) -> Result<(), Error> {
        let feature_count = self.schema().features.len();
        if row.len() == feature_count {
            return Ok(());
        }
        Err(Error::RowLength { length: row.len(), expected: feature_count })
    }

    #[track_caller]
    fn assert_row_length(&self, row: &[f64]) {
        if let Err(error) = self.check_row(row) {
            panic!("{error}");
        }
    }

    /// Returns the node index of the leaf that `row` reaches in the first tree.
    ///
    /// # Panics
    /// If the length of `row` is not the feature count. [`Model::check_row`] returns that as an
    /// error.
    #[track_caller]
    pub fn predict_leaf(&self, row: &[f64]) -> usize {
        self.assert_row_length(row);
        self.tree().find_leaf_with(&self.schema().features, |feature| row[feature])
    }

    /// Returns the raw scores: the base scores plus the leaf values, or a single tree's leaf
    /// values.
    ///
    /// # Panics
    /// As [`Model::predict_leaf`].
    #[track_caller]
    pub fn predict_raw(&self, row: &[f64]) -> Vec<f64> {
        self.assert_row_length(row);
        let Schema { features, target, .. } = self.schema();
        let Some(aggregation) = self.aggregation() else {
            return self.node_values(0, self.predict_leaf(row)).to_vec();
        };
        let mut scores = aggregation.base_scores.clone();
        for (index, tree) in self.trees().iter().enumerate() {
            let leaf =
                self.node_values(index, tree.find_leaf_with(features, |feature| row[feature]));
            for (score, value) in scores[self.score_range(index)].iter_mut().zip(leaf) {
                // Adding two f32 values in f64 and rounding the result equals adding them in f32.
                *score = target.precision.round(*score + value);
            }
        }
        scores
    }

    /// Returns the probability of each class or, for regression, the single predicted value.
    ///
    /// # Panics
    /// As [`Model::predict_leaf`].
    #[track_caller]
    pub fn predict_values(&self, row: &[f64]) -> Vec<f64> {
        self.scores_to_values(&self.predict_raw(row))
    }

    /// Returns the index of the predicted class, or `None` for regression.
    ///
    /// # Panics
    /// As [`Model::predict_leaf`].
    #[track_caller]
    pub fn predict_class(&self, row: &[f64]) -> Option<usize> {
        self.scores_to_class(&self.predict_raw(row))
    }

    /// As [`Model::predict_values`], from a row's raw scores.
    #[doc(hidden)]
    pub fn scores_to_values(&self, scores: &[f64]) -> Vec<f64> {
        match self.aggregation() {
            Some(aggregation) => aggregation.apply_link_to_row(scores, &self.schema().target),
            None => scores.to_vec(),
        }
    }

    /// As [`Model::predict_class`], from a row's raw scores.
    #[doc(hidden)]
    pub fn scores_to_class(&self, scores: &[f64]) -> Option<usize> {
        let Target { classes, decision, .. } = &self.schema().target;
        let values = self.scores_to_values(scores);
        classes.as_ref().map(|_| match self.class_rule() {
            Some(rule) => {
                let [class] = rule.predict_classes::<f64, 1>(
                    decision,
                    scores.as_chunks().0,
                    values.as_chunks().0,
                );
                class as usize
            }
            None => decision.class(&values),
        })
    }
}
