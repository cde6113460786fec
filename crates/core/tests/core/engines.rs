//! The engines' law: against enumeration, against each other and against the predicted moments.
//!
//! Each comparison errs with probability `ALARM`, and there are under 10⁴ of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use welfare_core::*;

use crate::{assert_close, constant, design, fit, pattern, tuned};

const ALARM: f64 = 1e-7;

type Law = BTreeMap<Vec<i32>, f64>;

/// The law of the column sums of `people` messages, from the definition of one message.
fn enumerate(people: u64, contrasts: &[f64], delta: f64) -> Law {
    let d = contrasts.len();
    let mut law = Law::from([(vec![0; d], 1.0)]);
    for _ in 0..people {
        let mut next = Law::new();
        for (sums, chance) in &law {
            for bits in 0..1 << d {
                let signs: Vec<i32> = (0..d).map(|j| 2 * (bits >> j & 1) - 1).collect();
                let own = |j: usize| (1.0 + delta * contrasts[j] * f64::from(signs[j])) / f64::from(1 << d) / d as f64;
                let after = sums.iter().zip(&signs).map(|(sum, sign)| sum + sign).collect();
                *next.entry(after).or_default() += chance * (0..d).map(own).sum::<f64>();
            }
        }
        law = next;
    }
    law
}

fn fits(law: &Law, draws: impl Iterator<Item = Vec<f64>>) -> bool {
    let mut counts = BTreeMap::<Vec<i32>, u64>::new();
    draws.for_each(|sums| *counts.entry(sums.iter().map(|sum| *sum as i32).collect()).or_default() += 1);
    let total = counts.values().sum();
    counts.keys().all(|sums| law.contains_key(sums))
        && law.iter().all(|(sums, &chance)| {
            let count = counts.get(sums).copied().unwrap_or(0);
            binomial_cdf(count, total, chance).min(binomial_cdf(total - count, total, 1.0 - chance)) > ALARM / 2.0
        })
}

fn any_bounds(n: u64, d: u64, epsilon: f64, treatment_probability: f64) -> Design {
    Design::new(n, d, epsilon, Model { bounds: Bounds::Any, treatment_probability, ..Model::default() }).unwrap()
}

fn table(rows: &[(f64, f64, f64)]) -> Pattern {
    let strata = rows.iter().map(|&(weight, control, treated)| Stratum { weight, control, treated }).collect();
    pattern(Layout::File(Arc::new(Strata::from_arms(strata).unwrap())))
}

#[test]
fn joint_law_equals_enumeration_and_independent_columns_do_not() {
    let options = Options { baseline_share: Some(0.2), ..Options::default() };
    let procedure = fit("plug-in", options, &any_bounds(5, 3, 6.0, 0.4));
    let population = table(&[(3.0, 0.05, 0.9), (2.0, 1.0, 0.1), (1.0, 0.4, 0.4)]).population(&procedure).unwrap();
    let law = enumerate(4, &population.contrasts(), 0.8 * 3f64.tanh());
    for engine in [Engine::Counts, Engine::Participants] {
        let trials = Simulation::new(&procedure, &population, engine, 1).unwrap().column_sums(0..400_000);
        assert!(fits(&law, trials.iter().map(|trial| trial.evaluation.clone())), "{engine}");
        let mixed = trials.windows(3).step_by(3).map(|three| (0..3).map(|j| three[j].evaluation[j]).collect());
        assert!(!fits(&law, mixed), "{engine}");
    }
}

