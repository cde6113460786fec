//! Batches of independent binomial draws, each with its own number of trials and chance.
//!
//! Counts are `f64`, which is exact up to `2⁵³`. Draws are made 64 at a time by one of three exact
//! methods. The choice depends on the parameters alone, never on a draw.

use rand::Rng;

use super::rejection::{LEAST_MEAN, Proposal};
use super::stream::Stream;
use crate::simd;
use crate::simd::math::{exp_each, greater, lesser, ln_1p, normal_pairs, to_float, to_integer, uniform};

/// The draws that are made together. Each has one bit of the `u64` in which [`reject`] marks its doubts.
const WIDTH: usize = 64;
type Group = [f64; WIDTH];

/// The most fair coins that are tossed one by one, as bits.
///
/// Measured with AVX2, a draw costs 0.8 ns for each 64 coins and about 3.3 ns by rejection, so the
/// two meet between 256 and 320 coins. Like every cut-off here, it is part of the results.
const MOST_COINS: f64 = 320.0;
/// The largest mean that is drawn by inversion.
///
/// It matters to a group with means on both sides of [`LEAST_MEAN`], which otherwise needs both
/// methods. Measured with AVX2, the two together cost 21 ns a draw, as inversion alone does at this mean.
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

/// `out[i] = then(k)`, where `k ~ Binomial(trials, chance)`. Most of the set-up is done once.
pub(super) fn draw_alike(
    stream: &mut Stream,
    trials: f64,
    chance: f64,
    out: &mut [f64],
    then: impl Fn(f64) -> f64 + Copy,
) {
    let ((groups, rest), mut last) = (out.as_chunks_mut::<WIDTH>(), [[0.0; WIDTH]]);
    let (smaller, all_trials) = (lesser(chance, 1.0 - chance), [trials; WIDTH]);
    simd::dispatch(
        #[inline(always)]
        || {
            let (fair, unfair) = (Proposal::new(trials, 0.5), Proposal::new(trials, smaller));
            for out in groups.iter_mut().chain(&mut last[..rest.len().min(1)]) {
                if chance == 0.5 && trials <= MOST_COINS {
                    toss_coins(stream, &all_trials, trials, out);
                } else if chance == 0.5 {
                    reject(
                        stream,
                        #[inline(always)]
                        move |_| fair,
                        out,
                    );
                } else if trials * smaller < LEAST_MEAN {
                    general(stream, &all_trials, &[chance; WIDTH], out);
                } else {
                    reject(
                        stream,
                        #[inline(always)]
                        move |_| unfair,
                        out,
                    );
                    if chance > 0.5 {
                        out.iter_mut().for_each(|count| *count = trials - *count);
                    }
                }
                out.iter_mut().for_each(move |count| *count = then(*count));
            }
        },
    );
    rest.copy_from_slice(&last[0][..rest.len()]);
}

fn draw_groups(stream: &mut Stream, trials: &[Group], chances: Option<&[Group]>, out: &mut [Group]) {
    simd::dispatch(
        #[inline(always)]
        || {
            for (index, (out, trials)) in out.iter_mut().zip(trials).enumerate() {
                let unfair = match chances {
                    Some(chances) if !are_fair(&chances[index]) => Some(&chances[index]),
                    _ => None,
                };
                if unfair.is_none() && !any_is_below(trials, MOST_COINS + 1.0) {
                    reject(
                        stream,
                        #[inline(always)]
                        |i| Proposal::new(trials[i], 0.5),
                        out,
                    );
                } else if unfair.is_none() && greatest(trials) <= MOST_COINS {
                    toss_coins(stream, trials, greatest(trials), out);
                } else {
                    general(stream, trials, unfair.unwrap_or(&[0.5; WIDTH]), out);
                }
            }
        },
    );
}

/// Joins all lanes by halves, with no early exit, so that it vectorises.
#[inline(always)]
fn join(values: &Group, pick: impl Fn(f64, f64) -> f64) -> f64 {
    let (rows, mut lanes) = (values.as_chunks::<16>().0, [0.0; 16]);
    for i in 0..16 {
        lanes[i] = pick(pick(rows[0][i], rows[1][i]), pick(rows[2][i], rows[3][i]));
    }
    let four: [f64; 4] = std::array::from_fn(|i| pick(pick(lanes[i], lanes[4 + i]), pick(lanes[8 + i], lanes[12 + i])));
    pick(pick(four[0], four[2]), pick(four[1], four[3]))
}

#[inline(always)]
fn least(values: &Group) -> f64 {
    join(values, lesser)
}

#[inline(always)]
fn greatest(values: &Group) -> f64 {
    join(values, greater)
}

/// Whether any is below a limit. Joining sign bits takes half the time of finding the least.
#[inline(always)]
fn any_is_below(values: &Group, limit: f64) -> bool {
    f64::from_bits(values.iter().fold(0, |signs, value| signs | (value - limit).to_bits())).is_sign_negative()
}

