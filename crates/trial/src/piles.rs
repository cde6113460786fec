//! Items of one width, dealt into piles: nameless temporary files for work that outgrows memory, or else buffers
//! that each fit in a core's cache.

use std::io::{BufWriter, Cursor, Read, Seek, Write};
use std::path::Path;

use welfare_tables::{At, Result};

/// A byte chooses among this many without bias, and a few rounds of them stay far below a limit on open files.
const PILES: usize = 64;
/// The bytes that are written or read at a time.
const BUFFER: usize = 1 << 15;

trait Storage: Read + Write + Seek {}

impl<T: Read + Write + Seek> Storage for T {}

/// Where piles are kept.
#[derive(Clone, Copy)]
pub(crate) enum Place<'a> {
    Folder(&'a Path),
    Memory,
}

impl<'a> Place<'a> {
    /// For messages.
    fn path(self) -> &'a Path {
        if let Self::Folder(folder) = self { folder } else { Path::new("memory") }
    }

    fn new_storage(self) -> Result<Box<dyn Storage>> {
        Ok(match self {
            Self::Folder(folder) => Box::new(tempfile::tempfile_in(folder).at(folder)?),
            Self::Memory => Box::new(Cursor::new(Vec::new())),
        })
    }
}

/// One pile, with the number of its items.
pub(crate) struct Pile {
    file: BufWriter<Box<dyn Storage>>,
    pub(crate) items: u64,
}

pub(crate) struct Piles<'a> {
    place: Place<'a>,
    /// Empty until the first item is dealt.
    piles: Vec<Pile>,
}

impl<'a> Piles<'a> {
    pub(crate) fn new(place: Place<'a>) -> Self {
        Self { place, piles: Vec::new() }
    }

    pub(crate) fn are_empty(&self) -> bool {
        self.piles.is_empty()
    }

    /// Puts an item on the pile that a byte chooses.
    #[inline]
    pub(crate) fn deal(&mut self, choice: u8, item: &[u8]) -> Result<()> {
        while self.piles.len() < PILES {
            let file = self.place.new_storage()?;
            self.piles.push(Pile { file: BufWriter::with_capacity(BUFFER, file), items: 0 });
        }
        let pile = &mut self.piles[usize::from(choice) % PILES];
        pile.items += 1;
        pile.file.write_all(item).at(self.place.path())
    }

    pub(crate) fn into_piles(self) -> Vec<Pile> {
        self.piles
    }
}

impl Pile {
    /// Visits its items in order, several whole ones at a time. `place` is for messages.
    pub(crate) fn read(self, place: Place, width: usize, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let folder = place.path();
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
