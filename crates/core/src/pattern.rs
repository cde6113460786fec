//! Recipes for populations, which give one for each design.

use std::sync::Arc;

use crate::design::{Design, Target};
use crate::error::{Error, Result, require};
use crate::lower::{MatchedPriors, Side, hardest};
use crate::method::Method;
use crate::named::named_enum;
use crate::numeric::snap;
use crate::population::{Contrasts, Population};
use crate::rule::check_degree;
use crate::strata::Strata;

/// How large a pattern's contrasts are.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Size {
    /// As a difference of means. It must lie inside the model.
    Theta(f64),
    /// In units of `d / (δ√n)`, capped to stay inside the model.
    Sigmas(f64),
}

named_enum! {
    /// A [`Layout`] without its settings, as experiment files and summaries name it.
    PatternKind {
        /// See [`Layout::Ties`].
        Ties = "ties",
        /// See [`Layout::Constant`].
        Constant = "constant",
        /// See [`Layout::Alternating`].
        Alternating = "alternating",
        /// See [`Layout::Sparse`].
        Sparse = "sparse",
        /// See [`Layout::Ramp`].
        Ramp = "ramp",
        /// See [`Layout::MomentMatched`].
        MomentMatched = "moment-matched",
        /// See [`Layout::LeastFavourable`].
        LeastFavourable = "least-favourable",
        /// See [`Layout::Hardest`].
        Hardest = "hardest",
        /// See [`Layout::File`].
        File = "file",
    }
}

/// How contrasts are laid over the strata.
#[derive(Debug, Clone)]
pub enum Layout {
    /// All 0.
    Ties,
    /// All equal to the size.
    Constant(Size),
    /// The size, with alternating signs.
    Alternating(Size),
    /// The size in the first `⌈share·d⌉` strata, and ties elsewhere.
    Sparse(Size, f64),
    /// Evenly spaced from minus the size to the size.
    Ramp(Size),
    /// The quantiles of one of the two priors whose moments match up to an even degree.
    MomentMatched(Size, Side, u32),
    /// Constant, at the procedure's own worst contrast.
    LeastFavourable,
    /// The quantiles of one of the two priors behind the channel's bound. It depends on the design alone.
    Hardest(Side),
    /// Given stratum by stratum.
    File(Arc<Strata>),
}

/// A layout of contrasts around a baseline, which is 1/2 unless given.
///
/// ```
/// use welfare_core::{Design, Estimator, Layout, Model, Pattern, Size};
///
/// let procedure = Estimator::named("no-data")?.fit(&Design::new(100, 4, 1.0, Model::default())?)?;
/// let pattern = Pattern { layout: Layout::Sparse(Size::Theta(0.4), 0.25), baseline: None };
/// let population = pattern.population(&procedure)?;
/// assert_eq!(population.contrasts(), [0.4, 0.0, 0.0, 0.0]);
/// assert_eq!(population.truth(&Model::default()), 0.55);
/// # Ok::<(), welfare_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Pattern {
    /// The contrasts.
    pub layout: Layout,
    /// `B`.
    pub baseline: Option<f64>,
}

impl Pattern {
    /// Names the populations that patterns give, as [`Estimator::version`](crate::Estimator::version) does a fit's numbers.
    pub const VERSION: u32 = 1;

    /// Every stratum tied, at the baseline 1/2.
    pub const TIES: Self = Self { layout: Layout::Ties, baseline: None };

    /// The kind of its layout.
    pub fn kind(&self) -> PatternKind {
        match self.layout {
            Layout::Ties => PatternKind::Ties,
            Layout::Constant(_) => PatternKind::Constant,
            Layout::Alternating(_) => PatternKind::Alternating,
            Layout::Sparse(..) => PatternKind::Sparse,
            Layout::Ramp(_) => PatternKind::Ramp,
            Layout::MomentMatched(..) => PatternKind::MomentMatched,
            Layout::LeastFavourable => PatternKind::LeastFavourable,
            Layout::Hardest(_) => PatternKind::Hardest,
            Layout::File(_) => PatternKind::File,
        }
    }

