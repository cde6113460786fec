//! A design's risk, and the size of trial that a precision needs. Nothing is simulated.

use std::fmt::{self, Display, Formatter};

use rayon::prelude::*;
use serde::ser::{Error as _, Serialize, Serializer};
use serde_json::{Map, Value, json};
use welfare_core::{Design, Estimator, Groups, Interval, Model, Objective, PatternKind, Precision, Target};
use welfare_tables::{Error, Node, Result, aligned, brief, brief_or_dash, grouped, percent};

use crate::computed::predict;
use crate::experiment::{EstimatorEntry, PatternEntry, Supplied};
use crate::summary::SummaryRow;

fn refused(cause: welfare_core::Error) -> Error {
    Error::Input(cause.to_string())
}

fn least_favourable() -> Result<Vec<PatternEntry>> {
    PatternEntry::read(&Node::argument("--pattern", PatternKind::LeastFavourable.name())?, &Supplied::default())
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
        groups: Groups,
        mut estimators: Vec<EstimatorEntry>,
        mut patterns: Vec<PatternEntry>,
    ) -> Result<Self> {
        let Some(d) = d.or(patterns.iter().find_map(PatternEntry::strata)) else {
            return Err(Error::Input("--d is needed, unless a `file` pattern sets it".into()));
        };
        let design =
            Design::new(n, d, epsilon, model).and_then(|design| design.with_groups(groups)).map_err(refused)?;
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
        if let Some(bound) = self.rows().find_map(|PredictedRow(row)| row.channel_bound) {
            write!(out, "\nWith the paper's messages, no estimator has one below about {}.", brief(bound))?;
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
    /// What was asked for.
    pub precision: Precision,
    /// The root of its worst-case mean squared error.
    pub rmse: f64,
    /// The greatest length of its interval.
    pub length: f64,
    /// The number of groups that needs fewer people, of the row's own and the one with the least noise.
    pub best_groups: u64,
    /// The participants that [`Self::best_groups`] need.
    pub best_n: u64,
    is_for_protocol: bool,
}

impl TrialSize {
    /// Finds the number of participants for a design's groups, and for the best. The design's own `n` plays no part.
    pub fn new(setting: &Design, precision: Precision, interval: Interval) -> Result<Self> {
        let model = setting.model();
        // The target `ate` has no vector messages, and too many strata cannot have groups.
        let rival =
            setting.with_groups(Groups::Best).ok().filter(|best| best != setting && model.target != Target::Ate);
        let plan = |setting: &Design| precision.plan_for(setting, interval).map(|procedure| *procedure.design());
        let (design, rival) = rayon::join(|| plan(setting), || rival.as_ref().map(plan).transpose());
        let design = design.map_err(refused)?;
        let best = rival.map_err(refused)?.filter(|rival| rival.n() < design.n()).unwrap_or(design);

        let estimator = Estimator::leading(model.target, precision.objective()).with_interval(interval);
        let row = predict(&design, &EstimatorEntry::new(estimator), &least_favourable()?)?.remove(0);
        let Some((worst_mse, radius)) = row.worst_mse.zip(row.radius) else {
            return Err(Error::Input(format!("`{}` has no prediction to plan by", row.estimator)));
        };
        Ok(Self {
            row: PredictedRow(row),
            precision,
            rmse: worst_mse.sqrt(),
            length: (2.0 * radius).min(model.width()),
            best_groups: best.groups(),
            best_n: best.n(),
            is_for_protocol: false,
        })
    }

    /// Makes the text end in the lines that a protocol needs for this trial.
    pub fn for_protocol(self) -> Self {
        Self { is_for_protocol: true, ..self }
    }

    fn write_protocol_lines(&self, out: &mut Formatter) -> fmt::Result {
        let (n, objective) = (self.row.0.n, self.precision.objective());
        writeln!(out, "\nTo run this trial, put these lines in the protocol:")?;
        writeln!(out, "  expected-participants = {n}\n  objective = \"{objective}\"")?;
        if self.best_groups != self.row.0.groups {
            writeln!(out, "For the smaller trial, put these in their place, before any report is made:")?;
            writeln!(out, "  groups = {}\n  expected-participants = {}", self.best_groups, self.best_n)?;
            writeln!(out, "  objective = \"{objective}\"")?;
        }
        Ok(())
    }
}

impl Display for TrialSize {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let SummaryRow { n, bounds, level, interval, .. } = self.row.0;
        let (people, rmse, level, length) = (grouped(n), brief(self.rmse), percent(level), brief(self.length));
        writeln!(out, "n = {n}")?;
        writeln!(
            out,
            "For every population with bounds = \"{bounds}\", {people} participants give an RMSE of at most {rmse} \
             and a {interval} {level}% interval no longer than {length}."
        )?;
        if let Precision::Personalising { worth, power } = self.precision {
            let power = percent(power);
            writeln!(
                out,
                "If personalising is worth {worth} or more, its own interval lies above 0 in at least {power}% of trials."
            )?;
        }
        if interval != Interval::Certified {
            writeln!(out, "That rests on a normal approximation, and on `welfare estimate --interval {interval}`.")?;
        }
        self.row.write_method(out)?;
        if self.best_groups == self.row.0.groups {
            writeln!(out, "\nThis is with groups = {}, which is the best.", self.row.0.groups)?;
        } else {
            let (groups, best, people) = (self.row.0.groups, self.best_groups, grouped(self.best_n));
            writeln!(
                out,
                "\nThis is with groups = {groups}. With the best, groups = {best}, {people} participants are enough."
            )?;
        }
        if self.is_for_protocol {
            self.write_protocol_lines(out)?;
        }
        Ok(())
    }
}

impl Serialize for TrialSize {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut columns = self.row.columns().map_err(S::Error::custom)?;
        let mut add = |key: &str, value: Value| columns.insert(key.into(), value);
        add("objective", json!(self.precision.objective()));
        add("rmse", json!(self.rmse));
        add("length", json!(self.length));
        add("best_groups", json!(self.best_groups));
        add("best_n", json!(self.best_n));
        if let Precision::Personalising { worth, power } = self.precision {
            add("personalising", json!(worth));
            add("power", json!(power));
        }
        columns.serialize(serializer)
    }
}
