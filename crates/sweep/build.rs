//! Records the commit that the program is built from, for the metadata of result files.

use std::process::Command;

fn git(arguments: &[&str]) -> Option<String> {
    let output = Command::new("git").args(arguments).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}

/// `cargo package` writes the commit into this file.
fn packaged_commit() -> Option<String> {
    let record = std::fs::read_to_string(".cargo_vcs_info.json").ok()?;
    record.split('"').skip_while(|word| *word != "sha1").nth(2).map(Into::into)
}

fn checkout_commit() -> Option<String> {
    println!("cargo::rerun-if-changed={}", git(&["rev-parse", "--git-path", "logs/HEAD"])?);
    // A copy inside somebody else's repository must not take that one's commit.
    git(&["ls-files", "--error-unmatch", "build.rs"])?;
    git(&["rev-parse", "HEAD"])
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let commit = packaged_commit().or_else(checkout_commit).unwrap_or("unknown".into());
    println!("cargo::rustc-env=WELFARE_COMMIT={commit}");
}
