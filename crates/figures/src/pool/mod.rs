//! Results of several folders, in groups that can be compared.

mod namesakes;

use std::collections::{HashMap, HashSet};

use welfare_core::{Bounds, Design, Model, PatternKind, Target};
use welfare_sweep::{Results, SummaryRow};
use welfare_tables::{Error, Result};

use self::namesakes::{rename, tell_namesakes_apart};
use crate::chart::{Style, Styles};
use crate::filter::{Condition, meeting};
use crate::style_sheet::StyleSheet;

/// The estimators that stand for the paper's rate, best first.
const ATTAINING: [&str; 2] = ["minimax", "calibrated"];

/// The results of some folders, in which one label means one estimator.
pub struct Pool {
    results: Vec<Results>,
    styles: Styles,
    /// The conditions that chose its rows.
    pub(crate) conditions: Vec<Condition>,
    pub(crate) sheet: Option<StyleSheet>,
    /// The label of each estimator whose rows now carry the sheet's name for it.
    labels: HashMap<String, String>,
    /// About entries of the sheet that apply to nothing.
    notes: Vec<String>,
}

/// Rows that share a target, bounds, a treatment probability and a level.
pub(crate) struct Group<'a> {
    pub(crate) pool: &'a Pool,
    pub(crate) model: Model,
    pub(crate) all_rows: Vec<&'a SummaryRow>,
    /// Those that have a risk, and bear on a worst case: see [`without_ties_alone`].
    pub(crate) rows: Vec<&'a SummaryRow>,
    /// Whether `rows` lacks some that were run at ties alone.
    pub(crate) omits_ties: bool,
}

/// Sorts things into groups by a key, in the order of their first appearance.
pub(crate) fn group_by<T, K: std::hash::Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// What the rows of one design share.
pub(crate) fn design_key(row: &SummaryRow) -> (u64, u64, u64) {
    (row.n, row.d, row.epsilon.to_bits())
}

/// One row for each cell and estimator: where folders overlap, the one with the most replicates.
///
/// The largest of several measurements of one thing would be the noisiest.
pub(crate) fn most_replicated<'a>(rows: impl IntoIterator<Item = &'a SummaryRow>) -> Vec<&'a SummaryRow> {
    let repeats = group_by(rows, |row| (&row.cell, &row.estimator)).into_iter();
    repeats.filter_map(|rows| rows.into_iter().min_by_key(|row| std::cmp::Reverse(row.replicates))).collect()
}

/// Leaves out the designs that were run at ties alone, if others were run at their least-favourable
/// pattern. Their largest risk is far from a worst case, and would break every curve.
///
/// A user's estimator has no least-favourable pattern. Its rows go only if it was itself run away from ties.
fn without_ties_alone<'a>(rows: &[&'a SummaryRow]) -> Vec<&'a SummaryRow> {
    let any_searched = rows.iter().any(|row| row.kind == PatternKind::LeastFavourable);
    let untied = || rows.iter().filter(|row| row.kind != PatternKind::Ties);
    let untied_designs: HashSet<_> = untied().map(|row| design_key(row)).collect();
    let untied_estimators: HashSet<_> = untied().map(|row| &row.estimator).collect();
    let is_kept = |row: &&SummaryRow| {
        !any_searched
            || untied_designs.contains(&design_key(row))
            || row.is_external() && !untied_estimators.contains(&row.estimator)
    };
    group_by(rows.iter().copied().filter(is_kept), |row| design_key(row)).concat()
}

impl Pool {
    /// Pools results. A label that means another estimator in an earlier folder gets its own folder's name added.
    pub fn new(mut results: Vec<Results>) -> Self {
        tell_namesakes_apart(&mut results);
        let styles = Styles::new(results.iter().flat_map(|results| &results.rows).map(|row| row.estimator.as_str()));
        Self { results, styles, conditions: Vec::new(), sheet: None, labels: HashMap::new(), notes: Vec::new() }
    }

    /// Keeps the rows that meet every condition, and their exhibits. Estimators keep their colours and markers.
    ///
    /// A value that no row has is an error, and so are conditions that no row meets together.
    pub fn keeping(mut self, conditions: &[Condition]) -> Result<Self> {
        if conditions.is_empty() {
            return Ok(self);
        }
        let mut kept = meeting(&self.rows().collect::<Vec<_>>(), conditions)?.into_iter();
        for Results { rows, exhibits, .. } in &mut self.results {
            rows.retain(|_| kept.next() == Some(true));
            let is_of = |row: &SummaryRow, estimator: &str, design: &Design| {
                row.estimator == estimator && [row.design(), row.channel()].contains(design)
            };
            let tied = || rows.iter().filter(|row| row.kind == PatternKind::Ties);
            exhibits.zippers.retain(|one| tied().any(|row| is_of(row, &one.estimator, &one.design)));
            exhibits.biases.retain(|one| rows.iter().any(|row| is_of(row, &one.estimator, &one.design)));
        }
        self.conditions.extend_from_slice(conditions);
        Ok(self)
    }

