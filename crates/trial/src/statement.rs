//! What `welfare estimate` says: an analysis in words and as JSON.

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use welfare_core::{Decision, Estimate, Estimator, Interval};
use welfare_tables::{Result, Source, grouped, percent};

use crate::estimate::{Analysis, estimate};
use crate::protocol::{Protocol, Score};

/// An analysis of a trial's reports. It displays as the text of `welfare estimate`, and serialises as its JSON.
#[derive(Debug, Clone)]
pub struct Statement {
    /// The figures.
    pub analysis: Analysis,
    label: String,
    score: Option<Score>,
}

impl Statement {
    /// Analyses reports with a labelled estimator, or else with the protocol's.
    ///
    /// The interval is the certified one unless another is given here: an estimator's usual one may be
    /// there only for comparison.
    pub fn new(
        protocol: &Protocol,
        files: &[Source],
        estimator: Option<(String, Estimator)>,
        interval: Option<Interval>,
        level: f64,
    ) -> Result<Self> {
        let (label, estimator) =
            estimator.unwrap_or_else(|| (protocol.estimator().name().into(), protocol.estimator()));
        let estimator = estimator.with_interval(interval.unwrap_or(Interval::Certified));
        Ok(Self { analysis: estimate(protocol, files, &estimator, level)?, label, score: protocol.score() })
    }
}

impl Display for Statement {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(&text(self.score, &self.analysis, &self.label))
    }
}

impl Serialize for Statement {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        object(self.score, &self.analysis, &self.label).serialize(serializer)
    }
}

/// The scale on which outcomes are analysed.
const UNIT: Score = Score { worst: 0.0, best: 1.0 };

/// The figures in the units of a score. A gain or a worth is an improvement, whichever way is better.
struct Figures {
    welfare: Estimate,
    /// Treated less control. Like the next, it is left out where the reports contradict the protocol.
    average_effect: Option<Estimate>,
    personalising: Option<Estimate>,
    baseline: Option<f64>,
    gain: Estimate,
}

impl Figures {
    /// Takes the clipped figures, or the raw ones where an interval lies outside its range.
    fn new(analysis: &Analysis, score: Score) -> Self {
        let is_sound = !analysis.is_outside_range();
        let (welfare, baseline, gain) = match is_sound {
            true => (analysis.welfare.clipped, analysis.baseline(), analysis.gain.clipped),
            false => (analysis.welfare.raw, analysis.raw_baseline, analysis.gain.raw),
        };
        let improvement = |estimate| mapped(estimate, |difference| difference * score.width());
        Self {
            welfare: mapped(welfare, |outcome| score.at(outcome)),
            average_effect: is_sound.then(|| effect_in(score, analysis.effects.average())),
            personalising: is_sound.then(|| improvement(analysis.personalising)),
            baseline: baseline.map(|outcome| score.at(outcome)),
            gain: improvement(gain),
        }
    }

    fn to_json(&self, analysis: &Analysis) -> Value {
        let Self { welfare, baseline, .. } = self;
        let mut object = json!({
            "estimate": welfare.value, "ci_lower": welfare.lower, "ci_upper": welfare.upper, "baseline": baseline,
        });
        for (key, figure, is_estimated) in [
            ("average_effect", self.average_effect, analysis.has_vectors()),
            ("personalising", self.personalising, analysis.uses_vectors()),
            ("gain", Some(self.gain), analysis.uses_vectors()),
        ] {
            object[key] = json!(figure.filter(|_| is_estimated).map(|figure| figure.value));
            object[format!("{key}_ci_lower")] = json!(figure.map(|figure| figure.lower));
            object[format!("{key}_ci_upper")] = json!(figure.map(|figure| figure.upper));
        }
        object
    }

