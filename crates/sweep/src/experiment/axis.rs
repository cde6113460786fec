//! Axes: a number, a list, or `{ from, to, count }` spaced logarithmically.

use welfare_tables::{Node, Result};

use super::MAX_ROWS;

pub(super) const COUNT_KEY: &str = "count";
pub(super) const RANGE_KEYS: [&str; 3] = ["from", "to", COUNT_KEY];

/// The values of `{ from, to, count }`. Those between the ends are rounded to 12 digits, so that
/// a power of two or of ten comes out as itself.
fn spaced(node: &Node) -> Result<Vec<f64>> {
    let fields = node.fields(&RANGE_KEYS)?;
    let (from, to) = (fields.require("from")?.number()?, fields.require("to")?.number()?);
    let count = fields.require(COUNT_KEY)?.whole()?;
    if !(1..=MAX_ROWS).contains(&count) {
        return Err(node.error(format!("count = {count} is outside the limits 1 to {MAX_ROWS}")));
    }
    if !(to / from).is_normal() || to / from < 0.0 {
        return Err(node.error(format!(
            "a logarithmic range cannot run from {from:?} to {to:?}: the ends need one sign, and neither may be 0"
        )));
    }
    if count == 1 && from != to {
        return Err(node.error(format!("count = 1 cannot hold both {from:?} and {to:?}")));
    }
    let between = |step: u64| {
        let value = from * libm::pow(to / from, step as f64 / (count - 1) as f64);
        // A large power of two has more than 12 digits. `pow` misses it by far less than the 13th.
        let power = libm::exp2(libm::log2(value.abs()).round()).copysign(value);
        if (power / value - 1.0).abs() < 1e-13 { power } else { format!("{value:.11e}").parse().unwrap_or(value) }
    };
    Ok((0..count)
        .map(|step| {
            if step == 0 {
                from
            } else if step + 1 == count {
                to
            } else {
                between(step)
            }
        })
        .collect())
}

/// An axis's distinct values, rising. `typed` reads a value as it was typed, `computed` converts
/// one of a range, and `check` judges either.
fn axis<T: PartialOrd + Copy>(
    node: &Node,
    typed: fn(&Node) -> Result<T>,
    computed: fn(f64) -> T,
    check: impl Fn(T) -> welfare_core::Result<T>,
) -> Result<Vec<T>> {
    let mut values = Vec::new();
    for item in node.items()? {
        let given =
            if item.is_table() { spaced(item)?.into_iter().map(computed).collect() } else { vec![typed(item)?] };
        for value in given {
            values.push(item.blame(check(value))?);
        }
        if values.len() as u64 > MAX_ROWS {
            return Err(
                item.error(format!("the axis has {} values, past the limit of {MAX_ROWS} summary rows", values.len()))
            );
        }
    }
    values.sort_by(|a, b| a.partial_cmp(b).expect("values are finite"));
    values.dedup();
    Ok(values)
}

pub(super) fn numbers(node: &Node, check: impl Fn(f64) -> welfare_core::Result<f64>) -> Result<Vec<f64>> {
    axis(node, Node::number, |value| value, check)
}

pub(super) fn whole_numbers(node: &Node, check: impl Fn(u64) -> welfare_core::Result<u64>) -> Result<Vec<u64>> {
    axis(node, Node::whole, |value| value.round() as u64, check)
}
