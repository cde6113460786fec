//! One private report for each participant.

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
    let (staged, channel, width) = (Staged::new(out)?, protocol.channel()?, Report::width(protocol));
    let folder = Path::new(".").join(out.parent().unwrap_or(Path::new("")));
    let (mut generator, mut shuffle) = (SecureGenerator::new(), Shuffle::new(&folder, width));
    let baseline_below = (protocol.baseline_chance()? * 2f64.powi(32)).ceil() as u64;
    let (mut signs, mut packed) = (Vec::new(), vec![0; width]);
    let count = for_each_record(protocol, data, |record| {
        let report = match protocol.encoding() {
            _ if u64::from(generator.next_u32()) < baseline_below => {
                Report::Baseline(channel.baseline(record, &mut generator))
            }
            Encoding::Hadamard => Report::Short(channel.hadamard(record, &mut generator)),
            Encoding::Signs => {
                channel.signs(record, &mut generator, &mut signs);
                Report::Signs(&signs)
            }
        };
        generator.vouch()?;
        report.pack(&mut packed);
        shuffle.add(&packed, &mut generator)
    })?;
    let mut writer = ReportWriter::new(staged.file(), out, protocol)?;
    shuffle.drain(&mut generator, &mut |packed| writer.add(packed))?;
    writer.finish()?;
    generator.vouch()?;
    staged.publish_new()?;
    Ok(count)
}
