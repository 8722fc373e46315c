//! The scales of a regression's targets, measured so that outliers do not hide the others.

const SAMPLE_SIZE: usize = 1024;
/// The spread is that of the densest such fraction of the distinct targets.
const WINDOWS_PER_SAMPLE: usize = 32;
const MIN_WINDOW_LENGTH: usize = 8;
/// Past this ratio, an f32 as large as the largest target resolves the spread in under 256 steps.
const MAX_NARROW_RATIO: f64 = 65_536.0;

#[derive(Clone, Copy)]
pub(crate) struct TargetRange {
    /// The width that the targets would have if all were as dense as the densest; 0 if all are equal.
    pub spread: f64,
    max_magnitude: f64,
}

impl TargetRange {
    pub fn measure(targets: &[f64]) -> Self {
        let mut sample: Vec<f64> =
            sample_indices(targets.len(), SAMPLE_SIZE).map(|row| targets[row]).collect();
        sample.sort_unstable_by(f64::total_cmp);
        sample.dedup();
        let gap_count = sample.len() - 1;
        let window =
            (gap_count / WINDOWS_PER_SAMPLE).max(MIN_WINDOW_LENGTH).min(gap_count / 2).max(1);
        let widths = sample.iter().zip(sample.iter().skip(window)).map(|(low, high)| high - low);
        Self {
            spread: widths.reduce(f64::min).unwrap_or(0.0) * gap_count as f64 / window as f64,
            max_magnitude: targets.iter().fold(0.0, |max, target| target.abs().max(max)),
        }
    }

    /// Whether some targets are so large that f32 sums or a total loss would lose the others.
    pub fn is_wide(self) -> bool {
        self.spread > 0.0 && self.max_magnitude > MAX_NARROW_RATIO * self.spread
    }
}

/// Returns up to `sample_size` distinct indices below `length`. A prime stride follows no period of the data.
pub(crate) fn sample_indices(
    length: usize,
    sample_size: usize,
) -> impl ExactSizeIterator<Item = usize> {
    (0..sample_size.min(length))
        .map(move |index| (index as u64 * 2_654_435_761 % length as u64) as usize)
}
