//! A table as Markdown, CSV, JSON or LaTeX, in which users' text stays text.

use std::str::FromStr;

use serde::{Serialize, Serializer};
use serde_json::Value;
use welfare_sweep::SummaryRow;
use welfare_tables::{Error, Result, write_csv, write_json_lines};

use super::Table;
use super::columns::{Cell, ERROR_ENDING, Heading};
use super::rounding::Figure;
use crate::numbers::superscript;
use crate::pool::group_by;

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
        match self.digits() {
            (value, Some(error)) => format!("{value} ({error})"),
            (value, None) => value,
        }
    }
}

impl Cell {
    /// In Unicode, with nothing escaped.
    pub(crate) fn printed(&self) -> String {
        match self {
            Self::Text(text) | Self::Exact(text) => text.clone(),
            Self::Count(count) => count.to_string(),
            Self::Figure(figure) => match figure.exponent {
                Some(exponent) => format!("{} × 10{}", figure.with_error(), superscript(exponent)),
                None => figure.with_error(),
            },
            Self::Empty => "–".into(),
        }
    }

    fn markdown(&self) -> String {
        self.printed().chars().map(markdown_character).collect()
    }

    fn latex(&self) -> String {
        match self {
            Self::Text(text) => text.chars().map(latex_character).collect::<String>().replace("--", "-{}-"),
            Self::Exact(_) | Self::Count(_) => self.printed(),
            Self::Figure(figure) => {
                let power = figure.exponent.map(|exponent| format!(" \\times 10^{{{exponent}}}")).unwrap_or_default();
                format!("${}{power}$", figure.with_error().replace(' ', "\\ "))
            }
            Self::Empty => "--".into(),
        }
    }

    /// The value, and its standard error.
    pub(super) fn csv(&self) -> [String; 2] {
        match self {
            Self::Figure(figure) => {
                let power = figure.exponent.map(|exponent| format!("e{exponent}")).unwrap_or_default();
                let (value, error) = figure.digits();
                [value + &power, error.map(|error| error + &power).unwrap_or_default()]
            }
            Self::Empty => Default::default(),
            _ => [self.printed(), String::new()],
        }
    }
}

impl Heading {
    /// The names in CSV of the column and, if it has them, of its standard errors.
    fn names(&self) -> impl Iterator<Item = String> {
        let value = match self.under.as_deref() {
            None => String::new(),
            Some((_, Cell::Empty)) => "_null".into(),
            Some((_, value)) => format!("_{}", value.csv()[0]),
        };
        let endings = [""].into_iter().chain(self.has_errors.then_some(ERROR_ENDING));
        endings.map(move |ending| format!("{}{ending}{value}", self.name))
    }

    fn with_errors(&self, title: &str) -> String {
        format!("{title}{}", if self.has_errors { " (SE)" } else { "" })
    }

    /// The pivot's value, if there is one. A label speaks for itself, and a number follows the pivot's `title`.
    fn pivot_value(&self, title: fn(&Self) -> &str, cell: fn(&Cell) -> String) -> Option<String> {
        Some(match self.under.as_deref()? {
            (_, value @ Cell::Text(_)) => cell(value),
            (pivot, Cell::Empty) => format!("no {}", title(pivot)),
            (pivot, value) => format!("{} = {}", title(pivot), cell(value)),
        })
    }

