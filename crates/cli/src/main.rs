//! The `welfare` binary.

use std::process::ExitCode;

fn main() -> ExitCode {
    ldp_welfare::main(std::env::args_os()).into()
}
