//! Guesses at what work costs, in nanoseconds on a nominal core.
//!
//! They divide work among shards and into records, and give a dry run its forecast. No result
//! depends on them. The figures are rounded from `docs/speed.md`.

use welfare_core::{Blocks, Design, Engine, Layout, Profile};

use crate::experiment::{EstimatorEntry, PatternEntry, Row};

/// A fit that searches, one that does not, and one row's prediction.
const SEARCH: f64 = 2e7;
const PLAIN_FIT: f64 = 1e6;
const PREDICTION: f64 = 1e5;
/// One column of one block at ties, and elsewhere, where it takes two binomial draws.
const TIED_COLUMN: f64 = 4.0;
const OTHER_COLUMN: f64 = 9.0;
/// A rule's total at ties: for each column where they are few, and for each unit of `√d` where they are many.
const SINGLE_COLUMN: f64 = 1.5;
const STEPS: f64 = 60.0;
/// A replicate's baseline draw and its place in the store.
const REPLICATE: f64 = 8.0;
/// Past this noise in one column, no rule beats a constant, and tuned estimators give up their vectors.
const HOPELESS_SIGMA: f64 = 4.0;

/// The blocks of vector messages that an estimator is likely to use.
pub(crate) fn likely_vector_blocks(profile: Profile, design: &Design) -> u32 {
    if profile.gives_up && design.sigma() > HOPELESS_SIGMA { 0 } else { profile.vector_blocks }
}

/// The engine that is likely to draw a row, before its fit is known.
pub(crate) fn likely_engine(row: &Row, pattern: &PatternEntry, entry: &EstimatorEntry) -> Engine {
    let has_totals = matches!(pattern.pattern.layout, Layout::Ties)
        && entry.external().is_none()
        && likely_vector_blocks(entry.profile(), &row.design) == 1;
    if row.engine == Engine::Totals && !has_totals { Engine::Counts } else { row.engine }
}

/// The blocks of vector messages that are in use.
pub(crate) fn vector_blocks(blocks: Blocks) -> u32 {
    u32::from(blocks.pilot > 0) + u32::from(blocks.evaluation > 0)
}

/// One row's prediction, and its share of a fit that serves this many patterns.
pub(crate) fn setup(profile: Profile, design: &Design, patterns: usize) -> f64 {
    let fit = if profile.searches { SEARCH } else { PLAIN_FIT };
    PREDICTION + fit * f64::from(likely_vector_blocks(profile, design).max(1)) / patterns as f64
}

/// One replicate with this many blocks of vector messages.
pub(crate) fn replicate(engine: Engine, design: &Design, pattern: &PatternEntry, blocks: u32) -> f64 {
    let (n, d) = (design.n() as f64, design.d() as f64);
    let column = if matches!(pattern.pattern.layout, Layout::Ties) { TIED_COLUMN } else { OTHER_COLUMN };
    match engine {
        Engine::Counts => REPLICATE + f64::from(blocks) * d * column,
        Engine::Totals => REPLICATE + (SINGLE_COLUMN * d).min(STEPS * d.sqrt()),
        // Each person takes a record and a sign, and a vector of signs comes twelve to the nanosecond.
        Engine::Participants => 200.0 + n * (12.0 + f64::from(blocks.min(1)) * d / 12.0),
    }
}
