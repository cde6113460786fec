//! Numbers as people read them.

use welfare_tables::brief;

/// An exponent in raised digits.
pub(crate) fn superscript(exponent: impl ToString) -> String {
    let digit = |c: char| c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize));
    exponent.to_string().chars().map(|c| digit(c).unwrap_or(if c == '.' { '˙' } else { '⁻' })).collect()
}

/// Three significant digits in print: `−0.0123` or `1.23×10⁻⁷`.
pub(crate) fn printed(value: f64) -> String {
    let text = brief(value);
    match text.split_once('e').map(|(digits, exponent)| (digits, superscript(exponent))) {
        Some(("1", exponent)) => format!("10{exponent}"),
        Some((digits, exponent)) => format!("{digits}×10{exponent}"),
        None => text,
    }
    .replace('-', "−")
}

/// A number of strata: `4096`, or `2²⁰` for a large power of two.
pub(crate) fn strata(d: u64) -> String {
    if d > 1 << 16 && d.is_power_of_two() { format!("2{}", superscript(d.ilog2())) } else { d.to_string() }
}
