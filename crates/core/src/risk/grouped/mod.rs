//! Risks where messages are in groups.
//!
//! Given that `M` people name a group, its columns have the paper's law with `M` people and the mean
//! signs `u = κpτ/π`. A column's term `√M·g(s/√M)` then estimates `M|u|`, and the terms' total over `κm`
//! estimates `F_M = Σ M|u| / κm`, whose own mean is `F`.

mod bound;
mod column;
mod prediction;

pub(super) use self::bound::Bound;
pub(crate) use self::column::usual_bias;
pub(super) use self::prediction::vector_part;
