//! The number of people that a wanted precision needs.

use crate::design::{Design, MAX_PEOPLE, Model};
use crate::error::{Result, require};
use crate::estimator::{Estimator, Objective};
use crate::numeric::square;
use crate::procedure::Procedure;

/// A guarantee to plan for, over every population of the model.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Precision {
    /// The root of the worst-case mean squared error.
    Rmse(f64),
    /// The length of the interval before clipping.
    Length(f64),
}

impl Precision {
    /// The objective that serves this guarantee.
    pub fn objective(self) -> Objective {
        match self {
            Self::Rmse(_) => Objective::Mse,
            Self::Length(_) => Objective::Length,
        }
    }

    /// What a procedure attains, and what is wanted.
    fn compare(self, procedure: &Procedure) -> (f64, f64) {
        match self {
            Self::Rmse(wanted) => (procedure.worst_mse().sqrt(), wanted),
            Self::Length(wanted) => ((2.0 * procedure.radius()).min(procedure.design().model().width()), wanted),
        }
    }

    /// The leading estimator at the least `n` that gives this precision, to within 0.1% of `n`.
    ///
    /// ```
    /// use welfare_core::{Model, Precision};
    ///
    /// let procedure = Precision::Rmse(0.02).plan(16, 1.0, Model::default())?;
    /// assert!(procedure.worst_mse() <= 0.02 * 0.02);
    /// # Ok::<(), welfare_core::Error>(())
    /// ```
    pub fn plan(self, d: u64, epsilon: f64, model: Model) -> Result<Procedure> {
        let estimator = Estimator::leading(model.target, self.objective());
        self.plan_with(d, epsilon, model, |design| estimator.fit(design))
    }

    /// The same for any way of fitting whose precision improves with `n`.
    pub fn plan_with(
        self,
        d: u64,
        epsilon: f64,
        model: Model,
        fit: impl Fn(&Design) -> Result<Procedure>,
    ) -> Result<Procedure> {
        let (Self::Rmse(wanted) | Self::Length(wanted)) = self;
        require!(wanted > 0.0 && wanted.is_finite(), "the precision must be a number above 0, not {wanted:?}");
        // The excess is the logarithm of the factor by which `n` would have to grow at the rate `1/√n`.
        let probe = |n: f64| -> Result<(f64, f64, Procedure)> {
            let procedure = fit(&Design::new(n as u64, d, epsilon, model)?)?;
            let (attained, wanted) = self.compare(&procedure);
            Ok((n, 2.0 * libm::log(attained / wanted), procedure))
        };
        let (mut short, first) = (2.0, probe(2.0)?);
        if first.1 <= 0.0 {
            return Ok(first.2);
        }
        let (mut enough, mut before): (Option<Procedure>, Option<(f64, f64)>) = (None, None);
        let noise = first.2.design().sigma() * std::f64::consts::SQRT_2 / wanted;
        let mut next =
            square(noise) * (0.01 + 0.5 / d as f64) * if self.objective() == Objective::Mse { 0.5 } else { 10.0 };
        for round in 0.. {
            let high = enough.as_ref().map_or(MAX_PEOPLE as f64, |procedure| procedure.design().n() as f64);
            let margin = |n: f64| (4e-4 * n).floor().max(1.0);
            if enough.is_some() && high - short <= (1e-3 * high).max(1.0) {
                break;
            }
            let most = if enough.is_some() { high - margin(high) } else { high };
            let (n, excess, procedure) = probe(next.round().max(short + margin(short)).min(most))?;
            require!(
                excess <= 0.0 || n < MAX_PEOPLE as f64,
                "a precision of {wanted:?} needs more people than the limit of 2^53"
            );
            if excess > 0.0 {
                short = n
            } else {
                enough = Some(procedure)
            }
            // A secant step, aimed just past the root so that the bracket closes from both sides.
            let slope = before.map_or(1.0, |(m, earlier)| ((earlier - excess) / libm::log(n / m)).clamp(0.01, 2.0));
            next = n * libm::exp(excess / slope + 3e-4f64.copysign(excess));
            before = Some((n, excess));
            let high = enough.as_ref().map_or(f64::INFINITY, |procedure| procedure.design().n() as f64);
            if high.is_finite() && (next < short || next > high || (round > 6 && round % 2 == 0)) {
                next = (short * high).sqrt();
            }
        }
        Ok(enough.unwrap_or(first.2))
    }
}
