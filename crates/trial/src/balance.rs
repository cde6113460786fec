//! Whether the arms of a trial file are as the protocol's chances of treatment would make them.
//!
//! Messages are weighted by those chances, so a wrong one turns a good outcome in both arms into
//! an effect. Four tests share the false-alarm rate equally: of the whole file, of each level, of
//! each stratum, and of all strata together. The first three are exact binomial tails, with
//! Bonferroni's correction. Where chances differ within a level, the binomial of their mean has
//! the heavier tails (Hoeffding, 1956). Blocked randomisation only makes an alarm rarer.

use std::collections::BTreeMap;
use std::fmt;

use welfare_core::binomial_cdf;

use crate::protocol::Protocol;

/// The most chance that a file which was randomised as its protocol says is called unbalanced.
pub const IMBALANCE_FALSE_ALARM_RATE: f64 = 1e-6;
const EACH_TEST: f64 = IMBALANCE_FALSE_ALARM_RATE / 4.0;

/// The alternatives of the joint test: a share of the strata have their log odds of treatment
/// moved up or down by one amount. The amounts run from one that only large strata show, to certainty.
const SHIFTS: [f64; 9] = [0.03125, 0.0625, 0.125, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0];
const SHARES: [f64; 2] = [1.0, 0.1];

/// The people in a stratum's control arm, and in its treated arm.
pub(crate) type Arms = [u64; 2];

/// Some people, those of them who were treated, and the number that the protocol expects.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(crate) struct Total {
    pub(crate) people: u64,
    treated: u64,
    expected: f64,
}

impl Total {
    fn add(&mut self, other: Self) {
        self.people += other.people;
        self.treated += other.treated;
        self.expected += other.expected;
    }

    fn chance(self) -> f64 {
        self.expected / self.people as f64
    }

    /// The distance of the number treated from what is expected, in standard deviations.
    fn distance(self) -> f64 {
        (self.treated as f64 - self.expected).abs() / (self.expected * (1.0 - self.chance())).sqrt()
    }

    /// Whether a two-sided test at this level rejects. Nothing within one standard deviation can.
    fn is_rejected(self, level: f64) -> bool {
        let (people, treated, chance) = (self.people, self.treated, self.chance());
        let smaller_tail =
            || binomial_cdf(treated, people, chance).min(binomial_cdf(people - treated, people, 1.0 - chance));
        people > 0 && self.distance() > 1.0 && smaller_tail() <= level / 2.0
    }
}

/// A part of a trial file in which the share who were treated contradicts the protocol.
#[derive(Debug, Clone, PartialEq)]
pub struct Imbalance {
    /// The part, in words.
    pub part: String,
    total: Total,
}

impl fmt::Display for Imbalance {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Total { people, treated, .. } = self.total;
        let (share, chance) = (treated as f64 / people as f64, self.total.chance());
        write!(formatter, "{}: {treated} of {people} were treated ({share:.3}, against {chance:.3})", self.part)
    }
}

/// Each stratum that has people, by its number.
fn strata(protocol: &Protocol, arms: &[Arms]) -> impl Iterator<Item = (usize, Total)> + Clone {
    arms.iter().enumerate().filter(|(_, arms)| **arms != [0, 0]).map(|(stratum, [control, treated])| {
        let (people, chance) = (control + treated, protocol.allocation().chance(stratum as u32));
        (stratum, Total { people, treated: *treated, expected: people as f64 * chance })
    })
}

/// For each column that makes strata, the total of each of its levels.
pub(crate) fn level_totals(protocol: &Protocol, arms: &[Arms]) -> Vec<Vec<Total>> {
    let mut totals: Vec<_> =
        protocol.strata_columns().iter().map(|column| vec![Total::default(); column.levels]).collect();
    for (mut stratum, total) in strata(protocol, arms) {
        for levels in totals.iter_mut().rev() {
            let count = levels.len();
            levels[stratum % count].add(total);
            stratum /= count;
        }
    }
    totals
}

/// Whether the strata together are too uneven, though each may be too small to show it.
///
/// An alternative's likelihood ratio has mean 1 under the protocol, so by Markov's inequality it
/// reaches `1/α` with a chance of at most `α`.
fn are_jointly_uneven(strata: impl Iterator<Item = Total>) -> bool {
    let mut alike = BTreeMap::new();
    for total in strata {
        *alike.entry((total.people, total.treated, total.chance().to_bits())).or_insert(0.0) += 1.0;
    }
    let ln_ratio = |shift: f64, share: f64| {
        let of_stratum = |&(people, treated, chance): &(u64, u64, u64)| {
            let tilted =
                |shift: f64| shift * treated as f64 - people as f64 * (f64::from_bits(chance) * shift.exp_m1()).ln_1p();
            let terms = [(1.0 - share).ln(), (share / 2.0).ln() + tilted(shift), (share / 2.0).ln() + tilted(-shift)];
            let largest = terms.into_iter().fold(f64::NEG_INFINITY, f64::max);
            largest + terms.iter().map(|term| (term - largest).exp()).sum::<f64>().ln()
        };
        alike.iter().map(|(stratum, count)| count * of_stratum(stratum)).sum::<f64>()
    };
    let threshold = ((SHIFTS.len() * SHARES.len()) as f64 / EACH_TEST).ln();
    SHIFTS.into_iter().any(|shift| SHARES.into_iter().any(|share| ln_ratio(shift, share) >= threshold))
}

