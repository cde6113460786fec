//! Puts reports in a uniformly random order, in bounded memory.
//!
//! A trial file is often sorted by outcome, arm or site, and a report's place would then say what
//! its message hides. Items that do not fit in a core's cache are dealt at random into
//! piles, and each of those is shuffled in turn (the method of Rao and of Sandelius).

use rand::{Rng, RngExt};
use welfare_tables::Result;

use crate::piles::{Piles, Place};

/// The bytes that are shuffled in memory, which is about what a core's cache holds.
const MEMORY: usize = 1 << 20;
/// So many items all land on one pile only if the generator is broken.
const TOO_MANY_FOR_CHANCE: u64 = 64;

/// Items of one width.
pub(crate) struct Shuffle<'a> {
    place: Place<'a>,
    width: usize,
    /// The most bytes that are held.
    capacity: usize,
    held: Vec<u8>,
    piles: Piles<'a>,
}

impl<'a> Shuffle<'a> {
    pub(crate) fn new(place: Place<'a>, width: usize) -> Self {
        Self { place, width, capacity: MEMORY.max(4 * width), held: Vec::new(), piles: Piles::new(place) }
    }

    /// Adds one item or several.
    #[inline]
    pub(crate) fn add(&mut self, items: &[u8], generator: &mut impl Rng) -> Result<()> {
        self.held.extend_from_slice(items);
        if self.held.len() > self.capacity { self.deal(generator) } else { Ok(()) }
    }

    fn deal(&mut self, generator: &mut impl Rng) -> Result<()> {
        let mut choices = vec![0; self.held.len() / self.width];
        generator.fill_bytes(&mut choices);
        for (item, choice) in self.held.chunks_exact(self.width).zip(choices) {
            self.piles.deal(choice, item)?;
        }
        self.held.clear();
        Ok(())
    }

    /// Visits every item once, and lends the generator to each visit.
    pub(crate) fn drain<G: Rng>(
        mut self,
        generator: &mut G,
        visit: &mut impl FnMut(&[u8], &mut G) -> Result<()>,
    ) -> Result<()> {
        let Self { place, width, capacity, .. } = self;
        if self.piles.are_empty() {
            for last in (0..self.held.len() / width).rev() {
                let chosen = generator.random_range(0..=last as u32) as usize * width;
                visit(&self.held[chosen..chosen + width], generator)?;
                self.held.copy_within(last * width..(last + 1) * width, chosen);
            }
            return Ok(());
        }
        self.deal(generator)?;
        let piles = self.piles.into_piles();
        let total: u64 = piles.iter().map(|pile| pile.items).sum();
        for pile in piles {
            // A pile that took everything is held whole, so that a broken generator cannot recurse for ever.
            let capacity = if pile.items == total && total > TOO_MANY_FOR_CHANCE { usize::MAX } else { capacity };
            let mut inner = Self { capacity, ..Self::new(place, width) };
            pile.read(place, width, |items| inner.add(items, generator))?;
            inner.drain(generator, visit)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    /// Pearson's statistic over the six orders of three items. It passes 35.9 with chance 10⁻⁶.
    fn statistic(capacity: usize, rounds: u32, fault: fn(&mut Vec<u8>)) -> f64 {
        let (folder, mut generator) = (std::env::temp_dir(), rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1));
        let mut counts = std::collections::HashMap::new();
        for _ in 0..rounds {
            let (mut shuffle, mut order) =
                (Shuffle { capacity, ..Shuffle::new(Place::Folder(&folder), 1) }, Vec::<u8>::new());
            (0..3).for_each(|item| shuffle.add(&[item], &mut generator).unwrap());
            shuffle
                .drain(&mut generator, &mut |item, _| {
                    order.extend(item);
                    Ok(())
                })
                .unwrap();
            assert_eq!(order.iter().map(|item| 1u8 << item).sum::<u8>(), 7);
            fault(&mut order);
            *counts.entry(order).or_insert(0.0) += 1.0;
        }
        counts.values().map(|count| count * count * 6.0 / f64::from(rounds)).sum::<f64>() - f64::from(rounds)
    }

    #[test]
    fn every_order_is_equally_likely_in_memory_and_on_disk() {
        assert!(statistic(100, 30_000, |_| {}) < 35.9);
        assert!(statistic(1, 300, |_| {}) < 35.9);
        assert!(statistic(1, 300, |order| order[1..].sort()) > 35.9);
    }
}
