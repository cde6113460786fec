//! Simulated trials, delivered as column sums or as a rule's totals over them.

mod binomial;
mod counts;
mod grouped;
mod multinomial;
mod participants;
mod rejection;
mod staircase;
mod stream;
mod totals;

use std::ops::Range;

use rand::Rng;

use self::stream::Key;
use self::totals::Totals;
use crate::design::{Blocks, Design, MAX_LISTED_STRATA};
use crate::error::{Result, require};
use crate::method::{Batch, Method};
use crate::named::named_enum;
use crate::population::Population;
use crate::sums::PART;

/// The most signs, `n·d`, that the participant engine draws for one replicate.
const MAX_SIGNS: f64 = 1e11;

named_enum! {
    /// How trials are simulated. All have the same law and different draws.
    #[derive(Default)]
    Engine {
        /// The column sums directly, in `O(d)` for a replicate.
        #[default]
        Counts = "counts",
        /// Every record and message, in `O(n·d)`.
        Participants = "participants",
        /// A rule's total over tied columns, in `O(√d)`, with no column sums. See [`Engine::used_for`].
        Totals = "totals",
    }
}

impl Engine {
    /// Refuses a design whose single replicate is out of this engine's reach.
    pub fn check(self, design: &Design) -> Result<()> {
        let (n, d) = (design.n(), design.d());
        require!(
            self != Self::Participants || (d <= MAX_LISTED_STRATA && n as f64 * d as f64 <= MAX_SIGNS),
            "n = {n} and d = {d} are past the limits of engine = \"participants\" (d up to 2^24, n·d up to \
             {MAX_SIGNS:e}); engine = \"counts\" draws the same law"
        );
        Ok(())
    }

    /// Names its draws, as [`Estimator::version`](crate::Estimator::version) does a fit's numbers.
    pub fn version(self) -> u32 {
        match self {
            Self::Counts | Self::Participants => 1,
            // It leaves some trials to `counts`, so it changes whenever that does.
            Self::Totals => 2 + Self::Counts.version(),
        }
    }

    /// The engine that draws a method's trials when this one is asked for.
    ///
    /// `Totals` serves exact ties and a procedure that is piecewise linear in one block with one group. It leaves
    /// all else to `Counts`.
    pub fn used_for(self, method: &(impl Method + ?Sized), population: &Population) -> Self {
        let has_totals =
            || population.largest_contrast() == 0.0 && method.as_procedure().and_then(totals::knots).is_some();
        if self == Self::Totals && !has_totals() { Self::Counts } else { self }
    }

    /// Replicates that are drawn together. Work split at multiples of this draws nothing twice.
    pub fn batch_size(self, d: u64) -> u64 {
        match self {
            Self::Counts => counts::batch_size(d),
            Self::Totals => totals::batch_size(d),
            Self::Participants => 1,
        }
    }
}

/// The column sums of some replicates over some columns. The sum of the `j`-th column in the
/// `r`-th replicate is at `j·(number of replicates) + r`. An empty block has an empty slice.
pub(crate) struct Tile<'a> {
    pub(crate) replicates: Range<u64>,
    columns: Range<u64>,
    pub(crate) pilot: &'a [f64],
    pub(crate) evaluation: &'a [f64],
    /// The people who named each group, laid out likewise. With groups, a tile holds every column.
    pub(crate) counts: &'a [f64],
}

/// The child of a simulation's key that belongs to the evaluation block.
const EVALUATION: u64 = 2;
/// The child of a simulation's key that gives its batches' seeds. The three blocks have 0, 1 and 2.
const SEEDS: u64 = 3;

/// The column sums of an endless sequence of trials. Only `totals` knows what will be done with them.
pub(crate) struct Draws {
    design: Design,
    blocks: Blocks,
    population: Population,
    engine: Engine,
    /// Present exactly when the engine is `totals`.
    totals: Option<Totals>,
    key: Key,
}

