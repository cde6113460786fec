//! A progress bar on a terminal, and a line now and then in a log.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressFinish, ProgressStyle};
use welfare_sweep::Observer;

use crate::arguments::ProgressLines;
use crate::output::say;

/// Often enough to show that a job is alive, and seldom enough to keep a day's log short.
const LOG_PERIOD: Duration = Duration::from_secs(15);
/// For a program that shows each line in the place of the last.
const LINE_PERIOD: Duration = Duration::from_millis(500);

pub(crate) struct Progress {
    bar: ProgressBar,
    /// The time between lines of progress, and what they start with.
    lines: (Duration, &'static str),
    last_logged: Mutex<Instant>,
    /// When the current wait was last logged, if it has been.
    wait_logged: Mutex<Option<Instant>>,
}

impl Progress {
    pub(crate) fn new(ProgressLines { progress_lines }: ProgressLines) -> Self {
        let style = ProgressStyle::with_template("{msg:12} {wide_bar} {percent:>3}%  {eta} left {prefix}")
            .expect("the template is valid");
        Self {
            bar: ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear),
            lines: if progress_lines { (LINE_PERIOD, "progress: ") } else { (LOG_PERIOD, "") },
            last_logged: Mutex::new(Instant::now()),
            wait_logged: Mutex::new(None),
        }
    }
}

impl Observer for Progress {
    fn stage(&self, name: &'static str, work: u64) {
        self.bar.set_message(name);
        self.bar.set_length(work);
        self.bar.reset();
    }

    fn advance(&self, work: u64) {
        self.bar.inc(work);
        let (period, prefix) = self.lines;
        if let Ok(mut last) = self.last_logged.try_lock()
            && last.elapsed() >= period
            && self.bar.is_hidden()
        {
            *last = Instant::now();
            let done = self.bar.position() as f64 / self.bar.length().unwrap_or(1).max(1) as f64;
            let left =
                Duration::try_from_secs_f64(self.bar.elapsed().as_secs_f64() * (1.0 - done) / done).unwrap_or_default();
            say(format!("{prefix}{}: {:.0}%, {} left", self.bar.message(), 100.0 * done, HumanDuration(left)));
        }
    }

    fn waiting(&self, words: Option<&str>) {
        self.bar.set_prefix(words.unwrap_or_default().to_string());
        let Ok(mut logged) = self.wait_logged.lock() else { return };
        match words {
            None => *logged = None,
            Some(words) if self.bar.is_hidden() && logged.is_none_or(|then| then.elapsed() >= LOG_PERIOD) => {
                *logged = Some(Instant::now());
                say(format!("{}: {words}", self.bar.message()));
            }
            Some(_) => {}
        }
    }

    fn notice(&self, message: &str) {
        self.bar.suspend(|| say(format!("note: {message}")));
    }
}
