//! Messages in groups: predictions against enumeration, and guarantees against hostile populations.

use std::collections::HashMap;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use welfare_core::{
    Answer, Bounds, ColumnSums, Design, Engine, Estimator, Groups, Layout, Model, Options, Pattern, Simulation, Size,
    Strata, Stratum, clopper_pearson_upper,
};

use crate::{assert_close, fit, pattern, tuned};

fn design(n: u64, d: u64, epsilon: f64, groups: u64) -> Design {
    let model = Model { bounds: Bounds::Any, ..Model::default() };
    Design::new(n, d, epsilon, model).unwrap().with_groups(Groups::Count(groups)).unwrap()
}

/// Each stratum's weight, and its control and treated means.
fn listed(strata: &[[f64; 3]]) -> Pattern {
    let strata = strata.iter().map(|&[weight, control, treated]| Stratum { weight, control, treated }).collect();
    pattern(Layout::File(Arc::new(Strata::from_arms(strata).unwrap())))
}

const UNEQUAL: [[f64; 3]; 3] = [[0.7, 0.1, 0.9], [0.2, 0.8, 0.3], [0.1, 0.6, 0.4]];

/// The law of three column sums and of the first of two groups' count, from the definition of a message.
fn enumerated(people: usize, epsilon: f64) -> HashMap<[i64; 4], f64> {
    let mut messages = Vec::new();
    for signs in [[1, 0, 1], [1, 0, -1], [-1, 0, 1], [-1, 0, -1], [0, 1, 0], [0, -1, 0]] {
        let (group, patterns) = if signs[1] == 0 { (0, 4.0) } else { (1, 2.0) };
        let mut chance = 0.0;
        for (stratum, [weight, control, treated]) in UNEQUAL.into_iter().enumerate() {
            let agrees = (1.0 + signs[stratum] as f64 * (treated - control)) / 2.0;
            let odds = if stratum % 2 == group { agrees * epsilon.exp() + (1.0 - agrees) } else { 1.0 };
            chance += weight * odds / (epsilon.exp() + 3.0) * 2.0 / patterns;
        }
        messages.push(([signs[0], signs[1], signs[2], 1 - group as i64], chance));
    }
    (0..people).fold(HashMap::from([([0; 4], 1.0)]), |law, _| {
        let mut next = HashMap::new();
        for ((sums, before), (message, chance)) in law.iter().flat_map(|old| messages.iter().map(move |new| (old, new)))
        {
            *next.entry([0, 1, 2, 3].map(|i| sums[i] + message[i])).or_insert(0.0) += before * chance;
        }
        next
    })
}

#[test]
fn predictions_match_enumeration() {
    for (people, epsilon) in [(1, 2.0), (5, 1.0), (14, 6.0)] {
        let design = design(2 * people, 3, epsilon, 2);
        let procedure = fit("plug-in", Options { baseline_share: Some(0.5), ..Options::default() }, &design);
        let population = listed(&UNEQUAL).population(&procedure).unwrap();
        let gain = population.truth(design.model()) - population.baseline();
        let (mut bias, mut mse) = (0.0, 0.0);
        for ([a, b, c, first], chance) in enumerated(people as usize, epsilon) {
            let (evaluation, counts) =
                (vec![a as f64, b as f64, c as f64], vec![first as f64, people as f64 - first as f64]);
            let error = procedure.raw_estimate(&ColumnSums { evaluation, counts, ..ColumnSums::default() }).unwrap()
                - 0.5
                - gain;
            (bias, mse) = (bias + chance * error, mse + chance * error * error);
        }
        mse += (design.delta().powi(-2) - (2.0 * population.baseline() - 1.0).powi(2)) / (4.0 * people as f64);
        let predicted = procedure.predict(&population).unwrap();
        assert_close(predicted.bias, bias, 1e-5);
        // With one person the lower bound is exact, so it holds only to a prediction's accuracy.
        assert!(
            predicted.least_mse <= mse * (1.0 + 1e-5) && mse <= predicted.mse * (1.0 + 1e-5),
            "{predicted:?} {mse}"
        );
        assert!(predicted.mse <= procedure.worst_mse());
        assert!(predicted.mse < 1.25 * mse, "{predicted:?} against {mse}");
    }
}

/// Pearson's statistic must be within six standard deviations of its mean: a false alarm has a chance under 10⁻⁶.
#[test]
fn the_engine_draws_the_enumerated_law() {
    let (design, replicates) = (design(8, 3, 2.0, 2), 400_000);
    let procedure = fit("plug-in", Options { baseline_share: Some(0.5), ..Options::default() }, &design);
    let population = listed(&UNEQUAL).population(&procedure).unwrap();
    let mut seen = HashMap::new();
    for sums in Simulation::new(&procedure, &population, Engine::Counts, 1).unwrap().column_sums(0..replicates) {
        let [a, b, c] = sums.evaluation[..] else { panic!("three columns") };
        *seen.entry([a, b, c, sums.counts[0]].map(|sum| sum as i64)).or_insert(0.0) += 1.0;
    }
    let score = |law: HashMap<[i64; 4], f64>| {
        assert!(seen.keys().all(|sums| law.contains_key(sums)));
        let cells = law.iter().map(|(sums, chance)| (seen.get(sums).unwrap_or(&0.0), chance * replicates as f64));
        let terms: Vec<_> = cells.filter(|cell| cell.1 > 10.0).map(|(seen, due)| (seen - due).powi(2) / due).collect();
        (terms.iter().sum::<f64>() - terms.len() as f64) / (2.0 * terms.len() as f64).sqrt()
    };
    assert!(score(enumerated(4, 2.0)) < 6.0);
    assert!(score(enumerated(4, 2.05)) > 6.0, "a wrong epsilon goes unseen");
}