impl Draws {
    pub(crate) fn new(
        method: &(impl Method + ?Sized),
        population: &Population,
        engine: Engine,
        seed: u64,
    ) -> Result<Self> {
        let (design, blocks, engine) = (method.design(), method.blocks(), engine.used_for(method, population));
        engine.check(design)?;
        population.check(design)?;
        let mut words = vec![seed, design.delta().to_bits(), blocks.baseline, blocks.pilot, blocks.evaluation];
        words.extend(population.identity());
        if design.is_grouped() {
            words.extend([design.groups(), design.kappa().to_bits()]);
        }
        let procedure = method.as_procedure().filter(|_| engine == Engine::Totals);
        let totals = procedure.and_then(|procedure| Some(Totals::new(procedure, &totals::knots(procedure)?)));
        words.extend(totals.iter().flat_map(Totals::identity));
        Ok(Self {
            design: *design,
            blocks: blocks.checked(design)?,
            population: population.clone(),
            engine,
            totals,
            key: Key::new(&words),
        })
    }

    /// Whether the engine in use is `totals`.
    pub(crate) fn lacks_columns(&self) -> bool {
        self.totals.is_some()
    }

    /// The totals of the procedure's two rules in each replicate, if the engine draws them directly.
    pub(crate) fn totals(&self, replicates: Range<u64>) -> Option<Vec<[f64; 2]>> {
        Some(self.totals.as_ref()?.draw(self.key.child(EVALUATION), replicates))
    }

    /// The number of parts in a replicate, each of which can be drawn alone.
    pub(crate) fn parts(&self) -> u64 {
        match self.engine {
            Engine::Counts if !self.design.is_grouped() => self.design.d().div_ceil(PART),
            Engine::Counts | Engine::Participants | Engine::Totals => 1,
        }
    }

    /// Draws the pilot and the evaluation block. Each has its own streams, so one can be left empty.
    pub(crate) fn vectors(&self, people: [u64; 2], replicates: Range<u64>, part: u64, visit: impl FnMut(&Tile)) {
        match self.engine {
            _ if people[1] == 0 => {}
            Engine::Counts if self.design.is_grouped() => self.draw_grouped(people[1], replicates, visit),
            Engine::Counts => self.draw_counts(people, replicates, part, visit),
            Engine::Participants => self.draw_participants(people, replicates, visit),
            Engine::Totals => unreachable!("callers ask `lacks_columns` or `totals` first"),
        }
    }

    /// The sum of the one-sign messages in each replicate.
    pub(crate) fn signs(&self, replicates: Range<u64>) -> Vec<f64> {
        match self.engine {
            Engine::Counts | Engine::Totals => self.draw_sign_counts(replicates),
            Engine::Participants => self.draw_sign_participants(replicates),
        }
    }

    /// All sums of at least one replicate.
    pub(crate) fn batch(&self, replicates: Range<u64>) -> Batch {
        let seed = self.key.child(SEEDS).child(replicates.start).generator().next_u32() >> 1;
        let mut batch = Batch::empty(self.design, self.blocks, seed, (replicates.end - replicates.start) as usize);
        let (width, d) = (batch.width(), self.design.d() as usize);
        for (trial, signs) in batch.numbers.chunks_exact_mut(width).zip(self.signs(replicates.clone())) {
            trial[0] = signs;
        }
        for part in 0..self.parts() {
            self.vectors([self.blocks.pilot, self.blocks.evaluation], replicates.clone(), part, |tile| {
                let copies = (tile.replicates.end - tile.replicates.start) as usize;
                for (copy, replicate) in tile.replicates.clone().enumerate().filter(|(_, r)| replicates.contains(r)) {
                    let first = (replicate - replicates.start) as usize * width + 1 + tile.columns.start as usize;
                    copy_every(&mut batch.numbers[first..], &tile.evaluation[copy..], copies);
                    // A trial has a pilot block or groups, and never both.
                    for rest in [tile.pilot, tile.counts].into_iter().filter(|rest| !rest.is_empty()) {
                        copy_every(&mut batch.numbers[first + d..], &rest[copy..], copies);
                    }
                }
            });
        }
        batch
    }
}

/// Copies the first value of `source`, and every `step`-th after it, to the start of `target`.
fn copy_every(target: &mut [f64], source: &[f64], step: usize) {
    if step == 1 {
        target[..source.len()].copy_from_slice(source);
    } else {
        target.iter_mut().zip(source.iter().step_by(step)).for_each(|(place, value)| *place = *value);
    }
}
