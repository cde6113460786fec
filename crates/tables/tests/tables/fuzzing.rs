//! Seeded mutation of sound input. The tests of `trial` and `sweep` include this file too.
//!
//! To fuzz for longer, set `PROPTEST_CASES`; for other cases, set `PROPTEST_RNG_SEED`.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

/// Makes every run try the same cases.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

#[derive(Debug, Clone)]
enum Change {
    Flip(u8),
    Overwrite(Vec<u8>),
    Insert(Vec<u8>),
    /// Replaces the next run of digits.
    Number(&'static str),
    Delete(usize),
    Repeat(usize),
    Truncate,
}

/// A few changes, each at some place in a file of any length.
#[derive(Debug, Clone)]
pub(crate) struct Damage(Vec<(Index, Change)>);

/// Numbers at the edges of the types that hold them, and of our limits.
const EDGES: &str = "0 1 2 -1 33 0.5 -0.0 1e-320 1e308 1e999 nan inf 65536 16777217 4294967295 4294967296 \
    9007199254740993 9223372036854775807 18446744073709551615 340282366920938463463374607431768211456";

/// Damage that also puts in some words of the file's own language.
pub(crate) fn damage(words: &'static [&'static str]) -> impl Strategy<Value = Damage> {
    let bytes = prop_oneof![select(words).prop_map(Vec::from), prop::collection::vec(any::<u8>(), 1..9)];
    let change = prop_oneof![
        3 => (0..8u8).prop_map(Change::Flip),
        2 => bytes.clone().prop_map(Change::Overwrite),
        3 => bytes.prop_map(Change::Insert),
        4 => select(EDGES.split_whitespace().collect::<Vec<_>>()).prop_map(Change::Number),
        2 => (1..40usize).prop_map(Change::Delete),
        2 => (1..80usize).prop_map(Change::Repeat),
        1 => Just(Change::Truncate),
    ];
    prop::collection::vec((any::<Index>(), change), 1..4).prop_map(Damage)
}

impl Damage {
    pub(crate) fn done_to(&self, sound: impl AsRef<[u8]>) -> Vec<u8> {
        let mut bytes = sound.as_ref().to_vec();
        for (place, change) in &self.0 {
            if bytes.is_empty() {
                break;
            }
            let (at, end) = (place.index(bytes.len()), bytes.len());
            let next = |length: usize| at..end.min(at + length);
            let (old, new) = match change {
                Change::Flip(bit) => (next(1), vec![bytes[at] ^ (1 << bit)]),
                Change::Overwrite(new) => (next(new.len()), new.clone()),
                Change::Insert(new) => (next(0), new.clone()),
                Change::Number(number) => {
                    let first = (at..end).find(|&i| bytes[i].is_ascii_digit()).unwrap_or(end);
                    let last = (first..end).find(|&i| !bytes[i].is_ascii_digit()).unwrap_or(end);
                    (first..last, Vec::from(*number))
                }
                Change::Delete(length) => (next(*length), Vec::new()),
                Change::Repeat(length) => (next(0), bytes[next(*length)].to_vec()),
                Change::Truncate => (at..end, Vec::new()),
            };
            bytes.splice(old, new);
        }
        bytes
    }
}
