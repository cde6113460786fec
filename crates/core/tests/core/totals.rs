//! The law of the `totals` engine: against `counts`, and against exact moments.
//!
//! Each comparison of laws errs with probability 10⁻⁷, and each of moments, at 5.5 standard errors, with about
//! 4·10⁻⁸. There are under 100 of them, so the false-alarm rate is below 10⁻⁵.

use std::collections::BTreeSet;
use std::sync::Arc;

use welfare_core::*;

use crate::engines::same_law;
use crate::{constant, design, fit, tuned};

fn simulation(procedure: &Procedure, engine: Engine) -> Simulation<'_, Procedure> {
    let population = Pattern::TIES.population(procedure).unwrap();
    assert_eq!(engine.used_for(procedure, &population), engine);
    Simulation::new(procedure, &population, engine, 1).unwrap()
}

/// A jagged rule with uneven knots, whose places are multiplied by `stretch`. No baseline block adds noise to it.
fn jagged(n: u64, d: u64, stretch: f64) -> Procedure {
    let knots = (0..30).map(|i| f64::from(i).powf(1.2) / 8.0).map(|x| (x * stretch, x + 3.0 * (3.0 * x).cos()));
    let table = Some(Arc::new(Knots::new(knots.collect()).unwrap()));
    let design = Design::new(n, d, 1.0, Model { target: Target::PairedTv, ..Model::default() }).unwrap();
    fit("table", Options { table, ..Options::default() }, &design)
}

fn has_mean(values: &[f64], mean: f64) -> bool {
    let count = values.len() as f64;
    let found = values.iter().sum::<f64>() / count;
    let variance = values.iter().map(|value| (value - found).powi(2)).sum::<f64>() / (count - 1.0);
    (found - mean).abs() <= 5.5 * (variance / count).sqrt() + 1e-11 * mean.abs()
}

/// Whether raw estimates at ties have the mean and the variance that are computed for a procedure.
fn has_moments_of(procedure: &Procedure, estimates: &[f64]) -> bool {
    let population = Pattern::TIES.population(procedure).unwrap();
    let Prediction { bias, mse, .. } = procedure.predict(&population).unwrap();
    let mean = population.truth(procedure.design().model()) + bias;
    let squares: Vec<_> = estimates.iter().map(|estimate| (estimate - mean).powi(2)).collect();
    has_mean(estimates, mean) && has_mean(&squares, mse - bias * bias)
}

#[test]
fn totals_have_the_exact_moments_for_few_and_many_people_of_either_parity() {
    let mut parities = BTreeSet::new();
    let sizes = [
        (2, 2, 20_000),
        (10, 300, 20_000),
        (5000, 40, 20_000),
        ((1 << 53) - 1, 2999, 20_000),
        (12, 3001, 20_000),
        (6000, 5000, 20_000),
        (1 << 40, 1 << 14, 4000),
        ((1 << 53) - 1, 1 << 30, 100),
    ];
    for (n, d, replicates) in sizes {
        for procedure in [jagged(n, d, 1.0), jagged(n + 1, d, 1.0)] {
            parities.insert((n, d, procedure.blocks().evaluation % 2));
            let estimates = simulation(&procedure, Engine::Totals).raw_estimates(0..replicates);
            assert!(has_moments_of(&procedure, &estimates), "{:?}", procedure.design());
        }
    }
    assert_eq!(parities.len(), 2 * sizes.len());
    // The planted fault: every knot is misplaced by one part in 500.
    let faulty = simulation(&jagged(1 << 53, 1 << 30, 1.002), Engine::Totals).raw_estimates(0..100);
    assert!(!has_moments_of(&jagged(1 << 53, 1 << 30, 1.0), &faulty));
}

#[test]
fn totals_and_counts_give_estimates_of_one_law() {
    let draw = |procedure: &Procedure, engine| simulation(procedure, engine).raw_estimates(0..20_000);
    for (n, d) in [(7, 3), (400, 16), (1_000_001, 64), (1 << 50, 500), (1 << 30, 3001)] {
        let procedure = jagged(n, d, 1.0);
        // Equal totals differ in their last digits between the engines.
        let rounded = |values: Vec<f64>| values.into_iter().map(|value| f64::from(value as f32)).collect::<Vec<_>>();
        let counts = rounded(draw(&procedure, Engine::Counts));
        assert!(same_law(rounded(draw(&procedure, Engine::Totals)), counts.clone()), "n = {n}");
        // The planted fault: every knot is misplaced by a fifth.
        assert!(!same_law(rounded(draw(&jagged(n, d, 1.2), Engine::Totals)), counts), "n = {n}");
    }
}

#[test]
fn a_replicate_does_not_depend_on_the_range_that_is_asked_for() {
    for d in [5, 300, 3000, 3001, 1 << 19, 1 << 21] {
        let procedure = jagged(1 << 40, d, 1.0);
        let (simulation, batch) = (simulation(&procedure, Engine::Totals), Engine::Totals.batch_size(d));
        assert_eq!(batch % Engine::Counts.batch_size(d), 0);
        let all = simulation.raw_estimates(0..3 * batch + 2);
        assert_eq!(all.iter().map(|estimate| estimate.to_bits()).collect::<BTreeSet<_>>().len(), all.len());
        for range in [0..1, batch - 1..batch + 1, batch + 1..3 * batch + 1] {
            assert_eq!(simulation.raw_estimates(range.clone()), all[range.start as usize..range.end as usize]);
        }
    }
}

#[test]
fn the_second_rule_is_summed_over_the_same_columns() {
    let procedure = tuned("minimax", &design(30_000_000, 256, 1.0));
    assert!(procedure.has_second_rule());
    let [totals, counts] = [Engine::Totals, Engine::Counts].map(|engine| {
        simulation(&procedure, engine).estimates_and_centres_by(0..20_000, |parts, draw| parts.map(draw).collect())
    });
    let gaps = |pairs: &[f64]| pairs.chunks(2).map(|pair| pair[1] - pair[0]).collect::<Vec<_>>();
    assert!(same_law(gaps(&totals), gaps(&counts)));
    // The planted fault: each estimate is given another replicate's centre.
    let strangers = totals.as_chunks::<4>().0.iter().map(|two| two[3] - two[0]).collect();
    assert!(!same_law(strangers, gaps(&counts)));

    let simulation = simulation(&procedure, Engine::Totals);
    assert_eq!(simulation.raw_estimates(7..9), [totals[14], totals[16]]);
    assert_eq!(simulation.answers(7..8).unwrap()[0].estimate, totals[14]);
    assert!(simulation.column_sums(0..1).is_empty());
}

#[test]
fn what_totals_cannot_serve_is_drawn_by_counts() {
    let design = design(30_000_000, 64, 1.0);
    for (name, pattern) in [("plug-in", constant(0.01)), ("softmax", Pattern::TIES), ("polynomial", Pattern::TIES)] {
        let procedure = tuned(name, &design);
        let population = pattern.population(&procedure).unwrap();
        assert_eq!(Engine::Totals.used_for(&procedure, &population), Engine::Counts, "{name}");
        let draw = |engine| Simulation::new(&procedure, &population, engine, 1).unwrap().raw_estimates(0..5);
        assert_eq!(draw(Engine::Totals), draw(Engine::Counts));
    }
}
