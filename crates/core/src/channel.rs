//! The private messages that a participant sends, and the tallies that turn them into column sums.
//!
//! # Why each message is `ε`-private
//!
//! A message is one private sign and some bits that do not depend on the record. The sign is `+`
//! when a uniform 53-bit integer is below a threshold, which for every record lies between `least`
//! and `2⁵³ − least`, with `least ≥ 2⁵³ / (1 + e^ε)`. So the chance of any message is a constant
//! times a number in that range, and two records change it by a factor of at most
//! `(2⁵³ − least) / least ≤ e^ε`. Rounding only ever raises `least`.

use rand::Rng;

use crate::allocation::Allocation;
use crate::design::{Design, MAX_LISTED_STRATA};
use crate::error::{Result, require};

const CERTAIN: u64 = 1 << 53;

/// One participant's data.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Record {
    /// The stratum, numbered from 0. One that is not below `d` sends pure noise.
    pub stratum: u32,
    /// Whether the person was assigned the treatment.
    pub treated: bool,
    /// The outcome, in `[0, 1]`. Privacy holds for any other value too.
    pub outcome: f64,
}

/// The short message: a row of the Hadamard matrix and one sign.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ShortMessage {
    /// `h`, uniform below the power of two that is at least `d`.
    pub row: u32,
    /// Whether `y` is `+1`. Its mean is `δ·S·(−1)^popcount(h & stratum)`.
    pub plus: bool,
}

/// The randomizer that runs on a participant's side.
///
/// Give it a cryptographically secure generator wherever the records are real.
///
/// ```
/// use rand::SeedableRng;
/// use welfare_core::{Channel, HadamardTally, Record};
///
/// let channel = Channel::new(6, 2.0, 0.5)?;
/// // A seeded generator keeps this example repeatable, and would protect nobody.
/// let mut generator = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
/// let mut tally = HadamardTally::new(6);
/// for _ in 0..1000 {
///     tally.add(channel.hadamard(&Record { stratum: 4, treated: true, outcome: 1.0 }, &mut generator));
/// }
/// assert!(tally.column_sums()[4] > 600.0);
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Channel {
    strata: u32,
    least: u64,
    allocation: Allocation,
    /// The least chance of any arm in any stratum.
    least_chance: f64,
}

impl Channel {
    /// The channel for `d` strata, a budget `epsilon` and a known chance of treatment.
    pub fn new(d: u64, epsilon: f64, treatment_probability: f64) -> Result<Self> {
        Self::with_allocation(d, epsilon, Allocation::uniform(treatment_probability)?)
    }

    /// The channel for a trial whose chance of treatment may differ between strata.
    pub fn with_allocation(d: u64, epsilon: f64, allocation: Allocation) -> Result<Self> {
        require!(d <= MAX_LISTED_STRATA, "d = {d} is past the limit of 2^24 strata in a trial");
        Ok(Self::of(Design::check_strata(d)?, Design::check_epsilon(epsilon)?, allocation))
    }

    pub(crate) fn for_design(design: &Design) -> Self {
        Self::of(design.d(), design.epsilon(), Allocation::of(design.model()))
    }

    fn of(d: u64, epsilon: f64, allocation: Allocation) -> Self {
        // The quotient is below 2⁵² and within three roundings of its true value; 4 covers them.
        let least = (CERTAIN as f64 / (1.0 + libm::exp(epsilon))).ceil() as u64 + 4;
        Self { strata: d as u32, least, least_chance: allocation.least(), allocation }
    }

    /// A sign with mean `δ·signal`, for a signal in `[−1, 1]`.
    fn private_sign(&self, signal: f64, generator: &mut impl Rng) -> bool {
        let lean = (signal * (CERTAIN / 2 - self.least) as f64) as i64;
        let threshold = (CERTAIN / 2).saturating_add_signed(lean).clamp(self.least, CERTAIN - self.least);
        generator.next_u64() >> 11 < threshold
    }

    /// `2Y − 1`, weighted for the chance of the person's arm.
    fn outcome_signal(&self, record: &Record) -> f64 {
        let chance = self.allocation.chance(record.stratum);
        let of_own_arm = [1.0 - chance, chance][usize::from(record.treated)];
        (2.0 * record.outcome - 1.0) * (self.least_chance / of_own_arm)
    }

    /// `S = (2A − 1)(2Y − 1)`, weighted likewise.
    fn contrast_signal(&self, record: &Record) -> f64 {
        (2.0 * f64::from(u8::from(record.treated)) - 1.0) * self.outcome_signal(record)
    }

