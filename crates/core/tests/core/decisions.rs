//! The average effect, the worth of personalising and whom to treat.
//!
//! Each comparison of a simulated share with its promise raises a false alarm with a chance of at most 10⁻⁶.

use std::sync::Arc;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use welfare_core::{
    Bounds, Channel, ColumnSums, Decision, Design, Effects, Engine, Estimate, Estimator, Groups, HadamardTally,
    Interval, Layout, Model, Objective, Personalising, Precision, Procedure, Record, Simulation, Strata, Stratum,
    Target, binomial_cdf, clopper_pearson_upper,
};

use crate::{pattern, tuned};

/// Each stratum's share of the people, and its effect.
type Table = [(f64, f64); 6];

const SIXTH: f64 = 1.0 / 6.0;
const TIES: Table = [(SIXTH, 0.0); 6];
const EQUAL: Table = [(SIXTH, 0.2); 6];
const OPPOSITE: Table = [(SIXTH, 0.2), (SIXTH, -0.2), (SIXTH, 0.2), (SIXTH, -0.2), (SIXTH, 0.2), (SIXTH, -0.2)];
const UNEQUAL: Table = [(0.7, -0.5), (0.1, 0.5), (0.1, 0.0), (0.099, 0.0), (0.001, -1.0), (0.0, 0.3)];

fn setting(n: u64, epsilon: f64, groups: u64) -> Design {
    let model = Model { bounds: Bounds::Any, ..Model::default() };
    Design::new(n, 6, epsilon, model).unwrap().with_groups(Groups::Count(groups)).unwrap()
}

fn average(table: &Table) -> f64 {
    table.iter().map(|(share, effect)| share * effect).sum()
}

/// What the best rule adds to treating nobody, or to treating all, whichever is less.
fn worth(table: &Table) -> f64 {
    let added = |sign: f64| table.iter().map(|(share, effect)| share * (sign * effect).max(0.0)).sum::<f64>();
    added(1.0).min(added(-1.0))
}

fn trials(procedure: &Procedure, table: &Table, count: u64) -> Vec<(ColumnSums, Effects)> {
    let arms =
        table.map(|(weight, effect)| Stratum { weight, control: 0.5 - effect / 2.0, treated: 0.5 + effect / 2.0 });
    let layout = Layout::File(Arc::new(Strata::from_arms(arms.into()).unwrap()));
    let population = pattern(layout).population(procedure).unwrap();
    let sums = Simulation::new(procedure, &population, Engine::Counts, 1).unwrap().column_sums(0..count);
    let effects = |sums: &ColumnSums| Effects::new(procedure.design(), procedure.blocks().evaluation, sums).unwrap();
    sums.into_iter().map(|sums| (sums.clone(), effects(&sums))).collect()
}

/// Whether the successes are consistent with a chance of at least `promise`.
fn keeps<T>(promise: f64, trials: &[T], succeeds: impl Fn(&T) -> bool) -> bool {
    let successes = trials.iter().filter(|trial| succeeds(trial)).count();
    clopper_pearson_upper(successes as u64, trials.len() as u64, 1e-6) >= promise
}

/// The planted fault: an interval that is too short.
fn shrunk(Estimate { value, lower, upper }: Estimate) -> Estimate {
    Estimate { value, lower: value + 0.6 * (lower - value), upper: value + 0.6 * (upper - value) }
}

#[test]
fn the_average_effect_and_the_strata_are_covered() {
    for (n, epsilon, groups) in [(60_000, 2.0, 1), (2_000, 4.0, 1), (60_000, 4.0, 4), (600, 8.0, 6)] {
        let procedure = tuned("minimax", &setting(n, epsilon, groups));
        for table in [TIES, EQUAL, OPPOSITE, UNEQUAL] {
            let (trials, place) = (trials(&procedure, &table, 4000), format!("n = {n}, G = {groups}, {table:?}"));
            let covers_all = |effects: &Effects, change: fn(Estimate) -> Estimate| {
                effects.contributions().zip(table).all(|(found, (share, effect))| change(found).covers(share * effect))
            };
            assert!(keeps(0.9, &trials, |(_, effects)| effects.average().covers(average(&table))), "{place}");
            assert!(keeps(0.9, &trials, |(_, effects)| covers_all(effects, |found| found)), "{place}");
            if n == 60_000 && table != UNEQUAL {
                assert!(
                    !keeps(0.9, &trials, |(_, effects)| shrunk(effects.average()).covers(average(&table))),
                    "{place}"
                );
                assert!(!keeps(0.9, &trials, |(_, effects)| covers_all(effects, shrunk)), "{place}");
            }
        }
    }
}

