//! Nonnegative ridge regression with an asymmetric squared loss (expectile regression).
//!
//! Iteratively reweighted least squares handles the asymmetry. Each iteration solves the normal
//! equations with the active-set method of Lawson and Hanson.

const MAX_REWEIGHTINGS: usize = 40;
const GRADIENT_TOLERANCE: f64 = 1e-9;

/// One row of the regression.
pub struct Observation<'a> {
    /// The index and value of each nonzero feature.
    pub features: &'a [(usize, f64)],
    pub target: f64,
    /// The residual is divided by this.
    pub scale: f64,
}

/// Pulls each coefficient toward its element of `means`.
pub struct Prior<'a> {
    pub means: &'a [f64],
    /// The weight of each coefficient's squared distance from its mean. All must be positive.
    pub weights: &'a [f64],
}

pub fn predict(coefficients: &[f64], features: &[(usize, f64)]) -> f64 {
    features.iter().map(|&(index, value)| coefficients[index] * value).sum()
}

/// Returns the coefficients >= 0 that minimize the loss, in which a squared residual has the weight
/// `underestimate_weight` if the prediction is below the target, and otherwise 1.
pub fn fit(observations: &[Observation], prior: &Prior, underestimate_weight: f64) -> Vec<f64> {
    let mut equations = NormalEquations::from_prior(prior);
    for observation in observations {
        equations.add(observation, 1.0);
    }
    let mut coefficients = vec![0.0; prior.means.len()];
    let mut weights = vec![1.0; observations.len()];
    for _ in 0..MAX_REWEIGHTINGS {
        equations.solve_nonnegative(&mut coefficients);
        let mut has_converged = true;
        for (observation, weight) in observations.iter().zip(&mut weights) {
            let is_underestimate =
                predict(&coefficients, observation.features) < observation.target;
            let new_weight = if is_underestimate { underestimate_weight } else { 1.0 };
            if new_weight != *weight {
                equations.add(observation, new_weight - *weight);
                *weight = new_weight;
                has_converged = false;
            }
        }
        if has_converged {
            break;
        }
    }
    coefficients
}

/// The system `gram * coefficients = moments`.
struct NormalEquations {
    gram: Vec<Vec<f64>>,
    moments: Vec<f64>,
}

impl NormalEquations {
    fn from_prior(prior: &Prior) -> Self {
        let mut gram = vec![vec![0.0; prior.means.len()]; prior.means.len()];
        for (index, row) in gram.iter_mut().enumerate() {
            row[index] = prior.weights[index];
        }
        let moments = prior.means.iter().zip(prior.weights).map(|(mean, weight)| mean * weight);
        Self { gram, moments: moments.collect() }
    }

    fn add(&mut self, observation: &Observation, weight: f64) {
        let weight = weight / (observation.scale * observation.scale);
        for &(row, row_value) in observation.features {
            self.moments[row] += weight * row_value * observation.target;
            for &(column, column_value) in observation.features {
                self.gram[row][column] += weight * row_value * column_value;
            }
        }
    }

    /// Updates `coefficients`, which must be >= 0, to the solution under that constraint.
    fn solve_nonnegative(&self, coefficients: &mut [f64]) {
        let count = coefficients.len();
        let mut free_indices: Vec<usize> =
            (0..count).filter(|&index| coefficients[index] > 0.0).collect();
        for _ in 0..10 * count {
            let solution = self.solve_subsystem(&free_indices);
            // Moves toward the solution until a coefficient reaches 0, which is then fixed there.
            let blocking = (free_indices.iter().zip(&solution).enumerate())
                .filter(|&(_, (_, &value))| value < 0.0)
                .map(|(position, (&index, value))| {
                    (position, coefficients[index] / (coefficients[index] - value))
                })
                .min_by(|first, second| first.1.total_cmp(&second.1));
            let step = blocking.map_or(1.0, |(_, step)| step);
            for (&index, value) in free_indices.iter().zip(solution) {
                coefficients[index] += step * (value - coefficients[index]);
            }
            if let Some((position, _)) = blocking {
                coefficients[free_indices.remove(position)] = 0.0;
                continue;
            }
            let steepest = (0..count)
                .filter(|index| !free_indices.contains(index))
                .map(|index| (index, self.compute_descent(index, coefficients)))
                .max_by(|first, second| first.1.total_cmp(&second.1));
            match steepest {
                Some((index, descent)) if descent > GRADIENT_TOLERANCE => free_indices.push(index),
                _ => return,
            }
        }
    }

    /// Returns the negative gradient of the loss for one coefficient, normalized by its curvature.
    fn compute_descent(&self, index: usize, coefficients: &[f64]) -> f64 {
        let fitted: f64 =
            self.gram[index].iter().zip(coefficients).map(|(entry, value)| entry * value).sum();
        (self.moments[index] - fitted) / self.gram[index][index].sqrt()
    }

    /// Solves for the coefficients at `indices`, with all others 0, by Gaussian elimination. The
    /// matrix is positive definite, so no pivoting is needed.
    fn solve_subsystem(&self, indices: &[usize]) -> Vec<f64> {
        let size = indices.len();
        let make_row = |&row: &usize| {
            indices
                .iter()
                .map(|&column| self.gram[row][column])
                .chain([self.moments[row]])
                .collect()
        };
        let mut rows: Vec<Vec<f64>> = indices.iter().map(make_row).collect();
        for pivot in 0..size {
            let (upper_rows, lower_rows) = rows.split_at_mut(pivot + 1);
            let pivot_row = &upper_rows[pivot][pivot..];
            for row in lower_rows {
                let factor = row[pivot] / pivot_row[0];
                row[pivot..]
                    .iter_mut()
                    .zip(pivot_row)
                    .for_each(|(entry, above)| *entry -= factor * above);
            }
        }
        let mut solution = vec![0.0; size];
        for (index, row) in rows.iter().enumerate().rev() {
            let known: f64 = (index + 1..size).map(|column| row[column] * solution[column]).sum();
            solution[index] = (row[size] - known) / row[index];
        }
        solution
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WEAK_PRIOR: Prior = Prior { means: &[0.0; 2], weights: &[1e-12; 2] };

    /// Fits an intercept and a slope to `targets` at x = 0, 1, 2 and so on.
    fn fit_line(targets: &[f64], underestimate_weight: f64) -> Vec<f64> {
        let features: Vec<_> = (0..targets.len()).map(|x| [(0, 1.0), (1, x as f64)]).collect();
        let observations: Vec<Observation> = (features.iter().zip(targets))
            .map(|(features, &target)| Observation { features, target, scale: 1.0 })
            .collect();
        let coefficients = fit(&observations, &WEAK_PRIOR, underestimate_weight);
        coefficients.iter().map(|coefficient| (coefficient * 1e4).round() / 1e4).collect()
    }

    #[test]
    fn exact_line_is_recovered() {
        assert_eq!(fit_line(&[3.0, 5.0, 7.0], 1.0), [3.0, 2.0]);
    }

    #[test]
    fn negative_slope_is_clamped_to_zero() {
        assert_eq!(fit_line(&[7.0, 5.0, 3.0], 1.0), [5.0, 0.0]);
    }

    #[test]
    fn asymmetric_loss_gives_the_expectile() {
        // 9 * (10 - x) = x - 0
        assert_eq!(fit_line(&[10.0, 0.0], 9.0), [9.0, 0.0]);
    }
}
