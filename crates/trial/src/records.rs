//! A trial file as a stream of records.

use std::path::Path;

use welfare_core::Record;
use welfare_tables::{Error, Result, Rows};

use crate::columns::{ColumnReader, Meaning};
use crate::protocol::Protocol;

/// What became of a trial file's rows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Count {
    /// The rows that are participants.
    pub kept: u64,
    /// Those of them who were treated.
    pub treated: u64,
    /// The rows that were left out, by the first column that has a value to skip.
    pub skipped: Vec<(String, u64)>,
}

/// Visits each participant in turn. A value that the protocol does not know is an error, even in a
/// row that another value skips.
pub(crate) fn for_each_record(
    protocol: &Protocol,
    path: &Path,
    mut visit: impl FnMut(&Record) -> Result<()>,
) -> Result<Count> {
    let names: Vec<_> = protocol.columns.iter().map(|column| column.name.as_str()).collect();
    let mut rows = Rows::open(path, &names)?;
    let mut readers: Vec<_> =
        (0..).zip(&protocol.columns).map(|(place, column)| ColumnReader::new(column, place)).collect();
    let (mut kept, mut treated, mut skipped, mut values) = (0, 0, vec![0; names.len()], vec![0.0; names.len()]);
    while let Some(row) = rows.next_row()? {
        let mut skipping = None;
        for (place, (reader, value)) in readers.iter_mut().zip(&mut values).enumerate() {
            match reader.read(&row)? {
                Meaning::Skip => skipping = skipping.or(Some(place)),
                Meaning::Value(read) => *value = read,
            }
        }
        if let Some(place) = skipping {
            skipped[place] += 1;
            continue;
        }
        let levels = protocol.columns.iter().zip(&values).skip(2);
        let stratum = levels.fold(0, |stratum, (column, level)| stratum * column.levels as u32 + *level as u32);
        visit(&Record { stratum, treated: values[0] == 1.0, outcome: values[1] })?;
        kept += 1;
        treated += u64::from(values[0] == 1.0);
    }
    if kept == 0 {
        return Err(Error::at(
            path,
            format!("it has no participants ({} rows are skipped)", skipped.iter().sum::<u64>()),
        ));
    }
    Ok(Count {
        kept,
        treated,
        skipped: names.iter().map(|name| name.to_string()).zip(skipped).filter(|(_, rows)| *rows > 0).collect(),
    })
}
