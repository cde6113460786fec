//! What every stage of a sweep works from.

use std::ops::Range;
use std::path::{Path, PathBuf};

use welfare_core::Engine;
use welfare_tables::Result;

use crate::computed::{Computed, Fit};
use crate::experiment::{Experiment, Row};
use crate::observer::Observer;
use crate::plan::{Job, Plan, Share, fit_key};
use crate::records::{ComputedRecord, FitRecord};
use crate::store::{Folder, Reader};

/// Removes what was drawn from the summary of a result folder, and returns the files that it removed.
pub type Tidy = fn(&Path) -> Result<Vec<PathBuf>>;

/// An experiment, its plan, and the folder that it runs in.
#[derive(Clone, Copy)]
pub(crate) struct Work<'a> {
    pub(crate) experiment: &'a Experiment,
    pub(crate) folder: &'a Folder,
    pub(crate) plan: &'a Plan,
    pub(crate) observer: &'a dyn Observer,
}

pub(crate) fn length(range: &Range<u64>) -> u64 {
    range.end - range.start
}

/// A row's fit, if the store has it.
pub(crate) fn read_fit(reader: &mut Reader, experiment: &Experiment, row: &Row) -> Result<Option<Fit>> {
    let record = reader.value::<FitRecord>(fit_key(experiment, row))?;
    record.map(|record| Fit::restore(&record, &row.design, experiment.entries(row).1)).transpose()
}

/// The fit of a row that has been computed.
pub(crate) fn require_fit(reader: &mut Reader, experiment: &Experiment, row: &Row) -> Result<Fit> {
    read_fit(reader, experiment, row)?.ok_or_else(|| reader.changed())
}

/// The columns of a row that has been computed.
pub(crate) fn require_computed(reader: &mut Reader, job: &Job) -> Result<Computed> {
    Ok(reader.value::<ComputedRecord>(job.computed)?.ok_or_else(|| reader.changed())?.into())
}

/// What the store holds of some shares of one row.
pub(crate) struct Holding {
    pub(crate) computed: Computed,
    /// The number of replicates that are wanted.
    pub(crate) wanted: u64,
    /// Those of them that the store lacks, in order.
    pub(crate) gaps: Vec<Range<u64>>,
}

impl Holding {
    /// Nothing if the row has not been computed.
    pub(crate) fn read(reader: &mut Reader, job: &Job, shares: &[Share]) -> Result<Option<Self>> {
        let Some(record) = reader.value::<ComputedRecord>(job.computed)? else { return Ok(None) };
        let computed = Computed::from(record);
        let (count, mut wanted, mut gaps) = (job.replicates.count(&computed.prediction), 0, Vec::new());
        for range in shares.iter().map(|share| share.range(job, count)) {
            wanted += length(&range);
            gaps.extend(reader.gaps(job.draws, range)?);
        }
        Ok(Some(Self { computed, wanted, gaps }))
    }

    pub(crate) fn missing(&self) -> u64 {
        self.gaps.iter().map(length).sum()
    }
}

/// The engine that draws a row. Finished rows outlive their fit's journal, so a lost fit is made again.
pub(crate) fn engine_used(reader: &mut Reader, experiment: &Experiment, row: &Row) -> Result<Engine> {
    experiment.engine_used(row, || match read_fit(reader, experiment, row)? {
        Some(fit) => Ok(fit),
        None => Fit::new(&row.design, experiment.entries(row).1),
    })
}
