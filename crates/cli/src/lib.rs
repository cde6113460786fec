//! The `welfare` command, which the binary and the Python package both run through [`main`].
//!
//! The package also reads some functions' arguments as options, with [`parse`], so that their defaults, their checks
//! and their messages are the command's.

mod arguments;
mod commands;
mod output;
mod progress;
mod shipped;

use std::ffi::OsString;

use clap::Parser;
use welfare_core::InstructionSet;

use crate::arguments::Arguments;
pub use crate::arguments::{
    AnalysisArguments, BoundsArguments, PlanArguments, ReplayArguments, RiskArguments, ShardCount, Threads, parse,
};
use crate::output::say;

/// The system's allocator gives large buffers back at once, and faulting them in again doubles the time at small `d`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit status after success, after a failed check, and after bad input or a failed read or write.
const DONE: u8 = 0;
const FAILED: u8 = 1;
const REFUSED: u8 = 2;

/// Finished work is already on disk, so there is nothing to wait for. SIGHUP is left as it was
/// inherited, so that `nohup` works.
#[cfg(unix)]
fn stop_on_signal(farewell: &'static str) -> std::io::Result<()> {
    let mut signals = signal_hook::iterator::Signals::new([signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM])?;
    let wait = move || {
        signals.forever().next();
        say(format!("\n{farewell}"));
        let _no_more_programs = welfare_sweep::stop_programs();
        let _no_more_files = welfare_tables::Staged::abandon_all();
        std::process::exit(130)
    };
    std::thread::Builder::new().spawn::<_, ()>(wait).map(drop)
}

/// Makes a write past `ulimit -f` fail like any other. Unhandled, its signal kills and dumps core.
#[cfg(unix)]
fn survive_file_size_limit() -> std::io::Result<()> {
    static NEVER_READ: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, &NEVER_READ).map(drop)
}

/// What to say if a processor whose widest set is `available` lacks the one that is `asked` for.
fn lacking_set_note(asked: InstructionSet, available: InstructionSet) -> Option<String> {
    (asked > available)
        .then(|| format!("note: this processor lacks {asked}, so {available} is used; the results are the same"))
}

/// Runs a command line, whose first word is the program's name, and returns its exit status.
///
/// It takes over the process's signals and threads, so a process calls it once.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let Arguments { command, threads, instruction_set } = Arguments::parse_from(words);
    welfare_tables::silence_decoder_panics();
    let run = || {
        #[cfg(unix)]
        stop_on_signal(command.farewell())?;
        #[cfg(unix)]
        survive_file_size_limit()?;
        if let Some(set) = instruction_set {
            set.set_as_widest();
            if let Some(note) = lacking_set_note(set, InstructionSet::widest_available()) {
                say(note);
            }
        }
        threads.pool().use_current_thread().build_global()?;
        commands::run(command)
    };
    match run() {
        Ok(true) => DONE,
        Ok(false) => FAILED,
        Err(cause) => {
            say(format!("error: {cause:#}"));
            REFUSED
        }
    }
}

#[cfg(test)]
mod tests {
    use super::InstructionSet::{Avx2, Avx512, Portable};
    use super::lacking_set_note;

    #[test]
    fn only_a_set_that_the_processor_lacks_gets_a_note() {
        assert!(lacking_set_note(Avx512, Avx2).is_some_and(|note| note.contains("lacks avx512, so avx2 is used")));
        assert!(lacking_set_note(Avx2, Portable).is_some());
        assert_eq!([lacking_set_note(Avx2, Avx2), lacking_set_note(Portable, Avx512)], [None, None]);
    }
}
