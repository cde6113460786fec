//! The `estimators` of an experiment file, and the `--estimator` option.

use std::path::Path;

use welfare_core::{Estimator, Interval, Options};
use welfare_tables::{Node, Result};

use super::{degree, files, label};
use crate::check::Check;
use crate::key::{Key, key};

const KEYS: [&str; 14] = [
    "name",
    "label",
    "interval",
    "objective",
    "expect-fail",
    "degree",
    "radius",
    "threshold",
    "kappa",
    "baseline-share",
    "pilot-share",
    "path",
    "sheet",
    "decimal-mark",
];

/// An estimator as a user has asked for it.
#[derive(Debug, Clone)]
pub struct EstimatorEntry {
    /// What fills the `estimator` column.
    pub label: String,
    /// The estimator and its options.
    pub estimator: Estimator,
    /// The interval, if the user has named one.
    pub given_interval: Option<Interval>,
    pub(crate) expect_fail: Vec<Check>,
    pub(crate) place: String,
    pub(crate) key: Key,
}

fn controlled_check(node: &Node) -> Result<Check> {
    let known = [Check::Coverage, Check::Rate];
    let text = node.keyword()?;
    let check = known.into_iter().find(|check| check.name() == text);
    check.ok_or_else(|| node.error(format!("expect-fail: `{text}` is not one of coverage, rate")))
}

impl EstimatorEntry {
    /// An estimator under its own name.
    pub fn new(estimator: Estimator) -> Self {
        let (label, place) = (estimator.name().into(), "the default estimator".into());
        Self { label, key: key(&estimator), estimator, given_interval: None, expect_fail: Vec::new(), place }
    }

    /// Reads a name or a table. A `path` in it is relative to `folder`.
    pub fn read(node: &Node, folder: &Path) -> Result<Self> {
        if !node.is_table() {
            return Ok(Self { place: node.place(), ..Self::new(node.blame(Estimator::named(&node.keyword()?))?) });
        }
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
            table: fields.read("path", |path| path.blame(files::read_knots(&files::source(path, fields, folder)?)))?,
        };
        let given_interval = options.interval;
        let plain = Self::new(node.blame(Estimator::new(&fields.require("name")?.keyword()?, options))?);
        let checks = fields.get("expect-fail").map_or(&[][..], Node::items_if_any);
        let mut expect_fail = checks.iter().map(controlled_check).collect::<Result<Vec<_>>>()?;
        expect_fail.sort();
        expect_fail.dedup();
        let label = fields.read("label", label)?.unwrap_or(plain.label);
        Ok(Self { label, given_interval, expect_fail, place: node.place(), ..plain })
    }
}
