//! Whether the bounds at very large sizes leave room for a rate.

use std::sync::LazyLock;

use serde::Serialize;

use super::{CandidateRate, PathBounds, ResourcePath};
use crate::named::named_enum;
use crate::rate::Regime;

/// The values of `L` between which slopes are taken.
const SPAN: [f64; 2] = [1e5, 1e6];
/// A slope within this of 0 is level. A factor `√L` gives ten times as much.
const LEVEL_SLOPE: f64 = 0.05;
/// A slope past this is a drift. The gap between the two leaves room for "undecided".
const DRIFTING_SLOPE: f64 = 0.1;

named_enum! {
    /// What the computed bounds say of a rate in a regime.
    RateVerdict {
        /// On every path, both bounds keep level with it.
        Stands = "stands",
        /// On some path, the upper bound falls away from it or the lower bound outgrows it.
        Rejected = "rejected",
        /// Neither.
        Undecided = "undecided",
    }
}

impl RateVerdict {
    /// The decision rule, in words.
    pub fn rule() -> String {
        format!(
            "A rate stands if both slopes are within ±{LEVEL_SLOPE} on every path. It is rejected if on some path the upper\n\
             bound's is below -{DRIFTING_SLOPE}, or the lower bound's above {DRIFTING_SLOPE}."
        )
    }
}

impl ResourcePath {
    /// The paths along which a rate is judged in a regime, at `ε = 1`.
    pub fn of_regime(regime: Regime) -> Vec<Self> {
        let path = |scale, d_power, log_power| Self { scale, d_power, log_power, epsilon: 1.0 };
        match regime {
            Regime::Dense => vec![path(16.0, 2.0, 1.0), path(1.0, 2.5, 0.0)],
            Regime::Intermediate => {
                vec![path(1.0, 2.0, 0.0), path(1.0, 2.0, -2.0), path(1.0, 1.9, 0.0), path(1.0, 1.75, 0.0)]
            }
            Regime::Saturated => vec![path(1.0, 1.0, 0.0), path(1.0, 0.5, 0.0)],
        }
    }
}

/// A path, and its bounds at both ends of `SPAN`.
type Stretch = (ResourcePath, [PathBounds; 2]);

/// A regime's paths. Their bounds are computed once.
fn stretches(regime: Regime) -> &'static [Stretch] {
    fn compute(regime: Regime) -> Vec<Stretch> {
        let stretch = |path: ResourcePath| (path, SPAN.map(|log| ResourcePath::bounds(path.point(log))));
        ResourcePath::of_regime(regime).into_iter().map(stretch).collect()
    }
    static DENSE: LazyLock<Vec<Stretch>> = LazyLock::new(|| compute(Regime::Dense));
    static INTERMEDIATE: LazyLock<Vec<Stretch>> = LazyLock::new(|| compute(Regime::Intermediate));
    static SATURATED: LazyLock<Vec<Stretch>> = LazyLock::new(|| compute(Regime::Saturated));
    match regime {
        Regime::Dense => &DENSE,
        Regime::Intermediate => &INTERMEDIATE,
        Regime::Saturated => &SATURATED,
    }
}

/// The slopes of `ln(bound / rate)` on `ln L` along one path, from `L = 10⁵` to `10⁶`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct PathSlopes {
    /// The path.
    pub path: ResourcePath,
    /// That of the upper bound.
    pub upper_slope: f64,
    /// That of the lower bound.
    pub lower_slope: f64,
}

impl PathSlopes {
    /// What this path alone says.
    pub fn verdict(&self) -> RateVerdict {
        if self.upper_slope < -DRIFTING_SLOPE || self.lower_slope > DRIFTING_SLOPE {
            RateVerdict::Rejected
        } else if self.upper_slope.abs() <= LEVEL_SLOPE && self.lower_slope.abs() <= LEVEL_SLOPE {
            RateVerdict::Stands
        } else {
            RateVerdict::Undecided
        }
    }
}

/// A verdict on a rate in one regime, and its evidence. It rests on the normal limit.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct RateJudgement {
    /// The verdict.
    pub verdict: RateVerdict,
    /// The slopes along each of the regime's paths.
    pub paths: Vec<PathSlopes>,
}

impl CandidateRate {
    /// Whether this is the order of the minimax risk in a regime.
    ///
    /// ```
    /// use welfare_core::{CandidateRate, RateVerdict, Regime};
    ///
    /// assert_eq!(CandidateRate::rho().judge(Regime::Dense).verdict, RateVerdict::Stands);
    /// ```
    pub fn judge(&self, regime: Regime) -> RateJudgement {
        self.judge_by(regime, |at| [at.ln_upper, at.ln_lower])
    }

    /// Whether its square root is the order of the honest length: the same rule, on the squared lengths.
    pub fn judge_length(&self, regime: Regime) -> RateJudgement {
        self.judge_by(regime, |at| [2.0 * at.ln_length_upper, 2.0 * at.ln_length_lower])
    }

    fn judge_by(&self, regime: Regime, ln_bounds: impl Fn(&PathBounds) -> [f64; 2]) -> RateJudgement {
        let slopes = |(path, ends): &Stretch| {
            let [near, far] = ends.map(|at| ln_bounds(&at).map(|ln_bound| ln_bound - self.ln_at(&at)));
            let slope = |side: usize| (far[side] - near[side]) / libm::log(SPAN[1] / SPAN[0]);
            PathSlopes { path: *path, upper_slope: slope(0), lower_slope: slope(1) }
        };
        let paths: Vec<_> = stretches(regime).iter().map(slopes).collect();
        let is_found = |verdict: &RateVerdict| paths.iter().any(|path| path.verdict() == *verdict);
        let verdict = [RateVerdict::Rejected, RateVerdict::Undecided].into_iter().find(is_found);
        RateJudgement { verdict: verdict.unwrap_or(RateVerdict::Stands), paths }
    }
}
