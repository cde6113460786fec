//! The summary as a table for a manuscript.

mod columns;
mod formats;
mod layout;
mod offer;
mod rounding;

use welfare_sweep::SummaryRow;
use welfare_tables::{Result, grouped};

use self::columns::{Cell, Column, Heading};
pub use self::formats::TableFormat;
use self::offer::Offer;
use self::rounding::Notation;
use crate::filter::{Condition, meeting};
use crate::pool::Pool;

/// Counts are grouped in thousands in a column that reaches five digits, so that d = 1024 stays as it is typed.
const LEAST_GROUPED: u64 = 10_000;

/// What a table shows. The default is every row, with the usual columns.
#[derive(Debug, Clone, Default)]
pub struct TableOptions {
    /// Keeps the rows that meet them all. Unlike [`Pool::keeping`], it leaves the others for `versus` to use.
    pub conditions: Vec<Condition>,
    /// The names of the columns, in order. With none, the table has the usual ones.
    pub columns: Vec<String>,
    /// A column whose values become columns.
    pub pivot: Option<String>,
    /// Adds each row's MSE over that of the estimator with this label.
    pub versus: Option<String>,
    /// Keeps each design's row with the largest MSE for each estimator, and adds the least coverage.
    pub worst: bool,
}

/// A finished table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct WrittenTable {
    /// The table, in the format that was asked for.
    pub text: String,
    /// What a reader should know if the chosen columns hide a difference between rows.
    pub warning: Option<String>,
}

/// How the numbers of one column are printed.
#[derive(Clone, Copy)]
struct Look {
    notation: Notation,
    groups_thousands: bool,
}

impl Look {
    fn of(cells: impl Iterator<Item = Cell>) -> Self {
        let (mut figures, mut groups_thousands) = (Vec::new(), false);
        for cell in cells {
            match cell {
                Cell::Figure(figure) => figures.push(figure),
                Cell::Count(count) => groups_thousands |= count >= LEAST_GROUPED,
                _ => {}
            }
        }
        Self { notation: Notation::shared_by(&figures), groups_thousands }
    }

    fn apply(self, cell: Cell) -> Cell {
        match cell {
            Cell::Figure(figure) => Cell::Figure(figure.in_notation(self.notation)),
            Cell::Count(count) if self.groups_thousands => Cell::Exact(grouped(count)),
            other => other,
        }
    }
}

pub(crate) struct Table<'a> {
    /// One for each line.
    pub(crate) rows: Vec<&'a SummaryRow>,
    columns: Vec<Column<'a>>,
    /// One for each column.
    looks: Vec<Look>,
}

impl<'a> Table<'a> {
    /// Every row, with the usual columns.
    pub(crate) fn new(pool: &'a Pool) -> Self {
        let offer = Offer::new(pool, pool.rows().collect());
        Self::of(offer.rows.clone(), offer.usual())
    }

    fn of(rows: Vec<&'a SummaryRow>, columns: Vec<Column<'a>>) -> Self {
        let mut looks = Vec::new();
        // The columns into which a pivot spreads one result are read across, so they share a look.
        for alike in columns.chunk_by(|a, b| a.name() == b.name()) {
            let look = Look::of(alike.iter().flat_map(|column| rows.iter().map(|row| (column.cell)(row))));
            looks.extend(alike.iter().map(|_| look));
        }
        Self { rows, columns, looks }
    }

    pub(crate) fn headings(&self) -> impl Iterator<Item = &Heading> {
        self.columns.iter().map(|column| &column.heading)
    }

    /// For each column, whether it holds text, which is set flush left.
    pub(crate) fn is_text(&self) -> Vec<bool> {
        self.headings().map(|heading| heading.is_text).collect()
    }

    /// A line's cells for print, each in its column's notation.
    pub(crate) fn cells(&self, row: &SummaryRow) -> impl Iterator<Item = Cell> {
        self.columns.iter().zip(&self.looks).map(move |(column, look)| look.apply((column.cell)(row)))
    }
}

/// The pooled summary, with each figure rounded to what its standard error supports.
pub fn table(pool: &Pool, format: TableFormat, options: &TableOptions) -> Result<WrittenTable> {
    let rows: Vec<_> = pool.rows().collect();
    let kept = meeting(&rows, &options.conditions)?;
    let mut offer =
        Offer::new(pool, rows.into_iter().zip(kept).filter_map(|(row, kept)| kept.then_some(row)).collect());
    if let Some(label) = &options.versus {
        offer.compare_with(label)?;
    }
    if options.worst {
        offer.keep_worst();
    }
    let (table, warning) = match &options.pivot {
        Some(pivot) => offer.pivoted(pivot, offer.chosen(&options.columns)?)?,
        None if options.columns.is_empty() => (Table::of(offer.rows.clone(), offer.usual()), None),
        None => offer.listed(offer.chosen(&options.columns)?),
    };
    Ok(WrittenTable { text: format.write(&table)?, warning })
}
