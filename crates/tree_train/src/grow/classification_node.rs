//! The class distribution of a node, and the selection of the fastest criterion for it.

use super::training_tree::OutputValue;
use crate::Error;
use crate::buffer_pool::ensure_len;
use crate::simd::run_vectorized;
use crate::split_search::criterion::{
    ChildConstraints, ClassCounts, Entropy, Gini, Impurity, IntegerWeights, MulticlassCriterion,
    OutputStats, OutputSums, UnitWeights, VarianceCriterion, WeightedCriterion, WeightedImpurity,
    WeightedRow,
};
use crate::split_search::{BestSplit, SplitSearch};
use crate::storage::NodeSamples;

/// Up to this many classes, one SIMD pass per class is faster than incrementing counters in memory,
/// which stalls on consecutive rows of one class.
const MAX_CLASSES_FOR_SIMD_PASSES: usize = 8;
const MIN_ROWS_FOR_SIMD_PASSES: usize = 32;

pub(super) enum ClassImpurity {
    Gini,
    Entropy(Entropy),
}

/// The statistics of the most recently evaluated node, and the buffers for its criterion.
#[derive(Default)]
pub(super) struct ClassificationNode {
    /// The classes that occur in the node, in ascending order. A *local class* is an index into it.
    classes: Vec<u32>,
    /// The weight of each local class.
    class_weights: Vec<i64>,
    total_weight: i64,
    /// Scratch space with an element for every class of the dataset. It is all 0 between calls.
    class_table: Vec<i64>,
    /// The local class of each row.
    local_classes: Vec<u16>,
    narrow_class_weights: Vec<u32>,
    deviations: Vec<i64>,
    weighted_rows: Vec<WeightedRow>,
    outputs: Vec<OutputStats>,
}

impl ClassificationNode {
    /// Computes the class distribution of `samples`, and returns their impurity times their weight.
    pub fn compute_stats(
        &mut self,
        samples: &NodeSamples,
        class_count: usize,
        impurity: &ClassImpurity,
    ) -> f64 {
        let table = ensure_len(&mut self.class_table, class_count);
        sum_weights_by_class(samples, table);
        self.total_weight = samples.total_weight;
        self.classes.clear();
        if class_count <= 4 * samples.row_count() {
            self.classes.extend((0..class_count as u32).filter(|&class| table[class as usize] > 0));
        } else {
            self.classes.extend(samples.labels.iter().map(|&label| to_class_index(label) as u32));
            self.classes.sort_unstable();
            self.classes.dedup();
        }
        let take_weight = |&class: &u32| std::mem::take(&mut table[class as usize]);
        self.class_weights.clear();
        self.class_weights.extend(self.classes.iter().map(take_weight));

        let class_weights = self.class_weights.iter().copied();
        match impurity {
            ClassImpurity::Entropy(entropy) => {
                entropy.compute_weighted_entropy(self.total_weight, class_weights)
            }
            ClassImpurity::Gini => {
                let compute_term =
                    |weight: i64| weight as f64 * (self.total_weight - weight) as f64;
                class_weights.map(compute_term).sum::<f64>() / self.total_weight as f64
            }
        }
    }

    pub fn class_probabilities(&self) -> impl Iterator<Item = OutputValue> {
        self.classes.iter().zip(&self.class_weights).map(|(&output, &weight)| OutputValue {
            output,
            value: weight as f64 / self.total_weight as f64,
        })
    }

    /// Returns the probability of class 1, to which monotonic constraints apply.
    pub fn positive_probability(&self) -> f64 {
        let positive = self.class_probabilities().take(2).find(|class| class.output == 1);
        positive.map_or(0.0, |class| class.value)
    }

    /// Runs `search` on the node. Without `constraints`, the weights must be small integers.
    pub fn search(
        &mut self,
        samples: &NodeSamples,
        impurity: &ClassImpurity,
        constraints: Option<ChildConstraints>,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        match (constraints, &*samples.weights) {
            (Some(constraints), _) => self.search_weighted(samples, impurity, constraints, search),
            (None, []) => self.search_integer_weighted(samples, impurity, UnitWeights, search),
            (None, weights) => self.search_integer_weighted(samples, impurity, weights, search),
        }
    }

    fn assign_local_classes(&mut self, samples: &NodeSamples) {
        for (&class, local_class) in self.classes.iter().zip(0..) {
            self.class_table[class as usize] = local_class;
        }
        let get_local_class = |&label: &f64| self.class_table[to_class_index(label)] as u16;
        self.local_classes.clear();
        self.local_classes.extend(samples.labels.iter().map(get_local_class));
        for &class in &self.classes {
            self.class_table[class as usize] = 0;
        }
    }

