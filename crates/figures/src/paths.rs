//! Paths through the `(t, d)` plane that a grid happens to hold, found from its rows alone.

use std::collections::BTreeSet;

use welfare_core::{Regime, ResourcePath, log_factor};
use welfare_sweep::SummaryRow;
use welfare_tables::significant;

use crate::numbers::{formula, typed};
use crate::pool::{design_key, group_by};

/// Far more than the relative error of working `t` out.
const ROUNDING: f64 = 1e-12;

/// Rows at one `ε` that share a constant, such as `t/d²`, over several `d`.
pub(crate) struct Path<'a> {
    pub(crate) constant: f64,
    pub(crate) formula: ResourcePath,
    pub(crate) rows: Vec<&'a SummaryRow>,
}

impl Path<'_> {
    /// For a panel, with the user's own values.
    pub(crate) fn title(&self) -> String {
        let ResourcePath { scale, d_power, epsilon, .. } = self.formula;
        let shown = ResourcePath { scale: typed(scale).parse().unwrap_or(scale), ..self.formula };
        // The font cannot raise a decimal point.
        let path = if d_power.fract() == 0.0 { formula(shown) } else { format!("t = dᵖ, p = {}", typed(d_power)) };
        format!("{path}, ε = {}", typed(epsilon))
    }
}

pub(crate) fn distinct<K: Ord>(rows: &[&SummaryRow], key: impl Fn(&SummaryRow) -> K) -> BTreeSet<K> {
    rows.iter().map(|row| key(row)).collect()
}

/// The values of a path's constant that would have given a row its `n`. `constant` takes `t` and `d`.
fn possible_constants(row: &SummaryRow, constant: fn(f64, f64) -> f64) -> (f64, f64) {
    // `n` is rounded up, and at the edge of the dense regime it may get one more person.
    let (lowest, d) = (row.t - 2.0 * row.epsilon * row.epsilon, row.d as f64);
    (constant(lowest.max(row.t / 2.0) * (1.0 - ROUNDING), d), constant(row.t * (1.0 + ROUNDING), d))
}

/// The number with the fewest digits between two others.
fn plainest((low, high): (f64, f64)) -> f64 {
    let mut roundings = (1..17).flat_map(|digits| [high, low.midpoint(high)].map(|value| significant(value, digits)));
    roundings.find(|value| (low..=high).contains(value)).unwrap_or(high)
}

/// The paths of at least `least` values of `d`, one for each constant, the longest first.
///
/// A path's constant is the plainest number that gives all its rows their `n`, and so the one that its user typed.
/// `terms` turns it into the scale, the power of `d` and that of `L`.
fn paths<'a>(
    rows: &[&'a SummaryRow],
    least: usize,
    constant: fn(f64, f64) -> f64,
    terms: fn(f64) -> [f64; 3],
) -> Vec<Path<'a>> {
    let placed: Vec<_> =
        rows.iter().filter(|row| row.rho.is_some()).map(|row| (possible_constants(row, constant), *row)).collect();
    let mut candidates: Vec<_> = placed.iter().map(|(possible, _)| plainest(*possible)).collect();
    candidates.sort_by(f64::total_cmp);
    candidates.dedup();
    let members = placed.iter().flat_map(|((low, high), row)| {
        let from_lowest = &candidates[candidates.partition_point(|candidate| candidate < low)..];
        from_lowest.iter().take_while(move |candidate| *candidate <= high).map(|candidate| (*candidate, *row))
    });
    let groups = group_by(members, |(constant, row)| (constant.to_bits(), row.epsilon.to_bits()));
    let paths = groups.into_iter().map(|group| {
        let (constant, epsilon) = (group[0].0, group[0].1.epsilon);
        let [scale, d_power, log_power] = terms(constant);
        let formula = ResourcePath { scale, d_power, log_power, epsilon };
        Path { constant, formula, rows: group.into_iter().map(|(_, row)| row).collect() }
    });
    let mut paths: Vec<_> = paths
        .map(|path| (distinct(&path.rows, |row| row.d).len(), path))
        .filter(|(length, path)| *length >= least && path.constant > 0.0)
        .collect();
    paths.sort_by_key(|(length, path)| std::cmp::Reverse((*length, path.rows.len(), path.constant.to_bits())));
    // Small designs allow several constants, and so make shorter copies of a path.
    let (mut constants, mut designs) = (BTreeSet::new(), BTreeSet::new());
    let is_new = |path: &Path| {
        let known = designs.len();
        designs.extend(path.rows.iter().map(|row| design_key(row)));
        designs.len() > known && constants.insert(path.constant.to_bits())
    };
    paths.into_iter().map(|(_, path)| path).filter(is_new).collect()
}

