//! `welfare bounds` and `rates`.

use std::path::PathBuf;

use anyhow::Result;
use welfare_core::{CandidateRate, ResourcePath};
use welfare_sweep::{BoundsAtSize, Rates, Results};

use crate::arguments::{BoundsArguments, WithText};
use crate::output::{print_as, warn};

impl BoundsArguments {
    /// The bounds at the point that the options give.
    pub fn bounds(&self) -> welfare_tables::Result<BoundsAtSize> {
        let Self { log_factor, scale, d_power, log_power, epsilon, .. } = *self;
        BoundsAtSize::new(ResourcePath { scale, d_power, log_power, epsilon }, log_factor)
    }
}

pub(super) fn bounds(arguments: &BoundsArguments) -> Result<()> {
    let bounds = arguments.bounds()?;
    print_as(arguments.json, arguments.text, [bounds], bounds)
}

pub(super) fn rates(folders: &[PathBuf], rivals: &[CandidateRate], json: bool, text: WithText) -> Result<()> {
    let pooled = Results::open_all(folders)?;
    warn(pooled.iter().filter_map(Results::warning));
    let rates = Rates::new(&pooled, rivals);
    print_as(json, text, &rates.findings, &rates)
}
