//! The protocol file: public, and fixed before any data are seen.

use std::collections::HashSet;
use std::path::Path;

use welfare_core::{Bounds, Channel, Design, Estimator, MAX_LISTED_STRATA, Model, Objective, Target};
use welfare_tables::{Error, Fields, Node, Result, normalised, read_settings};
use xxhash_rust::xxh3::xxh3_64;

use crate::columns::{Column, Numbers};
use crate::plain;

const KEYS: [&str; 8] = [
    "epsilon",
    "expected-participants",
    "treatment-probability",
    "channel",
    "objective",
    "treatment",
    "outcome",
    "stratum",
];

/// The message of a person outside the baseline block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// A row of the Hadamard matrix and one sign.
    Hadamard,
    /// The paper's `d` signs.
    Signs,
}

impl Encoding {
    /// Its name in a protocol file.
    pub fn name(self) -> &'static str {
        ["hadamard", "signs"][self as usize]
    }
}

/// How a trial's records become reports.
#[derive(Debug, Clone)]
pub struct Protocol {
    /// At the expected number of participants.
    design: Design,
    encoding: Encoding,
    objective: Objective,
    /// The treatment, the outcome, and then each column that makes strata.
    pub(crate) columns: Vec<Column>,
}

fn read_treatment(node: &Node) -> Result<Column> {
    let fields = node.fields(&["column", "treated", "control", "skip"])?;
    Column::read(
        fields,
        &[(fields.require("treated")?, |_| 1.0), (fields.require("control")?, |_| 0.0)],
        Numbers::Refused,
    )
}

fn numbers(node: &Node) -> Result<Vec<f64>> {
    let values = node.items()?.iter().map(Node::number).collect::<Result<Vec<_>>>()?;
    if values.is_sorted_by(|a, b| a < b) { Ok(values) } else { Err(node.error("the numbers must rise")) }
}

fn read_outcome(node: &Node) -> Result<Column> {
    let fields = node.fields(&["column", "success", "failure", "range", "skip"])?;
    fields.one_of(&["range", "success"]).and(fields.one_of(&["range", "failure"]))?;
    let Some(range) = fields.get("range") else {
        return Column::read(
            fields,
            &[(fields.require("success")?, |_| 1.0), (fields.require("failure")?, |_| 0.0)],
            Numbers::Refused,
        );
    };
    match numbers(range)?[..] {
        [low, high] if (high - low).is_finite() => Column::read(fields, &[], Numbers::Range(low, high)),
        _ => Err(range.error("`range` must be the least and the greatest score, such as [0, 10]")),
    }
}

fn read_stratum(node: &Node) -> Result<Column> {
    let fields = node.fields(&["column", "levels", "cuts", "skip"])?;
    match fields.one_of(&["levels", "cuts"])?.ok_or_else(|| node.error("a stratum needs `levels` or `cuts`"))? {
        ("levels", levels) => Column::read(fields, &[(levels, |place| place as f64)], Numbers::Refused),
        (_, cuts) => Column::read(fields, &[], Numbers::Cuts(numbers(cuts)?)),
    }
}

fn read_encoding(node: &Node) -> Result<Encoding> {
    let text = node.text()?;
    let encoding = [Encoding::Hadamard, Encoding::Signs].into_iter().find(|encoding| encoding.name() == text);
    encoding.ok_or_else(|| node.error(format!("channel: `{text}` is not one of hadamard, signs")))
}

fn read_design(fields: Fields, d: u64) -> Result<Design> {
    let mut model = Model { bounds: Bounds::Any, ..Model::default() };
    if let Some(node) = fields.get("treatment-probability") {
        model.treatment_probability = node.number()?;
        node.blame(model.validate())?;
    }
    let (epsilon, people) = (fields.require("epsilon")?, fields.require("expected-participants")?);
    let budget = epsilon.blame(Design::check_epsilon(epsilon.number()?))?;
    people.blame(Design::new(people.whole()?, d, budget, model))
}

impl Protocol {
    /// Reads a protocol file.
    pub fn open(path: &Path) -> Result<Self> {
        let document = Node::document(path, &read_settings(path)?)?;
        let fields = document.fields(&KEYS)?;
        let mut columns =
            vec![read_treatment(fields.require("treatment")?)?, read_outcome(fields.require("outcome")?)?];
        for node in fields.require("stratum")?.items()? {
            columns.push(read_stratum(node)?);
        }
        let mut names = HashSet::new();
        if let Some(again) = columns.iter().find(|column| !names.insert(normalised(&column.name))) {
            return Err(Error::at(path, format!("the column `{}` is used twice", again.name)));
        }
        let d: f64 = columns[2..].iter().map(|column| column.levels as f64).product();
        if !(2.0..=MAX_LISTED_STRATA as f64).contains(&d) {
            return Err(Error::at(
                path,
                format!("the strata number d = {d}, outside the limits 2 to 2^24 for a trial"),
            ));
        }
        Ok(Self {
            design: read_design(fields, d as u64)?,
            encoding: fields.read("channel", read_encoding)?.unwrap_or(Encoding::Hadamard),
            objective: fields.read("objective", Node::parse)?.unwrap_or_default(),
            columns,
        })
    }

    /// The design at the expected number of participants.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// The vector block's message.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// What the blocks and the default estimator are tuned for.
    pub fn objective(&self) -> Objective {
        self.objective
    }

    /// The default estimator.
    pub fn estimator(&self) -> Estimator {
        Estimator::leading(Target::Welfare, self.objective)
    }

    /// The ends of the outcome's range, if it is a score.
    pub fn score_range(&self) -> Option<(f64, f64)> {
        if let Numbers::Range(low, high) = self.columns[1].numbers { Some((low, high)) } else { None }
    }

    /// The chance that a person joins the baseline block: its best share at the expected size. It
    /// is 1 where so few are expected that vector messages would not help.
    pub fn baseline_chance(&self) -> Result<f64> {
        let blocks = plain(self.estimator().fit(&self.design))?.blocks();
        Ok(if blocks.evaluation == 0 { 1.0 } else { blocks.baseline as f64 / self.design.n() as f64 })
    }

    /// A digest of all that the protocol says, whatever its layout. Every report carries it.
    pub fn fingerprint(&self) -> String {
        let (design, columns) = (&self.design, self.columns.iter().map(Column::statement).collect::<String>());
        let numbers = format!("{} {} {}", design.epsilon(), design.n(), design.model().treatment_probability);
        format!(
            "p{:016x}",
            xxh3_64(format!("1 {numbers} {} {} {columns}", self.encoding.name(), self.objective).as_bytes())
        )
    }

    /// One stratum, in words. Strata are numbered from 0, and the last column varies fastest.
    pub fn describe(&self, mut stratum: usize) -> String {
        let mut parts = Vec::new();
        for column in self.columns[2..].iter().rev() {
            parts.insert(0, column.describe(stratum % column.levels));
            stratum /= column.levels;
        }
        parts.join(" & ")
    }

    pub(crate) fn channel(&self) -> Result<Channel> {
        plain(Channel::new(self.design.d(), self.design.epsilon(), self.design.model().treatment_probability))
    }
}
