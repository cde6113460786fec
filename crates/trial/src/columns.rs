//! What a protocol says of one column of a trial file, and how that column's values are read.

use foldhash::HashMap;
use serde_json::{Value, json};
use welfare_tables::{Error, Fields, Node, Result, Row, Scale, normalised};

use crate::listed::{Listed, Meaning};

/// Spellings that are remembered for each column, so that most rows need one look-up a field.
/// With the limit on their length, that is under 32 MB.
const REMEMBERED: usize = 1 << 18;
const LONGEST_REMEMBERED: usize = 64;
/// The most listed values of a column of numbers that are quicker to search than to look up.
const FEW_LISTED: usize = 16;

/// How numbers that are not listed are read.
#[derive(Debug, Clone)]
pub(crate) enum Numbers {
    Refused,
    /// A score. `worst` is the larger where lower is better. With `cap`, a score past an end counts as that end.
    Range {
        worst: f64,
        best: f64,
        cap: bool,
    },
    /// The number of these rising cuts that are at or below the value.
    Cuts(Vec<f64>),
}

#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub(crate) name: String,
    listed: Listed,
    pub(crate) numbers: Numbers,
    /// The number of strata that it makes: the stretches between its cuts, and then its listed levels.
    pub(crate) levels: usize,
}

/// A list of a protocol file, and what its values stand for: all the same, or else each a level of its own.
pub(crate) type List<'a> = (&'a Node, Option<f64>);

impl Column {
    /// Reads the keys that every column has, and some lists of its own.
    pub(crate) fn read(fields: Fields, lists: &[List], numbers: Numbers) -> Result<Self> {
        let name = fields.require("column")?.text()?.into();
        let (mut listed, of_numbers) = (Listed::default(), !matches!(numbers, Numbers::Refused));
        let mut levels = if let Numbers::Cuts(cuts) = &numbers { cuts.len() + 1 } else { 0 };
        for (list, value) in lists {
            for item in list.items()? {
                listed.add(item, Meaning::Value(value.unwrap_or(levels as f64)), of_numbers)?;
                levels += 1;
            }
        }
        for item in fields.get("skip").into_iter().flat_map(Node::items_if_any) {
            listed.add(item, Meaning::Skip, of_numbers)?;
        }
        Ok(Self { name, listed, numbers, levels })
    }

    /// One level, in words.
    pub(crate) fn describe(&self, level: usize) -> String {
        let name = &self.name;
        let listed = |place: usize| match self.listed.entries[place].typed.as_str() {
            "" => format!("{name} empty"),
            value => format!("{name} = {value}"),
        };
        match &self.numbers {
            Numbers::Cuts(cuts) if level == 0 => format!("{name} below {}", cuts[0]),
            Numbers::Cuts(cuts) if level < cuts.len() => {
                format!("{name} from {} to below {}", cuts[level - 1], cuts[level])
            }
            Numbers::Cuts(cuts) if level == cuts.len() => format!("{name} from {}", cuts[level - 1]),
            Numbers::Cuts(cuts) => listed(level - cuts.len() - 1),
            _ => listed(level),
        }
    }

    /// All that the column means, in a form that goes into the fingerprint and must never change.
    pub(crate) fn statement(&self) -> String {
        let mut entries = self.listed.statements();
        match &self.numbers {
            Numbers::Refused => {}
            Numbers::Range { worst, best, cap } => {
                entries.push(format!("range={worst},{best}"));
                entries.extend(cap.then(|| "cap".into()));
            }
            Numbers::Cuts(cuts) => entries.extend(cuts.iter().map(|cut| format!("cut={cut}"))),
        }
        let name = normalised(&self.name);
        format!("{}:{name}[{}]", name.len(), entries.join(";"))
    }

    /// The column's part of the protocol as JSON. `list` names the list that a value with some meaning is in.
    pub(crate) fn to_json(&self, list: fn(f64) -> &'static str) -> Value {
        let mut object = json!({ "column": self.name, "skip": [] });
        for entry in &self.listed.entries {
            let key = if let Meaning::Value(value) = entry.meaning { list(value) } else { "skip" };
            let value = if entry.by_value { json!(entry.number) } else { json!(entry.typed) };
            match object[key].as_array_mut() {
                Some(values) => values.push(value),
                None => object[key] = json!([value]),
            }
        }
        match &self.numbers {
            Numbers::Refused => {}
            Numbers::Range { worst, best, cap } => {
                (object["range"], object["cap"]) = (json!([worst, best]), json!(cap))
            }
            Numbers::Cuts(cuts) => object["cuts"] = json!(cuts),
        }
        object
    }

