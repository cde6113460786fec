//! `welfare init`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use welfare_tables::{At, Staged};

use crate::output::say;
use crate::shipped::SHIPPED;

pub(super) fn init(name: &str) -> Result<()> {
    let found = SHIPPED.iter().find(|shipped| shipped.0.eq_ignore_ascii_case(name));
    let (name, text) = found.context("no experiment has that name")?;
    let path = PathBuf::from(format!("{name}.toml"));
    ensure!(!path.exists(), "{name}.toml exists already; move it away to get a fresh copy");
    let staged = Staged::new(&path)?;
    staged.file().write_all(text.as_bytes()).at(&path)?;
    staged.publish_new()?;
    say(format!("wrote {name}.toml; run it with `welfare sweep {name}.toml`"));
    Ok(())
}
