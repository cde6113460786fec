//! A method, run on simulated trials.

use std::ops::Range;

use crate::engine::{Draws, Engine};
use crate::error::{Error, Result};
use crate::method::{Answer, Batch, Method};
use crate::population::Population;
use crate::procedure::Procedure;
use crate::simd::add_scaled;
use crate::sums::ColumnSums;

/// An endless sequence of simulated trials of one method on one population.
///
/// Replicate `r` depends on the seed, the population, the channel and the block sizes, and on
/// nothing else: not on which other replicates are drawn, nor on the thread or the processor.
/// A range of replicates that runs backwards is empty.
///
/// ```
/// use welfare_core::{Design, Engine, Estimator, Model, Pattern, Simulation};
///
/// let design = Design::new(1_000_000, 64, 1.0, Model::default())?;
/// let procedure = Estimator::named("plug-in")?.fit(&design)?;
/// let population = Pattern::TIES.population(&procedure)?;
/// let simulation = Simulation::new(&procedure, &population, Engine::Counts, 1)?;
/// assert_eq!(simulation.raw_estimates(0..100)[40..], simulation.raw_estimates(40..100));
/// # Ok::<(), welfare_core::Error>(())
/// ```
pub struct Simulation<'a, M: ?Sized> {
    method: &'a M,
    draws: Draws,
}

fn count(replicates: &Range<u64>) -> usize {
    replicates.end.saturating_sub(replicates.start) as usize
}

impl<'a, M: Method + ?Sized> Simulation<'a, M> {
    /// Names the random streams. Methods with equal block sizes get the same draws.
    pub fn new(method: &'a M, population: &Population, engine: Engine, seed: u64) -> Result<Self> {
        Ok(Self { method, draws: Draws::new(method.design(), method.blocks(), population, engine, seed)? })
    }

    /// The method's answer to each replicate. It is asked about whole batches, whatever the range.
    pub fn answers(&self, replicates: Range<u64>) -> Result<Vec<Answer>> {
        let size = Batch::whole_size(self.method.design().d());
        let mut answers = Vec::with_capacity(count(&replicates));
        while answers.len() < count(&replicates) {
            let next = replicates.start + answers.len() as u64;
            let first = next / size * size;
            let whole = self.method.answer(&self.draws.batch(first..first + size))?;
            if whole.len() as u64 != size {
                return Err(Error::Method(format!("it gave {} answers to a batch of {size} replicates", whole.len())));
            }
            answers.extend(&whole[(next - first) as usize..(replicates.end - first).min(size) as usize]);
        }
        Ok(answers)
    }

    /// The column sums behind each replicate. They take memory in proportion to `d`.
    pub fn column_sums(&self, replicates: Range<u64>) -> Vec<ColumnSums> {
        if replicates.is_empty() {
            return Vec::new();
        }
        let (batch, has_vectors) = (self.draws.batch(replicates), self.method.blocks().evaluation > 0);
        let owned = batch.trials().map(|trial| ColumnSums {
            baseline: trial.baseline,
            pilot: trial.pilot.into(),
            evaluation: if has_vectors { trial.evaluation.into() } else { Vec::new() },
            counts: trial.counts.into(),
        });
        owned.collect()
    }
}

/// A procedure treats columns one by one, so its sums are used as they are drawn, and never held.
impl Simulation<'_, Procedure> {
    /// The estimate of each replicate before clipping.
    pub fn raw_estimates(&self, replicates: Range<u64>) -> Vec<f64> {
        self.raw_estimates_by(replicates, |parts, draw| parts.map(draw).collect())
    }

    /// The estimate of each replicate before clipping, with the work shared out by the caller.
    ///
    /// `run` maps a function over the parts of a replicate, on any threads, and returns its
    /// results in order. There is one part for every `2²⁰` columns.
    pub fn raw_estimates_by(
        &self,
        replicates: Range<u64>,
        run: impl FnOnce(Range<u64>, &(dyn Fn(u64) -> Vec<f64> + Sync)) -> Vec<Vec<f64>>,
    ) -> Vec<f64> {
        if replicates.is_empty() {
            return Vec::new();
        }
        let mut totals = vec![0.0; count(&replicates)];
        for part in run(0..self.draws.parts(), &|part| self.rule_totals(replicates.clone(), part)) {
            add_scaled(&mut totals, 1.0, &part);
        }
        let combine = self.method.combiner();
        self.draws.signs(replicates).into_iter().zip(totals).map(|(signs, total)| combine(signs, total)).collect()
    }

    /// For each replicate, the sum of the rule over the columns of one part.
    fn rule_totals(&self, replicates: Range<u64>, part: u64) -> Vec<f64> {
        let (rule, blocks) = (self.method.rule(), self.method.blocks());
        let (mut totals, mut scratch) = (vec![0.0; count(&replicates)], Default::default());
        let used = |used: bool, people: u64| if used { people } else { 0 };
        let people = [used(rule.uses_pilot(), blocks.pilot), used(!rule.terms.is_empty(), blocks.evaluation)];
        self.draws.vectors(people, replicates.clone(), part, |tile| {
            let sums =
                rule.totals(blocks, [tile.pilot, tile.evaluation, tile.counts], count(&tile.replicates), &mut scratch);
            let first = replicates.start.max(tile.replicates.start);
            let totals = &mut totals[(first - replicates.start) as usize..];
            add_scaled(totals, 1.0, &sums[(first - tile.replicates.start) as usize..]);
        });
        totals
    }
}
