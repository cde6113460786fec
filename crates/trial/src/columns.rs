//! What a protocol says of one column of a trial file, and how that column's values are read.

use foldhash::HashMap;
use welfare_tables::{Fields, Node, Result, Row, normalised};

/// Spellings that are remembered for each column, so that most rows need one look-up a field.
const REMEMBERED: usize = 1 << 18;

/// What a value stands for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Meaning {
    /// The row is left out.
    Skip,
    /// A level's number, an arm, or an outcome in `[0, 1]`.
    Value(f64),
}

/// How numbers that are not listed are read.
#[derive(Debug, Clone)]
pub(crate) enum Numbers {
    Refused,
    /// A score between two ends.
    Range(f64, f64),
    /// The number of these rising cuts that are at or below the value.
    Cuts(Vec<f64>),
}

#[derive(Debug, Clone)]
pub(crate) struct Column {
    pub(crate) name: String,
    /// Each listed value, by its canonical spelling.
    listed: HashMap<String, Meaning>,
    /// The listed values as they were typed.
    typed: Vec<String>,
    pub(crate) numbers: Numbers,
    /// The number of strata that it makes.
    pub(crate) levels: usize,
}

/// A list of a protocol file, and the value that its `k`-th item stands for.
type List<'a> = (&'a Node, fn(usize) -> f64);

/// One spelling for all ways to write a label or a number: `1`, `1.0` and ` 01`, or `Y` and `y`.
fn canonical(text: &str) -> String {
    let text = normalised(text);
    // A long code is not a number: it would lose digits.
    let number = text.parse::<f64>().ok().filter(|number| number.abs() < 9e15);
    number.map_or(text, |number| (number + 0.0).to_string())
}

impl Column {
    /// Reads the keys that every column has, and some lists of its own.
    pub(crate) fn read(fields: Fields, lists: &[List], numbers: Numbers) -> Result<Self> {
        let name = fields.require("column")?.text()?.into();
        let mut column = Self { name, listed: HashMap::default(), typed: Vec::new(), numbers, levels: 0 };
        for (list, value) in lists {
            (0..).zip(list.items()?).try_for_each(|(place, item)| column.list(item, Meaning::Value(value(place))))?;
        }
        column.levels = if let Numbers::Cuts(cuts) = &column.numbers { cuts.len() + 1 } else { column.typed.len() };
        fields
            .get("skip")
            .map_or(&[][..], Node::items_if_any)
            .iter()
            .try_for_each(|item| column.list(item, Meaning::Skip))?;
        Ok(column)
    }

    fn list(&mut self, item: &Node, meaning: Meaning) -> Result<()> {
        let text = item.scalar()?;
        if self.listed.insert(canonical(&text), meaning).is_some() {
            return Err(item.error(format!(
                "{text:?} is listed twice for column `{}`; letter case and spaces do not count",
                self.name
            )));
        }
        self.typed.push(text);
        Ok(())
    }

    /// One level, in words.
    pub(crate) fn describe(&self, level: usize) -> String {
        let Numbers::Cuts(cuts) = &self.numbers else { return format!("{} = {}", self.name, self.typed[level]) };
        match (level.checked_sub(1).map(|below| cuts[below]), cuts.get(level)) {
            (Some(low), Some(high)) => format!("{} from {low} to below {high}", self.name),
            (Some(low), None) => format!("{} from {low}", self.name),
            (None, _) => format!("{} below {}", self.name, cuts[0]),
        }
    }

    /// All that it means, in a form that goes into the fingerprint and must never change.
    pub(crate) fn statement(&self) -> String {
        let entry = |(text, meaning): (&String, &Meaning)| match meaning {
            Meaning::Skip => format!("{}:{text}=skip", text.len()),
            Meaning::Value(value) => format!("{}:{text}={value}", text.len()),
        };
        let mut entries: Vec<_> = self.listed.iter().map(entry).collect();
        entries.sort();
        match &self.numbers {
            Numbers::Refused => {}
            Numbers::Range(low, high) => entries.push(format!("range={low},{high}")),
            Numbers::Cuts(cuts) => entries.extend(cuts.iter().map(|cut| format!("cut={cut}"))),
        }
        let name = normalised(&self.name);
        format!("{}:{name}[{}]", name.len(), entries.join(";"))
    }

