//! Estimators: recipes that give a [`Procedure`] for each design.
//!
//! To add one, write a file that defines a [`Family`] and list it in [`FAMILIES`].

mod calibrated;
mod hybrid;
mod minimax;
mod paper;
mod plug_in;
mod polynomial;
mod problem;
mod table;
mod tapered;
mod trivial;
mod tuning;
mod two_fold;

use std::sync::Arc;

pub(crate) use self::minimax::{Atom, least_favourable_prior};
pub use self::paper::PaperBranch;
use self::problem::{Pilot, Problem};
use crate::design::{Design, Target};
use crate::error::{Error, Result, require};
use crate::groups::Groups;
use crate::named::named_enum;
use crate::procedure::{Candidate, Procedure};
use crate::risk::interval::Interval;
use crate::rule::{Knots, check_degree};

const FAMILIES: &[&Family] = &[
    &minimax::FAMILY,
    &tapered::FAMILY,
    &calibrated::FAMILY,
    &hybrid::FAMILY,
    &polynomial::FAMILY,
    &plug_in::FAMILY,
    &paper::FAMILY,
    &two_fold::CROSS_FIT,
    &two_fold::SOFTMAX,
    &table::FAMILY,
    &trivial::BASELINE_ONLY,
    &trivial::NO_DATA,
    &trivial::MEAN,
];

/// What is particular to one estimator.
#[derive(Debug)]
struct Family {
    name: &'static str,
    /// Names its numbers; see [`Estimator::version`].
    version: u32,
    /// With every constant given. Constants that are left out make it search too.
    profile: Profile,
    /// The [`Options`] that it takes besides `interval`, by their names in experiment files.
    takes: &'static [&'static str],
    targets: &'static [Target],
    /// Whether it exists only with `bounds = "paper"`.
    paper_bounds_only: bool,
    interval: Interval,
    pilot: Pilot,
    /// Chooses the blocks and the rule, or gives nothing if `n` is too small for them.
    fit: fn(&Problem) -> Option<Candidate>,
}

impl Family {
    /// What most families have, for `..Family::USUAL`.
    const USUAL: Self = Self {
        name: "",
        version: 1,
        profile: Profile { searches: false, vector_blocks: 1, gives_up: false },
        takes: &["baseline-share", "objective"],
        targets: &[Target::Welfare, Target::PairedTv],
        paper_bounds_only: false,
        interval: Interval::Certified,
        pilot: Pilot::None,
        fit: |_| None,
    };
}

/// What an estimator is like, for guessing at its cost without fitting it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Profile {
    /// Whether fitting searches over more than the baseline block.
    pub searches: bool,
    /// The most blocks of vector messages that it may use: 0, 1 or 2.
    pub vector_blocks: u32,
    /// Whether it gives up vector messages where their noise is too large to help.
    pub gives_up: bool,
}

named_enum! {
    /// What tuning makes as small as it can.
    #[derive(Default)]
    Objective {
        /// The worst-case mean squared error.
        #[default]
        Mse = "mse",
        /// The radius of the bias-aware interval if that is asked for, else of the certified one.
        Length = "length",
    }
}

/// An estimator's constants. Those that are left out are tuned.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Options {
    /// The polynomial's even degree `D`.
    pub degree: Option<u32>,
    /// The polynomial's radius, in units of the evaluation block's `σ`.
    pub radius: Option<f64>,
    /// The pilot mean up to which the polynomial is used, in units of the pilot block's `σ`.
    pub threshold: Option<f64>,
    /// The sharpness `κ` of the softmax.
    pub kappa: Option<f64>,
    /// The baseline block's share of `n`.
    pub baseline_share: Option<f64>,
    /// The pilot block's share of `n`.
    pub pilot_share: Option<f64>,
    /// What tuning minimises.
    pub objective: Option<Objective>,
    /// The interval, if not the estimator's usual one.
    pub interval: Option<Interval>,
    /// `Some(false)` to centre the interval on the estimate, where a second rule would give a shorter one.
    pub second_rule: Option<bool>,
    /// The groups, in place of the design's own.
    pub groups: Option<Groups>,
    /// `Some(false)` for the same trial without privacy.
    pub private: Option<bool>,
    /// The rule of the `table` estimator.
    pub table: Option<Arc<Knots>>,
}

impl Options {
    /// Requires that `groups` and `private` fit together.
    pub fn check_channel(&self) -> Result<()> {
        require!(
            self.private != Some(false) || self.groups.is_none_or(|groups| groups == Groups::Each),
            "with private = false each stratum is a group of its own, so leave `groups` out"
        );
        Ok(())
    }

