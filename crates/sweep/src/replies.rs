//! What the store keeps of each replicate, and the estimate and interval that follow from it.

use welfare_core::{Answer, Clipping, Estimate};

use crate::experiment::EstimatorEntry;

/// One replicate's stored numbers.
pub(crate) trait Reply: Copy {
    fn raw(self) -> f64;
    fn estimate(self, clipping: Clipping) -> Estimate;
}

/// A raw estimate. Its interval, if it has one, has a fixed radius.
impl Reply for f64 {
    #[inline]
    fn raw(self) -> f64 {
        self
    }

    #[inline]
    fn estimate(self, clipping: Clipping) -> Estimate {
        clipping.apply(self)
    }
}

/// A raw estimate, and the centre that a second rule gives to an interval of fixed radius.
impl Reply for [f64; 2] {
    #[inline]
    fn raw(self) -> f64 {
        self[0]
    }

    #[inline]
    fn estimate(self, clipping: Clipping) -> Estimate {
        clipping.apply_around(self[0], self[1])
    }
}

/// A raw estimate, and the ends of its interval before clipping.
impl Reply for [f64; 3] {
    #[inline]
    fn raw(self) -> f64 {
        self[0]
    }

    #[inline]
    fn estimate(self, clipping: Clipping) -> Estimate {
        clipping.apply_to_ends(self[0], (self[1], self[2]))
    }
}

/// The numbers of some replicates in a row.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Replies {
    /// The numbers of one replicate: that of one of the [`Reply`] types.
    pub(crate) width: usize,
    pub(crate) numbers: Vec<f64>,
}

/// Evaluates an expression with a name bound to the slice of [`Reply`] values that some [`Replies`] hold.
macro_rules! with_replies {
    ($replies:expr, |$slice:ident| $body:expr) => {{
        let replies: &$crate::replies::Replies = $replies;
        if replies.width == 3 {
            let $slice = replies.numbers.as_chunks::<3>().0;
            $body
        } else if replies.width == 2 {
            let $slice = replies.numbers.as_chunks::<2>().0;
            $body
        } else {
            let $slice = &replies.numbers[..];
            $body
        }
    }};
}
pub(crate) use with_replies;

impl Replies {
    pub(crate) fn of_estimates(estimates: Vec<f64>) -> Self {
        Self { width: 1, numbers: estimates }
    }

    /// Of answers that all have an interval, or that all have none.
    pub(crate) fn of_answers(answers: &[Answer]) -> Self {
        let with_ends =
            answers.iter().map(|answer| answer.interval.map(|(lower, upper)| [answer.estimate, lower, upper]));
        match with_ends.collect::<Option<Vec<_>>>() {
            Some(replies) => Self { width: 3, numbers: replies.into_flattened() },
            None => Self::of_estimates(answers.iter().map(|answer| answer.estimate).collect()),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.numbers.len() / self.width
    }

    /// Whether they have intervals. Those of a built-in estimator always have.
    pub(crate) fn have_intervals(&self, entry: &EstimatorEntry) -> bool {
        self.width > 1 || entry.external().is_none()
    }

    /// Each replicate's raw estimate, and its estimate and interval.
    pub(crate) fn estimates(&self, clipping: Clipping) -> Vec<(f64, Estimate)> {
        with_replies!(self, |replies| replies.iter().map(|reply| (reply.raw(), reply.estimate(clipping))).collect())
    }
}
