//! Runs users' estimators, and refuses answers that cannot be right.

mod process;
mod program;
mod wire;

use std::sync::OnceLock;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use welfare_core::{Answer, Batch, Blocks, Design, Method};
use welfare_tables::{Error, Result, Stop};

pub use self::process::stop_programs;
use self::program::Program;
pub use self::wire::{ANSWER_BYTES, batch_header, read_answers};
use crate::experiment::{Answerer, EstimatorEntry, Experiment, Row};
use crate::observer::Observer;

/// The fourth power of an estimate, which a standard error needs, must be finite.
pub(crate) const LARGEST_ESTIMATE: f64 = 1e70;
/// A program that takes longer than this over one batch is pointed out.
const LONG_SILENCE: Duration = Duration::from_secs(5);

/// The programs of one sweep. None is started until it is asked something.
pub(crate) struct Programs {
    /// By the estimator's number, if it is a program.
    programs: Vec<Option<Program>>,
    /// The first failure. It ends every program, and so causes others that would only mislead.
    failure: OnceLock<Error>,
}

impl Programs {
    pub(crate) fn new(estimators: &[EstimatorEntry]) -> Self {
        let program = |entry: &EstimatorEntry| match &entry.external()?.answerer {
            Answerer::Program(command) => Some(Program::new(&entry.label, command)),
            Answerer::Supplied(_) => None,
        };
        Self { programs: estimators.iter().map(program).collect(), failure: OnceLock::new() }
    }

    fn each(&self) -> impl Iterator<Item = &Program> {
        self.programs.iter().flatten()
    }

    /// Does some work while the observer is told of long silences, and then lets every program end.
    pub(crate) fn run<T>(&self, observer: &dyn Observer, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.each().next().is_none() {
            return work();
        }
        let outcome = std::thread::scope(|scope| {
            let (_is_working, ticks) = channel::<()>();
            let stop = Stop::current();
            scope.spawn(move || {
                stop.obey_on_this_thread();
                while ticks.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                    if Stop::check().is_err() {
                        self.each().for_each(Program::abandon);
                    }
                    observer.waiting(self.longest_silence().as_deref());
                }
                observer.waiting(None);
            });
            work()
        })?;
        self.each().try_for_each(Program::finish).map_err(Error::Input)?;
        Ok(outcome)
    }

    fn longest_silence(&self) -> Option<String> {
        let (silence, label) = self.each().filter_map(|program| Some((program.silence()?, &program.label))).max()?;
        (silence >= LONG_SILENCE)
            .then(|| format!("`{label}` has been silent for {} s (does it flush its output?)", silence.as_secs()))
    }

    /// The method of a row whose estimator is a user's.
    pub(crate) fn method(&self, experiment: &Experiment, row: &Row, blocks: Blocks) -> Result<Asking<'_>> {
        let (who, external) = (experiment.describe(row), experiment.entries(row).1.external());
        let design = experiment.entries(row).1.channel_of(&row.design);
        let asked = match (&self.programs[row.estimator], external.map(|external| &external.answerer)) {
            (Some(program), _) => Asked::Program(program),
            (None, Some(Answerer::Supplied(make))) => Asked::Supplied(make(&design, blocks)),
            (None, _) => return Err(Error::Input(format!("{who}: it is not a user's estimator"))),
        };
        if matches!(&asked, Asked::Supplied(method) if method.blocks() != blocks) {
            return Err(Error::Input(format!(
                "{who}: it must take the blocks that it is given; choose them with the shares"
            )));
        }
        Ok(Asking { programs: self, who, design, blocks, asked, has_intervals: OnceLock::new() })
    }
}

enum Asked<'a> {
    Program(&'a Program),
    Supplied(Box<dyn Method>),
}

/// A user's estimator in one row, whose answers are checked.
pub(crate) struct Asking<'a> {
    programs: &'a Programs,
    /// The estimator and the cell, for messages.
    who: String,
    design: Design,
    blocks: Blocks,
    asked: Asked<'a>,
    /// Whether its first answer had an interval. All must agree.
    has_intervals: OnceLock<bool>,
}

impl Asking<'_> {
    fn check(&self, answers: &[Answer]) -> std::result::Result<(), String> {
        for Answer { estimate, interval } in answers {
            if !estimate.is_finite() || estimate.abs() >= LARGEST_ESTIMATE {
                return Err(format!(
                    "it gave the estimate {estimate:e}, which is not finite or is too large to summarise"
                ));
            }
            match interval {
                Some((lower, upper)) if lower.is_nan() || upper.is_nan() => {
                    return Err(format!(
                        "it gave the interval [{lower:?}, {upper:?}]; for no interval, both ends are NaN"
                    ));
                }
                Some((lower, upper)) if lower > upper => {
                    return Err(format!("it gave the interval [{lower:?}, {upper:?}], whose ends are crossed"));
                }
                _ if *self.has_intervals.get_or_init(|| interval.is_some()) != interval.is_some() => {
                    return Err(SOME_INTERVALS.into());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// The error to report for a failure to answer. Every program is ended, so that no thread waits on one.
    pub(crate) fn failure(&self, cause: &welfare_core::Error) -> Error {
        let failure = || Stop::check().err().unwrap_or_else(|| Error::Input(format!("{}: {cause}", self.who)));
        let first = self.programs.failure.get_or_init(failure);
        self.programs.each().for_each(Program::abandon);
        first.clone()
    }
}

/// What is wrong with a row whose coverage cannot be counted.
pub(crate) const SOME_INTERVALS: &str = "it gave an interval for some replicates and none for others";

impl Method for Asking<'_> {
    fn design(&self) -> &Design {
        &self.design
    }

    fn blocks(&self) -> Blocks {
        self.blocks
    }

    fn answer(&self, batch: &Batch) -> welfare_core::Result<Vec<Answer>> {
        Stop::check().map_err(|stopped| welfare_core::Error::Method(stopped.to_string()))?;
        let answers = match &self.asked {
            Asked::Program(program) => program.ask(&self.who, batch, |answers| self.check(answers)),
            Asked::Supplied(method) => {
                let answers = method.answer(batch)?;
                self.check(&answers).map(|()| answers)
            }
        };
        answers.map_err(welfare_core::Error::Method)
    }
}