    fn search_integer_weighted(
        &mut self,
        samples: &NodeSamples,
        impurity: &ClassImpurity,
        weights: impl IntegerWeights,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        match (impurity, &self.class_weights[..]) {
            (ClassImpurity::Gini, &[_, positive_weight]) => {
                search.run(&VarianceCriterion::for_binary_gini(
                    samples,
                    self.classes[1].into(),
                    positive_weight,
                    weights,
                    &mut self.deviations,
                ))
            }
            (ClassImpurity::Gini, _) => self.search_multiclass(samples, &Gini, weights, search),
            (ClassImpurity::Entropy(entropy), _) => {
                self.search_multiclass(samples, entropy, weights, search)
            }
        }
    }

    fn search_multiclass(
        &mut self,
        samples: &NodeSamples,
        impurity: &impl Impurity,
        weights: impl IntegerWeights,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        self.assign_local_classes(samples);
        self.narrow_class_weights.clear();
        self.narrow_class_weights.extend(self.class_weights.iter().map(|&weight| weight as u32));
        match self.classes.len() {
            ..=8 => self.run_multiclass::<[u32; 8]>(impurity, weights, search),
            9..=16 => self.run_multiclass::<[u32; 16]>(impurity, weights, search),
            17..=32 => self.run_multiclass::<[u32; 32]>(impurity, weights, search),
            _ => self.run_multiclass::<Vec<u32>>(impurity, weights, search),
        }
    }

    #[inline]
    fn run_multiclass<C: ClassCounts>(
        &self,
        impurity: &impl Impurity,
        weights: impl IntegerWeights,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        let classes = &self.local_classes;
        let class_weights = &self.narrow_class_weights;
        search.run(&MulticlassCriterion::<_, C, _>::new(impurity, classes, weights, class_weights))
    }

    fn search_weighted(
        &mut self,
        samples: &NodeSamples,
        impurity: &ClassImpurity,
        constraints: ChildConstraints,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        self.assign_local_classes(samples);
        // Two classes need only one output, whose squared error is half their Gini impurity.
        let is_binary = self.classes.len() == 2;
        let impurity = match impurity {
            ClassImpurity::Entropy(entropy) => WeightedImpurity::Entropy(entropy),
            ClassImpurity::Gini if is_binary => WeightedImpurity::Squared { impurity_unit: 2.0 },
            ClassImpurity::Gini => WeightedImpurity::Squared { impurity_unit: 1.0 },
        };
        let rows = self.local_classes.iter().zip(samples.iter());
        self.weighted_rows.clear();
        self.weighted_rows.extend(rows.map(|(&class, (_, weight))| WeightedRow {
            weighted_value: if is_binary { weight * i64::from(class) } else { weight },
            weight,
            group: class.into(),
        }));
        match self.classes.len() {
            2 => self.run_weighted::<[i64; 1]>(1, impurity, constraints, search),
            count @ ..=8 => self.run_weighted::<[i64; 8]>(count, impurity, constraints, search),
            count @ 9..=16 => self.run_weighted::<[i64; 16]>(count, impurity, constraints, search),
            count => self.run_weighted::<Vec<i64>>(count, impurity, constraints, search),
        }
    }

    fn run_weighted<S: OutputSums>(
        &mut self,
        output_count: usize,
        impurity: WeightedImpurity,
        constraints: ChildConstraints,
        search: impl SplitSearch,
    ) -> Result<Option<BestSplit>, Error> {
        let rows = &self.weighted_rows;
        let outputs = &mut self.outputs;
        search.run(&WeightedCriterion::<S>::new(rows, output_count, impurity, constraints, outputs))
    }
}

/// Writes the weight of each class to `totals`, which must be all 0.
#[inline]
fn sum_weights_by_class(samples: &NodeSamples, totals: &mut [i64]) {
    let uses_simd = totals.len() == 2
        || (totals.len() <= MAX_CLASSES_FOR_SIMD_PASSES
            && samples.row_count() >= MIN_ROWS_FOR_SIMD_PASSES);
    if !uses_simd {
        return samples.iter().for_each(|(label, weight)| totals[to_class_index(label)] += weight);
    }
    let labels = &*samples.labels;
    let weights = &*samples.weights;
    run_vectorized(
        labels.len(),
        #[inline(always)]
        || {
            for (total, class) in totals.iter_mut().zip(0..).skip(1) {
                let indicators = labels.iter().map(|&label| i64::from(label == f64::from(class)));
                *total = if weights.is_empty() {
                    indicators.sum()
                } else {
                    indicators.zip(weights).map(|(indicator, weight)| weight & -indicator).sum()
                };
            }
        },
    );
    totals[0] = samples.total_weight - totals[1..].iter().sum::<i64>();
}

/// Adding 2^52 moves the integer into the low mantissa bits, in fewer instructions than a cast.
#[inline]
fn to_class_index(label: f64) -> usize {
    (label + (1_u64 << 52) as f64).to_bits() as u32 as usize
}
