//! The number of people that a wanted precision needs.

use crate::decision::Personalising;
use crate::design::{Design, MAX_PEOPLE, Model};
use crate::error::{Result, require};
use crate::estimator::{Estimator, Objective};
use crate::numeric::square;
use crate::procedure::Procedure;
use crate::risk::interval::Interval;

/// The search ends when the least `n` is known to this share of itself.
const TOLERANCE: f64 = 1e-3;
/// The least share by which a probe keeps inside the bracket. It is under half of [`TOLERANCE`], so
/// that an open bracket has room for the margins of both ends.
const MARGIN: f64 = 4e-4;
/// The share by which a step aims past the root. It is under half of [`TOLERANCE`], so that one such
/// step from each side closes the bracket.
const OVERSHOOT: f64 = 3e-4;
/// The secant steps after which every second step halves the bracket, so that the search must end.
const TRUSTED_ROUNDS: u32 = 6;

/// A guarantee to plan for, over every population of the model.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Precision {
    /// The root of the worst-case mean squared error.
    Rmse(f64),
    /// The length of the interval before clipping.
    Length(f64),
    /// The worth of personalising is shown to be above 0.
    ///
    /// The interval's lower end is within its radius of the centre, and with the chance `power` the centre is
    /// within the radius at that level of the truth. So it is enough that those two add up to less than the worth.
    Personalising {
        /// The least true worth that is to be found.
        worth: f64,
        /// The least chance of finding it.
        power: f64,
    },
}

impl Precision {
    /// The objective that serves this guarantee.
    pub fn objective(self) -> Objective {
        match self {
            Self::Rmse(_) => Objective::Mse,
            Self::Length(_) | Self::Personalising { .. } => Objective::Length,
        }
    }

    /// The RMSE, the length or the worth that is asked for.
    pub fn wanted(self) -> f64 {
        let (Self::Rmse(wanted) | Self::Length(wanted) | Self::Personalising { worth: wanted, .. }) = self;
        wanted
    }

    /// What a procedure attains, to set against [`Self::wanted`].
    fn attained(self, procedure: &Procedure) -> Result<f64> {
        let width = procedure.design().model().width();
        Ok(match self {
            Self::Rmse(_) => procedure.worst_mse().sqrt(),
            Self::Length(_) => (2.0 * procedure.radius()).min(width),
            Self::Personalising { power, .. } => {
                let radii =
                    Personalising::new(procedure)?.radius() + Personalising::at_level(procedure, power)?.radius();
                // Without vector messages the radii are infinite. No worth is as large as the width.
                radii.min(width)
            }
        })
    }

    fn check(self, model: &Model) -> Result<()> {
        let wanted = self.wanted();
        require!(wanted > 0.0 && wanted.is_finite(), "the precision must be a number above 0, not {wanted:?}");
        if let Self::Personalising { worth, power } = self {
            let (most, bounds) = (model.largest_effect() / 2.0, model.bounds);
            require!(worth <= most, "with bounds = \"{bounds}\", personalising is worth at most {most}, not {worth:?}");
            require!((0.5..1.0).contains(&power), "power = {power:?} must be at least 0.5 and below 1");
        }
        Ok(())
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
        self.plan_for(&Design::new(2, d, epsilon, model)?, Interval::Certified)
    }

    /// As [`Self::plan`], for a design with any groups and for a kind of interval. The design's `n` plays no part.
    pub fn plan_for(self, setting: &Design, interval: Interval) -> Result<Procedure> {
        require!(
            matches!(interval, Interval::Certified | Interval::BiasAware),
            "a plan takes the certified or the bias-aware interval, and not \"{interval}\""
        );
        let estimator = Estimator::leading(setting.model().target, self.objective()).with_interval(interval);
        self.search(setting, |design| estimator.fit(design))
    }

    /// The procedure that `fit` gives at the least `n` with this precision, which must improve with `n`.
    pub fn plan_with(
        self,
        d: u64,
        epsilon: f64,
        model: Model,
        fit: impl Fn(&Design) -> Result<Procedure>,
    ) -> Result<Procedure> {
        self.search(&Design::new(2, d, epsilon, model)?, fit)
    }

    fn search(self, setting: &Design, fit: impl Fn(&Design) -> Result<Procedure>) -> Result<Procedure> {
        self.check(setting.model())?;
        let wanted = self.wanted();
        let probe = |n: f64| -> Result<(f64, Procedure)> {
            let procedure = fit(&setting.with_people(n as u64)?)?;
            // The excess is the logarithm of the factor by which `n` would have to grow at the rate `1/√n`.
            Ok((2.0 * libm::log(self.attained(&procedure)? / wanted), procedure))
        };
        let (excess, smallest) = probe(2.0)?;
        if excess <= 0.0 {
            return Ok(smallest);
        }
        // The bracket: `short` people are too few, and `high` are enough if there is a procedure in `enough`.
        let (mut short, mut high, mut enough) = (2.0, MAX_PEOPLE as f64, None);
        let (mut next, mut before) = (self.first_guess(smallest.design()), None);
        for round in 0.. {
            if enough.is_some() && high - short <= (TOLERANCE * high).max(1.0) {
                break;
            }
            let margin = |n: f64| (MARGIN * n).floor().max(1.0);
            let most = if enough.is_some() { high - margin(high) } else { high };
            let n = next.round().max(short + margin(short)).min(most);
            let (excess, procedure) = probe(n)?;
            require!(
                excess <= 0.0 || n < MAX_PEOPLE as f64,
                "a precision of {wanted:?} needs more people than the limit of 2^53"
            );
            if excess > 0.0 {
                short = n;
            } else {
                (high, enough) = (n, Some(procedure));
            }
            // A secant step in `ln n`. The slope is 1 at the rate `1/√n`, and 0 where the data do not yet help.
            let slope: f64 = match before {
                Some((m, earlier)) => f64::clamp((earlier - excess) / libm::log(n / m), 0.01, 2.0),
                None => 1.0,
            };
            next = n * libm::exp(excess / slope + OVERSHOOT.copysign(excess));
            before = Some((n, excess));
            if enough.is_some() && (next < short || next > high || (round > TRUSTED_ROUNDS && round % 2 == 0)) {
                next = (short * high).sqrt();
            }
        }
        Ok(enough.unwrap_or(smallest))
    }

    /// Where the search starts, given the design of two people.
    ///
    /// It takes the squared error as `σ²·(0.005 + 1/4d)`, a rough squared bias plus the variance of
    /// the columns, and the squared length as 20 times that. At `ε = 1` and `d` from 2 to 65,536 it
    /// was within a factor of 3 of the answer for an RMSE of 0.01, and of about 6 for a length of 0.05.
    fn first_guess(self, of_two: &Design) -> f64 {
        let factor = match self {
            Self::Rmse(_) => 0.5,
            Self::Length(_) => 10.0,
            // Its two radii come to about one and a half lengths.
            Self::Personalising { .. } => 20.0,
        };
        let noise = of_two.noise(2) * std::f64::consts::SQRT_2 / self.wanted();
        square(noise) * (0.01 + 0.5 / of_two.d() as f64) * factor
    }
}
