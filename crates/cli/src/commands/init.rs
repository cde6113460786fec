//! `welfare init`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use welfare_tables::{At, Staged};

use crate::output::say;

macro_rules! shipped {
    ($($name:literal),+) => {
        &[$(($name, include_str!(concat!("../../", env!("WELFARE_EXPERIMENTS"), "/", $name, ".toml")))),+]
    };
}

const SHIPPED: &[(&str, &str)] = shipped![
    "dense",
    "intermediate",
    "saturated",
    "ties",
    "log-gain",
    "resource",
    "two-strata",
    "ate",
    "elbow",
    "consistency",
    "collapse",
    "paired-tv",
    "rivals"
];

pub(crate) fn shipped_names() -> Vec<&'static str> {
    SHIPPED.iter().map(|shipped| shipped.0).collect()
}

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
