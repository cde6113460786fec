//! From reports to an estimate and its intervals.

use welfare_core::{Answer, Clipping, Effects, Estimate, Estimator, Personalising, Procedure, Yardstick};
use welfare_tables::{Error, Result, Source};

use crate::plain;
use crate::protocol::Protocol;
use crate::tally::Tally;

/// One quantity's estimate and interval, before and after they are clipped to its range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Quantity {
    /// The estimate and interval before clipping.
    pub raw: Estimate,
    /// The estimate and interval after clipping.
    pub clipped: Estimate,
}

impl Quantity {
    fn new(answer: Answer, clipping: Clipping) -> Self {
        let (lower, upper) = answer.interval.unwrap_or((f64::NEG_INFINITY, f64::INFINITY));
        Self { raw: Estimate { value: answer.estimate, lower, upper }, clipped: clipping.apply_to_answer(answer) }
    }

    /// Whether the interval lies wholly outside the range, so that clipping would leave one point of it.
    pub fn is_outside_range(&self) -> bool {
        self.raw.lower > self.clipped.upper || self.raw.upper < self.clipped.lower
    }
}

/// What the reports say. Outcomes are on the scale from 0 to 1.
#[derive(Debug, Clone)]
pub struct Analysis {
    /// The estimator, fitted to the blocks that arrived.
    pub procedure: Procedure,
    /// The number of reports in the baseline block.
    pub baseline_reports: u64,
    /// The number of reports that were given again, and count once.
    pub repeats: u64,
    /// The welfare of the best treatment rule.
    pub welfare: Quantity,
    /// What all the vector reports say of the average effect and of each stratum's.
    pub effects: Effects,
    /// The welfare less that of the better single arm.
    pub personalising: Estimate,
    /// The mean outcome under a fair coin, before clipping, if anyone joined the baseline block.
    pub raw_baseline: Option<f64>,
    /// The welfare less the baseline.
    pub gain: Quantity,
    /// Whether the welfare's interval is vacuous: see [`Model::is_vacuous`](welfare_core::Model::is_vacuous).
    pub is_vacuous: bool,
    /// Whether the welfare's interval is coarse: see [`Yardstick::is_coarse`].
    pub is_coarse: bool,
}

/// Fits an estimator to the blocks that arrived, and applies it.
pub fn estimate(protocol: &Protocol, files: &[Source], estimator: &Estimator, level: f64) -> Result<Analysis> {
    let planned = plain(protocol.design().with_level(level))?;
    let mut tally = Tally::read(protocol, files)?;
    let n = tally.baseline + tally.vectors;
    let design = planned
        .with_people(n)
        .map_err(|_| Error::Input(format!("an estimate needs at least 2 reports, and there are {n}")))?;
    let procedure = plain(estimator.fit_to_counts(&design, tally.baseline))?;
    let (blocks, signs) = (procedure.blocks(), tally.sums.baseline);
    let effects = plain(Effects::new(&design, tally.vectors, &tally.sums))?;
    if blocks.pilot > 0 {
        tally.split_off_pilot(protocol, files, blocks.pilot)?;
    }
    if blocks.baseline == 0 {
        tally.sums.baseline = 0.0;
    }
    let welfare = Quantity::new(plain(procedure.answer_to(&tally.sums))?, procedure.clipping());
    let gain = Quantity::new(plain(procedure.gain_answer_to(&tally.sums))?, procedure.gain_clipping());
    let personalising = plain(plain(Personalising::new(&procedure))?.estimate(&tally.sums, &effects))?;
    let yardstick = plain(Yardstick::new(&design, procedure.interval()))?;
    Ok(Analysis {
        baseline_reports: tally.baseline,
        repeats: tally.repeats,
        welfare,
        effects,
        personalising,
        raw_baseline: (tally.baseline > 0).then(|| 0.5 + signs / (2.0 * design.delta() * tally.baseline as f64)),
        gain,
        is_vacuous: design.model().is_vacuous(welfare.clipped.upper - welfare.clipped.lower),
        is_coarse: yardstick.is_coarse(procedure.radius(), blocks.evaluation),
        procedure,
    })
}

impl Analysis {
    /// Whether any vector report arrived. If not, no effect is estimated.
    pub fn has_vectors(&self) -> bool {
        self.effects.people() > 0
    }

    /// Whether the estimate rests on any vector message. If not, the gain is a constant and no estimate.
    pub fn uses_vectors(&self) -> bool {
        self.procedure.blocks().evaluation > 0
    }

    /// The mean outcome under a fair coin, if anyone joined the baseline block.
    pub fn baseline(&self) -> Option<f64> {
        self.raw_baseline.map(|baseline| baseline.clamp(0.0, 1.0))
    }

    /// Whether an interval holds no value that its quantity can have. The reports then contradict
    /// the protocol, and no clipped figure may be given.
    pub fn is_outside_range(&self) -> bool {
        self.welfare.is_outside_range() || self.gain.is_outside_range()
    }

    /// Whether noise has put the best rule's estimate below the coin's, where its true value cannot be.
    pub fn is_below_baseline(&self) -> bool {
        self.baseline().is_some_and(|baseline| self.welfare.clipped.value < baseline)
    }
}
