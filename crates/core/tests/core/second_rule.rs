//! Intervals that are centred on a second rule.

use welfare_core::*;

use crate::{constant, design, fit, pattern, tuned};

fn under(bounds: Bounds, n: u64, d: u64) -> Design {
    Design::new(n, d, 1.0, Model { bounds, ..Model::default() }).unwrap()
}

fn without_second_rule() -> Options {
    Options { second_rule: Some(false), ..Options::default() }
}

/// From where no data help to far into the dense regime, and across the jump of the first rule's radius.
fn grid() -> Vec<Design> {
    let mut designs = Vec::new();
    for bounds in [Bounds::Paper, Bounds::Any] {
        for d in [2, 16, 1024, 65_536] {
            let people = [0.003, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 100.0, 1e4].map(|ratio| ratio * (d * d) as f64);
            designs.extend(people.map(|n| under(bounds, (n as u64).max(2), d)));
        }
        designs.extend([394_507, 430_000, 460_000, 490_000, 527_384].map(|n| under(bounds, n, 1024)));
    }
    designs
}

/// Tuning for length can give up the vector messages while the squared error still gains from them. Only
/// there do the kept blocks cost more than a tenth, and the radius is then the least that they allow.
#[test]
fn the_radius_is_within_a_tenth_of_the_shortest_unless_that_puts_everyone_in_the_baseline_block() {
    let mut worst_alone: f64 = 0.0;
    // A bias-aware fit is the slower, so it gets every fifth design.
    for (interval, step) in [(Interval::Certified, 1), (Interval::BiasAware, 5)] {
        for design in grid().into_iter().step_by(step) {
            let for_length = Estimator::leading(Target::Welfare, Objective::Length).with_interval(interval);
            let [ours, alone] = [Options::default(), without_second_rule()]
                .map(|options| fit("minimax", Options { interval: Some(interval), ..options }, &design));
            let mut shortest = for_length.fit(&design).unwrap();
            let mut allowed = 1.1;
            if shortest.blocks().evaluation == 0 && ours.blocks().evaluation > 0 {
                assert!(ours.radius() <= 1.5 * shortest.radius(), "{interval}, {design:?}");
                (shortest, allowed) = (for_length.fit_to_counts(&design, ours.blocks().baseline).unwrap(), 1.002);
            }
            assert!(ours.radius() <= allowed * shortest.radius(), "{interval}, {design:?}");
            assert!(ours.radius() <= alone.radius());
            worst_alone = worst_alone.max(alone.radius() / shortest.radius());
        }
    }
    assert!(worst_alone > 2.0, "the grid must hold designs that need a second rule");
}

/// A second rule of each kind: with knots, in groups, on the baseline block alone, and on nothing.
fn with_second_rules() -> Vec<Procedure> {
    let cases = [
        (design(400_000_000, 1000, 1.0), "minimax rule"),
        (design(1 << 36, 5001, 1.0), "minimax rule"),
        (design(2_000_000, 250, 4.0).with_groups(Groups::Count(16)).unwrap(), "minimax rule"),
        (under(Bounds::Any, 527_384, 1024), "baseline only"),
        (under(Bounds::Any, 20, 16), "no data"),
    ];
    let procedures = cases.map(|(design, source)| {
        let procedure = tuned("minimax", &design);
        assert!(procedure.method().contains(&format!("; interval from {source}")), "{}", procedure.method());
        procedure
    });
    procedures.into()
}

