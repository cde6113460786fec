//! Keeps two estimators that have one label in two folders from being pooled as one.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use welfare_core::Interval;
use welfare_sweep::{Results, SummaryRow};

use super::group_by;

/// A row's cell, seed, engine and number of replicates, which together fix its draws.
type Draws = (String, u64, &'static str, u64);

/// What one folder means by a label.
#[derive(Clone)]
struct Meaning {
    family: String,
    interval: Interval,
    is_external: bool,
    /// Whether a user has chosen more of it than the family and the interval.
    is_customised: bool,
    /// A digest of all its options. A function with no `version` has none, nor has a summary that another program wrote.
    definition: Option<String>,
    /// What a user's estimator measured: its raw MSE and its mean length. It can change under one definition.
    answers: HashMap<Draws, [Option<f64>; 2]>,
}

impl Meaning {
    /// The meaning of a label, from its rows.
    fn of(results: &Results, rows: &[&SummaryRow]) -> Self {
        let first = rows[0];
        let answer = |row: &&SummaryRow| {
            ((row.cell.clone(), row.seed, row.engine.name(), row.replicates), [row.raw_mse.value, row.length.value])
        };
        Self {
            family: first.family.clone(),
            interval: first.interval,
            is_external: first.is_external(),
            is_customised: first.is_external() || results.exhibits.customised.contains(&first.estimator),
            definition: results.exhibits.definitions.get(&first.estimator).cloned(),
            answers: rows.iter().filter(|row| row.is_external()).map(answer).collect(),
        }
    }

    /// Whether both are one estimator. Digests change between formats, so they count only where they must.
    fn agrees_with(&self, other: &Self) -> bool {
        let differs = |(draws, answer)| self.answers.get(draws).is_some_and(|own| own != answer);
        if (&self.family, self.interval) != (&other.family, other.interval) || other.answers.iter().any(differs) {
            return false;
        }
        match (&self.definition, &other.definition) {
            (Some(ours), Some(theirs)) => ours == theirs || !(self.is_customised || other.is_customised),
            _ => !self.is_external,
        }
    }
}

/// Gives a label to a meaning, unless it has another one.
fn claim(meanings: &mut HashMap<String, Meaning>, label: &str, meaning: &Meaning) -> bool {
    match meanings.entry(label.into()) {
        Entry::Vacant(place) => {
            place.insert(meaning.clone());
        }
        Entry::Occupied(earlier) if earlier.get().agrees_with(meaning) => {
            earlier.into_mut().answers.extend(meaning.answers.clone());
        }
        Entry::Occupied(_) => return false,
    }
    true
}

/// Adds the folder's name to a label that an earlier folder uses for another estimator, or for one that may be.
pub(super) fn tell_namesakes_apart(pooled: &mut [Results]) {
    let mut meanings = HashMap::new();
    for results in pooled {
        let mut renamed = HashMap::new();
        for rows in group_by(&results.rows, |row| row.estimator.clone()) {
            let (label, name, meaning) = (&rows[0].estimator, results.name(), Meaning::of(results, &rows));
            let numbered = (2..).map(|number| format!("{label} ({name} {number})"));
            let mut labels = [label.clone(), format!("{label} ({name})")].into_iter().chain(numbered);
            if let Some(free) = labels.find(|label| claim(&mut meanings, label, &meaning))
                && free != *label
            {
                renamed.insert(label.clone(), free);
            }
        }
        rename(results, &renamed);
    }
}

/// Changes labels, wherever the results have them.
pub(super) fn rename(results: &mut Results, renamed: &HashMap<String, String>) {
    let exhibits = &mut results.exhibits;
    let shown = exhibits
        .zippers
        .iter_mut()
        .map(|one| &mut one.estimator)
        .chain(exhibits.biases.iter_mut().map(|one| &mut one.estimator));
    for label in results.rows.iter_mut().map(|row| &mut row.estimator).chain(shown).chain(&mut exhibits.customised) {
        if let Some(new) = renamed.get(label) {
            label.clone_from(new);
        }
    }
}
