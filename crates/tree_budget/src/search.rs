//! Compresses several initial models through a geometric schedule of size limits, and selects one
//! result by cross-validation.

use rayon::prelude::*;
use tree_data::Dataset;
use tree_model::{Model, ParetoFrontier, ValidationResult};
use tree_train::{CrossValidator, FoldLoss, TrainTestSplit};

use crate::budget::{Budget, MeasuredModel};
use crate::compression_path::CompressionPath;
use crate::error::{Error, Infeasibility};
use crate::frontier::{BestCandidates, Candidate};
use crate::progress::{Progress, ProgressCallback};

/// The ratio of each size limit to the previous one.
const SIZE_RATIO: f64 = 0.7;
/// The number of size limits below the budget's own.
const SMALLER_SIZE_COUNT: usize = 7;
/// The number of expensive initializers that continue below the budget's own size limit.
const MAX_FINALISTS: usize = 2;
/// The additional TAO passes at the budget's own size limit, and for the final model.
const EXTRA_TAO_PASSES: usize = 2;
/// Estimates of the progress steps of one expensive initializer on one fold, and of everything else.
const STEPS_PER_EXPENSIVE_PATH: usize = 25;
const OTHER_STEPS: usize = 20;

/// Creates an initial model, which is the start of a [`CompressionPath`].
pub(crate) trait ModelInitializer: Sync {
    /// The kind that the frontier records for a result with more than one tree.
    fn ensemble_kind(&self) -> &'static str;

    /// Whether its path runs TAO on an ensemble, which dominates the time of a search.
    fn is_expensive(&self) -> bool;

    fn create_path(&self, data: &Dataset) -> Result<CompressionPath, Error>;
}

pub(crate) struct SearchResult {
    pub model: Model,
    pub validation: ValidationResult,
    pub frontier: ParetoFrontier,
}

/// The progress of one initializer through the size schedule.
struct PathState {
    initializer_index: usize,
    /// One path for each fold. Empty once the initializer is finished.
    fold_paths: Vec<CompressionPath>,
    /// The signed score of its first candidate.
    first_score: Option<f64>,
    /// The smallest size in bytes that it has reached on all folds.
    smallest_bytes: usize,
}

pub(crate) struct Search<'a, I> {
    budget: Budget,
    validator: &'a CrossValidator<'a>,
    folds: &'a [TrainTestSplit],
    initializers: &'a [I],
    progress: Progress<'a>,
    candidates: BestCandidates,
}

impl<'a, I: ModelInitializer> Search<'a, I> {
    pub fn new(
        budget: Budget,
        validator: &'a CrossValidator<'a>,
        folds: &'a [TrainTestSplit],
        initializers: &'a [I],
        callback: ProgressCallback<'a>,
    ) -> Self {
        let expensive_count =
            initializers.iter().filter(|initializer| initializer.is_expensive()).count();
        let expected_steps = STEPS_PER_EXPENSIVE_PATH * folds.len() * expensive_count + OTHER_STEPS;
        let progress = Progress::new(callback, expected_steps);
        let candidates = BestCandidates::new(validator.metric());
        Self { budget, validator, folds, initializers, progress, candidates }
    }

    pub fn run(mut self) -> Result<SearchResult, Error> {
        let smallest_bytes = self.collect_candidates()?;
        let frontier = self.candidates.take_pareto_frontier();
        let selected_index = self.select_candidate(&frontier, smallest_bytes)?;
        let selected = &frontier[selected_index];
        let MeasuredModel { model, size } = self.refit_candidate(selected)?;
        Ok(SearchResult {
            model,
            validation: selected.validation.clone(),
            frontier: ParetoFrontier {
                cpu: self.budget.cpu.name().into(),
                flash: self.budget.target_score.is_none().then_some(self.budget.max_bytes),
                bytes: size.bytes,
                comparisons: size.comparisons,
                selected_index,
                points: frontier.iter().map(Candidate::to_frontier_point).collect(),
            },
        })
    }

    /// Runs every initializer, and returns the smallest size in bytes that any of them reached.
    fn collect_candidates(&self) -> Result<usize, Error> {
        let indices = (0..self.initializers.len()).into_par_iter().with_max_len(1);
        let mut states: Vec<PathState> =
            indices.map(|index| self.start_paths(index)).collect::<Result<_, _>>()?;

        let mut finalists: Vec<&mut PathState> = states
            .iter_mut()
            .filter(|state| self.initializers[state.initializer_index].is_expensive())
            .collect();
        let get_score = |state: &PathState| state.first_score.unwrap_or(f64::MIN);
        finalists.sort_by(|left, right| get_score(right).total_cmp(&get_score(left)));
        finalists.truncate(MAX_FINALISTS);
        finalists.into_par_iter().with_max_len(1).try_for_each(|state| self.finish_paths(state))?;
        Ok(states.iter().map(|state| state.smallest_bytes).min().unwrap_or(0))
    }

