//! Random streams, named by what they are for and never by who draws from them.

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use xxhash_rust::xxh3::{xxh3_128, xxh3_128_with_seed};

/// Generators that advance side by side. The number is part of the results, not of the machine.
const LANES: usize = 16;

/// The name of a stream: a hash of all the words that led to it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Key(u128);

impl Key {
    pub(super) fn new(words: &[u64]) -> Self {
        Self(xxh3_128(&words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>()))
    }

    pub(super) fn child(self, word: u64) -> Self {
        Self(xxh3_128_with_seed(&self.0.to_le_bytes(), word))
    }

    pub(super) fn generator(self) -> Xoshiro256PlusPlus {
        let mut seed = [0; 32];
        seed[..16].copy_from_slice(&self.0.to_le_bytes());
        seed[16..].copy_from_slice(&self.child(u64::MAX).0.to_le_bytes());
        Xoshiro256PlusPlus::from_seed(seed)
    }
}

/// Sixteen xoshiro256++ generators (Blackman and Vigna) for vector code, and one for scalar code.
pub(super) struct Stream {
    /// `state[word][lane]`, so that one word of all lanes fills whole vectors.
    state: [[u64; LANES]; 4],
    pub(super) scalar: Xoshiro256PlusPlus,
}

#[inline(always)]
fn advance([a, b, c, d]: &mut [u64; 4]) -> u64 {
    let (word, shifted) = (a.wrapping_add(*d).rotate_left(23).wrapping_add(*a), *b << 17);
    *c ^= *a;
    *d ^= *b;
    *b ^= *c;
    *a ^= *d;
    *c ^= shifted;
    *d = d.rotate_left(45);
    word
}

impl Stream {
    pub(super) fn new(key: Key) -> Self {
        let mut scalar = key.generator();
        let mut state = [[0; LANES]; 4];
        state.as_flattened_mut().fill_with(|| scalar.next_u64());
        Self { state, scalar }
    }

    /// The next `N` words, where `N` is a multiple of the number of lanes.
    #[inline(always)]
    pub(super) fn words<const N: usize>(&mut self) -> [u64; N] {
        let mut words = [0; N];
        self.fill(&mut words);
        words
    }

    /// As [`Self::words`], in place.
    #[inline(always)]
    pub(super) fn fill<const N: usize>(&mut self, words: &mut [u64; N]) {
        let [a, b, c, d] = &mut self.state;
        // Each lane takes all its steps at once, so that its state stays in registers.
        for lane in 0..LANES {
            let mut state = [a[lane], b[lane], c[lane], d[lane]];
            for step in 0..N / LANES {
                words[step * LANES + lane] = advance(&mut state);
            }
            [a[lane], b[lane], c[lane], d[lane]] = state;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_lane_is_the_generator_of_rand_xoshiro() {
        let mut stream = Stream::new(Key::new(&[1]));
        let state = stream.state;
        let words: [u64; 10 * LANES] = stream.words();
        for lane in 0..LANES {
            let seed = state.map(|row| row[lane].to_le_bytes());
            let mut reference = Xoshiro256PlusPlus::from_seed(seed.as_flattened().try_into().unwrap());
            assert!(words.iter().skip(lane).step_by(LANES).all(|&word| word == reference.next_u64()));
        }
    }
}
