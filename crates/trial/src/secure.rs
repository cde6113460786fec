//! The operating system's secure generator, read in blocks.

use rand::TryRng;
use welfare_tables::{Error, Result};

/// The bytes of one read, which is enough to make the cost of the call itself vanish.
const BLOCK: usize = 1 << 14;

/// Every byte comes from the operating system and is used once. There is no seed.
pub(crate) struct SecureGenerator {
    bytes: Box<[u8; BLOCK]>,
    used: usize,
    failure: Option<getrandom::Error>,
}

impl SecureGenerator {
    pub(crate) fn new() -> Self {
        Self { bytes: Box::new([0; BLOCK]), used: BLOCK, failure: None }
    }

    /// Fails if any read has failed. Nothing that was drawn may be published before this is asked.
    pub(crate) fn vouch(&self) -> Result<()> {
        match self.failure {
            Some(cause) => {
                Err(Error::io("the system's secure generator".as_ref(), &std::io::Error::other(cause.to_string())))
            }
            None => Ok(()),
        }
    }

    #[inline]
    fn take(&mut self, count: usize) -> &[u8] {
        if self.used + count > BLOCK {
            self.failure = self.failure.or(getrandom::fill(&mut self.bytes[..]).err());
            self.used = 0;
        }
        self.used += count;
        &self.bytes[self.used - count..self.used]
    }
}

impl TryRng for SecureGenerator {
    type Error = !;

    #[inline]
    fn try_next_u32(&mut self) -> std::result::Result<u32, !> {
        Ok(u32::from_le_bytes(self.take(4).as_chunks().0[0]))
    }

    #[inline]
    fn try_next_u64(&mut self) -> std::result::Result<u64, !> {
        Ok(u64::from_le_bytes(self.take(8).as_chunks().0[0]))
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> std::result::Result<(), !> {
        bytes.chunks_mut(BLOCK).for_each(|chunk| chunk.copy_from_slice(self.take(chunk.len())));
        Ok(())
    }
}
