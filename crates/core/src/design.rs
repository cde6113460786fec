//! The trial that a procedure is fitted to: its size, its privacy budget and its model.

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, require};
use crate::groups::{Groups, truthfulness};
use crate::named::named_enum;
use crate::numeric::snap;
use crate::rate::Rate;

/// The largest `n`: every count up to it is exact in `f64`.
pub(crate) const MAX_PEOPLE: u64 = 1 << 53;
/// The largest `d`.
const MAX_STRATA: u64 = 1 << 30;
/// The largest `d` where strata are held one by one: a trial, a table, the participant engine.
pub const MAX_LISTED_STRATA: u64 = 1 << 24;

named_enum! {
    /// The quantity to estimate.
    #[derive(Default)]
    Target {
        /// `V = B + F/2`, the mean outcome under the best treatment rule.
        #[default]
        Welfare = "welfare",
        /// `F/2`, the total variation distance of a paired distribution from uniform.
        PairedTv = "paired-tv",
        /// The mean contrast.
        Ate = "ate",
    }
}

named_enum! {
    /// The populations that guarantees range over.
    #[derive(Default)]
    Bounds {
        /// Equal strata, a fair coin and arm means in `[1/4, 3/4]`.
        #[default]
        Paper = "paper",
        /// Any stratum weights, and arm means anywhere in `[0, 1]`.
        Any = "any",
    }
}

/// What the cells of a study have in common.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// The quantity to estimate.
    pub target: Target,
    /// The populations that guarantees range over.
    pub bounds: Bounds,
    /// The known chance of treatment.
    pub treatment_probability: f64,
    /// The coverage that intervals are to have.
    pub level: f64,
}

impl Default for Model {
    fn default() -> Self {
        Self { target: Target::Welfare, bounds: Bounds::Paper, treatment_probability: 0.5, level: 0.9 }
    }
}

impl Model {
    /// Checks each field, and that they fit together.
    pub fn validate(&self) -> Result<()> {
        let Self { target, bounds, treatment_probability: chance, level } = *self;
        require!((0.5..1.0).contains(&level), "level = {level:?} must be at least 0.5 and below 1");
        require!(
            (1e-6..=1.0 - 1e-6).contains(&chance),
            "treatment-probability = {chance:?} must be between 0.000001 and 0.999999"
        );
        require!(
            chance == 0.5 || bounds == Bounds::Any,
            "treatment-probability = {chance:?} needs bounds = \"any\": the paper's model has a fair coin"
        );
        require!(
            target != Target::PairedTv || bounds == Bounds::Paper,
            "target = \"paired-tv\" exists only with bounds = \"paper\""
        );
        Ok(())
    }

    /// The largest difference between the arm means of one stratum.
    pub fn largest_effect(&self) -> f64 {
        match self.bounds {
            Bounds::Paper => 0.5,
            Bounds::Any => 1.0,
        }
    }

    /// The largest contrast that keeps both arm means inside the model, around a baseline.
    pub(crate) fn room(&self, baseline: f64) -> f64 {
        self.largest_effect() - 2.0 * (baseline - 0.5).abs()
    }

    /// The least and the greatest value of the target.
    pub fn range(&self) -> (f64, f64) {
        let effect = self.largest_effect();
        match self.target {
            Target::Welfare => (0.5 - effect / 2.0, 0.5 + effect / 2.0),
            Target::PairedTv => (0.0, effect / 2.0),
            Target::Ate => (-effect, effect),
        }
    }

    /// The length of [`Self::range`].
    pub fn width(&self) -> f64 {
        let (low, high) = self.range();
        high - low
    }
}

/// `n` people in `d` strata, each of whom sends one `ε`-private message.
///
/// ```
/// use welfare_core::{Design, Model, Regime};
///
/// let design = Design::new(4_000_000, 256, 1.0, Model::default())?;
/// assert_eq!(design.rate().unwrap().regime, Regime::Dense);
/// assert!(Design::new(1, 256, 1.0, Model::default()).is_err());
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Design {
    n: u64,
    d: u64,
    epsilon: f64,
    model: Model,
    /// From 1 to `d`, and `d` without privacy.
    groups: u64,
    is_private: bool,
}

