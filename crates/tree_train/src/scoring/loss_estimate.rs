//! The weighted mean of held-out losses, with its standard error.

/// The sums over some rows that give their weighted mean loss and its variance.
#[derive(Clone, Copy, Default)]
pub(crate) struct LossSums {
    /// Σ w
    weight: f64,
    /// Σ w × loss
    weighted_loss: f64,
    /// Σ w²
    squared_weight: f64,
    /// Σ w² × loss
    cross_product: f64,
    /// Σ w² × loss²
    squared_weighted_loss: f64,
}

impl LossSums {
    /// The sums of one row, or of one fold if the metric is not a mean over rows. NaN is ignored.
    #[inline]
    pub fn from_loss(loss: f64, weight: f64) -> Self {
        if loss.is_nan() {
            return Self::default();
        }
        let weighted_loss = weight * loss;
        Self {
            weight,
            weighted_loss,
            squared_weight: weight * weight,
            cross_product: weight * weighted_loss,
            squared_weighted_loss: weighted_loss * weighted_loss,
        }
    }

    #[inline]
    fn add_scaled(&mut self, other: Self, factor: f64) {
        self.weight += factor * other.weight;
        self.weighted_loss += factor * other.weighted_loss;
        self.squared_weight += factor * other.squared_weight;
        self.cross_product += factor * other.cross_product;
        self.squared_weighted_loss += factor * other.squared_weighted_loss;
    }
}

impl std::ops::AddAssign for LossSums {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        self.add_scaled(other, 1.0);
    }
}

impl std::ops::SubAssign for LossSums {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        self.add_scaled(other, -1.0);
    }
}

impl std::iter::Sum for LossSums {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(items: I) -> Self {
        let mut total = Self::default();
        items.for_each(|item| total += item);
        total
    }
}

/// A mean held-out loss. Lower is better, whatever the metric.
#[derive(Clone, Copy)]
pub(crate) struct LossEstimate {
    pub loss: f64,
    pub standard_error: f64,
}

impl LossEstimate {
    /// Pools the sums of `folds`. Unless the rows are independent, each fold is one cluster of a
    /// cluster-robust standard error. The loss is NaN if no fold has one.
    pub fn new(folds: impl Iterator<Item = LossSums> + Clone, are_rows_independent: bool) -> Self {
        let total: LossSums = folds.clone().sum();
        let loss = total.weighted_loss / total.weight;
        let fold_count = folds.clone().count() as f64;
        let variance = if are_rows_independent || fold_count < 2.0 {
            total.squared_weighted_loss - 2.0 * loss * total.cross_product
                + loss * loss * total.squared_weight
        } else {
            let residuals = folds.map(|fold| fold.weighted_loss - loss * fold.weight);
            residuals.map(|residual| residual * residual).sum::<f64>() * fold_count
                / (fold_count - 1.0)
        };
        Self { loss, standard_error: variance.max(0.0).sqrt() / total.weight }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sum_losses(losses: &[f64]) -> LossSums {
        losses.iter().map(|&loss| LossSums::from_loss(loss, 1.0)).sum()
    }

    #[test]
    fn independent_rows_give_binomial_standard_error() {
        let folds = [sum_losses(&[1.0, 0.0, 0.0, f64::NAN]), sum_losses(&[0.0])];
        let estimate = LossEstimate::new(folds.into_iter(), true);
        assert_eq!(estimate.loss, 0.25);
        assert!((estimate.standard_error - (0.25_f64 * 0.75 / 4.0).sqrt()).abs() < 1e-15);
    }

    #[test]
    fn dependent_rows_give_standard_error_of_fold_means() {
        let folds = [1.0, 2.0, 6.0].map(|loss| sum_losses(&[loss; 10]));
        let estimate = LossEstimate::new(folds.into_iter(), false);
        // The sample variance of 1, 2 and 6 is 7.
        assert_eq!(estimate.loss, 3.0);
        assert!((estimate.standard_error - (7.0_f64 / 3.0).sqrt()).abs() < 1e-15);
    }
}
