//! Numbers and tables as plain text for people.

/// The power of ten of a number's first digit.
pub fn magnitude(value: f64) -> i32 {
    format!("{value:e}").split_once('e').and_then(|(_, exponent)| exponent.parse().ok()).unwrap_or(0)
}

/// The nearest number with this many significant digits.
pub fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().unwrap_or(value)
}

/// Three significant digits, as `0.0123` or `1.23e-7`.
pub fn brief(value: f64) -> String {
    let value = significant(value, 3);
    if (-3..6).contains(&magnitude(value)) { value.to_string() } else { format!("{value:e}") }
}

/// A count with commas: `19,435`.
pub fn grouped(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// A share as a percentage, without the digits that binary fractions add: 57 for 0.57.
pub fn percent(share: f64) -> f64 {
    (share * 1e12).round() / 1e10
}

/// Rows under a heading, in aligned columns.
pub fn aligned<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = [heading.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line =
        |row: &[String; N]| row.iter().zip(widths).map(|(text, width)| format!("{text:width$}  ")).collect::<String>();
    rows.iter().map(|row| format!("{}\n", line(row).trim_end())).collect()
}

/// A value, or `-` for none.
pub fn or_dash(value: Option<impl ToString>) -> String {
    match value {
        Some(value) => value.to_string(),
        None => "-".into(),
    }
}

/// A number as [`brief`] gives it, or `-` for none.
pub fn brief_or_dash(value: Option<f64>) -> String {
    or_dash(value.map(brief))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_columns_read_as_documented() {
        assert_eq!([0.012_345, 1.234e-7, 999_999.0, 0.0].map(brief), ["0.0123", "1.23e-7", "1e6", "0"]);
        assert_eq!([0, 999, 19_435, 1_000_000].map(grouped), ["0", "999", "19,435", "1,000,000"]);
        assert_eq!(percent(0.57), 57.0);
        assert_eq!(aligned(["ε", "n"], [["0.5".into(), brief_or_dash(None)]]), "ε    n\n0.5  -\n");
    }
}
