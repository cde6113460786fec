//! `welfare risk` and `plan`, which simulate nothing.

use std::path::Path;

use anyhow::{Context, Result};
use welfare_core::Precision;
use welfare_sweep::{EstimatorEntry, PatternEntry, Risk, TrialSize};
use welfare_tables::Node;
use welfare_trial::Protocol;

use crate::arguments::{PlanArguments, RiskArguments};
use crate::output::{print, print_json};

pub(super) fn read_estimator(text: &str) -> Result<EstimatorEntry> {
    Ok(EstimatorEntry::read(&Node::argument("--estimator", text)?, Path::new(""))?)
}

pub(super) fn risk(arguments: &RiskArguments) -> Result<()> {
    let mut patterns = Vec::new();
    for text in &arguments.pattern {
        patterns.extend(PatternEntry::read(&Node::argument("--pattern", text)?, Path::new(""))?);
    }
    let estimators = arguments.estimator.iter().map(|text| read_estimator(text)).collect::<Result<_>>()?;
    let risk = Risk::new(arguments.n, arguments.d, arguments.epsilon, arguments.model.model(), estimators, patterns)?;
    if arguments.json { print_json(risk.rows()) } else { print(risk) }
}

pub(super) fn plan(arguments: &PlanArguments) -> Result<()> {
    let precision = arguments.rmse.map(Precision::Rmse).or(arguments.length.map(Precision::Length));
    let precision = precision.context("--rmse or --length is needed")?;
    let size = if let Some(path) = &arguments.protocol {
        let (d, epsilon, model) = Protocol::open(path)?.setting_to_plan(precision, arguments.model.level)?;
        TrialSize::new(d, epsilon, model, precision)?.for_protocol()
    } else {
        let (d, epsilon) = arguments.d.zip(arguments.epsilon).context("--d and --epsilon are needed")?;
        TrialSize::new(d, epsilon, arguments.model.model(), precision)?
    };
    if arguments.json { print_json([size]) } else { print(size) }
}