/// A design as a file gives it.
#[derive(Deserialize)]
struct Unchecked {
    n: u64,
    d: u64,
    epsilon: f64,
    model: Model,
    #[serde(default = "Unchecked::groups")]
    groups: u64,
    #[serde(default = "Unchecked::is_private")]
    is_private: bool,
}

impl Unchecked {
    fn groups() -> u64 {
        1
    }

    fn is_private() -> bool {
        true
    }
}

impl TryFrom<Unchecked> for Design {
    type Error = Error;

    fn try_from(Unchecked { n, d, epsilon, model, groups, is_private }: Unchecked) -> Result<Self> {
        Self::new(n, d, epsilon, model)?.with_channel(groups, is_private)
    }
}

impl Design {
    /// Checks the values against the limits.
    pub fn new(n: u64, d: u64, epsilon: f64, model: Model) -> Result<Self> {
        Self::check_people(n)?;
        Self::check_strata(d)?;
        Self::check_epsilon(epsilon)?;
        model.validate()?;
        Ok(Self { n, d, epsilon, model, groups: 1, is_private: true })
    }

    /// The same trial, with private messages in groups.
    pub fn with_groups(self, groups: Groups) -> Result<Self> {
        self.with_channel(groups.count(self.d, self.epsilon), true)
    }

    /// The same trial, in which everyone reports their stratum and their signal as they are.
    pub fn without_privacy(self) -> Result<Self> {
        self.with_channel(self.d, false)
    }

    /// The same trial, with the values of [`Self::groups`] and [`Self::is_private`] given.
    pub fn with_channel(self, groups: u64, is_private: bool) -> Result<Self> {
        let d = self.d;
        Self::check_groups(groups, d)?;
        require!(is_private || groups == d, "without privacy each stratum is a group of its own");
        require!(groups == 1 || d <= MAX_LISTED_STRATA, "with groups or without privacy, d = {d} can be at most 2^24");
        Ok(Self { groups, is_private, ..self })
    }

    /// The same trial, with another number of people.
    pub fn with_people(self, n: u64) -> Result<Self> {
        Ok(Self { n: Self::check_people(n)?, ..self })
    }

    /// The same trial, with another level for its intervals.
    pub fn with_level(self, level: f64) -> Result<Self> {
        let model = Model { level, ..self.model };
        model.validate()?;
        Ok(Self { model, ..self })
    }

    /// Requires `2 ≤ n ≤ 2⁵³`.
    pub fn check_people(n: u64) -> Result<u64> {
        require!((2..=MAX_PEOPLE).contains(&n), "n = {n} is outside the limits 2 to 2^53 = {MAX_PEOPLE}");
        Ok(n)
    }

    /// Requires `2 ≤ d ≤ 2³⁰`.
    pub fn check_strata(d: u64) -> Result<u64> {
        require!((2..=MAX_STRATA).contains(&d), "d = {d} is outside the limits 2 to 2^30 = {MAX_STRATA}");
        Ok(d)
    }

    /// Requires `1 ≤ G ≤ d`.
    pub(crate) fn check_groups(groups: u64, d: u64) -> Result<()> {
        require!((1..=d).contains(&groups), "groups = {groups} is outside the limits 1 to d = {d}");
        Ok(())
    }

    /// Requires `10⁻⁶ ≤ ε ≤ 10`.
    pub fn check_epsilon(epsilon: f64) -> Result<f64> {
        require!((1e-6..=10.0).contains(&epsilon), "epsilon = {epsilon:?} is outside the limits 1e-6 to 10");
        Ok(epsilon)
    }

