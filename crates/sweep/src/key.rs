//! Names for cells and for work, made from their inputs alone.
//!
//! A key is the XXH3 digest of a tuple of numbers and texts, in postcard's encoding. No type's own
//! layout goes into one, so a key changes only when what it names does.

use serde::Serialize;
use welfare_core::{Bounds, Design, Estimator, Layout, Model, Pattern, Side, Size, Target};
use xxhash_rust::xxh3::xxh3_128;

/// A digest of everything that a piece of work depends on.
pub(crate) type Key = u128;

/// The compact form in which values are hashed and stored.
pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_vec(value).expect("plain data always serialise")
}

pub(crate) fn key(inputs: &impl Serialize) -> Key {
    xxh3_128(&encode(inputs))
}

/// A design, in the form that names cells. It must never change.
pub(crate) fn design_fields(design: &Design) -> impl Serialize + use<> {
    let Model { target, bounds, treatment_probability, level } = *design.model();
    let target: u32 = match target {
        Target::Welfare => 0,
        Target::PairedTv => 1,
        Target::Ate => 2,
    };
    let bounds: u32 = match bounds {
        Bounds::Paper => 0,
        Bounds::Any => 1,
    };
    (design.n(), design.d(), design.epsilon(), target, bounds, treatment_probability, level)
}

/// A pattern's key, which goes into the names of cells. No kind's may ever change.
pub(crate) fn pattern_key(pattern: &Pattern) -> Key {
    let size = |size: &Size| match *size {
        Size::Theta(theta) => (0u32, theta),
        Size::Sigmas(sigmas) => (1, sigmas),
    };
    let side = |side: &Side| u32::from(*side == Side::High);
    let baseline = pattern.baseline;
    match &pattern.layout {
        Layout::Ties => key(&(0u32, baseline)),
        Layout::Constant(given) => key(&(1u32, size(given), baseline)),
        Layout::Alternating(given) => key(&(2u32, size(given), baseline)),
        Layout::Sparse(given, share) => key(&(3u32, size(given), share, baseline)),
        Layout::Ramp(given) => key(&(4u32, size(given), baseline)),
        Layout::MomentMatched(given, prior, degree) => key(&(5u32, size(given), side(prior), degree, baseline)),
        Layout::LeastFavourable => key(&(6u32, baseline)),
        Layout::Hardest(prior) => key(&(8u32, side(prior), baseline)),
        Layout::File(strata) => key(&(7u32, strata.digest(), baseline)),
    }
}

/// An estimator's name, the version of its numbers, and the settings that are in force.
pub(crate) fn estimator_key(estimator: &Estimator) -> Key {
    key(&(estimator.name(), estimator.version(), estimator.settings()))
}
