//! Bounds at any size, against a slow reference and against the exact figures at small sizes.

use std::assert_matches;

use welfare_core::{
    CandidateRate, LowerBound, PaperBranch, PathBounds, Pattern, RateVerdict, Regime, ResourcePath, log_factor,
};

use super::{assert_close, design, tuned};

/// `L`, the path, and both bounds over `ρ`, from an independent NumPy program that sums every term.
const REFERENCE: [[f64; 6]; 20] = [
    [15.0, 16.0, 2.0, 1.0, 0.18165, 0.0017331],
    [100.0, 16.0, 2.0, 1.0, 0.10196, 0.0017843],
    [10000.0, 16.0, 2.0, 1.0, 0.092026, 0.0017982],
    [1000000.0, 16.0, 2.0, 1.0, 0.091894, 0.001799],
    [15.0, 1.0, 2.0, 0.0, 0.032164, 0.0017216],
    [100.0, 1.0, 2.0, 0.0, 0.011688, 0.0011782],
    [10000.0, 1.0, 2.0, 0.0, 0.0060708, 0.0010347],
    [1000000.0, 1.0, 2.0, 0.0, 0.0053766, 0.0010297],
    [15.0, 1.0, 1.9, 0.0, 0.053492, 0.0016432],
    [100.0, 1.0, 1.9, 0.0, 0.0069221, 0.0011819],
    [10000.0, 1.0, 1.9, 0.0, 0.0073859, 0.0014812],
    [1000000.0, 1.0, 1.9, 0.0, 0.007519, 0.0015079],
    [15.0, 1.0, 1.75, 0.0, 0.09106, 0.0016303],
    [100.0, 1.0, 1.75, 0.0, 0.011333, 0.00153],
    [10000.0, 1.0, 1.75, 0.0, 0.015514, 0.0020944],
    [1000000.0, 1.0, 1.75, 0.0, 0.015623, 0.0021092],
    [15.0, 1.0, 1.0, 0.0, 0.015626, 0.01356],
    [100.0, 1.0, 1.0, 0.0, 0.015625, 0.013586],
    [10000.0, 1.0, 1.0, 0.0, 0.015625, 0.013586],
    [1000000.0, 1.0, 1.0, 0.0, 0.015625, 0.013586],
];

const REGIMES: [Regime; 3] = [Regime::Dense, Regime::Intermediate, Regime::Saturated];

fn path(scale: f64, d_power: f64, log_power: f64) -> ResourcePath {
    ResourcePath { scale, d_power, log_power, epsilon: 1.0 }
}

fn bounds_of(n: u64, d: u64, epsilon: f64) -> PathBounds {
    let path = ResourcePath { epsilon, ..path(n as f64 * epsilon * epsilon, 0.0, 0.0) };
    path.bounds_at(log_factor(d as f64)).unwrap()
}

#[test]
fn bounds_agree_with_the_reference() {
    for [log, scale, d_power, log_power, upper, lower] in REFERENCE {
        let ours = path(scale, d_power, log_power).bounds_at(log).unwrap();
        assert_close(ours.upper_over_rho(), upper, 0.03);
        if log < 100.0 {
            // Ours is sharper here: it has the priors' own spread, where the reference has the largest possible.
            assert!(ours.lower_over_rho() >= 0.97 * lower && ours.ln_lower < ours.ln_upper);
        } else {
            assert_close(ours.lower_over_rho(), lower, 0.03);
        }
    }
}