    /// `n = max(2, ⌈t/ε²⌉)`. A quotient within rounding of a whole number counts as that number.
    pub fn people_for(t: f64, epsilon: f64) -> Result<u64> {
        require!(t > 0.0, "t = {t:?} must be above 0");
        let n = snap(t / (epsilon * epsilon)).ceil().max(2.0);
        require!(
            n <= MAX_PEOPLE as f64,
            "t = {t:e} at epsilon = {epsilon:?} needs n = {n:e}, past the limit of 2^53 = {MAX_PEOPLE}"
        );
        Ok(n as u64)
    }

    /// The number of people.
    pub fn n(&self) -> u64 {
        self.n
    }

    /// The number of strata.
    pub fn d(&self) -> u64 {
        self.d
    }

    /// The privacy budget of each person.
    pub fn epsilon(&self) -> f64 {
        self.epsilon
    }

    /// The target, bounds, treatment probability and level.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// `G`, the number of groups. Stratum `j` is in group `j mod G`.
    pub fn groups(&self) -> u64 {
        self.groups
    }

    /// Whether there is more than one group, so that the number of people behind a column is random.
    pub fn is_grouped(&self) -> bool {
        self.groups > 1
    }

    /// Whether the messages are private. If not, `ε` only names the private trial that this one is compared with.
    pub fn is_private(&self) -> bool {
        self.is_private
    }

    /// `⌈d/G⌉`, the number of strata in the largest group.
    pub fn group_size(&self) -> u64 {
        self.d.div_ceil(self.groups)
    }

    /// `t = nε²`.
    pub fn t(&self) -> f64 {
        self.n as f64 * (self.epsilon * self.epsilon)
    }

    /// The paper's rate, where it applies: its bounds, privacy with `ε ≤ 1`, and a target with a kink.
    pub fn rate(&self) -> Option<Rate> {
        let applies = self.model.bounds == Bounds::Paper && self.model.target != Target::Ate && self.epsilon <= 1.0;
        (applies && self.is_private).then(|| Rate::at(self.t(), self.d as f64))
    }

    /// `d / (δ√n)`, the unit in which a pattern's `sigmas` are given.
    ///
    /// It is that of the paper's channel whatever the groups, so that every channel meets the same population.
    pub fn sigma(&self) -> f64 {
        Self { groups: 1, is_private: true, ..*self }.noise(self.n)
    }

    /// `σ = √(d⌈d/G⌉)/(κ√m)`, the standard deviation at a tie of a column's mean over `m` vector messages.
    pub fn noise(&self, people: u64) -> f64 {
        self.b() * (self.group_size() as f64 / self.d as f64).sqrt() / (people as f64).sqrt()
    }

    /// `δ = tanh(ε/2)`, times `2·min(e, 1 − e)` for a treatment probability `e`. It scales a one-sign message.
    pub fn delta(&self) -> f64 {
        self.balance() * if self.is_private { truthfulness(self.epsilon, 1) } else { 1.0 }
    }

    /// `κ`, which scales a vector message: `m` of them have column sums of mean `κ·m·p·τ`. With one group it is `δ`.
    pub fn kappa(&self) -> f64 {
        self.balance() * self.truthfulness()
    }

    /// `2·min(e, 1 − e)`, the share of the signal that an unequal chance of treatment leaves.
    fn balance(&self) -> f64 {
        let chance = self.model.treatment_probability;
        2.0 * chance.min(1.0 - chance)
    }

    /// The chance that a vector message is the truth, and not pure noise.
    pub(crate) fn truthfulness(&self) -> f64 {
        if self.is_private { truthfulness(self.epsilon, self.groups) } else { 1.0 }
    }

    /// `π`, the chance that a vector message names a group which holds this share of the people.
    pub fn naming_chance(&self, share: f64) -> f64 {
        (1.0 - self.truthfulness()) / self.groups as f64 + self.truthfulness() * share
    }

    /// `b = d/κ`, which scales a column's signs to have mean `τ`.
    pub(crate) fn b(&self) -> f64 {
        self.d as f64 / self.kappa()
    }

