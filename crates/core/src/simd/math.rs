//! Elementary functions without branches or tables, so that loops over them vectorise.
//!
//! Each is a range reduction and a Taylor series, good to a few units in the last place. Their steps depend on
//! each other, so the forms for many numbers take them in several short loops, which the processor overlaps better.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_PI_2, LN_2, LOG2_E};

/// Adding `2⁵²` to a small whole number leaves that number in the low bits.
const SHIFT: f64 = (1u64 << 52) as f64;

/// A whole number in `[0, 2⁵²)` as an integer, and any other number there rounded to nearest.
#[inline(always)]
pub(crate) fn to_integer(x: f64) -> u64 {
    (x + SHIFT).to_bits() & ((1 << 52) - 1)
}

/// An integer below `2⁵²` as a float.
#[inline(always)]
pub(crate) fn to_float(x: u64) -> f64 {
    f64::from_bits(x | SHIFT.to_bits()) - SHIFT
}

/// The smaller of two numbers that are not NaN, in one instruction.
#[inline(always)]
pub(crate) fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

/// The larger of two numbers that are not NaN, in one instruction.
#[inline(always)]
pub(crate) fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The middle of one of `2⁵²` equal parts of `(0, 1)`, chosen by the high bits of `word`.
#[inline(always)]
pub(crate) fn uniform(word: u64) -> f64 {
    f64::from_bits(word >> 12 | 1f64.to_bits()) - (1.0 - f64::EPSILON / 2.0)
}

/// As `std::array::from_fn`, which a kernel cannot rely on being inlined.
#[inline(always)]
fn each<const L: usize>(function: impl Fn(usize) -> f64) -> [f64; L] {
    let mut values = [0.0; L];
    for (lane, value) in values.iter_mut().enumerate() {
        *value = function(lane);
    }
    values
}

/// `Σ coefficients[k]·x^k`, as two interleaved chains that the processor can overlap.
#[inline(always)]
fn series<const L: usize, const N: usize>(x: [f64; L], coefficients: [f64; N]) -> [f64; L] {
    let squared: [f64; L] = each(|i| x[i] * x[i]);
    let (mut even, mut odd) = ([coefficients[N - 2]; L], [coefficients[N - 1]; L]);
    for pair in (0..N / 2 - 1).rev() {
        even = each(|i| even[i] * squared[i] + coefficients[2 * pair]);
        odd = each(|i| odd[i] * squared[i] + coefficients[2 * pair + 1]);
    }
    each(|i| even[i] + odd[i] * x[i])
}

/// `1/first!`, `1/(first + stride)!`, and so on.
const fn inverse_factorials<const N: usize>(first: usize, stride: usize) -> [f64; N] {
    let (mut values, mut factorial, mut k) = ([0.0; N], 1.0, 0);
    while k < first + stride * N {
        if k >= first && (k - first).is_multiple_of(stride) {
            values[(k - first) / stride] = 1.0 / factorial;
        }
        k += 1;
        factorial *= k as f64;
    }
    values
}

/// The `e` and `r` with `x = 2^e·(1 + r)/(1 − r)` and `|r| < 0.18`.
#[inline(always)]
fn reduce_for_ln(x: f64) -> (f64, f64) {
    let shifted = x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
    let mantissa = f64::from_bits((shifted & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits());
    (to_float(shifted >> 52) - 1023.0, (mantissa - 1.0) / (mantissa + 1.0))
}

#[inline(always)]
fn ln_of_reduced(exponent: f64, ratio: f64) -> f64 {
    const ATANH: [f64; 10] =
        [2.0, 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0, 2.0 / 13.0, 2.0 / 15.0, 2.0 / 17.0, 2.0 / 19.0];
    exponent * LN_2 + ratio * series([ratio * ratio], ATANH)[0]
}

/// The natural logarithm of a positive normal number.
#[inline(always)]
pub(crate) fn ln(x: f64) -> f64 {
    let (exponent, ratio) = reduce_for_ln(x);
    ln_of_reduced(exponent, ratio)
}

/// `ln(1 + x)` for `x > −1`, with full precision near 0.
#[inline(always)]
pub(crate) fn ln_1p(x: f64) -> f64 {
    let rounded = 1.0 + x;
    ln(rounded) + (x - (rounded - 1.0)) / rounded
}

/// `e^x` for `x ≤ 700`. Below `−400` it is `e^−400`, which keeps products clear of subnormals.
#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    let (rest, scale) = reduce_for_exp(x);
    series([rest], EXP)[0] * scale
}

const EXP: [f64; 14] = inverse_factorials(0, 1);

