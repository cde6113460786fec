//! The columns that a table can have: their headings, and how each gets a cell from a summary row.

use std::rc::Rc;

use welfare_sweep::{Measured, SummaryRow};
use welfare_tables::{Kind, Value};

use super::rounding::Figure;
use crate::filter::GIVEN_FRACTIONS;

/// The ending of the name of a column of standard errors.
pub(super) const ERROR_ENDING: &str = "_mcse";

/// Names, in print and in LaTeX. Any other column is headed by its name, with spaces for underscores.
const SYMBOLS: [(&str, &str, &str); 7] = [
    ("n", "n", "$n$"),
    ("d", "d", "$d$"),
    ("t", "t", "$t$"),
    ("epsilon", "ε", "$\\varepsilon$"),
    ("rho", "ρ", "$\\rho$"),
    ("theta", "θ", "$\\theta$"),
    ("sigmas", "θ/σ", "$\\theta/\\sigma$"),
];

/// One entry of a table.
#[derive(Clone)]
pub(crate) enum Cell {
    /// Users' text, or a name.
    Text(String),
    /// A number that is given, not estimated.
    Exact(String),
    /// A number of things, which print may group in thousands.
    Count(u64),
    Figure(Figure),
    Empty,
}

/// What stands above a column.
#[derive(Clone)]
pub(crate) struct Heading {
    /// As in CSV, but without a pivot's value.
    pub(crate) name: String,
    pub(crate) printed: String,
    pub(super) latex: String,
    /// Whether its figures have standard errors.
    pub(crate) has_errors: bool,
    /// Whether it holds text, which is set flush left.
    pub(super) is_text: bool,
    /// In a pivoted table, the pivot's heading and the value of it that this column is for.
    pub(super) under: Option<Box<(Heading, Cell)>>,
}

impl Heading {
    fn new(name: &str) -> Self {
        let words = match name {
            "treatment_probability" => "P(treated)".into(),
            "predicted_mse" => "predicted raw MSE".into(),
            _ => name.replace("mcse", "SE").replace("mse", "MSE").replace('_', " "),
        };
        let symbol = SYMBOLS.iter().find(|symbol| symbol.0 == name);
        let (printed, latex) = symbol.map_or((words.as_str(), words.as_str()), |symbol| (symbol.1, symbol.2));
        Self {
            name: name.into(),
            printed: printed.into(),
            latex: latex.into(),
            has_errors: false,
            is_text: false,
            under: None,
        }
    }
}

#[derive(Clone)]
pub(super) struct Column<'a> {
    pub(super) heading: Heading,
    pub(super) cell: Rc<dyn Fn(&SummaryRow) -> Cell + 'a>,
}

fn float(value: Value) -> Option<f64> {
    if let Value::Float(number) = value { Some(number) } else { None }
}

impl<'a> Column<'a> {
    /// Figures with standard errors. `value` also gives the number of replicates behind each.
    pub(super) fn estimated(name: &str, value: impl Fn(&SummaryRow) -> (Measured, u64) + 'a) -> Self {
        let cell = move |row: &SummaryRow| {
            let (measured, replicates) = value(row);
            Figure::measured(measured, replicates).map_or(Cell::Empty, Cell::Figure)
        };
        Self { heading: Heading { has_errors: true, ..Heading::new(name) }, cell: Rc::new(cell) }
    }

    /// Figures of three digits.
    pub(super) fn computed(name: &str, value: impl Fn(&SummaryRow) -> Option<f64> + 'a) -> Self {
        let cell = move |row: &SummaryRow| value(row).map(Figure::computed).map_or(Cell::Empty, Cell::Figure);
        Self { heading: Heading::new(name), cell: Rc::new(cell) }
    }

    /// Values that are shown as they are.
    fn given(name: &str, kind: Kind, place: usize) -> Self {
        let is_count = name != "seed";
        let cell = move |row: &SummaryRow| match row.values()[place] {
            Value::Null => Cell::Empty,
            Value::Text(text) => Cell::Text(text.into()),
            Value::Integer(count) if is_count => Cell::Count(count.unsigned_abs()),
            Value::Integer(number) => Cell::Exact(number.to_string()),
            Value::Float(number) => Cell::Exact(number.to_string()),
        };
        Self { heading: Heading { is_text: kind == Kind::Text, ..Heading::new(name) }, cell: Rc::new(cell) }
    }

    /// Every column of the summary.
    pub(super) fn of_summary() -> Vec<Self> {
        let schema = SummaryRow::schema();
        let column = |(place, (name, kind, _)): (usize, &(String, Kind, bool))| {
            if let Some(errors) = schema.iter().position(|other| other.0 == format!("{name}{ERROR_ENDING}")) {
                Self::estimated(name, move |row| {
                    let values = row.values();
                    (Measured { value: float(values[place]), mcse: float(values[errors]) }, row.replicates)
                })
            } else if *kind == Kind::Float && !GIVEN_FRACTIONS.contains(&name.as_str()) {
                Self::computed(name, move |row| float(row.values()[place]))
            } else {
                Self::given(name, *kind, place)
            }
        };
        schema.iter().enumerate().map(column).collect()
    }

    pub(super) fn name(&self) -> &str {
        &self.heading.name
    }

    /// A row's value to the digits that are shown. Rows that agree in it look alike in this column.
    pub(super) fn shown(&self, row: &SummaryRow) -> String {
        let [value, _] = (self.cell)(row).csv();
        value
    }
}
