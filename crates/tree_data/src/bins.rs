//! Quantile binning of sorted values, which the reader and the trainer share.

/// The rows that have one distinct value.
#[derive(Clone, Copy)]
pub struct Run {
    /// The caller's identifier for the value.
    pub rank: u32,
    /// The number of rows with the value.
    pub row_count: u32,
}

/// Groups ascending `runs` into at most `max_bins` bins of about equal frequency.
///
/// A frequent value, which has more than `1 / max_bins` of the rows, gets a bin of its own if there
/// are enough bins. The other values are divided evenly among the remaining bins.
pub fn split_into_bins(mut runs: &[Run], max_bins: usize) -> impl Iterator<Item = &[Run]> {
    let get_row_count = |run: &Run| u64::from(run.row_count);
    let total_row_count: u64 = runs.iter().map(get_row_count).sum();
    let is_frequent = move |run: &Run| get_row_count(run) > total_row_count / max_bins as u64;
    // These three counts cover only the runs and the bins that are not yet returned.
    let mut frequent_run_count = runs.iter().filter(|run| is_frequent(run)).count();
    let mut other_row_count: u64 =
        runs.iter().filter(|run| !is_frequent(run)).map(get_row_count).sum();
    let mut bin_count = max_bins;
    std::iter::from_fn(move || {
        let mut run_count = 1;
        if is_frequent(runs.first()?) {
            frequent_run_count -= 1;
        } else {
            let other_bin_count = bin_count.saturating_sub(frequent_run_count).max(1);
            let target_row_count = other_row_count / other_bin_count as u64;
            let mut row_count = get_row_count(&runs[0]);
            while row_count < target_row_count
                && runs.len() - run_count >= bin_count
                && runs.get(run_count).is_some_and(|run| !is_frequent(run))
            {
                row_count += get_row_count(&runs[run_count]);
                run_count += 1;
            }
            other_row_count -= row_count;
        }
        bin_count -= 1;
        runs.split_off(..if bin_count == 0 { runs.len() } else { run_count })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count_bin_rows(row_counts: &[u32], max_bins: usize) -> Vec<u32> {
        let make_run = |(&row_count, rank)| Run { rank, row_count };
        let runs: Vec<Run> = row_counts.iter().zip(0..).map(make_run).collect();
        let bins = split_into_bins(&runs, max_bins);
        bins.map(|bin| bin.iter().map(|run| run.row_count).sum()).collect()
    }

    #[test]
    fn bins_have_equal_frequency() {
        assert_eq!(count_bin_rows(&[1; 12], 4), [3; 4]);
        assert_eq!(count_bin_rows(&[5, 1, 2], 4), [5, 1, 2]);
    }

    #[test]
    fn frequent_value_gets_its_own_bin() {
        assert_eq!(count_bin_rows(&[1, 1, 100, 1, 1, 1, 1], 4), [2, 100, 2, 2]);
    }
}
