//! The summary as a table for a manuscript.

mod formats;
mod rounding;

use std::collections::HashMap;
use std::ptr;
use std::rc::Rc;

use welfare_sweep::{Measured, SummaryRow, mse_ratios, worst_cases};
use welfare_tables::{Error, Result};

pub use self::formats::TableFormat;
use self::rounding::Figure;
use crate::pool::{Pool, design_key, group_by};

/// One entry of a table.
pub(crate) enum Cell {
    /// Users' text, or a name.
    Text(String),
    /// A number that is given, not estimated.
    Exact(String),
    Figure(Figure),
    Empty,
}

/// A column's name in CSV, in print and in LaTeX, and whether its figures have standard errors.
type Heading = (&'static str, &'static str, &'static str, bool);
type Column<'a> = (Heading, Box<dyn Fn(&SummaryRow) -> Cell + 'a>);

pub(crate) struct Table<'a> {
    pub(crate) rows: Vec<&'a SummaryRow>,
    columns: Vec<Column<'a>>,
}

fn column<'a>(name: &'static str, printed: &'static str, cell: impl Fn(&SummaryRow) -> Cell + 'a) -> Column<'a> {
    ((name, printed, printed, false), Box::new(cell))
}

fn symbol<'a>(
    name: &'static str,
    printed: &'static str,
    latex: &'static str,
    cell: impl Fn(&SummaryRow) -> Cell + 'a,
) -> Column<'a> {
    ((name, printed, latex, false), Box::new(cell))
}

fn estimated<'a>(
    name: &'static str,
    printed: &'static str,
    value: impl Fn(&SummaryRow) -> Measured + 'a,
) -> Column<'a> {
    let cell = move |row: &SummaryRow| Figure::measured(value(row), row.replicates).map_or(Cell::Empty, Cell::Figure);
    ((name, printed, printed, true), Box::new(cell))
}

fn computed(value: Option<f64>) -> Cell {
    value.map_or(Cell::Empty, |value| Cell::Figure(Figure::computed(value)))
}

fn text(value: impl ToString) -> Cell {
    Cell::Text(value.to_string())
}

fn exact(value: impl ToString) -> Cell {
    Cell::Exact(value.to_string())
}

impl<'a> Table<'a> {
    /// Columns that would say nothing for these rows are left out.
    pub(crate) fn new(pool: &'a Pool) -> Self {
        let rows: Vec<_> = pool.rows().collect();
        let varies = |value: fn(&SummaryRow) -> u64| rows.iter().any(|row| value(row) != value(rows[0]));
        let any = |holds: fn(&SummaryRow) -> bool| rows.iter().any(|row| holds(row));
        let (measured, predicted) = (any(|row| row.replicates > 0), any(|row| row.replicates == 0));
        let namesakes = group_by(&rows, |row| (design_key(row), &row.pattern))
            .iter()
            .any(|rows| rows.iter().any(|row| row.cell != rows[0].cell));
        let columns = [
            (varies(|row| row.target as u64), column("target", "target", |row| text(row.target))),
            (varies(|row| row.bounds as u64), column("bounds", "bounds", |row| text(row.bounds))),
            (
                varies(|row| row.treatment_probability.to_bits()),
                column("treatment_probability", "P(treated)", |row| exact(row.treatment_probability)),
            ),
            (varies(|row| row.level.to_bits()), column("level", "level", |row| exact(row.level))),
            (true, symbol("n", "n", "$n$", |row| exact(row.n))),
            (true, symbol("d", "d", "$d$", |row| exact(row.d))),
            (true, symbol("epsilon", "ε", "$\\varepsilon$", |row| exact(row.epsilon))),
            (any(|row| row.rho.is_some()), symbol("rho", "ρ", "$\\rho$", |row| computed(row.rho))),
            (true, column("pattern", "pattern", |row| text(&row.pattern))),
            (namesakes, symbol("theta", "θ", "$\\theta$", |row| computed(row.theta))),
            (namesakes, column("baseline", "baseline", |row| computed(row.baseline))),
            (true, column("estimator", "estimator", |row| text(&row.estimator))),
            (true, column("interval", "interval", |row| text(row.interval))),
            (measured, column("replicates", "replicates", |row| exact(row.replicates))),
            (measured, estimated("bias", "bias", |row| row.bias)),
            (measured, estimated("mse", "MSE", |row| row.mse)),
            (measured, estimated("coverage", "coverage", |row| row.coverage)),
            (measured, estimated("length", "length", |row| row.length)),
            (predicted, column("predicted_mse", "predicted raw MSE", |row| computed(row.predicted_mse))),
            (predicted, column("worst_mse", "worst MSE", |row| computed(row.worst_mse))),
            (predicted, column("radius", "radius", |row| computed(row.radius))),
        ];
        Self { columns: columns.into_iter().filter(|column| column.0).map(|column| column.1).collect(), rows }
    }

    /// Adds each row's MSE over that of one estimator in the same cell.
    fn compare_with(&mut self, pool: &Pool, typed: &str) -> Result<()> {
        let labels: Vec<_> =
            group_by(pool.rows(), |row| &row.estimator).iter().map(|rows| rows[0].estimator.as_str()).collect();
        // An estimator's name is a keyword, whose label is in lower case however it was typed.
        let Some(label) =
            [typed.into(), typed.to_lowercase()].into_iter().find(|label| labels.contains(&label.as_str()))
        else {
            let labels = labels.join(", ");
            return Err(Error::Input(format!(
                "--versus: no estimator has the label `{typed}`; the labels are {labels}"
            )));
        };
        // Two folders can hold equal rows, so a row is known by its address.
        let addresses = pool.rows().map(ptr::from_ref);
        let ratios: Rc<HashMap<_, _>> = Rc::new(addresses.zip(mse_ratios(pool.results(), &label)).collect());
        let ratio = move |row: &SummaryRow| ratios[&ptr::from_ref(row)];
        if self.rows.iter().any(|row| row.replicates == 0) {
            let ratio = ratio.clone();
            self.columns
                .push(column("predicted_mse_ratio", "predicted MSE ratio", move |row| computed(ratio(row).predicted)));
        }
        if self.rows.iter().any(|row| row.replicates > 0) {
            self.columns.push(estimated("mse_ratio", "MSE ratio", move |row| ratio(row).measured));
        }
        Ok(())
    }

    pub(crate) fn headings(&self) -> impl Iterator<Item = Heading> {
        self.columns.iter().map(|column| column.0)
    }

    pub(crate) fn cells(&self, row: &SummaryRow) -> impl Iterator<Item = Cell> {
        self.columns.iter().map(move |column| column.1(row))
    }
}

/// The pooled summary, with each figure rounded to what its standard error supports. With `versus`,
/// it also has each row's MSE over that estimator's. With `worst`, it has only each design's
/// row with the largest MSE, for each estimator.
pub fn table(pool: &Pool, format: TableFormat, versus: Option<&str>, worst: bool) -> Result<String> {
    let mut table = Table::new(pool);
    if let Some(label) = versus {
        table.compare_with(pool, label)?;
    }
    if worst {
        // An estimator with no risk to show still keeps a row.
        table.rows = worst_cases(table.rows, |row| Some(row.risk().unwrap_or(f64::NEG_INFINITY)));
    }
    format.write(&table)
}
