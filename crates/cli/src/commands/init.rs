//! `welfare init`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use welfare_tables::{At, Staged};
use welfare_trial::Protocol;

use crate::output::say;
use crate::shipped::{PROTOCOL, SHIPPED};

pub(super) fn init(name: &str) -> Result<()> {
    if name.eq_ignore_ascii_case(PROTOCOL) {
        write_new(PROTOCOL, &Protocol::template()?)?;
        say(format!("wrote {PROTOCOL}.toml; edit it, and check it with `welfare protocol {PROTOCOL}.toml`"));
        return Ok(());
    }
    let found = SHIPPED.iter().find(|shipped| shipped.0.eq_ignore_ascii_case(name));
    let (name, text) = found.context("no experiment has that name")?;
    write_new(name, text)?;
    say(format!("wrote {name}.toml; run it with `welfare sweep {name}.toml`"));
    Ok(())
}

fn write_new(name: &str, text: &str) -> Result<()> {
    let path = PathBuf::from(format!("{name}.toml"));
    ensure!(!path.exists(), "{name}.toml exists already; move it away to get a fresh copy");
    let staged = Staged::new(&path)?;
    staged.file().write_all(text.as_bytes()).at(&path)?;
    Ok(staged.publish_new()?)
}
