//! The protocol file: public, and fixed before any data are seen.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};
use welfare_core::{
    Allocation, Bounds, Channel, Design, Estimator, Groups, MAX_LISTED_STRATA, Model, Objective, Procedure, Target,
};
use welfare_tables::{DecimalMark, Error, Fields, Node, Result, normalised, read_settings};
use xxhash_rust::xxh3::xxh3_64;

use crate::columns::{Column, Numbers};
use crate::plain;

const KEYS: [&str; 10] = [
    "epsilon",
    "expected-participants",
    "treatment-probability",
    "channel",
    "groups",
    "objective",
    "decimal-mark",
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

/// The range of an outcome that is a score.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Score {
    /// The score that counts as 0. It is the larger end where lower is better.
    pub worst: f64,
    /// The score that counts as 1.
    pub best: f64,
}

impl Score {
    /// The score of an outcome on the scale from 0 to 1.
    pub fn at(self, outcome: f64) -> f64 {
        self.worst + outcome * (self.best - self.worst)
    }

    /// The distance between its ends.
    pub fn width(self) -> f64 {
        (self.best - self.worst).abs()
    }
}

/// The number of a column among those that make strata, and the chance of treatment at each of its levels.
type ChancesByLevel = (usize, Vec<f64>);

/// How a trial's records become reports.
#[derive(Debug, Clone)]
pub struct Protocol {
    /// At the expected number of participants. With chances by level, its chance is the least of any arm.
    design: Design,
    allocation: Allocation,
    /// The column that has a chance for each level, if one has, and those chances.
    chances_by_level: Option<ChancesByLevel>,
    pub(crate) decimal_mark: Option<DecimalMark>,
    encoding: Encoding,
    objective: Objective,
    /// The treatment, the outcome, and then each column that makes strata.
    pub(crate) columns: Vec<Column>,
}

/// Reads a column whose values are those of two lists, which stand for 1 and for 0.
fn read_two_lists(fields: Fields, [one, zero]: [&str; 2]) -> Result<Column> {
    Column::read(fields, &[(fields.require(one)?, Some(1.0)), (fields.require(zero)?, Some(0.0))], Numbers::Refused)
}

fn read_treatment(node: &Node) -> Result<Column> {
    read_two_lists(node.fields(&["column", "treated", "control", "skip"])?, ["treated", "control"])
}

fn numbers(node: &Node) -> Result<Vec<f64>> {
    node.items()?.iter().map(Node::number).collect()
}

fn read_outcome(node: &Node) -> Result<Column> {
    let fields = node.fields(&["column", "success", "failure", "range", "cap", "skip"])?;
    for keys in [["range", "success"], ["range", "failure"], ["cap", "success"]] {
        fields.one_of(&keys)?;
    }
    let Some(range) = fields.get("range") else { return read_two_lists(fields, ["success", "failure"]) };
    let cap = fields.read("cap", Node::boolean)?.unwrap_or(false);
    match numbers(range)?[..] {
        [worst, best] if (best - worst).is_normal() => Column::read(fields, &[], Numbers::Range { worst, best, cap }),
        _ => {
            Err(range
                .error("`range` must be the worst and the best score, such as [0, 10], or [10, 0] if lower is better"))
        }
    }
}

fn read_stratum(node: &Node) -> Result<Column> {
    let fields = node.fields(&["column", "levels", "cuts", "skip", "treatment-probability"])?;
    let levels: Vec<_> = fields.get("levels").map(|levels| (levels, None)).into_iter().collect();
    let Some(cuts) = fields.get("cuts") else {
        if levels.is_empty() {
            return Err(node.error("a stratum needs `levels` or `cuts`"));
        }
        return Column::read(fields, &levels, Numbers::Refused);
    };
    let values = numbers(cuts)?;
    if !values.is_sorted_by(|a, b| a < b) {
        return Err(cuts.error("the cuts must rise"));
    }
    Column::read(fields, &levels, Numbers::Cuts(values))
}

fn read_encoding(node: &Node) -> Result<Encoding> {
    let text = node.keyword()?;
    let encoding = [Encoding::Hadamard, Encoding::Signs].into_iter().find(|encoding| encoding.name() == text);
    encoding.ok_or_else(|| node.error(format!("channel: `{text}` is not one of hadamard, signs")))
}

