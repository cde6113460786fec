//! Items of one width, dealt into nameless temporary files, for work that outgrows memory.

use std::fs::File;
use std::io::{BufWriter, Read, Seek, Write};
use std::path::Path;

use welfare_tables::{At, Result};

/// A byte chooses among this many without bias, and a few rounds of them stay far below a limit on open files.
const PILES: usize = 64;
/// The bytes that are written or read at a time.
const BUFFER: usize = 1 << 15;

/// One pile, with the number of its items.
pub(crate) struct Pile {
    file: BufWriter<File>,
    pub(crate) items: u64,
}

pub(crate) struct Piles<'a> {
    folder: &'a Path,
    /// Empty until the first item is dealt.
    piles: Vec<Pile>,
}

impl<'a> Piles<'a> {
    pub(crate) fn new(folder: &'a Path) -> Self {
        Self { folder, piles: Vec::new() }
    }

    pub(crate) fn are_empty(&self) -> bool {
        self.piles.is_empty()
    }

    /// Puts an item on the pile that a byte chooses.
    #[inline]
    pub(crate) fn deal(&mut self, choice: u8, item: &[u8]) -> Result<()> {
        while self.piles.len() < PILES {
            let file = tempfile::tempfile_in(self.folder).at(self.folder)?;
            self.piles.push(Pile { file: BufWriter::with_capacity(BUFFER, file), items: 0 });
        }
        let pile = &mut self.piles[usize::from(choice) % PILES];
        pile.items += 1;
        pile.file.write_all(item).at(self.folder)
    }

    pub(crate) fn into_piles(self) -> Vec<Pile> {
        self.piles
    }
}

impl Pile {
    /// Visits its items in order, several whole ones at a time. `folder` is for messages.
    pub(crate) fn read(self, folder: &Path, width: usize, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let mut file = self.file.into_inner().map_err(|failure| failure.into_error()).at(folder)?;
        file.rewind().at(folder)?;
        let (step, mut items) = (BUFFER.div_ceil(width), Vec::new());
        for first in (0..self.items).step_by(step) {
            items.resize((self.items - first).min(step as u64) as usize * width, 0);
            file.read_exact(&mut items).at(folder)?;
            visit(&items)?;
        }
        Ok(())
    }
}
