//! Messages in groups: their exact law, from every input that the randomizer can be given, and their tallies.

use std::collections::BTreeMap;

use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use welfare_core::*;

use crate::script::Script;
use crate::{assert_close, design};

/// All that an observer sees, a message's length included.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Message {
    Signs(u32, Vec<u8>),
    Short(u32, bool),
}

fn send(is_short: bool, channel: &Channel, record: &Record, generator: &mut impl Rng) -> Message {
    if is_short {
        let ShortMessage { row, plus } = channel.hadamard(record, generator);
        return Message::Short(row, plus);
    }
    let mut signs = Vec::new();
    Message::Signs(channel.signs(record, generator, &mut signs), signs)
}

/// The column sums and the group counts of some messages of one form.
fn tally(design: &Design, messages: &[Message]) -> [Vec<f64>; 2] {
    let (mut signs, mut short) = (SignTally::for_design(design), HadamardTally::for_design(design));
    for message in messages {
        match *message {
            Message::Signs(group, ref bytes) => signs.add_to_group(group, bytes),
            Message::Short(row, plus) => short.add(ShortMessage { row, plus }),
        }
    }
    let (counts, sums) = match messages[0] {
        Message::Signs(..) => (signs.counts(), signs.column_sums()),
        Message::Short(..) => (short.counts(), short.column_sums()),
    };
    [sums, counts]
}

/// The number of equally likely inputs that give each message, for groups of up to four strata.
fn law(is_short: bool, groups: u64, channel: &Channel, record: &Record) -> BTreeMap<Message, u128> {
    let mut counts = BTreeMap::new();
    for (pair, fair) in (0..2 * groups).flat_map(|pair| (0..16).map(move |fair| (pair, fair))) {
        // The middle of the words that give this pair. `rand` rejects a few at their edge, to make all equally many.
        let public = (((2 * pair + 1) << 32) / (4 * groups)) as u32 & !15 | fair;
        let run = |private: u128| {
            let mut script = Script { private: private as u64, public, uses: 0 };
            (send(is_short, channel, record, &mut script), script.uses)
        };
        // As the private word rises, it gives a true plus, a true minus and noise, each over one stretch.
        let mut start = 0;
        while start < 1 << 64 {
            let (first, mut low, mut end) = (run(start), start, 1 << 64);
            while end - low > 1 {
                let middle = (low + end) / 2;
                if run(middle) == first { low = middle } else { end = middle }
            }
            *counts.entry(first.0).or_default() += end - start;
            start = end;
        }
    }
    counts
}

fn records(d: u64, outcomes: &[f64]) -> Vec<Record> {
    let arms = (0..d as u32).flat_map(|stratum| [false, true].map(|treated| (stratum, treated)));
    arms.flat_map(|(stratum, treated)| outcomes.iter().map(move |&outcome| Record { stratum, treated, outcome }))
        .collect()
}

/// Equal groups, unequal ones, some of one stratum, and all of one stratum.
const SHAPES: [(u64, u64); 6] = [(6, 2), (7, 2), (7, 3), (5, 4), (2, 2), (5, 5)];

#[test]
fn largest_likelihood_ratio_in_groups_is_e_to_the_epsilon_and_never_more() {
    let settings: [(f64, &[f64]); 5] =
        [(1e-6, &[0.5]), (0.7, &[0.2]), (2.0, &[0.3, 0.9]), (4.0, &[0.5]), (10.0, &[0.5, 0.01])];
    for ((d, groups), (epsilon, chances)) in SHAPES.into_iter().flat_map(|shape| settings.map(|rest| (shape, rest))) {
        let allocation = Allocation::by_level(chances.to_vec(), 1).unwrap();
        let channel = Channel::with_allocation(d, epsilon, allocation).unwrap().with_groups(groups).unwrap();
        let mut everyone = records(d, &[0.0, 0.3, 1.0, -7.0, f64::NAN, f64::INFINITY]);
        everyone.extend([d as u32, u32::MAX].map(|stratum| Record { stratum, treated: true, outcome: 1.0 }));
        for is_short in [false, true] {
            let laws: Vec<_> = everyone.iter().map(|record| law(is_short, groups, &channel, record)).collect();
            assert!(laws.iter().all(|law| law.keys().eq(laws[0].keys())));
            let excess = |message| {
                let counts = || laws.iter().map(move |law| law[message]);
                let (least, most) = (counts().min().unwrap(), counts().max().unwrap());
                (most - least) as f64 / least as f64
            };
            let largest = laws[0].keys().map(excess).fold(0.0, f64::max) / epsilon.exp_m1();
            assert!(largest <= 1.0 && largest > 1.0 - 1e-8, "{d} {groups} {epsilon} {is_short}: {largest}");
        }
    }
}

