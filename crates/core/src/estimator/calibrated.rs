//! The best branch of the paper's Algorithm 1, with tuned constants and block sizes.

use super::problem::Problem;
use super::{Candidate, Family, Profile, hybrid, plug_in, polynomial, trivial};

pub(super) const FAMILY: Family = Family {
    name: "calibrated",
    profile: Profile { searches: true, vector_blocks: 2, gives_up: true },
    fit,
    ..Family::USUAL
};

fn fit(problem: &Problem) -> Option<Candidate> {
    polynomial::challenge(
        problem,
        problem.best([Some(trivial::best(problem)), plug_in::fit(problem), hybrid::fit(problem)])?,
    )
}
