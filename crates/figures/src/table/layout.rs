//! Rows as the lines of a table, one to a line or pivoted, so that none is lost or taken for another.

use std::collections::HashMap;
use std::rc::Rc;

use welfare_sweep::SummaryRow;
use welfare_tables::{Error, Result};

use super::Table;
use super::columns::{Cell, Column, Heading};
use super::offer::{Offer, by_row};
use crate::pool::group_by;

/// The columns that describe a row's population. Under `--worst` they are results: each estimator has its own.
const PATTERN: &[&str] = &["pattern", "kind", "baseline", "theta", "sigmas"];
/// The columns that say which row is which, where all others give its results. Within a set they vary
/// together, so a table needs only some. The sets and their members are in the order in which they are suggested.
const DESCRIPTIONS: [&[&str]; 7] = [
    &["target"],
    &["bounds"],
    &["treatment_probability"],
    &["level"],
    &["d", "epsilon", "n", "t", "rho", "regime"],
    &["estimator", "family", "interval", "groups", "private", "expect_fail"],
    PATTERN,
];
/// Descriptions that can change with another set's, as the size of a least-favourable pattern does with the estimator.
const DERIVED: [&str; 5] = ["rho", "regime", "theta", "sigmas", "groups"];
/// What tells apart two runs of one estimator in one design and pattern.
const RUN: [&str; 4] = ["seed", "engine", "replicates", "cell"];

/// Sorts rows by how they look in some columns.
fn alike_in<'r>(rows: &[&'r SummaryRow], columns: &[Column]) -> Vec<Vec<&'r SummaryRow>> {
    group_by(rows.iter().copied(), |row| columns.iter().map(|column| column.shown(row)).collect::<Vec<_>>())
}

fn varies(column: &Column, rows: &[&SummaryRow]) -> bool {
    let first = column.shown(rows[0]);
    rows.iter().any(|row| column.shown(row) != first)
}

fn advice(column: &Column) -> String {
    format!("differ in `{}`; add it to --columns, or choose one value with --where", column.name())
}

