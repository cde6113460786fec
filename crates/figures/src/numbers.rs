//! Numbers as people read them.

use welfare_tables::{brief, grouped, significant};

/// The least and the greatest of some values.
pub(crate) fn extremes(values: impl IntoIterator<Item = f64>) -> Option<(f64, f64)> {
    values.into_iter().map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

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

/// A range in words, as `0.12 to 0.76`.
pub(crate) fn from_to((low, high): (f64, f64)) -> String {
    match (printed(low), printed(high)) {
        (from, to) if from == to => from,
        // `1.5 to 2×10⁶` would be read as starting from 1.5 million.
        (from, to) if !from.contains('×') && to.contains('×') && high > 1.0 => {
            format!("{from} to {}", grouped(significant(high, 3) as u64))
        }
        (from, to) => format!("{from} to {to}"),
    }
}

/// A setting as its user typed it. One from a spaced range has endless digits, and keeps six.
pub(crate) fn typed(value: f64) -> String {
    let text = value.to_string();
    if text.len() <= 10 { text } else { significant(value, 6).to_string() }
}

/// A number of strata: `4096`, or `2²⁰` for a large power of two.
pub(crate) fn strata(d: u64) -> String {
    if d > 1 << 16 && d.is_power_of_two() { format!("2{}", superscript(d.ilog2())) } else { d.to_string() }
}

/// A rate or a path as it is printed: `d²/(tL²)` for `d^2·t^-1·L^-2`, and `t = 16·d²L` for `t = 16·d^2·L`.
///
/// It takes a `CandidateRate` or a `ResourcePath`. A power that is not whole keeps its caret.
pub(crate) fn formula(product: impl ToString) -> String {
    let text = product.to_string();
    if let Some((name, product)) = text.split_once(" = ") {
        return format!("{name} = {}", formula(product));
    }
    let (mut above, mut below) = (Vec::new(), Vec::new());
    for factor in text.split('·') {
        let (base, power) = factor.split_once('^').unwrap_or((factor, "1"));
        match power.strip_prefix('-') {
            Some(power) => below.push(raised(base, power)),
            None => above.push(raised(base, power)),
        }
    }
    let numerator = if above.is_empty() { "1".into() } else { side_by_side(&above) };
    match below.len() {
        0 => numerator,
        1 => format!("{numerator}/{}", below[0]),
        _ => format!("{numerator}/({})", side_by_side(&below)),
    }
}

fn raised(base: &str, power: &str) -> String {
    match power {
        "1" => base.into(),
        _ if power.contains('.') => format!("{base}^{power}"),
        _ => format!("{base}{}", superscript(power)),
    }
}

/// A product, with a dot only after a digit on the line, which would run into the next factor.
fn side_by_side(factors: &[String]) -> String {
    let mut product = String::new();
    for factor in factors {
        if product.ends_with(|c: char| c.is_ascii_digit()) {
            product.push('·');
        }
        product += factor;
    }
    product
}

#[cfg(test)]
mod tests {
    use welfare_core::{CandidateRate, Regime};

    use super::{formula, from_to};

    #[test]
    fn a_power_of_ten_cannot_be_taken_for_both_ends_of_a_range() {
        assert_eq!(from_to((1.47, 2_443_210.0)), "1.47 to 2,440,000");
        assert_eq!(from_to((2e-7, 3e-6)), "2×10⁻⁷ to 3×10⁻⁶");
        assert_eq!(from_to((0.5, 0.500_01)), "0.5");
    }

    #[test]
    fn rates_and_paths_are_written_as_in_print() {
        let rivals: Vec<_> = CandidateRate::default_rivals().iter().map(formula).collect();
        assert_eq!(rivals, ["d²/t", "d²/(tL²)", "d/t", "1/L²", "1"]);
        for (typed, expected) in [("rho", "ρ"), ("rho,L=-0.5", "ρ/L^0.5"), ("d=1.75,L=12", "d^1.75·L¹²")] {
            assert_eq!(formula(typed.parse::<CandidateRate>().unwrap()), expected);
        }
        assert_eq!(formula(CandidateRate::rho().judge(Regime::Dense).paths[0].path), "t = 16·d²L");
    }
}
