//! From reports to an estimate and its intervals.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use welfare_core::{
    ColumnSums, Design, Estimate, Estimator, HadamardTally, Interval, Model, Precision, Procedure, SignTally, Target,
};
use welfare_tables::{At, Error, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::plain;
use crate::protocol::{Encoding, Protocol};
use crate::reports::{Report, for_each_report};

/// Two files with the same reports in the same order are one file, once they hold this many bits.
const TELLING_BITS: u64 = 40;
/// So are two with the same reports in any order, once they hold this many vector messages.
const TELLING_VECTORS: u64 = 500;
/// The length that is planned for when the interval says next to nothing.
const USEFUL_LENGTH: f64 = 0.2;

/// A trial that would give a shorter interval.
#[derive(Debug, Clone, Copy, PartialEq, serde::Serialize)]
pub struct Needed {
    /// Its interval's radius.
    pub radius: f64,
    /// Its participants.
    pub participants: u64,
}

/// What the reports say. Outcomes are on the scale from 0 to 1.
#[derive(Debug, Clone)]
pub struct Analysis {
    /// The estimator, fitted to the blocks that arrived.
    pub procedure: Procedure,
    /// The number of reports in the baseline block.
    pub baseline_reports: u64,
    /// The welfare of the best treatment rule.
    pub welfare: Estimate,
    /// Its estimate before clipping.
    pub raw_estimate: f64,
    /// The mean outcome under a fair coin, if anyone joined the baseline block.
    pub baseline: Option<f64>,
    /// The welfare less the baseline.
    pub gain: Estimate,
    /// Whether the welfare's interval is at least 90% of the whole range.
    pub is_vacuous: bool,
    /// Whether its radius is no smaller than it would be without any vector message.
    pub is_coarse: bool,
    gain_radius: f64,
}

enum Tally {
    Short(HadamardTally),
    Signs(SignTally),
}

impl Tally {
    fn new(protocol: &Protocol) -> Self {
        let d = protocol.design().d() as usize;
        match protocol.encoding() {
            Encoding::Hadamard => Self::Short(HadamardTally::new(d)),
            Encoding::Signs => Self::Signs(SignTally::new(d)),
        }
    }

    fn add(&mut self, report: Report) {
        match (self, report) {
            (Self::Short(tally), Report::Short(message)) => tally.add(message),
            (Self::Signs(tally), Report::Signs(message)) => tally.add(message),
            _ => {}
        }
    }

    fn column_sums(self) -> Vec<f64> {
        match self {
            Self::Short(tally) => tally.column_sums(),
            Self::Signs(tally) => tally.column_sums(),
        }
    }
}

/// The sizes of the baseline and the vector block, and their sums.
fn tally(protocol: &Protocol, files: &[PathBuf]) -> Result<([u64; 2], ColumnSums)> {
    let (mut counts, mut signs, mut vectors) = ([0, 0], 0.0, Tally::new(protocol));
    let (mut by_path, mut by_content, mut packed) = (HashMap::new(), HashMap::new(), vec![0; Report::width(protocol)]);
    let twice = |path: &Path, first: &Path| {
        Error::at(path, format!("these reports are given twice: they are the same as {}", first.display()))
    };
    for path in files {
        by_path.insert(path.canonicalize().at(path)?, path).map_or(Ok(()), |first| Err(twice(path, first)))?;
        let (mut digest, mut unordered, mut bits, before) = (0u64, 0u64, 0, counts[1]);
        for_each_report(protocol, path, |report| {
            let (block, size) = match report {
                Report::Baseline(plus) => {
                    signs += if plus { 1.0 } else { -1.0 };
                    (0, 1)
                }
                Report::Short(_) => (1, u64::from(protocol.design().d().ilog2())),
                Report::Signs(_) => (1, protocol.design().d() - 1),
            };
            vectors.add(report);
            report.pack(&mut packed);
            let hash = xxh3_64(&packed);
            (counts[block], bits, unordered) = (counts[block] + 1, bits + size, unordered.wrapping_add(hash));
            digest = digest.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29) ^ hash;
        })?;
        by_content
            .insert(if counts[1] - before >= TELLING_VECTORS { unordered } else { digest }, path)
            .filter(|_| bits >= TELLING_BITS)
            .map_or(Ok(()), |first| Err(twice(path, first)))?;
    }
    Ok((counts, ColumnSums { baseline: signs, pilot: Vec::new(), evaluation: vectors.column_sums() }))
}