    fn size(&self) -> Option<Size> {
        match self.layout {
            Layout::Constant(size)
            | Layout::Alternating(size)
            | Layout::Sparse(size, _)
            | Layout::Ramp(size)
            | Layout::MomentMatched(size, ..) => Some(size),
            Layout::Ties | Layout::LeastFavourable | Layout::Hardest(_) | Layout::File(_) => None,
        }
    }

    /// The largest contrast that keeps both arm means inside the model.
    fn room(&self, design: &Design) -> f64 {
        design.model().room(self.baseline.unwrap_or(0.5))
    }

    /// Checks that the pattern lies inside the design's model.
    pub fn check(&self, design: &Design) -> Result<()> {
        let (model, room) = (design.model(), self.room(design));
        let (baseline, half) = (self.baseline.unwrap_or(0.5), model.largest_effect() / 2.0);
        require!(
            room >= 0.0,
            "baseline = {baseline:?} is outside the model, which allows {} to {}",
            0.5 - half,
            0.5 + half
        );
        require!(model.target != Target::PairedTv || baseline == 0.5, "target = \"paired-tv\" has no baseline");
        match self.size() {
            Some(Size::Theta(theta)) => require!(
                theta.abs() <= room + 1e-12,
                "theta = {theta:?} is outside the model: with bounds = \"{}\" and baseline = {baseline:?}, \
                 |theta| can be at most {}",
                model.bounds,
                (room * 1e12).round() / 1e12
            ),
            Some(Size::Sigmas(sigmas)) => require!(sigmas.is_finite(), "sigmas = {sigmas:?} must be a finite number"),
            None => {}
        }
        match &self.layout {
            Layout::Sparse(_, share) => require!((0.0..=1.0).contains(share), "share = {share:?} must be from 0 to 1"),
            Layout::MomentMatched(_, _, degree) => check_degree(*degree, 0)?,
            Layout::File(strata) => {
                require!(strata.d() == design.d(), "the table has {} strata, but d = {}", strata.d(), design.d());
                require!(
                    self.baseline.is_none() || strata.baseline().is_none(),
                    "a table with control and treated means sets its own baseline; leave `baseline` out"
                );
                strata.check(model, room)?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The population for a method's design.
    pub fn population(&self, method: &(impl Method + ?Sized)) -> Result<Population> {
        let design = method.design();
        self.check(design)?;
        let (d, room) = (design.d(), self.room(design));
        // Adding 0 turns a negative zero into the one that ties have.
        let theta = 0.0
            + match (self.size(), &self.layout) {
                (Some(Size::Theta(theta)), _) => theta,
                (Some(Size::Sigmas(sigmas)), _) => (sigmas * design.sigma()).clamp(-room, room),
                (None, Layout::LeastFavourable) => {
                    let unknown =
                        || Error::Invalid("this estimator does not know its least favourable contrast".into());
                    method.worst_contrast().ok_or_else(unknown)?.min(room)
                }
                (None, _) => 0.0,
            };
        let mut population = Population {
            d,
            baseline: self.baseline.unwrap_or(0.5),
            size: Some(theta),
            contrasts: Contrasts::Runs(vec![(d, theta)]),
        };
        population.contrasts = match &self.layout {
            Layout::File(strata) => {
                population.baseline = strata.baseline().unwrap_or(population.baseline);
                population.size = None;
                Contrasts::Listed(strata.clone())
            }
            Layout::Hardest(side) => {
                population.size = None;
                Contrasts::Runs(hardest(design, *side, room))
            }
            Layout::Ties | Layout::Constant(_) | Layout::LeastFavourable => return Ok(population),
            _ if theta == 0.0 => return Ok(population),
            Layout::Alternating(_) => Contrasts::Alternating(theta),
            Layout::Ramp(_) => Contrasts::Ramp(theta),
            Layout::Sparse(_, share) => Contrasts::Runs(vec![(snap(share * d as f64).ceil() as u64, theta), (d, 0.0)]),
            Layout::MomentMatched(_, side, degree) => {
                let runs = MatchedPriors::of_degree(*degree).quantile_runs(*side, d);
                Contrasts::Runs(runs.into_iter().map(|(end, x)| (end, theta * x + 0.0)).collect())
            }
        };
        Ok(population)
    }
}
