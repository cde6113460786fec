//! Exact binomial draws for large means, by rejection from a rounded, skewed normal.
//!
//! With `p ≤ 1/2`, `s² = np(1 − p)` and `z` standard normal, the proposal is the whole number
//! nearest to `np + s·z + (1 − 2p)(z² − 1)/6`. Call its mass `q(k)`, and the binomial's `f(k)`. The
//! next term of the Cornish–Fisher expansion gives, with `w = p(1 − p)`,
//!
//! ```text
//! f/q = 1 + (−(1 + 2w)·z⁴ + (1 + 20w)·z² + 2 − 14w) / 72s² + O(1/s³)
//! ```
//!
//! which is at most `1 + 1/16s²`. So `k` is accepted with probability `f(k) / (q(k)·(1 + HAT/s²))`,
//! and the result has the mass `f` exactly. A uniform below `1 − (FLOOR + QUARTIC·z⁴)/s²` accepts
//! without that ratio, which leaves it to about one draw in `5s²`. The tests below check both
//! inequalities at every `k`, on a grid of `(n, p)` and against 60-digit values up to `n = 2⁵³`.

use rand::Rng;

use crate::numeric::binomial::ln_mass;
use crate::numeric::normal::upper_tail;
use crate::numeric::square;
use crate::simd::math::{normal_pairs, uniform};

/// The least mean for which the constants below hold.
pub(super) const LEAST_MEAN: f64 = 16.0;
/// The bound on `s²·(f/q − 1)`: the expansion's 1/16, and room for its later terms.
const HAT: f64 = 0.07;
/// `FLOOR + QUARTIC·z⁴` bounds `s²` times the chance of rejection. By the expansion, that is
/// at most its value at `p = 1/2` without the term in `z²`: `HAT + (1.5z⁴ + 1.5)/72`, or `0.091 + 0.021z⁴`.
/// The rest is room for the later terms.
const FLOOR: f64 = 0.12;
const QUARTIC: f64 = 0.03;

/// The proposal for `Binomial(n, p)`, where `p ≤ 1/2` and `np ≥ LEAST_MEAN`.
#[derive(Clone, Copy)]
pub(super) struct Proposal {
    trials: f64,
    mean: f64,
    variance: f64,
    sd: f64,
    /// `(1 − 2p)/6`, the coefficient of `z² − 1`. It is never negative.
    skew: f64,
}

impl Proposal {
    #[inline(always)]
    pub(super) fn new(trials: f64, chance: f64) -> Self {
        let mean = trials * chance;
        let variance = mean * (1.0 - chance);
        Self { trials, mean, variance, sd: variance.sqrt(), skew: (1.0 - 2.0 * chance) * (1.0 / 6.0) }
    }

    /// The count proposed by `z`. It is rounded as an offset from a whole number, because the sum
    /// with a mean near `2⁵²` would have no fraction left to round.
    #[inline(always)]
    pub(super) fn count(&self, z: f64) -> f64 {
        let whole = self.mean.floor();
        let offset = (self.mean - whole + 0.5) + self.sd * z;
        // Adding a zero skew changes nothing, but the compiler may only drop it if told so.
        let skewed = if self.skew == 0.0 { offset } else { offset + self.skew * (z * z - 1.0) };
        whole + skewed.floor()
    }

    /// At least 0 if a uniform of `v` or more accepts the proposal of `z`, whatever the exact ratio is.
    #[inline(always)]
    pub(super) fn margin(&self, z: f64, v: f64) -> f64 {
        (v * self.variance - FLOOR) - QUARTIC * square(z * z)
    }

    fn surely_accepts(&self, z: f64, v: f64) -> bool {
        self.margin(z, v) >= 0.0
    }

    /// The `z` that proposes `mean + excess` before rounding.
    fn z_at(&self, excess: f64) -> f64 {
        let shifted = excess + self.skew;
        2.0 * shifted / (self.sd + (self.variance + 4.0 * self.skew * shifted).sqrt())
    }

