//! Risk without simulation: a rule's moments, their worst case, and the radii of intervals.

pub(crate) mod curve;
pub(crate) mod grouped;
mod hull;
pub(crate) mod interval;
pub(crate) mod law;
pub(crate) mod moments;
pub(crate) mod prediction;
