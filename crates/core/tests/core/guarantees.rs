//! Inequalities that must hold in every cell, on seeded samples of cells.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use welfare_core::*;

use crate::{assert_close, constant, design, fit, pattern, tuned};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Default::default()
    }
}

/// Cells over the whole range of `d` and `ε`, most of them with `t` near `d²`, and some with a tiny `n`.
fn designs() -> impl Strategy<Value = Design> {
    let models = prop_oneof![
        4 => Just((Target::Welfare, Bounds::Paper, 0.5)),
        1 => Just((Target::PairedTv, Bounds::Paper, 0.5)),
        1 => (0.05..0.95).prop_map(|chance| (Target::Welfare, Bounds::Any, chance)),
    ];
    (0.0..1.0f64, -3.0..2.3f64, -9.0..14.0f64, 0..8u64, models, 0.5..0.99).prop_map(
        |(size, ln_epsilon, excess, tiny, model, level)| {
            let (d, epsilon) = (2f64.powf(1.0 + 29.0 * size * size), ln_epsilon.exp());
            let n = (d * d / (epsilon * epsilon) * excess.exp()).clamp(2.0, 9e15) as u64;
            let model = Model { target: model.0, bounds: model.1, treatment_probability: model.2, level };
            Design::new(if tiny == 0 { 2 + n % 40 } else { n }, d as u64, epsilon, model).unwrap()
        },
    )
}

fn for_length() -> Options {
    Options { objective: Some(Objective::Length), ..Options::default() }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn minimax_lies_between_the_lower_bounds_and_its_rivals(design in designs()) {
        let (best, shortest) = (tuned("minimax", &design), fit("minimax", for_length(), &design));
        for name in ["plug-in", "polynomial", "baseline-only", "no-data"] {
            let options = Options { interval: Some(Interval::Certified), ..Options::default() };
            if let Ok(rival) = Estimator::new(name, options).unwrap().fit(&design) {
                prop_assert!(best.worst_mse() <= rival.worst_mse(), "{name}");
                prop_assert!(shortest.radius() <= rival.radius() * (1.0 + 1e-3 * f64::from(u8::from(rival.blocks().evaluation > 0))), "{name}");
            }
        }
        let ours = LowerBound::optimised(&design);
        prop_assert!(0.0 < ours.risk && ours.risk <= best.worst_mse());
        prop_assert!(ours.length <= 2.0 * shortest.radius());
        prop_assert!(LowerBound::paper(&design).is_none_or(|papers| papers.risk <= best.worst_mse()));
    }

    #[test]
    fn no_contrast_off_the_grid_beats_the_worst_case(
        design in designs(),
        name in prop::sample::select(vec!["minimax", "hybrid", "softmax", "cross-fit", "calibrated"]),
        sizes in prop::collection::vec(0.0..1.0f64, 200),
    ) {
        let procedure = tuned(name, &design);
        let mse = |pattern: Pattern| procedure.predict(&pattern.population(&procedure).unwrap()).unwrap().mse;
        let reach = (14.0 * design.noise(procedure.blocks().evaluation)).min(design.model().largest_effect());
        for theta in sizes.iter().map(|size| size * size * reach).chain([0.5 * sizes[0], 0.5]) {
            prop_assert!(mse(constant(theta)) <= procedure.worst_mse() * (1.0 + 1e-5), "{theta}");
        }
        if design.model().bounds == Bounds::Paper {
            prop_assert!(mse(pattern(Layout::LeastFavourable)) >= 0.989 * procedure.worst_mse());
        }
    }
}

/// The least coverage over a search of populations, with its count of replicates and its place.
fn least_coverage(options: &Options, name: &str) -> (u64, u64, String) {
    const REPLICATES: u64 = 10_000;
    let mut least = (REPLICATES, REPLICATES, String::new());
    for d in [2, 3, 16, 256] {
        for n in [2, 3, 7, 40, 30 * d * d, 400 * d * d, 30_000 * d * d] {
            let procedure = fit(name, options.clone(), &design(n, d, 1.0));
            let mut layouts = vec![Layout::Ties, Layout::LeastFavourable, Layout::Constant(Size::Theta(0.5))];
            for sigmas in [0.4, 1.0, 2.0, 4.0].map(Size::Sigmas) {
                layouts.extend([Layout::Constant(sigmas), Layout::Sparse(sigmas, 0.5)]);
                layouts.extend([Side::Low, Side::High].map(|side| Layout::MomentMatched(sigmas, side, 4)));
            }
            let worst = procedure.least_favourable();
            let mixture = (0..d).map(|j| if j % 3 == 0 { 0.5 } else { worst }).collect();
            layouts.push(Layout::File(Arc::new(Strata::from_contrasts(mixture).unwrap())));
            let edges = [0.25, 0.75].map(|baseline| Pattern { layout: Layout::Ties, baseline: Some(baseline) });
            for pattern in layouts.into_iter().map(pattern).chain(edges) {
                let population = pattern.population(&procedure).unwrap();
                let truth = population.truth(&Model::default());
                let simulation = Simulation::new(&procedure, &population, Engine::Counts, 4).unwrap();
                let covered = simulation.estimates(0..REPLICATES).into_iter().filter(|estimate| estimate.covers(truth));
                least = least.min((covered.count() as u64, REPLICATES, format!("n = {n}, d = {d}, {pattern:?}")));
            }
        }
    }
    least
}