/// Very unequal strata, empty and tiny groups, and `G` that does not divide `d`. Each of the 40 cases allows
/// 5.5 standard errors twice, and tests coverage at 10⁻⁸, so a false alarm has a chance of about 10⁻⁵.
#[test]
fn guarantees_hold_on_hostile_populations() {
    let (mut generator, replicates, mut closest) = (Xoshiro256PlusPlus::seed_from_u64(1), 4000, 0.0_f64);
    let designs =
        [(40, 7, 8.0, 3), (600, 33, 10.0, 33), (3000, 15, 4.0, 4), (200_000, 100, 6.0, 64), (1 << 30, 50, 2.0, 7)];
    for ((n, d, epsilon, groups), name) in designs.into_iter().flat_map(|one| [(one, "minimax"), (one, "plug-in")]) {
        let design = design(n, d, epsilon, groups);
        let estimator = Estimator::named(name).unwrap().with_interval(welfare_core::Interval::Certified);
        let procedure = estimator.fit(&design).unwrap();
        for (skew, effect) in [(0, 0.0), (0, procedure.least_favourable().max(0.01)), (12, 1.0), (60, 0.3)] {
            let stratum = |_| {
                let tau = effect * f64::from(generator.random_range(-1..=1));
                [generator.random::<f64>().powi(skew), 0.5 - tau / 2.0, 0.5 + tau / 2.0]
            };
            let population = listed(&(0..d).map(stratum).collect::<Vec<_>>()).population(&procedure).unwrap();
            let (truth, predicted) = (population.truth(design.model()), procedure.predict(&population).unwrap());
            let simulation = Simulation::new(&procedure, &population, Engine::Counts, 1).unwrap();
            let answers = simulation.answers(0..replicates).unwrap();
            let mean =
                |power| answers.iter().map(|one| (one.estimate - truth).powi(power)).sum::<f64>() / replicates as f64;
            let (case, errors) =
                (format!("{name}, n = {n}, skew {skew}: {predicted:?}"), 5.5 / (replicates as f64).sqrt());
            let (spread, slack) =
                ((predicted.mse - predicted.bias.powi(2)).sqrt(), errors * predicted.squared_error_sd);
            assert!((mean(1) - predicted.bias).abs() <= errors * spread + 1e-12, "{case} {}", mean(1));
            assert!((predicted.least_mse - slack..=predicted.mse + slack).contains(&mean(2)), "{case} {}", mean(2));
            assert!(predicted.mse <= procedure.worst_mse(), "{case}");
            closest = closest.max(mean(2) / procedure.worst_mse());

            let covers = |one: &&Answer| one.interval.is_some_and(|(lower, upper)| (lower..=upper).contains(&truth));
            let covered = answers.iter().filter(covers).count() as u64;
            assert!(clopper_pearson_upper(covered, replicates, 1e-8) >= 0.9, "{case}");
        }
    }
    assert!(closest > 0.5, "a bound of half the size would go unseen");
}

#[test]
fn the_best_groups_have_the_least_noise() {
    for (d, epsilon) in
        [2, 15, 100, 5000].into_iter().flat_map(|d| [0.1, 1.4, 2.0, 4.0, 7.0].map(|epsilon| (d, epsilon)))
    {
        let noise = |groups| design(100, d, epsilon, groups).noise(100);
        let least = (1..=d).map(noise).fold(f64::INFINITY, f64::min);
        assert_close(noise(Groups::Best.count(d, epsilon)), least, 1e-12);
    }
}

#[test]
fn every_channel_meets_the_same_population_and_no_privacy_is_best() {
    let plain = design(100_000, 20, 3.0, 1);
    let ramp = pattern(Layout::Ramp(Size::Sigmas(2.0)));
    let designs = [plain, plain.with_groups(Groups::Best).unwrap(), plain.without_privacy().unwrap()];
    let [paper, best, open] = designs.map(|design| tuned("minimax", &design));
    let contrasts = |procedure| ramp.population(procedure).unwrap().contrasts();
    assert!(contrasts(&paper) == contrasts(&best) && contrasts(&paper) == contrasts(&open));
    assert!(open.worst_mse() < best.worst_mse() && best.worst_mse() < paper.worst_mse());
    assert!(Estimator::named("hybrid").unwrap().fit(&designs[1]).unwrap_err().to_string().contains("groups = 1"));
}
