//! Numbers as people read them.

pub(crate) fn superscript(exponent: impl ToString) -> String {
    let digit = |c: char| c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize));
    exponent.to_string().chars().map(|c| digit(c).unwrap_or(if c == '.' { '˙' } else { '⁻' })).collect()
}

/// The power of ten of a number's first digit.
pub(crate) fn magnitude(value: f64) -> i32 {
    format!("{value:e}").split_once('e').and_then(|(_, exponent)| exponent.parse().ok()).unwrap_or(0)
}

/// The nearest number with this many significant digits.
pub(crate) fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// Three significant digits, as `0.0123` or `1.23e-7`.
pub fn brief(value: f64) -> String {
    let value = significant(value, 3);
    if (-3..6).contains(&magnitude(value)) { value.to_string() } else { format!("{value:e}") }
}

/// The same in print: `−0.0123` or `1.23×10⁻⁷`.
pub(crate) fn printed(value: f64) -> String {
    let text = brief(value);
    match text.split_once('e').map(|(digits, exponent)| (digits, superscript(exponent))) {
        Some(("1", exponent)) => format!("10{exponent}"),
        Some((digits, exponent)) => format!("{digits}×10{exponent}"),
        None => text,
    }
    .replace('-', "−")
}

/// A count with commas: `19,435`.
pub fn grouped(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A number of strata: `4096`, or `2²⁰` for a large power of two.
pub(crate) fn strata(d: u64) -> String {
    if d > 1 << 16 && d.is_power_of_two() { format!("2{}", superscript(d.ilog2())) } else { d.to_string() }
}