#[test]
fn rounding_neither_leaks_nor_loses_the_signal_in_millions_of_groups() {
    let record = Record { stratum: 0, treated: true, outcome: 1.0 };
    for (groups, epsilon) in [(1 << 24, 1e-6), (1 << 24, 10.0), (9_999_991, 1.0), (11_013, 10.0)] {
        let channel = Channel::new(1 << 24, epsilon, 0.5).unwrap().with_groups(groups).unwrap();
        let (mut low, mut truths) = (0, u64::MAX);
        while truths - low > 1 {
            let mut script = Script { private: low.midpoint(truths), public: 0x9e37_79b9, uses: 0 };
            channel.hadamard(&record, &mut script);
            if script.uses == 1 { low = script.private } else { truths = script.private }
        }
        let excess = (2 * u128::from(groups) * u128::from(truths)) as f64 / truths.wrapping_neg() as f64;
        assert!(excess <= epsilon.exp_m1() && excess > (1.0 - 1e-5) * epsilon.exp_m1(), "{groups} {epsilon}");
    }
}

#[test]
fn a_message_has_the_means_of_the_method_and_uncorrelated_columns() {
    let (epsilon, chances) = (1.5f64, [0.3, 0.8]);
    for (d, groups) in SHAPES {
        let design = design(2, d, epsilon).with_groups(Groups::Count(groups)).unwrap();
        let allocation = Allocation::by_level(chances.to_vec(), 1).unwrap();
        let channel = Channel::with_allocation(d, epsilon, allocation).unwrap().with_groups(groups).unwrap();
        let z = epsilon.exp() + 2.0 * groups as f64 - 1.0;
        for (record, is_short) in records(d, &[0.0, 0.8]).into_iter().flat_map(|r| [(r, false), (r, true)]) {
            let (law, own) = (law(is_short, groups, &channel, &record), record.stratum as usize);
            let total = law.values().sum::<u128>() as f64;
            let tallies: Vec<_> =
                law.into_iter().map(|(message, count)| (tally(&design, &[message]), count as f64 / total)).collect();
            let mean = |value: &dyn Fn(&[Vec<f64>; 2]) -> f64| -> f64 {
                tallies.iter().map(|(tally, chance)| chance * value(tally)).sum()
            };
            let weight = if record.treated { 0.2 / chances[own % 2] } else { -0.2 / (1.0 - chances[own % 2]) };
            let signal = epsilon.exp_m1() / z * weight * (2.0 * record.outcome - 1.0);
            for j in 0..d as usize {
                let group = j % groups as usize;
                let named = if group == own % groups as usize { epsilon.exp() + 1.0 } else { 2.0 } / z;
                assert_close(mean(&|[_, counts]| counts[group]), named, 1e-12);
                assert_close(mean(&|[sums, _]| sums[j]), if j == own { signal } else { 0.0 }, 1e-12);
                assert_close(mean(&|[sums, _]| sums[j] * sums[j]), named, 1e-12);
                (0..j).for_each(|i| assert_close(mean(&|[sums, _]| sums[i] * sums[j]), 0.0, 0.0));
            }
        }
    }
}

#[test]
fn tallies_equal_sums_taken_from_the_definition() {
    let mut generator = Xoshiro256PlusPlus::seed_from_u64(1);
    for (d, groups, is_short) in
        [(53, 3), (17, 2), (9, 9), (33, 4)].into_iter().flat_map(|(d, g)| [(d, g, false), (d, g, true)])
    {
        let design = design(2, d.into(), 5.0).with_groups(Groups::Count(groups.into())).unwrap();
        let channel = Channel::new(d.into(), 5.0, 0.5).unwrap().with_groups(groups.into()).unwrap();
        let rows = u32::div_ceil(d, groups).next_power_of_two();
        let (mut sums, mut counts, mut messages) = (vec![0.0; d as usize], vec![0.0; groups as usize], Vec::new());
        for _ in 0..5000 {
            // Half are in the last stratum and agree, which would overflow a counter that was not emptied in time.
            let record = Record { stratum: generator.random_range(0..2 * d).min(d - 1), treated: true, outcome: 1.0 };
            let message = send(is_short, &channel, &record, &mut generator);
            let group = match message {
                Message::Signs(group, _) => group,
                Message::Short(row, _) => row / rows,
            };
            let is_plus = |k: u32| match &message {
                Message::Signs(_, bytes) => bytes[k as usize / 8] >> (k % 8) & 1 == 1,
                Message::Short(row, plus) => *plus == ((row % rows) & k).count_ones().is_multiple_of(2),
            };
            counts[group as usize] += 1.0;
            for j in (group..d).step_by(groups as usize) {
                sums[j as usize] += if is_plus(j / groups) { 1.0 } else { -1.0 };
            }
            messages.push(message);
        }
        assert_eq!(tally(&design, &messages), [sums, counts]);
    }
}

#[test]
fn one_group_sends_the_ungrouped_messages_and_more_than_d_are_refused() {
    let plain = Channel::new(11, 3.0, 0.4).unwrap();
    let messages = |channel: &Channel| {
        let mut generator = Xoshiro256PlusPlus::seed_from_u64(1);
        let both = |record| [false, true].map(|is_short| send(is_short, channel, &record, &mut generator));
        records(12, &[0.0, 0.7]).into_iter().map(both).collect::<Vec<_>>()
    };
    assert_eq!(messages(&plain), messages(&plain.clone().with_groups(4).unwrap().with_groups(1).unwrap()));
    assert!([0, 12].into_iter().all(|groups| plain.clone().with_groups(groups).is_err()));
}
