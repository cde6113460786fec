//! A design's risk, and the size of trial that a precision needs. Nothing is simulated.

use std::fmt::{self, Display, Formatter};
use std::path::Path;

use rayon::prelude::*;
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::{Map, Value, json};
use welfare_core::{Design, Estimator, Model, Objective, PatternKind, Precision};
use welfare_tables::{Error, Node, Result, aligned, brief, brief_or_dash, grouped, percent};

use crate::computed::predict;
use crate::experiment::{EstimatorEntry, PatternEntry};
use crate::summary::SummaryRow;

fn refused(cause: welfare_core::Error) -> Error {
    Error::Input(cause.to_string())
}

fn least_favourable() -> Result<Vec<PatternEntry>> {
    PatternEntry::read(&Node::argument("--pattern", PatternKind::LeastFavourable.name())?, Path::new(""))
}

/// A summary row for which nothing was simulated. It serialises without the columns of a simulation.
#[derive(Debug, Clone, PartialEq)]
pub struct PredictedRow(pub SummaryRow);

impl PredictedRow {
    fn columns(&self) -> serde_json::Result<Map<String, Value>> {
        let mut columns: Map<_, _> = serde_json::from_value(serde_json::to_value(&self.0)?)?;
        let errors: Vec<String> = columns.keys().filter(|name| name.ends_with("_mcse")).cloned().collect();
        let is_measured =
            |name: &str| errors.iter().any(|error| error == name || error.strip_suffix("_mcse") == Some(name));
        columns.retain(|name, _| !is_measured(name) && !["replicates", "engine", "seed"].contains(&name.as_str()));
        Ok(columns)
    }

    /// Writes a line with the estimator's rule and blocks.
    fn write_method(&self, out: &mut Formatter) -> fmt::Result {
        let row = &self.0;
        let [baseline, pilot, evaluation] = [row.baseline_block, row.pilot_block, row.evaluation_block].map(grouped);
        let blocks = format!("{baseline} (baseline), {pilot} (pilot) and {evaluation} (evaluation)");
        write!(out, "{}: {}; blocks of {blocks}", row.estimator, row.method)
    }
}

impl Serialize for PredictedRow {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.columns().map_err(S::Error::custom)?.serialize(serializer)
    }
}

/// Some estimators' predicted risks in one design, as `welfare risk` prints them. It serialises as its rows.
#[derive(Debug, Clone)]
pub struct Risk {
    /// A row for each pattern, for each estimator. Neither list is empty.
    by_estimator: Vec<Vec<PredictedRow>>,
}

impl Risk {
    /// Predicts each estimator's risk on each pattern.
    ///
    /// No estimator means the target's leading one, and no pattern the least favourable. A `file` pattern can set `d`.
    pub fn new(
        n: u64,
        d: Option<u64>,
        epsilon: f64,
        model: Model,
        mut estimators: Vec<EstimatorEntry>,
        mut patterns: Vec<PatternEntry>,
    ) -> Result<Self> {
        let Some(d) = d.or(patterns.iter().find_map(PatternEntry::strata)) else {
            return Err(Error::Input("--d is needed, unless a `file` pattern sets it".into()));
        };
        let design = Design::new(n, d, epsilon, model).map_err(refused)?;
        if estimators.is_empty() {
            estimators.push(EstimatorEntry::new(Estimator::leading(model.target, Objective::Mse)));
        }
        if patterns.is_empty() {
            patterns = least_favourable()?;
        }
        let rows = |estimator| Ok(predict(&design, estimator, &patterns)?.into_iter().map(PredictedRow).collect());
        // Collected in two steps, so that the error is the first estimator's whichever thread fails first.
        let predicted: Vec<Result<_>> = estimators.par_iter().map(rows).collect();
        Ok(Self { by_estimator: predicted.into_iter().collect::<Result<_>>()? })
    }

    /// The rows, by estimator and then by pattern.
    pub fn rows(&self) -> impl Iterator<Item = &PredictedRow> {
        self.by_estimator.iter().flatten()
    }
}

