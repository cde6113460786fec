//! What a trial decides: whether the treatment works on average, whether personalising pays, and whom to treat.
//!
//! All of it holds for both forms of message, with groups or without, and for any number of people.

use std::collections::HashMap;

use crate::design::{Design, Target};
use crate::error::{Result, require};
use crate::named::named_enum;
use crate::numeric::binomial::{clopper_pearson_lower, clopper_pearson_upper};
use crate::numeric::normal::normal_upper_quantile;
use crate::numeric::square;
use crate::procedure::{Estimate, GainInterval, Procedure};
use crate::sums::ColumnSums;

/// The average effect's share of the error that the worth of personalising is allowed. The gain has the rest:
/// its radius grows as a power of one over its error, and the average effect's only as a logarithm.
const AVERAGE_SHARE: f64 = 0.2;
/// With groups, the share of the strata's error that goes to the chances of naming each group. Those are
/// known far better than the signs' means, so a small share costs little.
const NAMING_SHARE: f64 = 0.1;
/// The constant of the Berry–Esseen theorem for terms of one law ([Shevtsova, 2011](https://arxiv.org/abs/1111.6554)).
const BERRY_ESSEEN: f64 = 0.4748;

named_enum! {
    /// What the reports say of one stratum.
    Decision {
        /// The treatment is the better arm.
        Treat = "treat",
        /// The control is the better arm.
        Control = "control",
        /// The reports do not show which is better.
        Undecided = "undecided",
    }
}

impl Decision {
    /// The arm that an interval for an effect shows to be the better one.
    pub fn of(effect: &Estimate) -> Self {
        if effect.lower > 0.0 {
            Self::Treat
        } else if effect.upper < 0.0 {
            Self::Control
        } else {
            Self::Undecided
        }
    }
}

/// What all of a trial's vector messages say of the treatment's effects, whichever of them an estimator uses.
///
/// With no messages, each estimate is 0 and each interval the whole range.
///
/// ```
/// use welfare_core::{ColumnSums, Decision, Design, Effects, Model};
///
/// let design = Design::new(10_000, 3, 2.0, Model::default())?;
/// let sums = ColumnSums { evaluation: vec![600.0, -600.0, 40.0], ..ColumnSums::default() };
/// let effects = Effects::new(&design, 10_000, &sums)?;
/// let decisions: Vec<_> = effects.contributions().map(|effect| Decision::of(&effect)).collect();
/// assert_eq!(decisions, [Decision::Treat, Decision::Control, Decision::Undecided]);
/// assert!(effects.average().covers(0.0));
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Effects {
    design: Design,
    /// The number of vector messages.
    people: u64,
    /// The sum of the signs in each of the `d` columns.
    sums: Vec<f64>,
    /// The messages that named each of the `G` groups. One group is named by all.
    counts: Vec<u64>,
}

impl Effects {
    /// Takes the sums of `people` vector messages, those of a pilot block included.
    pub fn new(design: &Design, people: u64, sums: &ColumnSums) -> Result<Self> {
        let (d, groups) = (design.d() as usize, design.groups() as usize);
        let mut columns = vec![0.0; d];
        let mut counts = vec![people; groups];
        if people > 0 {
            let (found, in_pilot) = (sums.evaluation.len(), sums.pilot.len());
            require!(found == d && [0, d].contains(&in_pilot), "a block does not have d = {d} column sums");
            columns.clone_from(&sums.evaluation);
            columns.iter_mut().zip(&sums.pilot).for_each(|(sum, pilot)| *sum += pilot);
            if design.is_grouped() {
                let is_whole = sums.counts.len() == groups && sums.counts.iter().sum::<f64>() == people as f64;
                require!(is_whole, "there must be {groups} group counts that add up to {people}");
                counts = sums.counts.iter().map(|&count| count as u64).collect();
            }
        }
        for (stratum, (sum, &count)) in columns.iter().zip(counts.iter().cycle()).enumerate() {
            let is_possible = sum.abs() <= count as f64 && (sum + count as f64) % 2.0 == 0.0;
            require!(is_possible, "stratum {stratum} has the sum {sum}, which {count} signs cannot have");
        }
        Ok(Self { design: *design, people, sums: columns, counts })
    }

    /// The number of vector messages.
    pub fn people(&self) -> u64 {
        self.people
    }

    /// The unbiased estimate of `Σpⱼτⱼ` over the strata whose signs have this sum.
    fn scaled(&self, sum: f64) -> f64 {
        sum / (self.design.kappa() * self.people.max(1) as f64)
    }

    fn clipped(&self, effect: Estimate) -> Estimate {
        let largest = self.design.model().largest_effect();
        clamped(effect, -largest, largest)
    }

    /// The average effect `Σpⱼτⱼ`, with an interval that is guaranteed at the design's level.
    pub fn average(&self) -> Estimate {
        self.average_with(1.0 - self.design.model().level)
    }

    fn average_with(&self, error: f64) -> Estimate {
        let (value, radius) = (self.scaled(self.sums.iter().sum()), average_radius(&self.design, self.people, error));
        self.clipped(Estimate { value, lower: value - radius, upper: value + radius })
    }

