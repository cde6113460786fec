//! Whole trials, from a file through reports to intervals, against the truth and the predicted risk.
//!
//! Each scenario has 500 seeded trials. Coverage must reach 450, which a certified interval misses
//! with a chance below 10⁻⁹, as it covers over 99% of the time here. The MSE may stray from its two
//! bounds by 5 standard errors, a false alarm with a chance of about 10⁻⁵.

use std::fs::File;
use std::sync::Arc;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use welfare_core::{Layout, Pattern, Strata, Stratum};

use super::*;

const TRIALS: usize = 500;
const PEOPLE: usize = 6000;

struct Scenario {
    /// The weight, and the control and the treated mean, of each stratum.
    strata: &'static [[f64; 3]],
    channel: &'static str,
    groups: u64,
    /// The chance of treatment that the protocol states, and the true one.
    chances: [f64; 2],
    /// A chance for each stratum, both stated and true, in the place of those.
    by_level: Option<&'static [f64]>,
    is_score: bool,
    is_sorted: bool,
}

const PLAIN: Scenario = Scenario {
    strata: &[[1.0, 0.1, 0.9], [1.0, 0.8, 0.2], [1.0, 0.2, 0.8]],
    channel: "hadamard",
    groups: 1,
    chances: [0.5, 0.5],
    by_level: None,
    is_score: false,
    is_sorted: false,
};

struct Verdict {
    /// Of the welfare's interval and the gain's.
    covered: [usize; 2],
    /// How far the raw MSE lies outside its bounds, in standard errors.
    stray: f64,
    gain_in_radii: f64,
}

impl Scenario {
    fn protocol(&self) -> String {
        let outcome = if self.is_score { "range = [10, 30]" } else { "success = 1\nfailure = 0" };
        let [for_all, by_level] = match self.by_level {
            None => [format!("treatment-probability = {}", self.chances[0]), String::new()],
            Some(chances) => [String::new(), format!(", treatment-probability = {chances:?}")],
        };
        format!(
            "epsilon = 3\nexpected-participants = {PEOPLE}\n{for_all}\nchannel = '{}'\ngroups = {}\n\
             treatment = {{ column = 'a', treated = 1, control = 0 }}\nstratum = {{ column = 's', levels = {:?}{by_level} }}\n[outcome]\ncolumn = 'y'\n{outcome}",
            self.channel,
            self.groups,
            (0..self.strata.len()).collect::<Vec<_>>()
        )
    }

    fn trial_file(&self, generator: &mut Xoshiro256PlusPlus) -> String {
        let total: f64 = self.strata.iter().map(|stratum| stratum[0]).sum();
        let person = |_| {
            let mut place = generator.random::<f64>() * total;
            let stratum = self
                .strata
                .iter()
                .take_while(|stratum| {
                    place -= stratum[0];
                    place >= 0.0
                })
                .count();
            let arm =
                usize::from(generator.random_bool(self.by_level.map_or(self.chances[1], |chances| chances[stratum])));
            let mut successes =
                |tries| (0..tries).filter(|_| generator.random_bool(self.strata[stratum][1 + arm])).count();
            format!("{},{arm},{stratum}\n", if self.is_score { 10 + 5 * successes(4) } else { successes(1) })
        };
        let mut lines: Vec<_> = (0..PEOPLE).map(person).collect();
        if self.is_sorted {
            lines.sort();
        }
        format!("y,a,s\n{}", lines.concat())
    }

