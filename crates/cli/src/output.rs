//! Results go to standard output, and messages to standard error.

use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;
use welfare_figures::brief;

/// Prints a message. With nowhere to print it, it is dropped.
pub(crate) fn say(message: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", message.as_ref());
}

/// Prints results. A reader that has closed its pipe has all that it wants.
pub(crate) fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(failure) if failure.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("standard output"),
    }
}

pub(crate) fn print(text: impl AsRef<str>) -> Result<()> {
    print_with(|out| writeln!(out, "{}", text.as_ref().trim_end()))
}

/// One object a line.
pub(crate) fn print_json(objects: impl IntoIterator<Item = impl Serialize>) -> Result<()> {
    print_with(|out| {
        objects.into_iter().try_for_each(|object| {
            serde_json::to_writer(&mut *out, &object).map_err(io::Error::from).and_then(|()| writeln!(out))
        })
    })
}

/// Rows under a heading, in aligned columns.
pub(crate) fn aligned<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows: Vec<_> = [heading.map(String::from)].into_iter().chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0));
    let line =
        |row: &[String; N]| row.iter().zip(widths).map(|(text, width)| format!("{text:width$}  ")).collect::<String>();
    rows.iter().map(|row| format!("{}\n", line(row).trim_end())).collect()
}

pub(crate) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}

/// The least and the greatest of some values.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extent(Option<(f64, f64)>);

impl Extent {
    pub(crate) fn with(self, value: Option<f64>) -> Self {
        value.map_or(self, |value| {
            Self(Some(self.0.map_or((value, value), |(low, high)| (low.min(value), high.max(value)))))
        })
    }

    pub(crate) fn text(self) -> String {
        or_dash(
            self.0
                .map(|(low, high)| (brief(low), brief(high)))
                .map(|(low, high)| if low == high { low } else { format!("{low} to {high}") }),
        )
    }
}
