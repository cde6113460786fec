//! The `estimators` of an experiment file, and the `--estimator` option.

use welfare_core::{Design, Estimator, Groups, Interval, Options, Profile};
use welfare_tables::{Node, Result};

use super::external::{self, External};
use super::supplied::{Supplied, Surroundings};
use super::{degree, files, label};
use crate::check::Check;
use crate::key::{Key, estimator_key};

const KEYS: [&str; 17] = [
    "name",
    "label",
    "interval",
    "objective",
    "second-rule",
    "expect-fail",
    "degree",
    "radius",
    "threshold",
    "kappa",
    "baseline-share",
    "pilot-share",
    "groups",
    "private",
    "path",
    "sheet",
    "decimal-mark",
];

/// The name under which a user's estimator is listed.
const EXTERNAL: &str = "external";

#[derive(Debug, Clone)]
pub(crate) enum Recipe {
    BuiltIn(Estimator),
    External(External),
}

/// An estimator as a user has asked for it.
#[derive(Debug, Clone)]
pub struct EstimatorEntry {
    /// What fills the `estimator` column.
    pub label: String,
    pub(crate) recipe: Recipe,
    /// The interval, if the user has named one.
    pub given_interval: Option<Interval>,
    pub(crate) expect_fail: Vec<Check>,
    pub(crate) place: String,
    /// A digest of what the estimator is, and one of all that decides its fit.
    pub(crate) key: Key,
    pub(crate) fit_key: Key,
}

fn controlled_check(node: &Node) -> Result<Check> {
    let known = [Check::Coverage, Check::Rate];
    let text = node.keyword()?;
    let check = known.into_iter().find(|check| check.name() == text);
    check.ok_or_else(|| node.error(format!("expect-fail: `{text}` is not one of coverage, rate")))
}

pub(super) fn groups(node: &Node) -> Result<Groups> {
    if node.is_number() { node.blame(node.whole()?.to_string().parse()) } else { node.parse() }
}

impl EstimatorEntry {
    /// An estimator under its own name.
    pub fn new(estimator: Estimator) -> Self {
        let (label, place, key) = (estimator.name().into(), "the default estimator".into(), estimator_key(&estimator));
        Self {
            label,
            recipe: Recipe::BuiltIn(estimator),
            given_interval: None,
            expect_fail: Vec::new(),
            place,
            key,
            fit_key: key,
        }
    }

    /// Reads a name or a table that lies in no file. A `path` in it is relative to the working folder.
    pub fn read(node: &Node, supplied: &Supplied) -> Result<Self> {
        Self::read_in(node, Surroundings::of_arguments(supplied))
    }

    pub(super) fn read_in(node: &Node, around: Surroundings) -> Result<Self> {
        let name = if node.is_table() { node.child("name") } else { Some(node) };
        let is_external = name.is_some_and(|name| name.keyword().is_ok_and(|name| name == EXTERNAL));
        let given_label = node.child("label").map(label).transpose()?;
        let entry = match (is_external, node.is_table()) {
            (false, false) => Self::new(node.blame(Estimator::named(&node.keyword()?))?),
            (false, true) => Self::read_built_in(node, around)?,
            (true, false) => return Err(node.error("`external` needs a table with a `command`")),
            (true, true) => {
                let label = given_label.clone().unwrap_or(EXTERNAL.into());
                let external = External::read(node, &label, around)?;
                let (key, fit_key, recipe) = (external.key(&label), external.fit_key(), Recipe::External(external));
                Self {
                    label,
                    recipe,
                    given_interval: None,
                    expect_fail: Vec::new(),
                    place: String::new(),
                    key,
                    fit_key,
                }
            }
        };
        let checks = node.child("expect-fail").into_iter().flat_map(Node::items_if_any);
        let mut expect_fail = checks.map(controlled_check).collect::<Result<Vec<_>>>()?;
        expect_fail.sort();
        expect_fail.dedup();
        Ok(Self { label: given_label.unwrap_or(entry.label), expect_fail, place: node.place(), ..entry })
    }

    fn read_built_in(node: &Node, around: Surroundings) -> Result<Self> {
        let fields = node.fields(&KEYS)?;
        if let (Some((key, value)), None) =
            (["sheet", "decimal-mark"].iter().find_map(|key| Some((key, fields.get(key)?))), fields.get("path"))
        {
            return Err(value.error(format!("`{key}` says how to read a `path`, and there is none")));
        }
        let number = |key| fields.read(key, Node::number);
        let options = Options {
            degree: fields.read("degree", degree)?,
            radius: number("radius")?,
            threshold: number("threshold")?,
            kappa: number("kappa")?,
            baseline_share: number("baseline-share")?,
            pilot_share: number("pilot-share")?,
            objective: fields.read("objective", Node::parse)?,
            interval: fields.read("interval", Node::parse)?,
            second_rule: fields.read("second-rule", Node::boolean)?,
            groups: fields.read("groups", groups)?,
            private: fields.read("private", Node::boolean)?,
            table: fields.read("path", |path| path.blame(files::read_knots(&files::source(path, fields, around)?)))?,
        };
        let given_interval = options.interval;
        let plain = Self::new(node.blame(Estimator::new(&fields.require("name")?.keyword()?, options))?);
        Ok(Self { given_interval, ..plain })
    }

    /// The estimator and its options. A user's estimator is an error, since only a sweep or a replay runs one.
    pub fn built_in(&self) -> Result<&Estimator> {
        match &self.recipe {
            Recipe::BuiltIn(estimator) => Ok(estimator),
            Recipe::External(_) => Err(external::not_here(&self.place)),
        }
    }

    pub(crate) fn external(&self) -> Option<&External> {
        if let Recipe::External(external) = &self.recipe { Some(external) } else { None }
    }

    /// The kind of its interval.
    pub(crate) fn interval(&self) -> Interval {
        match &self.recipe {
            Recipe::BuiltIn(estimator) => estimator.interval(),
            Recipe::External(_) => Interval::External,
        }
    }

    pub(crate) fn profile(&self) -> Profile {
        match &self.recipe {
            Recipe::BuiltIn(estimator) => estimator.profile(),
            Recipe::External(external) => Profile {
                searches: true,
                vector_blocks: 1 + u32::from(external.pilot_share.is_some()),
                gives_up: false,
            },
        }
    }

    /// A cell's design, with the channel that this estimator asks for.
    pub(crate) fn channel_of(&self, design: &Design) -> Design {
        let channel = match &self.recipe {
            Recipe::BuiltIn(estimator) => estimator.channel_of(design),
            Recipe::External(external) => external.channel.channel_of(design),
        };
        channel.expect("an estimator is checked against every design that it meets")
    }

    /// Checks, without fitting, that it can run at a design.
    pub(super) fn check(&self, design: &Design) -> welfare_core::Result<()> {
        match &self.recipe {
            Recipe::BuiltIn(estimator) => estimator.check(design),
            Recipe::External(external) => external.check(design),
        }
    }
}
