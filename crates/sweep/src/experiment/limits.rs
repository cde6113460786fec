//! Refuses an experiment that is too large, before any axis is spelled out.

use welfare_tables::{Node, Result};

use super::grid::{AXIS_KEYS, FORMULA_KEYS};
use super::patterns::{BASELINE_KEY, SIZE_KEYS};
use super::rows::{DEFAULT_OBJECTIVES, DEFAULT_PATTERNS};
use super::{MAX_REPLICATES, MAX_ROWS, Replicates, axis};

/// The number of values, repeats included, of an axis or of a table of axes. What cannot be read
/// counts as one, and gets its own error later.
fn size(node: &Node) -> f64 {
    let of_item = |item: &Node| match item.child(axis::COUNT_KEY) {
        Some(count) => count.number().unwrap_or(1.0).max(1.0),
        None => combinations(item, FORMULA_KEYS.into_iter().chain(SIZE_KEYS).chain([BASELINE_KEY])),
    };
    node.items_if_any().iter().map(of_item).sum()
}

/// The product of the sizes of those of some axes that a table has.
fn combinations(table: &Node, axes: impl IntoIterator<Item = &'static str>) -> f64 {
    axes.into_iter().filter_map(|key| table.child(key)).map(size).product()
}

pub(super) fn check(document: &Node, grids: &[Node]) -> Result<()> {
    let (mut rows, mut replicates) = (0.0, 0.0);
    for grid in grids {
        let setting = |key| grid.child(key).or(document.child(key));
        let estimators = setting("estimators").map_or(DEFAULT_OBJECTIVES.len(), |node| node.items_if_any().len());
        let patterns = setting("patterns").map_or(DEFAULT_PATTERNS.len() as f64, size);
        let each = match setting("replicates") {
            Some(node) => Replicates::read(node)?,
            None => Replicates::DEFAULT,
        };
        let added = combinations(grid, AXIS_KEYS) * combinations(document, ["level"]) * estimators as f64 * patterns;
        rows += added;
        replicates += added * each.max as f64;
        if rows > MAX_ROWS as f64 {
            return Err(grid.error(format!("the grids have {rows} summary rows, past the limit of 10^6")));
        }
        if replicates > MAX_REPLICATES as f64 {
            return Err(
                grid.error(format!("the grids have up to {replicates} replicate rows, past the limit of 10^10"))
            );
        }
    }
    Ok(())
}
