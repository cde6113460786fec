//! Conditions on the summary's columns, which choose rows: `--where d=16,256`.

use std::str::FromStr;

use welfare_sweep::SummaryRow;
use welfare_tables::{Error, Kind, Result, Value, brief, nearest, significant};

use crate::pool::group_by;

/// The columns of fractions that hold just what an experiment gave. The others are computed.
pub(crate) const GIVEN_FRACTIONS: [&str; 3] = ["epsilon", "level", "treatment_probability"];
/// The digits that a table prints of a computed figure, so that what is copied from one matches.
const FEWEST_DIGITS: usize = 3;
/// Enough to tell any two floats apart.
const MOST_DIGITS: usize = 17;
/// The most values that an error lists.
const MOST_LISTED: usize = 40;

/// A summary column, and the values of it that are wanted. It is parsed from `COLUMN=VALUE,...`.
///
/// Values are quoted as in CSV, and an empty one stands for null. Numbers match by value. In a computed
/// column, such as `t`, they match to the digits that were typed, and at least to three. Text matches as
/// it was typed or, if no row has that, in lower case.
#[derive(Debug, Clone, PartialEq)]
pub struct Condition {
    /// As the summary spells it.
    column: String,
    /// The column's place in the summary.
    place: usize,
    kind: Kind,
    /// As they were typed. There is at least one.
    values: Vec<String>,
}

/// The place among `known` of the column that a user typed, in any case and with hyphens or underscores.
pub(crate) fn find_column(typed: &str, known: &[&str]) -> Result<usize> {
    let name = typed.trim().to_lowercase().replace('-', "_");
    known.iter().position(|known| *known == name).ok_or_else(|| {
        let nearest = nearest(&name, known.iter().copied());
        Error::Input(format!("there is no column `{typed}`; the nearest is `{nearest}`"))
    })
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let Some((typed, list)) = text.split_once('=') else {
            return Err(Error::Input(format!("`{text}` is not a condition; write COLUMN=VALUE, as in d=16,256")));
        };
        let schema = SummaryRow::schema();
        let place = find_column(typed, &schema.iter().map(|column| column.0.as_str()).collect::<Vec<_>>())?;
        let mut values = Vec::new();
        for record in csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(list.as_bytes()).records()
        {
            values.extend(record.map_err(|cause| Error::Input(cause.to_string()))?.iter().map(String::from));
        }
        if values.is_empty() {
            values.push(String::new());
        }
        Ok(Self { column: schema[place].0.clone(), place, kind: schema[place].1, values })
    }
}

/// What one typed value asks for.
enum Wanted {
    Null,
    Text(String),
    /// Kept apart from floats, which cannot hold every seed.
    Integer(i64),
    /// Any number that rounds to this one, at so many significant digits.
    Number(f64, usize),
}

impl Wanted {
    fn matches(&self, value: Value) -> bool {
        match (self, value) {
            (Self::Null, Value::Null) => true,
            (Self::Text(wanted), Value::Text(text)) => wanted == text,
            (Self::Integer(wanted), Value::Integer(number)) => *wanted == number,
            (Self::Number(wanted, _), Value::Integer(number)) => *wanted == number as f64,
            (Self::Number(wanted, digits), Value::Float(number)) => *wanted == significant(number, *digits),
            _ => false,
        }
    }
}

/// The significant digits of a typed number. The zeros that end a whole number do not count.
fn typed_digits(number: &str) -> usize {
    let mantissa = number.split(['e', 'E']).next().unwrap_or(number);
    let mantissa = if mantissa.contains('.') { mantissa } else { mantissa.trim_end_matches('0') };
    mantissa.chars().filter(char::is_ascii_digit).skip_while(|digit| *digit == '0').count()
}

impl Condition {
    /// For a caption, as `d = 16 or 256`.
    pub(crate) fn in_words(&self) -> String {
        let values: Vec<_> =
            self.values.iter().map(|value| if value.is_empty() { "null" } else { value.trim() }).collect();
        format!("{} = {}", self.column, values.join(" or "))
    }

    fn is_computed(&self) -> bool {
        self.kind == Kind::Float && !GIVEN_FRACTIONS.contains(&self.column.as_str())
    }

