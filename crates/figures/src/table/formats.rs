//! A table as Markdown, CSV, JSON or LaTeX, in which users' text stays text.

use std::str::FromStr;

use serde::{Serialize, Serializer};
use serde_json::Value;
use welfare_sweep::SummaryRow;
use welfare_tables::{Error, Result, write_csv, write_json_lines};

use super::rounding::Figure;
use super::{Cell, Table};
use crate::numbers::superscript;

/// A kind of table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableFormat {
    /// A pipe table.
    Markdown,
    /// With standard errors in columns of their own.
    Csv,
    /// One object to a line, with the columns of CSV.
    Json,
    /// A `tabular` that needs no package.
    Latex,
}

impl FromStr for TableFormat {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "markdown" => Ok(Self::Markdown),
            "csv" => Ok(Self::Csv),
            "json" => Ok(Self::Json),
            "latex" => Ok(Self::Latex),
            _ => Err(Error::Input("the formats are markdown, csv, json and latex".into())),
        }
    }
}

fn markdown_character(c: char) -> String {
    match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' | '@' | ':' => format!("\\{c}"),
        _ => c.into(),
    }
}

const GREEK: &str = "αalpha βbeta γgamma δdelta εvarepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu µmu νnu ξxi πpi ρrho σsigma τtau \
                     υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi ΨPsi ΩOmega ≤leq ≥geq ×times ±pm ·cdot";

/// A character that LaTeX's default fonts lack is written as its code point.
fn latex_character(c: char) -> String {
    match c {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{c}"),
        '\\' => "\\textbackslash{}".into(),
        '~' => "\\textasciitilde{}".into(),
        '^' => "\\textasciicircum{}".into(),
        '<' => "\\textless{}".into(),
        '>' => "\\textgreater{}".into(),
        '|' => "\\textbar{}".into(),
        '"' => "\\texttt{\\char34}".into(),
        '[' | '*' | '`' => format!("{{{c}}}"),
        ' '..='~' | '–' | '—' | '²' | '³' | '°' => c.into(),
        'À'..='ÿ' if !"ÐÞðþ×÷".contains(c) => c.into(),
        _ => match GREEK.split_whitespace().find_map(|entry| entry.strip_prefix(c)) {
            Some(name) => format!("$\\{name}$"),
            None => format!("{{[}}U+{:04X}]", u32::from(c)),
        },
    }
}

impl Figure {
    fn with_error(&self) -> String {
        self.error.as_ref().map_or(self.value.clone(), |error| format!("{} ({error})", self.value))
    }

    fn plain(&self, digits: &str) -> String {
        if self.exponent == 0 { digits.into() } else { format!("{digits}e{}", self.exponent) }
    }
}

impl Cell {
    /// In Unicode, with nothing escaped.
    pub(crate) fn printed(&self) -> String {
        match self {
            Self::Text(text) | Self::Exact(text) => text.clone(),
            Self::Figure(figure) if figure.exponent == 0 => figure.with_error(),
            Self::Figure(figure) => format!("{} × 10{}", figure.with_error(), superscript(figure.exponent)),
            Self::Empty => "–".into(),
        }
    }

    fn markdown(&self) -> String {
        self.printed().chars().map(markdown_character).collect()
    }

    fn latex(&self) -> String {
        match self {
            Self::Text(text) => text.chars().map(latex_character).collect::<String>().replace("--", "-{}-"),
            Self::Exact(text) => text.clone(),
            Self::Figure(figure) => {
                let power =
                    if figure.exponent == 0 { String::new() } else { format!(" \\times 10^{{{}}}", figure.exponent) };
                format!("${}{power}$", figure.with_error().replace(' ', "\\ "))
            }
            Self::Empty => "--".into(),
        }
    }

    /// The value, and its standard error.
    fn csv(&self) -> [String; 2] {
        match self {
            Self::Text(text) | Self::Exact(text) => [text.clone(), String::new()],
            Self::Figure(figure) => [
                figure.plain(&figure.value),
                figure.error.as_ref().map(|error| figure.plain(error)).unwrap_or_default(),
            ],
            Self::Empty => Default::default(),
        }
    }
}

/// A row's names and values, which serialise as an object in that order.
struct Object(Vec<(String, Value)>);

impl Serialize for Object {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}

impl Table<'_> {
    fn object(&self, row: &SummaryRow) -> Object {
        let mut fields = Vec::new();
        for (heading, cell) in self.headings().zip(self.cells(row)) {
            let [value, error] = cell.csv().map(|text| match cell {
                Cell::Text(_) => Value::String(text),
                _ => text.parse().unwrap_or(Value::Null),
            });
            fields.push((heading.0.into(), value));
            fields.extend(heading.3.then(|| (format!("{}_mcse", heading.0), error)));
        }
        Object(fields)
    }

    /// For each column, whether it holds text, which is set flush left.
    pub(crate) fn is_text(&self) -> Vec<bool> {
        self.rows.first().map_or(Vec::new(), |row| self.cells(row).map(|cell| matches!(cell, Cell::Text(_))).collect())
    }
}

impl TableFormat {
    pub(super) fn write(self, table: &Table) -> Result<String> {
        let rows = |cell: fn(&Cell) -> String| {
            table.rows.iter().map(move |row| table.cells(row).map(|one| cell(&one)).collect::<Vec<_>>())
        };
        match self {
            Self::Markdown => {
                let heading = table
                    .headings()
                    .map(|heading| format!("{}{}", heading.1, if heading.3 { " (SE)" } else { "" }))
                    .collect();
                let rule =
                    table.is_text().into_iter().map(|is_text| if is_text { ":--" } else { "--:" }.into()).collect();
                Ok([heading, rule]
                    .into_iter()
                    .chain(rows(Cell::markdown))
                    .map(|cells| format!("| {} |\n", cells.join(" | ")))
                    .collect())
            }
            Self::Latex => {
                let line = |cells: Vec<String>| format!("{} \\\\\n", cells.join(" & "));
                let heading = line(
                    table
                        .headings()
                        .map(|heading| format!("{}{}", heading.2, if heading.3 { " (SE)" } else { "" }))
                        .collect(),
                );
                let alignment: String =
                    table.is_text().into_iter().map(|is_text| if is_text { 'l' } else { 'r' }).collect();
                let body: String = rows(Cell::latex).map(line).collect();
                Ok(format!(
                    "\\begin{{tabular}}{{{alignment}}}\n\\hline\n{heading}\\hline\n{body}\\hline\n\\end{{tabular}}\n"
                ))
            }
            Self::Json => {
                let mut bytes = Vec::new();
                write_json_lines(&mut bytes, table.rows.iter().map(|row| table.object(row)))
                    .map_err(|cause| Error::Input(cause.to_string()))?;
                Ok(String::from_utf8_lossy(&bytes).into())
            }
            Self::Csv => {
                let widen = |pairs: Vec<[String; 2]>| {
                    table
                        .headings()
                        .zip(pairs)
                        .flat_map(|(heading, pair)| pair.into_iter().take(1 + usize::from(heading.3)))
                };
                let heading =
                    table.headings().map(|heading| [heading.0.into(), format!("{}_mcse", heading.0)]).collect();
                let body = table.rows.iter().map(|row| table.cells(row).map(|cell| cell.csv()).collect());
                let mut bytes = Vec::new();
                write_csv(&mut bytes, [heading].into_iter().chain(body).map(widen))
                    .map_err(|cause| Error::Input(cause.to_string()))?;
                Ok(String::from_utf8_lossy(&bytes).into())
            }
        }
    }
}
