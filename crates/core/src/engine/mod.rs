//! Simulated trials, delivered as column sums.

mod binomial;
mod counts;
mod multinomial;
mod participants;
mod rejection;
mod stream;

use std::ops::Range;

use self::stream::Key;
use crate::design::{Blocks, Design, MAX_LISTED_STRATA};
use crate::error::{Result, require};
use crate::named::named_enum;
use crate::population::{Population, TILE};
use crate::procedure::Procedure;

/// Columns in one part of a replicate. Parts can be drawn on different threads.
pub(crate) const PART: u64 = 256 * TILE;
/// The most signs, `n·d`, that the participant engine draws for one replicate.
const MAX_SIGNS: f64 = 1e11;

named_enum! {
    /// How trials are simulated. The two have the same law and different draws.
    #[derive(Default)]
    Engine {
        /// The column sums directly, in `O(d)` for a replicate.
        #[default]
        Counts = "counts",
        /// Every record and message, in `O(n·d)`.
        Participants = "participants",
    }
}

impl Engine {
    /// Refuses a design whose single replicate is out of this engine's reach.
    pub fn check(self, design: &Design) -> Result<()> {
        let (n, d) = (design.n(), design.d());
        require!(
            self == Self::Counts || (d <= MAX_LISTED_STRATA && n as f64 * d as f64 <= MAX_SIGNS),
            "n = {n} and d = {d} are past the limits of engine = \"participants\" (d up to 2^24, n·d up to \
             {MAX_SIGNS:e}); engine = \"counts\" draws the same law"
        );
        Ok(())
    }

    /// Replicates that are drawn together. Work split at multiples of this draws nothing twice.
    pub fn batch_size(self, d: u64) -> u64 {
        match self {
            Self::Counts => counts::batch_size(d),
            Self::Participants => 1,
        }
    }
}

/// The column sums of some replicates over some columns. The sum of the `j`-th column in the
/// `r`-th replicate is at `j·(number of replicates) + r`. An empty block has an empty slice.
struct Tile<'a> {
    replicates: Range<u64>,
    columns: Range<u64>,
    pilot: &'a [f64],
    evaluation: &'a [f64],
}

/// All that an estimator sees of one trial: the sum of the signs in each block and column.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ColumnSums {
    /// The sum of the one-sign messages.
    pub baseline: f64,
    /// The pilot block's sum for each stratum, or nothing if that block is empty.
    pub pilot: Vec<f64>,
    /// The same for the evaluation block.
    pub evaluation: Vec<f64>,
}

/// An endless sequence of simulated trials of one procedure on one population.
///
/// Replicate `r` depends on the seed, the population, the channel and the block sizes, and on
/// nothing else: not on which other replicates are drawn, nor on the thread or the processor.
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
pub struct Simulation {
    design: Design,
    blocks: Blocks,
    procedure: Procedure,
    population: Population,
    engine: Engine,
    key: Key,
}

impl Simulation {
    /// Names the random streams. Procedures with equal block sizes get the same draws.
    pub fn new(procedure: &Procedure, population: &Population, engine: Engine, seed: u64) -> Result<Self> {
        let (design, blocks) = (*procedure.design(), procedure.blocks());
        engine.check(&design)?;
        population.check(&design)?;
        let mut words = vec![seed, design.delta().to_bits(), blocks.baseline, blocks.pilot, blocks.evaluation];
        words.extend(population.identity());
        let (procedure, population) = (procedure.clone(), population.clone());
        Ok(Self { design, blocks, procedure, population, engine, key: Key::new(&words) })
    }

    fn parts(&self) -> u64 {
        match self.engine {
            Engine::Counts => self.design.d().div_ceil(PART),
            Engine::Participants => 1,
        }
    }