    /// A design with the channel that these options ask for.
    pub fn channel_of(&self, design: &Design) -> Result<Design> {
        match (self.private, self.groups) {
            (Some(false), _) => design.without_privacy(),
            (_, Some(groups)) => design.with_groups(groups),
            (_, None) => Ok(*design),
        }
    }
}

/// An estimator with its options.
///
/// ```
/// use welfare_core::{Design, Estimator, Model, Options};
///
/// let options = Options { degree: Some(8), baseline_share: Some(0.1), ..Options::default() };
/// let procedure = Estimator::new("hybrid", options)?.fit(&Design::new(400_000, 16, 1.0, Model::default())?)?;
/// assert_eq!(procedure.blocks().baseline, 40_000);
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Estimator {
    name: &'static str,
    family: &'static Family,
    options: Options,
}

/// Refuses the interval that only a user's estimator has.
fn require_built_in(name: &str, interval: Option<Interval>) -> Result<()> {
    require!(
        interval != Some(Interval::External),
        "`{name}` cannot have interval = \"external\"; it takes certified, bias-aware, wald or paper"
    );
    Ok(())
}

impl Estimator {
    /// The names of all estimators.
    pub fn names() -> impl Iterator<Item = &'static str> + Clone {
        FAMILIES.iter().map(|family| family.name)
    }

    /// The estimator of this name, with everything tuned.
    pub fn named(name: &str) -> Result<Self> {
        Self::new(name, Options::default())
    }

    /// The estimator that leads for a target: `minimax`, or `mean` for `ate`.
    pub fn leading(target: Target, objective: Objective) -> Self {
        let (family, objective) =
            if target == Target::Ate { (&trivial::MEAN, None) } else { (&minimax::FAMILY, Some(objective)) };
        Self::of(family, Options { objective, ..Options::default() })
    }

    /// What can be done without vector messages: `baseline-only`, or `no-data` for the other targets.
    pub fn yardstick(target: Target, interval: Interval) -> Self {
        let family = if target == Target::Welfare { &trivial::BASELINE_ONLY } else { &trivial::NO_DATA };
        Self::of(family, Options { interval: Some(interval), ..Options::default() })
    }

    /// Writes out the defaults, so that an estimator is the same however it was asked for.
    fn of(family: &'static Family, mut options: Options) -> Self {
        options.interval.get_or_insert(family.interval);
        options.objective.get_or_insert_default();
        Self { name: family.name, family, options }
    }

    /// Checks the options that do not depend on the design.
    pub fn new(name: &str, options: Options) -> Result<Self> {
        let unknown =
            || format!("`{name}` is not an estimator; they are {}", Self::names().collect::<Vec<_>>().join(", "));
        let family = *FAMILIES.iter().find(|family| family.name == name).ok_or_else(|| Error::Invalid(unknown()))?;
        let numbers = [
            ("radius", options.radius, 1e-3..=1e3),
            ("threshold", options.threshold, 0.0..=1e3),
            ("kappa", options.kappa, 1e-3..=1e3),
            ("baseline-share", options.baseline_share, 0.0..=1.0),
            ("pilot-share", options.pilot_share, 0.0..=1.0),
        ];
        let others = [
            ("degree", options.degree.is_some()),
            ("objective", options.objective.is_some()),
            ("second-rule", options.second_rule.is_some()),
            ("path", options.table.is_some()),
            ("groups", options.groups.is_some_and(|groups| groups != Groups::Count(1))),
            ("private", options.private == Some(false)),
        ];
        for (key, given) in numbers.iter().map(|(key, value, _)| (*key, value.is_some())).chain(others) {
            let takes = [family.takes, &["interval"]].concat().join(", ");
            require!(!given || family.takes.contains(&key), "`{name}` has no `{key}`; it takes {takes}");
        }
        for (key, value, limits) in numbers {
            let (value, low, high) = (value.unwrap_or(*limits.start()), limits.start(), limits.end());
            require!(limits.contains(&value), "{key} = {value:?} is outside the limits {low} to {high}");
        }
        if let Some(degree) = options.degree {
            check_degree(degree, 2)?;
        }
        require!(options.table.is_some() || !family.takes.contains(&"path"), "`{name}` needs a `path`");
        options.check_channel()?;
        require_built_in(name, options.interval)?;
        Ok(Self::of(family, options))
    }

    /// This estimator with another interval.
    pub fn with_interval(self, interval: Interval) -> Self {
        Self { options: Options { interval: Some(interval), ..self.options }, ..self }
    }

    /// The name that users type.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The kind of its interval.
    pub fn interval(&self) -> Interval {
        self.options.interval.unwrap_or(self.family.interval)
    }

    /// Names the numbers of its fits and predictions, and the rule's part of its estimates.
    ///
    /// Stored work is keyed by it, so any change to those must raise it; the test `golden` fails until it does.
    pub fn version(&self) -> u32 {
        self.family.version
    }

    /// The settings in force, by their keys in experiment files. One that is left at its default is not
    /// listed, so a new key changes no estimator's list.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let Options {
            degree,
            radius,
            threshold,
            kappa,
            baseline_share,
            pilot_share,
            objective,
            interval,
            second_rule,
            groups,
            private,
            table,
        } = &self.options;
        let number = |value: &Option<f64>| value.map(|value| value.to_string());
        let knots = |knots: &Arc<Knots>| knots.points().iter().map(|(x, g)| format!("{x},{g};")).collect();
        let settings = [
            ("degree", degree.map(|degree| degree.to_string())),
            ("radius", number(radius)),
            ("threshold", number(threshold)),
            ("kappa", number(kappa)),
            ("baseline-share", number(baseline_share)),
            ("pilot-share", number(pilot_share)),
            (
                "objective",
                objective.filter(|objective| *objective != Objective::default()).map(|objective| objective.to_string()),
            ),
            (
                "interval",
                interval.filter(|interval| *interval != self.family.interval).map(|interval| interval.to_string()),
            ),
            ("second-rule", second_rule.filter(|wanted| !wanted).map(|wanted| wanted.to_string())),
            ("groups", groups.filter(|groups| *groups != Groups::Count(1)).map(|groups| groups.to_string())),
            ("private", private.filter(|private| !private).map(|private| private.to_string())),
            ("path", table.as_ref().map(knots)),
        ];
        settings.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// Whether any option but the interval is not the default.
    pub fn is_customised(&self) -> bool {
        self.settings().iter().any(|(key, _)| *key != "interval")
    }

    /// What it is like, with its options.
    pub fn profile(&self) -> Profile {
        let (settings, family) = (self.settings(), self.family);
        let is_tuned = |key: &&str| family.takes.contains(key) && settings.iter().all(|setting| setting.0 != *key);
        Profile {
            searches: family.profile.searches || ["degree", "radius", "threshold", "kappa"].iter().any(is_tuned),
            vector_blocks: family.profile.vector_blocks + u32::from(family.pilot != Pilot::None),
            ..family.profile
        }
    }

    /// A design with the channel that it asks for.
    pub fn channel_of(&self, design: &Design) -> Result<Design> {
        self.options.channel_of(design)
    }

    /// Checks, without fitting, that the estimator exists for a design and its shares leave room.
    pub fn check(&self, design: &Design) -> Result<()> {
        Problem::new(self, &self.channel_of(design)?, None).map(drop)
    }

    /// Chooses all that was left out, and works out the worst-case risk and the radius.
    pub fn fit(&self, design: &Design) -> Result<Procedure> {
        self.solve(&Problem::new(self, &self.channel_of(design)?, None)?)
    }

    /// Fits to a trial in which `baseline` of the `n` people have already sent the one-sign
    /// message and the others a vector. A trivial procedure leaves some of them unused.
    pub fn fit_to_counts(&self, design: &Design, baseline: u64) -> Result<Procedure> {
        self.solve(&Problem::new(self, &self.channel_of(design)?, Some(baseline))?)
    }

    fn solve(&self, problem: &Problem) -> Result<Procedure> {
        let candidate = (self.family.fit)(problem).unwrap_or_else(|| {
            let fallback = trivial::best(problem);
            Candidate { method: format!("{}, as n is too small for {}", fallback.method, self.name), ..fallback }
        });
        let procedure = Procedure::new(problem.design, candidate, self.interval())?;
        if !self.seeks_second_rule() {
            return Ok(procedure);
        }
        let second = minimax::shortest_on(problem, procedure.blocks());
        procedure.with_second_rule(second)
    }

    /// Whether its interval allows for bias, and may come from another rule than one tuned for the squared error.
    fn seeks_second_rule(&self) -> bool {
        self.family.takes.contains(&"second-rule")
            && self.options.second_rule != Some(false)
            && self.options.objective != Some(Objective::Length)
            && matches!(self.interval(), Interval::Certified | Interval::BiasAware)
    }
}
