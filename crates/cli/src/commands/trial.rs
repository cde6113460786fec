//! `welfare protocol`, `tabulate` and `privatize`.

use std::path::Path;

use anyhow::Result;
use welfare_trial::{Balance, Protocol, Source};

use crate::output::{print_json, print_with, say_all, warn};

pub(super) fn protocol(path: &Path, json: bool) -> Result<()> {
    let protocol = Protocol::open(path)?;
    if json {
        return print_json([protocol.to_json()?]);
    }
    let description = protocol.description()?;
    // There can be millions of strata, so the text is never held whole.
    print_with(|out| write!(out, "{description}"))
}

pub(super) fn tabulate(protocol: &Path, data: &Source, json: bool) -> Result<()> {
    let protocol = Protocol::open(protocol)?;
    let table = welfare_trial::tabulate(&protocol, data)?;
    if json {
        print_json(table.rows())?;
    } else {
        print_with(|out| table.write(out))?;
    }
    say_all(table.notes());
    Ok(())
}

pub(super) fn privatize(protocol: &Path, data: &Source, out: &Path, allow_unbalanced: bool) -> Result<()> {
    let protocol = Protocol::open(protocol)?;
    let balance = if allow_unbalanced { Balance::Waived } else { Balance::Required };
    let done = welfare_trial::privatize(&protocol, data, out, balance)?;
    warn(done.warning());
    say_all(done.notes(&protocol, Some(out)));
    Ok(())
}
