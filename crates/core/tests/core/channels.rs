//! Privacy, from the probabilities that the randomizer really uses and from its samples.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use welfare_core::*;

use crate::script::Script;

const D: u32 = 3;

/// A message of one of the three kinds, as a number.
fn send(kind: usize, channel: &Channel, record: &Record, generator: &mut impl rand::Rng) -> u32 {
    match kind {
        0 => u32::from(channel.baseline(record, generator)),
        1 => {
            let mut message = Vec::new();
            channel.signs(record, generator, &mut message);
            u32::from(message[0])
        }
        _ => {
            let message = channel.hadamard(record, generator);
            2 * message.row + u32::from(message.plus)
        }
    }
}

/// The number of the 2⁶⁴ · 256 equally likely inputs that give each message.
fn law(kind: usize, channel: &Channel, record: &Record) -> BTreeMap<u32, u128> {
    let mut counts = BTreeMap::new();
    for public in 0..256 {
        let message = |private| send(kind, channel, record, &mut Script { private, public, uses: 0 });
        // The message changes at most once as the private word rises.
        let (mut low, mut high) = (0, u64::MAX);
        while high - low > 1 {
            let middle = low + (high - low) / 2;
            if message(middle) == message(0) { low = middle } else { high = middle }
        }
        *counts.entry(message(0)).or_default() += u128::from(high);
        *counts.entry(message(u64::MAX)).or_default() += (1 << 64) - u128::from(high);
    }
    counts
}

fn records(outcomes: &[f64]) -> Vec<Record> {
    let arms = (0..D).flat_map(|stratum| [false, true].map(|treated| (stratum, treated)));
    arms.flat_map(|(stratum, treated)| outcomes.iter().map(move |&outcome| Record { stratum, treated, outcome }))
        .collect()
}

#[test]
fn largest_likelihood_ratio_is_e_to_the_epsilon_and_never_more() {
    for (epsilon, chance) in [(1e-6, 0.5), (0.1, 0.5), (1.0, 0.5), (2.0, 0.2), (10.0, 0.9)] {
        let channel = Channel::new(D.into(), epsilon, chance).unwrap();
        let mut everyone = records(&[0.0, 0.3, 1.0, -7.0, f64::NAN, f64::INFINITY]);
        everyone.push(Record { stratum: 99, treated: true, outcome: 1.0 });
        for kind in 0..3 {
            let laws: Vec<_> = everyone.iter().map(|record| law(kind, &channel, record)).collect();
            assert!(laws.iter().all(|law| law.keys().eq(laws[0].keys())));
            let excess = |message| {
                let counts = || laws.iter().map(move |law| law[message]);
                let (least, most) = (counts().min().unwrap(), counts().max().unwrap());
                (most - least) as f64 / least as f64
            };
            let largest = laws[0].keys().map(excess).fold(0.0, f64::max);
            assert!(largest <= epsilon.exp_m1() && largest > (1.0 - 1e-8) * epsilon.exp_m1(), "{epsilon} {kind}");
        }
    }
}

#[test]
fn both_vector_messages_give_each_pair_of_columns_the_same_law() {
    let channel = Channel::new(D.into(), 1.5, 0.3).unwrap();
    for record in records(&[0.0, 0.8]) {
        let pairs = |kind: usize| {
            let mut counts = BTreeMap::<_, u128>::new();
            for (message, count) in law(kind, &channel, &record) {
                let sums = if kind == 1 {
                    let mut tally = SignTally::new(D as usize);
                    tally.add(&[message as u8]);
                    tally.column_sums()
                } else {
                    let mut tally = HadamardTally::new(D as usize);
                    tally.add(ShortMessage { row: message / 2, plus: message % 2 == 1 });
                    tally.column_sums()
                };
                for (i, j) in [(0, 1), (0, 2), (1, 2)] {
                    *counts.entry((i, j, sums[i] as i8, sums[j] as i8)).or_default() += count;
                }
            }
            counts
        };
        assert_eq!(pairs(1), pairs(2));
        let own = record.stratum as usize;
        let signed = pairs(2).into_iter().filter(|((i, j, ..), _)| *i == own || *j == own);
        let mean: f64 =
            signed.map(|((i, _, a, b), count)| f64::from(if i == own { a } else { b }) * count as f64).sum();
        let weight = if record.treated { 1.0 } else { -0.3 / 0.7 };
        crate::assert_close(mean / 2f64.powi(73), 0.75f64.tanh() * weight * (2.0 * record.outcome - 1.0), 1e-12);
    }
}

/// Whether some message is surely more than `e` times as likely for one record as for another.
/// The Clopper–Pearson bounds of all audits together err with probability below 10⁻³.
fn leaks(mut send: impl FnMut(&Record) -> u32) -> bool {
    const SAMPLES: u64 = 200_000;
    let count = |record: &Record| {
        (0..SAMPLES).fold([0; 8], |mut counts, _| {
            counts[send(record) as usize] += 1;
            counts
        })
    };
    let counts: Vec<[u64; 8]> = records(&[0.0, 1.0]).iter().map(count).collect();
    (0..8).any(|message| {
        let seen = || counts.iter().map(|counts| counts[message]);
        let (least, most) = (seen().min().unwrap(), seen().max().unwrap());
        clopper_pearson_lower(most, SAMPLES, 1e-6) > 1f64.exp() * clopper_pearson_upper(least, SAMPLES, 1e-6)
    })
}

#[test]
fn an_audit_of_samples_passes_the_channels_and_catches_planted_leaks() {
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(1);
    let [honest, lax] = [1.0, 1.2].map(|epsilon| Channel::new(D.into(), epsilon, 0.5).unwrap());
    for kind in 0..3 {
        assert!(!leaks(|record| send(kind, &honest, record, &mut generator)));
        assert!(leaks(|record| send(kind, &lax, record, &mut generator)));
        let mut calls = 0;
        assert!(leaks(|record| {
            calls += 1;
            if calls % 10 == 0 { record.stratum } else { send(kind, &honest, record, &mut generator) }
        }));
    }
}
