//! Sets of options, each of which serves one command or several.

use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, value_parser};
use welfare_core::{Bounds, Groups, Interval, Model, Target};
use welfare_sweep::Shard;
use welfare_tables::Source;

/// Reads some options, such as `--n=1e6`, as the command does.
pub fn parse<A: Args>(options: &[String]) -> welfare_tables::Result<A> {
    let command = A::augment_args(clap::Command::new("welfare").no_binary_name(true));
    let parsed = command.try_get_matches_from(options).and_then(|matches| A::from_arg_matches(&matches));
    parsed.map_err(|failure| {
        // The paragraphs after the first are about the command line's usage.
        let message = failure.to_string();
        let cause = message.split("\n\n").next().unwrap_or_default();
        welfare_tables::Error::Input(cause.trim_start_matches("error: ").into())
    })
}

/// The option `--threads`.
#[derive(Args)]
pub struct Threads {
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = value_parser!(u16).range(1..=1024), display_order = 900)]
    threads: Option<u16>,
}

impl Threads {
    /// A pool of that many, still to be built.
    pub fn pool(&self) -> rayon::ThreadPoolBuilder {
        rayon::ThreadPoolBuilder::new().num_threads(self.threads.map_or(0, usize::from))
    }
}

#[derive(Args)]
pub(crate) struct Folders {
    /// Result folders, which are pooled
    #[arg(required = true, value_name = "DIR")]
    pub(crate) paths: Vec<PathBuf>,
}

/// The option `--shards`.
#[derive(Args)]
pub struct ShardCount {
    /// The number of shards [default: that of the last shard to run]
    #[arg(long, value_name = "N")]
    pub shards: Option<u32>,
}

/// The options of `welfare replay`.
#[derive(Args)]
pub struct ReplayArguments {
    /// The row's `cell`
    #[arg(long)]
    pub(crate) cell: String,
    /// The row's `estimator`
    #[arg(long, value_name = "LABEL")]
    pub(crate) estimator: String,
    /// The replicate, counted from 0
    #[arg(long, value_parser = whole_number)]
    pub(crate) replicate: u64,
}

/// The options of `welfare bounds`.
#[derive(Args)]
pub struct BoundsArguments {
    /// L = ln(e·d), from 2 to 1e6
    #[arg(long, value_name = "L")]
    pub(crate) log_factor: f64,
    /// The constant factor of t
    #[arg(long, value_name = "S", default_value_t = 1.0)]
    pub(crate) scale: f64,
    /// The power of d in t
    #[arg(long, value_name = "P")]
    pub(crate) d_power: f64,
    /// The power of L in t
    #[arg(long, value_name = "Q", default_value_t = 0.0)]
    pub(crate) log_power: f64,
    /// The privacy budget, at most 1
    #[arg(long, value_name = "E", default_value_t = 1.0)]
    pub(crate) epsilon: f64,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) text: WithText,
}

#[derive(Args)]
pub(crate) struct Sheet {
    /// The sheet of a workbook, if several have the columns
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
}

impl Sheet {
    pub(crate) fn of(&self, path: &Path) -> Source {
        let mut source = Source::from(path);
        source.sheet.clone_from(&self.sheet);
        source
    }

    /// A trial file, for which `-` is standard input.
    pub(crate) fn of_trial(&self, path: &Path) -> welfare_tables::Result<Source> {
        if path == Path::new("-") { Source::read("the data", std::io::stdin()) } else { Ok(self.of(path)) }
    }
}

#[derive(Args)]
pub(crate) struct SweepArguments {
    #[command(flatten)]
    pub(crate) experiment: ExperimentFile,
    /// The result folder [default: results/<name>]
    #[arg(long, value_name = "DIR")]
    pub(crate) out: Option<PathBuf>,
    /// Do only shard I of N, counted from 0. A last run without this summarises
    #[arg(long, value_name = "I/N")]
    pub(crate) shard: Option<Shard>,
    /// Show the cells and the expected time and disk space, and write nothing
    #[arg(long)]
    pub(crate) dry_run: bool,
    /// Print the result folder's path, and do nothing else
    #[arg(long, conflicts_with = "dry_run")]
    pub(crate) print_folder: bool,
    #[command(flatten)]
    pub(crate) progress: ProgressLines,
}

