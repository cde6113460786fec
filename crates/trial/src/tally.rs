//! From report files to column sums, in which each report counts once.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use welfare_core::{ColumnSums, HadamardTally, SignTally};
use welfare_tables::{Error, Result, Source};

use crate::copies::Copies;
use crate::protocol::{Encoding, Protocol};
use crate::repeats::Distinct;
use crate::reports::{Id, Report, ReportReader};

enum Vectors {
    Short(HadamardTally),
    Signs(SignTally),
}

impl Vectors {
    fn new(protocol: &Protocol) -> Self {
        match protocol.encoding() {
            Encoding::Hadamard => Self::Short(HadamardTally::for_design(protocol.design())),
            Encoding::Signs => Self::Signs(SignTally::for_design(protocol.design())),
        }
    }

    fn add(&mut self, report: Report) {
        match (self, report) {
            (Self::Short(tally), Report::Short(message)) => tally.add(message),
            (Self::Signs(tally), Report::Signs(group, message)) => tally.add_to_group(group.unwrap_or(0), message),
            _ => {}
        }
    }

    fn counts(&self) -> Vec<f64> {
        match self {
            Self::Short(tally) => tally.counts(),
            Self::Signs(tally) => tally.counts(),
        }
    }

    fn column_sums(self) -> Vec<f64> {
        match self {
            Self::Short(tally) => tally.column_sums(),
            Self::Signs(tally) => tally.column_sums(),
        }
    }
}

/// Visits each report once, in an order that depends on the files alone. Returns the number that were given again.
fn for_each_report(protocol: &Protocol, files: &[Source], mut visit: impl FnMut(Report)) -> Result<u64> {
    let (folder, width) = (std::env::temp_dir(), Report::width(protocol));
    let (mut distinct, mut copies) = (Distinct::new(&folder, width), Copies::watch(protocol, files)?);
    let mut item = vec![0; size_of::<Id>() + width];
    for file in files {
        let mut reader = ReportReader::open(protocol, file)?;
        while let Some((report, id)) = reader.next()? {
            if let Some(copies) = &mut copies {
                copies.add(report, id.is_some())?;
            }
            let Some(id) = id else {
                visit(report);
                continue;
            };
            item[..id.len()].copy_from_slice(&id);
            report.pack(&mut item[id.len()..]);
            distinct.add(&item, &mut |packed| visit(Report::unpack(packed)))?;
        }
        if let Some(copies) = &mut copies {
            copies.end_file()?;
        }
    }
    distinct.finish(&mut |packed| visit(Report::unpack(packed)))
}

/// All that some reports say.
pub(crate) struct Tally {
    /// The reports in the baseline block, and the others.
    pub(crate) baseline: u64,
    pub(crate) vectors: u64,
    /// Those that were given again, and are not counted above.
    pub(crate) repeats: u64,
    /// With every vector report in the evaluation block, until [`Self::split_off_pilot`].
    pub(crate) sums: ColumnSums,
}

impl Tally {
    pub(crate) fn read(protocol: &Protocol, files: &[Source]) -> Result<Self> {
        let (mut baseline, mut vectors, mut signs, mut columns) = (0, 0, 0.0, Vectors::new(protocol));
        let repeats = for_each_report(protocol, files, |report| match report {
            Report::Baseline(plus) => (baseline, signs) = (baseline + 1, signs + if plus { 1.0 } else { -1.0 }),
            _ => {
                vectors += 1;
                columns.add(report);
            }
        })?;
        let counts = columns.counts();
        let sums = ColumnSums { baseline: signs, pilot: Vec::new(), evaluation: columns.column_sums(), counts };
        Ok(Self { baseline, vectors, repeats, sums })
    }

    /// Moves some vector reports to the pilot block, chosen without regard to them or their order.
    ///
    /// The choice needs no secrecy, and a fixed seed makes the estimate repeatable.
    pub(crate) fn split_off_pilot(&mut self, protocol: &Protocol, files: &[Source], mut wanted: u64) -> Result<()> {
        let (mut generator, mut pilot, mut seen) = (Xoshiro256PlusPlus::seed_from_u64(0), Vectors::new(protocol), 0);
        for_each_report(protocol, files, |report| {
            if !matches!(report, Report::Baseline(_)) {
                if seen < self.vectors && generator.random_range(seen..self.vectors) < seen + wanted {
                    pilot.add(report);
                    wanted -= 1;
                }
                seen += 1;
            }
        })?;
        if seen != self.vectors {
            return Err(Error::Input("the reports changed while they were read".into()));
        }
        self.sums.pilot = pilot.column_sums();
        self.sums.evaluation.iter_mut().zip(&self.sums.pilot).for_each(|(all, pilot)| *all -= pilot);
        Ok(())
    }
}
