//! Assigns a sequence of lists to a sequence of features, in order, with the best total score.
//!
//! This is sequence alignment by dynamic programming, with a forward and a backward pass.

/// The total of an assignment that is impossible. Sums of two do not overflow.
const INFEASIBLE: i64 = i64::MIN / 4;

/// A feature that a list may belong to.
pub(super) struct Candidate {
    pub feature_index: usize,
    /// How far the best assignment that has this pair is below the best of all.
    pub score_loss: i64,
}

/// Returns the candidates of each list, or `None` if the lists cannot all be assigned. `score_pair`
/// takes a list's index and a feature's, and gives `None` if they do not fit.
///
/// Time and memory are proportional to `list_count` times the number of features that get no list.
pub(super) fn align(
    list_count: usize,
    feature_count: usize,
    score_pair: impl Fn(usize, usize) -> Option<i64>,
) -> Option<Vec<Vec<Candidate>>> {
    // List `i` can only belong to feature `i + offset`, and offsets never decrease from list to
    // list.
    let offset_count = feature_count.checked_sub(list_count)? + 1;
    let add_pair = |total: i64, list_index: usize, offset: usize| {
        let score = score_pair(list_index, list_index + offset).filter(|_| total != INFEASIBLE);
        score.map_or(INFEASIBLE, |score| total + score)
    };

    // The best total of the lists up to each one, with that one at each offset.
    let mut prefix_totals = vec![vec![0; offset_count]];
    for list_index in 0..list_count {
        let mut best = INFEASIBLE;
        let totals = prefix_totals[list_index].iter().enumerate().map(|(offset, &previous)| {
            best = best.max(previous);
            add_pair(best, list_index, offset)
        });
        prefix_totals.push(totals.collect());
    }
    let best_total = *prefix_totals[list_count].iter().max().filter(|&&best| best != INFEASIBLE)?;

    // The best total of the later lists, with all of them at or after each offset.
    let mut suffix_totals = vec![0; offset_count];
    let mut candidates = Vec::new();
    for list_index in (0..list_count).rev() {
        let mut best = INFEASIBLE;
        let mut list_candidates = Vec::new();
        for offset in (0..offset_count).rev() {
            let prefix = prefix_totals[list_index + 1][offset];
            let suffix = suffix_totals[offset];
            if prefix != INFEASIBLE && suffix != INFEASIBLE {
                let score_loss = best_total - prefix - suffix;
                list_candidates.push(Candidate { feature_index: list_index + offset, score_loss });
            }
            best = best.max(add_pair(suffix, list_index, offset));
            suffix_totals[offset] = best;
        }
        list_candidates.reverse();
        candidates.push(list_candidates);
    }
    candidates.reverse();
    Some(candidates)
}

#[test]
fn score_losses_match_exhaustive_search() {
    const FEATURE_COUNT: usize = 6;
    for seed in 0..200_usize {
        let score_pair = |list_index: usize, feature_index: usize| {
            let hash = (seed * 31 + list_index * 7 + feature_index).pow(3) % 101;
            (!hash.is_multiple_of(3)).then_some(hash as i64 % 5 - 2)
        };
        let mut best_totals = [[None; FEATURE_COUNT]; 3];
        for mask in (0..1_u32 << FEATURE_COUNT).filter(|mask| mask.count_ones() == 3) {
            let pairs = (0..FEATURE_COUNT).filter(|index| mask >> index & 1 == 1).enumerate();
            let total: Option<i64> =
                pairs.clone().map(|(list, feature)| score_pair(list, feature)).sum();
            for (list, feature) in pairs {
                best_totals[list][feature] = best_totals[list][feature].max(total);
            }
        }
        let best_total = best_totals[0].iter().max().copied().flatten();
        let mut actual_totals = [[None; FEATURE_COUNT]; 3];
        for (list, candidates) in align(3, FEATURE_COUNT, score_pair).iter().flatten().enumerate() {
            for candidate in candidates {
                actual_totals[list][candidate.feature_index] =
                    Some(best_total.unwrap() - candidate.score_loss);
            }
        }
        assert_eq!(actual_totals, best_totals, "seed {seed}");
    }
}