    fn interpret(&self, row: &Row, place: usize) -> Result<Meaning> {
        if let Some(meaning) = self.listed.get(&canonical(row.text(place)?)) {
            return Ok(*meaning);
        }
        let number = row.try_number(place)?;
        let listed =
            number.and_then(|number| self.listed.get(&(number + 0.0).to_string()).filter(|_| number.abs() < 9e15));
        match (listed, number) {
            (Some(meaning), _) => Ok(*meaning),
            (None, Some(number)) => self.of_number(number).ok_or_else(|| self.refusal(row, place)),
            (None, None) => Err(self.refusal(row, place)),
        }
    }

    fn of_number(&self, number: f64) -> Option<Meaning> {
        match &self.numbers {
            Numbers::Refused => None,
            Numbers::Range(low, high) => (low..=high).contains(&&number).then(|| (number - low) / (high - low)),
            Numbers::Cuts(cuts) => Some(cuts.partition_point(|cut| *cut <= number) as f64),
        }
        .map(Meaning::Value)
    }

    fn refusal(&self, row: &Row, place: usize) -> welfare_tables::Error {
        let expected = match &self.numbers {
            Numbers::Refused => format!(
                "is not one that the protocol lists ({})",
                self.typed.join(", ").chars().take(200).collect::<String>()
            ),
            Numbers::Range(low, high) => format!("is not a number in the protocol's range, {low} to {high}"),
            Numbers::Cuts(_) => "is not a number, which the protocol's cuts need".into(),
        };
        row.error(place, format!("{expected}; correct it, or list it under `skip`"))
    }
}

/// Reads one column of one file.
pub(crate) struct ColumnReader<'a> {
    column: &'a Column,
    place: usize,
    /// Spellings of up to seven bytes, packed under a leading 1, and longer ones.
    seen_short: HashMap<u64, Meaning>,
    seen: HashMap<Box<[u8]>, Meaning>,
    /// The listed numbers, where others are allowed too.
    listed_numbers: Option<Vec<f64>>,
}

impl<'a> ColumnReader<'a> {
    pub(crate) fn new(column: &'a Column, place: usize) -> Self {
        let numbers = || column.listed.keys().filter_map(|text| text.parse().ok()).collect();
        let is_numeric = !matches!(column.numbers, Numbers::Refused) && column.listed.len() <= 16;
        Self {
            column,
            place,
            seen_short: HashMap::default(),
            seen: HashMap::default(),
            listed_numbers: is_numeric.then(numbers),
        }
    }

    #[inline]
    pub(crate) fn read(&mut self, row: &Row) -> Result<Meaning> {
        // Measurements seldom repeat, so they are parsed and not remembered.
        if let Some(listed) = &self.listed_numbers
            && let Ok(Some(number)) = row.try_number(self.place)
            && let Some(meaning) = self.column.of_number(number).filter(|_| !listed.contains(&number))
        {
            return Ok(meaning);
        }
        let bytes = row.bytes(self.place);
        let short = (bytes.len() < 8).then(|| bytes.iter().fold(1, |packed, byte| packed << 8 | u64::from(*byte)));
        if let Some(meaning) = short.map_or_else(|| self.seen.get(bytes), |short| self.seen_short.get(&short)) {
            return Ok(*meaning);
        }
        let meaning = self.column.interpret(row, self.place)?;
        if self.seen_short.len() + self.seen.len() < REMEMBERED && bytes.len() <= 64 {
            match short {
                Some(short) => self.seen_short.insert(short, meaning),
                None => self.seen.insert(bytes.into(), meaning),
            };
        }
        Ok(meaning)
    }
}
