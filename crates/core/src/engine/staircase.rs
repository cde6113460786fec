//! The law of one tied column's `|s|`, cut into flat layers and the thin wedges above them.
//!
//! For `m` people, `|s| = 2i + (m mod 2)`, and `i` is called the place. Its mass falls as `i` grows. So along a
//! step of places it is a layer, as high as the step's last mass, plus a wedge that lies inside a box.

use std::ops::Range;

use super::stream::Stream;
use crate::numeric::binomial::ln_mass;
use crate::numeric::guide::Guide;
use crate::simd::math::uniform;

/// The points of the boxes whose random words are drawn together. It is part of the results.
const POINTS: usize = 32;
/// In standard deviations. By Hoeffding's inequality, all the mass past it is below the least positive `f64`.
const REACH: f64 = 39.0;

/// The places of the sum of this many fair signs.
#[derive(Clone, Copy)]
pub(super) struct Lattice {
    pub(super) people: u64,
}

impl Lattice {
    /// `|s|` at a place.
    pub(super) fn sum(self, place: u64) -> f64 {
        (2 * place + self.people % 2) as f64
    }

    /// The first place where `|s|/√m` is at least `x`, or else [`Self::end`].
    pub(super) fn place_from(self, x: f64) -> u64 {
        let sum = x.min(REACH) * (self.people as f64).sqrt();
        (((sum - self.sum(0)) / 2.0).ceil() as u64).min(self.people / 2 + 1)
    }

    /// One past the last place that has mass. It is below `2³¹`.
    pub(super) fn end(self) -> u64 {
        self.place_from(REACH)
    }

    /// The plus signs at a place, if `s` is positive.
    fn plus_signs(self, place: u64) -> f64 {
        (self.people.div_ceil(2) + place) as f64
    }

    fn mass(self, place: u64) -> f64 {
        let (people, sides) = (self.people as f64, if self.sum(place) == 0.0 { 1.0 } else { 2.0 });
        sides * libm::exp(ln_mass(self.plus_signs(place), people, people / 2.0))
    }
}

/// How a staircase is cut.
#[derive(Clone, Copy)]
pub(super) struct Steps {
    /// About the most mass that one step's box holds.
    pub(super) box_mass: f64,
    /// The most bits of a layer.
    pub(super) most_bits: usize,
    /// If given, each layer is lowered until its chance is a multiple of this power of 2.
    pub(super) grain: Option<f64>,
}

/// `2^bits` places from `start`, all equally likely.
pub(super) struct Layer {
    pub(super) piece: usize,
    pub(super) start: u64,
    pub(super) bits: usize,
    pub(super) chance: f64,
}

/// The mass above `floor` along some places.
struct Wedge {
    piece: usize,
    places: Range<u64>,
    /// The box's width less one. The width is the least power of 2 that holds the places, so random bits choose one.
    mask: u64,
    top: f64,
    floor: f64,
    /// The mass is within `slack` of the chord that starts at `top` and falls by `fall` at each place.
    fall: f64,
    slack: f64,
}

impl Wedge {
    fn new(lattice: Lattice, piece: usize, places: Range<u64>, [top, last]: [f64; 2], floor: f64) -> Self {
        let span = (places.end - 1 - places.start).max(1) as f64;
        // The logarithm of the mass is concave, and its second differences are at most `bend` in size. So the mass
        // is above the geometric interpolation of its ends, by a factor of at most exp(bend·span²/8).
        let minus_signs = lattice.people as f64 - lattice.plus_signs(places.end - 1);
        let bend = 1.0 / lattice.plus_signs(places.start) + 1.0 / minus_signs;
        let drop = libm::log(top / last);
        let has_inside = places.end - places.start > 2;
        let slack = if has_inside { top * libm::expm1(bend * span * span / 8.0).max(drop * drop / 8.0) } else { 0.0 };
        let mask = (places.end - places.start).next_power_of_two() - 1;
        Self { piece, places, mask, top, floor, fall: (top - last) / span, slack }
    }

    fn box_mass(&self) -> f64 {
        (self.top - self.floor) * (self.mask + 1) as f64
    }

    /// Whether a point of the box is under the mass function. The chord nearly always decides.
    #[inline(always)]
    fn holds(&self, lattice: Lattice, place: u64, height: f64) -> bool {
        if place >= self.places.end {
            return false;
        }
        let chord = self.top - self.fall * f64::from((place - self.places.start) as u32);
        height < if (height - chord).abs() > self.slack { chord } else { lattice.mass(place) }
    }
}

/// Layers and wedges that add up to the law of a place. None crosses the end of a piece.
pub(super) struct Staircase {
    lattice: Lattice,
    /// By rising place.
    pub(super) layers: Vec<Layer>,
    wedges: Vec<Wedge>,
    /// The mass of each wedge's box and of all before it.
    boxes: Guide,
}

