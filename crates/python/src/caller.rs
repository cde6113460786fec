//! How a job's threads reach the Python thread that waits for them.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use welfare_core::{Answer, Batch, Blocks, Design, Error, Method, Trial};
use welfare_sweep::{Observer, batch_header, read_answers};

/// What a job sends to the waiting thread.
pub(crate) enum Event {
    /// Something that the command would say beside its results.
    Note(String),
    /// Something that the command would say as a warning.
    Warning(String),
    /// A batch for a user's function.
    Question(Question),
    /// The job is over, well or badly.
    End,
}

pub(crate) struct Question {
    /// The estimator's.
    pub(crate) label: String,
    /// What a program would get as its line of JSON.
    pub(crate) header: String,
    /// The baseline, evaluation and pilot sums and the group counts, each by replicate.
    pub(crate) sums: [Vec<f64>; 4],
    /// Takes the bytes that a program would write. It is dropped if the function has failed.
    pub(crate) answers: Sender<Vec<u8>>,
}

/// The part of a job that is in hand.
#[derive(Clone, Default)]
pub(crate) struct Stage {
    pub(crate) name: &'static str,
    pub(crate) work: u64,
    /// What it has long been waiting for, if anything.
    pub(crate) waiting: String,
}

/// How far a job has come. The waiting thread looks when it likes, so the job never waits for a display.
#[derive(Default)]
pub(crate) struct Progress {
    stage: Mutex<Stage>,
    done: AtomicU64,
}

impl Progress {
    fn stage(&self) -> MutexGuard<'_, Stage> {
        self.stage.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The stage, and its work that is done.
    pub(crate) fn read(&self) -> (Stage, u64) {
        (self.stage().clone(), self.done.load(Ordering::Relaxed))
    }
}

/// The Python thread, as a job sees it.
#[derive(Clone)]
pub(crate) struct Caller {
    pub(crate) events: Sender<Event>,
    pub(crate) progress: Arc<Progress>,
}

impl Caller {
    /// A caller that has given up waiting hears nothing more.
    pub(crate) fn send(&self, event: Event) {
        let _ = self.events.send(event);
    }

    pub(crate) fn say_all(&self, notes: impl IntoIterator<Item = String>) {
        notes.into_iter().for_each(|note| self.send(Event::Note(note)));
    }

    pub(crate) fn warn(&self, warnings: impl IntoIterator<Item: Into<String>>) {
        warnings.into_iter().for_each(|warning| self.send(Event::Warning(warning.into())));
    }
}

impl Observer for Caller {
    fn stage(&self, name: &'static str, work: u64) {
        *self.progress.stage() = Stage { name, work, waiting: String::new() };
        self.progress.done.store(0, Ordering::Relaxed);
    }

    fn advance(&self, work: u64) {
        self.progress.done.fetch_add(work, Ordering::Relaxed);
    }

    fn notice(&self, message: &str) {
        self.send(Event::Note(message.into()));
    }

    fn waiting(&self, words: Option<&str>) {
        self.progress.stage().waiting = words.unwrap_or_default().into();
    }
}

/// A user's Python function, at one design.
///
/// It runs on the caller's thread, one batch at a time, while the job's threads draw the next ones. So it may use
/// global state such as NumPy's seed, what it prints lands in the right cell, and Ctrl-C interrupts it.
pub(crate) struct Function {
    pub(crate) caller: Caller,
    pub(crate) label: String,
    pub(crate) design: Design,
    pub(crate) blocks: Blocks,
}

impl Method for Function {
    fn design(&self) -> &Design {
        &self.design
    }

    fn blocks(&self) -> Blocks {
        self.blocks
    }

    fn answer(&self, batch: &Batch) -> Result<Vec<Answer>, Error> {
        let joined = |block: for<'a> fn(Trial<'a>) -> &'a [f64]| batch.trials().map(block).collect::<Vec<_>>().concat();
        let sums = [
            batch.trials().map(|trial| trial.baseline).collect(),
            joined(|trial| trial.evaluation),
            joined(|trial| trial.pilot),
            joined(|trial| trial.counts),
        ];
        let (label, header, (answers, reply)) = (self.label.clone(), batch_header(batch).to_string(), channel());
        self.caller.send(Event::Question(Question { label, header, sums, answers }));
        let bytes = reply.recv().map_err(|_| Error::Method("its function failed".into()))?;
        Ok(read_answers(&bytes))
    }
}
