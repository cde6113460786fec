//! Digests of files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3Default;

/// The XXH3 digest of a file.
pub(crate) fn digest(path: &Path) -> io::Result<u64> {
    digest_of(File::open(path)?)
}

/// The XXH3 digest of all that a reader gives.
pub(crate) fn digest_of(bytes: impl Read) -> io::Result<u64> {
    let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 17, bytes), Xxh3Default::new());
    while let bytes @ [_, ..] = reader.fill_buf()? {
        hasher.update(bytes);
        let length = bytes.len();
        reader.consume(length);
    }
    Ok(hasher.digest())
}
