//! Finds the shipped experiments, relative to this crate.
//!
//! A checkout has them at its root. The link `experiments` beside this file serves only
//! `cargo package`, which follows it and puts the files in its place.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let is_checkout = Path::new("../../crates/cli/build.rs").exists();
    let folder = if is_checkout { "../../experiments" } else { "experiments" };
    println!("cargo::rustc-env=WELFARE_EXPERIMENTS={folder}");
}
