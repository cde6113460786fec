//! Runs Rust work on threads of its own, while the Python thread shows progress, answers batches and heeds Ctrl-C.

use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use ldp_welfare::{Threads, parse};
use pyo3::exceptions::{PyException, PyKeyboardInterrupt, PyOSError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use welfare_tables::{Error, Result, Stop};

use crate::caller::{Caller, Event, Progress, Question};

/// The time between two looks at Ctrl-C and at the progress, which is too short for a person to notice.
const PERIOD: Duration = Duration::from_millis(100);

/// Bad input is a `ValueError`, and a failed read or write the `OSError` of its kind. Both have the command's message.
pub(crate) fn raised(error: Error) -> PyErr {
    match error {
        Error::Input(message) => PyValueError::new_err(message),
        Error::Io { kind: ErrorKind::OutOfMemory, .. } => PyOSError::new_err(error.to_string()),
        Error::Io { kind, .. } => std::io::Error::new(kind, error.to_string()).into(),
        Error::Stopped => PyKeyboardInterrupt::new_err(()),
    }
}

/// The Python thread's side of a job.
struct Attendant<'a, 'py> {
    /// A `_console.Console`.
    console: &'a Bound<'py, PyAny>,
    progress: Arc<Progress>,
    stop: Stop,
    /// The first exception. From then on nothing of Python's is called, and it is raised when the job has ended.
    exception: Option<PyErr>,
}

impl Attendant<'_, '_> {
    fn answer(&self, question: &Question) -> PyResult<()> {
        let sums = question.sums.each_ref().map(|sums| PyByteArray::new(self.console.py(), bytemuck::cast_slice(sums)));
        let answers = self.console.call_method1("answer", (&question.label, &question.header, sums))?;
        let _ = question.answers.send(answers.extract::<&[u8]>()?.to_vec());
        Ok(())
    }

    fn show_progress(&self) -> PyResult<()> {
        let (stage, done) = self.progress.read();
        self.console.call_method1("show", (stage.name, done, stage.work, stage.waiting)).map(drop)
    }

    /// Stops the job for an exception.
    fn stop_for(&mut self, outcome: PyResult<()>) {
        if let Err(exception) = outcome {
            self.stop.request();
            self.exception.get_or_insert(exception);
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Note(note) => self.stop_for(self.console.call_method1("note", (note,)).map(drop)),
            Event::Warning(warning) => self.stop_for(self.console.call_method1("warn", (warning,)).map(drop)),
            Event::Question(question) => match self.answer(&question) {
                // The job fails as it does for a faulty program: it names the cell, and earlier results stand.
                Err(fault) if fault.is_instance_of::<PyException>(self.console.py()) => self.exception = Some(fault),
                outcome => self.stop_for(outcome),
            },
            Event::End => {}
        }
    }

    /// Returns when the job has ended. A second Ctrl-C returns at once, and leaves it to wind down by itself.
    fn attend(&mut self, mut events: Receiver<Event>) -> PyResult<()> {
        let (py, mut last_shown) = (self.console.py(), Instant::now());
        loop {
            let events = &mut events;
            match py.detach(move || events.recv_timeout(PERIOD)) {
                Ok(Event::End) => return Ok(()),
                Ok(event) if self.exception.is_none() => self.handle(event),
                _ => {}
            }
            if self.exception.is_some() {
                py.check_signals().inspect_err(|_| self.stop.request())?;
            } else if last_shown.elapsed() >= PERIOD {
                last_shown = Instant::now();
                self.stop_for(py.check_signals().and_then(|()| self.show_progress()));
            }
        }
    }
}

/// Does some work without the interpreter's lock.
///
/// Each call has its own pool, so calls do not stop each other, and a forked process finds no dead threads.
pub(crate) fn run<T: Send + 'static>(
    console: &Bound<PyAny>,
    work: impl FnOnce(&Caller) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let threads: Threads = parse(&console.getattr("options")?.extract::<Vec<String>>()?).map_err(raised)?;
    let mut attendant = Attendant { console, progress: Arc::default(), stop: Stop::default(), exception: None };
    let stop = attendant.stop.clone();
    let pool = threads.pool().start_handler(move |_| stop.obey_on_this_thread()).build();
    let pool = pool.map_err(|cause| PyOSError::new_err(format!("threads could not be started: {cause}")))?;

    let ((events, inbox), (result, outcome)) = (channel(), channel());
    let caller = Caller { events, progress: attendant.progress.clone() };
    pool.spawn(move || {
        let _ = result.send(catch_unwind(AssertUnwindSafe(|| work(&caller))));
        caller.send(Event::End);
    });
    attendant.attend(inbox)?;

    let Ok(Ok(outcome)) = outcome.try_recv() else {
        return Err(PyRuntimeError::new_err("ldp_welfare has a bug; its message is on standard error"));
    };
    match (attendant.exception, outcome) {
        (None, outcome) => outcome.map_err(raised),
        (Some(exception), Err(Error::Input(place))) => {
            exception.add_note(console.py(), place)?;
            Err(exception)
        }
        (Some(exception), _) => Err(exception),
    }
}