    fn markdown(&self) -> String {
        let title = self.with_errors(&self.printed);
        match self.pivot_value(|pivot| &pivot.printed, Cell::markdown) {
            Some(value) => format!("{title}, {value}"),
            None => title,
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

fn latex_line(cells: impl Iterator<Item = String>) -> String {
    format!("{} \\\\\n", cells.collect::<Vec<_>>().join(" & "))
}

impl Table<'_> {
    fn markdown(&self) -> String {
        let heading = self.headings().map(Heading::markdown).collect();
        let rule = self.is_text().into_iter().map(|is_text| if is_text { ":--" } else { "--:" }.into()).collect();
        let body = self.rows.iter().map(|row| self.cells(row).map(|cell| cell.markdown()).collect());
        [heading, rule].into_iter().chain(body).map(|cells: Vec<_>| format!("| {} |\n", cells.join(" | "))).collect()
    }

    /// A line that names each result above the columns of a pivot's values. It is empty without a pivot.
    fn latex_spans(&self) -> String {
        let (mut titles, mut rules, mut before) = (Vec::new(), String::new(), 0);
        for alike in self.columns.chunk_by(|a, b| a.name() == b.name()) {
            let (heading, width) = (&alike[0].heading, alike.len());
            if heading.under.is_some() {
                titles.push(format!("\\multicolumn{{{width}}}{{c}}{{{}}}", heading.with_errors(&heading.latex)));
                rules += &format!("\\cline{{{}-{}}}\n", before + 1, before + width);
            } else {
                titles.push(String::new());
            }
            before += width;
        }
        if rules.is_empty() { rules } else { latex_line(titles.into_iter()) + &rules }
    }

    fn latex(&self) -> String {
        let alignment: String = self.is_text().into_iter().map(|is_text| if is_text { 'l' } else { 'r' }).collect();
        let title = |heading: &Heading| {
            let value = heading.pivot_value(|pivot| &pivot.latex, Cell::latex);
            value.unwrap_or_else(|| heading.with_errors(&heading.latex))
        };
        let heading = self.latex_spans() + &latex_line(self.headings().map(title));
        let body: String = self.rows.iter().map(|row| latex_line(self.cells(row).map(|cell| cell.latex()))).collect();
        format!("\\begin{{tabular}}{{{alignment}}}\n\\hline\n{heading}\\hline\n{body}\\hline\n\\end{{tabular}}\n")
    }

    /// The names of the fields in CSV and JSON. Labels in a pivot could make two alike, which is an error.
    fn names(&self) -> Result<Vec<String>> {
        let names: Vec<_> = self.headings().flat_map(Heading::names).collect();
        if let Some(alike) = group_by(&names, |name| *name).into_iter().find(|alike| alike.len() > 1) {
            return Err(Error::Input(format!("--pivot: two columns would be named `{}`; change a label", alike[0])));
        }
        Ok(names)
    }

    /// A line's fields in CSV and JSON, and whether each is text. Every number has its own notation.
    fn fields(&self, row: &SummaryRow) -> impl Iterator<Item = (String, bool)> {
        self.columns.iter().flat_map(move |column| {
            let cell = (column.cell)(row);
            let is_text = matches!(cell, Cell::Text(_));
            cell.csv().into_iter().take(1 + usize::from(column.heading.has_errors)).map(move |field| (field, is_text))
        })
    }
}

fn written(write: impl FnOnce(&mut Vec<u8>) -> std::io::Result<()>) -> Result<String> {
    let mut bytes = Vec::new();
    write(&mut bytes).map_err(|cause| Error::Input(cause.to_string()))?;
    Ok(String::from_utf8_lossy_owned(bytes))
}

impl TableFormat {
    pub(super) fn write(self, table: &Table) -> Result<String> {
        match self {
            Self::Markdown => Ok(table.markdown()),
            Self::Latex => Ok(table.latex()),
            Self::Json => {
                let names = table.names()?;
                let value = |(field, is_text): (String, bool)| {
                    if is_text { Value::String(field) } else { field.parse().unwrap_or(Value::Null) }
                };
                let object = |row| Object(names.iter().cloned().zip(table.fields(row).map(value)).collect());
                written(|bytes| write_json_lines(bytes, table.rows.iter().copied().map(object)))
            }
            Self::Csv => {
                let body = table.rows.iter().map(|row| table.fields(row).map(|(field, _)| field).collect());
                let lines = [table.names()?].into_iter().chain(body);
                written(|bytes| write_csv(bytes, lines))
            }
        }
    }
}
