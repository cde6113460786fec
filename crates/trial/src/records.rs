//! A trial file as a stream of records.

use welfare_core::Record;
use welfare_tables::{Error, Result, Rows, Source};

use crate::balance::{Arms, Imbalance, imbalances, level_totals};
use crate::columns::ColumnReader;
use crate::listed::Meaning;
use crate::protocol::Protocol;

/// What became of a trial file's rows. None of it is private.
#[derive(Debug, Clone, PartialEq)]
pub struct Count {
    /// The rows that are participants.
    pub kept: u64,
    /// Those of them whose score lay past an end of the range, and counts as that end.
    pub capped: u64,
    /// The rows that were left out, by the first column that has a value to skip.
    pub skipped: Vec<(String, u64)>,
    /// The levels, and the stretches between cuts, that nobody falls in.
    pub empty_levels: Vec<String>,
    /// Where the share who were treated contradicts the protocol.
    pub imbalances: Vec<Imbalance>,
}

fn empty_levels(protocol: &Protocol, arms: &[Arms]) -> Vec<String> {
    let totals = protocol.strata_columns().iter().zip(level_totals(protocol, arms));
    let empty = totals.flat_map(|(column, totals)| {
        (0..column.levels).filter(move |level| totals[*level].people == 0).map(|level| column.describe(level))
    });
    empty.collect()
}

/// Visits each participant in turn. A value that the protocol does not know is an error, even in a
/// row that another value skips.
pub(crate) fn for_each_record(
    protocol: &Protocol,
    data: &Source,
    mut visit: impl FnMut(&Record) -> Result<()>,
) -> Result<Count> {
    let names: Vec<_> = protocol.columns.iter().map(|column| column.name.as_str()).collect();
    let mut source = data.clone();
    source.decimal_mark = source.decimal_mark.or(protocol.decimal_mark);
    let (mut rows, mut readers) = (Rows::open(source, &names)?, Vec::new());
    for (place, column) in protocol.columns.iter().enumerate() {
        rows.set_scale(place, column.scale());
        readers.push(ColumnReader::new(column, place));
    }
    let mut arms = vec![[0; 2]; protocol.design().d() as usize];
    let (mut kept, mut capped, mut skipped, mut values) = (0, 0, vec![0; names.len()], vec![0.0; names.len()]);
    while let Some(row) = rows.next_row()? {
        let (mut skipping, mut is_capped) = (None, false);
        for (place, (reader, value)) in readers.iter_mut().zip(&mut values).enumerate() {
            match reader.read(&row)? {
                Meaning::Skip => skipping = skipping.or(Some(place)),
                Meaning::Value(read) => *value = read,
                Meaning::Capped(end) => (*value, is_capped) = (end, true),
            }
        }
        if let Some(place) = skipping {
            skipped[place] += 1;
            continue;
        }
        let levels = protocol.strata_columns().iter().zip(&values[2..]);
        let stratum = levels.fold(0, |stratum, (column, level)| stratum * column.levels as u32 + *level as u32);
        let record = Record { stratum, treated: values[0] == 1.0, outcome: values[1] };
        visit(&record)?;
        arms[stratum as usize][usize::from(record.treated)] += 1;
        (kept, capped) = (kept + 1, capped + u64::from(is_capped));
    }
    if kept == 0 {
        let cause = format!("it has no participants ({} rows are skipped)", skipped.iter().sum::<u64>());
        return Err(Error::at(data.name(), cause));
    }
    Ok(Count {
        kept,
        capped,
        skipped: names.iter().map(|name| name.to_string()).zip(skipped).filter(|(_, rows)| *rows > 0).collect(),
        empty_levels: empty_levels(protocol, &arms),
        imbalances: imbalances(protocol, &arms),
    })
}
