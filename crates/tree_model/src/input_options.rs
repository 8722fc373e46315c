//! Resolves a user's options to an [`Input`] that can represent the training data.

use crate::input::{choose_default_sentinel, find_mismatch};
use crate::{
    AffineQuantization, Error, Feature, Hint, Input, InputType, InvalidParameter, NameError,
    NameIndex,
};

/// The name that selects every numeric feature.
const WILDCARD: &str = "*";

/// The options for an [`Input`], which training and compilation share. Each entry names a feature
/// in any letter case, or `*` for every numeric feature.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct InputOptions {
    /// The element type of a row.
    pub kind: Option<InputType>,
    /// The values of [`AffineQuantization::scale`].
    pub scales: Vec<(String, f64)>,
    /// The values of [`AffineQuantization::offset`].
    pub offsets: Vec<(String, f64)>,
    /// The values of [`AffineQuantization::missing_sentinel`].
    pub markers: Vec<(String, i64)>,
}

impl InputOptions {
    /// Applies these options to the model's `stored` input. Returns `None` if neither gives a type.
    /// The range of a numeric feature is checked only if `is_used` holds for its index.
    ///
    /// # Errors
    /// If an option is invalid for its feature, or the type cannot represent a feature's values.
    pub fn resolve(
        &self,
        stored: Option<&Input>,
        features: &[Feature],
        is_used: impl Fn(usize) -> bool,
    ) -> Result<Option<Input>, Error> {
        let Some(kind) = self.kind.or(stored.map(|input| input.kind)) else {
            self.check_no_quantization()?;
            return Ok(None);
        };
        let quantizations = self.make_quantizations(kind, stored, features)?;
        let mut mismatches = Vec::new();
        for (index, (feature, quantization)) in features.iter().zip(&quantizations).enumerate() {
            quantization.check_parameters(feature, kind)?;
            if is_used(index) || feature.categories().is_some() {
                mismatches.extend(find_mismatch(feature, quantization, kind));
            }
        }
        if !mismatches.is_empty() {
            return Err(Error::InputMismatch { input: kind, mismatches });
        }
        Ok(Some(Input::new(kind, quantizations)))
    }

    /// Rejects the options that have no meaning without an input type.
    fn check_no_quantization(&self) -> Result<(), InvalidParameter> {
        let (name, value) = match (&self.scales[..], &self.offsets[..], &self.markers[..]) {
            ([(feature, scale), ..], ..) => ("scale", format!("{feature}={scale}")),
            (_, [(feature, offset), ..], _) => ("offset", format!("{feature}={offset}")),
            (.., [(feature, marker), ..]) => ("missing_marker", format!("{feature}={marker}")),
            ([], [], []) => return Ok(()),
        };
        Err(InvalidParameter::new(name, value, "no value, because it needs an integer input")
            .with_hint(Hint::set_value("input", "i16")))
    }

    fn make_quantizations(
        &self,
        kind: InputType,
        stored: Option<&Input>,
        features: &[Feature],
    ) -> Result<Vec<AffineQuantization>, NameError> {
        let mut quantizations = match stored {
            Some(stored) if kind.integer_range().is_some() => stored.quantizations.clone(),
            _ => vec![AffineQuantization::default(); features.len()],
        };
        // A stored sentinel was chosen for the range of the stored type.
        if stored.is_some_and(|stored| stored.kind != kind) {
            for quantization in &mut quantizations {
                quantization.missing_sentinel = None;
            }
        }
        for (index, scale) in expand_names(&self.scales, features)? {
            quantizations[index].scale = Some(scale);
        }
        for (index, offset) in expand_names(&self.offsets, features)? {
            quantizations[index].offset = offset;
        }
        for (index, sentinel) in expand_names(&self.markers, features)? {
            quantizations[index].missing_sentinel = Some(sentinel);
        }
        if let Some(range) = kind.integer_range() {
            for (quantization, feature) in quantizations.iter_mut().zip(features) {
                quantization.missing_sentinel = quantization
                    .missing_sentinel
                    .or_else(|| choose_default_sentinel(feature, quantization, range));
            }
        }
        Ok(quantizations)
    }
}

/// Returns the feature index and the value of each assignment. Those of the wildcard come first, so
/// that a named feature overrides them.
fn expand_names<T: Copy>(
    entries: &[(String, T)],
    features: &[Feature],
) -> Result<Vec<(usize, T)>, NameError> {
    let mut assignments = Vec::new();
    if let Some(&(_, value)) = entries.iter().rfind(|(name, _)| name == WILDCARD) {
        let numeric = (0..features.len()).filter(|&index| features[index].categories().is_none());
        assignments.extend(numeric.map(|index| (index, value)));
    }
    let names = features.iter().map(|feature| feature.name.as_str());
    let names = std::cell::LazyCell::new(|| NameIndex::from_columns(names));
    for (name, value) in entries.iter().filter(|(name, _)| name != WILDCARD) {
        assignments.push((names.require(name, "feature")?, *value));
    }
    Ok(assignments)
}
