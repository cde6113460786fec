//! The questions that are put to results, and their answers.

/// A question that is put to the results.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Check {
    /// Do the intervals cover at their level?
    Coverage,
    /// Are the raw bias and the raw MSE as predicted?
    Agreement,
    /// Does the risk follow `ρ`?
    Rate,
    /// Is `worst_mse` above every risk, and are the lower bounds below what they bound?
    Bounds,
    /// Is the measured worst case above `channel_bound`, and that of `minimax` close to it?
    Channel,
}

impl Check {
    /// Every check, in the order of the output.
    pub const ALL: [Self; 5] = [Self::Coverage, Self::Agreement, Self::Rate, Self::Bounds, Self::Channel];

    /// Its name in files and output.
    pub fn name(self) -> &'static str {
        ["coverage", "agreement", "rate", "bounds", "channel"][self as usize]
    }
}

/// The answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    /// The results bear the claim out.
    Pass,
    /// The interval covers, and is no shorter than one that uses no vector message.
    Coarse,
    /// The risk is about that of using no vector message, which any band admits.
    Trivial,
    /// There are too few replicates to tell.
    Undecided,
    /// The interval is nearly the whole range.
    Vacuous,
    /// The results contradict the claim.
    Fail,
}

impl Verdict {
    /// Its name in output.
    pub fn name(self) -> &'static str {
        ["pass", "coarse", "trivial", "undecided", "vacuous", "fail"][self as usize]
    }
}