    /// The number of group counts that a trial has: none with one group.
    pub fn counts(&self) -> usize {
        if self.is_grouped() { self.groups as usize } else { 0 }
    }

    /// The largest contrast of one column. With unequal strata that is `d·p·τ`, up to `d`.
    pub(crate) fn largest_contrast(&self) -> f64 {
        match self.model.bounds {
            Bounds::Paper => 0.5,
            Bounds::Any => self.d as f64,
        }
    }

    /// What the mean of the one-sign messages is multiplied by in the raw estimate.
    pub(crate) fn sign_weight(&self) -> f64 {
        match self.model.target {
            Target::Ate => 1.0 / self.delta(),
            Target::Welfare | Target::PairedTv => 0.5 / self.delta(),
        }
    }

    /// `s0²`, the largest variance that a block of one-sign messages adds to the raw estimate.
    pub(crate) fn sign_variance(&self, people: u64) -> f64 {
        if people == 0 { 0.0 } else { self.sign_weight() * self.sign_weight() / people as f64 }
    }
}

/// How many people send which message.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Blocks {
    /// People who send one sign: of the outcome, or under `ate` of the contrast.
    pub baseline: u64,
    /// People whose vector messages choose between rules, or the first half of a two-fold rule.
    pub pilot: u64,
    /// People whose vector messages the rule is evaluated on.
    pub evaluation: u64,
}

/// The baseline, the pilot and the evaluation block, in the order in which they are stored.
impl From<Blocks> for [u64; 3] {
    fn from(Blocks { baseline, pilot, evaluation }: Blocks) -> Self {
        [baseline, pilot, evaluation]
    }
}

impl From<[u64; 3]> for Blocks {
    fn from([baseline, pilot, evaluation]: [u64; 3]) -> Self {
        Self { baseline, pilot, evaluation }
    }
}

/// `share·n` people, with halves rounded up.
fn people(share: f64, n: u64) -> u64 {
    (snap(2.0 * share * n as f64).floor() as u64).div_ceil(2)
}

impl Blocks {
    /// Requires that a design has the people for them, and that a pilot block has an evaluation block.
    pub(crate) fn checked(self, design: &Design) -> Result<Self> {
        let Self { baseline, pilot, evaluation } = self;
        let total = baseline.saturating_add(pilot).saturating_add(evaluation);
        require!(total <= design.n, "the blocks hold {total} people, and the design has n = {}", design.n);
        require!(pilot == 0 || !design.is_grouped(), "messages in groups have no pilot block");
        require!(pilot == 0 || evaluation > 0, "there is a pilot block and no evaluation block");
        Ok(self)
    }

    /// These blocks with the baseline or the pilot block set to a share of `n`. Everyone else is evaluated.
    pub fn with_shares(self, design: &Design, baseline: Option<f64>, pilot: Option<f64>) -> Result<Self> {
        if baseline.is_none() && pilot.is_none() {
            return Ok(self);
        }
        let (n, target) = (design.n, design.model.target);
        require!(target != Target::Ate, "target = \"ate\" has one block, and so no shares");
        require!(target != Target::PairedTv || baseline.is_none(), "target = \"paired-tv\" has no baseline block");
        let mut sizes = [self.baseline, self.pilot];
        for ((key, share), size) in [("baseline", baseline), ("pilot", pilot)].into_iter().zip(&mut sizes) {
            let Some(share) = share else { continue };
            require!((0.0..=1.0).contains(&share), "{key}-share = {share:?} is outside the limits 0 to 1");
            *size = people(share, n);
            require!(*size > 0, "{key}-share leaves the {key} block empty at n = {n}");
        }
        let [baseline, pilot] = sizes;
        require!(baseline + pilot < n, "the shares leave the evaluation block empty at n = {n}");
        Ok(Self { baseline, pilot, evaluation: n - baseline - pilot })
    }
}