/// The chances of treatment, and if a column gives them by level, that column's number and its list.
fn read_allocation(fields: Fields, strata: &[Column]) -> Result<(Allocation, Option<ChancesByLevel>)> {
    const KEY: &str = "treatment-probability";
    let nodes = fields.require("stratum")?.items()?.iter().enumerate();
    let mut by_level = nodes.filter_map(|(number, stratum)| Some((number, stratum.child(KEY)?)));
    let Some((number, node)) = by_level.next() else {
        let allocation = match fields.get(KEY) {
            Some(node) => node.blame(Allocation::uniform(node.number()?))?,
            None => plain(Allocation::uniform(0.5))?,
        };
        return Ok((allocation, None));
    };
    if let Some(other) = by_level.next().map(|(_, other)| other).or(fields.get(KEY)) {
        return Err(other.error(format!("`{KEY}` is given twice; give it at the top, or in one [[stratum]]")));
    }
    let (chances, column) = (numbers(node)?, &strata[number]);
    if chances.len() != column.levels {
        let (levels, name) = (column.levels, &column.name);
        return Err(node.error(format!(
            "here `{KEY}` must list a chance for each of the {levels} levels of `{name}`; one for all goes at the top of the file"
        )));
    }
    let stride = strata[number + 1..].iter().map(|column| column.levels as u32).product();
    Ok((node.blame(Allocation::by_level(chances.clone(), stride))?, Some((number, chances))))
}

fn read_design(fields: Fields, d: u64, treatment_probability: f64) -> Result<Design> {
    let model = Model { bounds: Bounds::Any, treatment_probability, ..Model::default() };
    let (epsilon, people) = (fields.require("epsilon")?, fields.require("expected-participants")?);
    let budget = epsilon.blame(Design::check_epsilon(epsilon.number()?))?;
    let design = people.blame(Design::new(people.whole()?, d, budget, model))?;
    let Some(groups) = fields.get("groups") else { return Ok(design) };
    if !groups.is_number() {
        let best = Groups::Best.count(d, budget);
        return Err(groups.error(format!("in a protocol `groups` is a whole number; the least noisy here is {best}")));
    }
    groups.blame(design.with_groups(Groups::Count(groups.whole()?)))
}

/// The share of a procedure's people who are in its baseline block, or 1 if it uses no vector message.
pub(crate) fn baseline_chance(procedure: &Procedure) -> f64 {
    let blocks = procedure.blocks();
    if blocks.evaluation == 0 { 1.0 } else { blocks.baseline as f64 / procedure.design().n() as f64 }
}

