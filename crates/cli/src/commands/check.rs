//! `welfare check`.

use std::path::PathBuf;

use anyhow::Result;
use welfare_sweep::{Opened, Results, Review};

use crate::output::{print, print_json, say, say_all, warn};

/// Returns whether the results pass. Unfinished ones do not.
pub(super) fn check(folders: &[PathBuf], strict: bool, json: bool) -> Result<bool> {
    let pooled = match Results::try_open_all(folders)? {
        Opened::Finished(pooled) => pooled,
        Opened::Unfinished(folder) => {
            say(Results::unfinished(&folder));
            return Ok(false);
        }
    };
    warn(pooled.iter().filter_map(Results::warning));
    let review = Review::new(&pooled, strict);
    warn(review.warnings());
    if json {
        print_json(&review.findings)?;
        say_all(review.notes());
    } else {
        print(&review)?;
    }
    Ok(review.passes())
}
