//! The command line: its commands, and their help.

mod options;

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use clap_complete::Shell;
use welfare_core::{CandidateRate, InstructionSet};
use welfare_figures::{Condition, ImageFormat, TableFormat};

pub use self::options::*;

/// Monte Carlo studies of the welfare of the optimal treatment rule under local privacy.
#[derive(Parser)]
#[command(name = "welfare", version = format!("{} ({})", env!("CARGO_PKG_VERSION"), welfare_sweep::COMMIT))]
#[command(after_help = "Example:\n  welfare init ties\n  welfare sweep ties.toml\n  welfare check results/ties\n\n\
                        Exit status: 0 done, 1 a check failed or reports contradict their protocol, 2 bad input or an I/O error, 130 stopped by a signal.")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(crate) command: Command,
    #[command(flatten)]
    pub(crate) threads: Threads,
    /// The widest vector instructions to use: portable, avx2 or avx512. Results do not depend on it
    #[arg(long, global = true, value_name = "SET", hide_short_help = true, display_order = 901)]
    pub(crate) instruction_set: Option<InstructionSet>,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Write a commented copy of a shipped experiment, or a trial's protocol, into this folder
    #[command(after_help = "Example:\n  welfare init ties")]
    Init {
        /// The experiment, or `protocol`
        #[arg(default_value = "dense", ignore_case = true, value_parser = crate::shipped::shipped_names())]
        name: String,
    },
    /// Run an experiment, or the part of it that is not done yet
    #[command(after_help = "Example:\n  welfare sweep ties.toml --out results/ties")]
    Sweep(SweepArguments),
    /// Judge results: coverage, agreement with predictions, the rate, and the bounds
    #[command(after_help = "Example:\n  welfare check results/ties")]
    Check {
        #[command(flatten)]
        folders: Folders,
        /// Fail on undecided and vacuous rows too, and on a folder with nothing simulated
        #[arg(long)]
        strict: bool,
        /// Print one JSON object for each verdict
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        text: WithText,
    },
    /// Draw every figure that the pooled results support
    #[command(after_help = "Examples:\n  welfare figures results/ties --format svg,pdf\n  \
                            welfare figures results/ties --only coverage --where d=16,256 --out paper")]
    Figures {
        #[command(flatten)]
        folders: Folders,
        /// Where to put them [default: figures/ in the first folder]
        #[arg(long, value_name = "DIR")]
        out: Option<PathBuf>,
        /// Any of svg, pdf, png and csv, which holds the plotted numbers
        #[arg(long, value_delimiter = ',', default_value = "svg")]
        format: Vec<ImageFormat>,
        /// Draw just these figures
        #[arg(long, value_name = "NAME,...", value_delimiter = ',')]
        only: Vec<String>,
        /// Keep the rows with one of these values, which are quoted as in CSV. It may be repeated
        #[arg(long = "where", value_name = "COLUMN=VALUE,...")]
        conditions: Vec<Condition>,
        /// A TOML file that sets the width, the font, the estimators' names, colours and markers, and axis limits
        #[arg(long, value_name = "FILE")]
        style: Option<PathBuf>,
    },
    /// Write one HTML page of claims, verdicts, figures and the summary
    #[command(after_help = "Example:\n  welfare report results/ties --out ties.html")]
    Report {
        #[command(flatten)]
        folders: Folders,
        /// The page [default: report.html in the first folder]
        #[arg(long, value_name = "FILE")]
        out: Option<PathBuf>,
    },
    /// Print the summary for a manuscript
    #[command(after_help = "Examples:\n  welfare table results/ties --format latex --versus plug-in\n  \
                            welfare table results/ties --where d=16,256 --columns d,t,coverage --pivot estimator")]
    Table {
        #[command(flatten)]
        folders: Folders,
        /// One of markdown, csv, json and latex
        #[arg(long, default_value = "markdown")]
        format: TableFormat,
        /// Keep the rows with one of these values, which are quoted as in CSV. It may be repeated
        #[arg(long = "where", value_name = "COLUMN=VALUE,...")]
        conditions: Vec<Condition>,
        /// Show these columns of the summary, in this order
        #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
        columns: Vec<String>,
        /// Make one column for each value of this one, such as estimator or level
        #[arg(long, value_name = "COLUMN")]
        pivot: Option<String>,
        /// Add each row's MSE over this estimator's, with its standard error
        #[arg(long, value_name = "LABEL")]
        versus: Option<String>,
        /// Keep only each design's pattern with the largest MSE for each estimator, and add the least coverage
        #[arg(long)]
        worst: bool,
    },
    /// Show what is done, and which shards are missing
    #[command(after_help = "Example:\n  welfare status results/ties")]
    Status {
        /// A result folder
        #[arg(value_name = "DIR")]
        folder: PathBuf,
        #[command(flatten)]
        shards: ShardCount,
        /// Print only the missing shards, for `sbatch --array`
        #[arg(long)]
        array: bool,
        /// Print a finished sweep's results as the sweep did, and nothing else
        #[arg(long, conflicts_with_all = ["array", "json", "shards"])]
        overview: bool,
        /// Print one JSON object
        #[arg(long, conflicts_with = "array")]
        json: bool,
        #[command(flatten)]
        text: WithText,
    },
    /// Write the column sums behind an experiment's replicates, for an estimator in R or Python
    #[command(after_help = "Example:\n  welfare init two-strata\n  welfare draws two-strata.toml --out draws.parquet")]
    Draws {
        #[command(flatten)]
        experiment: ExperimentFile,
        /// The table to write
        #[arg(long, value_name = "PARQUET")]
        out: PathBuf,
        #[command(flatten)]
        progress: ProgressLines,
    },
    /// Draw one replicate again, and print its column sums and estimate as JSON
    #[command(after_help = "Example:\n  welfare replay ties.toml --cell CELLNAME --estimator minimax --replicate 7")]
    Replay {
        #[command(flatten)]
        experiment: ExperimentFile,
        #[command(flatten)]
        replicate: ReplayArguments,
    },
    /// Predict risk, interval radius and the lower bound, without simulation
    #[command(allow_negative_numbers = true)]
    #[command(
        after_help = "Example:\n  welfare risk --n 1e7 --d 256 --epsilon 1 --estimator minimax --estimator plug-in \
                            --pattern '{ kind = \"constant\", sigmas = [1, 2] }'"
    )]
    Risk(RiskArguments),
    /// Bound the minimax risk and the honest length at any size, along t = S·d^P·L^Q
    #[command(allow_negative_numbers = true)]
    #[command(after_help = "Example:\n  welfare bounds --log-factor 1e6 --scale 16 --d-power 2 --log-power 1")]
    Bounds(BoundsArguments),
    /// Weigh the paper's rate against rivals: what was measured, and what the bounds decide
    #[command(after_help = "Example:\n  welfare rates results/ties --rival rho,L=0.5")]
    Rates {
        #[command(flatten)]
        folders: Folders,
        /// One more rate to judge, such as d=2,t=-1,L=-2 or rho,L=0.5. It may be repeated
        #[arg(long, value_name = "POWERS")]
        rival: Vec<CandidateRate>,
        /// Print one JSON object for each regime and rate
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        text: WithText,
    },
    /// Find the least n that guarantees a precision
    #[command(allow_negative_numbers = true, after_help = "Example:\n  welfare plan --d 16 --epsilon 1 --length 0.1")]
    Plan(PlanArguments),
    /// Show what a protocol file implies: its strata, its fingerprint and the baseline block's chance
    #[command(after_help = "Example:\n  welfare protocol protocol.toml")]
    Protocol {
        /// The protocol file
        protocol: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Print the population table of a trial file. This is not private
    #[command(after_help = "Example:\n  welfare tabulate protocol.toml trial.csv > population.csv")]
    Tabulate {
        /// The protocol file
        protocol: PathBuf,
        /// The trial file: text, a workbook, Parquet or a folder of Parquet parts. - is standard input
        data: PathBuf,
        #[command(flatten)]
        sheet: Sheet,
        /// Print one JSON object for each stratum
        #[arg(long)]
        json: bool,
    },
    /// Write one private report for each row of a trial file
    #[command(after_help = "Example:\n  welfare privatize protocol.toml trial.csv --out reports.csv")]
    Privatize {
        /// The protocol file
        protocol: PathBuf,
        /// The trial file: text, a workbook, Parquet or a folder of Parquet parts. - is standard input
        data: PathBuf,
        #[command(flatten)]
        sheet: Sheet,
        /// A new file for the reports: Parquet if it ends in .parquet, else CSV
        #[arg(long, value_name = "REPORTS")]
        out: PathBuf,
        /// Accept a file that is knowingly not a random part of the trial, such as one arm's
        #[arg(long)]
        allow_unbalanced: bool,
    },
    /// Estimate the welfare, the average effect and the worth of personalising from reports alone
    #[command(after_help = "Example:\n  welfare estimate protocol.toml reports.csv")]
    Estimate(EstimateArguments),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  welfare completions bash > welfare.bash")]
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: Shell,
    },
}

impl Command {
    /// What to say when a signal stops it.
    pub(crate) fn farewell(&self) -> &'static str {
        match self {
            Self::Sweep(_) => "stopped. The finished work is kept: run the same command again to go on.",
            _ => "stopped.",
        }
    }
}