/// Under 4,000 cells, each with a false-alarm rate of 10⁻⁷. The plug-in's Wald interval is the planted fault.
#[test]
fn certified_covers_wherever_it_is_searched_and_wald_does_not() {
    let certified = Options { interval: Some(Interval::Certified), ..Options::default() };
    for (name, options) in [
        ("minimax", &certified),
        ("minimax", &for_length()),
        ("tapered", &certified),
        ("calibrated", &certified),
        ("plug-in", &certified),
    ] {
        let (covered, replicates, place) = least_coverage(options, name);
        assert!(clopper_pearson_upper(covered, replicates, 1e-7) >= 0.9, "{name}: {covered} at {place}");
    }
    let (covered, replicates, _) = least_coverage(&Options::default(), "plug-in");
    assert!(clopper_pearson_upper(covered, replicates, 1e-7) < 0.9);
}

#[test]
fn the_gain_over_the_plug_in_at_4096_strata() {
    let design = design(Design::people_for(16.0 * Rate::boundaries(4096.0).1, 1.0).unwrap(), 4096, 1.0);
    let risk = |name| tuned(name, &design).worst_mse();
    assert!(risk("plug-in") > 40.0 * risk("minimax") && risk("paper") > 120.0 * risk("minimax"));
    assert!(risk("plug-in") > 12.0 * risk("calibrated"));
    let plug_in = fit("plug-in", Options { interval: Some(Interval::Certified), ..Options::default() }, &design);
    assert!(3.0 * fit("minimax", for_length(), &design).radius() <= plug_in.radius());
}

#[test]
fn trivial_procedures_have_their_closed_forms() {
    let noise = 1.0 / (4.0 * 0.5f64.tanh().powi(2) * 1000.0);
    let cases = [
        ("no-data", Target::Welfare, Bounds::Paper, 1.0 / 16.0),
        ("no-data", Target::Welfare, Bounds::Any, 1.0 / 4.0),
        ("no-data", Target::PairedTv, Bounds::Paper, 1.0 / 64.0),
        ("no-data", Target::Ate, Bounds::Paper, 1.0 / 4.0),
        ("baseline-only", Target::Welfare, Bounds::Paper, 1.0 / 64.0 + noise),
        ("baseline-only", Target::Welfare, Bounds::Any, 1.0 / 16.0 + noise),
        ("mean", Target::Ate, Bounds::Paper, 4.0 * noise),
    ];
    for (name, target, bounds, risk) in cases {
        let procedure = tuned(name, &Design::new(1000, 8, 1.0, Model { target, bounds, ..Model::default() }).unwrap());
        assert_close(procedure.worst_mse(), risk, 1e-12);
        let worst = pattern(Layout::LeastFavourable).population(&procedure).unwrap();
        assert_close(procedure.predict(&worst).unwrap().mse, risk, 1e-12);
    }
}

#[test]
fn a_plan_is_enough_and_half_a_percent_fewer_is_not() {
    let cases = [
        (2, Precision::Rmse(0.2)),
        (256, Precision::Rmse(0.11)),
        (4096, Precision::Rmse(0.01)),
        (30, Precision::Length(0.1)),
    ];
    for (d, precision) in cases {
        let n = precision.plan(d, 0.7, Model::default()).unwrap().design().n();
        let meets = |n| {
            let procedure = Estimator::leading(Target::Welfare, precision.objective()).fit(&design(n, d, 0.7)).unwrap();
            match precision {
                Precision::Rmse(rmse) => procedure.worst_mse().sqrt() <= rmse,
                Precision::Length(length) => 2.0 * procedure.radius() <= length,
                Precision::Personalising { .. } => unreachable!("its power is simulated in `decisions`"),
            }
        };
        assert!(meets(n) && !meets(n - n.div_ceil(200)), "{d} {precision:?} {n}");
    }
    assert!(Precision::Rmse(1e-9).plan(1000, 1.0, Model::default()).unwrap_err().to_string().contains("2^53"));
}

#[test]
fn moment_matched_patterns_match_in_moments_and_differ_in_welfare() {
    let procedure = tuned("no-data", &design(2, 1 << 20, 1.0));
    let [low, high] = [Side::Low, Side::High]
        .map(|side| pattern(Layout::MomentMatched(Size::Theta(0.5), side, 8)).population(&procedure).unwrap());
    let moment =
        |population: &Population, power| population.contrasts().iter().map(|tau| (2.0 * tau).powi(power)).sum::<f64>();
    assert!((1..10).all(|power| (moment(&low, power) - moment(&high, power)).abs() < 10.0));
    let model = Model::default();
    assert_close(high.truth(&model) - low.truth(&model), 0.5 * 0.277_517_824_675 / 8.0, 1e-4);
}
