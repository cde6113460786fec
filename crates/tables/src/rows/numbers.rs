//! Numbers that are written as text, with a decimal point or a decimal comma.
//!
//! `2.500` is two and a half, or two thousand five hundred. It is read as the first, and the doubt
//! is kept until the end of the file. Any number that can only be a decimal, such as `0.25`, lifts it.

use std::cell::{Cell, OnceCell};

use super::Position;
use crate::source::DecimalMark;

/// What a column's numbers can be, which says whether `2.500` could be in the thousands.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Scale {
    /// Below 1,000: anything larger would be refused.
    Small,
    /// Of any size. `2.500` is in doubt only beside a whole number such as `950`.
    #[default]
    Unknown,
    /// Expected to reach 1,000.
    Large,
}

#[derive(Default)]
struct Column {
    scale: Scale,
    has_whole_number: Cell<bool>,
    /// The first value that has two readings, and where it is.
    doubt: OnceCell<(String, Position)>,
}

/// What one file's numbers have shown so far.
pub(super) struct Numbers {
    declared: Option<DecimalMark>,
    /// The mark that goes with the file's separator.
    usual: DecimalMark,
    /// The mark of all numbers so far. Once it is set it stays: the other mark is an error.
    seen: Cell<Option<DecimalMark>>,
    /// Whether some number could only be a decimal. No doubt is recorded after that.
    is_settled: Cell<bool>,
    columns: Vec<Column>,
}

/// The value of digits with at most one decimal mark.
#[inline]
fn plain(text: &str) -> Option<f64> {
    match text.parse() {
        Ok(value) => Some(value),
        Err(_) => text.replacen(',', ".", 1).replacen('−', "-", 1).parse().ok(),
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether a whole number is in groups of three digits, such as `12,345,678`.
fn is_grouped(text: &str, separator: char) -> bool {
    let Some((first, rest)) = text.trim_start_matches(['-', '+', '−']).split_once(separator) else { return false };
    (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && is_digits(first)
        && rest.split(separator).all(|group| group.len() == 3 && is_digits(group))
}

/// The value of a number with this decimal mark, in which the other mark may group thousands.
fn with_mark(text: &str, mark: DecimalMark) -> Option<f64> {
    let separator = mark.other().character();
    if !text.contains(separator) {
        return plain(text);
    }
    let (whole, fraction) = text.split_once(mark.character()).unwrap_or((text, ""));
    if is_grouped(whole, separator) && is_digits(fraction) { plain(&text.replace(separator, "")) } else { None }
}

fn setting(mark: DecimalMark) -> String {
    format!("`decimal-mark = \"{}\"`", mark.character())
}

impl Numbers {
    pub(super) fn new(declared: Option<DecimalMark>, usual: DecimalMark, columns: usize) -> Self {
        let columns = (0..columns).map(|_| Column::default()).collect();
        Self { declared, usual, seen: Cell::new(None), is_settled: Cell::new(false), columns }
    }

    pub(super) fn set_scale(&mut self, column: usize, scale: Scale) {
        self.columns[column].scale = scale;
    }

    /// The value of a field if it is a number, or else what is wrong with it as one.
    #[inline]
    pub(super) fn read(&self, column: usize, text: &str, at: impl FnOnce() -> Position) -> Result<Option<f64>, String> {
        if let Some(mark) = self.declared {
            return match with_mark(text, mark) {
                None if with_mark(text, mark.other()).is_some() => {
                    Err(format!("is not a number under {}", setting(mark)))
                }
                value => Ok(value),
            };
        }
        let Some(value) = plain(text) else {
            let mut marks = [DecimalMark::Point, DecimalMark::Comma].into_iter();
            return match marks.find(|mark| with_mark(text, *mark).is_some()) {
                Some(mark) => Err(format!("has a thousands separator, which needs {}", setting(mark))),
                None => Ok(None),
            };
        };
        let column = &self.columns[column];
        let mark = match text.bytes().find(|byte| matches!(byte, b'.' | b',')) {
            Some(b'.') => DecimalMark::Point,
            Some(_) => DecimalMark::Comma,
            None => {
                column.has_whole_number.set(true);
                return Ok(Some(value));
            }
        };
        if self.seen.get() == Some(mark.other()) {
            let cause =
                "has another decimal mark than earlier numbers; if one mark groups thousands, set `decimal-mark`";
            return Err(cause.into());
        }
        self.seen.set(Some(mark));
        if !self.is_settled.get() {
            if is_grouped(text, mark.character()) {
                column.doubt.get_or_init(|| (text.into(), at()));
            } else {
                self.is_settled.set(true);
            }
        }
        Ok(Some(value))
    }

    /// At the end of the file: the column, text and place of a number that still has two readings, and both.
    pub(super) fn doubt(&self) -> Option<(usize, &str, Position, String)> {
        // A mark that does not go with the file's separator had to be settled before it was met.
        let mark = self.seen.get().filter(|mark| *mark != self.usual || !self.is_settled.get())?;
        let is_ambiguous = |column: &Column| match column.scale {
            _ if mark != self.usual => true,
            Scale::Small => false,
            Scale::Unknown => column.has_whole_number.get(),
            Scale::Large => true,
        };
        let mut doubtful = self.columns.iter().enumerate().filter(|(_, column)| is_ambiguous(column));
        let (number, (text, position)) = doubtful.find_map(|(number, column)| Some((number, column.doubt.get()?)))?;
        let readings = format!(
            "could be {} with a decimal mark, or {} with a thousands separator; set {} for the first, or {} for the second",
            with_mark(text, mark)?,
            with_mark(text, mark.other())?,
            setting(mark),
            setting(mark.other())
        );
        Some((number, text, *position, readings))
    }
}
