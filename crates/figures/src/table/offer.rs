//! The columns that are on offer for some rows, and those that a table has unless others are chosen.

use std::collections::{HashMap, HashSet};
use std::ptr;
use std::rc::Rc;

use welfare_sweep::{SummaryRow, mse_ratios, worst_cases};
use welfare_tables::{Error, Result};

use super::columns::{Column, ERROR_ENDING};
use crate::filter::find_column;
use crate::pool::{Pool, design_key, group_by, most_replicated};

/// The settings of the model, which are shown only if they vary.
const MODEL: [&str; 4] = ["target", "bounds", "treatment_probability", "level"];
/// The columns that the summary lacks, and the option that adds each.
const ADDED: [(&str, &str); 3] =
    [("predicted_mse_ratio", "--versus"), ("mse_ratio", "--versus"), ("least_coverage", "--worst")];

/// The rows of a table, and every column that they can fill.
pub(super) struct Offer<'a> {
    pool: &'a Pool,
    pub(super) rows: Vec<&'a SummaryRow>,
    /// The rows before only the worst were kept.
    all_patterns: Vec<&'a SummaryRow>,
    columns: Vec<Column<'a>>,
}

/// Looks up what belongs to a row. Two folders can hold equal rows, so a row is known by its address.
pub(super) fn by_row<T: Copy>(pairs: Vec<(&SummaryRow, T)>) -> impl Fn(&SummaryRow) -> T + Clone + use<T> {
    let table: Rc<HashMap<_, _>> = Rc::new(pairs.into_iter().map(|(row, value)| (ptr::from_ref(row), value)).collect());
    move |row| table[&ptr::from_ref(row)]
}

impl<'a> Offer<'a> {
    /// `rows` are some of the pool's.
    pub(super) fn new(pool: &'a Pool, rows: Vec<&'a SummaryRow>) -> Self {
        Self { pool, all_patterns: rows.clone(), rows, columns: Column::of_summary() }
    }

    /// Offers each row's MSE over that of one estimator in the same cell, which need not be among the rows.
    pub(super) fn compare_with(&mut self, typed: &str) -> Result<()> {
        let labels: Vec<_> =
            group_by(self.pool.rows(), |row| &row.estimator).iter().map(|rows| rows[0].estimator.as_str()).collect();
        // An estimator's name is a keyword, whose label is in lower case however it was typed.
        let Some(label) =
            [typed.into(), typed.to_lowercase()].into_iter().find(|label| labels.contains(&label.as_str()))
        else {
            let labels = labels.join(", ");
            return Err(Error::Input(format!(
                "--versus: no estimator has the label `{typed}`; the labels are {labels}"
            )));
        };
        let ratio = by_row(self.pool.rows().zip(mse_ratios(self.pool.results(), &label)).collect());
        let same = ratio.clone();
        self.columns.push(Column::computed("predicted_mse_ratio", move |row| same(row).predicted));
        self.columns.push(Column::estimated("mse_ratio", move |row| (ratio(row).measured, row.replicates)));
        Ok(())
    }

    /// Keeps each design's row with the largest MSE for each estimator, and offers the least coverage of them all.
    pub(super) fn keep_worst(&mut self) {
        let rows = most_replicated(self.all_patterns.iter().copied());
        // A measurement is clipped and a prediction is not, so where any pattern was only predicted, predictions decide.
        let unmeasured = rows.iter().filter(|row| row.mse.value.is_none());
        let predicted: HashSet<_> = unmeasured.map(|row| (design_key(row), &row.estimator)).collect();
        let risk = |row: &SummaryRow| match predicted.contains(&(design_key(row), &row.estimator)) {
            true => row.predicted_mse.or(row.mse.value),
            false => row.mse.value,
        };
        // A row without the value still counts, so both lists have every design and estimator, in one order.
        let largest = |value: &dyn Fn(&SummaryRow) -> Option<f64>| {
            worst_cases(rows.iter().copied(), |row| Some(value(row).unwrap_or(f64::NEG_INFINITY)))
        };
        let (riskiest, least_covered) = (largest(&risk), largest(&|row| Some(-row.coverage.value?)));
        let least = least_covered.into_iter().map(|row| (row.coverage, row.replicates));
        self.columns.push(Column::estimated("least_coverage", by_row(riskiest.iter().copied().zip(least).collect())));
        self.rows = riskiest;
    }