    /// `f(k) / q(k)`.
    fn mass_ratio(&self, k: f64) -> f64 {
        let (low, high) = (self.z_at(k - self.mean - 0.5), self.z_at(k - self.mean + 0.5));
        let proposed =
            if low > 0.0 { upper_tail(low) - upper_tail(high) } else { upper_tail(-high) - upper_tail(-low) };
        libm::exp(ln_mass(k, self.trials, self.mean)) / proposed
    }

    fn accepts(&self, z: f64, v: f64) -> bool {
        let k = self.count(z);
        // Past its turning point the quadratic comes back over counts that `q` does not credit to it.
        let rising = self.sd + 2.0 * self.skew * z > 0.0;
        rising && (0.0..=self.trials).contains(&k) && (1.0 - v) * (1.0 + HAT / self.variance) <= self.mass_ratio(k)
    }

    /// Finishes a draw whose first `z` and `v` were not surely accepted.
    #[cold]
    pub(super) fn settle(&self, mut z: f64, mut v: f64, generator: &mut impl Rng) -> f64 {
        while !(self.surely_accepts(z, v) || self.accepts(z, v)) {
            z = normal_pairs([&[generator.next_u64()], &[generator.next_u64()]])[0][0];
            v = uniform(generator.next_u64());
        }
        self.count(z)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Checks the hat and the squeeze for a count whose `s²·(f/q − 1)` is `scaled`.
    fn check(proposal: &Proposal, k: f64, scaled: f64) {
        let (n, mean, variance) = (proposal.trials, proposal.mean, proposal.variance);
        assert!(scaled <= HAT, "hat: n {n}, mean {mean}, k {k}: {scaled}");
        let (low, high) = (proposal.z_at(k - mean - 0.5), proposal.z_at(k - mean + 0.5));
        let nearest = 0f64.clamp(low, high);
        let rejected = (HAT - scaled) / (1.0 + HAT / variance);
        let allowed = FLOOR + QUARTIC * nearest.powi(4);
        assert!(rejected <= allowed, "squeeze: n {n}, mean {mean}, k {k}: {rejected} > {allowed}");
    }

    #[test]
    fn hat_and_squeeze_hold_at_every_count() {
        let fine = (0..400).map(|step| LEAST_MEAN + f64::from(step) * 0.06);
        for mean in fine.chain((0..60).map(|step| 40.0 * 1.17f64.powi(step))) {
            for chance in [0.5, 0.49, 0.46, 0.42, 0.37, 0.3, 0.25, 0.2, 0.15, 0.1, 0.05, 0.01, 1e-4, 1e-9] {
                let trials = (mean / chance).ceil();
                for proposal in [Proposal::new(trials, chance), Proposal::new(trials, mean / trials)] {
                    let reach = 14.0 * mean.sqrt();
                    for k in (mean - reach).max(0.0) as u64..=(mean + reach).min(trials) as u64 {
                        let k = k as f64;
                        check(&proposal, k, proposal.variance * (proposal.mass_ratio(k) - 1.0));
                    }
                    for outside in [-0.5, trials + 0.5] {
                        assert!(!proposal.surely_accepts(proposal.z_at(outside - proposal.mean), 1.0));
                    }
                }
            }
        }
    }

    #[test]
    fn ratio_matches_sixty_digit_values() {
        let rows: Vec<[f64; 5]> = serde_json::from_str(include_str!("../../tests/data/acceptance.json")).unwrap();
        assert!(rows.len() > 100);
        for [trials, chance, k, ln_f, scaled] in rows {
            let proposal = Proposal::new(trials, chance);
            check(&proposal, k, scaled);
            assert!((ln_mass(k, trials, proposal.mean) - ln_f).abs() < 1e-12, "{trials} {chance} {k}");
            // The difference of two normal tails loses a factor `s`, in one draw out of `5s²`.
            let error = proposal.mass_ratio(k) - 1.0 - scaled / proposal.variance;
            assert!(error.abs() < 1e-12 + 2e-14 * proposal.variance.sqrt(), "{trials} {chance} {k}: {error}");
            for offset in [-0.499, 0.499] {
                assert_eq!(proposal.count(proposal.z_at(k - proposal.mean + offset)), k);
            }
        }
    }
}
