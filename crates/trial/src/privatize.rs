//! One private report for each participant.

use std::fs::File;
use std::path::Path;

use rand::Rng;
use welfare_tables::{Error, Result, Staged};

use crate::protocol::{Encoding, Protocol};
use crate::records::{Count, for_each_record};
use crate::reports::{Report, ReportWriter};
use crate::secure::SecureGenerator;
use crate::shuffle::Shuffle;

/// Writes the reports of a trial file, in random order, to a file that does not exist yet.
///
/// All randomness comes from the operating system's secure generator. The output appears whole or
/// not at all.
pub fn privatize(protocol: &Protocol, data: &Path, out: &Path) -> Result<Count> {
    if out.symlink_metadata().is_ok() {
        return Err(Error::at(
            out,
            "it exists already, and is never overwritten: privatizing the same people twice spends their budget twice",
        ));
    }
    let (staged, mut generator) = (Staged::new(out)?, SecureGenerator::new());
    let count = write_reports(protocol, protocol.baseline_chance()?, data, (staged.file(), out), &mut generator)?;
    generator.vouch()?;
    staged.publish_new()?;
    Ok(count)
}

/// The work of [`privatize`], with the generator left open so that tests can seed it.
pub(crate) fn write_reports(
    protocol: &Protocol,
    baseline_chance: f64,
    data: &Path,
    (file, out): (&File, &Path),
    generator: &mut impl Rng,
) -> Result<Count> {
    let (channel, width) = (protocol.channel()?, Report::width(protocol));
    let folder = Path::new(".").join(out.parent().unwrap_or(Path::new("")));
    let (mut shuffle, baseline_below) = (Shuffle::new(&folder, width), (baseline_chance * 2f64.powi(32)).ceil() as u64);
    let (mut signs, mut packed) = (Vec::new(), vec![0; width]);
    let count = for_each_record(protocol, data, |record| {
        let report = match protocol.encoding() {
            _ if u64::from(generator.next_u32()) < baseline_below => {
                Report::Baseline(channel.baseline(record, generator))
            }
            Encoding::Hadamard => Report::Short(channel.hadamard(record, generator)),
            Encoding::Signs => {
                channel.signs(record, generator, &mut signs);
                Report::Signs(&signs)
            }
        };
        report.pack(&mut packed);
        shuffle.add(&packed, generator)
    })?;
    let mut writer = ReportWriter::new(file, out, protocol)?;
    shuffle.drain(generator, &mut |packed| writer.add(packed))?;
    writer.finish().map(|()| count)
}

#[cfg(test)]
mod tests;
