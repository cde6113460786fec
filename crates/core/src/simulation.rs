//! A method, run on simulated trials.

use std::ops::Range;

use crate::engine::{Draws, Engine};
use crate::error::{Error, Result};
use crate::method::{Answer, Batch, Method};
use crate::population::Population;
use crate::procedure::{Estimate, Procedure};
use crate::simd::add_scaled;
use crate::sums::ColumnSums;

/// An endless sequence of simulated trials of one method on one population.
///
/// Replicate `r` depends on the seed, the population, the channel and the block sizes, and on
/// nothing else: not on which other replicates are drawn, nor on the thread or the processor.
/// Under [`Engine::Totals`] it depends on the procedure's rule and knots too.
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
    /// Names the random streams. Methods with equal block sizes get the same draws, except from `totals`.
    pub fn new(method: &'a M, population: &Population, engine: Engine, seed: u64) -> Result<Self> {
        Ok(Self { method, draws: Draws::new(method, population, engine, seed)? })
    }

    /// The method's answer to each replicate. It is asked about whole batches, whatever the range.
    pub fn answers(&self, replicates: Range<u64>) -> Result<Vec<Answer>> {
        if let Some(procedure) = self.method.as_procedure()
            && let Some(totals) = self.draws.totals(replicates.clone())
        {
            let combiners = procedure.combiners();
            let answer = |(totals, signs): ([f64; 2], f64)| {
                procedure.answer_around([0, 1].map(|side| combiners[side](signs, totals[side])))
            };
            return Ok(totals.into_iter().zip(self.signs(replicates)).map(answer).collect());
        }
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
    ///
    /// Trials that [`Engine::Totals`] draws have none, and the list is then empty.
    pub fn column_sums(&self, replicates: Range<u64>) -> Vec<ColumnSums> {
        if replicates.is_empty() || self.draws.lacks_columns() {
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

    fn signs(&self, replicates: Range<u64>) -> Vec<f64> {
        if replicates.is_empty() { Vec::new() } else { self.draws.signs(replicates) }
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
        let (rule, blocks, [combine, _]) = (self.method.rule(), self.method.blocks(), self.method.combiners());
        let mut totals = self
            .totals_by(replicates.clone(), 1, run, |sums, copies, scratch| rule.totals(blocks, sums, copies, scratch));
        totals.iter_mut().zip(self.signs(replicates)).for_each(|(total, signs)| *total = combine(signs, *total));
        totals
    }

    /// The estimate and the interval of each replicate, after clipping.
    pub fn estimates(&self, replicates: Range<u64>) -> Vec<Estimate> {
        let pairs = self.estimates_and_centres_by(replicates, |parts, draw| parts.map(draw).collect());
        let clipping = self.method.clipping();
        pairs.as_chunks().0.iter().map(|pair| clipping.apply_to_answer(self.method.answer_around(*pair))).collect()
    }

    /// As [`Self::raw_estimates_by`], with each raw estimate followed by the centre of its interval.
    ///
    /// The two differ only if the procedure has a second rule.
    pub fn estimates_and_centres_by(
        &self,
        replicates: Range<u64>,
        run: impl FnOnce(Range<u64>, &(dyn Fn(u64) -> Vec<f64> + Sync)) -> Vec<Vec<f64>>,
    ) -> Vec<f64> {
        let (rules, blocks, combiners) = (self.method.rules(), self.method.blocks(), self.method.combiners());
        let mut totals = self
            .totals_by(replicates.clone(), 2, run, |sums, copies, scratch| rules.totals(blocks, sums, copies, scratch));
        for (pair, signs) in totals.as_chunks_mut().0.iter_mut().zip(self.signs(replicates)) {
            *pair = [0, 1].map(|side| combiners[side](signs, pair[side]));
        }
        totals
    }

    /// For each replicate, `width` totals over all columns. `of_tile` gives them for the replicates of one tile.
    fn totals_by<Scratch: Default>(
        &self,
        replicates: Range<u64>,
        width: usize,
        run: impl FnOnce(Range<u64>, &(dyn Fn(u64) -> Vec<f64> + Sync)) -> Vec<Vec<f64>>,
        of_tile: impl for<'s> Fn([&[f64]; 3], usize, &'s mut Scratch) -> &'s [f64] + Sync,
    ) -> Vec<f64> {
        if replicates.is_empty() {
            return Vec::new();
        }
        if let Some(totals) = self.draws.totals(replicates.clone()) {
            return if width == 2 { totals.into_flattened() } else { totals.iter().map(|pair| pair[0]).collect() };
        }
        // A second rule reads no block that the first does not.
        let (rule, blocks) = (self.method.rule(), self.method.blocks());
        let used = |used: bool, people: u64| if used { people } else { 0 };
        let people = [used(rule.uses_pilot(), blocks.pilot), used(!rule.terms.is_empty(), blocks.evaluation)];
        let of_part = |part: u64| {
            let (mut totals, mut scratch) = (vec![0.0; width * count(&replicates)], Scratch::default());
            self.draws.vectors(people, replicates.clone(), part, |tile| {
                let sums = of_tile([tile.pilot, tile.evaluation, tile.counts], count(&tile.replicates), &mut scratch);
                let first = replicates.start.max(tile.replicates.start);
                let totals = &mut totals[width * (first - replicates.start) as usize..];
                add_scaled(totals, 1.0, &sums[width * (first - tile.replicates.start) as usize..]);
            });
            totals
        };
        let mut totals = vec![0.0; width * count(&replicates)];
        for part in run(0..self.draws.parts(), &of_part) {
            add_scaled(&mut totals, 1.0, &part);
        }
        totals
    }
}
