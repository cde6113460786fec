//! The trait that stands between column sums and answers.

use crate::design::{Blocks, Design};
use crate::error::Result;
use crate::population::Population;
use crate::risk::prediction::Prediction;
use crate::sums::{TILE, Trial};

/// About the most sums in a batch. At half a megabyte, the cost of handing one over no longer shows.
const BATCH_SUMS: u64 = 16 * TILE;
/// The most replicates in a batch, so that a slow method does little more than it is asked for.
const BATCH_REPLICATES: u64 = 256;

/// What a method says of one trial, before clipping.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Answer {
    /// The raw estimate.
    pub estimate: f64,
    /// The lower and the upper end of its interval, if it has one.
    pub interval: Option<(f64, f64)>,
}

/// The column sums of some simulated trials, and all that is public about them.
///
/// It holds neither the population nor the truth.
#[derive(Debug, Clone, PartialEq)]
pub struct Batch {
    design: Design,
    blocks: Blocks,
    seed: u32,
    /// A whole number of trials, each [`Self::width`] long.
    pub(crate) numbers: Vec<f64>,
}

impl Batch {
    /// The replicates in a whole batch. It depends on `d` alone, and batches start at its multiples.
    pub fn whole_size(d: u64) -> u64 {
        // A batch is a whole number of the engine's tiles, unless one tile is too many replicates.
        let in_tile = (TILE / d).clamp(1, BATCH_REPLICATES);
        in_tile * ((BATCH_SUMS / d).min(BATCH_REPLICATES) / in_tile).max(1)
    }

    /// A batch in which every sum is 0.
    pub(crate) fn empty(design: Design, blocks: Blocks, seed: u32, replicates: usize) -> Self {
        let mut batch = Self { design, blocks, seed, numbers: Vec::new() };
        batch.numbers = vec![0.0; replicates * batch.width()];
        batch
    }

    /// The trials' design.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// How many people sent which message.
    pub fn blocks(&self) -> Blocks {
        self.blocks
    }

    /// A seed for a method that draws random numbers. It is below 2³¹, which R needs.
    pub fn seed(&self) -> u32 {
        self.seed
    }

    /// The numbers of one trial: the baseline sum, the `d` evaluation sums, and then any pilot sums or group counts.
    pub fn width(&self) -> usize {
        1 + self.design.d() as usize * if self.blocks.pilot > 0 { 2 } else { 1 } + self.design.counts()
    }

    /// The numbers of all trials, one trial after another.
    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    /// The trials, in order.
    pub fn trials(&self) -> impl ExactSizeIterator<Item = Trial<'_>> {
        self.numbers.chunks_exact(self.width()).map(|numbers| {
            let (evaluation, rest) = numbers[1..].split_at(self.design.d() as usize);
            let (pilot, counts) = rest.split_at(rest.len() - self.design.counts());
            Trial { baseline: numbers[0], pilot, evaluation, counts }
        })
    }
}

/// Any way to turn a trial's column sums into an estimate, at one design.
///
/// [`Procedure`](crate::Procedure) is one, and a user's program is another. A method sees the whole
/// vector of sums, so it need not treat the columns one by one.
///
/// ```
/// use welfare_core::{Answer, Batch, Blocks, Design, Engine, Method, Model, Pattern, Result, Simulation};
///
/// /// Takes every stratum to be tied.
/// struct Sceptic(Design);
///
/// impl Method for Sceptic {
///     fn design(&self) -> &Design {
///         &self.0
///     }
///
///     fn blocks(&self) -> Blocks {
///         Blocks { baseline: self.0.n(), ..Blocks::default() }
///     }
///
///     fn answer(&self, batch: &Batch) -> Result<Vec<Answer>> {
///         let scale = 0.5 / (self.0.delta() * self.0.n() as f64);
///         Ok(batch.trials().map(|trial| Answer { estimate: 0.5 + scale * trial.baseline, interval: None }).collect())
///     }
/// }
///
/// let method = Sceptic(Design::new(1_000_000, 8, 1.0, Model::default())?);
/// let answers = Simulation::new(&method, &Pattern::TIES.population(&method)?, Engine::Counts, 1)?.answers(0..100)?;
/// assert!(answers.iter().all(|answer| (answer.estimate - 0.5).abs() < 0.01));
/// # Ok::<(), welfare_core::Error>(())
/// ```
pub trait Method: Sync {
    /// The design that it is for.
    fn design(&self) -> &Design;

    /// How many people send which message. Methods with equal blocks share their draws.
    fn blocks(&self) -> Blocks;

    /// One answer for each trial of a batch, in order. The same batch must get the same answers.
    fn answer(&self, batch: &Batch) -> Result<Vec<Answer>>;

    /// The raw error's moments on a population, if the method can work them out.
    fn prediction(&self, _population: &Population) -> Option<Prediction> {
        None
    }

    /// The constant contrast at which its raw error is worst, if it knows.
    fn worst_contrast(&self) -> Option<f64> {
        None
    }

    /// The built-in procedure that it is, if any. [`Engine::Totals`](crate::Engine::Totals) reads the rule from it.
    fn as_procedure(&self) -> Option<&crate::Procedure> {
        None
    }
}
