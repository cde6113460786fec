//! From an experiment file to result files and verdicts.
//!
//! An [`Experiment`] lists rows: one estimator in one cell. A [`Sweep`] does the work that its
//! folder's store lacks, and publishes the rows. [`Results`] reads them back, and [`check`] judges them.
//!
//! ```
//! use std::path::Path;
//! use welfare_sweep::{Experiment, Results, Silent, Sweep, Verdict, check};
//!
//! let text = "replicates = 500\n[grid]\nd = 16\nepsilon = 1\nn = 1e6";
//! let experiment = Experiment::parse(Path::new("small.toml"), text)?;
//! let folder = tempfile::tempdir().unwrap();
//! Sweep::new(&experiment, folder.path(), None).run(&Silent)?;
//!
//! let results = [Results::open(folder.path())?];
//! assert!(check(&results).iter().all(|finding| finding.verdict == Verdict::Pass));
//! # Ok::<(), welfare_sweep::Error>(())
//! ```

mod announcement;
mod check;
mod computed;
mod cost;
mod digest;
mod draws;
mod effort;
mod exhibits;
mod experiment;
mod extents;
mod external;
mod key;
mod observer;
mod overview;
mod plan;
mod planning;
mod provenance;
mod publish;
mod rates;
mod ratio;
mod records;
mod replies;
mod results;
mod run;
mod seal;
mod squared_errors;
mod status;
mod store;
mod summary;
mod verdict;
mod work;

pub use check::{Check, FALSE_ALARM_RATE, Finding, Review, Slope, Verdict, check, worst_cases, yardstick};
pub use computed::predict;
pub use draws::{Replay, replay, write_draws};
pub use effort::DryRun;
pub use exhibits::{BiasCurve, Exhibits, Zipper};
pub use experiment::{EstimatorEntry, Experiment, PatternEntry, Supplied};
pub use external::{ANSWER_BYTES, batch_header, read_answers, stop_programs};
pub use observer::{Observer, Silent};
pub use overview::Overview;
pub use plan::Shard;
pub use planning::{PredictedRow, Risk, TrialSize};
pub use provenance::{COMMIT, Provenance};
pub use rates::{BoundRatios, BoundsAtSize, Exponent, MeasuredRisk, RateFinding, Rates};
pub use ratio::{MseRatio, mse_ratios};
pub use results::{Opened, Results};
pub use run::{Forecast, Outcome, Sweep};
pub use status::Status;
pub use summary::{Measured, SummaryRow};
pub use welfare_tables::{Error, Result};
pub use work::Tidy;
