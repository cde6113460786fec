//! One function for each command.

mod caller;
mod check;
mod estimate;
mod init;
mod predict;
mod present;
mod rates;
mod sweep;
mod trial;

use anyhow::Result;
use clap::CommandFactory;
use welfare_figures::TableOptions;

use crate::arguments::{Arguments, Command};
use crate::output::{print_json, print_with};

/// Returns whether every check passed.
pub(crate) fn run(command: Command) -> Result<bool> {
    match command {
        Command::Check { folders, strict, json, text } => return check::check(&folders.paths, strict, json, text),
        Command::Init { name } => init::init(&name),
        Command::Sweep(arguments) => sweep::sweep(&arguments),
        Command::Status { folder, overview: true, .. } => sweep::overview(&folder),
        Command::Status { folder, shards, array, json, text, .. } => {
            sweep::status(&folder, shards.shards, array, json, text)
        }
        Command::Draws { experiment, out, progress } => sweep::draws(&experiment, &out, progress),
        Command::Replay { experiment, replicate } => print_json([replicate.replay(&sweep::open(&experiment)?)?]),
        Command::Figures { folders, out, format, only, conditions, style } => {
            present::figures(&folders.paths, out, &format, &only, &conditions, style)
        }
        Command::Report { folders, out } => present::report(&folders.paths, out),
        Command::Table { folders, format, conditions, columns, pivot, versus, worst } => {
            present::table(&folders.paths, format, &TableOptions { conditions, columns, pivot, versus, worst })
        }
        Command::Risk(arguments) => predict::risk(&arguments),
        Command::Bounds(arguments) => rates::bounds(&arguments),
        Command::Rates { folders, rival, json, text } => rates::rates(&folders.paths, &rival, json, text),
        Command::Plan(arguments) => predict::plan(&arguments),
        Command::Protocol { protocol, json } => trial::protocol(&protocol, json),
        Command::Tabulate { protocol, data, sheet, json } => trial::tabulate(&protocol, &sheet.of_trial(&data)?, json),
        Command::Privatize { protocol, data, sheet, out, allow_unbalanced } => {
            trial::privatize(&protocol, &sheet.of_trial(&data)?, &out, allow_unbalanced)
        }
        Command::Estimate(arguments) => return estimate::estimate(&arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "welfare", &mut script);
            print_with(|out| out.write_all(&script))
        }
    }
    .map(|()| true)
}
