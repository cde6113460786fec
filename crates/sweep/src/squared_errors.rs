//! Reads the squared errors of chosen summary rows from `replicates/`, one row group at a time.

use std::ops::Range;
use std::path::PathBuf;

use welfare_tables::{Footer, Rows};

use crate::results::Results;
use crate::store::Folder;

const COLUMNS: [&str; 3] = ["cell", "replicate", "squared_error"];

/// A reader of one folder's replicates, which is quickest when it is asked for them in order.
///
/// The files hold the summary's rows one after another. A *position* counts replicates through all of them.
pub(crate) struct SquaredErrors<'a> {
    results: &'a Results,
    /// The position of each summary row's first replicate.
    starts: Vec<u64>,
    /// Each file, and the positions that it holds. They follow on from each other.
    parts: Vec<(PathBuf, Range<u64>)>,
    /// The file in hand, and the positions in it that are still to come.
    open: Option<(Rows, Range<u64>)>,
}

impl<'a> SquaredErrors<'a> {
    /// Nothing unless the folder has just as many replicates as its summary counts.
    pub(crate) fn open(results: &'a Results) -> Option<Self> {
        let entries = Folder::new(&results.folder).replicates().read_dir().ok()?;
        let mut entries: Vec<_> = entries.collect::<Result<_, _>>().ok()?;
        entries.retain(|entry| entry.file_name().to_string_lossy().starts_with("part-"));
        entries.sort_by_key(|entry| entry.file_name());
        let (mut parts, mut stored) = (Vec::new(), 0u64);
        for entry in entries {
            let end = stored.checked_add(Footer::read(&entry.path()).ok()?.row_count())?;
            parts.push((entry.path(), stored..end));
            stored = end;
        }
        let (mut starts, mut counted) = (Vec::new(), 0u64);
        for row in &results.rows {
            starts.push(counted);
            counted = counted.checked_add(row.replicates)?;
        }
        (stored == counted).then_some(Self { results, starts, parts, open: None })
    }

    /// Visits some replicates of a summary row. Nothing if they cannot be read, or are another cell's.
    pub(crate) fn read(&mut self, row: usize, replicates: Range<u64>, mut visit: impl FnMut(f64)) -> Option<()> {
        let cell = self.results.rows[row].cell.as_bytes();
        for replicate in replicates {
            let found = self.seek(self.starts[row] + replicate)?.next_row().ok()??;
            if found.bytes(0) != cell || found.text(1).ok()?.parse() != Ok(replicate) {
                return None;
            }
            visit(found.number(2).ok()?);
        }
        Some(())
    }

    /// The table whose next row is at this position. The caller must take that row.
    fn seek(&mut self, position: u64) -> Option<&mut Rows> {
        if !self.open.as_ref().is_some_and(|(_, ahead)| ahead.contains(&position)) {
            let (path, positions) = self.parts.iter().find(|(_, positions)| positions.contains(&position))?;
            self.open = Some((Rows::open(path.as_path(), &COLUMNS).ok()?, positions.clone()));
        }
        let (table, ahead) = self.open.as_mut()?;
        // A file that fails to give a row is not read any further.
        let (skipped, end) = (ahead.start..position, ahead.end);
        ahead.start = end;
        for _ in skipped {
            table.next_row().ok()??;
        }
        ahead.start = position + 1;
        Some(table)
    }
}