    fn get(&self, name: &str) -> Option<&Column<'a>> {
        self.columns.iter().find(|column| column.name() == name)
    }

    pub(super) fn is_worst(&self) -> bool {
        self.get("least_coverage").is_some()
    }

    /// Those of these columns that are on offer.
    pub(super) fn named<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<Column<'a>> {
        names.into_iter().filter_map(|name| self.get(name).cloned()).collect()
    }

    /// Those that are on offer and marked as wanted.
    fn wanted<const N: usize>(&self, names: [(bool, &str); N]) -> Vec<Column<'a>> {
        self.named(names.into_iter().filter_map(|(is_wanted, name)| is_wanted.then_some(name)))
    }

    /// The column that a user typed after an option.
    pub(super) fn find(&self, option: &str, typed: &str) -> Result<Column<'a>> {
        let known: Vec<_> = self.columns.iter().map(Column::name).chain(ADDED.map(|added| added.0)).collect();
        let place = find_column(typed, &known).map_err(|cause| Error::Input(format!("{option}: {cause}")))?;
        self.columns.get(place).cloned().ok_or_else(|| {
            let (name, needed) = ADDED[place - self.columns.len()];
            Error::Input(format!("{option}: the column `{name}` needs {needed}"))
        })
    }

    /// The columns that a user chose, and then the ratios of `--versus` if neither is among them.
    pub(super) fn chosen(&self, typed: &[String]) -> Result<Vec<Column<'a>>> {
        let mut chosen = typed.iter().map(|typed| self.find("--columns", typed)).collect::<Result<Vec<_>>>()?;
        let names: Vec<_> = chosen.iter().map(|column| column.name().to_string()).collect();
        if let Some(repeats) = group_by(&names, |name| *name).into_iter().find(|alike| alike.len() > 1) {
            return Err(Error::Input(format!("--columns: `{}` is given twice", repeats[0])));
        }
        let has = |name: &str| names.iter().any(|chosen| chosen == name);
        // A measured column brings its standard errors already.
        chosen.retain(|column| !column.name().strip_suffix(ERROR_ENDING).is_some_and(has));
        if !has("mse_ratio") && !has("predicted_mse_ratio") {
            chosen.extend(self.ratios());
        }
        Ok(chosen)
    }

    /// Whether some rows are measured, and whether some are only predicted.
    fn measured_and_predicted(&self) -> (bool, bool) {
        let rows = || self.all_patterns.iter();
        (rows().any(|row| row.replicates > 0), rows().any(|row| row.replicates == 0))
    }

    fn ratios(&self) -> Vec<Column<'a>> {
        let (measured, predicted) = self.measured_and_predicted();
        self.wanted([(predicted, "predicted_mse_ratio"), (measured, "mse_ratio")])
    }

    /// The model's settings that vary in the whole pool, so that a part of it says which part it is.
    pub(super) fn model(&self) -> Vec<Column<'a>> {
        let mut settings = self.named(MODEL);
        let models = self.pool.groups();
        settings.retain(|setting| group_by(&models, |group| setting.shown(group.all_rows[0])).len() > 1);
        settings
    }

    /// The default columns. Those that would say nothing for these rows are left out.
    pub(super) fn usual(&self) -> Vec<Column<'a>> {
        let (measured, predicted) = self.measured_and_predicted();
        let namesakes = group_by(&self.all_patterns, |row| (design_key(row), &row.pattern))
            .iter()
            .any(|rows| rows.iter().any(|row| row.cell != rows[0].cell));
        let summary = self.wanted([
            (true, "n"),
            (true, "d"),
            (true, "epsilon"),
            (self.rows.iter().any(|row| row.rho.is_some()), "rho"),
            (true, "pattern"),
            (namesakes, "theta"),
            (namesakes, "baseline"),
            (true, "estimator"),
            (true, "interval"),
            (measured, "replicates"),
            (measured, "bias"),
            (measured, "mse"),
            (measured, "coverage"),
            (measured, "length"),
            (predicted, "predicted_mse"),
            (predicted, "worst_mse"),
            (predicted, "radius"),
        ]);
        [self.model(), summary, self.ratios(), self.wanted([(measured, "least_coverage")])].concat()
    }

    /// The few results that a pivot shows by default: what the other options ask about, or else the coverage.
    pub(super) fn leading(&self) -> Vec<Column<'a>> {
        let ratios = self.ratios();
        if !ratios.is_empty() {
            return ratios;
        }
        let (measured, predicted) = self.measured_and_predicted();
        let has_coverage = self.all_patterns.iter().any(|row| row.coverage.value.is_some());
        self.wanted([
            (measured && (self.is_worst() || !has_coverage), "mse"),
            (has_coverage, if self.is_worst() { "least_coverage" } else { "coverage" }),
            (predicted, "predicted_mse"),
        ])
    }
}