    /// What a typed value may mean, the most literal reading first.
    fn readings(&self, typed: &str) -> Vec<Wanted> {
        let plain = typed.trim().to_lowercase();
        if plain.is_empty() {
            return vec![Wanted::Text(typed.into()), Wanted::Null];
        }
        match (self.kind, plain.parse(), plain.parse()) {
            (Kind::Text, ..) => [typed, typed.trim(), &plain].map(|text| Wanted::Text(text.into())).into(),
            (Kind::Integer, Ok(whole), _) => vec![Wanted::Integer(whole)],
            (_, _, Ok(number)) if self.is_computed() => {
                vec![Wanted::Number(number, typed_digits(&plain).clamp(FEWEST_DIGITS, MOST_DIGITS))]
            }
            (_, _, Ok(number)) => vec![Wanted::Number(number, MOST_DIGITS)],
            _ => match plain.parse::<bool>() {
                Ok(flag) if self.column == "private" => vec![Wanted::Integer(flag.into())],
                _ => Vec::new(),
            },
        }
    }

    /// A value as a user could type it.
    fn spelled(&self, value: Value) -> String {
        match value {
            Value::Null => "\"\"".into(),
            Value::Integer(number) => number.to_string(),
            Value::Float(number) if self.is_computed() => brief(number),
            Value::Float(number) => number.to_string(),
            Value::Text(text) if text.contains([',', '"']) => format!("\"{}\"", text.replace('"', "\"\"")),
            Value::Text(text) => text.into(),
        }
    }

    fn unmatched(&self, typed: &str, found: &[Value]) -> Error {
        let distinct = group_by(found.iter().map(|value| self.spelled(*value)), String::clone);
        let mut listed: Vec<_> = distinct.iter().take(MOST_LISTED).map(|alike| alike[0].clone()).collect();
        if distinct.len() > MOST_LISTED {
            listed.push(format!("and {} more", distinct.len() - MOST_LISTED));
        }
        let wanted = if typed.is_empty() { "an empty value".into() } else { format!("`{typed}`") };
        Error::Input(format!(
            "--where: no row has {wanted} for `{}`; the values are {}",
            self.column,
            listed.join(", ")
        ))
    }

    /// For each row, whether it has one of the values. A value that no row has is an error.
    fn holds_in(&self, rows: &[&SummaryRow]) -> Result<Vec<bool>> {
        let found: Vec<_> = rows.iter().map(|row| row.values()[self.place]).collect();
        let mut wanted = Vec::new();
        for typed in &self.values {
            let reading = self.readings(typed).into_iter().find(|one| found.iter().any(|value| one.matches(*value)));
            wanted.push(reading.ok_or_else(|| self.unmatched(typed, &found))?);
        }
        Ok(found.into_iter().map(|value| wanted.iter().any(|one| one.matches(value))).collect())
    }
}

/// For each row, whether it meets every condition. It is an error if conditions leave none.
pub(crate) fn meeting(rows: &[&SummaryRow], conditions: &[Condition]) -> Result<Vec<bool>> {
    let mut kept = vec![true; rows.len()];
    for (number, condition) in conditions.iter().enumerate() {
        kept.iter_mut().zip(condition.holds_in(rows)?).for_each(|(is_kept, holds)| *is_kept &= holds);
        if !kept.contains(&true) {
            let written = |one: &Condition| format!("{}={}", one.column, one.values.join(","));
            let together: Vec<_> = conditions[..=number].iter().map(written).collect();
            return Err(Error::Input(format!("--where: no row has {} at once", together.join(" and "))));
        }
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use welfare_sweep::{Experiment, Results, Silent, Sweep};

    use crate::Pool;

    #[test]
    fn exhibits_go_with_their_rows() {
        let text = "replicates = 50\nestimators = ['minimax', 'plug-in']\npatterns = ['ties', 'hardest']\n\
                    grid = { d = [4, 8], epsilon = 1, n = 1e6 }";
        let (experiment, folder) = (Experiment::parse("a.toml".as_ref(), text).unwrap(), tempfile::tempdir().unwrap());
        Sweep::new(&experiment, folder.path(), None).run(&Silent).unwrap();
        // Exhibits are of the largest design, and zippers of its ties.
        let cases = [("d=8", (2, 2)), ("estimator=plug-in", (1, 1)), ("kind=hardest", (0, 2)), ("d=4", (0, 0))];
        for (condition, expected) in cases {
            let pool = Pool::new(vec![Results::open(folder.path()).unwrap()]);
            let pool = pool.keeping(&[condition.parse().unwrap()]).unwrap();
            let exhibits = &pool.results()[0].exhibits;
            assert_eq!((exhibits.zippers.len(), exhibits.biases.len()), expected, "{condition}");
        }
    }
}
