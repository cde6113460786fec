//! `welfare risk` and `plan`, which simulate nothing.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde_json::{Value, json};
use welfare_core::{Design, Estimator, Model, Objective, Precision};
use welfare_figures::{brief, grouped};
use welfare_sweep::{EstimatorEntry, PatternEntry, SummaryRow, predict};
use welfare_tables::Node;
use welfare_trial::Protocol;

use crate::arguments::{PlanArguments, RiskArguments};
use crate::output::{aligned, or_dash, print, print_json};

pub(super) fn read_estimator(text: &str) -> Result<EstimatorEntry> {
    Ok(EstimatorEntry::read(&Node::argument("--estimator", text)?, Path::new(""))?)
}

fn read_patterns(texts: &[String]) -> Result<Vec<PatternEntry>> {
    let read = |text: &str| PatternEntry::read(&Node::argument("--pattern", text)?, Path::new(""));
    let lists = texts.iter().map(String::as_str).chain(texts.is_empty().then_some("least-favourable")).map(read);
    Ok(lists.collect::<welfare_tables::Result<Vec<_>>>()?.concat())
}

/// A row without the columns that only a simulation has.
fn predicted(row: &SummaryRow) -> Result<Value> {
    let mut object: serde_json::Map<_, _> = serde_json::from_value(serde_json::to_value(row)?)?;
    let measured: Vec<String> = object.keys().filter_map(|name| name.strip_suffix("_mcse")).map(Into::into).collect();
    let is_simulated = |name: &str| {
        measured.iter().any(|one| one == name.trim_end_matches("_mcse"))
            || ["replicates", "engine", "seed"].contains(&name)
    };
    object.retain(|name, _| !is_simulated(name));
    Ok(object.into())
}

fn blocks(row: &SummaryRow) -> String {
    let [baseline, pilot, evaluation] = [row.baseline_block, row.pilot_block, row.evaluation_block].map(grouped);
    format!("{}; blocks of {baseline} (baseline), {pilot} (pilot) and {evaluation} (evaluation)", row.method)
}

pub(super) fn risk(arguments: &RiskArguments) -> Result<()> {
    let (model, patterns) = (arguments.model.model(), read_patterns(&arguments.pattern)?);
    let d = arguments
        .d
        .or(patterns.iter().find_map(PatternEntry::strata))
        .context("--d is needed, unless a `file` pattern sets it")?;
    let design = Design::new(arguments.n, d, arguments.epsilon, model)?;
    let mut estimators = arguments.estimator.iter().map(|text| read_estimator(text)).collect::<Result<Vec<_>>>()?;
    estimators
        .extend(estimators.is_empty().then(|| EstimatorEntry::new(Estimator::leading(model.target, Objective::Mse))));
    let groups: Vec<_> = estimators.par_iter().map(|estimator| predict(&design, estimator, &patterns)).collect();
    let groups = groups.into_iter().collect::<welfare_tables::Result<Vec<_>>>()?;
    if arguments.json {
        return print_json(groups.iter().flatten().map(predicted).collect::<Result<Vec<_>>>()?);
    }
    let rows = groups.iter().flatten().map(|row| {
        let [bias, mse, worst, radius] =
            [row.predicted_bias, row.predicted_mse, row.worst_mse, row.radius].map(|value| or_dash(value.map(brief)));
        [
            row.estimator.clone(),
            row.pattern.clone(),
            or_dash(row.theta.map(brief)),
            bias,
            mse,
            worst,
            row.interval.to_string(),
            radius,
        ]
    });
    let table = aligned(
        ["estimator", "pattern", "theta", "predicted_bias", "predicted_mse", "worst_mse", "interval", "radius"],
        rows,
    );
    let rate = design
        .rate()
        .map_or("rho does not apply".into(), |rate| format!("rho = {} ({})", brief(rate.rho), rate.regime));
    let methods: String = groups.iter().map(|rows| format!("{}: {}\n", rows[0].estimator, blocks(&rows[0]))).collect();
    let [t, risk, length] = [Some(design.t()), groups[0][0].lower_bound, groups[0][0].length_lower_bound]
        .map(|value| or_dash(value.map(brief)));
    print(format!(
        "t = {t}, {rate}\n\n{table}\n{methods}\nNo private protocol has a worst-case MSE below {risk}, or an honest interval shorter than {length}."
    ))
}

pub(super) fn plan(arguments: &PlanArguments) -> Result<()> {
    let protocol = arguments.protocol.as_deref().map(Protocol::open).transpose()?;
    let (d, epsilon, model) = match protocol.as_ref().map(Protocol::design) {
        Some(design) => (design.d(), design.epsilon(), Model { level: arguments.model.level, ..*design.model() }),
        None => (
            arguments.d.context("--d is needed")?,
            arguments.epsilon.context("--epsilon is needed")?,
            arguments.model.model(),
        ),
    };
    let precision = arguments
        .rmse
        .map(Precision::Rmse)
        .or(arguments.length.map(Precision::Length))
        .context("--rmse or --length is needed")?;
    let (Precision::Rmse(wanted) | Precision::Length(wanted)) = precision;
    if let Some(score) = protocol.as_ref().and_then(Protocol::score) {
        ensure!(
            wanted < 1.0,
            "the precision is on the score scaled to run from 0 to 1; {wanted} of its points would be {}",
            brief(wanted / score.width())
        );
    }
    let (objective, design) = (precision.objective(), *precision.plan(d, epsilon, model)?.design());
    let row =
        predict(&design, &EstimatorEntry::new(Estimator::leading(model.target, objective)), &read_patterns(&[])?)?
            .remove(0);
    let (worst_mse, radius) = row.worst_mse.zip(row.radius).context("the estimator has no prediction")?;
    let (rmse, length) = (worst_mse.sqrt(), (2.0 * radius).min(model.width()));
    if arguments.json {
        let mut object = predicted(&row)?;
        [object["objective"], object["rmse"], object["length"]] = [json!(objective), json!(rmse), json!(length)];
        return print_json([object]);
    }
    let advice = protocol.map(|_| format!("To run this trial, put these lines in the protocol:\n  expected-participants = {}\n  objective = \"{objective}\"", row.n));
    print(format!(
        "n = {}\nFor every population with bounds = \"{}\", {} participants give an RMSE of at most {} and a certified {}% interval no longer than {}.\n{}: {}\n{}",
        row.n,
        model.bounds,
        grouped(row.n),
        brief(rmse),
        super::estimate::percent(model.level),
        brief(length),
        row.estimator,
        blocks(&row),
        advice.unwrap_or_default()
    ))
}