    /// Gives the figures a style, once. Estimators go by its names from here on, so choose rows by label first.
    pub fn styled(mut self, sheet: StyleSheet) -> Result<Self> {
        let (known, unknown): (Vec<_>, Vec<_>) = sheet.looks.iter().partition(|look| self.styles.has(&look.label));
        self.notes.extend(unknown.iter().map(|look| format!("{}: no row has the label `{}`", look.place, look.label)));
        let renamed: HashMap<_, _> =
            known.iter().filter_map(|look| Some((look.label.clone(), look.name.clone()?))).collect();
        let mut restyled = Vec::new();
        for look in known {
            let name = look.name.as_ref().unwrap_or(&look.label);
            let is_namesake = |label: &&String| **label != look.label && renamed.get(*label).unwrap_or(label) == name;
            if let Some(other) = self.rows().map(|row| &row.estimator).find(is_namesake) {
                let (place, label) = (&look.place, &look.label);
                return Err(Error::Input(format!("{place}: `{label}` and `{other}` would both be named `{name}`")));
            }
            let usual = self.styles.of(&look.label);
            let style =
                Style { colour: look.colour.unwrap_or(usual.colour), marker: look.marker.or(usual.marker), ..usual };
            restyled.push((&look.label, name, style));
        }
        // A computed curve asks for its style by label, and rows by name. Names come last, and so prevail.
        restyled.iter().for_each(|(label, _, style)| self.styles.set(label, *style));
        restyled.iter().for_each(|(_, name, style)| self.styles.set(name, *style));
        self.results.iter_mut().for_each(|results| rename(results, &renamed));
        self.labels = renamed.into_iter().map(|(label, name)| (name, label)).collect();
        Ok(Self { sheet: Some(sheet), ..self })
    }

    /// A line for each entry of the style that applies to nothing.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// A row's label, whatever a style has named it.
    fn label<'a>(&'a self, row: &'a SummaryRow) -> &'a str {
        self.labels.get(&row.estimator).unwrap_or(&row.estimator)
    }

    pub(crate) fn results(&self) -> &[Results] {
        &self.results
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = &SummaryRow> + Clone {
        self.results.iter().flat_map(|results| &results.rows)
    }

    pub(crate) fn style(&self, estimator: &str) -> Style {
        self.styles.of(estimator)
    }

    /// The groups, with the paper's own model first.
    pub(crate) fn groups(&self) -> Vec<Group<'_>> {
        let key = |row: &&SummaryRow| {
            (
                row.target,
                row.bounds,
                row.treatment_probability != 0.5,
                row.level != 0.9,
                row.treatment_probability.to_bits(),
                row.level.to_bits(),
            )
        };
        let mut groups = group_by(self.rows(), key);
        groups.sort_by_key(|rows| key(&rows[0]));
        groups
            .into_iter()
            .map(|all_rows| {
                let mut rows = without_ties_alone(&all_rows);
                let omits_ties = rows.len() < all_rows.len();
                rows.retain(|row| row.risk().is_some());
                Group { pool: self, model: all_rows[0].model(), all_rows, rows, omits_ties }
            })
            .collect()
    }
}

impl<'a> Group<'a> {
    /// How its model differs from the paper's, as pairs of a key and a value.
    pub(crate) fn departures(&self) -> Vec<(&'static str, String)> {
        let Model { target, bounds, treatment_probability, level } = self.model;
        let settings = [
            ("target", target.to_string(), target != Target::Welfare),
            ("bounds", bounds.to_string(), bounds != Bounds::Paper),
            ("treatment-probability", treatment_probability.to_string(), treatment_probability != 0.5),
            ("level", level.to_string(), level != 0.9),
        ];
        settings.into_iter().filter(|setting| setting.2).map(|(key, value, _)| (key, value)).collect()
    }

    /// How its model differs from the paper's in words, or nothing for the paper's model.
    pub(crate) fn describe(&self) -> String {
        self.departures().iter().map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(", ")
    }

    /// The rows of the first of these families that the group has with nothing but its interval
    /// chosen by the user, under its plainest label.
    pub(crate) fn of_family(&self, families: &[&str]) -> Vec<&'a SummaryRow> {
        self.of_family_among(&self.rows, families)
    }

    /// What [`Self::of_family`] gives, from some other choice of the group's rows.
    pub(crate) fn of_family_among(&self, rows: &[&'a SummaryRow], families: &[&str]) -> Vec<&'a SummaryRow> {
        let rank = |row: &SummaryRow| {
            Some((families.iter().position(|family| row.family == *family)?, self.pool.label(row) != row.family))
        };
        let customised: HashSet<_> =
            self.pool.results.iter().flat_map(|results| &results.exhibits.customised).collect();
        let first = rows
            .iter()
            .filter(|row| !customised.contains(&row.estimator))
            .filter_map(|row| Some((rank(row)?, &row.estimator)))
            .min_by_key(|(rank, _)| *rank);
        rows.iter().copied().filter(|row| first.is_some_and(|(_, label)| row.estimator == *label)).collect()
    }

    /// The pool's rows for the average effect, which has no kink, in a model that is otherwise this one.
    pub(crate) fn average_effect(&self) -> impl Iterator<Item = &'a SummaryRow> {
        let model = Model { target: Target::Ate, ..self.model };
        self.pool.rows().filter(move |row| row.model() == model && row.family == "mean")
    }

    /// The rows of the estimator that stands for the paper's rate.
    pub(crate) fn attaining(&self) -> Vec<&'a SummaryRow> {
        self.of_family(&ATTAINING)
    }

    /// The rows of the estimator that stands for the rate, or else those of the first estimator.
    pub(crate) fn leading(&self) -> Vec<&'a SummaryRow> {
        let rows = self.attaining();
        if rows.is_empty() {
            self.rows.iter().copied().filter(|row| row.estimator == self.rows[0].estimator).collect()
        } else {
            rows
        }
    }
}