#[test]
fn predictions_bracket_the_enumerated_risk() {
    let design = any_bounds(8, 2, 3.0, 0.5);
    let share = Options { baseline_share: Some(0.125), ..Options::default() };
    let hybrid =
        Options { degree: Some(2), radius: Some(2.0), threshold: Some(1.0), pilot_share: Some(0.4), ..share.clone() };
    for (name, options) in [("plug-in", &share), ("cross-fit", &share), ("softmax", &share), ("hybrid", &hybrid)] {
        for rows in [[(1.0, 0.3, 0.3), (2.0, 0.9, 0.9)], [(1.0, 0.9, 0.1), (3.0, 0.2, 0.7)]] {
            let procedure = fit(name, options.clone(), &design);
            let population = table(&rows).population(&procedure).unwrap();
            let (blocks, delta, truth) = (procedure.blocks(), 1.5f64.tanh(), population.truth(design.model()));
            let floats = |sums: &[i32]| sums.iter().map(|sum| f64::from(*sum)).collect();
            let mut moments = [0.0; 5];
            for (pilot, first) in enumerate(blocks.pilot, &population.contrasts(), delta) {
                for (evaluation, second) in enumerate(blocks.evaluation, &population.contrasts(), delta) {
                    for baseline in [-1.0, 1.0] {
                        let chance =
                            first * second * (1.0 + baseline * delta * (2.0 * population.baseline() - 1.0)) / 2.0;
                        let sums = ColumnSums {
                            counts: Vec::new(),
                            baseline,
                            pilot: floats(&pilot),
                            evaluation: floats(&evaluation),
                        };
                        let error = procedure.raw_estimate(&sums).unwrap() - truth;
                        (0..5).for_each(|power| moments[power] += chance * error.powi(power as i32));
                    }
                }
            }
            let predicted = procedure.predict(&population).unwrap();
            assert_close(predicted.bias, moments[1], 1e-10);
            assert!(predicted.least_mse <= moments[2] + 1e-12 && moments[2] <= predicted.mse + 1e-12, "{name}");
            assert!(predicted.mse <= procedure.worst_mse() * (1.0 + 1e-9), "{name}");
            if rows[0].1 == rows[0].2 {
                assert_close(predicted.mse, moments[2], 1e-10);
                assert_close(predicted.squared_error_sd, (moments[4] - moments[2] * moments[2]).sqrt(), 1e-9);
            }
        }
    }
}

/// Kolmogorov and Smirnov's two-sample test, which ties only make more cautious.
pub(crate) fn same_law(mut a: Vec<f64>, mut b: Vec<f64>) -> bool {
    a.sort_by(f64::total_cmp);
    b.sort_by(f64::total_cmp);
    let below =
        |sample: &[f64], x: f64| sample.partition_point(|value| *value <= x + 1e-12) as f64 / sample.len() as f64;
    let distance = a.iter().chain(&b).map(|&x| (below(&a, x) - below(&b, x)).abs()).fold(0.0, f64::max);
    distance < ((2.0 / ALARM).ln() / 2.0 * (1.0 / a.len() as f64 + 1.0 / b.len() as f64)).sqrt()
}

#[test]
fn counts_and_participants_give_estimates_of_one_law() {
    let ate = Design::new(900, 5, 1.0, Model { target: Target::Ate, ..Model::default() }).unwrap();
    let shifted = Pattern { layout: Layout::Sparse(Size::Theta(-0.3), 0.4), baseline: Some(0.59) };
    let cases = [
        ("hybrid", design(3000, 9, 1.0), pattern(Layout::Ramp(Size::Theta(0.5)))),
        ("cross-fit", design(1500, 4, 1.0), shifted.clone()),
        ("minimax", any_bounds(2000, 3, 4.0, 0.2), table(&[(5.0, 0.0, 0.2), (0.0, 0.5, 0.5), (1.0, 1.0, 0.3)])),
        ("mean", ate, shifted),
    ];
    for (name, design, pattern) in cases {
        let procedure = tuned(name, &design);
        let draw = |pattern: &Pattern, engine, replicates| {
            Simulation::new(&procedure, &pattern.population(&procedure).unwrap(), engine, 2)
                .unwrap()
                .raw_estimates(0..replicates)
        };
        let people = draw(&pattern, Engine::Participants, 6000);
        assert!(same_law(draw(&pattern, Engine::Counts, 60_000), people.clone()), "{name}");
        assert!(!same_law(draw(&constant(0.02), Engine::Counts, 60_000), people), "{name}");
    }
}

