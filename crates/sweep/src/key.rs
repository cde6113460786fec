//! Names for work, made from its inputs alone.

use serde::Serialize;
use xxhash_rust::xxh3::xxh3_128;

/// A digest of everything that a piece of work depends on.
pub(crate) type Key = u128;

/// The compact form in which values are hashed and stored.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data always serialise")
}

pub(crate) fn key(inputs: &impl Serialize) -> Key {
    xxh3_128(&encode(inputs))
}
