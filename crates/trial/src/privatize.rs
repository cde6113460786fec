//! One private report for each participant.

use std::io::Write;
use std::path::Path;

use rand::Rng;
use welfare_tables::{Error, Frame, Result, Source, Staged};

use crate::balance::IMBALANCE_FALSE_ALARM_RATE;
use crate::piles::Place;
use crate::protocol::{Encoding, Protocol};
use crate::records::{Count, for_each_record};
use crate::reports::{ID_BYTES, Report, ReportWriter};
use crate::secure::SecureGenerator;
use crate::shuffle::Shuffle;

/// The most parts of a file that a refusal names.
const NAMED: usize = 10;

/// Whether a file's arms must be as the protocol's chances of treatment would make them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Balance {
    /// A file that contradicts them is refused.
    Required,
    /// The file is known not to be a random part of the trial, as one arm's is not.
    Waived,
}

/// What [`privatize`] did.
#[derive(Debug, Clone, PartialEq)]
pub struct Privatized {
    /// What became of the file's rows.
    pub count: Count,
    /// The chance with which each person joined the baseline block.
    pub baseline_chance: f64,
}

/// Writes the reports of a trial file, in random order, to a file that does not exist yet.
///
/// All randomness comes from the operating system's secure generator. The output appears whole or
/// not at all, and no hidden copy is left whatever ends the process.
pub fn privatize(protocol: &Protocol, data: &Source, out: &Path, balance: Balance) -> Result<Privatized> {
    if out.symlink_metadata().is_ok() {
        return Err(Error::at(
            out,
            "it exists already, and is never overwritten: privatizing the same people twice spends their budget twice",
        ));
    }
    let (staged, mut generator) = (Staged::in_plain_sight(out)?, SecureGenerator::new());
    let baseline_chance = protocol.baseline_chance()?;
    let folder = Path::new(".").join(out.parent().unwrap_or(Path::new("")));
    let shuffle = Shuffle::new(Place::Folder(&folder), Report::width(protocol));
    let output = (ReportWriter::new(staged.file(), out, protocol)?, shuffle);
    let count = write_reports(protocol, baseline_chance, (data, balance), output, &mut generator)?;
    generator.vouch()?;
    staged.publish_new()?;
    Ok(Privatized { count, baseline_chance })
}

/// As [`privatize`], but returns the reports as a frame, and writes to no disk.
pub fn privatize_in_memory(protocol: &Protocol, data: &Source, balance: Balance) -> Result<(Privatized, Frame)> {
    let (mut frame, mut generator) = (Frame::default(), SecureGenerator::new());
    let baseline_chance = protocol.baseline_chance()?;
    let output = (ReportWriter::to_frame(&mut frame, protocol), Shuffle::new(Place::Memory, Report::width(protocol)));
    let count = write_reports(protocol, baseline_chance, (data, balance), output, &mut generator)?;
    generator.vouch()?;
    Ok((Privatized { count, baseline_chance }, frame))
}

fn unbalanced(data: &Source, count: &Count) -> Error {
    let mut parts: String = count.imbalances.iter().take(NAMED).map(|part| format!("\n  {part}")).collect();
    if count.imbalances.len() > NAMED {
        parts += &format!("\n  and {} more, which `welfare tabulate` lists", count.imbalances.len() - NAMED);
    }
    let cause = format!(
        "the arms contradict the protocol's treatment-probability, and would give a false gain (false-alarm rate \
         {IMBALANCE_FALSE_ALARM_RATE:e}):{parts}\nState the chances that were used; a [[stratum]] can give one for each \
         level. Check too whether rows are skipped more in one arm. Only for a file that is knowingly not a random \
         part of the trial, such as one arm's, use --allow-unbalanced."
    );
    Error::at(data.name(), cause)
}

/// The work of [`privatize`], with the generator left open so that tests can seed it.
pub(crate) fn write_reports(
    protocol: &Protocol,
    baseline_chance: f64,
    (data, balance): (&Source, Balance),
    (mut writer, mut shuffle): (ReportWriter<impl Write>, Shuffle),
    generator: &mut impl Rng,
) -> Result<Count> {
    let (channel, width) = (protocol.channel()?, Report::width(protocol));
    let baseline_below = (baseline_chance * 2f64.powi(32)).ceil() as u64;
    let (mut signs, mut packed) = (Vec::new(), vec![0; width]);
    let count = for_each_record(protocol, data, |record| {
        let report = match protocol.encoding() {
            _ if u64::from(generator.next_u32()) < baseline_below => {
                Report::Baseline(channel.baseline(record, generator))
            }
            Encoding::Hadamard => Report::Short(channel.hadamard(record, generator)),
            Encoding::Signs => {
                let group = channel.signs(record, generator, &mut signs);
                Report::Signs(protocol.design().is_grouped().then_some(group), &signs)
            }
        };
        report.pack(&mut packed);
        shuffle.add(&packed, generator)
    })?;
    if balance == Balance::Required && !count.imbalances.is_empty() {
        return Err(unbalanced(data, &count));
    }
    shuffle.drain(generator, &mut |packed, generator| {
        let mut id = [0; ID_BYTES];
        generator.fill_bytes(&mut id);
        writer.add(id, packed)
    })?;
    writer.finish().map(|()| count)
}

#[cfg(test)]
mod tests;