    /// The baseline block's message: whether a sign with mean `δ(2Y − 1)` is `+1`.
    pub fn baseline(&self, record: &Record, generator: &mut impl Rng) -> bool {
        self.private_sign(self.outcome_signal(record), generator)
    }

    /// The message for the target `ate`: whether a sign with mean `δS` is `+1`.
    pub(crate) fn contrast_sign(&self, record: &Record, generator: &mut impl Rng) -> bool {
        self.private_sign(self.contrast_signal(record), generator)
    }

    /// The paper's message of `d` signs, all fair but the one at the person's own stratum.
    /// Sign `j` is `+1` if bit `j mod 8` of byte `j / 8` is set. Bits past `d` are 0.
    pub fn signs(&self, record: &Record, generator: &mut impl Rng, message: &mut Vec<u8>) {
        let plus = self.contrast_sign(record, generator);
        message.resize(self.strata.div_ceil(8) as usize, 0);
        generator.fill_bytes(message);
        if record.stratum < self.strata {
            let (byte, bit) = (&mut message[record.stratum as usize / 8], record.stratum % 8);
            *byte = *byte & !(1 << bit) | u8::from(plus) << bit;
        }
        if let Some(last) = message.last_mut() {
            *last &= u8::MAX >> (self.strata.next_multiple_of(8) - self.strata);
        }
    }

    /// The short message, of `⌈log₂ d⌉ + 1` bits.
    pub fn hadamard(&self, record: &Record, generator: &mut impl Rng) -> ShortMessage {
        let signal = if record.stratum < self.strata { self.contrast_signal(record) } else { 0.0 };
        let plus = self.private_sign(signal, generator);
        let row = generator.next_u32() & (self.strata.next_power_of_two() - 1);
        ShortMessage { row, plus: plus ^ ((row & record.stratum).count_ones() % 2 == 1) }
    }
}

/// Column sums of the paper's messages.
pub struct SignTally {
    strata: usize,
    people: u64,
    ones: Vec<u64>,
    /// Eight one-byte counters for each byte of a message, emptied into `ones` before they overflow.
    recent: Vec<u64>,
}

impl SignTally {
    /// An empty tally over `strata` columns.
    pub fn new(strata: usize) -> Self {
        Self { strata, people: 0, ones: vec![0; strata.next_multiple_of(8)], recent: vec![0; strata.div_ceil(8)] }
    }

    /// Counts one message of [`Channel::signs`].
    pub fn add(&mut self, message: &[u8]) {
        for (counters, &byte) in self.recent.iter_mut().zip(message) {
            // Copies the byte eight times without overlap, and keeps a different bit of each copy.
            *counters += (u64::from(byte).wrapping_mul(0x8040_2010_0804_0201) >> 7) & 0x0101_0101_0101_0101;
        }
        self.people += 1;
        if self.people.is_multiple_of(255) {
            self.carry();
        }
    }

    fn carry(&mut self) {
        for (ones, counters) in self.ones.chunks_exact_mut(8).zip(&mut self.recent) {
            let counts = std::mem::take(counters).to_be_bytes();
            ones.iter_mut().zip(counts).for_each(|(ones, count)| *ones += u64::from(count));
        }
    }

    /// The sum of the signs in each column.
    pub fn column_sums(mut self) -> Vec<f64> {
        self.carry();
        self.ones[..self.strata].iter().map(|&ones| 2.0 * ones as f64 - self.people as f64).collect()
    }
}

/// Column sums of short messages.
///
/// The signs `y·(−1)^popcount(h & j)` of any two columns `j` have the same joint law as in the
/// paper's message, so every mean and variance, and the certified interval, carry over.
pub struct HadamardTally {
    strata: usize,
    by_row: Vec<f64>,
}

impl HadamardTally {
    /// An empty tally over `strata` columns.
    pub fn new(strata: usize) -> Self {
        Self { strata, by_row: vec![0.0; strata.next_power_of_two()] }
    }

    /// Counts one message. Bits of its row that no stratum has make no difference.
    pub fn add(&mut self, message: ShortMessage) {
        let row = message.row as usize & (self.by_row.len() - 1);
        self.by_row[row] += 2.0 * f64::from(u8::from(message.plus)) - 1.0;
    }

    /// The sum of the signs in each column, by the fast Walsh–Hadamard transform.
    pub fn column_sums(self) -> Vec<f64> {
        let mut sums = self.by_row;
        for level in 0..sums.len().ilog2() {
            for block in sums.chunks_exact_mut(2 << level) {
                let (low, high) = block.split_at_mut(1 << level);
                low.iter_mut().zip(high).for_each(|(a, b)| (*a, *b) = (*a + *b, *a - *b));
            }
        }
        sums.truncate(self.strata);
        sums
    }
}
