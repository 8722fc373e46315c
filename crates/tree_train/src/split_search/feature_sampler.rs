//! Sampling of features without replacement, for `max_features` and `features_per_tree`.

use crate::random::{PartialShuffle, Random};

/// Draws features in a random order. It is reusable, and a sample costs time only for the features
/// that are drawn.
#[derive(Default)]
pub(crate) struct FeatureSampler(PartialShuffle);

/// An iterator over a random permutation of the features.
pub(crate) struct FeatureDraws<'a> {
    shuffle: &'a mut PartialShuffle,
    remaining_count: usize,
    /// The generator of the draws, which extra trees also use for their thresholds.
    pub random: Random,
}

impl FeatureSampler {
    /// Starts a permutation of `0..feature_count` that depends only on `seed`.
    #[inline]
    pub fn draw_features(&mut self, feature_count: usize, seed: u64) -> FeatureDraws<'_> {
        self.0.reset(feature_count);
        FeatureDraws {
            shuffle: &mut self.0,
            remaining_count: feature_count,
            random: Random::new(seed),
        }
    }
}

impl FeatureDraws<'_> {
    /// Returns a mask of the first `sample_size` drawn features for which `is_allowed` is true.
    pub fn into_mask(self, sample_size: usize, is_allowed: impl Fn(usize) -> bool) -> Vec<bool> {
        let mut mask = vec![false; self.remaining_count];
        let allowed = self.map(|feature| feature as usize).filter(|&feature| is_allowed(feature));
        allowed.take(sample_size).for_each(|feature| mask[feature] = true);
        mask
    }
}

impl Iterator for FeatureDraws<'_> {
    type Item = u32;

    #[inline]
    fn next(&mut self) -> Option<u32> {
        self.remaining_count = self.remaining_count.checked_sub(1)?;
        Some(self.shuffle.draw(&mut self.random))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn draws_are_a_permutation_that_depends_only_on_the_seed() {
        let mut sampler = FeatureSampler::default();
        let mut expected: Vec<u32> = sampler.draw_features(20, 7).collect();
        assert_eq!(sampler.draw_features(20, 8).take(5).count(), 5);
        assert_eq!(sampler.draw_features(20, 7).collect::<Vec<_>>(), expected);
        expected.sort_unstable();
        assert!(expected.into_iter().eq(0..20));
    }

    #[test]
    fn mask_has_the_requested_number_of_allowed_features() {
        let mut sampler = FeatureSampler::default();
        for (sample_size, expected_count) in [(3, 3), (15, 10)] {
            let mask = sampler.draw_features(20, 7).into_mask(sample_size, |index| index >= 10);
            assert!(!mask[..10].contains(&true));
            assert_eq!(mask.iter().filter(|&&is_set| is_set).count(), expected_count);
        }
    }

    #[test]
    fn every_feature_is_equally_likely_at_every_position() {
        let mut sampler = FeatureSampler::default();
        let mut counts = [[0; 5]; 5];
        for seed in (0..5000).map(|index| Random::derive_seed(0, index)) {
            for (position, feature) in sampler.draw_features(5, seed).enumerate() {
                counts[position][feature as usize] += 1;
            }
        }
        // Each count has the mean 1000 and the standard deviation 28.
        assert!(
            counts.as_flattened().iter().all(|count| (880..1120).contains(count)),
            "{counts:?}"
        );
    }
}
