//! CSV in which text stays text.

use std::borrow::Cow;
use std::io::{self, Write};

/// Text for a CSV field. What a spreadsheet would run as a formula gets an apostrophe in front.
fn csv_text(text: &str) -> Cow<'_, str> {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']) && !text.parse().is_ok_and(f64::is_finite);
    if is_formula { format!("'{text}").into() } else { text.into() }
}

/// Writes rows of fields as CSV, none of which a spreadsheet will run.
pub fn write_csv<R: IntoIterator<Item: AsRef<str>>>(
    out: impl Write,
    rows: impl IntoIterator<Item = R>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    let plain = |failure: csv::Error| match failure.into_kind() {
        csv::ErrorKind::Io(failure) => failure,
        other => io::Error::other(format!("{other:?}")),
    };
    for row in rows {
        row.into_iter().try_for_each(|field| writer.write_field(csv_text(field.as_ref()).as_bytes())).map_err(plain)?;
        writer.write_record(None::<&[u8]>).map_err(plain)?;
    }
    writer.flush()
}