/// The sums of `wanted` of the `total` vector reports, chosen without regard to them or their
/// order. The choice needs no secrecy, and a fixed seed makes the estimate repeatable.
fn pilot_sums(protocol: &Protocol, files: &[PathBuf], mut wanted: u64, total: u64) -> Result<Vec<f64>> {
    let (mut generator, mut pilot, mut seen) = (Xoshiro256PlusPlus::seed_from_u64(0), Tally::new(protocol), 0);
    for path in files {
        for_each_report(protocol, path, |report| {
            if !matches!(report, Report::Baseline(_)) {
                if seen < total && generator.random_range(seen..total) < seen + wanted {
                    pilot.add(report);
                    wanted -= 1;
                }
                seen += 1;
            }
        })?;
    }
    if seen == total {
        Ok(pilot.column_sums())
    } else {
        Err(Error::Input("the reports changed while they were read".into()))
    }
}

/// Fits an estimator to the blocks that arrived, and applies it.
pub fn estimate(protocol: &Protocol, files: &[PathBuf], estimator: &Estimator, level: f64) -> Result<Analysis> {
    let (d, epsilon, model) =
        (protocol.design().d(), protocol.design().epsilon(), Model { level, ..*protocol.design().model() });
    plain(model.validate())?;
    let ([baseline_reports, vectors], mut sums) = tally(protocol, files)?;
    let n = baseline_reports + vectors;
    let design = Design::new(n, d, epsilon, model)
        .map_err(|_| Error::Input(format!("an estimate needs at least 2 reports, and there are {n}")))?;
    let procedure = plain(estimator.fit_to_counts(&design, baseline_reports))?;
    let (blocks, signs) = (procedure.blocks(), sums.baseline);
    if blocks.pilot > 0 {
        sums.pilot = pilot_sums(protocol, files, blocks.pilot, vectors)?;
        sums.evaluation.iter_mut().zip(&sums.pilot).for_each(|(all, pilot)| *all -= pilot);
    }
    sums.baseline = if blocks.baseline > 0 { signs } else { 0.0 };
    let raw_estimate = plain(procedure.raw_estimate(&sums))?;
    let raw_gain = raw_estimate - procedure.baseline_estimate(sums.baseline);
    let (welfare, gain_clipping) = (procedure.clipping().apply(raw_estimate), procedure.gain_clipping());
    let gain = gain_clipping.apply(raw_gain);

    let yardstick = Estimator::yardstick(Target::Welfare, Interval::Certified);
    let is_coarse = blocks.evaluation == 0 || procedure.radius() >= plain(yardstick.fit(&design))?.radius();
    let is_vacuous = welfare.upper - welfare.lower >= 0.9 * model.width();
    let baseline = (0.5 + signs / (2.0 * design.delta() * baseline_reports as f64)).clamp(0.0, 1.0);
    Ok(Analysis {
        baseline: (baseline_reports > 0).then_some(baseline),
        gain_radius: gain_clipping.radius(),
        procedure,
        baseline_reports,
        welfare,
        raw_estimate,
        gain,
        is_vacuous,
        is_coarse,
    })
}

impl Analysis {
    /// Whether the estimate rests on any vector message. If not, the gain is a constant and no estimate.
    pub fn uses_vectors(&self) -> bool {
        self.procedure.blocks().evaluation > 0
    }

    /// Nothing if it would be past the limit on `n`.
    fn needed(&self, protocol: &Protocol, radius: f64) -> Option<Needed> {
        let (design, fit) = (self.procedure.design(), |design: &Design| protocol.estimator().fit(design));
        let planned = Precision::Length(2.0 * radius).plan_with(design.d(), design.epsilon(), *design.model(), fit);
        planned.ok().map(|procedure| Needed { radius, participants: procedure.design().n() })
    }

    /// What would give a useful interval, if this one is vacuous or coarse.
    pub fn needed_for_welfare(&self, protocol: &Protocol) -> Option<Needed> {
        (self.is_vacuous || self.is_coarse).then(|| self.needed(protocol, USEFUL_LENGTH / 2.0))?
    }

    /// What would tell the gain from 0, if its interval includes 0. It plans for a gain as large as
    /// the estimate, unless the estimate is next to nothing.
    pub fn needed_for_gain(&self, protocol: &Protocol) -> Option<Needed> {
        let reach = self.gain_radius.min(USEFUL_LENGTH);
        let sought = if self.uses_vectors() && self.gain.value > reach / 10.0 {
            self.gain.value.min(reach)
        } else {
            reach / 2.0
        };
        (self.gain.lower <= 0.0).then(|| self.needed(protocol, sought))?
    }
}