    fn run(&self, estimator: &str) -> Verdict {
        let folder = tempfile::tempdir().unwrap();
        let [protocol, data, reports] =
            ["protocol.toml", "trial.csv", "reports.csv"].map(|name| folder.path().join(name));
        std::fs::write(&protocol, self.protocol()).unwrap();
        let protocol = Protocol::open(&protocol).unwrap();
        let estimator =
            welfare_core::Estimator::named(estimator).unwrap().with_interval(welfare_core::Interval::Certified);
        let mean = |value: fn(&[f64; 3]) -> f64| {
            self.strata.iter().map(|s| s[0] * value(s)).sum::<f64>() / self.strata.iter().map(|s| s[0]).sum::<f64>()
        };
        let (welfare, gain) = (mean(|s| s[1].max(s[2])), mean(|s| (s[1] - s[2]).abs() / 2.0));
        let (mut generator, chance) = (Xoshiro256PlusPlus::seed_from_u64(1), protocol.baseline_chance().unwrap());
        let (mut covered, mut mse) = ([0, 0], 0.0);
        for _ in 0..TRIALS {
            std::fs::write(&data, self.trial_file(&mut generator)).unwrap();
            let writer = ReportWriter::new(File::create(&reports).unwrap(), &reports, &protocol).unwrap();
            let output = (writer, Shuffle::new(Place::Memory, Report::width(&protocol)));
            write_reports(&protocol, chance, (&(&data).into(), Balance::Waived), output, &mut generator).unwrap();
            let analysis = crate::estimate(&protocol, &[(&reports).into()], &estimator, 0.9).unwrap();
            covered[0] += usize::from(analysis.welfare.clipped.covers(welfare));
            covered[1] += usize::from(analysis.gain.clipped.covers(gain));
            mse += (analysis.welfare.raw.value - welfare).powi(2) / TRIALS as f64;
        }
        let procedure = estimator.fit_to_counts(protocol.design(), (chance * PEOPLE as f64) as u64).unwrap();
        let strata =
            self.strata.iter().map(|&[weight, control, treated]| Stratum { weight, control, treated }).collect();
        let pattern = Pattern { layout: Layout::File(Arc::new(Strata::from_arms(strata).unwrap())), baseline: None };
        let predicted = procedure.predict(&pattern.population(&procedure).unwrap()).unwrap();
        let stray = (predicted.least_mse - mse).max(mse - predicted.mse)
            / (predicted.squared_error_sd / (TRIALS as f64).sqrt());
        Verdict { covered, stray, gain_in_radii: gain / procedure.radius() }
    }

    #[track_caller]
    fn assert_honest(&self, estimator: &str) -> Verdict {
        let verdict = self.run(estimator);
        assert!(verdict.covered.iter().all(|covered| *covered >= 450), "{:?}", verdict.covered);
        assert!(verdict.stray < 5.0, "{}", verdict.stray);
        verdict
    }
}

#[test]
fn a_gain_of_over_three_radii_in_a_file_sorted_by_outcome() {
    assert!(Scenario { is_sorted: true, ..PLAIN }.assert_honest("minimax").gain_in_radii > 3.0);
}

#[test]
fn unequal_and_empty_strata_with_means_near_0_and_1() {
    let strata = &[[90.0, 0.99, 0.6], [0.0, 0.5, 0.5], [9.0, 0.01, 0.01], [1.0, 0.0, 1.0], [0.0, 0.2, 0.9]];
    Scenario { strata, channel: "signs", ..PLAIN }.assert_honest("minimax");
}

#[test]
fn a_bounded_score_with_a_treatment_probability_of_a_fifth() {
    Scenario { chances: [0.2, 0.2], is_score: true, ..PLAIN }.assert_honest("minimax");
}

#[test]
fn a_chance_of_treatment_for_each_level() {
    let strata = &[[2.0, 0.9, 0.9], [1.0, 0.9, 0.5], [1.0, 0.7, 0.95]];
    Scenario { strata, by_level: Some(&[0.2, 0.75, 0.5]), ..PLAIN }.assert_honest("minimax");
}

#[test]
fn groups_of_unequal_sizes_with_a_chance_for_each_level() {
    let strata = &[[90.0, 0.9, 0.4], [0.0, 0.5, 0.5], [9.0, 0.01, 0.01], [1.0, 0.0, 1.0], [20.0, 0.2, 0.9]];
    for (channel, groups) in [("hadamard", 2), ("signs", 3)] {
        let by_level = Some(&[0.4, 0.5, 0.7, 0.5, 0.3][..]);
        // Each trial is fitted afresh, and with groups `minimax` would take minutes. Its coverage has tests in the core.
        Scenario { strata, channel, groups, by_level, ..PLAIN }.assert_honest("plug-in");
    }
}

#[test]
fn an_estimator_that_splits_the_vector_block() {
    Scenario { is_sorted: true, ..PLAIN }.assert_honest("cross-fit");
}

#[test]
fn a_protocol_that_misstates_the_chance_of_treatment_is_caught() {
    let verdict = Scenario { strata: &[[1.0, 0.9, 0.9], [1.0, 0.9, 0.9]], chances: [0.5, 0.2], ..PLAIN }.run("minimax");
    assert!(verdict.covered[0] < 450 && verdict.covered[1] < 450 && verdict.stray > 5.0);
}
