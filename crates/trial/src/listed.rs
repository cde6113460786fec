//! The values that a protocol lists for a column, and which spellings in a file match them.
//!
//! A number matches by value. A value in quotes matches as text, since `250.1` and `250.10` can be
//! two codes; but `1.0` is still `"1"`, and a number that the file stores as one has no spelling.

use foldhash::HashMap;
use welfare_tables::{Node, Result, Row, normalised};

/// Whole numbers from here up lose digits as `f64`, so they are codes and match as text.
const LONG_CODE: f64 = 9e15;

/// What a value stands for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Meaning {
    /// The row is left out.
    Skip,
    /// A level's number, an arm, or an outcome in `[0, 1]`.
    Value(f64),
    /// An outcome of 0 or 1, for a score past that end of its range.
    Capped(f64),
}

#[derive(Debug, Clone)]
pub(crate) struct Entry {
    /// As the protocol has it.
    pub(crate) typed: String,
    pub(crate) meaning: Meaning,
    /// The entry's value, if it reads as a number.
    pub(crate) number: Option<f64>,
    /// Whether every spelling of that number matches.
    pub(crate) by_value: bool,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Listed {
    /// In the protocol's order.
    pub(crate) entries: Vec<Entry>,
    /// The places of those that match as text, by their normalised text.
    by_text: HashMap<String, usize>,
    /// The places of all that read as a number, by its bits. Only codes in quotes can share one.
    by_number: HashMap<u64, Vec<usize>>,
}

fn bits(number: f64) -> u64 {
    (number + 0.0).to_bits()
}

/// A number's text with a decimal point, and without a fraction that is all zeros.
fn respelt(text: &str) -> String {
    let text = text.replace(',', ".").replace('−', "-");
    match text.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole.into(),
        _ => text,
    }
}

impl Listed {
    /// Lists one more value. In a column `of_numbers`, quotes around a number make no difference.
    pub(crate) fn add(&mut self, item: &Node, meaning: Meaning, of_numbers: bool) -> Result<()> {
        let typed = item.scalar()?;
        let (text, place) = (normalised(&typed), self.entries.len());
        let number = text.parse::<f64>().ok().filter(|number| number.abs() < LONG_CODE);
        let by_value = number.is_some() && (of_numbers || item.is_number());
        let mut is_repeated = !by_value && self.by_text.insert(text.clone(), place).is_some();
        if let Some(number) = number {
            let equals = self.by_number.entry(bits(number)).or_default();
            is_repeated |= equals.iter().map(|other| &self.entries[*other]).any(|other| {
                let other_text = normalised(&other.typed);
                by_value || other.by_value || respelt(&text) == other_text || respelt(&other_text) == text
            });
            equals.push(place);
        }
        if is_repeated {
            return Err(
                item.error(format!("{typed:?} is listed twice; letter case and spaces do not count, and 1.0 is 1"))
            );
        }
        self.entries.push(Entry { typed, meaning, number, by_value });
        Ok(())
    }

    /// What a field stands for, if it is listed.
    pub(crate) fn find(&self, row: &Row, column: usize) -> Result<Option<Meaning>> {
        let (text, is_stored_as_number) = (normalised(row.text(column)?), row.is_stored_as_number(column));
        let as_text = |text: &str| self.by_text.get(text).map(|place| &self.entries[*place]);
        // NaN is how arrays of numbers hold an empty value.
        if let Some(entry) = as_text(&text).or_else(|| as_text("").filter(|_| text == "nan"))
            && !(is_stored_as_number && entry.number.is_some())
        {
            return Ok(Some(entry.meaning));
        }
        let Some(number) = row.try_number(column)? else { return Ok(None) };
        let Some(equals) = self.by_number.get(&bits(number)) else { return Ok(None) };
        let first = &self.entries[equals[0]];
        if is_stored_as_number && equals.len() > 1 {
            let both = format!("{:?} or {:?}", first.typed, self.entries[equals[1]].typed);
            return Err(row.error(column, format!("is stored as a number, and could be {both}; store it as text")));
        }
        if is_stored_as_number || first.by_value {
            return Ok(Some(first.meaning));
        }
        Ok(as_text(&respelt(&text)).filter(|entry| entry.number == Some(number)).map(|entry| entry.meaning))
    }

    /// Each entry's part of the protocol's fingerprint. These forms must never change.
    ///
    /// A number stands by its value, unless another entry has that value too.
    pub(crate) fn statements(&self) -> Vec<String> {
        let statement = |entry: &Entry| {
            let text = match entry.number {
                Some(number) if self.by_number[&bits(number)].len() == 1 => (number + 0.0).to_string(),
                _ => normalised(&entry.typed),
            };
            match entry.meaning {
                Meaning::Skip => format!("{}:{text}=skip", text.len()),
                Meaning::Value(value) | Meaning::Capped(value) => format!("{}:{text}={value}", text.len()),
            }
        };
        let mut statements: Vec<_> = self.entries.iter().map(statement).collect();
        statements.sort();
        statements
    }
}
