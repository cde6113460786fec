//! Counts each report that has an `id` once, however often it is given, in bounded memory.
//!
//! The first ids are held in memory. Reports with any other are dealt into piles by their id, so
//! that repeats meet, and each pile is treated in the same way.

use std::path::Path;

use foldhash::HashMap;
use welfare_tables::{Error, Result};
use xxhash_rust::xxh3::xxh3_64;

use crate::piles::{Piles, Place};
use crate::reports::Id;

/// The ids that are held: as many as fill a table of 2¹⁸ entries, or 6 MB.
const HELD: usize = (1 << 18) / 8 * 7;

/// Takes items that are an [`Id`] and then a packed report.
pub(crate) struct Distinct<'a> {
    folder: &'a Path,
    width: usize,
    capacity: usize,
    /// A digest of each id's report.
    seen: HashMap<Id, u64>,
    piles: Piles<'a>,
    /// The byte of an id that chooses its pile. All of this round's ids agree in the earlier choices.
    round: usize,
    repeats: u64,
}

impl<'a> Distinct<'a> {
    /// For packed reports of this width. Temporary files go in `folder`.
    pub(crate) fn new(folder: &'a Path, width: usize) -> Self {
        let (seen, piles) = (HashMap::default(), Piles::new(Place::Folder(folder)));
        Self { folder, width: size_of::<Id>() + width, capacity: HELD, seen, piles, round: 0, repeats: 0 }
    }

    /// Visits the item's report now or in [`Self::finish`], unless its id has been given before.
    #[inline]
    pub(crate) fn add(&mut self, item: &[u8], visit: &mut impl FnMut(&[u8])) -> Result<()> {
        let (id, report): (&Id, _) = item.split_first_chunk().expect("an item starts with its id");
        match self.seen.get(id) {
            Some(digest) if *digest == xxh3_64(report) => self.repeats += 1,
            Some(_) => {
                let cause = "two different reports have the same `id`. An id must be random, so if that column is a \
                             numbering of your own, rename it";
                return Err(Error::Input(cause.into()));
            }
            None if self.seen.len() < self.capacity => {
                self.seen.insert(*id, xxh3_64(report));
                visit(report);
            }
            None => self.piles.deal(id[self.round % id.len()], item)?,
        }
        Ok(())
    }

    /// Visits the reports that were put by, and returns the number that were given again.
    pub(crate) fn finish(self, visit: &mut impl FnMut(&[u8])) -> Result<u64> {
        Ok(self.finish_reusing(visit)?.0)
    }

    /// Also hands back the table of ids, whose memory the next pile can use.
    fn finish_reusing(self, visit: &mut impl FnMut(&[u8])) -> Result<(u64, HashMap<Id, u64>)> {
        let Self { folder, width, capacity, mut seen, piles, round, mut repeats } = self;
        for pile in piles.into_piles() {
            seen.clear();
            let mut inner = Self {
                folder,
                width,
                capacity,
                seen,
                piles: Piles::new(Place::Folder(folder)),
                round: round + 1,
                repeats,
            };
            pile.read(Place::Folder(folder), width, |items| {
                items.chunks_exact(width).try_for_each(|item| inner.add(item, visit))
            })?;
            (repeats, seen) = inner.finish_reusing(visit)?;
        }
        Ok((repeats, seen))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn each_id_is_visited_once_in_memory_and_through_two_rounds_of_piles() {
        let (folder, mut generator) = (std::env::temp_dir(), rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1));
        let numbers: Vec<u16> = (0..3000).map(|_| generator.random_range(0..2000)).collect();
        let item = |number: u16, report: u16| {
            [&xxhash_rust::xxh3::xxh3_128(&number.to_le_bytes()).to_le_bytes()[..], &report.to_le_bytes()].concat()
        };
        for capacity in [HELD, 20] {
            let run = |last: Vec<u8>| {
                let (mut distinct, mut visited) = (Distinct { capacity, ..Distinct::new(&folder, 2) }, Vec::new());
                let mut visit = |report: &[u8]| visited.push(u16::from_le_bytes([report[0], report[1]]));
                for item in numbers.iter().map(|number| item(*number, *number)).chain([last]) {
                    distinct.add(&item, &mut visit)?;
                }
                distinct.finish(&mut visit).map(|repeats| (repeats, visited))
            };
            let (repeats, mut visited) = run(item(numbers[2999], numbers[2999])).unwrap();
            visited.sort();
            assert!(visited.iter().eq(numbers.iter().collect::<BTreeSet<_>>()));
            assert_eq!(repeats as usize + visited.len(), 3001);
            assert!(run(item(numbers[2999], 9999)).unwrap_err().to_string().contains("same `id`"));
        }
    }
}
