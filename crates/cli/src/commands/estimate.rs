//! `welfare estimate`.

use anyhow::Result;
use welfare_trial::{Protocol, Statement, StrataStatement};

use super::predict::read_estimator;
use crate::arguments::EstimateArguments;
use crate::output::{print, print_json, print_with, say};

/// Returns whether the reports are consistent with their protocol.
pub(super) fn estimate(arguments: &EstimateArguments) -> Result<bool> {
    let protocol = Protocol::open(&arguments.protocol)?;
    let entry = arguments.estimator.as_deref().map(read_estimator).transpose()?;
    let interval = arguments.interval.or(entry.as_ref().and_then(|entry| entry.given_interval));
    let estimator =
        entry.map(|entry| entry.built_in().cloned().map(|estimator| (entry.label, estimator))).transpose()?;
    let files: Vec<_> = arguments.reports.iter().map(|path| arguments.sheet.of(path)).collect();
    let statement = Statement::new(&protocol, &files, estimator, interval, arguments.level)?;
    if arguments.strata {
        let strata = StrataStatement::new(&protocol, &statement.analysis);
        if arguments.json {
            print_json(strata.rows())?;
        } else {
            print_with(|out| strata.write(out))?;
        }
        say(strata.note());
    } else if arguments.json {
        print_json([&statement])?;
    } else {
        print(&statement)?;
    }
    Ok(!statement.analysis.is_outside_range())
}