/// The parts that contradict the protocol: strata first, then levels, then the whole file.
pub(crate) fn imbalances(protocol: &Protocol, arms: &[Arms]) -> Vec<Imbalance> {
    let (strata, mut found, mut whole) = (strata(protocol, arms), Vec::new(), Total::default());
    let name = |stratum: usize| format!("stratum {stratum} ({})", protocol.describe(stratum));
    let level = EACH_TEST / strata.clone().count() as f64;
    for (stratum, total) in strata.clone() {
        whole.add(total);
        if total.is_rejected(level) {
            found.push(Imbalance { part: name(stratum), total });
        }
    }
    // With one column, the levels are the strata.
    if let columns @ [_, _, ..] = protocol.strata_columns() {
        let level = EACH_TEST / columns.iter().map(|column| column.levels as f64).sum::<f64>();
        for (column, totals) in columns.iter().zip(level_totals(protocol, arms)) {
            let rejected = totals.into_iter().enumerate().filter(|(_, total)| total.is_rejected(level));
            found.extend(rejected.map(|(number, total)| Imbalance { part: column.describe(number), total }));
        }
    }
    if whole.is_rejected(EACH_TEST) {
        found.push(Imbalance { part: "the whole file".into(), total: whole });
    }
    if found.is_empty()
        && are_jointly_uneven(strata.clone().map(|(_, total)| total))
        && let Some((stratum, total)) = strata.max_by(|a, b| a.1.distance().total_cmp(&b.1.distance()))
    {
        found.push(Imbalance { part: format!("many strata together, and most of all {}", name(stratum)), total });
    }
    found
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn protocol(strata: &str) -> Protocol {
        let text = format!(
            "epsilon = 1\nexpected-participants = 1000\ntreatment = {{ column = 'a', treated = 1, control = 0 }}\n\
             outcome = {{ column = 'y', range = [0, 1] }}\nstratum = {strata}"
        );
        Protocol::parse("p.toml".as_ref(), &text).unwrap()
    }

    fn draw(strata: usize, people: usize, chance: impl Fn(usize) -> f64, seed: u64) -> Vec<Arms> {
        let mut generator = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
        let arms = |stratum| {
            let treated = (0..people).filter(|_| generator.random_bool(chance(stratum))).count();
            [(people - treated) as u64, treated as u64]
        };
        (0..strata).map(arms).collect()
    }

    #[test]
    fn the_false_alarm_rate_of_two_strata_is_below_the_stated_one_by_enumeration() {
        let protocol = protocol("{ column = 's', levels = [0, 1], treatment-probability = [0.2, 0.5] }");
        let mass = |k: u64, chance: f64| {
            (0..k).fold((1.0 - chance).powi(150), |mass, j| {
                mass * (150 - j) as f64 / (j + 1) as f64 * chance / (1.0 - chance)
            })
        };
        let mut rate = 0.0;
        for (first, second) in (0..=150).flat_map(|first| (0..=150).map(move |second| (first, second))) {
            if !imbalances(&protocol, &[[150 - first, first], [150 - second, second]]).is_empty() {
                rate += mass(first, 0.2) * mass(second, 0.5);
            }
        }
        assert!((1e-7..IMBALANCE_FALSE_ALARM_RATE).contains(&rate), "{rate}");
    }

    /// The 200 sound files raise a false alarm with a chance below 2·10⁻⁴.
    #[test]
    fn small_strata_that_lean_both_ways_are_caught_together_or_by_their_level() {
        let levels = format!("{:?}", (0..30).collect::<Vec<_>>());
        let protocol =
            protocol(&format!("[{{ column = 's', levels = {levels} }}, {{ column = 't', levels = {levels} }}]"));
        assert!((0..200).all(|seed| imbalances(&protocol, &draw(900, 6, |_| 0.5, seed)).is_empty()));

        let chequered = draw(900, 6, |stratum| if (stratum + stratum / 30) % 2 == 0 { 0.3 } else { 0.7 }, 1);
        assert!(imbalances(&protocol, &chequered)[0].part.starts_with("many strata together"));
        let one_level = draw(900, 6, |stratum| if stratum % 30 == 7 { 0.15 } else { 0.5 }, 1);
        assert_eq!(imbalances(&protocol, &one_level)[0].part, "t = 7");
    }
}