#[inline(always)]
fn are_fair(chances: &Group) -> bool {
    chances.iter().fold(0, |differences, chance| differences | (chance.to_bits() ^ 0.5f64.to_bits())) == 0
}

#[inline(always)]
fn general(stream: &mut Stream, trials: &Group, chances: &Group, out: &mut Group) {
    let (mut smaller, mut means) = ([0.0; WIDTH], [0.0; WIDTH]);
    for i in 0..WIDTH {
        smaller[i] = lesser(chances[i], 1.0 - chances[i]);
        means[i] = trials[i] * smaller[i];
    }
    let (lowest, highest) = (least(&means), greatest(&means));
    if highest == 0.0 {
        *out = [0.0; WIDTH];
    } else if highest <= MOST_INVERTED {
        invert(stream, trials, &smaller, out);
    } else if lowest >= LEAST_MEAN {
        reject(
            stream,
            #[inline(always)]
            |i| Proposal::new(trials[i], smaller[i]),
            out,
        );
    } else {
        // Each method runs on every lane, with harmless parameters in the other method's lanes.
        let (mut few, mut many, mut many_chances) = ([0.0; WIDTH], [0.0; WIDTH], [0.0; WIDTH]);
        for i in 0..WIDTH {
            let small = means[i] < LEAST_MEAN;
            few[i] = if small { trials[i] } else { 0.0 };
            // So many trials almost never leave a proposal in doubt.
            many[i] = if small { 1e12 } else { trials[i] };
            many_chances[i] = if small { 0.5 } else { smaller[i] };
        }
        let mut inverted = [0.0; WIDTH];
        invert(stream, &few, &smaller, &mut inverted);
        reject(
            stream,
            #[inline(always)]
            |i| Proposal::new(many[i], many_chances[i]),
            out,
        );
        for i in 0..WIDTH {
            out[i] = if means[i] < LEAST_MEAN { inverted[i] } else { out[i] };
        }
    }
    for i in 0..WIDTH {
        out[i] = if chances[i] > 0.5 { trials[i] - out[i] } else { out[i] };
    }
}

/// Counts the ones among `trials` random bits, which are at most `most`.
#[inline(always)]
fn toss_coins(stream: &mut Stream, trials: &Group, most: f64, out: &mut Group) {
    let mut heads = [0u64; WIDTH];
    let mut tossed = 0.0;
    while most > tossed {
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
    *out = [0.0; WIDTH];
    // Exact ties among other contrasts often leave nothing to draw. The words are spent all the same.
    if !trials.iter().zip(chances).fold(false, |any, (trials, chance)| any | (trials * chance > 0.0)) {
        return;
    }
    for i in 0..WIDTH {
        left[i] = uniform(words[i]);
        mass[i] = trials[i] * ln_1p(-chances[i]);
        odds[i] = chances[i] / (1.0 - chances[i]);
    }
    exp_each(&mut mass);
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
            // Its mass is then far below the step between two uniforms.
            walking |= (left[i] > 0.0) & (mass[i] > 1e-25);
        }
        k += 4.0;
    }
    for i in 0..WIDTH {
        out[i] = lesser(out[i], trials[i]);
    }
}

/// Proposes in every lane, then settles the few doubtful lanes in index order.
///
/// The bits that a normal leaves over are the first ten of its uniform. They nearly always show
/// that it accepts, and the rest are drawn only where they do not.
#[inline(always)]
fn reject(stream: &mut Stream, proposal: impl Fn(usize) -> Proposal, out: &mut Group) {
    /// The step of a uniform of ten bits.
    const STEP: f64 = 1.0 / 1024.0;
    let mut words = [0; WIDTH];
    stream.fill(&mut words);
    let halves: &[[u64; WIDTH / 2]] = words.as_chunks().0;
    let normals = normal_pairs([&halves[0], &halves[1]]);
    let (normals, mut margins) = (normals.as_flattened(), [0.0; WIDTH]);
    let leading = |i: usize| to_float(words[i] & 1023) * STEP;
    for i in 0..WIDTH {
        out[i] = proposal(i).count(normals[i]);
        margins[i] = proposal(i).margin(normals[i], leading(i));
    }
    if any_is_below(&margins, 0.0) {
        let mut doubtful = (0..WIDTH).fold(0u64, |lanes, i| lanes | u64::from(margins[i] < 0.0) << i);
        while doubtful != 0 {
            let i = doubtful.trailing_zeros() as usize;
            let v = leading(i) + STEP * uniform(stream.scalar.next_u64());
            out[i] = proposal(i).settle(normals[i], v, &mut stream.scalar);
            doubtful &= doubtful - 1;
        }
    }
}

#[cfg(test)]
mod tests;
