//! What is known of a row without simulation.

use std::collections::HashMap;
use std::sync::Mutex;

use welfare_core::{Blocks, Clipping, Design, Engine, LowerBound, Prediction, Procedure, StoredProcedure, Target};
use welfare_tables::{Error, Result, Value};

use crate::experiment::{EstimatorEntry, PatternEntry, Recipe, blame, cell_name};
use crate::key::{Key, design_fields, key};
use crate::records::{ComputedRecord, FitRecord};
use crate::store::lock;
use crate::summary::{Measured, SummaryRow};

/// The lower bounds of a row, by their places in a stored list. A bound that does not apply is absent.
#[derive(Clone)]
struct Bounds(Vec<Option<f64>>);

impl Bounds {
    const RISK: usize = 0;
    const LENGTH: usize = 1;
    const CHANNEL: usize = 2;

    /// `design` has the row's own channel.
    fn new(design: &Design) -> Self {
        if !design.is_private() {
            return Self(Vec::new());
        }
        let LowerBound { risk, length } = LowerBound::optimised(design);
        Self(vec![Some(risk), Some(length), LowerBound::of_channel(design)])
    }

    fn get(&self, place: usize) -> Option<f64> {
        self.0.get(place).copied().flatten()
    }
}

/// The bounds of the designs that have been met. They can cost more than a fit, and are the same for every estimator.
#[derive(Default)]
pub(crate) struct KnownBounds(Mutex<HashMap<Key, Bounds>>);

impl KnownBounds {
    fn of(&self, design: &Design) -> Bounds {
        let name = key(&(design_fields(design), design.groups(), design.is_private()));
        let known = lock(&self.0).get(&name).cloned();
        known.unwrap_or_else(|| {
            let bounds = Bounds::new(design);
            lock(&self.0).insert(name, bounds.clone());
            bounds
        })
    }
}

/// An estimator fitted to a design, which serves every pattern.
pub(crate) struct Fit {
    /// For a user's estimator, the built-in one whose count of replicates it takes.
    pub(crate) procedure: Procedure,
    /// The blocks that are drawn. They are the procedure's, unless a user's estimator has shares of its own.
    pub(crate) blocks: Blocks,
    bounds: Bounds,
}

/// A row's computed columns. For a user's estimator, those that come from [`Fit::procedure`] are not published.
pub(crate) struct Computed {
    method: String,
    pub(crate) blocks: Blocks,
    radius: f64,
    worst_mse: f64,
    bounds: Bounds,
    pub(crate) truth: f64,
    theta: Option<f64>,
    baseline: f64,
    pub(crate) prediction: Prediction,
}

impl Fit {
    pub(crate) fn new(design: &Design, entry: &EstimatorEntry) -> Result<Self> {
        Self::sharing(design, entry, &KnownBounds::default())
    }

    /// As [`Self::new`], for one of many fits.
    pub(crate) fn sharing(design: &Design, entry: &EstimatorEntry, known: &KnownBounds) -> Result<Self> {
        let fitted = match &entry.recipe {
            Recipe::BuiltIn(estimator) => estimator.fit(design).map(|procedure| (procedure.blocks(), procedure)),
            Recipe::External(external) => external.fit(design).map(|(procedure, blocks)| (blocks, procedure)),
        };
        let (blocks, procedure) = blame(&entry.place, design, fitted)?;
        let bounds = known.of(procedure.design());
        Ok(Self { procedure, blocks, bounds })
    }

    pub(crate) fn record(&self) -> FitRecord {
        FitRecord {
            procedure: StoredProcedure::new(&self.procedure),
            blocks: self.blocks.into(),
            bounds: self.bounds.0.clone(),
        }
    }

    pub(crate) fn restore(record: &FitRecord, design: &Design, entry: &EstimatorEntry) -> Result<Self> {
        let procedure = blame(&entry.place, design, record.procedure.restore(design))?;
        Ok(Self { procedure, blocks: record.blocks.into(), bounds: Bounds(record.bounds.clone()) })
    }

    pub(crate) fn on(&self, entry: &PatternEntry) -> Result<Computed> {
        let (procedure, design) = (&self.procedure, self.procedure.design());
        let population = blame(&entry.place, design, entry.pattern.population(procedure))?;
        Ok(Computed {
            method: procedure.method().into(),
            blocks: self.blocks,
            radius: procedure.radius(),
            worst_mse: procedure.worst_mse(),
            bounds: self.bounds.clone(),
            truth: population.truth(design.model()),
            theta: population.size(),
            baseline: population.baseline(),
            prediction: blame(&entry.place, design, procedure.predict(&population))?,
        })
    }
}

impl From<Computed> for ComputedRecord {
    fn from(computed: Computed) -> Self {
        let Computed { method, blocks, radius, worst_mse, bounds, truth, theta, baseline, prediction } = computed;
        let Prediction { bias, mse, least_mse, squared_error_sd, tail } = prediction;
        let prediction = [bias, mse, least_mse, squared_error_sd, tail];
        Self { method, blocks: blocks.into(), radius, worst_mse, bounds: bounds.0, truth, theta, baseline, prediction }
    }
}

impl From<ComputedRecord> for Computed {
    fn from(record: ComputedRecord) -> Self {
        let ComputedRecord { method, blocks, radius, worst_mse, bounds, truth, theta, baseline, prediction } = record;
        let [bias, mse, least_mse, squared_error_sd, tail] = prediction;
        let prediction = Prediction { bias, mse, least_mse, squared_error_sd, tail };
        Self {
            method,
            blocks: blocks.into(),
            radius,
            worst_mse,
            bounds: Bounds(bounds),
            truth,
            theta,
            baseline,
            prediction,
        }
    }
}

impl Computed {
    /// Turns the row's stored numbers into estimates and intervals.
    pub(crate) fn clipping(&self, design: &Design, entry: &EstimatorEntry) -> Clipping {
        Clipping::new(design.model(), entry.interval(), self.radius)
    }

    /// The summary's row, before anything is measured.
    pub(crate) fn describe(
        &self,
        design: &Design,
        pattern: &PatternEntry,
        entry: &EstimatorEntry,
        engine: Engine,
        seed: u64,
    ) -> SummaryRow {
        let channel = entry.channel_of(design);
        let (model, rate) = (design.model(), channel.rate());
        let (family, method) = match &entry.recipe {
            Recipe::BuiltIn(estimator) => (estimator.name(), self.method.clone()),
            Recipe::External(external) => (SummaryRow::EXTERNAL_FAMILY, external.describe()),
        };
        let own = |value: f64| entry.external().is_none().then_some(value);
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
            interval: entry.interval(),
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
            family: family.into(),
            method,
            baseline_block: self.blocks.baseline,
            pilot_block: self.blocks.pilot,
            evaluation_block: self.blocks.evaluation,
            radius: own(self.radius),
            predicted_bias: own(self.prediction.bias),
            predicted_mse: own(self.prediction.mse),
            least_predicted_mse: own(self.prediction.least_mse),
            predicted_squared_error_sd: own(self.prediction.squared_error_sd),
            predicted_tail: own(self.prediction.tail),
            worst_mse: own(self.worst_mse),
            lower_bound: self.bounds.get(Bounds::RISK),
            length_lower_bound: self.bounds.get(Bounds::LENGTH),
            groups: channel.groups(),
            private: channel.is_private(),
            channel_bound: self.bounds.get(Bounds::CHANNEL),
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
    estimator.built_in()?;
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