#[test]
fn the_worth_of_personalising_is_covered() {
    for (n, epsilon, groups) in [(300_000, 2.0, 1), (60_000, 4.0, 4)] {
        let procedure = tuned("minimax", &setting(n, epsilon, groups));
        let personalising = Personalising::new(&procedure).unwrap();
        for table in [TIES, EQUAL, OPPOSITE, UNEQUAL] {
            let (trials, place) = (trials(&procedure, &table, 300), format!("G = {groups}, {table:?}"));
            let found = |(sums, effects): &(ColumnSums, Effects)| personalising.estimate(sums, effects).unwrap();
            let found: Vec<_> = trials.iter().map(found).collect();
            assert!(keeps(0.9, &found, |found| found.covers(worth(&table))), "{place}");
            assert!(keeps(0.9, &found, |found| found.upper - found.lower < 0.1), "{place}");
            if table == EQUAL {
                // The planted fault: the reports' average effect is lost, which leaves the gain over a coin.
                let (_, lost) = &self::trials(&procedure, &TIES, 1)[0];
                assert!(!keeps(0.9, &trials, |(sums, _)| personalising.estimate(sums, lost).unwrap().covers(0.0)));
            }
        }
    }
}

#[test]
fn the_average_effect_is_covered_where_short_messages_are_far_from_normal() {
    // A person's signs add up to ±256 with a chance of 1/256, and otherwise to 0.
    let (d, people) = (256, 40);
    let design = Design::new(people, d, 1.0, Model { bounds: Bounds::Any, ..Model::default() }).unwrap();
    let (channel, mut generator) = (Channel::new(d, 1.0, 0.5).unwrap(), Xoshiro256PlusPlus::seed_from_u64(1));
    let mut trial = || {
        let mut tally = HadamardTally::new(d as usize);
        for _ in 0..people {
            tally.add(channel.hadamard(&Record { stratum: 3, treated: true, outcome: 0.5 }, &mut generator));
        }
        ColumnSums { evaluation: tally.column_sums(), ..ColumnSums::default() }
    };
    let trials: Vec<_> = (0..10_000).map(|_| trial()).collect();
    assert!(keeps(0.9, &trials, |sums| Effects::new(&design, people, sums).unwrap().average().covers(0.0)));
    // The planted fault: the sub-Gaussian bound, which is true of the paper's message alone.
    let radius = (2.0 * 20f64.ln() * (d * people) as f64).sqrt();
    assert!(!keeps(0.9, &trials, |sums| sums.evaluation.iter().sum::<f64>().abs() <= radius));
}

#[test]
fn a_decision_is_the_exact_sign_test() {
    for (groups, counts, error) in [(1, vec![], 0.1 / 12.0), (2, vec![200.0, 800.0], 0.09 / 12.0)] {
        let people = if groups == 1 { 200 } else { 1000 };
        for plus in 0..=200 {
            let mut sums = ColumnSums { evaluation: vec![0.0; 6], counts: counts.clone(), ..ColumnSums::default() };
            sums.evaluation[2] = 2.0 * plus as f64 - 200.0;
            let found =
                Effects::new(&setting(people, 1.0, groups), people, &sums).unwrap().contributions().nth(2).unwrap();
            let expected = match [plus, 200 - plus].map(|signs| binomial_cdf(signs, 200, 0.5) <= error) {
                [true, _] => Decision::Control,
                [_, true] => Decision::Treat,
                _ => Decision::Undecided,
            };
            assert!(Decision::of(&found) == expected && found.covers(found.value), "{plus}: {found:?}");
        }
    }
}

#[test]
fn sums_that_no_trial_gives_are_refused() {
    let refusal = |groups, evaluation: &[f64], counts: &[f64]| {
        let sums = ColumnSums { evaluation: evaluation.into(), counts: counts.into(), ..ColumnSums::default() };
        Effects::new(&setting(10, 1.0, groups), 10, &sums).unwrap_err().to_string()
    };
    assert!(refusal(1, &[0.0; 5], &[]).contains("d = 6") && refusal(2, &[0.0; 6], &[4.0, 4.0]).contains("add up"));
    assert!([12.0, 1.0, f64::NAN].iter().all(|&sum| refusal(1, &[sum; 6], &[]).contains("cannot have")));
}

#[test]
fn a_planned_trial_has_its_power() {
    let lopsided = [(0.5, 0.8), (0.1, -0.2), (0.1, -0.2), (0.1, -0.2), (0.1, -0.2), (0.1, -0.2)];
    let sparse = [(0.1, 1.0), (0.1, -1.0), (0.2, 0.0), (0.2, 0.0), (0.2, 0.0), (0.2, 0.0)];
    for (epsilon, groups) in [(1.0, 1), (4.0, 6)] {
        let precision = Precision::Personalising { worth: 0.1, power: 0.8 };
        let planned = precision.plan_for(&setting(2, epsilon, groups), Interval::Certified).unwrap();
        // The planted fault: a quarter of the people.
        let fewer = planned.design().with_people(planned.design().n() / 4).unwrap();
        let fewer = Estimator::leading(Target::Welfare, Objective::Length).fit(&fewer).unwrap();
        let has_power = |procedure: &Procedure, table: &Table| {
            let personalising = Personalising::new(procedure).unwrap();
            let is_found =
                |(sums, effects): &(ColumnSums, Effects)| personalising.estimate(sums, effects).unwrap().lower > 0.0;
            keeps(0.8, &trials(procedure, table, 300), is_found)
        };
        for table in [OPPOSITE, lopsided, sparse] {
            assert!((worth(&table) - 0.1).abs() < 1e-12 && has_power(&planned, &table), "G = {groups}, {table:?}");
        }
        assert!(!has_power(&fewer, &OPPOSITE), "G = {groups}");
    }
}
