//! Goodness of fit of the batch sampler, against masses from the ratio of successive terms.
//!
//! Each bin's count is tested with an exact binomial tail. All bins of all cases together raise a
//! false alarm with probability below 10⁻³.

use super::super::stream::{Key, Stream};
use super::{draw, draw_alike};
use crate::numeric::binomial::binomial_cdf;
use crate::numeric::normal::upper_tail;

const DRAWS: usize = 1 << 21;
/// For each side of each bin: under 300 cases, with under 50 bins each.
const ALARM: f64 = 1e-3 / (2.0 * 300.0 * 50.0);

/// Rising cut points out to 5.5 standard deviations, and the chance of at most each one.
fn distribution(n: f64, p: f64) -> Vec<(f64, f64)> {
    let (mean, sd) = (n * p, (n * p * (1.0 - p)).sqrt());
    let mut cuts: Vec<f64> = (-22..=22).map(|step| (mean + f64::from(step) / 4.0 * sd.max(1.0)).floor()).collect();
    cuts.retain(|cut| (0.0..n).contains(cut));
    cuts.dedup();
    if sd > 1e5 {
        // The first Edgeworth term leaves an error of order 1/sd², which 2²¹ draws cannot see.
        let below = |z: f64| {
            upper_tail(-z)
                - (1.0 - 2.0 * p) / (6.0 * sd) * (z * z - 1.0) * (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt()
        };
        return cuts.into_iter().map(|cut| (cut, below((cut - mean + 0.5) / sd))).collect();
    }
    let first = (mean - 9.0 * sd - 30.0).max(0.0).floor();
    let (mut k, mut mass, mut total, mut sums) = (first, 1e-200, 0.0, Vec::new());
    while k <= (mean + 9.0 * sd + 30.0).min(n) {
        total += mass;
        sums.push(total);
        mass *= (n - k) / (k + 1.0) * p / (1.0 - p);
        k += 1.0;
        if k > n {
            break;
        }
    }
    cuts.into_iter().map(|cut| (cut, sums[(cut - first) as usize] / total)).collect()
}

fn fits(draws: &[f64], n: f64, p: f64) -> bool {
    let mut cuts = distribution(n, p);
    cuts.push((n, 1.0));
    let mut counts = vec![0; cuts.len()];
    for k in draws {
        assert!(k.fract() == 0.0 && (0.0..=n).contains(k), "{k} of {n}");
        counts[cuts.partition_point(|cut| cut.0 < *k)] += 1;
    }
    let total = draws.len() as u64;
    let plausible = |count: u64, chance: f64| {
        binomial_cdf(count, total, chance) > ALARM && binomial_cdf(total - count, total, 1.0 - chance) > ALARM
    };
    // Bins find errors of shape, and the parity finds a wrong rounding where bins are wide.
    let odd = draws.iter().filter(|k| *k % 2.0 == 1.0).count() as u64;
    let chances = cuts.iter().scan(0.0, |before, cut| Some(cut.1 - std::mem::replace(before, cut.1)));
    counts.into_iter().zip(chances).all(|(count, chance)| plausible(count, chance.max(1e-15)))
        && (n * p * (1.0 - p) < 10.0 || plausible(odd, 0.5))
}

fn sample(cases: &[(f64, f64)], seed: u64) -> Vec<f64> {
    let (trials, chances): (Vec<f64>, Vec<f64>) = cases.iter().copied().cycle().take(DRAWS).unzip();
    let mut out = vec![0.0; DRAWS];
    draw(&mut Stream::new(Key::new(&[seed])), &trials, Some(&chances), &mut out);
    out
}

#[test]
fn fits_from_one_trial_to_two_to_the_53() {
    let sizes = [1.0, 2.0, 7.0, 31.0, 64.0, 65.0, 320.0, 321.0, 5000.0, 1e6 + 1.0, 2f64.powi(40), 1e15, 2f64.powi(53)];
    let mut seed = 0;
    for n in sizes {
        let small = [1e-9, 1e-3, 0.7, 15.9, 27.9, 28.1, 300.0].map(|mean| mean / n);
        for p in small.into_iter().filter(|p| *p < 1.0).chain([0.5, 0.31, 0.98]) {
            seed += 1;
            let mut draws = sample(&[(n, p)], seed);
            assert!(fits(&draws, n, p), "n = {n}, p = {p}");
            draw_alike(&mut Stream::new(Key::new(&[seed, 1])), n, p, &mut draws[1..], |count| count);
            assert!(fits(&draws, n, p), "alike: n = {n}, p = {p}");
        }
    }
}

#[test]
fn fits_when_neighbours_need_different_methods() {
    let cases = [(3.0, 0.5), (1e9, 0.4), (32.0, 0.5), (1e12, 1.6e-11), (40.0, 0.9), (900.0, 0.5), (100.0, 0.159)];
    let draws = sample(&cases, 1000);
    for (index, (n, p)) in cases.into_iter().enumerate() {
        let own: Vec<f64> = draws.iter().copied().skip(index).step_by(cases.len()).collect();
        assert!(fits(&own, n, p), "n = {n}, p = {p}");
    }
    let certain = sample(&[(5.0, 0.0), (1e15, 1.0), (0.0, 0.3), (0.0, 0.5)], 1001);
    assert!(certain.chunks(4).all(|draws| draws == [0.0, 1e15, 0.0, 0.0]));
}

#[test]
fn planted_faults_do_not_fit() {
    let altered = |n: f64, p: f64, fault: &dyn Fn(f64) -> f64| {
        !fits(&sample(&[(n, p)], 1002).into_iter().map(fault).collect::<Vec<_>>(), n, p)
    };
    assert!(altered(1e6, 0.5, &|k| k.min(502_000.0)), "a tail cut at 4 standard deviations");
    assert!(altered(1000.0, 0.03, &|k| (60.0 - k).max(0.0)), "the wrong skew");
    assert!(altered(2f64.powi(53), 0.5, &|k| k - k % 2.0), "a lost last bit");
    assert!(!fits(&sample(&[(1e15, 1.01e-15)], 1003), 1e15, 1e-15), "a mean 1% too large");
}
