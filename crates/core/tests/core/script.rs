//! A generator whose bits are chosen, for enumerating what a randomizer can do.

use rand::TryRng;

/// Gives the randomizer chosen bits. The high bits of `public` choose the noise, and its low ones are the fair bits.
pub(crate) struct Script {
    pub(crate) private: u64,
    pub(crate) public: u32,
    /// How often `public` was asked for, which is once more for noise than for the truth.
    pub(crate) uses: u32,
}

impl TryRng for Script {
    type Error = !;

    fn try_next_u32(&mut self) -> Result<u32, !> {
        self.uses += 1;
        Ok(self.public)
    }

    fn try_next_u64(&mut self) -> Result<u64, !> {
        Ok(self.private)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), !> {
        bytes.fill(self.public as u8);
        Ok(())
    }
}