    /// Interval ends are rounded outwards, so that what is printed still covers.
    fn lines(&self, analysis: &Analysis, width: f64) -> String {
        // Three significant digits of the radius, within what an `f64` holds.
        let digits = (2.0 - (analysis.procedure.radius() * width).log10().floor()).clamp(0.0, 15.0) as usize;
        let (unit, level) = (10f64.powi(digits as i32), percent(analysis.procedure.design().model().level));
        let with_interval = |Estimate { value, lower, upper }, is_estimated| {
            let value = if is_estimated { format!("{value:.digits$}") } else { "not estimated".into() };
            let (lower, upper) = ((lower * unit).floor() / unit, (upper * unit).ceil() / unit);
            format!("{value}, {level}% interval [{lower:.digits$}, {upper:.digits$}]")
        };
        let baseline = match self.baseline {
            Some(value) => format!("{value:.digits$}"),
            None => "unknown, as nobody joined the baseline block".into(),
        };
        let (has_vectors, uses_vectors) = (analysis.has_vectors(), analysis.uses_vectors());
        let lines = [
            ("welfare of the best rule:", Some(with_interval(self.welfare, true))),
            ("average effect, treated less control:", self.average_effect.map(|it| with_interval(it, has_vectors))),
            (
                "worth of personalising over the better arm:",
                self.personalising.map(|it| with_interval(it, uses_vectors)),
            ),
            ("baseline (arms assigned by a fair coin):", Some(baseline)),
            ("best rule over a coin (not personalising):", Some(with_interval(self.gain, uses_vectors))),
        ];
        lines.into_iter().filter_map(|(name, figure)| Some(format!("{name:45}{}\n", figure?))).collect()
    }
}

/// An effect in a score's own units, as treated less control. Where lower is better, its sign turns.
pub(crate) fn effect_in(score: Score, effect: Estimate) -> Estimate {
    // Adding 0 turns −0 into 0.
    mapped(effect, |difference| difference * (score.best - score.worst) + 0.0)
}

fn mapped(estimate: Estimate, scale: impl Fn(f64) -> f64) -> Estimate {
    let [value, first, second] = [estimate.value, estimate.lower, estimate.upper].map(scale);
    Estimate { value, lower: first.min(second), upper: first.max(second) }
}

fn object(score: Option<Score>, analysis: &Analysis, label: &str) -> Value {
    let (procedure, design, blocks) = (&analysis.procedure, analysis.procedure.design(), analysis.procedure.blocks());
    let mut object = json!({
        "n": design.n(), "d": design.d(), "epsilon": design.epsilon(), "groups": design.groups(), "level": design.model().level,
        "estimator": label, "interval": procedure.interval(), "method": procedure.method(),
        "raw_estimate": analysis.welfare.raw.value, "radius": procedure.radius(), "worst_mse": procedure.worst_mse(),
        "baseline_block": blocks.baseline, "pilot_block": blocks.pilot, "evaluation_block": blocks.evaluation,
        "repeats": analysis.repeats, "vacuous": analysis.is_vacuous, "coarse": analysis.is_coarse,
        "outside_range": analysis.is_outside_range(), "below_baseline": analysis.is_below_baseline(),
        "score": score.map(|score| Figures::new(analysis, score).to_json(analysis)),
    });
    for (name, value) in Figures::new(analysis, UNIT).to_json(analysis).as_object().into_iter().flatten() {
        object[name] = value.clone();
    }
    object
}

fn guarantee(analysis: &Analysis) -> String {
    let level = percent(analysis.procedure.design().model().level);
    match analysis.procedure.interval() {
        Interval::Certified => format!(
            "Guarantee: each interval holds its true value in at least {level}% of trials, whatever the strata's sizes and effects,\n\
             ties included. It is about the population that the participants were drawn from. They must be independent of each\n\
             other, and randomised one by one with the protocol's chances: it does not hold for clusters."
        ),
        Interval::BiasAware => format!("No guarantee, but for the average effect: each other interval allows for the worst bias, and covers in about {level}% of trials or more by a normal approximation."),
        Interval::External => "No guarantee: the interval is the estimator's own.".into(),
        Interval::Wald | Interval::Paper => "No guarantee, but for the average effect: a Wald interval ignores the bias at ties, and can miss nearly always. It is for comparison only.".into(),
    }
}

