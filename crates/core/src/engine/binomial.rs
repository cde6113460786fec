//! Batches of independent binomial draws, each with its own number of trials and chance.
//!
//! Counts are `f64`, which is exact up to `2⁵³`. Draws are made 64 at a time by one of three exact
//! methods. The choice depends on the parameters alone, never on a draw.

use super::rejection::{LEAST_MEAN, Proposal};
use super::stream::Stream;
use crate::simd;
use crate::simd::math::{exp, greater, lesser, ln_1p, normal_pair, to_float, to_integer, uniform};

const WIDTH: usize = 64;
type Group = [f64; WIDTH];

/// The most fair coins that are tossed one by one, as bits.
const MOST_COINS: f64 = 320.0;
/// The largest mean that is drawn by inversion.
const MOST_INVERTED: f64 = 28.0;

/// `out[i] ~ Binomial(trials[i], chances[i])`, or with chance 1/2 if none are given.
pub(super) fn draw(stream: &mut Stream, trials: &[f64], chances: Option<&[f64]>, out: &mut [f64]) {
    let (groups, rest) = out.as_chunks_mut::<WIDTH>();
    let whole = groups.len() * WIDTH;
    draw_groups(stream, trials.as_chunks().0, chances.map(|chances| chances.as_chunks().0), groups);
    if !rest.is_empty() {
        // Padding repeats the first draw's parameters, so that it does not change the method.
        let padded = |values: &[f64]| {
            let mut group = [values[whole]; WIDTH];
            group[..rest.len()].copy_from_slice(&values[whole..whole + rest.len()]);
            [group]
        };
        let (trials, chances, mut last) = (padded(trials), chances.map(padded), [[0.0; WIDTH]]);
        draw_groups(stream, &trials, chances.as_ref().map(|chances| &chances[..]), &mut last);
        rest.copy_from_slice(&last[0][..rest.len()]);
    }
}

fn draw_groups(stream: &mut Stream, trials: &[Group], chances: Option<&[Group]>, out: &mut [Group]) {
    simd::dispatch(
        #[inline(always)]
        || {
            for (index, (out, trials)) in out.iter_mut().zip(trials).enumerate() {
                let chances = chances.map(|chances| &chances[index]);
                let unfair = chances.filter(
                    #[inline(always)]
                    |chances| any(chances, |chance| chance != 0.5),
                );
                if unfair.is_none() && !any(trials, |n| n > MOST_COINS) {
                    toss_coins(stream, trials, out);
                } else if unfair.is_none() && !any(trials, |n| n < 2.0 * LEAST_MEAN) {
                    reject(stream, trials, &[0.5; WIDTH], out);
                } else {
                    general(stream, trials, unfair.unwrap_or(&[0.5; WIDTH]), out);
                }
            }
        },
    );
}

/// Tests every lane, with no early exit, so that it vectorises.
#[inline(always)]
fn any(values: &Group, test: impl Fn(f64) -> bool) -> bool {
    let mut found = false;
    for &value in values {
        found |= test(value);
    }
    found
}

#[inline(always)]
fn general(stream: &mut Stream, trials: &Group, chances: &Group, out: &mut Group) {
    let (mut smaller, mut means) = ([0.0; WIDTH], [0.0; WIDTH]);
    for i in 0..WIDTH {
        smaller[i] = lesser(chances[i], 1.0 - chances[i]);
        means[i] = trials[i] * smaller[i];
    }
    if !any(&means, |mean| mean > 0.0) {
        *out = [0.0; WIDTH];
    } else if !any(&means, |mean| mean > MOST_INVERTED) {
        invert(stream, trials, &smaller, out);
    } else if !any(&means, |mean| mean < LEAST_MEAN) {
        reject(stream, trials, &smaller, out);
    } else {
        // Each method runs on every lane, with harmless parameters in the other method's lanes.
        let (mut few, mut many, mut many_chances) = ([0.0; WIDTH], [0.0; WIDTH], [0.0; WIDTH]);
        for i in 0..WIDTH {
            let small = means[i] < LEAST_MEAN;
            few[i] = if small { trials[i] } else { 0.0 };
            many[i] = if small { 1e12 } else { trials[i] };
            many_chances[i] = if small { 0.5 } else { smaller[i] };
        }
        let mut inverted = [0.0; WIDTH];
        invert(stream, &few, &smaller, &mut inverted);
        reject(stream, &many, &many_chances, out);
        for i in 0..WIDTH {
            out[i] = if means[i] < LEAST_MEAN { inverted[i] } else { out[i] };
        }
    }
    for i in 0..WIDTH {
        out[i] = if chances[i] > 0.5 { trials[i] - out[i] } else { out[i] };
    }
}