/// The `r` and the power of 2 whose product with `e^r` is `e^x`, where `|r| < 0.35`.
#[inline(always)]
fn reduce_for_exp(x: f64) -> (f64, f64) {
    const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xffff_ffff);
    const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
    let x = greater(x, -400.0);
    let biased = to_integer(x * LOG2_E + 1023.0);
    let power = to_float(biased) - 1023.0;
    ((x - power * LN_2_HIGH) - power * LN_2_LOW, f64::from_bits(biased << 52))
}

/// Replaces each number by its [`exp`], with the same bits.
#[inline(always)]
pub(crate) fn exp_each(values: &mut [f64]) {
    let mut scales = [0.0; 256];
    for values in values.chunks_mut(256) {
        for (value, scale) in values.iter_mut().zip(&mut scales) {
            (*value, *scale) = reduce_for_exp(*value);
        }
        for (value, scale) in values.iter_mut().zip(&scales) {
            *value = series([*value], EXP)[0] * scale;
        }
    }
}

/// Replaces each `x ≥ 0` by `tanh x`, with an absolute error near `10⁻¹⁶`.
#[inline(always)]
pub(crate) fn tanh_each(values: &mut [f64]) {
    values.iter_mut().for_each(|x| *x *= -2.0);
    exp_each(values);
    values.iter_mut().for_each(|decay| *decay = (1.0 - *decay) / (1.0 + *decay));
}

/// Two independent standard normals from each two random words, by Box and Muller's method.
///
/// The angle is drawn in one quadrant, and bits 10 and 11 of its word give the signs. The ten
/// lowest bits of both words are left unused. Each stage is a loop of its own, since short chains
/// of dependent operations let the processor overlap more of them.
#[inline(always)]
pub(crate) fn normal_pairs<const N: usize>([radius_words, angle_words]: [&[u64; N]; 2]) -> [[f64; N]; 2] {
    let (mut exponents, mut radii, mut normals) = ([0.0; N], [0.0; N], [[0.0; N]; 2]);
    for i in 0..N {
        (exponents[i], radii[i]) = reduce_for_ln(uniform(radius_words[i]));
    }
    for i in 0..N {
        radii[i] = -ln_of_reduced(exponents[i], radii[i]);
    }
    let angles: [f64; N] = each(|i| (uniform(angle_words[i]) - 0.5) * FRAC_PI_2);
    let squares: [f64; N] = each(|i| -angles[i] * angles[i]);
    let sines = series(squares, const { inverse_factorials::<8>(1, 2) });
    normals[0] = each(|i| angles[i] * sines[i]);
    normals[1] = series(squares, const { inverse_factorials::<8>(0, 2) });
    for i in 0..N {
        let (radius, sine, cosine) = (radii[i].sqrt(), normals[0][i], normals[1][i]);
        let signed = |x: f64, bit: u32| f64::from_bits(x.to_bits() ^ (angle_words[i] >> bit << 63));
        (normals[0][i], normals[1][i]) = (signed(radius * (cosine + sine), 10), signed(radius * (cosine - sine), 11));
    }
    normals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn functions_match_libm() {
        let close = |ours: f64, theirs: f64| (ours - theirs).abs() <= 1e-15 * theirs.abs();
        for step in 1..20_000 {
            let x = f64::from(step) / 20_000.0;
            let tiny = libm::exp(-40.0 * x);
            assert!(close(ln(x), libm::log(x)) && close(ln(tiny), libm::log(tiny)), "ln {x}");
            assert!(close(ln_1p(-tiny / 2.0), libm::log1p(-tiny / 2.0)), "ln_1p {x}");
            assert!(close(exp(500.0 * x - 390.0), libm::exp(500.0 * x - 390.0)), "exp {x}");
            let mut tanh = [30.0 * x];
            tanh_each(&mut tanh);
            assert!((tanh[0] - libm::tanh(30.0 * x)).abs() < 1e-15, "tanh {x}");
        }
    }

    #[test]
    fn normal_pair_is_box_muller() {
        for step in 0..5000u64 {
            let (a, b) = (step.wrapping_mul(0x9e37_79b9_7f4a_7c15), step.wrapping_mul(0xc2b2_ae3d_27d4_eb4f));
            let (radius, angle) = ((-2.0 * uniform(a).ln()).sqrt(), uniform(b) * FRAC_PI_2);
            let sign = |bit: u64| if bit & 1 == 1 { -1.0 } else { 1.0 };
            let [[x], [y]] = normal_pairs([&[a], &[b]]);
            assert!((x - sign(b >> 10) * radius * angle.sin()).abs() < 2e-14);
            assert!((y - sign(b >> 11) * radius * angle.cos()).abs() < 2e-14);
        }
    }
}
