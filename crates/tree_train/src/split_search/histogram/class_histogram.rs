//! Histograms of class counts. Unlike the statistics of a criterion, which are rescaled in each
//! node, counts mean the same in every node, so they support histogram subtraction.

use crate::split_search::criterion::SplitCriterion;

/// The shape of a class histogram, whose counts are indexed by feature, then class, then bin.
pub(crate) struct ClassHistogramLayout {
    /// The features that are counted, in ascending order. Their ranks fit in a byte.
    pub features: Vec<u32>,
    pub class_count: usize,
}

impl ClassHistogramLayout {
    pub const BIN_COUNT: usize = 256;
    /// Converting counts to the statistics of a criterion takes time quadratic in the class count.
    pub const MAX_CLASSES: usize = 16;

    /// Returns the number of counts for each feature.
    pub fn feature_len(&self) -> usize {
        self.class_count * Self::BIN_COUNT
    }

    pub fn histogram_len(&self) -> usize {
        self.features.len() * self.feature_len()
    }

    /// Returns the size of a node whose histogram takes a quarter of the memory of its bin indices.
    pub fn min_node_rows(&self) -> usize {
        4 * size_of::<u32>() * self.feature_len()
    }
}

/// The class counts of a node in which a row's weight depends only on its class.
pub(crate) struct ClassHistogram<'a> {
    layout: &'a ClassHistogramLayout,
    counts: &'a [u32],
    /// For each class, one row of the node that has it. All rows of a class have the same
    /// statistics.
    representative_rows: Vec<Option<usize>>,
}

impl<'a> ClassHistogram<'a> {
    pub fn new(layout: &'a ClassHistogramLayout, counts: &'a [u32], labels: &[f64]) -> Self {
        let find_row = |(bins, class): (&[u32], u8)| {
            let is_present = bins.iter().any(|&count| count > 0);
            is_present.then(|| labels.iter().position(|&label| label == f64::from(class)))?
        };
        let first_feature = counts[..layout.feature_len()].chunks(ClassHistogramLayout::BIN_COUNT);
        Self { layout, counts, representative_rows: first_feature.zip(0..).map(find_row).collect() }
    }

    pub fn contains(&self, feature: u32) -> bool {
        self.layout.features.binary_search(&feature).is_ok()
    }

    /// Converts the counts of `feature`, which must be counted, and adds them to `histogram`.
    pub fn add_to_criterion_histogram<C: SplitCriterion>(
        &self,
        feature: u32,
        criterion: &C,
        histogram: &mut [C::Stats],
    ) {
        let index = self.layout.features.partition_point(|&counted| counted < feature);
        let counts = &self.counts[index * self.layout.feature_len()..];
        let classes = counts.chunks(ClassHistogramLayout::BIN_COUNT).zip(&self.representative_rows);
        for (class_counts, row) in classes {
            let Some(row) = *row else { continue };
            let mut row_stats = criterion.empty_stats();
            criterion.add_row(&mut row_stats, row);
            for (bin, &count) in histogram.iter_mut().zip(class_counts) {
                criterion.add_scaled(bin, &row_stats, count.into());
            }
        }
    }
}