/// `t = c·d²L` in the dense regime.
pub(crate) fn dense<'a>(rows: &[&'a SummaryRow]) -> Vec<Path<'a>> {
    let dense: Vec<_> = rows.iter().copied().filter(|row| row.regime == Some(Regime::Dense)).collect();
    paths(&dense, 2, |t, d| t / (d * d * log_factor(d)), |scale| [scale, 2.0, 1.0])
}

/// `t = c·d²`.
pub(crate) fn elbow<'a>(rows: &[&'a SummaryRow]) -> Vec<Path<'a>> {
    paths(rows, 3, |t, d| t / (d * d), |scale| [scale, 2.0, 0.0])
}

/// `t = d^p`, for a `p` of at most three decimals. Round values of `t` and `d` meet at other powers by chance.
pub(crate) fn powers<'a>(rows: &[&'a SummaryRow]) -> Vec<Path<'a>> {
    let mut paths = paths(rows, 3, |t, d| libm::log(t) / libm::log(d), |power| [1.0, power, 0.0]);
    paths.retain(|path| (1000.0 * path.constant).round() / 1000.0 == path.constant);
    paths
}

/// Sets of rows with one estimator, one `d` and one `t`, at several `ε`.
pub(crate) fn same_resource<'a>(rows: &[&'a SummaryRow]) -> Vec<Vec<&'a SummaryRow>> {
    let sets = group_by(rows.iter().copied(), |row| (&row.estimator, row.d, significant(row.t, 3).to_bits()));
    sets.into_iter().filter(|set| distinct(set, |row| row.epsilon.to_bits()).len() > 1).collect()
}

/// `(ln L / L)²`, the order of the risk along `t ∝ d²`.
pub(crate) fn elbow_rate(log_factor: f64) -> f64 {
    let root = libm::log(log_factor) / log_factor;
    root * root
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use welfare_sweep::{Experiment, Results, Silent, Sweep};

    use super::*;

    /// The titles of the paths of each kind that a grid with this `t` holds.
    fn titles(t: &str, epsilon: f64) -> [Vec<String>; 3] {
        let lists = "replicates = 0\nestimators = 'no-data'\npatterns = 'ties'";
        let text = format!("{lists}\ngrid = {{ d = [3, 10, 77, 4096], epsilon = {epsilon}, t = {t} }}");
        let (experiment, folder) = (Experiment::parse("a.toml".as_ref(), &text).unwrap(), tempfile::tempdir().unwrap());
        Sweep::new(&experiment, folder.path(), None).run(&Silent).unwrap();
        let results = Results::open(folder.path()).unwrap();
        let rows: Vec<_> = results.rows.iter().collect();
        [dense(&rows), elbow(&rows), powers(&rows)].map(|paths| paths.iter().map(Path::title).collect())
    }

    proptest! {
        #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_title_has_the_values_that_were_typed(digits in 1001..99_999u32, decimals in 0..3, epsilon in 1000..=10_000u32) {
            let (scale, epsilon) = (f64::from(digits) / 10f64.powi(decimals), f64::from(epsilon) / 1e4);
            let [dense, ..] = titles(&format!("{{ scale = {scale}, d-power = 2, log-power = 1 }}"), epsilon);
            prop_assert_eq!(dense, [format!("t = {scale}·d²L, ε = {epsilon}")]);
            let [_, elbow, _] = titles(&format!("{{ scale = {scale}, d-power = 2 }}"), epsilon);
            prop_assert_eq!(elbow, [format!("t = {scale}·d², ε = {epsilon}")]);
        }
    }

    #[test]
    fn close_paths_stay_apart_and_a_fixed_t_is_no_path() {
        let [dense, ..] = titles("{ scale = [256, 257], d-power = 2, log-power = 1 }", 1.0);
        assert_eq!(dense, ["t = 257·d²L, ε = 1", "t = 256·d²L, ε = 1"]);
        assert_eq!(titles("{ d-power = 1.875 }", 0.5)[2], ["t = dᵖ, p = 1.875, ε = 0.5"]);
        assert!(titles("[1e3, 1e6, 1e9]", 1.0).iter().all(Vec::is_empty));
    }
}