#[test]
fn the_estimate_is_kept_and_its_interval_holds_it() {
    for procedure in with_second_rules() {
        let alone = fit("minimax", without_second_rule(), procedure.design());
        assert!(!alone.has_second_rule() && alone.clipping() == procedure.clipping());
        assert_eq!((alone.blocks(), alone.worst_mse()), (procedure.blocks(), procedure.worst_mse()));
        let population = constant(0.01).population(&procedure).unwrap();
        let [ours, theirs] =
            [&procedure, &alone].map(|one| Simulation::new(one, &population, Engine::Counts, 1).unwrap());
        let (estimates, raw) = (ours.estimates(1..70), theirs.raw_estimates(1..70));
        for ((sums, estimate), raw) in ours.column_sums(1..70).iter().zip(estimates).zip(raw) {
            let answer = procedure.answer_to(sums).unwrap();
            let (lower, upper) = answer.interval.unwrap();
            assert_eq!((answer.estimate, procedure.clipping().apply_to_answer(answer)), (raw, estimate));
            assert!(lower <= raw && raw <= upper && upper - lower >= 2.0 * procedure.radius() - 1e-15);
            assert!(upper - lower <= 2.0 * procedure.radius() + 1e-15 || raw == lower || raw == upper);
            let gain = procedure.gain_answer_to(sums).unwrap().estimate;
            assert!((gain + procedure.baseline_estimate(sums.baseline) - raw).abs() < 1e-14);
        }
    }
}

#[test]
fn the_centre_is_the_estimate_of_the_rule_tuned_for_length_on_the_same_blocks() {
    for procedure in with_second_rules() {
        let for_length = Estimator::leading(Target::Welfare, Objective::Length);
        let other = for_length.fit_to_counts(procedure.design(), procedure.blocks().baseline).unwrap();
        assert_eq!(other.radius(), procedure.radius());
        let population = constant(0.01).population(&procedure).unwrap();
        let simulation = Simulation::new(&procedure, &population, Engine::Counts, 1).unwrap();
        let pairs = simulation.estimates_and_centres_by(1..70, |parts, draw| parts.map(draw).collect());
        for (sums, [_, centre]) in simulation.column_sums(1..70).iter().zip(pairs.as_chunks().0) {
            assert_eq!(other.raw_estimate(sums), Ok(*centre));
        }
    }
}

/// Under 200 counts, each with a false-alarm rate of 10⁻⁷. The planted fault puts the second rule's
/// radius around the first rule's estimate.
#[test]
fn the_welfare_and_the_gain_are_covered_and_the_wrong_centre_is_caught() {
    const REPLICATES: u64 = 10_000;
    /// Fewer, since the gain's radius is worked out afresh for each.
    const OF_THE_GAIN: u64 = 60;
    let covers = |count: usize, replicates: u64| clopper_pearson_upper(count as u64, replicates, 1e-7) >= 0.9;
    let mut is_caught = false;
    let certified = with_second_rules();
    let bias_aware = Options { interval: Some(Interval::BiasAware), ..Options::default() };
    let others = [
        fit("minimax", bias_aware, certified[0].design()),
        tuned("tapered", certified[0].design()),
        tuned("tapered", certified[2].design()),
    ];
    for procedure in certified.iter().chain(&others) {
        let model = procedure.design().model();
        let misplaced = Clipping::new(model, procedure.interval(), procedure.radius());
        let sizes = [Size::Sigmas(0.5), Size::Sigmas(1.0), Size::Sigmas(3.0), Size::Theta(0.5)];
        for layout in sizes.map(Layout::Constant).into_iter().chain([Layout::Ties, Layout::LeastFavourable]) {
            let population = pattern(layout).population(procedure).unwrap();
            let (truth, gain) = (population.truth(model), population.truth(model) - population.baseline());
            let simulation = Simulation::new(procedure, &population, Engine::Counts, 2).unwrap();
            let estimates = simulation.estimates(0..REPLICATES);
            assert!(covers(estimates.iter().filter(|estimate| estimate.covers(truth)).count(), REPLICATES));
            let by_the_fault = estimates.iter().filter(|estimate| misplaced.apply(estimate.value).covers(truth));
            is_caught |= !covers(by_the_fault.count(), REPLICATES);
            let holds_gain = |sums: &&ColumnSums| {
                let (lower, upper) = procedure.gain_answer_to(sums).unwrap().interval.unwrap();
                (lower..=upper).contains(&gain)
            };
            assert!(covers(simulation.column_sums(0..OF_THE_GAIN).iter().filter(holds_gain).count(), OF_THE_GAIN));
        }
    }
    assert!(is_caught);
}
