//! The private messages that a participant sends.
//!
//! # Why each message is `ε`-private
//!
//! A message is one private sign and some bits that do not depend on the record. The sign is `+`
//! when a uniform 53-bit integer is below a threshold, which for every record lies between `least`
//! and `2⁵³ − least`, with `least ≥ 2⁵³ / (1 + e^ε)`. So the chance of any message is a constant
//! times a number in that range, and two records change it by a factor of at most
//! `(2⁵³ − least) / least ≤ e^ε`. Rounding only ever raises `least`.
//!
//! With `G` groups, one of the `2G` pairs of a group and a sign takes the place of that sign. With a chance `k` it
//! is the record's own group and a sign that leans its way, and otherwise it is exactly uniform. So every pair has a
//! chance from `(1 − k)/2G` to `k + (1 − k)/2G`, whose ratio is at most `e^ε` for `k ≤ (e^ε − 1)/(e^ε + 2G − 1)`.
//! Rounding only ever lowers `k`. Every message has the length of the largest group's, whichever group it names.

use rand::Rng;
use rand::distr::{Distribution, Uniform};

use crate::allocation::Allocation;
use crate::design::{Design, MAX_LISTED_STRATA};
use crate::error::{Result, require};
use crate::groups::truthfulness;

const CERTAIN: u64 = 1 << 53;
/// Certainty, for the chance of the truth in groups. That can be as small as 10⁻¹⁴, and so needs more bits.
const ALWAYS: u64 = 1 << 63;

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
    /// `h`, uniform below `H`, the least power of two that is at least `⌈d/G⌉`. To name group `g`, it is `g·H + h`.
    pub row: u32,
    /// Whether `y` is `+1`. Its mean is `δ·S·(−1)^popcount(h & ⌊stratum/G⌋)`, if the group is the person's own.
    pub plus: bool,
}

/// How a message chooses among several groups.
#[derive(Debug, Clone)]
struct Naming {
    /// `G`, from 2 to `d`.
    groups: u32,
    /// The chance of the truth, out of [`ALWAYS`].
    truth: u64,
    /// Twice a group, plus a sign. Unlike `random_range`, it has no bias at all.
    noise: Uniform<u32>,
}

impl Naming {
    /// Nothing for one group.
    fn new(groups: u64, truth: u64) -> Option<Self> {
        let noise = Uniform::new(0, 2 * groups as u32).expect("there is at least one group");
        (groups > 1).then_some(Self { groups: groups as u32, truth, noise })
    }

    fn private(groups: u64, epsilon: f64) -> Option<Self> {
        // The chance is within six roundings of its true value, and this factor takes off sixteen.
        let chance = truthfulness(epsilon, groups) * (1.0 - 8.0 * f64::EPSILON);
        Self::new(groups, (chance * ALWAYS as f64) as u64)
    }

    /// A group and a sign. The truth is `own`, and a sign with mean `signal`. Without `own` there is only noise.
    fn draw(&self, own: Option<u32>, signal: f64, generator: &mut impl Rng) -> (u32, bool) {
        let draw = generator.next_u64() >> 1;
        if let Some(group) = own
            && draw < self.truth
        {
            let half = self.truth / 2;
            return (group, draw < half.saturating_add_signed((signal * half as f64) as i64));
        }
        let pair = self.noise.sample(generator);
        (pair / 2, pair % 2 == 1)
    }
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
    epsilon: f64,
    /// The least chance of either value of a lone sign, out of [`CERTAIN`].
    least: u64,
    /// Nothing if there is one group.
    naming: Option<Naming>,
    /// `⌈d/G⌉`.
    group_size: u32,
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

    /// The same channel, whose vector messages name one of this many groups. Stratum `j` is in group `j mod G`.
    pub fn with_groups(self, groups: u64) -> Result<Self> {
        Design::check_groups(groups, self.strata.into())?;
        let naming = Naming::private(groups, self.epsilon);
        Ok(self.with_naming(naming))
    }

    /// The channel of a simulated trial, which alone can be without privacy.
    pub(crate) fn for_design(design: &Design) -> Self {
        let channel = Self::of(design.d(), design.epsilon(), Allocation::of(design.model()));
        if design.is_private() {
            channel.with_naming(Naming::private(design.groups(), design.epsilon()))
        } else {
            Self { least: 0, ..channel.with_naming(Naming::new(design.groups(), ALWAYS)) }
        }
    }

    fn with_naming(self, naming: Option<Naming>) -> Self {
        let groups = naming.as_ref().map_or(1, |naming| naming.groups);
        Self { naming, group_size: self.strata.div_ceil(groups), ..self }
    }

    fn of(d: u64, epsilon: f64, allocation: Allocation) -> Self {
        // The quotient is below 2⁵² and within three roundings of its true value; 4 covers them.
        let least = (CERTAIN as f64 / (1.0 + libm::exp(epsilon))).ceil() as u64 + 4;
        let (strata, least_chance) = (d as u32, allocation.least());
        Self { strata, epsilon, least, naming: None, group_size: strata, least_chance, allocation }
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

    /// The group that a vector message names, its private sign, and the place of the person's stratum in their group.
    #[inline]
    fn private_part(&self, record: &Record, generator: &mut impl Rng) -> (u32, bool, u32) {
        let is_listed = record.stratum < self.strata;
        let signal = if is_listed { self.contrast_signal(record) } else { 0.0 };
        let Some(naming) = &self.naming else { return (0, self.private_sign(signal, generator), record.stratum) };
        let (group, plus) = naming.draw(is_listed.then_some(record.stratum % naming.groups), signal, generator);
        (group, plus, record.stratum / naming.groups)
    }

    /// The paper's message of `⌈d/G⌉` signs, all fair but the one at the person's own stratum. Returns the group named.
    ///
    /// Sign `k` of group `g` is for stratum `g + k·G`, and is `+1` if bit `k mod 8` of byte `k / 8` is set. Bits past
    /// the last sign are 0. In a smaller group the last sign is for no stratum, and is fair.
    pub fn signs(&self, record: &Record, generator: &mut impl Rng, message: &mut Vec<u8>) -> u32 {
        let (group, plus, place) = self.private_part(record, generator);
        message.resize(self.group_size.div_ceil(8) as usize, 0);
        generator.fill_bytes(message);
        if record.stratum < self.strata {
            let (byte, bit) = (&mut message[place as usize / 8], place % 8);
            *byte = *byte & !(1 << bit) | u8::from(plus) << bit;
        }
        if let Some(last) = message.last_mut() {
            *last &= u8::MAX >> (self.group_size.next_multiple_of(8) - self.group_size);
        }
        group
    }

    /// The short message, of `⌈log₂ d⌉ + 1` bits, or with groups at most one more.
    pub fn hadamard(&self, record: &Record, generator: &mut impl Rng) -> ShortMessage {
        let (group, plus, place) = self.private_part(record, generator);
        let rows = self.group_size.next_power_of_two();
        let row = generator.next_u32() & (rows - 1);
        ShortMessage { row: group * rows + row, plus: plus ^ ((row & place).count_ones() % 2 == 1) }
    }
}