    /// Compresses one initializer to the budget on every fold. An inexpensive one then also runs through
    /// the rest of the schedule.
    fn start_paths(&self, initializer_index: usize) -> Result<PathState, Error> {
        self.progress.report_step()?;
        let initializer = &self.initializers[initializer_index];
        let fold_paths = self.folds.par_iter().map(|fold| initializer.create_path(&fold.train));
        let mut state = PathState {
            initializer_index,
            fold_paths: fold_paths.collect::<Result<_, _>>()?,
            first_score: None,
            smallest_bytes: usize::MAX,
        };
        self.advance_paths(&mut state, self.budget, EXTRA_TAO_PASSES)?;
        if !initializer.is_expensive() {
            self.finish_paths(&mut state)?;
        }
        Ok(state)
    }

    /// Compresses the paths to each size limit below the budget's, and then releases their memory.
    fn finish_paths(&self, state: &mut PathState) -> Result<(), Error> {
        let mut size_limit = self.budget.max_bytes;
        for _ in 0..SMALLER_SIZE_COUNT {
            size_limit = (size_limit as f64 * SIZE_RATIO) as usize;
            self.advance_paths(state, self.budget.flash(size_limit), 0)?;
        }
        state.fold_paths.clear();
        Ok(())
    }

    /// Compresses the paths to `limit`, unless they already satisfy it, and records the candidate. If
    /// they cannot reach `limit`, the initializer is finished.
    fn advance_paths(
        &self,
        state: &mut PathState,
        limit: Budget,
        extra_passes: usize,
    ) -> Result<(), Error> {
        if state.smallest_bytes <= limit.max_bytes {
            return Ok(());
        }
        let compress_fold = |(path, fold): (&mut CompressionPath, &TrainTestSplit)| {
            let measured = path.compress_to(&limit, extra_passes, &self.progress)?;
            Ok((self.validator.evaluate_fold(&measured.model, &fold.test)?, measured))
        };
        let results = state.fold_paths.par_iter_mut().zip(self.folds).map(compress_fold);
        let (losses, models): (Vec<FoldLoss>, Vec<MeasuredModel>) =
            results.collect::<Result<_, Error>>()?;
        let largest = models.into_iter().max_by_key(|MeasuredModel { model, size }| {
            (*size, model.trees().len(), model.leaf_count())
        });
        let Some(fold_model) = largest else { return Ok(()) };
        state.smallest_bytes = state.smallest_bytes.min(fold_model.size.bytes);
        if !limit.allows(fold_model.size) {
            state.fold_paths.clear();
            return Ok(());
        }

        let initializer_index = state.initializer_index;
        let kind = match fold_model.model.trees() {
            [_] => "tree",
            _ => self.initializers[initializer_index].ensemble_kind(),
        };
        let validation = self.validator.summarize(&losses);
        let size_limit = limit.max_bytes;
        let candidate = Candidate { initializer_index, size_limit, kind, fold_model, validation };
        let score = candidate.signed_score(self.validator.metric());
        if score.is_finite() {
            state.first_score.get_or_insert(score);
            self.candidates.insert(candidate);
        }
        Ok(())
    }

    /// Returns the index in `frontier` of the smallest candidate that reaches the target score or,
    /// without a target, of the best candidate.
    fn select_candidate(
        &self,
        frontier: &[Candidate],
        smallest_bytes: usize,
    ) -> Result<usize, Infeasibility> {
        let Budget { cpu, max_bytes, target_score, .. } = self.budget;
        let metric = self.validator.metric();
        let Some(best) = frontier.last() else {
            return Err(if smallest_bytes > max_bytes {
                Infeasibility::Flash { max_bytes, cpu, smallest_bytes }
            } else {
                Infeasibility::NoScoredModel { metric }
            });
        };
        let Some(target_score) = target_score else { return Ok(frontier.len() - 1) };
        let reaches_target =
            |candidate: &Candidate| candidate.signed_score(metric) >= metric.sign() * target_score;
        frontier.iter().position(reaches_target).ok_or(Infeasibility::TargetScore {
            metric,
            target_score,
            max_bytes,
            best_score: best.validation.score,
            best_bytes: best.bytes(),
        })
    }

    /// Repeats the compression of `candidate` on all rows.
    ///
    /// That path can differ from the folds': it may choose an expensive split, and prune its most useful
    /// subtree to pay for it. So the fold's model is returned if the new one exceeds the budget, or is
    /// worse on all rows by more than one standard error.
    fn refit_candidate(&self, candidate: &Candidate) -> Result<MeasuredModel, Error> {
        let initializer = &self.initializers[candidate.initializer_index];
        let limit = self.budget.flash(candidate.size_limit);
        let mut path = initializer.create_path(self.validator.data())?;
        let refitted = path.compress_to(&limit, EXTRA_TAO_PASSES, &self.progress)?;
        let is_worse = !self.budget.allows(refitted.size)
            || self.score_on_all_rows(&refitted.model)? + candidate.validation.standard_error
                < self.score_on_all_rows(&candidate.fold_model.model)?;
        Ok(if is_worse { candidate.fold_model.clone() } else { refitted })
    }

    /// Returns the score with the sign for which higher is better.
    fn score_on_all_rows(&self, model: &Model) -> Result<f64, Error> {
        let loss = self.validator.evaluate_fold(model, self.validator.data())?;
        Ok(self.validator.metric().sign() * self.validator.summarize(&[loss]).score)
    }
}
