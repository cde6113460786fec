//! Real trials: a public [`Protocol`], one private report for each participant, and an honest
//! interval from the reports alone.
//!
//! [`privatize`] runs where the data are. [`estimate`] runs anywhere. [`tabulate`] is not private,
//! and is for whoever already holds the data.

mod columns;
mod estimate;
mod privatize;
mod protocol;
mod records;
mod reports;
mod secure;
mod shuffle;
mod tabulate;

pub use estimate::{Analysis, Needed, estimate};
pub use privatize::privatize;
pub use protocol::{Encoding, Protocol};
pub use records::Count;
pub use tabulate::{Table, tabulate};
pub use welfare_tables::{Error, Result};

/// Passes on one of the core library's errors.
fn plain<T>(result: welfare_core::Result<T>) -> Result<T> {
    result.map_err(|cause| Error::Input(cause.to_string()))
}