    /// Whether a value such as `2.500` could be in the thousands here.
    pub(crate) fn scale(&self) -> Scale {
        let (stated, is_closed) = match &self.numbers {
            Numbers::Refused => (self.listed.entries.iter().filter_map(|entry| entry.number).collect(), true),
            Numbers::Range { worst, best, cap } => (vec![*worst, *best], !cap),
            Numbers::Cuts(cuts) => (cuts.clone(), false),
        };
        if stated.iter().any(|number| number.abs() >= 1000.0) {
            Scale::Large
        } else if is_closed {
            Scale::Small
        } else {
            Scale::Unknown
        }
    }

    fn interpret(&self, row: &Row, place: usize) -> Result<Meaning> {
        if let Some(meaning) = self.listed.find(row, place)? {
            return Ok(meaning);
        }
        let number = row.try_number(place)?;
        number.and_then(|number| self.of_number(number)).ok_or_else(|| self.refusal(row, place, number.is_some()))
    }

    #[inline]
    fn of_number(&self, number: f64) -> Option<Meaning> {
        match self.numbers {
            Numbers::Refused => None,
            Numbers::Range { worst, best, cap } => {
                let share = (number - worst) / (best - worst) + 0.0;
                if (worst.min(best)..=worst.max(best)).contains(&number) {
                    Some(Meaning::Value(share))
                } else {
                    cap.then_some(Meaning::Capped(share.clamp(0.0, 1.0)))
                }
            }
            Numbers::Cuts(ref cuts) => Some(Meaning::Value(cuts.partition_point(|cut| *cut <= number) as f64)),
        }
    }

    fn refusal(&self, row: &Row, place: usize, is_number: bool) -> Error {
        let cause = match &self.numbers {
            Numbers::Refused => {
                let listed: Vec<_> = self.listed.entries.iter().take(30).map(|entry| entry.typed.as_str()).collect();
                let hint = if is_number { ". A level in quotes matches as text, and one without by value" } else { "" };
                let listed: String = listed.join(", ").chars().take(200).collect();
                format!("is not one that the protocol lists ({listed}); correct it, or list it in the protocol{hint}")
            }
            Numbers::Range { worst, best, .. } if is_number => format!(
                "is outside the protocol's range, {worst} to {best}. If it is a real score, set `cap = true` under \
                 [outcome] to count it as the nearer end: leaving such rows out would bias the result"
            ),
            Numbers::Range { .. } => "is not a number; correct it, or list it under `skip`".into(),
            Numbers::Cuts(_) => {
                "is not a number, which the cuts need; correct it, or list it under `levels` to make it a stratum"
                    .into()
            }
        };
        row.error(place, cause)
    }
}

/// Reads one column of one file.
pub(crate) struct ColumnReader<'a> {
    column: &'a Column,
    place: usize,
    /// What spellings have meant, apart for text and for stored numbers. Those of up to seven bytes
    /// are packed under a leading 1 or 2.
    seen_short: HashMap<u64, Meaning>,
    seen: [HashMap<Box<[u8]>, Meaning>; 2],
    /// The listed numbers, while values are parsed first and looked up second.
    listed_numbers: Option<Vec<f64>>,
}

impl<'a> ColumnReader<'a> {
    pub(crate) fn new(column: &'a Column, place: usize) -> Self {
        let entries = &column.listed.entries;
        // Measurements seldom repeat, so they are parsed and not remembered.
        let is_measured = !matches!(column.numbers, Numbers::Refused) && entries.len() <= FEW_LISTED;
        let numbers = || entries.iter().filter_map(|entry| entry.typed.trim().parse().ok()).collect();
        Self {
            column,
            place,
            seen_short: HashMap::default(),
            seen: Default::default(),
            listed_numbers: is_measured.then(numbers),
        }
    }

    #[inline]
    pub(crate) fn read(&mut self, row: &Row) -> Result<Meaning> {
        if let Some(listed) = &self.listed_numbers {
            match row.try_number(self.place) {
                Ok(Some(number)) if !listed.contains(&number) => {
                    if let Some(meaning) = self.column.of_number(number) {
                        return Ok(meaning);
                    }
                }
                Ok(_) => {}
                // It may yet be a listed text. An error is slow to word, so that must not happen in every row.
                Err(_) => self.listed_numbers = None,
            }
        }
        let (bytes, kind) = (row.bytes(self.place), usize::from(row.is_stored_as_number(self.place)));
        let short = (bytes.len() < 8)
            .then(|| bytes.iter().fold(1 + kind as u64, |packed, byte| packed << 8 | u64::from(*byte)));
        let known = match short {
            Some(short) => self.seen_short.get(&short),
            None => self.seen[kind].get(bytes),
        };
        if let Some(meaning) = known {
            return Ok(*meaning);
        }
        let meaning = self.column.interpret(row, self.place)?;
        if self.seen_short.len() + self.seen[kind].len() < REMEMBERED && bytes.len() <= LONGEST_REMEMBERED {
            match short {
                Some(short) => self.seen_short.insert(short, meaning),
                None => self.seen[kind].insert(bytes.into(), meaning),
            };
        }
        Ok(meaning)
    }
}