/// Counts the ones among `trials` random bits.
#[inline(always)]
fn toss_coins(stream: &mut Stream, trials: &Group, out: &mut Group) {
    let mut heads = [0u64; WIDTH];
    let mut tossed = 0.0;
    while any(trials, |n| n > tossed) {
        let words: [u64; WIDTH] = stream.words();
        for i in 0..WIDTH {
            let spare = to_integer(greater(tossed + 64.0 - trials[i], 0.0));
            heads[i] += u64::from(if spare < 64 { words[i] >> spare } else { 0 }.count_ones());
        }
        tossed += 64.0;
    }
    for i in 0..WIDTH {
        out[i] = to_float(heads[i]);
    }
}

/// Walks up the distribution function from 0 until it passes a uniform, for `chances ≤ 1/2`.
#[inline(always)]
fn invert(stream: &mut Stream, trials: &Group, chances: &Group, out: &mut Group) {
    let words: [u64; WIDTH] = stream.words();
    let (mut left, mut mass, mut odds) = ([0.0; WIDTH], [0.0; WIDTH], [0.0; WIDTH]);
    for i in 0..WIDTH {
        left[i] = uniform(words[i]);
        mass[i] = exp(trials[i] * ln_1p(-chances[i]));
        odds[i] = chances[i] / (1.0 - chances[i]);
    }
    *out = [0.0; WIDTH];
    let (mut k, mut walking) = (0.0, true);
    while walking {
        walking = false;
        let inverses = [1.0, 2.0, 3.0, 4.0].map(|step| 1.0 / (k + step));
        for i in 0..WIDTH {
            for (step, inverse) in inverses.into_iter().enumerate() {
                left[i] -= mass[i];
                out[i] += if left[i] > 0.0 { 1.0 } else { 0.0 };
                mass[i] *= (trials[i] - (k + step as f64)) * odds[i] * inverse;
            }
            // Rounding can leave the masses short of 1, so a spent tail also ends the walk.
            walking |= (left[i] > 0.0) & (mass[i] > 1e-25);
        }
        k += 4.0;
    }
    for i in 0..WIDTH {
        out[i] = lesser(out[i], trials[i]);
    }
}

/// Proposes in every lane, then settles the few doubtful lanes in index order.
#[inline(always)]
fn reject(stream: &mut Stream, trials: &Group, chances: &Group, out: &mut Group) {
    const HALF: usize = WIDTH / 2;
    let words: [u64; 2 * WIDTH] = stream.words();
    let mut normals = [0.0; WIDTH];
    for i in 0..HALF {
        (normals[i], normals[HALF + i]) = normal_pair(words[i], words[HALF + i]);
    }
    let mut doubtful = 0u64;
    for i in 0..WIDTH {
        let proposal = Proposal::new(trials[i], chances[i]);
        out[i] = proposal.count(normals[i]);
        doubtful |= u64::from(!proposal.surely_accepts(normals[i], uniform(words[WIDTH + i]))) << i;
    }
    while doubtful != 0 {
        let i = doubtful.trailing_zeros() as usize;
        out[i] = Proposal::new(trials[i], chances[i]).settle(normals[i], uniform(words[WIDTH + i]), &mut stream.scalar);
        doubtful &= doubtful - 1;
    }
}

#[cfg(test)]
mod tests;
