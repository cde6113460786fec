//! The paper's Algorithm 1, to the letter.
//!
//! Its constants serve a proof. `L < 4096` for every `d` below `e^4095`, so on any computer it is
//! the plug-in on a third of the people.

use super::problem::Problem;
use super::{Candidate, Family, hybrid, plug_in, polynomial, trivial};
use crate::design::{Blocks, Design, Target};
use crate::rate::log_factor;
use crate::risk::interval::Interval;

pub(super) const FAMILY: Family =
    Family { name: "paper", takes: &[], paper_bounds_only: true, interval: Interval::Paper, fit, ..Family::USUAL };

/// The four branches of Algorithm 1.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PaperBranch {
    /// The plug-in, where `L < 4096`.
    PlugIn,
    /// The hybrid, where `t ≥ d²L`.
    Hybrid {
        /// `2⌊L/2048⌋`.
        degree: u32,
        /// `8√L`.
        radius: f64,
        /// `4√L`.
        threshold: f64,
    },
    /// A constant, where `L / (1024H) < 4`, with `H = ln(e + σ²L)`.
    Constant,
    /// One polynomial, where no other branch applies.
    Polynomial {
        /// `2⌊L / (2048H)⌋`.
        degree: u32,
    },
}

impl PaperBranch {
    /// The branch at `L` and `ln t`, which are logarithms so that `d` can be past `e^4095`.
    ///
    /// `efficiency` is `δ²m/t`, which is near 1/12, and gives `σ² = d² / (efficiency·t)`.
    ///
    /// ```
    /// use welfare_core::PaperBranch;
    ///
    /// assert_eq!(PaperBranch::choose(4095.0, 9000.0, 1.0 / 12.0), PaperBranch::PlugIn);
    /// assert_eq!(PaperBranch::choose(4096.0, 100.0, 1.0 / 12.0), PaperBranch::Constant);
    /// ```
    pub fn choose(log: f64, ln_t: f64, efficiency: f64) -> Self {
        let ln_z = 2.0 * (log - 1.0) + libm::log(log) - ln_t;
        let ln_noise = ln_z - libm::log(efficiency);
        let h = ln_noise.max(1.0) + libm::log1p(libm::exp(-(ln_noise - 1.0).abs()));
        if log < 4096.0 {
            Self::PlugIn
        } else if ln_z <= 0.0 {
            Self::Hybrid { degree: 2 * (log / 2048.0) as u32, radius: 8.0 * log.sqrt(), threshold: 4.0 * log.sqrt() }
        } else if log / (1024.0 * h) < 4.0 {
            Self::Constant
        } else {
            Self::Polynomial { degree: 2 * (log / (2048.0 * h)) as u32 }
        }
    }

    fn candidate(self, design: &Design, blocks: Blocks) -> Candidate {
        let branch = match self {
            Self::PlugIn => plug_in::candidate(design, blocks),
            Self::Hybrid { degree, radius, threshold } => hybrid::candidate(design, blocks, degree, radius, threshold),
            Self::Constant => Candidate { blocks, rule: trivial::middle(design), method: "constant".into() },
            Self::Polynomial { degree } => polynomial::candidate(design, blocks, degree),
        };
        Candidate { method: format!("Algorithm 1: {} on a third of the people", branch.method), ..branch }
    }
}

fn fit(problem: &Problem) -> Option<Candidate> {
    let (design, third) = (problem.design, problem.design.n() / 3);
    if third == 0 {
        return Some(Candidate { method: "Algorithm 1: no data, as n = 2".into(), ..trivial::no_data(design) });
    }
    let baseline = if design.model().target == Target::Welfare { design.n() - 2 * third } else { 0 };
    let efficiency = design.delta() * design.delta() * third as f64 / design.t();
    let branch = PaperBranch::choose(log_factor(design.d() as f64), libm::log(design.t()), efficiency);
    Some(branch.candidate(design, Blocks { baseline, pilot: third, evaluation: third }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Model, Procedure};

    #[test]
    fn all_four_branches_are_reached_and_built() {
        // At L = 2¹⁴, ln(d²L) = 32775.7. Just below it σ²L is near 24, so H = 3.3 and D = 2⌊2.4⌋.
        let hybrid = PaperBranch::Hybrid { degree: 16, radius: 1024.0, threshold: 512.0 };
        let cases = [
            (4095.9, 1e5, PaperBranch::PlugIn),
            (16384.0, 32776.0, hybrid),
            (16384.0, 32775.0, PaperBranch::Polynomial { degree: 4 }),
            (16384.0, 32774.0, PaperBranch::Constant),
        ];
        let design = Design::new(3_000_000_000, 4, 1.0, Model::default()).unwrap();
        let blocks = Blocks { baseline: 1_000_000_000, pilot: 1_000_000_000, evaluation: 1_000_000_000 };
        let (sigma, pi) = (design.noise(blocks.evaluation), std::f64::consts::PI);
        let biases = [sigma * (2.0 / pi).sqrt(), 1024.0 * sigma * 2.0 / (17.0 * pi), 1.0 / (5.0 * pi), 0.25];
        for ((log, ln_t, expected), bias) in cases.into_iter().zip(biases) {
            assert_eq!(PaperBranch::choose(log, ln_t, 1.0 / 12.0), expected);
            let procedure = Procedure::new(&design, expected.candidate(&design, blocks), Interval::Paper).unwrap();
            assert!((procedure.rule_bias(&[0.0])[0] / bias - 1.0).abs() < 1e-6, "{expected:?}");
        }
    }
}