impl Staircase {
    /// The pieces tile the lattice, and place 0 is a piece of its own.
    pub(super) fn new(lattice: Lattice, steps: Steps, pieces: &[Range<u64>]) -> Self {
        let (mut layers, mut wedges) = (Vec::new(), Vec::new());
        let (deviation, allowance) = ((lattice.people as f64).sqrt() / 2.0, steps.box_mass);
        for (piece, &Range { mut start, end }) in pieces.iter().enumerate() {
            while start < end {
                let top = lattice.mass(start);
                if top * (end - start) as f64 <= allowance {
                    // So few columns fall in the rest of the piece that it needs no layer.
                    wedges.push(Wedge::new(lattice, piece, start..end, [top, lattice.mass(end - 1)], 0.0));
                    break;
                }
                // A box's mass is about the slope of the mass function times the square of its width.
                let slope = top * (start as f64 / deviation).max(1.0) / deviation;
                let widest = ((allowance / slope).sqrt().min(deviation) as u64).clamp(1, end - start);
                let bits = (widest.ilog2() as usize).min(steps.most_bits);
                let (places, width) = (start..start + (1 << bits), (1u64 << bits) as f64);
                let last = lattice.mass(places.end - 1).min(top);
                let chance = steps.grain.map_or(last * width, |grain| (last * width / grain).floor() * grain);
                layers.push(Layer { piece, start, bits, chance });
                start = places.end;
                wedges.push(Wedge::new(lattice, piece, places, [top, last], chance / width));
            }
        }
        wedges.retain(|wedge| wedge.box_mass() > 0.0);
        // Small boxes then crowd only the few cells of the guide that they fill together.
        wedges.sort_by(|a, b| a.box_mass().total_cmp(&b.box_mass()));
        let boxes = wedges.iter().scan(0.0, |sum, wedge| {
            *sum += wedge.box_mass();
            Some(*sum)
        });
        Self { lattice, layers, boxes: Guide::new(boxes.collect()), wedges }
    }

    /// The chance that a column is in no layer. Rounding cannot make it more than the boxes hold.
    pub(super) fn chance_of_wedges(&self) -> f64 {
        // The small chances of the tail come first, so that they are not lost in rounding.
        let of_layers: f64 = self.layers.iter().rev().map(|layer| layer.chance).sum();
        (1.0 - of_layers).clamp(0.0, self.boxes.end())
    }

    /// Appends a function of the piece and the place, for some columns that are in no layer.
    ///
    /// They are what rejection leaves of [`POINTS`] points of the boxes. There must be a box.
    #[inline(always)]
    pub(super) fn draw_from_wedges(
        &self,
        stream: &mut Stream,
        value: impl Fn(usize, u64) -> [f64; 2],
        columns: &mut Vec<[f64; 2]>,
    ) {
        let total = self.boxes.end();
        let words: [u64; 3 * POINTS] = stream.words();
        let (mut shares, mut heights, mut numbers) = ([0.0; POINTS], [0.0; POINTS], [0; POINTS]);
        for point in 0..POINTS {
            shares[point] = uniform(words[point]) * total;
            heights[point] = uniform(words[POINTS + point]);
        }
        self.boxes.ranks(&shares, &mut numbers);
        // Kept points are marked by bits, since a branch would be mispredicted half the time.
        let (mut points, mut kept) = ([(0, 0); POINTS], 0_u64);
        for point in 0..POINTS {
            // Rounding can bring a share up to the total.
            let wedge = &self.wedges[numbers[point].min(self.wedges.len() - 1)];
            let place = wedge.places.start + (words[2 * POINTS + point] & wedge.mask);
            let height = wedge.floor + heights[point] * (wedge.top - wedge.floor);
            points[point] = (wedge.piece, place);
            kept |= u64::from(wedge.holds(self.lattice, place, height)) << point;
        }
        while kept != 0 {
            let (piece, place) = points[kept.trailing_zeros() as usize];
            columns.push(value(piece, place));
            kept &= kept - 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layers_and_wedges_add_up_to_each_mass_and_no_chord_misleads() {
        let sizes = [(1, 2), (2, 1 << 30), (9, 5), (1000, 3), (100_001, 64), (40_000_000, 4096)];
        for ((people, d), grain) in sizes.into_iter().flat_map(|size| [(size, None), (size, Some(1.0 / 1024.0))]) {
            let steps = Steps { box_mass: 1.0 / f64::from(d), most_bits: if grain.is_some() { 4 } else { 31 }, grain };
            let lattice = Lattice { people };
            let edges = [0, 1, lattice.place_from(1.3).max(1), lattice.end()];
            let stairs = Staircase::new(lattice, steps, &[0, 1, 2].map(|piece| edges[piece]..edges[piece + 1]));
            let mut masses = vec![0.0; lattice.end() as usize];
            for layer in &stairs.layers {
                assert!(layer.bits <= steps.most_bits && grain.is_none_or(|grain| layer.chance % grain == 0.0));
                let width = 1 << layer.bits;
                masses[layer.start as usize..][..width].fill(layer.chance / width as f64);
            }
            let mut of_wedges = 0.0;
            for wedge in &stairs.wedges {
                for place in wedge.places.clone().filter(|place| lattice.mass(*place) > 1e-300) {
                    let mass = lattice.mass(place);
                    assert!(wedge.holds(lattice, place, mass * (1.0 - 1e-11)), "{place} of {people}");
                    assert!(!wedge.holds(lattice, place, mass * (1.0 + 1e-11)), "{place} of {people}");
                    masses[place as usize] += mass - wedge.floor;
                    of_wedges += mass - wedge.floor;
                }
            }
            assert!((stairs.chance_of_wedges() - of_wedges).abs() < 1e-13);
            assert!((0..).zip(masses).all(|(place, mass)| (mass - lattice.mass(place)).abs() < 1e-15));
        }
    }
}