impl Display for Risk {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let first = &self.by_estimator[0][0].0;
        match first.rho.zip(first.regime) {
            Some((rho, regime)) => writeln!(out, "t = {}, rho = {} ({regime})", brief(first.t), brief(rho))?,
            None => writeln!(out, "t = {}, rho does not apply", brief(first.t))?,
        }
        let lines = self.rows().map(|PredictedRow(row)| {
            let [theta, bias, mse, worst, radius] =
                [row.theta, row.predicted_bias, row.predicted_mse, row.worst_mse, row.radius].map(brief_or_dash);
            [row.estimator.clone(), row.pattern.clone(), theta, bias, mse, worst, row.interval.to_string(), radius]
        });
        let heading =
            ["estimator", "pattern", "theta", "predicted_bias", "predicted_mse", "worst_mse", "interval", "radius"];
        writeln!(out, "\n{}", aligned(heading, lines))?;
        for rows in &self.by_estimator {
            rows[0].write_method(out)?;
            writeln!(out)?;
        }
        if let Some((risk, length)) =
            self.rows().find_map(|PredictedRow(row)| row.lower_bound.zip(row.length_lower_bound))
        {
            let [risk, length] = [risk, length].map(brief);
            write!(
                out,
                "\nNo private protocol has a worst-case MSE below {risk}, or an honest interval shorter than {length}."
            )?;
        }
        Ok(())
    }
}

impl Serialize for Risk {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows())
    }
}

/// The size of trial that reaches a precision, as `welfare plan` prints it.
#[derive(Debug, Clone)]
pub struct TrialSize {
    /// The leading estimator at that size, on its least favourable pattern.
    pub row: PredictedRow,
    /// What the estimator is tuned for.
    pub objective: Objective,
    /// The root of its worst-case mean squared error.
    pub rmse: f64,
    /// The greatest length of its certified interval.
    pub length: f64,
    is_for_protocol: bool,
}

impl TrialSize {
    /// Finds the number of participants.
    pub fn new(d: u64, epsilon: f64, model: Model, precision: Precision) -> Result<Self> {
        let (objective, procedure) = (precision.objective(), precision.plan(d, epsilon, model).map_err(refused)?);
        let estimator = EstimatorEntry::new(Estimator::leading(model.target, objective));
        let row = predict(procedure.design(), &estimator, &least_favourable()?)?.remove(0);
        let Some((worst_mse, radius)) = row.worst_mse.zip(row.radius) else {
            return Err(Error::Input(format!("`{}` has no prediction to plan by", row.estimator)));
        };
        let (rmse, length) = (worst_mse.sqrt(), (2.0 * radius).min(model.width()));
        Ok(Self { row: PredictedRow(row), objective, rmse, length, is_for_protocol: false })
    }

    /// Makes the text end in the lines that a protocol needs for this trial.
    pub fn for_protocol(self) -> Self {
        Self { is_for_protocol: true, ..self }
    }
}

impl Display for TrialSize {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let SummaryRow { n, bounds, level, .. } = self.row.0;
        let (people, rmse, level, length) = (grouped(n), brief(self.rmse), percent(level), brief(self.length));
        writeln!(out, "n = {n}")?;
        writeln!(
            out,
            "For every population with bounds = \"{bounds}\", {people} participants give an RMSE of at most {rmse} \
             and a certified {level}% interval no longer than {length}."
        )?;
        self.row.write_method(out)?;
        if self.is_for_protocol {
            writeln!(out, "\nTo run this trial, put these lines in the protocol:")?;
            write!(out, "  expected-participants = {n}\n  objective = \"{}\"", self.objective)?;
        }
        Ok(())
    }
}

impl Serialize for TrialSize {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut columns = self.row.columns().map_err(S::Error::custom)?;
        columns.insert("objective".into(), json!(self.objective));
        columns.insert("rmse".into(), json!(self.rmse));
        columns.insert("length".into(), json!(self.length));
        columns.serialize(serializer)
    }
}