    /// Each stratum's contribution `pⱼτⱼ` to the average effect. All the intervals hold at once, at the design's level.
    ///
    /// Given its group's count, the number of plus signs in a column is binomial, and a sign has the mean
    /// `u = κ·pⱼτⱼ/π`, where `π` is the chance of naming the group. Each of the `2d` ends for `u` is Clopper and
    /// Pearson's, with an equal part of the error, so an interval leaves out 0 just when the exact sign test
    /// rejects. With groups, `π` is bounded likewise from the count; that moves no end across 0.
    pub fn contributions(&self) -> impl Iterator<Item = Estimate> {
        let design = &self.design;
        let error = 1.0 - design.model().level;
        let naming_error = if design.is_grouped() { NAMING_SHARE * error } else { 0.0 };
        let of_sign_end = (error - naming_error) / (2 * design.d()) as f64;
        let of_naming_end = naming_error / (2 * design.groups()) as f64;
        // Many strata have few distinct sums between them, so each interval is worked out once.
        let (mut chances, mut means) = (HashMap::new(), HashMap::new());
        self.sums.iter().zip(self.counts.iter().cycle()).map(move |(&sum, &count)| {
            let [least_chance, most_chance] = match design.is_grouped() {
                true => *chances.entry(count).or_insert_with(|| chance_between(count, self.people, of_naming_end)),
                false => [1.0, 1.0],
            };
            let plus = ((sum + count as f64) / 2.0) as u64;
            let [low, high] = *means
                .entry((plus, count))
                .or_insert_with(|| chance_between(plus, count, of_sign_end).map(|chance| 2.0 * chance - 1.0));
            self.clipped(Estimate {
                value: self.scaled(sum),
                lower: (low * least_chance).min(low * most_chance) / design.kappa(),
                upper: (high * least_chance).max(high * most_chance) / design.kappa(),
            })
        })
    }
}

/// Bounds on a binomial chance, each of which errs with a probability of at most `error`.
fn chance_between(successes: u64, trials: u64, error: f64) -> [f64; 2] {
    [clopper_pearson_lower(successes, trials, error), clopper_pearson_upper(successes, trials, error)]
}

/// A distance from the average effect that its estimate exceeds with a chance of at most `error`.
///
/// One person's signs add up to some `X` with `|X| ≤ k` and `E X² ≤ k`, where `k = ⌈d/G⌉`, since the product of
/// any two of them has mean 0. No more is true of the short message, whose `X` can be 0 or `±k` and nothing
/// between. Three bounds follow, in units of `√(km)` for the sum over `m` people. None depends on the data, so
/// the least of them holds.
fn average_radius(design: &Design, people: u64, error: f64) -> f64 {
    if people == 0 {
        return f64::INFINITY;
    }
    let (k, m) = (design.group_size() as f64, people as f64);
    let chebyshev = 1.0 / error.sqrt();

    let log_odds = libm::log(2.0 / error);
    let jump = log_odds / 3.0 * (k / m).sqrt();
    let bernstein = jump + (square(jump) + 2.0 * log_odds).sqrt();

    // Where `X` has a standard deviation below `small`, Chebyshev's bound gives even the normal quantile.
    // Elsewhere each tail is within `slack` of the normal one, since `E|X − EX|³ ≤ (k + 1)·Var X`.
    let small = normal_upper_quantile(error / 2.0) * (error * k).sqrt();
    let slack = BERRY_ESSEEN * (k + 1.0) / (small * m.sqrt());
    let berry_esseen = if slack < error / 2.0 { normal_upper_quantile(error / 2.0 - slack) } else { f64::INFINITY };

    chebyshev.min(bernstein).min(berry_esseen) * (k / m).sqrt() / design.kappa()
}

/// Estimates the worth of personalising: the best rule's welfare less that of the better single arm.
///
/// That is `F/2 − |average effect|/2`. Its interval misses only if the gain's or the average effect's does, and
/// those two share the allowed error. So it is guaranteed if the procedure's kind of interval is.
#[derive(Debug, Clone)]
pub struct Personalising<'a> {
    procedure: &'a Procedure,
    /// The gain's interval, at the level that its share of the error leaves.
    gain: GainInterval,
    average_error: f64,
}

impl<'a> Personalising<'a> {
    /// For a procedure, at its design's level.
    pub fn new(procedure: &'a Procedure) -> Result<Self> {
        Self::at_level(procedure, procedure.design().model().level)
    }

    pub(crate) fn at_level(procedure: &'a Procedure, level: f64) -> Result<Self> {
        let design = procedure.design();
        require!(design.model().target == Target::Welfare, "the worth of personalising needs target = \"welfare\"");
        let average_error = AVERAGE_SHARE * (1.0 - level);
        let stricter = Procedure { design: design.with_level(level + average_error)?, ..procedure.clone() };
        Ok(Self { procedure, gain: stricter.gain_interval(), average_error })
    }

    /// The sum of its two parts' radii. With no second rule, neither end is further from the raw estimate.
    pub(crate) fn radius(&self) -> f64 {
        let blocks = self.procedure.blocks();
        let people = blocks.pilot + blocks.evaluation;
        self.gain.clipping.radius() + average_radius(self.procedure.design(), people, self.average_error) / 2.0
    }

    /// The estimate and its interval, from the sums that the procedure takes and the same trial's effects.
    pub fn estimate(&self, sums: &ColumnSums, effects: &Effects) -> Result<Estimate> {
        let gain = self.gain.clipping.apply_to_answer(self.procedure.gain_answer_with(self.gain, sums)?);
        let average = effects.average_with(self.average_error);
        let least_size = average.lower.max(-average.upper).max(0.0);
        let most_size = average.upper.max(-average.lower);
        let worth = Estimate {
            value: gain.value - average.value.abs() / 2.0,
            lower: gain.lower - most_size / 2.0,
            upper: gain.upper - least_size / 2.0,
        };
        Ok(clamped(worth, 0.0, self.procedure.design().model().largest_effect() / 2.0))
    }
}

fn clamped(estimate: Estimate, least: f64, most: f64) -> Estimate {
    let [value, lower, upper] = [estimate.value, estimate.lower, estimate.upper].map(|end| end.clamp(least, most));
    Estimate { value, lower, upper }
}
