//! `welfare risk` and `plan`, which simulate nothing.

use std::path::Path;

use welfare_core::{Design, Precision};
use welfare_sweep::{EstimatorEntry, PatternEntry, Risk, Supplied, TrialSize};
use welfare_tables::{Error, Node, Result};
use welfare_trial::Protocol;

use crate::arguments::{PlanArguments, RiskArguments};
use crate::output::print_as;

impl RiskArguments {
    /// The risks of these estimators on these patterns, in the design that the options give.
    pub fn predict(&self, estimators: &[Node], patterns: &[Node], supplied: &Supplied) -> Result<Risk> {
        let mut entries = Vec::new();
        for node in patterns {
            entries.extend(PatternEntry::read(node, supplied)?);
        }
        let estimators = estimators.iter().map(|node| EstimatorEntry::read(node, supplied)).collect::<Result<_>>()?;
        Risk::new(self.n, self.d, self.epsilon, self.model.model(), self.groups, estimators, entries)
    }
}

pub(super) fn risk(arguments: &RiskArguments) -> anyhow::Result<()> {
    let nodes = |option, texts: &[String]| -> Result<Vec<_>> {
        texts.iter().map(|text| Node::argument(option, text)).collect()
    };
    let (estimators, patterns) = (nodes("--estimator", &arguments.estimator)?, nodes("--pattern", &arguments.pattern)?);
    let risk = arguments.predict(&estimators, &patterns, &Supplied::default())?;
    print_as(arguments.json, arguments.text, risk.rows(), &risk)
}

impl PlanArguments {
    /// The size of trial that the options ask for. `open` gives the protocol that they name, if they name one.
    pub fn size(&self, open: impl FnOnce(&Path) -> Result<Protocol>) -> Result<TrialSize> {
        let needed = |options: &str| Error::Input(format!("{options} must be given"));
        let personalising = self.personalising.map(|worth| Precision::Personalising { worth, power: self.power });
        let precision = self.rmse.map(Precision::Rmse).or(self.length.map(Precision::Length)).or(personalising);
        let precision = precision.ok_or_else(|| needed("--rmse, --length or --personalising"))?;
        if let Some(path) = &self.protocol {
            let setting = open(path)?.setting_to_plan(precision, self.model.level)?;
            return Ok(TrialSize::new(&setting, precision, self.interval)?.for_protocol());
        }
        let (d, epsilon) = self.d.zip(self.epsilon).ok_or_else(|| needed("--d and --epsilon"))?;
        let setting = Design::new(2, d, epsilon, self.model.model()).and_then(|design| design.with_groups(self.groups));
        TrialSize::new(&setting.map_err(|cause| Error::Input(cause.to_string()))?, precision, self.interval)
    }
}

pub(super) fn plan(arguments: &PlanArguments) -> anyhow::Result<()> {
    let size = arguments.size(Protocol::open)?;
    print_as(arguments.json, arguments.text, [&size], &size)
}
