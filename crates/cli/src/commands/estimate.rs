//! `welfare estimate`.

use welfare_sweep::{EstimatorEntry, Supplied};
use welfare_tables::{Node, Result, Source};
use welfare_trial::{Protocol, Statement, StrataStatement};

use crate::arguments::{AnalysisArguments, EstimateArguments};
use crate::output::{print_as, print_json, print_with, say};

impl AnalysisArguments {
    /// Analyses reports with an estimator, or else with the protocol's.
    pub fn analyse(
        &self,
        protocol: &Protocol,
        files: &[Source],
        estimator: Option<&Node>,
        supplied: &Supplied,
    ) -> Result<Statement> {
        let entry = estimator.map(|node| EstimatorEntry::read(node, supplied)).transpose()?;
        let interval = self.interval.or(entry.as_ref().and_then(|entry| entry.given_interval));
        let estimator =
            entry.map(|entry| entry.built_in().cloned().map(|estimator| (entry.label, estimator))).transpose()?;
        Statement::new(protocol, files, estimator, interval, self.level)
    }
}

/// Returns whether the reports are consistent with their protocol.
pub(super) fn estimate(arguments: &EstimateArguments) -> anyhow::Result<bool> {
    let protocol = Protocol::open(&arguments.protocol)?;
    let estimator = arguments.estimator.as_deref().map(|text| Node::argument("--estimator", text)).transpose()?;
    let files: Vec<_> = arguments.reports.iter().map(|path| arguments.sheet.of(path)).collect();
    let statement = arguments.analysis.analyse(&protocol, &files, estimator.as_ref(), &Supplied::default())?;
    if arguments.strata {
        let strata = StrataStatement::new(&protocol, &statement.analysis);
        if arguments.json {
            print_json(strata.rows())?;
        } else {
            print_with(|out| strata.write(out))?;
        }
        say(strata.note());
    } else {
        print_as(arguments.json, arguments.text, [&statement], &statement)?;
    }
    Ok(!statement.analysis.is_outside_range())
}
