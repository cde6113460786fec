//! A user's program, of which one copy runs for each thread that needs one.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use welfare_core::{Answer, Batch};

use super::process::{Process, kill};
use super::wire::{ANSWER_BYTES, as_text, read_answers, write_batch};
use crate::experiment::Command;
use crate::store::lock;

/// After this long in the middle of an answer, a program's input is closed. One that has answered
/// short and waits for the next batch then ends, and one that is only slow finishes its answer.
const STALL: Duration = Duration::from_secs(3);
/// How long a program gets to end after its input has.
const FAREWELL: Duration = Duration::from_secs(10);

const PRINTS: &str =
    "its standard output must hold three numbers for each replicate and nothing else, so print to standard error";

#[derive(Default)]
struct Copies {
    idle: Vec<Process>,
    /// By their ids, those that are answering, and since when.
    busy: BTreeMap<u32, Instant>,
    /// Whether one has stalled and then finished its answer, so that a stall means nothing.
    is_slow: bool,
    is_abandoned: bool,
}

pub(super) struct Program {
    pub(super) label: String,
    command: Command,
    copies: Mutex<Copies>,
}

/// The complaint about output that is no answer, or more than one.
fn stray(output: &[u8], expected: usize) -> String {
    match as_text(output).or_else(|| as_text(output.get(expected..)?)) {
        Some(text) => format!("it printed {text:?}; {PRINTS}"),
        None => format!("it wrote {} bytes where {expected} were due; {PRINTS}", output.len()),
    }
}

impl Program {
    pub(super) fn new(label: &str, command: &Command) -> Self {
        Self { label: label.into(), command: command.clone(), copies: Mutex::default() }
    }

    fn require_unchanged(&self) -> Result<(), String> {
        match self.command.changed_file() {
            Some(path) => Err(format!("{} has changed since the sweep began; run it again", path.display())),
            None => Ok(()),
        }
    }

    /// An idle copy, or else a new one. It counts as busy.
    fn take(&self) -> Result<Process, String> {
        let idle = lock(&self.copies).idle.pop();
        let process = match idle {
            Some(process) => process,
            None => {
                self.require_unchanged()?;
                let name = &self.command.words[0];
                Process::start(&self.command).map_err(|cause| format!("`{name}` could not be started: {cause}"))?
            }
        };
        let mut copies = lock(&self.copies);
        if copies.is_abandoned {
            return Err("it was stopped".into());
        }
        copies.busy.insert(process.id(), Instant::now());
        Ok(process)
    }

    /// Sends a batch, and returns the bytes of its answer.
    fn exchange(&self, process: &mut Process, batch: &Batch) -> Result<Vec<u8>, String> {
        let is_read = process.input.as_mut().is_some_and(|input| write_batch(input, batch).is_ok());
        let (expected, mut output) = (batch.trials().len() * ANSWER_BYTES, Vec::new());
        while output.len() < expected {
            let (new, has_ended) = process
                .output
                .after_growth(0, STALL, |received| (std::mem::take(&mut received.bytes), received.has_ended));
            if new.is_empty() && has_ended {
                return Err(match as_text(&output) {
                    Some(_) => stray(&output, expected),
                    None if output.is_empty() => "it ended without answering".into(),
                    None => format!(
                        "its answer was short: {} bytes, where three numbers for each replicate make {expected}",
                        output.len()
                    ),
                });
            }
            if new.is_empty() && !output.is_empty() && !lock(&self.copies).is_slow {
                process.input = None;
            }
            output.extend(new);
        }
        if output.len() > expected || as_text(&output).is_some() {
            return Err(stray(&output, expected));
        }
        if is_read { Ok(output) } else { Err("it stopped reading before the end of its batch".into()) }
    }

    /// The answers to a batch, if they pass `check`. Any failure is in words, and ends the copy that failed.
    pub(super) fn ask(
        &self,
        who: &str,
        batch: &Batch,
        check: impl FnOnce(&[Answer]) -> Result<(), String>,
    ) -> Result<Vec<Answer>, String> {
        let mut process = self.take()?;
        who.clone_into(&mut process.who);
        let answers = self.exchange(&mut process, batch).map(|bytes| read_answers(&bytes));
        let answers = answers.and_then(|answers| check(&answers).map(|()| answers));
        let mut copies = lock(&self.copies);
        copies.busy.remove(&process.id());
        match answers {
            Ok(_) if process.input.is_some() => copies.idle.push(process),
            Ok(_) => copies.is_slow = true,
            Err(complaint) => {
                drop(copies);
                return Err(process.condemn(&complaint));
            }
        }
        answers
    }

    /// The longest that a copy has been at its batch.
    pub(super) fn silence(&self) -> Option<Duration> {
        lock(&self.copies).busy.values().map(Instant::elapsed).max()
    }

    /// Kills the copies that are answering, and lets no other begin.
    pub(super) fn abandon(&self) {
        let mut copies = lock(&self.copies);
        copies.is_abandoned = true;
        copies.busy.keys().for_each(|id| kill(*id));
    }

    /// Ends every copy's input, and requires that each then ends cleanly, with nothing more to say.
    pub(super) fn finish(&self) -> Result<(), String> {
        let mut copies = std::mem::take(&mut lock(&self.copies).idle);
        copies.iter_mut().for_each(|process| process.input = None);
        for mut process in copies {
            let has_failed = process.status(FAREWELL).is_some_and(|status| !status.success());
            kill(process.id());
            let (output, who) = (process.output.take_all(FAREWELL), process.who.clone());
            if !output.is_empty() {
                return Err(format!("{who}: {}", process.condemn(&stray(&output, 0))));
            }
            if has_failed {
                return Err(format!("{who}: {}", process.condemn("it failed when its input ended")));
            }
        }
        self.require_unchanged().map_err(|cause| format!("`{}`: {cause}", self.label))
    }
}
