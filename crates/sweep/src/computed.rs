//! What is known of a row without simulation.

use serde::{Deserialize, Serialize};
use welfare_core::{Blocks, Clipping, Design, Engine, LowerBound, Prediction, Procedure, Target};
use welfare_tables::{Error, Result, Value};

use crate::experiment::{EstimatorEntry, PatternEntry, blame, cell_name};
use crate::summary::{Measured, SummaryRow};

/// An estimator fitted to a design. It is stored, and serves every pattern.
#[derive(Serialize, Deserialize)]
pub(crate) struct Fit {
    pub(crate) procedure: Procedure,
    bound: LowerBound,
}

/// A row's computed columns. It is stored.
#[derive(Serialize, Deserialize)]
pub(crate) struct Computed {
    method: String,
    pub(crate) blocks: Blocks,
    pub(crate) clipping: Clipping,
    radius: f64,
    worst_mse: f64,
    bound: LowerBound,
    pub(crate) truth: f64,
    theta: Option<f64>,
    baseline: f64,
    pub(crate) prediction: Prediction,
}

impl Fit {
    pub(crate) fn new(design: &Design, entry: &EstimatorEntry) -> Result<Self> {
        let procedure = blame(&entry.place, design, entry.estimator.fit(design))?;
        Ok(Self { procedure, bound: LowerBound::optimised(design) })
    }

    pub(crate) fn on(&self, entry: &PatternEntry) -> Result<Computed> {
        let (procedure, design) = (&self.procedure, self.procedure.design());
        let population = blame(&entry.place, design, entry.pattern.population(procedure))?;
        Ok(Computed {
            method: procedure.method().into(),
            blocks: procedure.blocks(),
            clipping: procedure.clipping(),
            radius: procedure.radius(),
            worst_mse: procedure.worst_mse(),
            bound: self.bound,
            truth: population.truth(design.model()),
            theta: population.size(),
            baseline: population.baseline(),
            prediction: blame(&entry.place, design, procedure.predict(&population))?,
        })
    }
}

impl Computed {
    /// The summary's row, before anything is measured.
    pub(crate) fn describe(
        &self,
        design: &Design,
        pattern: &PatternEntry,
        entry: &EstimatorEntry,
        engine: Engine,
        seed: u64,
    ) -> SummaryRow {
        let (model, rate) = (design.model(), design.rate());
        SummaryRow {
            cell: cell_name(design, pattern),
            n: design.n(),
            d: design.d(),
            epsilon: design.epsilon(),
            t: design.t(),
            rho: rate.map(|rate| rate.rho),
            regime: rate.map(|rate| rate.regime),
            pattern: pattern.label.clone(),
            estimator: entry.label.clone(),
            interval: entry.estimator.interval(),
            truth: self.truth,
            replicates: 0,
            bias: Measured::NONE,
            mse: Measured::NONE,
            raw_bias: Measured::NONE,
            raw_mse: Measured::NONE,
            coverage: Measured::NONE,
            length: Measured::NONE,
            target: model.target,
            bounds: model.bounds,
            treatment_probability: model.treatment_probability,
            level: model.level,
            engine,
            seed,
            kind: pattern.pattern.kind(),
            theta: self.theta,
            sigmas: self.theta.map(|theta| theta / design.sigma()),
            baseline: (model.target != Target::PairedTv).then_some(self.baseline),
            expect_fail: entry.expect_fail.clone(),
            family: entry.estimator.name().into(),
            method: self.method.clone(),
            baseline_block: self.blocks.baseline,
            pilot_block: self.blocks.pilot,
            evaluation_block: self.blocks.evaluation,
            radius: Some(self.radius),
            predicted_bias: Some(self.prediction.bias),
            predicted_mse: Some(self.prediction.mse),
            least_predicted_mse: Some(self.prediction.least_mse),
            predicted_squared_error_sd: Some(self.prediction.squared_error_sd),
            predicted_tail: Some(self.prediction.tail),
            worst_mse: Some(self.worst_mse),
            lower_bound: Some(self.bound.risk),
            length_lower_bound: Some(self.bound.length),
        }
    }
}

/// Refuses a row that holds a NaN or an infinity, which no reader of the summary would accept.
pub(crate) fn require_numbers(row: &SummaryRow, entry: &EstimatorEntry) -> Result<()> {
    for (column, value) in row.values().into_iter().enumerate() {
        if let Value::Float(number) = value
            && !number.is_finite()
        {
            let (name, ..) = &SummaryRow::schema()[column];
            return Err(Error::Input(format!(
                "{}: `{}` on `{}` gives {name} = {number}, which is not a finite number (at n = {}, d = {}, epsilon = {})",
                entry.place, entry.label, row.pattern, row.n, row.d, row.epsilon
            )));
        }
    }
    Ok(())
}

/// The summary's rows for one estimator on some patterns, with nothing simulated.
pub fn predict(design: &Design, estimator: &EstimatorEntry, patterns: &[PatternEntry]) -> Result<Vec<SummaryRow>> {
    let fit = Fit::new(design, estimator)?;
    patterns
        .iter()
        .map(|pattern| {
            let row = fit.on(pattern)?.describe(design, pattern, estimator, Engine::default(), 0);
            require_numbers(&row, estimator)?;
            Ok(row)
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Experiment;

    #[test]
    fn a_value_that_is_not_finite_is_bad_input_that_names_its_column() {
        let text = "estimators = 'plug-in'\npatterns = 'ties'\ngrid = { d = 2, epsilon = 1, n = 100 }";
        let experiment = Experiment::parse("a.toml".as_ref(), text).unwrap();
        let entry = &experiment.estimators[0];
        let sound = predict(&experiment.rows[0].design, entry, &experiment.patterns).unwrap().remove(0);
        let predicted = SummaryRow { predicted_mse: Some(f64::NAN), ..sound.clone() };
        let measured = SummaryRow { raw_mse: Measured { value: Some(1.0), mcse: Some(f64::INFINITY) }, ..sound };
        for (row, words) in [(predicted, "predicted_mse = NaN"), (measured, "raw_mse_mcse = inf")] {
            assert!(matches!(require_numbers(&row, entry), Err(Error::Input(cause)) if cause.contains(words)));
        }
    }
}
