//! Gauss-Legendre quadrature on the interval [0, 1].

use std::f64::consts::PI;

/// Newton's method converges quadratically from the initial estimate, so this reaches `f64` precision.
const NEWTON_ITERATIONS: usize = 5;

#[derive(Clone, Copy)]
pub(crate) struct QuadraturePoint {
    pub abscissa: f64,
    pub weight: f64,
}

/// Returns the rule with `point_count` points, which is exact for degrees below `2 * point_count`.
pub(crate) fn compute_gauss_legendre_rule(point_count: usize) -> Vec<QuadraturePoint> {
    let compute_point = |index: usize| {
        // The abscissas are the roots of the Legendre polynomial, mapped from [-1, 1].
        let mut root = (PI * (index as f64 + 0.75) / (point_count as f64 + 0.5)).cos();
        let mut derivative = 0.0;
        for _ in 0..NEWTON_ITERATIONS {
            let value;
            (value, derivative) = evaluate_legendre(point_count, root);
            root -= value / derivative;
        }
        QuadraturePoint {
            abscissa: (1.0 - root) / 2.0,
            weight: 1.0 / ((1.0 - root * root) * derivative * derivative),
        }
    };
    (0..point_count).map(compute_point).collect()
}

/// Returns the value and the derivative at `x` of the Legendre polynomial, by Bonnet's recursion.
fn evaluate_legendre(degree: usize, x: f64) -> (f64, f64) {
    let mut value = 1.0;
    let mut previous = 0.0;
    for order in (1..=degree).map(|order| order as f64) {
        let next = ((2.0 * order - 1.0) * x * value - (order - 1.0) * previous) / order;
        previous = value;
        value = next;
    }
    (value, degree as f64 * (x * value - previous) / (x * x - 1.0))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rule_is_exact_below_twice_its_point_count() {
        for point_count in [4, 8, 40, 300] {
            let rule = compute_gauss_legendre_rule(point_count);
            for power in 0..2 * point_count as i32 {
                let integral: f64 =
                    rule.iter().map(|point| point.weight * point.abscissa.powi(power)).sum();
                let relative_error = integral * f64::from(power + 1) - 1.0;
                assert!(relative_error.abs() < 1e-11, "{point_count} points, t^{power}");
            }
        }
    }
}