#[derive(Args)]
pub(crate) struct ExperimentFile {
    /// The experiment file
    pub(crate) file: PathBuf,
    /// Read the file as if it lay here, which sets its default name and where its paths start
    #[arg(long = "as", value_name = "PATH", hide_short_help = true)]
    pub(crate) place: Option<PathBuf>,
    /// Let the calling program answer for the `external` estimator with this label and no command
    #[arg(long, value_name = "LABEL", hide_short_help = true)]
    pub(crate) ask: Vec<String>,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct ProgressLines {
    /// Say how far it is twice a second, in lines that start with `progress:`
    #[arg(long, hide_short_help = true)]
    pub(crate) progress_lines: bool,
}

#[derive(Args, Clone, Copy)]
pub(crate) struct WithText {
    /// End the JSON with one more object, whose `text` is what is printed without --json
    #[arg(long, requires = "json", hide_short_help = true)]
    pub(crate) with_text: bool,
}

#[derive(Args)]
pub(crate) struct ModelArguments {
    /// The coverage that intervals are to have
    #[arg(long, default_value_t = 0.9)]
    pub(crate) level: f64,
    /// One of welfare, paired-tv and ate
    #[arg(long, default_value_t)]
    target: Target,
    /// paper: equal strata and means from 1/4 to 3/4. any: any weights and means
    #[arg(long, default_value_t)]
    bounds: Bounds,
    /// The known chance of treatment. Another value needs --bounds any
    #[arg(long, default_value_t = 0.5, value_name = "E")]
    treatment_probability: f64,
}

impl ModelArguments {
    pub(crate) fn model(&self) -> Model {
        Model {
            target: self.target,
            bounds: self.bounds,
            treatment_probability: self.treatment_probability,
            level: self.level,
        }
    }
}

/// The options of `welfare risk`.
#[derive(Args)]
pub struct RiskArguments {
    /// Participants
    #[arg(long, value_parser = whole_number)]
    pub(crate) n: u64,
    /// Strata. A `file` pattern can set it
    #[arg(long, value_parser = whole_number)]
    pub(crate) d: Option<u64>,
    /// Each person's privacy budget
    #[arg(long)]
    pub(crate) epsilon: f64,
    /// Groups of strata in a message: a number, best or each
    #[arg(long, default_value = "1", value_name = "G")]
    pub(crate) groups: Groups,
    /// A name or an inline TOML table; may be repeated [default: minimax]
    #[arg(long, value_name = "X")]
    pub(crate) estimator: Vec<String>,
    /// A kind or an inline TOML table; may be repeated [default: least-favourable]
    #[arg(long, value_name = "P")]
    pub(crate) pattern: Vec<String>,
    #[command(flatten)]
    pub(crate) model: ModelArguments,
    /// Print one JSON object for each row, with the summary's column names
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) text: WithText,
}

/// The options of `welfare plan`.
#[derive(Args)]
#[command(group = ArgGroup::new("precision").required(true))]
pub struct PlanArguments {
    /// Strata
    #[arg(long, value_parser = whole_number, required_unless_present = "protocol")]
    pub(crate) d: Option<u64>,
    /// Each person's privacy budget
    #[arg(long, required_unless_present = "protocol")]
    pub(crate) epsilon: Option<f64>,
    /// Groups of strata in a message: a number, best or each
    #[arg(long, default_value = "1", value_name = "G")]
    pub(crate) groups: Groups,
    /// Take the design from a protocol file
    #[arg(long, value_name = "P", conflicts_with_all = ["d", "epsilon", "groups", "target", "bounds", "treatment_probability"])]
    pub(crate) protocol: Option<PathBuf>,
    /// The root of the worst-case mean squared error
    #[arg(long, group = "precision", value_name = "X")]
    pub(crate) rmse: Option<f64>,
    /// The length of the interval
    #[arg(long, group = "precision", value_name = "X")]
    pub(crate) length: Option<f64>,
    /// The least worth of personalising that the trial is to tell from 0
    #[arg(long, group = "precision", value_name = "X")]
    pub(crate) personalising: Option<f64>,
    /// The chance with which it is to do so
    #[arg(long, default_value_t = 0.8, value_name = "P", conflicts_with_all = ["rmse", "length"])]
    pub(crate) power: f64,
    /// One of certified and bias-aware
    #[arg(long, default_value = "certified", value_name = "KIND")]
    pub(crate) interval: Interval,
    #[command(flatten)]
    pub(crate) model: ModelArguments,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) text: WithText,
}

#[derive(Args)]
pub(crate) struct EstimateArguments {
    /// The protocol file
    pub(crate) protocol: PathBuf,
    /// Report files. A report that is in several counts once, by its `id`
    #[arg(required = true)]
    pub(crate) reports: Vec<PathBuf>,
    #[command(flatten)]
    pub(crate) sheet: Sheet,
    /// A name or an inline TOML table [default: minimax]
    #[arg(long, value_name = "X")]
    pub(crate) estimator: Option<String>,
    #[command(flatten)]
    pub(crate) analysis: AnalysisArguments,
    /// Say whom to treat: print CSV with each stratum's contribution and decision
    #[arg(long, conflicts_with_all = ["estimator", "interval", "with_text"])]
    pub(crate) strata: bool,
    /// Print one JSON object, or with --strata one for each stratum
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) text: WithText,
}

/// The options of `welfare estimate` that choose its intervals.
#[derive(Args)]
pub struct AnalysisArguments {
    /// One of certified, bias-aware and wald [default: certified]
    #[arg(long)]
    pub(crate) interval: Option<Interval>,
    /// The coverage that the intervals are to have
    #[arg(long, default_value_t = 0.9)]
    pub(crate) level: f64,
}

/// Reads `1000000`, `1_000_000` or `1e6`, as an experiment file would.
fn whole_number(text: &str) -> Result<u64, String> {
    let text = text.replace('_', "");
    let rounded = text.parse().ok().filter(|number: &f64| number.fract() == 0.0 && (0.0..1.8e19).contains(number));
    text.parse()
        .ok()
        .or(rounded.map(|number| number as u64))
        .ok_or_else(|| "it must be a whole number up to 2^53, such as 1e6".into())
}