impl Protocol {
    /// Reads a protocol file.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(path, &read_settings(path)?)
    }

    /// Reads the text of a protocol. `path` is for messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let document = Node::document(path, text)?;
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
        let (allocation, chances_by_level) = read_allocation(fields, &columns[2..])?;
        let chance = if chances_by_level.is_some() { allocation.least() } else { allocation.chance(0) };
        Ok(Self {
            design: read_design(fields, d as u64, chance)?,
            allocation,
            chances_by_level,
            decimal_mark: fields.read("decimal-mark", Node::parse)?,
            encoding: fields.read("channel", read_encoding)?.unwrap_or(Encoding::Hadamard),
            objective: fields.read("objective", Node::parse)?.unwrap_or_default(),
            columns,
        })
    }

    /// Whether a trial file's column with this name is read.
    pub fn reads(&self, column: &str) -> bool {
        self.columns.iter().any(|own| normalised(&own.name) == normalised(column))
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

    /// The outcome's range, if it is a score.
    pub fn score(&self) -> Option<Score> {
        if let Numbers::Range { worst, best, .. } = self.columns[1].numbers {
            Some(Score { worst, best })
        } else {
            None
        }
    }

    /// The chance of treatment in each stratum.
    pub fn allocation(&self) -> &Allocation {
        &self.allocation
    }

    /// The chance `e^ε/(1 + e^ε)` that a private sign is the true one, for a signal of ±1.
    pub fn truth_chance(&self) -> f64 {
        1.0 / (1.0 + libm::exp(-self.design.epsilon()))
    }

    pub(crate) fn strata_columns(&self) -> &[Column] {
        &self.columns[2..]
    }

    /// The number of short messages that there are.
    pub(crate) fn short_messages(&self) -> u32 {
        2 * self.design.groups() as u32 * (self.design.group_size() as u32).next_power_of_two()
    }

    /// The bytes of a message of signs.
    pub(crate) fn sign_bytes(&self) -> usize {
        self.design.group_size().div_ceil(8) as usize
    }

    /// The bits in the public part of a vector message's symbol. There are none if each group has one stratum.
    pub(crate) fn public_bits(&self) -> f64 {
        match self.encoding {
            Encoding::Hadamard => f64::from(self.design.group_size().next_power_of_two().ilog2()),
            Encoding::Signs => (self.design.group_size().min(64) - 1) as f64,
        }
    }

    /// The default estimator, fitted to the expected number of participants.
    pub(crate) fn procedure(&self) -> Result<Procedure> {
        plain(self.estimator().fit(&self.design))
    }

    /// The chance that a person joins the baseline block: its best share at the expected size. It
    /// is 1 where so few are expected that vector messages would not help.
    pub fn baseline_chance(&self) -> Result<f64> {
        Ok(baseline_chance(&self.procedure()?))
    }

    /// A digest of all that the protocol says, whatever its layout. Every report carries it.
    pub fn fingerprint(&self) -> String {
        let (design, columns) = (&self.design, self.columns.iter().map(Column::statement).collect::<String>());
        let numbers = format!("{} {} {}", design.epsilon(), design.n(), design.model().treatment_probability);
        let mut statement = format!("1 {numbers} {} {} {columns}", self.encoding.name(), self.objective);
        // A key that a protocol leaves out adds nothing, so that a new key changes no fingerprint.
        if let Some((column, chances)) = &self.chances_by_level {
            let chances: Vec<_> = chances.iter().map(f64::to_string).collect();
            statement += &format!(" chances of {column}={}", chances.join(","));
        }
        if design.is_grouped() {
            statement += &format!(" groups={}", design.groups());
        }
        format!("p{:016x}", xxh3_64(statement.as_bytes()))
    }

    /// All that a client needs to send reports, as `docs/messages.md` describes it.
    ///
    /// With groups or with chances by level there is no `treatment_probability`, so that a client
    /// which knows of neither fails and does not go wrong.
    pub fn to_json(&self) -> Result<Value> {
        let design = &self.design;
        let mut object = json!({
            "d": design.d(),
            "epsilon": design.epsilon(),
            "channel": self.encoding.name(),
            "groups": design.groups(),
            "baseline_chance": self.baseline_chance()?,
            "fingerprint": self.fingerprint(),
            "treatment": self.columns[0].to_json(|arm| if arm == 1.0 { "treated" } else { "control" }),
            "outcome": self.columns[1].to_json(|outcome| if outcome == 1.0 { "success" } else { "failure" }),
            "strata": self.strata_columns().iter().map(|column| column.to_json(|_| "levels")).collect::<Value>(),
        });
        if self.chances_by_level.is_some() || design.is_grouped() {
            object["treatment_probabilities"] =
                (0..design.d() as u32).map(|stratum| self.allocation.chance(stratum)).collect();
        } else {
            object["treatment_probability"] = design.model().treatment_probability.into();
        }
        Ok(object)
    }

    /// One stratum, in words. Strata are numbered from 0, and the last column varies fastest.
    pub fn describe(&self, mut stratum: usize) -> String {
        let mut parts = Vec::new();
        for column in self.strata_columns().iter().rev() {
            parts.insert(0, column.describe(stratum % column.levels));
            stratum /= column.levels;
        }
        parts.join(" & ")
    }

    pub(crate) fn channel(&self) -> Result<Channel> {
        let channel = plain(Channel::with_allocation(self.design.d(), self.design.epsilon(), self.allocation.clone()))?;
        plain(channel.with_groups(self.design.groups()))
    }
}
