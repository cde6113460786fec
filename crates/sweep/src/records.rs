//! The layout of the values in a store, in format 2. `docs/architecture.md` describes it.
//!
//! Each is postcard's encoding of one of these structs, which hold numbers and texts alone and
//! serve no other purpose. Any change to them is a new format.

use serde::{Deserialize, Serialize};
use welfare_core::StoredProcedure;

use crate::key::Key;

/// An estimator fitted to a design.
#[derive(Serialize, Deserialize)]
pub(crate) struct FitRecord {
    pub(crate) procedure: StoredProcedure,
    /// The baseline, the pilot and the evaluation block that are drawn.
    pub(crate) blocks: [u64; 3],
    /// The lower bounds on the risk and on the length, and the channel's bound.
    pub(crate) bounds: Vec<Option<f64>>,
}

/// A row's computed columns.
#[derive(Serialize, Deserialize)]
pub(crate) struct ComputedRecord {
    pub(crate) method: String,
    pub(crate) blocks: [u64; 3],
    pub(crate) radius: f64,
    pub(crate) worst_mse: f64,
    pub(crate) bounds: Vec<Option<f64>>,
    pub(crate) truth: f64,
    pub(crate) theta: Option<f64>,
    pub(crate) baseline: f64,
    /// The bias, the MSE, the least MSE, the standard deviation of the squared error, and the tail.
    pub(crate) prediction: [f64; 5],
}

/// How `store/plan` starts, in every format.
#[derive(Serialize, Deserialize)]
pub(crate) struct PlanHead {
    pub(crate) name: String,
    pub(crate) fingerprint: Key,
    /// The number of rows in format 1. It is 0 in every later one, and the format's number follows.
    pub(crate) rows_of_format_1: u64,
}

/// One row's work. A list of them follows the format's number in `store/plan`.
#[derive(Serialize, Deserialize)]
pub(crate) struct JobRecord {
    pub(crate) computed: Key,
    pub(crate) draws: Key,
    /// The wanted precision, which is infinite for a fixed count, and the least and the most replicates.
    pub(crate) replicates: (f64, u64, u64),
    pub(crate) batch: u64,
    /// Of the row's setup, and of one replicate.
    pub(crate) costs: [f64; 2],
}
