//! Least squares for the exponents in `risk ≈ c·tᵃ·dᵇ·Lᶜ`.

use libm::log;
use serde::Serialize;

/// In the order of preference, where the designs cannot tell them all apart.
const SIZES: [&str; 3] = ["t", "d", "L"];
/// A size that the others give to within this share, as along a path with `n` rounded, has no exponent of its own.
const LEAST_VARIATION: f64 = 1e-3;

/// One design's risks, all positive.
pub(super) struct Observation {
    /// Those of `SIZES`.
    pub(super) sizes: [f64; 3],
    pub(super) risk: f64,
    pub(super) mcse: f64,
    pub(super) predicted: Option<f64>,
    pub(super) rho: f64,
}

/// The exponent of one size, in three fits to the same designs.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Exponent {
    /// `t`, `d` or `L`.
    pub of: &'static str,
    /// In the fit to the measured raw MSE.
    pub measured: f64,
    /// The larger of its standard errors from the residuals and from the Monte Carlo errors.
    pub se: f64,
    /// In the fit to the exact predictions, if every design has one.
    pub predicted: Option<f64>,
    /// In the fit to `ρ`.
    pub rho: f64,
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// What a constant and some independent columns leave of `values`, by Gram and Schmidt's method.
fn residual<'a>(values: &[f64], columns: impl Iterator<Item = &'a [f64]>) -> Vec<f64> {
    let mut basis = vec![vec![1.0; values.len()]];
    let remainder = |column: &[f64], basis: &[Vec<f64>]| {
        let mut rest = column.to_vec();
        for axis in basis {
            let share = dot(&rest, axis) / dot(axis, axis);
            rest.iter_mut().zip(axis).for_each(|(rest, axis)| *rest -= share * axis);
        }
        rest
    };
    for column in columns {
        basis.push(remainder(column, &basis));
    }
    remainder(values, &basis)
}

/// The exponents that the designs tell apart.
pub(super) fn fit(designs: &[Observation]) -> Vec<Exponent> {
    let count = designs.len() as f64;
    let (mut names, mut columns) = (Vec::new(), Vec::<Vec<f64>>::new());
    for (index, name) in SIZES.into_iter().enumerate() {
        let column: Vec<_> = designs.iter().map(|design| log(design.sizes[index])).collect();
        let own = residual(&column, columns.iter().map(Vec::as_slice));
        if dot(&own, &own) > count * LEAST_VARIATION * LEAST_VARIATION {
            names.push(name);
            columns.push(column);
        }
    }
    let measured: Vec<_> = designs.iter().map(|design| log(design.risk)).collect();
    let rho: Vec<_> = designs.iter().map(|design| log(design.rho)).collect();
    let predicted: Option<Vec<_>> = designs.iter().map(|design| design.predicted.map(log)).collect();
    let misfit = residual(&measured, columns.iter().map(Vec::as_slice));
    let freedom = count - 1.0 - columns.len() as f64;
    let scatter = if freedom > 0.0 { dot(&misfit, &misfit) / freedom } else { 0.0 };

    // By the Frisch–Waugh theorem, a coefficient is the slope on what the other columns leave of its own.
    let exponent = |(index, of): (usize, &'static str)| {
        let others = columns[..index].iter().chain(&columns[index + 1..]);
        let own = residual(&columns[index], others.map(Vec::as_slice));
        let spread = dot(&own, &own);
        let slope = |values: &[f64]| dot(&own, values) / spread;
        let noise: Vec<_> = own.iter().zip(designs).map(|(own, at)| own / spread * at.mcse / at.risk).collect();
        let se = (scatter / spread).max(dot(&noise, &noise)).sqrt();
        Exponent { of, measured: slope(&measured), se, predicted: predicted.as_deref().map(slope), rho: slope(&rho) }
    };
    names.into_iter().enumerate().map(exponent).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn design(t: f64, d: f64, risk: f64) -> Observation {
        let log = welfare_core::log_factor(d);
        Observation { sizes: [t, d, log], risk, mcse: 0.01 * risk, predicted: Some(d / t), rho: d * d / (t * log) }
    }

    /// The expected figures are from NumPy's `lstsq` and the inverse of `XᵀX`.
    #[test]
    fn fit_equals_ordinary_least_squares() {
        let designs =
            [(1e4, 4., 3.), (1e5, 4., 0.4), (1e6, 32., 1.), (1e8, 32., 0.02), (1e9, 900., 0.5), (1e10, 900., 0.04)];
        let fitted = fit(&designs.map(|(t, d, risk)| design(t, d, risk)));
        let expected =
            [[-0.894985, 0.064195, -1.0, -1.0], [1.607577, 0.28369, 1.0, 2.0], [-0.37991, 1.394183, 0.0, -1.0]];
        assert_eq!(fitted.len(), 3);
        for (ours, expected) in fitted.iter().zip(expected) {
            let ours = [ours.measured, ours.se, ours.predicted.unwrap(), ours.rho];
            assert!(ours.iter().zip(expected).all(|(ours, expected)| (ours - expected).abs() < 1e-5), "{ours:?}");
        }
    }

    #[test]
    fn sizes_that_move_together_get_one_exponent() {
        let fitted = fit(&[design(1e4, 8.0, 1.0), design(1e5, 8.0, 0.1)]);
        assert_eq!(fitted.iter().map(|exponent| exponent.of).collect::<Vec<_>>(), ["t"]);
        assert!((fitted[0].se - 0.01 * 2_f64.sqrt() / log(10.0)).abs() < 1e-12);
        let on_path =
            [16.0, 64.0, 256.0, 4096.0].map(|d| design((d * d * welfare_core::log_factor(d)).round(), d, 1.0));
        assert_eq!(fit(&on_path).len(), 2);
        assert!(fit(&[]).is_empty() && fit(&[design(1e4, 8.0, 1.0)]).is_empty());
    }
}
