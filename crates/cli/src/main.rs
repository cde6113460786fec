//! The `welfare` command.

mod arguments;
mod commands;
mod output;
mod progress;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::Arguments;
use crate::output::say;

/// The system's allocator gives large buffers back at once, and faulting them in again doubles the time at small `d`.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The exit status after a failed check, and after bad input or a failed read or write.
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
        let _no_more_files = welfare_tables::Staged::abandon_all();
        std::process::exit(130)
    };
    std::thread::Builder::new().spawn::<_, ()>(wait).map(drop)
}

fn main() -> ExitCode {
    let Arguments { command, threads, instruction_set } = Arguments::parse();
    // A panic of the Parquet decoder is caught, and reported as a damaged file.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !welfare_tables::is_decoding() {
            report_panic(panic);
        }
    }));
    let run = || {
        #[cfg(unix)]
        stop_on_signal(command.farewell())?;
        instruction_set.inspect(|set| set.set_as_widest());
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads.map_or(0, usize::from))
            .use_current_thread()
            .build_global()?;
        commands::run(command)
    };
    match run() {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => FAILED.into(),
        Err(cause) => {
            say(format!("error: {cause:#}"));
            REFUSED.into()
        }
    }
}
