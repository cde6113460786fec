//! Run-time choice of vector instructions.
//!
//! Each kernel is written once, as inlined loops over arrays, and the compiler builds it for each
//! instruction set. Kernels use only correctly rounded operations in a fixed order, with no fused
//! multiply-add and no reduction as wide as the machine, so all sets give the same bits.

pub(crate) mod math;

use std::sync::atomic::{AtomicU8, Ordering};

use pulp::Arch;

use crate::named::named_enum;

named_enum! {
    /// The widest vector instructions that kernels may use.
    InstructionSet {
        /// What every processor of this architecture has.
        Portable = "portable",
        /// AVX2, where the processor has it.
        Avx2 = "avx2",
        /// AVX-512, where the processor has it.
        Avx512 = "avx512",
    }
}

static WIDEST: AtomicU8 = AtomicU8::new(InstructionSet::Avx512 as u8);

impl InstructionSet {
    /// The widest set that this processor has.
    pub fn widest_available() -> Self {
        match Arch::new() {
            #[cfg(target_arch = "x86_64")]
            Arch::V4(_) => Self::Avx512,
            #[cfg(target_arch = "x86_64")]
            Arch::V3(_) => Self::Avx2,
            _ => Self::Portable,
        }
    }

    /// Keeps this process from using anything wider. Speed changes and results do not.
    pub fn set_as_widest(self) {
        WIDEST.store(self as u8, Ordering::Relaxed);
    }
}

/// Runs a kernel, which must be marked `#[inline(always)]` along with all that it calls.
#[inline(always)]
pub(crate) fn dispatch<R>(kernel: impl FnOnce() -> R) -> R {
    let widest = WIDEST.load(Ordering::Relaxed);
    let arch = match Arch::new() {
        _ if widest == InstructionSet::Portable as u8 => Arch::Scalar,
        #[cfg(target_arch = "x86_64")]
        Arch::V4(wide) if widest == InstructionSet::Avx2 as u8 => Arch::V3(*wide),
        best => best,
    };
    arch.dispatch(kernel)
}

/// `Σ aᵢbᵢ`, in eight running sums on any machine.
#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    let (a_groups, a_rest) = a.as_chunks::<8>();
    let (b_groups, b_rest) = b[..a.len()].as_chunks::<8>();
    let mut sums = [0.0; 8];
    for (a, b) in a_groups.iter().zip(b_groups) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
}

/// `target += scale · source`.
#[inline(always)]
pub(crate) fn add_scaled(target: &mut [f64], scale: f64, source: &[f64]) {
    for (target, source) in target.iter_mut().zip(source) {
        *target += scale * source;
    }
}

/// `target = function(source)`, element by element.
#[inline(always)]
pub(crate) fn map_into(target: &mut [f64], source: &[f64], function: impl Fn(f64) -> f64) {
    for (target, source) in target.iter_mut().zip(source) {
        *target = function(*source);
    }
}