#[test]
fn bounds_enclose_the_exact_figures() {
    let mut outside = Vec::new();
    for (d, epsilon) in [(3, 1.0), (16, 1.0), (256, 0.3), (4096, 1.0), (65_536, 1.0)] {
        for scale in [0.001, 0.03, 1.0, 16.0, 4000.0] {
            let n = ((scale * (d * d) as f64 * log_factor(d as f64) / (epsilon * epsilon)) as u64).max(3);
            let (design, ours) = (design(n, d, epsilon), bounds_of(n, d, epsilon));
            let (rate, exact) = (design.rate().unwrap(), LowerBound::optimised(&design));
            assert_eq!(ours.regime, rate.regime);
            assert_close(ours.ln_rho.exp(), rate.rho, 1e-9);
            if n >= 100 {
                assert_close(ours.ln_lower.exp(), exact.risk, 0.03);
                assert_close(ours.ln_length_lower.exp(), exact.length, 0.03);
            }
            let worst = tuned("minimax", &design).worst_mse();
            // `worst_mse` is accurate to about 10⁻⁴.
            if worst < ours.ln_lower.exp() || worst > ours.ln_upper.exp() * 1.001 {
                outside.push((n, d, worst, ours));
            }
            assert!(ours.ln_length_lower < ours.ln_length_upper);
        }
    }
    assert!(outside.is_empty(), "{outside:?}");
}

#[test]
fn length_of_the_baseline_alone_is_twice_its_bias() {
    assert_close(path(1.0, 1.0, 0.0).bounds_at(100.0).unwrap().ln_length_upper.exp(), 0.25, 1e-9);
}

#[test]
fn algorithm_1_has_its_exact_bias_and_levels_off() {
    let procedure = tuned("paper", &design(30_000_000, 256, 1.0));
    let exact = procedure.predict(&Pattern::TIES.population(&procedure).unwrap()).unwrap().bias;
    assert_close(bounds_of(30_000_000, 256, 1.0).ln_paper_squared_bias.exp(), exact * exact, 1e-4);

    let far = path(16.0, 2.0, 1.0).bounds_at(1e6).unwrap();
    assert_matches!(far.paper_branch, PaperBranch::Hybrid { degree: 976, .. });
    // (8√L·σ / (π·L/1024))² over ρ, with σ² = 3d²/(δ²t).
    let limit = (8192.0 / std::f64::consts::PI / 0.5_f64.tanh()).powi(2) * 3.0;
    assert_close((far.ln_paper_squared_bias - far.ln_rho).exp(), limit, 0.005);
}

#[test]
fn rho_stands_and_its_spoiled_forms_do_not() {
    for regime in REGIMES {
        for (name, verdict) in
            [("rho", RateVerdict::Stands), ("rho,L=0.5", RateVerdict::Rejected), ("rho,L=-0.5", RateVerdict::Rejected)]
        {
            let rate: CandidateRate = name.parse().unwrap();
            for judgement in [rate.judge(regime), rate.judge_length(regime)] {
                assert_eq!(judgement.verdict, verdict, "{name} {regime} {judgement:?}");
            }
        }
    }
    let slightly: CandidateRate = "rho,L=0.075".parse().unwrap();
    assert_eq!(slightly.judge(Regime::Dense).verdict, RateVerdict::Undecided);
}

#[test]
fn rivals_are_rejected_wherever_they_differ_from_rho() {
    let dense: CandidateRate = "d=2, t=-1, L=-1".parse().unwrap();
    for rival in CandidateRate::default_rivals().into_iter().chain([dense.clone()]) {
        for regime in REGIMES {
            let is_right =
                (rival.name(), regime) == ("1", Regime::Saturated) || (&rival, regime) == (&dense, Regime::Dense);
            let expected = if is_right { RateVerdict::Stands } else { RateVerdict::Rejected };
            assert_eq!(rival.judge(regime).verdict, expected, "{rival} {regime}");
        }
    }
}

#[test]
fn bad_rates_and_paths_are_refused() {
    for text in ["", "d", "d=x", "d=nan", "d=1,d=2", "n=1", "rho=2", "d=1e9", "d=1,"] {
        assert!(text.parse::<CandidateRate>().is_err(), "{text}");
    }
    let good = path(1.0, 2.0, 0.0);
    assert!([1.0, 2e6, f64::NAN].iter().all(|log| good.bounds_at(*log).is_err()));
    for bad in
        [path(0.0, 2.0, 0.0), path(1.0, -1.0, 0.0), path(1.0, 2.0, f64::NAN), ResourcePath { epsilon: 2.0, ..good }]
    {
        assert!(bad.bounds_at(10.0).is_err(), "{bad:?}");
    }
}
