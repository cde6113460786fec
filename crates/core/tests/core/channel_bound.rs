//! The channel's bound against a slow version, every estimator, and a simulated Bayes risk.

use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use welfare_core::{
    Design, Engine, Estimator, Layout, LowerBound, Model, Options, Regime, Side, Simulation, Strata, Target, log_factor,
};

use crate::{design, fit, pattern, tuned};

/// `n`, `d` and the bound at `ε = 1`, from a NumPy version with Lawson's weights and a grid of tilts.
const SLOW: &[(u64, u64, f64)] = &[
    (108, 2, 1.2883e-02),
    (27090, 2, 1.9658e-04),
    (966, 16, 1.3647e-02),
    (15453, 16, 2.3178e-03),
    (3863131, 16, 1.0377e-05),
    (12868, 256, 1.4182e-02),
    (428945, 256, 3.7491e-03),
    (6863116, 256, 3.1431e-04),
    (1715778996, 256, 1.3192e-06),
    (4689785, 4096, 1.2941e-02),
    (156326176, 4096, 9.9358e-04),
    (2501218810, 4096, 1.0457e-04),
    (625304702466, 4096, 4.4100e-07),
    (1557830365, 65536, 3.8335e-03),
    (51927678845, 65536, 4.2715e-04),
    (830842861522, 65536, 5.2319e-05),
    (207710715380453, 65536, 2.2456e-07),
];

#[test]
fn it_is_as_sharp_as_the_slow_version() {
    let ratios: Vec<_> =
        SLOW.iter().map(|&(n, d, slow)| LowerBound::of_channel(&design(n, d, 1.0)).unwrap() / slow).collect();
    assert!(ratios.iter().all(|ratio| *ratio > 0.97), "{ratios:.3?}");
}

#[test]
fn minimax_lies_just_above_it() {
    let mut failures = Vec::new();
    for target in [Target::Welfare, Target::PairedTv] {
        for (d, epsilon) in
            [(2, 1.0), (16, 1.0), (16, 0.3), (40, 0.5), (256, 1.0), (5000, 0.1), (2_074_310, 1.0), (1 << 30, 1.0)]
        {
            let unit = (d as f64).powi(2) * log_factor(d as f64);
            for t in [100.0, 200.0]
                .into_iter()
                .chain([1e-7, 1e-4, 0.003, 0.03, 0.1, 0.3, 1.0, 3.0, 16.0, 4000.0].map(|scale| scale * unit))
            {
                let Ok(n @ 100..) = Design::people_for(t, epsilon) else { continue };
                let design = Design::new(n, d, epsilon, Model { target, ..Model::default() }).unwrap();
                let ratio = tuned("minimax", &design).worst_mse() / LowerBound::of_channel(&design).unwrap();
                let most = match design.rate().unwrap().regime {
                    Regime::Dense if d >= 256 => 1.25,
                    _ if d >= 16 && t >= 200.0 => 1.6,
                    _ => f64::INFINITY,
                };
                if !(1.0..=most).contains(&ratio) {
                    failures.push(format!("{target}, d = {d}, ε = {epsilon}, t = {t:.3e}: {ratio:.3}"));
                }
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn no_estimator_lies_below_it() {
    for design in [design(100, 2, 10.0), design(100, 50, 1.0), design(3000, 3, 4.0), design(30_000, 64, 1.0)] {
        let bound = LowerBound::of_channel(&design).unwrap();
        for procedure in Estimator::names().filter_map(|name| Estimator::named(name).ok()?.fit(&design).ok()) {
            assert!(procedure.worst_mse() >= bound, "{} at {design:?}", procedure.method());
        }
    }
}

/// Contrasts are drawn from the bound's own priors, sums from the exact engine, and the estimate is the posterior
/// mean. Five standard errors give a false alarm a chance under 10⁻⁶, and a bound a quarter too high must fail.
#[test]
fn it_is_near_a_simulated_bayes_risk() {
    const D: usize = 4;
    let design = Design::new(4000, D as u64, 1.0, Model { target: Target::PairedTv, ..Model::default() }).unwrap();
    let procedure = fit("plug-in", Options::default(), &design);
    let priors = [Side::Low, Side::High].map(|side| LowerBound::channel_prior(&design, side));
    let (mut generator, trials, sigma) = (Xoshiro256PlusPlus::seed_from_u64(1), 20_000, design.sigma());
    let mut squares = Vec::new();
    for trial in 0..trials {
        let prior = &priors[trial as usize % 2];
        let mut draw = |_| {
            let mut place = generator.random::<f64>();
            let atom = prior.iter().find(|atom| {
                place -= atom.1;
                place < 0.0
            });
            atom.unwrap_or(&prior[0]).0 * if generator.random() { 1.0 } else { -1.0 }
        };
        let strata = Strata::from_contrasts((0..D).map(&mut draw).collect()).unwrap();
        let population = pattern(Layout::File(Arc::new(strata))).population(&procedure).unwrap();
        let sums = Simulation::new(&procedure, &population, Engine::Counts, trial).unwrap().column_sums(0..1).remove(0);
        let [low, high] = priors.each_ref().map(|prior| {
            sums.evaluation.iter().fold((1.0, 0.0), |(likelihood, total), sum| {
                let x = sum / (design.n() as f64).sqrt();
                let density = |tau: f64| (-(tau / sigma).powi(2) / 2.0).exp() * (x * tau / sigma).cosh();
                let mean = |power| prior.iter().map(|(tau, mass)| mass * density(*tau) * tau.powi(power)).sum::<f64>();
                (likelihood * mean(0), total + mean(1) / mean(0))
            })
        });
        let estimate = (low.0 * low.1 + high.0 * high.1) / (low.0 + high.0) / (2.0 * D as f64);
        squares.push((estimate - population.truth(design.model())).powi(2));
    }
    let risk = squares.iter().sum::<f64>() / trials as f64;
    let se = (squares.iter().map(|square| (square - risk).powi(2)).sum::<f64>()).sqrt() / trials as f64;
    let bound = LowerBound::of_channel(&design).unwrap();
    assert!(bound <= risk + 5.0 * se && 1.25 * bound > risk + 5.0 * se, "{bound} against {risk} ± {se}");
}

#[test]
fn hardest_is_hard_for_minimax() {
    let design = design(2_500_000_000, 4096, 1.0);
    let procedure = tuned("minimax", &design);
    let [low, high] =
        [Side::Low, Side::High].map(|side| pattern(Layout::Hardest(side)).population(&procedure).unwrap());
    assert!(low.truth(design.model()) < high.truth(design.model()) && low.contrasts().len() == 4096);
    assert_eq!(
        low.contrasts(),
        pattern(Layout::Hardest(Side::Low)).population(&tuned("no-data", &design)).unwrap().contrasts()
    );
    let [low, high] = [low, high].map(|population| procedure.predict(&population).unwrap());
    assert!(
        low.bias > 0.0 && high.bias < 0.0 && low.mse.min(high.mse) > 0.7 * procedure.worst_mse(),
        "{low:?} {high:?}"
    );
}
