//! `welfare check`.

use std::path::PathBuf;

use anyhow::Result;
use welfare_sweep::{Opened, Results, Review};

use crate::arguments::WithText;
use crate::output::{print_as, say, say_all, warn};

/// Returns whether the results pass. Unfinished ones do not.
pub(super) fn check(folders: &[PathBuf], strict: bool, json: bool, text: WithText) -> Result<bool> {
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
    print_as(json, text, &review.findings, &review)?;
    if json && !text.with_text {
        say_all(review.notes());
    }
    Ok(review.passes())
}
