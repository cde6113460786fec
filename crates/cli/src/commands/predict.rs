//! `welfare risk` and `plan`, which simulate nothing.

use std::path::Path;

use anyhow::{Context, Result};
use welfare_core::{Design, Precision};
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
    let risk = Risk::new(
        arguments.n,
        arguments.d,
        arguments.epsilon,
        arguments.model.model(),
        arguments.groups,
        estimators,
        patterns,
    )?;
    if arguments.json { print_json(risk.rows()) } else { print(risk) }
}

pub(super) fn plan(arguments: &PlanArguments) -> Result<()> {
    let personalising = arguments.personalising.map(|worth| Precision::Personalising { worth, power: arguments.power });
    let precision = arguments.rmse.map(Precision::Rmse).or(arguments.length.map(Precision::Length)).or(personalising);
    let precision = precision.context("--rmse, --length or --personalising is needed")?;
    let size = if let Some(path) = &arguments.protocol {
        let setting = Protocol::open(path)?.setting_to_plan(precision, arguments.model.level)?;
        TrialSize::new(&setting, precision, arguments.interval)?.for_protocol()
    } else {
        let (d, epsilon) = arguments.d.zip(arguments.epsilon).context("--d and --epsilon are needed")?;
        let setting = Design::new(2, d, epsilon, arguments.model.model())?.with_groups(arguments.groups)?;
        TrialSize::new(&setting, precision, arguments.interval)?
    };
    if arguments.json { print_json([size]) } else { print(size) }
}
