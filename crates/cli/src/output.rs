//! Results go to standard output, and messages to standard error.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::arguments::WithText;

/// Prints a message. With nowhere to print it, it is dropped.
pub(crate) fn say(message: impl Display) {
    let _ = writeln!(io::stderr(), "{message}");
}

/// Prints each message on a line of its own.
pub(crate) fn say_all(messages: impl IntoIterator<Item = impl Display>) {
    messages.into_iter().for_each(say);
}

/// Prints each message as a warning.
pub(crate) fn warn(messages: impl IntoIterator<Item = impl Display>) {
    say_all(messages.into_iter().map(|message| format!("warning: {message}")));
}

/// Prints results. A reader that has closed its pipe has all that it wants.
pub(crate) fn print_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(failure) if failure.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("standard output"),
    }
}

/// Prints a text, with one newline at its end.
pub(crate) fn print(text: impl Display) -> Result<()> {
    print_with(|out| writeln!(out, "{}", text.to_string().trim_end()))
}

/// Prints one JSON object to a line.
pub(crate) fn print_json(objects: impl IntoIterator<Item = impl Serialize>) -> Result<()> {
    print_with(|out| welfare_tables::write_json_lines(out, objects))
}

/// Prints results as JSON or as text, or as JSON that ends with the text.
pub(crate) fn print_as(
    json: bool,
    WithText { with_text }: WithText,
    objects: impl IntoIterator<Item = impl Serialize>,
    text: impl Display,
) -> Result<()> {
    if !json {
        return print(text);
    }
    print_json(objects)?;
    print_json(with_text.then(|| serde_json::json!({ "text": text.to_string().trim_end() })))
}
