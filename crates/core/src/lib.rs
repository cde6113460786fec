//! Estimators, honest intervals and exact simulation for the welfare of the optimal treatment rule
//! when each participant sends one locally private message.
//!
//! A [`Design`] is a trial's size and budget. An [`Estimator`] fitted to it is a [`Procedure`],
//! which predicts its own risk and turns [`ColumnSums`] into an estimate. Those sums come from a
//! [`Simulation`] of a [`Pattern`], or from real messages of a [`Channel`].
//!
//! ```
//! use welfare_core::{Design, Engine, Estimator, Model, Pattern, Simulation};
//!
//! let design = Design::new(8_000_000, 256, 1.0, Model::default())?;
//! let procedure = Estimator::named("minimax")?.fit(&design)?;
//! let population = Pattern::TIES.population(&procedure)?;
//! let truth = population.truth(design.model());
//!
//! let estimates = Simulation::new(&procedure, &population, Engine::Counts, 1)?.estimates(0..1000);
//! assert!(estimates.iter().filter(|estimate| estimate.covers(truth)).count() >= 900);
//! # Ok::<(), welfare_core::Error>(())
//! ```
//!
//! Any other way to estimate is a [`Method`], and is simulated on the same draws.
//!
//! The crate opens no file and starts no thread, and gives the same bits on every processor.

mod allocation;
mod asymptotic;
mod channel;
mod decision;
mod design;
mod engine;
mod error;
mod estimator;
mod groups;
mod lower;
mod method;
mod named;
mod numeric;
mod pattern;
mod plan;
mod population;
mod procedure;
mod rate;
mod risk;
mod rule;
mod simd;
mod simulation;
mod stored;
mod strata;
mod sums;
mod tally;
mod yardstick;

pub use allocation::Allocation;
pub use asymptotic::{CandidateRate, PathBounds, PathSlopes, RateJudgement, RateVerdict, ResourcePath};
pub use channel::{Channel, Record, ShortMessage};
pub use decision::{Decision, Effects, Personalising};
pub use design::{Blocks, Bounds, Design, MAX_LISTED_STRATA, Model, Target};
pub use engine::Engine;
pub use error::{Error, Result};
pub use estimator::{Estimator, Objective, Options, PaperBranch, Profile};
pub use groups::Groups;
pub use lower::{LowerBound, MatchedPriors, Side};
pub use method::{Answer, Batch, Method};
pub use numeric::binomial::{binomial_cdf, clopper_pearson_lower, clopper_pearson_upper};
pub use numeric::normal::normal_upper_quantile;
pub use pattern::{Layout, Pattern, PatternKind, Size};
pub use plan::Precision;
pub use population::Population;
pub use procedure::{Clipping, Estimate, Procedure};
pub use rate::{Rate, Regime, log_factor};
pub use risk::interval::{Interval, bias_aware_radius};
pub use risk::prediction::Prediction;
pub use rule::{Knots, chebyshev_approximation};
pub use simd::InstructionSet;
pub use simulation::Simulation;
pub use stored::StoredProcedure;
pub use strata::{Strata, Stratum};
pub use sums::{ColumnSums, Trial, pieces};
pub use tally::{HadamardTally, SignTally};
pub use yardstick::Yardstick;