impl<'a> Offer<'a> {
    fn descriptions(&self) -> impl Iterator<Item = &'static [&'static str]> {
        DESCRIPTIONS.into_iter().filter(|set| !(self.is_worst() && *set == PATTERN))
    }

    /// The names of the columns that say which row is which.
    fn describing(&self) -> impl Iterator<Item = &'static str> {
        self.descriptions().flatten().copied().chain(RUN.into_iter().filter(|_| !self.is_worst()))
    }

    fn describes(&self, column: &Column) -> bool {
        self.describing().any(|name| name == column.name())
    }

    /// The first rows that look alike in these columns.
    fn lookalikes(&self, columns: &[Column]) -> Option<Vec<&'a SummaryRow>> {
        alike_in(&self.rows, columns).into_iter().find(|rows| rows.len() > 1)
    }

    fn telling_apart(&self, rows: &[&SummaryRow]) -> Option<Column<'a>> {
        self.named(self.describing()).into_iter().find(|column| varies(column, rows))
    }

    /// One line for each row, and a warning if these columns do not say which row is which.
    pub(super) fn listed(&self, columns: Vec<Column<'a>>) -> (Table<'a>, Option<String>) {
        let describing: Vec<_> = columns.iter().filter(|column| self.describes(column)).cloned().collect();
        let mut alike = alike_in(&self.rows, &describing).into_iter().filter(|rows| rows.len() > 1);
        let missing = alike.find_map(|rows| self.telling_apart(&rows));
        let warning = missing.map(|column| format!("some lines that look alike {}", advice(&column)));
        (Table::of(self.rows.clone(), columns), warning)
    }

    /// The columns that name a pivot's lines by default: the design, the pattern and the estimator, without
    /// what the pivot stands in for, and with whatever else keeps rows apart.
    fn usual_stubs(&self, pivot: &Column<'a>) -> Vec<Column<'a>> {
        let replaced = match pivot.name() {
            "t" | "rho" | "regime" => "n",
            "kind" | "theta" | "sigmas" => "pattern",
            "family" | "interval" | "groups" | "private" => "estimator",
            name => name,
        };
        let mut stubs = [self.model(), self.named(["n", "d", "epsilon", "pattern", "estimator"])].concat();
        stubs.retain(|column| self.describes(column) && column.name() != replaced);
        let crowded = |stubs: &[Column<'a>]| self.lookalikes(&[stubs, std::slice::from_ref(pivot)].concat());
        while let Some(column) = crowded(&stubs).and_then(|rows| self.telling_apart(&rows)) {
            stubs.push(column);
        }
        stubs
    }

    /// A warning if a line sets rows side by side that differ in more than the pivot accounts for.
    fn unlike_neighbours(&self, lines: &[Vec<&SummaryRow>], pivot: &Column) -> Option<String> {
        let others = self.descriptions().filter(|set| !set.contains(&pivot.name()) && pivot.name() != "cell");
        let others = others.flatten().copied().filter(|name| !DERIVED.contains(name));
        let hidden = self.named(others).into_iter().find(|column| lines.iter().any(|line| varies(column, line)))?;
        Some(format!("some rows that share a line {}", advice(&hidden)))
    }

    /// One column for each result and each value of the pivot. The chosen columns that describe rows name the
    /// lines, and the others are the results. If either kind is missing, it has a default.
    pub(super) fn pivoted(&self, typed: &str, chosen: Vec<Column<'a>>) -> Result<(Table<'a>, Option<String>)> {
        let pivot = self.find("--pivot", typed)?;
        let name = pivot.name();
        if !self.describes(&pivot) {
            let choices = self.describing().collect::<Vec<_>>().join(", ");
            return Err(Error::Input(format!("--pivot: `{name}` is a result here; choose one of {choices}")));
        }
        let (stubs, results): (Vec<_>, Vec<_>) =
            chosen.into_iter().filter(|column| column.name() != name).partition(|column| self.describes(column));
        let mut columns = if stubs.is_empty() { self.usual_stubs(&pivot) } else { stubs };
        let results = if results.is_empty() { self.leading() } else { results };
        if let Some(rows) = self.lookalikes(&[&columns, std::slice::from_ref(&pivot)].concat()) {
            let cause = self.telling_apart(&rows).map_or_else(
                || "are one row in several folders; give only one of those".into(),
                |column| advice(&column),
            );
            return Err(Error::Input(format!("--pivot: {} rows fall in one cell, and {cause}", rows.len())));
        }

        // A line is known by its first row.
        let lines = alike_in(&self.rows, &columns);
        let numbered = lines.iter().enumerate().flat_map(|(number, line)| line.iter().map(move |row| (*row, number)));
        let line_of = by_row(numbered.collect());
        let mut values = alike_in(&self.rows, std::slice::from_ref(&pivot));
        if !pivot.heading.is_text {
            let number = |rows: &[&SummaryRow]| pivot.shown(rows[0]).parse().unwrap_or(f64::INFINITY);
            values.sort_by(|a, b| number(a).total_cmp(&number(b)));
        }
        for result in &results {
            for rows in &values {
                let cells: HashMap<_, _> = rows.iter().map(|row| (line_of(row), (result.cell)(row))).collect();
                let under = Some(Box::new((pivot.heading.clone(), (pivot.cell)(rows[0]))));
                let line_of = line_of.clone();
                columns.push(Column {
                    heading: Heading { under, ..result.heading.clone() },
                    cell: Rc::new(move |row| cells.get(&line_of(row)).cloned().unwrap_or(Cell::Empty)),
                });
            }
        }
        Ok((Table::of(lines.iter().map(|line| line[0]).collect(), columns), self.unlike_neighbours(&lines, &pivot)))
    }
}
