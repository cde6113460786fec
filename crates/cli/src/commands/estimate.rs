//! `welfare estimate`.

use anyhow::Result;
use serde_json::{Value, json};
use welfare_core::{Estimate, Interval};
use welfare_figures::{brief, grouped};
use welfare_trial::{Analysis, Needed, Protocol};

use super::predict::read_estimator;
use crate::arguments::EstimateArguments;
use crate::output::{print, print_json};

pub(super) fn percent(level: f64) -> f64 {
    (level * 1e12).round() / 1e10
}

/// The welfare, the baseline and the gain in the units of a score.
fn on_the_score(analysis: &Analysis, (low, high): (f64, f64)) -> (Estimate, Option<f64>, Estimate) {
    let scaled = |estimate: Estimate, start: f64| {
        let [value, lower, upper] =
            [estimate.value, estimate.lower, estimate.upper].map(|share| start + share * (high - low));
        Estimate { value, lower, upper }
    };
    (
        scaled(analysis.welfare, low),
        analysis.baseline.map(|share| low + share * (high - low)),
        scaled(analysis.gain, 0.0),
    )
}

fn figures((welfare, baseline, gain): (Estimate, Option<f64>, Estimate), analysis: &Analysis) -> Value {
    json!({
        "estimate": welfare.value, "ci_lower": welfare.lower, "ci_upper": welfare.upper, "baseline": baseline,
        "gain": analysis.uses_vectors().then_some(gain.value), "gain_ci_lower": gain.lower, "gain_ci_upper": gain.upper,
    })
}

fn object(protocol: &Protocol, analysis: &Analysis, label: &str) -> Value {
    let (procedure, design, blocks) = (&analysis.procedure, analysis.procedure.design(), analysis.procedure.blocks());
    let mut object = json!({
        "n": design.n(), "d": design.d(), "epsilon": design.epsilon(), "level": design.model().level,
        "estimator": label, "interval": procedure.interval(), "method": procedure.method(),
        "raw_estimate": analysis.raw_estimate, "radius": procedure.radius(), "worst_mse": procedure.worst_mse(),
        "baseline_block": blocks.baseline, "pilot_block": blocks.pilot, "evaluation_block": blocks.evaluation,
        "vacuous": analysis.is_vacuous, "coarse": analysis.is_coarse,
        "needed_for_welfare": analysis.needed_for_welfare(protocol), "needed_for_gain": analysis.needed_for_gain(protocol),
        "score": protocol.score_range().map(|range| figures(on_the_score(analysis, range), analysis)),
    });
    for (name, value) in
        figures((analysis.welfare, analysis.baseline, analysis.gain), analysis).as_object().into_iter().flatten()
    {
        object[name] = value.clone();
    }
    object
}

/// Interval ends are rounded outwards, so that what is printed still covers.
fn lines((welfare, baseline, gain): (Estimate, Option<f64>, Estimate), analysis: &Analysis, width: f64) -> String {
    let digits = (2.0 - (analysis.procedure.radius() * width).log10().floor()).clamp(0.0, 15.0) as usize;
    let (unit, level) = (10f64.powi(digits as i32), percent(analysis.procedure.design().model().level));
    let line = |Estimate { value, lower, upper }, is_estimated| {
        let value = if is_estimated { format!("{value:.digits$}") } else { "not estimated".into() };
        format!(
            "{value}, {level}% interval [{:.digits$}, {:.digits$}]",
            (lower * unit).floor() / unit,
            (upper * unit).ceil() / unit
        )
    };
    let baseline =
        baseline.map_or("unknown, as nobody joined the baseline block".into(), |value| format!("{value:.digits$}"));
    format!(
        "welfare of the best rule:     {}\nbaseline (a fair coin):       {baseline}\ngain over random assignment:  {}\n",
        line(welfare, true),
        line(gain, analysis.uses_vectors())
    )
}

