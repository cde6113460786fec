//! Finds a number's place among rising bounds in constant time, by a guide table (Chen and Asau, 1974).

use crate::simd::math::{lesser, to_integer};

/// With this many cells for each bound, a cell seldom holds two.
const CELLS_A_BOUND: usize = 4;
/// So that a few bounds are told apart even if they are unevenly spread.
const LEAST_CELLS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq)]
struct Cell {
    /// The bounds that lie in earlier cells, and the next one.
    before: u32,
    next: f64,
    /// Whether it holds several bounds.
    is_crowded: bool,
}

/// Rising bounds, and equal cells from 0 to the last of them.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Guide {
    bounds: Vec<f64>,
    /// Cells in one unit.
    scale: f64,
    cells: Vec<Cell>,
}

impl Guide {
    /// The bounds rise from 0 or more.
    pub(crate) fn new(bounds: Vec<f64>) -> Self {
        let count = (CELLS_A_BOUND * bounds.len()).max(LEAST_CELLS);
        let (scale, mut cells) = (lesser(count as f64 / bounds.last().unwrap_or(&1.0), f64::MAX), Vec::<Cell>::new());
        for (before, &next) in (0..).zip(&bounds) {
            let cell = to_integer(next * scale) as usize;
            match cells.get_mut(cell) {
                Some(cell) => cell.is_crowded = true,
                None => cells.resize(cell + 1, Cell { before, next, is_crowded: false }),
            }
        }
        Self { bounds, scale, cells }
    }

    /// The last bound, or 0 if there is none.
    pub(crate) fn end(&self) -> f64 {
        self.bounds.last().copied().unwrap_or(0.0)
    }

    /// For each number, which is not negative, how many bounds are at most it. There must be a bound.
    #[inline(always)]
    pub(crate) fn ranks(&self, numbers: &[f64], ranks: &mut [usize]) {
        let (cells, scale, end) = (&self.cells[..], self.scale, self.end());
        ranks.iter_mut().zip(numbers).for_each(|(rank, x)| *rank = to_integer(lesser(*x, end) * scale) as usize);
        for (rank, x) in ranks.iter_mut().zip(numbers) {
            let Cell { before, next, is_crowded } = cells[*rank];
            *rank = if is_crowded { self.search(*x) } else { before as usize + usize::from(next <= *x) };
        }
    }

    #[cold]
    fn search(&self, x: f64) -> usize {
        self.bounds.partition_point(|bound| *bound <= x)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_those_of_counting() {
        let crowded = (0..500).map(|i| f64::from(i).powi(5) / 1e11).collect();
        for bounds in [vec![0.0], vec![1e-310], vec![0.0, 0.7, 0.7, 3.0], crowded] {
            let guide = Guide::new(bounds.clone());
            let near = bounds.iter().flat_map(|bound| [bound.next_down().max(0.0), *bound, bound.next_up()]);
            for x in near.chain((0..4000).map(|i| f64::from(i) / 10.0)).chain([f64::INFINITY]) {
                let mut rank = [0];
                guide.ranks(&[x], &mut rank);
                assert_eq!(rank[0], bounds.iter().filter(|bound| **bound <= x).count(), "{x}");
            }
        }
    }
}
