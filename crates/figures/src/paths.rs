//! Paths through the `(t, d)` plane that a grid happens to hold, found from its rows alone.

use std::collections::BTreeSet;

use welfare_core::{Regime, log_factor};
use welfare_sweep::SummaryRow;
use welfare_tables::significant;

use crate::pool::group_by;

/// Rows at one `ε` that share a constant, such as `t/d²`, over several `d`.
pub(crate) struct Path<'a> {
    pub(crate) constant: f64,
    pub(crate) rows: Vec<&'a SummaryRow>,
}

pub(crate) fn distinct<K: Ord>(rows: &[&SummaryRow], key: impl Fn(&SummaryRow) -> K) -> BTreeSet<K> {
    rows.iter().map(|row| key(row)).collect()
}

/// The paths of at least `least` values of `d`, one for each constant, the longest first.
fn paths<'a>(rows: &[&'a SummaryRow], least: usize, constant: impl Fn(&SummaryRow) -> Option<f64>) -> Vec<Path<'a>> {
    let placed =
        rows.iter().filter(|row| row.rho.is_some()).filter_map(|row| Some((significant(constant(row)?, 3), *row)));
    let groups = group_by(placed, |(constant, row)| (constant.to_bits(), row.epsilon.to_bits()));
    let paths = groups
        .into_iter()
        .map(|group| Path { constant: group[0].0, rows: group.into_iter().map(|(_, row)| row).collect() });
    let mut paths: Vec<_> = paths
        .map(|path| (distinct(&path.rows, |row| row.d).len(), path))
        .filter(|(length, _)| *length >= least)
        .collect();
    paths.sort_by_key(|(length, path)| std::cmp::Reverse((*length, path.rows.len(), path.constant.to_bits())));
    let mut seen = BTreeSet::new();
    paths.into_iter().map(|(_, path)| path).filter(|path| seen.insert(path.constant.to_bits())).collect()
}

fn squared_strata(row: &SummaryRow) -> f64 {
    row.d as f64 * row.d as f64
}

/// `t = c·d²L` in the dense regime.
pub(crate) fn dense<'a>(rows: &[&'a SummaryRow]) -> Vec<Path<'a>> {
    // Rounding `n` up moves the constant of a small cell, so two digits must do.
    paths(rows, 2, |row| {
        (row.regime == Some(Regime::Dense))
            .then(|| significant(row.t / squared_strata(row) / log_factor(row.d as f64), 2))
    })
}

/// `t = c·d²`.
pub(crate) fn elbow<'a>(rows: &[&'a SummaryRow]) -> Vec<Path<'a>> {
    paths(rows, 3, |row| Some(row.t / squared_strata(row)))
}

/// `t = d^p`, for a `p` of at most two decimals.
pub(crate) fn powers<'a>(rows: &[&'a SummaryRow]) -> Vec<Path<'a>> {
    paths(rows, 3, |row| {
        let power = (100.0 * libm::log(row.t) / libm::log(row.d as f64)).round() / 100.0;
        let excess = row.t - libm::pow(row.d as f64, power) * (1.0 + 1e-9);
        (power > 0.0 && (-1e-8 * row.t..row.epsilon * row.epsilon).contains(&excess)).then_some(power)
    })
}

/// Sets of rows with one estimator, one `d` and one `t`, at several `ε`.
pub(crate) fn same_resource<'a>(rows: &[&'a SummaryRow]) -> Vec<Vec<&'a SummaryRow>> {
    let sets = group_by(rows.iter().copied(), |row| (&row.estimator, row.d, significant(row.t, 3).to_bits()));
    sets.into_iter().filter(|set| distinct(set, |row| row.epsilon.to_bits()).len() > 1).collect()
}

/// `(ln L / L)²`, the order of the risk along `t ∝ d²`.
pub(crate) fn elbow_rate(d: f64) -> f64 {
    let root = libm::log(log_factor(d)) / log_factor(d);
    root * root
}