#[test]
fn counts_and_participants_give_grouped_sums_of_one_law() {
    let rows = [(900.0, 0.1, 0.9), (1.0, 1.0, 0.0), (0.0, 0.5, 0.5), (60.0, 0.8, 0.3), (30.0, 0.0, 1.0)];
    let ungrouped = any_bounds(300, 5, 3.0, 0.3);
    let in_groups = |groups| ungrouped.with_groups(Groups::Count(groups)).unwrap();
    for design in [in_groups(2), in_groups(3), in_groups(5), ungrouped.without_privacy().unwrap()] {
        let procedure = fit("plug-in", Options { baseline_share: Some(0.2), ..Options::default() }, &design);
        // Each sum and count alone, and the estimate, which shows how they vary together.
        let draw = |rows: &[(f64, f64, f64)], engine, replicates| {
            let population = table(rows).population(&procedure).unwrap();
            let trials = Simulation::new(&procedure, &population, engine, 4).unwrap().column_sums(0..replicates);
            let numbers = |sums: &ColumnSums| {
                [&[sums.baseline, procedure.raw_estimate(sums).unwrap()][..], &sums.evaluation, &sums.counts].concat()
            };
            trials.iter().map(numbers).collect::<Vec<_>>()
        };
        let people = draw(&rows, Engine::Participants, 20_000);
        assert_eq!(people[0].len(), 7 + design.counts());
        let agree = |trials: Vec<Vec<f64>>| {
            let column = |trials: &[Vec<f64>], k: usize| trials.iter().map(|trial| trial[k]).collect();
            (0..people[0].len()).all(|k| same_law(column(&trials, k), column(&people, k)))
        };
        assert!(agree(draw(&rows, Engine::Counts, 60_000)), "{design:?}");
        let mut heavier = rows;
        heavier[3].0 = 75.0;
        assert!(!agree(draw(&heavier, Engine::Counts, 60_000)), "{design:?}");
    }
}

#[test]
fn participants_without_privacy_say_just_what_they_hold() {
    let design = any_bounds(1000, 3, 0.1, 0.5).without_privacy().unwrap();
    let procedure = fit("plug-in", Options { baseline_share: Some(0.2), ..Options::default() }, &design);
    let draw = |rows: &[(f64, f64, f64)]| {
        let population = table(rows).population(&procedure).unwrap();
        Simulation::new(&procedure, &population, Engine::Participants, 1).unwrap().column_sums(0..1).remove(0)
    };
    let sums = draw(&[(1.0, 0.0, 1.0), (0.0, 0.5, 0.5), (3.0, 1.0, 0.0)]);
    assert_eq!(sums.evaluation, [sums.counts[0], 0.0, -sums.counts[2]]);
    assert_eq!([sums.counts[0] + sums.counts[2], sums.counts[1]], [800.0, 0.0]);
    assert_eq!(draw(&[(1.0, 1.0, 1.0); 3]).baseline, 200.0);
}

#[test]
fn every_column_of_a_many_part_replicate_has_its_own_mean() {
    let d = (1 << 21) + 4097;
    let procedure =
        fit("plug-in", Options { baseline_share: Some(0.01), ..Options::default() }, &design(1 << 53, d, 1.0));
    let sigma = procedure.design().noise(procedure.blocks().evaluation);
    let layouts =
        [Layout::Ramp(Size::Theta(0.5)), Layout::Sparse(Size::Theta(0.4), 0.6), Layout::Alternating(Size::Theta(0.3))];
    for layout in layouts {
        let population = pattern(layout).population(&procedure).unwrap();
        let simulation = Simulation::new(&procedure, &population, Engine::Counts, 3).unwrap();
        let sums = simulation.column_sums(1..2).remove(0);
        assert_eq!(procedure.raw_estimate(&sums).unwrap(), simulation.raw_estimates(0..2)[1]);
        let root = (procedure.blocks().evaluation as f64).sqrt();
        let errors = sums.evaluation.iter().zip(population.contrasts()).map(|(sum, tau)| sum / root - tau / sigma);
        let excess = errors.map(|error| error * error - 1.0).sum::<f64>() / (2.0 * d as f64).sqrt();
        assert!(excess.abs() < normal_upper_quantile(ALARM / 2.0), "{excess}");
    }
}

#[test]
fn ramps_and_long_tables_are_predicted_as_the_mean_over_their_strata() {
    for (name, d, n) in [("minimax", 4001, 400_000_000_000), ("hybrid", 3000, 2_000_000_000)] {
        let procedure = tuned(name, &design(n, d, 1.0));
        let ramp = pattern(Layout::Ramp(Size::Theta(0.5))).population(&procedure).unwrap();
        let listed = pattern(Layout::File(Arc::new(Strata::from_contrasts(ramp.contrasts()).unwrap())));
        let direct = procedure.rule_bias(&ramp.contrasts()).iter().sum::<f64>() / (2.0 * d as f64);
        for population in [listed.population(&procedure).unwrap(), ramp] {
            let error = procedure.predict(&population).unwrap().bias - direct;
            assert!(error.abs() < 1e-5 * procedure.worst_mse().sqrt(), "{name}: {error} on {direct}");
        }
    }
}
