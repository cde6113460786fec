//! Real trials: a public [`Protocol`], one private report for each participant, and an honest
//! interval from the reports alone.
//!
//! [`privatize`] runs where the data are. [`estimate`] runs anywhere. [`tabulate`] is not private,
//! and is for whoever already holds the data.
//!
//! ```
//! use welfare_trial::{Balance, Protocol, Source, estimate, privatize};
//!
//! let text = r#"
//!     epsilon = 3
//!     expected-participants = 40_000
//!     treatment = { column = "arm", treated = "drug", control = "none" }
//!     outcome = { column = "well", success = "yes", failure = "no" }
//!     stratum = { column = "age", cuts = [65] }"#;
//! let protocol = Protocol::parse("protocol.toml".as_ref(), text)?;
//! // The drug cures the young and harms the old, so the best rule beats a coin by 1/2.
//! let rows = "30,drug,yes\n30,none,no\n80,drug,no\n80,none,yes\n".repeat(10_000);
//! let data = Source::bytes("trial.csv", format!("age,arm,well\n{rows}").into_bytes());
//!
//! let folder = tempfile::tempdir().unwrap();
//! let reports = folder.path().join("reports.csv");
//! privatize(&protocol, &data, &reports, Balance::Required)?;
//! let analysis = estimate(&protocol, &[reports.into()], &protocol.estimator(), 0.9)?;
//! assert!(analysis.gain.clipped.lower > 0.4);
//! # Ok::<(), welfare_trial::Error>(())
//! ```

mod balance;
mod columns;
mod copies;
mod description;
mod estimate;
mod listed;
mod notes;
mod piles;
mod privatize;
mod protocol;
mod records;
mod repeats;
mod reports;
mod secure;
mod shuffle;
mod statement;
mod strata;
mod tabulate;
mod tally;

pub use balance::{IMBALANCE_FALSE_ALARM_RATE, Imbalance};
pub use description::Description;
pub use estimate::{Analysis, Quantity, estimate};
pub use privatize::{Balance, Privatized, privatize, privatize_in_memory};
pub use protocol::{Encoding, Protocol, Score};
pub use records::Count;
pub use statement::Statement;
pub use strata::{Contribution, StrataStatement, StratumRow};
pub use tabulate::{Table, TableRow, tabulate};
pub use welfare_tables::{Error, Result, Source};

/// Passes on one of the core library's errors.
fn plain<T>(result: welfare_core::Result<T>) -> Result<T> {
    result.map_err(|cause| Error::Input(cause.to_string()))
}
