//! One running copy of a user's program: its pipes, and its end.

use std::collections::BTreeSet;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, ChildStdin, ExitStatus, Stdio};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::experiment::Command;
use crate::store::lock;

/// The most output that is held: far more than the answer to any batch, and enough for any traceback.
const KEPT: usize = 1 << 16;
/// The most lines of standard error that a message shows.
const LAST_LINES: usize = 20;
/// How long a program that has failed gets to finish writing its standard error.
const LAST_WORDS: Duration = Duration::from_millis(500);

/// The ids of the running programs. Each leads a process group, which holds whatever it has started.
static RUNNING: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

/// Kills a program and all that it has started, unless they have ended.
#[cfg(unix)]
pub(super) fn kill(id: u32) {
    if let Some(group) = rustix::process::Pid::from_raw(id as i32) {
        let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
    }
}

/// Elsewhere Ctrl-C reaches a console's programs by itself.
#[cfg(not(unix))]
pub(super) fn kill(_: u32) {}

/// Kills every user's program that this process has started, for a process that is about to exit.
///
/// No other can be started, and no death is reported, until the value that is returned is dropped.
#[must_use]
pub fn stop_programs() -> impl Sized {
    let running = lock(&RUNNING);
    running.iter().for_each(|id| kill(*id));
    running
}

#[derive(Default)]
pub(super) struct Received {
    /// The last bytes that have not been taken.
    pub(super) bytes: Vec<u8>,
    pub(super) has_ended: bool,
}

/// A pipe that a thread of its own keeps empty, so that the program never waits to write.
#[derive(Clone, Default)]
pub(super) struct Drain(Arc<(Mutex<Received>, Condvar)>);

impl Drain {
    fn new(mut pipe: impl Read + Send + 'static) -> io::Result<Self> {
        let drain = Self::default();
        let shared = drain.0.clone();
        std::thread::Builder::new().spawn(move || {
            let ((received, changed), mut buffer) = (&*shared, vec![0; KEPT]);
            loop {
                let count = match pipe.read(&mut buffer) {
                    Err(failure) if failure.kind() == io::ErrorKind::Interrupted => continue,
                    count => count.unwrap_or(0),
                };
                let mut received = lock(received);
                let excess = (received.bytes.len() + count).saturating_sub(KEPT);
                received.bytes.drain(..excess);
                received.bytes.extend(&buffer[..count]);
                received.has_ended = count == 0;
                changed.notify_all();
                if count == 0 {
                    return;
                }
            }
        })?;
        Ok(drain)
    }

    /// Waits until it holds more than `held` bytes or has ended, or else for `patience`, and then uses it.
    pub(super) fn after_growth<T>(&self, held: usize, patience: Duration, then: impl FnOnce(&mut Received) -> T) -> T {
        let (received, changed) = &*self.0;
        let is_same = |received: &mut Received| received.bytes.len() <= held && !received.has_ended;
        then(
            &mut changed
                .wait_timeout_while(lock(received), patience, is_same)
                .unwrap_or_else(PoisonError::into_inner)
                .0,
        )
    }

    /// Takes all that it holds once it has ended, or else after `patience`.
    pub(super) fn take_all(&self, patience: Duration) -> Vec<u8> {
        self.after_growth(usize::MAX, patience, |received| std::mem::take(&mut received.bytes))
    }
}

/// A running program. It is killed when this is dropped.
pub(super) struct Process {
    child: Child,
    /// Nothing once it has been closed, which tells the program to end.
    pub(super) input: Option<ChildStdin>,
    pub(super) output: Drain,
    errors: Drain,
    /// The estimator and the cell that it was last asked about.
    pub(super) who: String,
}

impl Process {
    pub(super) fn start(command: &Command) -> io::Result<Self> {
        let name = Path::new(&command.words[0]);
        // Whether a relative path starts from the new folder or the old one differs between systems.
        let program = if name.components().count() > 1 { command.folder.join(name) } else { name.into() };
        let mut builder = std::process::Command::new(program);
        builder.args(&command.words[1..]).current_dir(&command.folder);
        builder.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut builder, 0);

        let mut child = {
            let mut running = lock(&RUNNING);
            let child = builder.spawn()?;
            running.insert(child.id());
            child
        };
        let (input, output, errors) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let mut process = Self { child, input, output: Drain::default(), errors: Drain::default(), who: String::new() };
        process.output = Drain::new(output.expect("it is piped"))?;
        process.errors = Drain::new(errors.expect("it is piped"))?;
        // A pipe that holds a whole batch saves switches between the two processes. A refusal costs only speed.
        #[cfg(target_os = "linux")]
        if let Some(input) = &process.input {
            let _ = rustix::pipe::fcntl_setpipe_size(input, 1 << 20);
        }
        Ok(process)
    }

    pub(super) fn id(&self) -> u32 {
        self.child.id()
    }

    /// How it has ended, if it does so in good time.
    pub(super) fn status(&mut self, patience: Duration) -> Option<ExitStatus> {
        let start = Instant::now();
        loop {
            match self.child.try_wait() {
                Ok(None) if start.elapsed() < patience => std::thread::sleep(Duration::from_millis(1)),
                status => return status.ok().flatten(),
            }
        }
    }

    /// Ends it, and adds its exit status and the last lines of its standard error to a complaint.
    pub(super) fn condemn(mut self, complaint: &str) -> String {
        let status = self.status(LAST_WORDS).filter(|status| !status.success());
        kill(self.id());
        let errors = self.errors.take_all(LAST_WORDS);
        let errors = String::from_utf8_lossy(&errors).replace(|c: char| c.is_control() && c != '\n', " ");
        let lines: Vec<_> = errors.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = lines[lines.len().saturating_sub(LAST_LINES)..].iter();
        let last: String = last.map(|line| format!("\n  | {}", line.chars().take(300).collect::<String>())).collect();
        let status: String = status.iter().map(|status| format!(" ({status})")).collect();
        match last.as_str() {
            "" => format!("{complaint}{status}. It wrote nothing to its standard error"),
            _ => format!("{complaint}{status}. The last lines of its standard error:{last}"),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        lock(&RUNNING).remove(&self.id());
        kill(self.id());
        // It may have ended already, and then there is nothing to do.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
