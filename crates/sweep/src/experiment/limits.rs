//! Refuses an experiment that is too large, before any axis is spelled out.

use welfare_tables::{Node, Result};

use super::{MAX_REPLICATES, MAX_ROWS, Replicates};

/// The number of values, repeats included, of an axis or of a table of axes. What cannot be read
/// counts as one, and gets its own error later.
fn size(node: &Node) -> f64 {
    const AXES: [&str; 6] = ["scale", "d-power", "log-power", "theta", "sigmas", "baseline"];
    let of_item = |item: &Node| match item.child("count") {
        Some(count) => count.number().unwrap_or(1.0).max(1.0),
        None => AXES.iter().filter_map(|key| item.child(key)).map(size).product(),
    };
    node.items_if_any().iter().map(of_item).sum()
}

pub(super) fn check(document: &Node, grids: &[Node]) -> Result<()> {
    let (mut rows, mut replicates) = (0.0, 0.0);
    for grid in grids {
        let setting = |key| grid.child(key).or(document.child(key));
        let designs: f64 = ["d", "epsilon", "n", "t"].iter().filter_map(|key| grid.child(key)).map(size).product();
        let estimators = setting("estimators").map_or(1, |node| node.items_if_any().len());
        let added = designs * estimators as f64 * setting("patterns").map_or(2.0, size);
        rows += added;
        replicates += added * setting("replicates").map_or(Ok(Replicates::DEFAULT), Replicates::read)?.max as f64;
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
