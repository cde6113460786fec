//! `welfare bounds` and `rates`.

use std::path::PathBuf;

use anyhow::Result;
use welfare_core::{CandidateRate, ResourcePath};
use welfare_sweep::{BoundsAtSize, Rates, Results};

use crate::arguments::BoundsArguments;
use crate::output::{print, print_json, warn};

impl BoundsArguments {
    /// The bounds at the point that the options give.
    pub fn bounds(&self) -> welfare_tables::Result<BoundsAtSize> {
        let Self { log_factor, scale, d_power, log_power, epsilon, .. } = *self;
        BoundsAtSize::new(ResourcePath { scale, d_power, log_power, epsilon }, log_factor)
    }
}

pub(super) fn bounds(arguments: &BoundsArguments) -> Result<()> {
    let bounds = arguments.bounds()?;
    if arguments.json { print_json([bounds]) } else { print(bounds) }
}

pub(super) fn rates(folders: &[PathBuf], rivals: &[CandidateRate], json: bool) -> Result<()> {
    let pooled = Results::open_all(folders)?;
    warn(pooled.iter().filter_map(Results::warning));
    let rates = Rates::new(&pooled, rivals);
    if json { print_json(&rates.findings) } else { print(rates) }
}