/// What the intervals show of the two choices: which single arm, and whether one arm is enough.
fn findings(analysis: &Analysis) -> String {
    let average = match Decision::of(&analysis.effects.average()) {
        Decision::Treat => "On average the treatment is the better arm.",
        Decision::Control => "On average the control is the better arm.",
        Decision::Undecided => "These reports do not show which arm is better on average.",
    };
    let personalising = if analysis.personalising.lower > 0.0 {
        "Personalising pays: choosing the arm by stratum beats giving everyone the same one."
    } else {
        "The interval for personalising includes 0: these reports do not show that it beats giving everyone the better arm."
    };
    format!("{average}\n{personalising}\n`welfare estimate --strata` says whom to treat.")
}

/// What the reader should know of figures that are inside their ranges.
fn remarks(analysis: &Analysis) -> Vec<String> {
    let mut remarks = vec![findings(analysis), guarantee(analysis)];
    if !analysis.uses_vectors() {
        let vectors = grouped(analysis.procedure.design().n() - analysis.baseline_reports);
        remarks.push(format!(
            "The welfare's estimate uses none of the {vectors} vector reports, and knows nothing of the strata: it takes the gain\n\
             over a coin to be the constant with the least worst-case error."
        ));
    }
    if analysis.is_below_baseline() {
        remarks.push(
            "The best rule's estimate is worse than the coin's. That is noise: the true best rule never is.".into(),
        );
    }
    if analysis.is_vacuous {
        remarks.push("The welfare's interval is vacuous: it is nearly the whole range.".into());
    } else if analysis.is_coarse {
        remarks.push(
            "The welfare's interval is coarse: it is no shorter than the baseline block alone could make it.".into(),
        );
    }
    if analysis.is_vacuous || analysis.is_coarse || analysis.personalising.lower <= 0.0 {
        remarks.push("`welfare plan --protocol` says how many participants a shorter interval needs.".into());
    }
    remarks
}

const CONTRADICTION: &str = "No result: an interval lies wholly outside the values that are possible, so the figures above are raw, before clipping.";

pub(crate) const CONTRADICTION_CAUSES: &str = "\
    That suggests reports which were not made as the protocol says: another chance of treatment, a missing arm, people who\n\
    count more than once, or a faulty client. If all of those are sound, this is one of the few trials whose interval misses.";

fn text(score: Option<Score>, analysis: &Analysis, label: &str) -> String {
    let (procedure, design) = (&analysis.procedure, analysis.procedure.design());
    let mut text = Figures::new(analysis, UNIT).lines(analysis, 1.0);
    if let Some(score @ Score { worst, best }) = score {
        let own = Figures::new(analysis, score).lines(analysis, score.width());
        text = format!(
            "On the score's own range, {worst} (worst) to {best} (best):\n{own}\nWith the score scaled to run from 0 (worst) to 1 (best):\n{text}"
        );
    }
    let (n, baseline, d, epsilon) =
        (grouped(design.n()), grouped(analysis.baseline_reports), design.d(), design.epsilon());
    text += &format!("\nn = {n} reports, {baseline} of them in the baseline block; d = {d}, epsilon = {epsilon}");
    text += &if design.is_grouped() { format!(", groups = {}\n", design.groups()) } else { "\n".into() };
    if analysis.repeats > 0 {
        text += &format!(
            "{} further reports were given twice, by their `id`, and are left out\n",
            grouped(analysis.repeats)
        );
    }
    text += &format!("{label} ({}), with the {} interval\n\n", procedure.method(), procedure.interval());
    if analysis.is_outside_range() {
        format!("{text}{CONTRADICTION}\n{CONTRADICTION_CAUSES}")
    } else {
        text + &remarks(analysis).join("\n\n")
    }
}