fn guarantee(analysis: &Analysis) -> String {
    let level = percent(analysis.procedure.design().model().level);
    match analysis.procedure.interval() {
        Interval::Certified => format!(
            "Guarantee: each interval holds its true value in at least {level}% of trials, whatever the strata's sizes and effects, ties\n\
             included. It is about the population that the participants were drawn from, with treatment randomised as the protocol says."
        ),
        Interval::BiasAware => format!("No guarantee: each interval allows for the worst bias, and covers in about {level}% of trials or more by a normal approximation."),
        Interval::Wald | Interval::Paper => "No guarantee: a Wald interval ignores the bias at ties, and can miss nearly always. It is for comparison only.".into(),
    }
}

fn text(protocol: &Protocol, analysis: &Analysis, label: &str) -> String {
    let (procedure, design) = (&analysis.procedure, analysis.procedure.design());
    let mut text = lines((analysis.welfare, analysis.baseline, analysis.gain), analysis, 1.0);
    if let Some((low, high)) = protocol.score_range() {
        text = format!(
            "With the score scaled to run from 0 to 1:\n{text}\nOn the score's own range, {low} to {high}:\n{}",
            lines(on_the_score(analysis, (low, high)), analysis, high - low)
        );
    }
    let (n, baseline) = (grouped(design.n()), grouped(analysis.baseline_reports));
    text += &format!(
        "\nn = {n} reports, {baseline} of them in the baseline block; d = {}, epsilon = {}\n",
        design.d(),
        design.epsilon()
    );
    text += &format!(
        "{label} ({}), with the {} interval\n\n{}\n",
        procedure.method(),
        procedure.interval(),
        guarantee(analysis)
    );
    let needed = |needed: Option<Needed>, what: &dyn Fn(f64) -> String| match needed {
        Some(Needed { radius, participants }) if participants <= design.n() => format!(
            "There are enough participants {}, had the protocol expected that many and its own estimator been used.\n",
            what(radius)
        ),
        Some(Needed { radius, participants }) => {
            format!("About {} participants would be needed {}.\n", grouped(participants), what(radius))
        }
        None => "More participants than the limit of 2^53 would be needed.\n".into(),
    };
    if !analysis.uses_vectors() {
        let vectors = grouped(design.n() - analysis.baseline_reports);
        text += &format!(
            "\nThe estimate uses none of the {vectors} vector reports, and knows nothing of the strata: it takes the gain to be\nthe constant with the least worst-case error.\n"
        );
    }
    if analysis.is_vacuous || analysis.is_coarse {
        text += if analysis.is_vacuous {
            "\nThe welfare's interval is vacuous: it is nearly the whole range.\n"
        } else {
            "\nThe welfare's interval is coarse: it is no shorter than the baseline block alone could make it.\n"
        };
        text += &needed(analysis.needed_for_welfare(protocol), &|radius| {
            format!("for a length of {}", brief(2.0 * radius))
        });
    }
    if analysis.gain.lower <= 0.0 {
        text += "\nThe gain's interval includes 0: these reports do not show that any rule beats random assignment.\n";
        text += &needed(analysis.needed_for_gain(protocol), &|radius| {
            format!("for an estimated gain of {} to exclude 0", brief(radius))
        });
    }
    text
}

pub(super) fn estimate(arguments: &EstimateArguments) -> Result<()> {
    let protocol = Protocol::open(&arguments.protocol)?;
    let (label, estimator, interval) = match &arguments.estimator {
        None => (protocol.estimator().name().into(), protocol.estimator(), None),
        Some(text) => read_estimator(text).map(|entry| (entry.label, entry.estimator, entry.given_interval))?,
    };
    // An estimator's usual interval may be there only for comparison, so a trial gets it only by asking.
    let estimator = estimator.with_interval(arguments.interval.or(interval).unwrap_or(Interval::Certified));
    let analysis = welfare_trial::estimate(&protocol, &arguments.reports, &estimator, arguments.level)?;
    if arguments.json {
        print_json([object(&protocol, &analysis, &label)])
    } else {
        print(text(&protocol, &analysis, &label))
    }
}
