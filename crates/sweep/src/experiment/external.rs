//! A user's estimator, as an experiment names it: a program, or a method that the caller supplies.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use welfare_core::{Blocks, Design, Estimator, Groups, MAX_LISTED_STRATA, Objective, Options, Procedure, Target};
use welfare_tables::{At, Error, Node, Result};

use super::estimators::groups;
use super::supplied::{Maker, Surroundings};
use crate::digest::digest;
use crate::key::{Key, estimator_key, key};

pub(super) const KEYS: [&str; 9] =
    ["name", "label", "command", "version", "expect-fail", "baseline-share", "pilot-share", "groups", "private"];

/// A program and its arguments.
#[derive(Debug, Clone)]
pub(crate) struct Command {
    /// Never empty.
    pub(crate) words: Vec<String>,
    /// The experiment's folder, in which it is started.
    pub(crate) folder: PathBuf,
    /// The files that it named when the experiment was read, and their digests then.
    files: Vec<(PathBuf, u64)>,
}

impl Command {
    fn read(node: &Node, folder: &Path) -> Result<Self> {
        let words = node.items()?.iter().map(Node::scalar).collect::<Result<Vec<_>>>()?;
        let (folder, mut files) = (std::path::absolute(Path::new(".").join(folder)).at(folder)?, Vec::new());
        if node.text().is_ok_and(|line| line.contains(' ') && !folder.join(line).is_file()) {
            return Err(
                node.error("no shell runs `command`, so write it as a list, such as [\"python3\", \"mine.py\"]")
            );
        }
        // A file may be named by itself, as the value of an option, or inside a line of code.
        let parts = |word: &'_ String| {
            word.split(|c: char| c.is_whitespace() || "='\"(),;".contains(c)).map(String::from).collect::<Vec<_>>()
        };
        for name in words.iter().cloned().chain(words.iter().flat_map(parts)) {
            let path = folder.join(name);
            if path.is_file() && files.iter().all(|(known, _)| *known != path) {
                files.push((path.clone(), digest(&path).at(&path)?));
            }
        }
        Ok(Self { words, folder, files })
    }

    /// A file that it names and that has changed since the experiment was read.
    pub(crate) fn changed_file(&self) -> Option<&Path> {
        self.files.iter().find(|(path, then)| digest(path).ok() != Some(*then)).map(|(path, _)| path.as_path())
    }
}

#[derive(Clone)]
pub(crate) enum Answerer {
    Program(Command),
    Supplied(Arc<Maker>),
}

impl fmt::Debug for Answerer {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Program(command) => command.fmt(formatter),
            Self::Supplied(_) => formatter.write_str("Supplied"),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct External {
    pub(crate) answerer: Answerer,
    version: Option<String>,
    baseline_share: Option<f64>,
    pub(crate) pilot_share: Option<f64>,
    /// Only `groups` and `private` are set.
    pub(super) channel: Options,
}

/// The estimators whose blocks a user's takes: the first that has vector messages, or else the last.
fn hosts(target: Target) -> Vec<Estimator> {
    let plug_in = Estimator::new("plug-in", Options::default()).ok().filter(|_| target != Target::Ate);
    [Estimator::leading(target, Objective::Mse)].into_iter().chain(plug_in).collect()
}

impl External {
    pub(super) fn read(node: &Node, label: &str, around: Surroundings) -> Result<Self> {
        let fields = node.fields(&KEYS)?;
        let answerer = match (fields.get("command"), around.method(label)) {
            (Some(command), _) => Answerer::Program(Command::read(command, around.folder)?),
            (None, Some(make)) => Answerer::Supplied(make),
            (None, None) => {
                let cause = "`external` needs a `command`, such as [\"python3\", \"mine.py\"], or else its function, \
                             given to `sweep` in Python or R";
                return Err(node.error(cause));
            }
        };
        let (groups, private) = (fields.read("groups", groups)?, fields.read("private", Node::boolean)?);
        let channel = Options { groups, private, ..Options::default() };
        node.blame(channel.check_channel())?;
        Ok(Self {
            answerer,
            channel,
            version: fields.read("version", Node::scalar)?,
            baseline_share: fields.read("baseline-share", Node::number)?,
            pilot_share: fields.read("pilot-share", Node::number)?,
        })
    }

    /// Whether its key says what it is. That of a supplied method with no `version` holds only a label.
    pub(crate) fn is_identified(&self) -> bool {
        self.version.is_some() || matches!(self.answerer, Answerer::Program(_))
    }

    /// A digest of all that is known to decide its answers.
    pub(super) fn key(&self, label: &str) -> Key {
        let identity = match &self.answerer {
            Answerer::Program(command) => {
                key(&(&command.words, command.files.iter().map(|file| file.1).collect::<Vec<_>>()))
            }
            Answerer::Supplied(_) => key(&label),
        };
        key(&("external", identity, &self.version, self.baseline_share, self.pilot_share, self.channel_key()))
    }

    fn channel_key(&self) -> (String, bool) {
        (self.channel.groups.unwrap_or(Groups::Count(1)).to_string(), self.channel.private.unwrap_or(true))
    }

    /// A digest of all that decides its blocks.
    pub(super) fn fit_key(&self) -> Key {
        let hosts: Vec<_> =
            [Target::Welfare, Target::Ate].into_iter().flat_map(hosts).map(|host| estimator_key(&host)).collect();
        key(&("external", hosts, self.baseline_share, self.pilot_share, self.channel_key()))
    }

    /// What fills the `method` column.
    pub(crate) fn describe(&self) -> String {
        let what = match &self.answerer {
            Answerer::Program(command) => command.words.join(" ").split_whitespace().collect::<Vec<_>>().join(" "),
            Answerer::Supplied(_) => "a supplied function".into(),
        };
        let version = self.version.iter().map(|version| format!(", version {version}"));
        what.chars().take(200).collect::<String>() + &version.collect::<String>()
    }

    /// Checks, without fitting, that it can run at a design.
    pub(super) fn check(&self, design: &Design) -> welfare_core::Result<()> {
        if design.d() > MAX_LISTED_STRATA {
            return Err(welfare_core::Error::Invalid(
                "an `external` estimator is given every column, so d can be at most 2^24".into(),
            ));
        }
        let design = &self.channel.channel_of(design)?;
        if design.is_grouped() && (self.pilot_share.is_some() || design.model().target == Target::Ate) {
            let cause = "`groups` and private = false go with neither a `pilot-share` nor target = \"ate\"";
            return Err(welfare_core::Error::Invalid(cause.into()));
        }
        Blocks::default().with_shares(design, self.baseline_share, self.pilot_share).map(drop)
    }

    /// The built-in procedure whose count of replicates it takes, and its own blocks.
    pub(crate) fn fit(&self, design: &Design) -> welfare_core::Result<(Procedure, Blocks)> {
        let design = &self.channel.channel_of(design)?;
        let mut hosts = hosts(design.model().target).into_iter();
        let mut host = hosts.next().expect("there is a leading estimator").fit(design)?;
        if let Some(next) = hosts.next().filter(|_| host.blocks().evaluation == 0) {
            host = next.fit(design)?;
        }
        let blocks = host.blocks().with_shares(design, self.baseline_share, self.pilot_share)?;
        Ok((host, blocks))
    }
}

/// The error for a command that would have to start a user's estimator, and may not.
pub(super) fn not_here(place: &str) -> Error {
    Error::Input(format!("{place}: an `external` estimator has no predictions, and runs only in `sweep` and `replay`"))
}