    /// Draws the pilot and the evaluation block. Each has its own streams, so one can be left empty.
    fn draw(&self, people: [u64; 2], replicates: Range<u64>, part: u64, visit: impl FnMut(&Tile)) {
        match self.engine {
            _ if people[1] == 0 => {}
            Engine::Counts => self.draw_counts(people, replicates, part, visit),
            Engine::Participants => self.draw_participants(people, replicates, visit),
        }
    }

    fn draw_signs(&self, replicates: Range<u64>) -> Vec<f64> {
        match self.engine {
            Engine::Counts => self.draw_sign_counts(replicates),
            Engine::Participants => self.draw_sign_participants(replicates),
        }
    }

    /// The estimate of each replicate before clipping.
    pub fn raw_estimates(&self, replicates: Range<u64>) -> Vec<f64> {
        self.raw_estimates_by(replicates, |parts, draw| parts.map(draw).collect())
    }

    /// The same, where `run` maps a function over the parts of a replicate, on any threads, and
    /// returns its results in order. There is one part for every `2²⁰` columns.
    pub fn raw_estimates_by(
        &self,
        replicates: Range<u64>,
        run: impl FnOnce(Range<u64>, &(dyn Fn(u64) -> Vec<f64> + Sync)) -> Vec<Vec<f64>>,
    ) -> Vec<f64> {
        let parts = run(0..self.parts(), &|part| self.rule_totals(replicates.clone(), part));
        let mut totals = vec![0.0; (replicates.end - replicates.start) as usize];
        parts.iter().for_each(|part| crate::simd::add_scaled(&mut totals, 1.0, part));
        let combine = self.procedure.combiner();
        self.draw_signs(replicates).into_iter().zip(totals).map(|(signs, total)| combine(signs, total)).collect()
    }

    /// For each replicate, the sum of the rule over the columns of one part.
    fn rule_totals(&self, replicates: Range<u64>, part: u64) -> Vec<f64> {
        let mut totals = vec![0.0; (replicates.end - replicates.start) as usize];
        let (rule, mut scratch) = (self.procedure.rule(), Default::default());
        let used = |used: bool, people: u64| if used { people } else { 0 };
        let people = [used(rule.uses_pilot(), self.blocks.pilot), used(!rule.terms.is_empty(), self.blocks.evaluation)];
        self.draw(people, replicates.clone(), part, |tile| {
            let copies = (tile.replicates.end - tile.replicates.start) as usize;
            let sums = rule.totals(self.blocks, [tile.pilot, tile.evaluation], copies, &mut scratch);
            let first = replicates.start.max(tile.replicates.start);
            let totals = &mut totals[(first - replicates.start) as usize..];
            crate::simd::add_scaled(totals, 1.0, &sums[(first - tile.replicates.start) as usize..]);
        });
        totals
    }

    /// The column sums behind each replicate. They take memory in proportion to `d`.
    pub fn column_sums(&self, replicates: Range<u64>) -> Vec<ColumnSums> {
        let block = |people: u64| vec![0.0; if people == 0 { 0 } else { self.design.d() as usize }];
        let start = |baseline| ColumnSums {
            baseline,
            pilot: block(self.blocks.pilot),
            evaluation: block(self.blocks.evaluation),
        };
        let mut trials: Vec<_> = self.draw_signs(replicates.clone()).into_iter().map(start).collect();
        for part in 0..self.parts() {
            self.draw([self.blocks.pilot, self.blocks.evaluation], replicates.clone(), part, |tile| {
                let copies = (tile.replicates.end - tile.replicates.start) as usize;
                for (copy, replicate) in tile.replicates.clone().enumerate().filter(|(_, r)| replicates.contains(r)) {
                    let trial = &mut trials[(replicate - replicates.start) as usize];
                    for (sums, drawn) in [(&mut trial.pilot, tile.pilot), (&mut trial.evaluation, tile.evaluation)] {
                        let places = sums.iter_mut().skip(tile.columns.start as usize);
                        places.zip(drawn.iter().skip(copy).step_by(copies)).for_each(|(place, sum)| *place = *sum);
                    }
                }
            });
        }
        trials
    }
}
