//! What `welfare estimate` says: an analysis in words and as JSON.

use std::fmt::{self, Display, Formatter};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use welfare_core::{Estimate, Estimator, Interval};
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

/// The welfare, the baseline and the gain in the units of a score. A gain is an improvement, whichever way is better.
struct Figures {
    welfare: Estimate,
    baseline: Option<f64>,
    gain: Estimate,
}

impl Figures {
    /// Takes the clipped figures, or the raw ones where an interval lies outside its range.
    fn new(analysis: &Analysis, score: Score) -> Self {
        let (welfare, baseline, gain) = match analysis.is_outside_range() {
            true => (analysis.welfare.raw, analysis.raw_baseline, analysis.gain.raw),
            false => (analysis.welfare.clipped, analysis.baseline(), analysis.gain.clipped),
        };
        Self {
            welfare: mapped(welfare, |outcome| score.at(outcome)),
            baseline: baseline.map(|outcome| score.at(outcome)),
            gain: mapped(gain, |difference| difference * score.width()),
        }
    }

    fn to_json(&self, analysis: &Analysis) -> Value {
        let Self { welfare, baseline, gain } = self;
        json!({
            "estimate": welfare.value, "ci_lower": welfare.lower, "ci_upper": welfare.upper, "baseline": baseline,
            "gain": analysis.uses_vectors().then_some(gain.value), "gain_ci_lower": gain.lower, "gain_ci_upper": gain.upper,
        })
    }

    /// Interval ends are rounded outwards, so that what is printed still covers.
    fn lines(&self, analysis: &Analysis, width: f64) -> String {
        // Three significant digits of the radius, within what an `f64` holds.
        let digits = (2.0 - (analysis.procedure.radius() * width).log10().floor()).clamp(0.0, 15.0) as usize;
        let (unit, level) = (10f64.powi(digits as i32), percent(analysis.procedure.design().model().level));
        let line = |Estimate { value, lower, upper }, is_estimated| {
            let value = if is_estimated { format!("{value:.digits$}") } else { "not estimated".into() };
            let (lower, upper) = ((lower * unit).floor() / unit, (upper * unit).ceil() / unit);
            format!("{value}, {level}% interval [{lower:.digits$}, {upper:.digits$}]")
        };
        let baseline = match self.baseline {
            Some(value) => format!("{value:.digits$}"),
            None => "unknown, as nobody joined the baseline block".into(),
        };
        format!(
            "welfare of the best rule:     {}\nbaseline (a fair coin):       {baseline}\ngain over random assignment:  {}\n",
            line(self.welfare, true),
            line(self.gain, analysis.uses_vectors())
        )
    }
}

fn mapped(estimate: Estimate, scale: impl Fn(f64) -> f64) -> Estimate {
    let [value, first, second] = [estimate.value, estimate.lower, estimate.upper].map(scale);
    Estimate { value, lower: first.min(second), upper: first.max(second) }
}

fn object(score: Option<Score>, analysis: &Analysis, label: &str) -> Value {
    let (procedure, design, blocks) = (&analysis.procedure, analysis.procedure.design(), analysis.procedure.blocks());
    let mut object = json!({
        "n": design.n(), "d": design.d(), "epsilon": design.epsilon(), "level": design.model().level,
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
        Interval::BiasAware => format!("No guarantee: each interval allows for the worst bias, and covers in about {level}% of trials or more by a normal approximation."),
        Interval::External => "No guarantee: the interval is the estimator's own.".into(),
        Interval::Wald | Interval::Paper => "No guarantee: a Wald interval ignores the bias at ties, and can miss nearly always. It is for comparison only.".into(),
    }
}

/// What the reader should know of figures that are inside their ranges.
fn remarks(analysis: &Analysis) -> Vec<String> {
    let mut remarks = vec![guarantee(analysis)];
    if !analysis.uses_vectors() {
        let vectors = grouped(analysis.procedure.design().n() - analysis.baseline_reports);
        remarks.push(format!(
            "The estimate uses none of the {vectors} vector reports, and knows nothing of the strata: it takes the gain to be\n\
             the constant with the least worst-case error."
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
    let includes_zero = analysis.gain.clipped.lower <= 0.0;
    if includes_zero {
        remarks.push(
            "The gain's interval includes 0: these reports do not show that any rule beats random assignment.".into(),
        );
    }
    if analysis.is_vacuous || analysis.is_coarse || includes_zero {
        remarks.push("`welfare plan --protocol` says how many participants a shorter interval needs.".into());
    }
    remarks
}

const CONTRADICTION: &str = "No result: an interval lies wholly outside the values that are possible, so the figures above are raw, before clipping.\n\
    That suggests reports which were not made as the protocol says: another chance of treatment, a missing arm, people who\n\
    count more than once, or a faulty client. If all of those are sound, this is one of the few trials whose interval misses.";

fn text(score: Option<Score>, analysis: &Analysis, label: &str) -> String {
    let (procedure, design) = (&analysis.procedure, analysis.procedure.design());
    let mut text = Figures::new(analysis, UNIT).lines(analysis, 1.0);
    if let Some(score @ Score { worst, best }) = score {
        let own = Figures::new(analysis, score).lines(analysis, score.width());
        text = format!(
            "With the score scaled to run from 0 (worst) to 1 (best):\n{text}\nOn the score's own range, {worst} (worst) to {best} (best):\n{own}"
        );
    }
    let (n, baseline, d, epsilon) =
        (grouped(design.n()), grouped(analysis.baseline_reports), design.d(), design.epsilon());
    text += &format!("\nn = {n} reports, {baseline} of them in the baseline block; d = {d}, epsilon = {epsilon}\n");
    if analysis.repeats > 0 {
        text += &format!(
            "{} further reports were given twice, by their `id`, and are left out\n",
            grouped(analysis.repeats)
        );
    }
    text += &format!("{label} ({}), with the {} interval\n\n", procedure.method(), procedure.interval());
    if analysis.is_outside_range() { text + CONTRADICTION } else { text + &remarks(analysis).join("\n\n") }
}
