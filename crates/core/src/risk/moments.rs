//! The moments of a rule at one contrast.

use std::ops::Range;

use super::law::Law;
use crate::design::{Blocks, Design};
use crate::numeric::square;
use crate::rule::{Rule, Shape};
use crate::simd::{self, add_scaled, dot, map_into};

/// How closely a rule is examined.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Detail {
    /// Enough to rank rules in a search.
    Coarse,
    /// For every figure that is reported.
    Fine,
}

impl Detail {
    /// The distance between contrasts, as a share of the width of the rule's features.
    pub(crate) fn step(self) -> f64 {
        if self == Self::Coarse { 1.0 / 4.0 } else { 1.0 / 16.0 }
    }
}

/// One table serves all contrasts up to this many `σ`. Each one further out gets its own.
const NEAR: f64 = 128.0;

/// A law's nodes, and each term's shape on them.
struct Table {
    law: Law,
    values: Vec<Vec<f64>>,
}

/// One block's shapes under the law of its sum at a chosen contrast.
struct Block<'a> {
    /// 0 if no shape depends on the sum. The law is then one node of weight 1, with no table.
    people: u64,
    /// One for each term of the rule.
    shapes: Vec<&'a Shape>,
    /// The rising sums at which some shape jumps or bends.
    breaks: Vec<f64>,
    /// How far the law is followed, and the width of its panels, both in standard deviations.
    reach: f64,
    panel: f64,
    /// The largest mean sign that `near` serves.
    limit: f64,
    /// Made when it is first needed, and then kept.
    near: Option<Table>,
    /// There only while the chosen contrast is past `limit`, and then the table in force.
    far: Option<Table>,
    /// The nodes of the table in force that matter at the chosen contrast, and their probabilities.
    nodes: Range<usize>,
    weights: Vec<f64>,
    /// The shapes' means at the chosen contrast, and their covariance matrix row by row.
    means: Vec<f64>,
    covariances: Vec<f64>,
    scratch: [Vec<f64>; 2],
}

impl<'a> Block<'a> {
    fn new(people: u64, shapes: Vec<&'a Shape>, reach: f64, detail: Detail, largest_sign: f64) -> Self {
        let mut breaks: Vec<f64> = shapes.iter().flat_map(|shape| shape.breaks(people)).collect();
        breaks.sort_by(f64::total_cmp);
        // Past a mean sign of 1/2 the law narrows, and panels made for the centre would be too wide.
        // Up to 256 people the nodes are the lattice itself, and serve every mean sign.
        let limit = if people <= 256 { 1.0 } else { (NEAR / (people as f64).sqrt()).min(0.5) }.min(largest_sign);
        let count = shapes.len();
        Self {
            people: if shapes.iter().all(|shape| **shape == Shape::One) { 0 } else { people },
            shapes,
            breaks,
            reach,
            panel: if detail == Detail::Coarse { 1.0 } else { 0.5 },
            limit,
            near: None,
            far: None,
            nodes: 0..1,
            weights: vec![1.0],
            means: vec![1.0; count],
            covariances: vec![0.0; count * count],
            scratch: Default::default(),
        }
    }

    fn table(&self, signs: [f64; 2]) -> Table {
        let law = Law::new(self.people, signs, self.reach, self.panel, &self.breaks);
        let evaluate = |shape: &&Shape| {
            let mut values = vec![0.0; law.sums.len()];
            shape.apply(self.people, 1.0, &law.sums, &mut values);
            values
        };
        Table { values: self.shapes.iter().map(evaluate).collect(), law }
    }

    fn move_to(&mut self, u: f64) {
        if self.people == 0 {
            return;
        }
        self.far = (u > self.limit).then(|| self.table([u, u]));
        if self.far.is_none() && self.near.is_none() {
            self.near = Some(self.table([0.0, self.limit]));
        }
        let Some(table) = self.far.as_ref().or(self.near.as_ref()) else { return };
        self.nodes = table.law.weigh(u, &mut self.weights);
        self.scratch.iter_mut().for_each(|buffer| buffer.resize(self.nodes.len(), 0.0));
        let ([weighted, centred], count) = (&mut self.scratch, self.shapes.len());
        simd::dispatch(
            #[inline(always)]
            || {
                for i in 0..count {
                    let values = &table.values[i][self.nodes.clone()];
                    let mean = dot(&self.weights, values);
                    self.means[i] = mean;
                    for ((weighted, weight), value) in weighted.iter_mut().zip(&self.weights).zip(values) {
                        *weighted = weight * (value - mean);
                    }
                    for j in 0..=i {
                        let mean = self.means[j];
                        map_into(centred, &table.values[j][self.nodes.clone()], |value| value - mean);
                        self.covariances[i * count + j] = dot(weighted, centred);
                        self.covariances[j * count + i] = self.covariances[i * count + j];
                    }
                }
            },
        );
    }

    /// Whether a term's shape is exactly 0 wherever the sum can be.
    fn vanishes(&self, term: usize) -> bool {
        self.means[term] == 0.0 && self.covariances[term * self.shapes.len() + term] == 0.0
    }

    fn values(&self, term: usize) -> &[f64] {
        match self.far.as_ref().or(self.near.as_ref()) {
            Some(table) => &table.values[term][self.nodes.clone()],
            None => &[1.0],
        }
    }
}

/// The mean and spread of `T` as functions of the contrast `τ ≥ 0`.
pub(crate) struct Moments<'a> {
    rule: &'a Rule,
    /// The size of a scaled sign: the contrast `τ` gives the mean sign `τ/b`.
    b: f64,
    /// Out to each contrast, the width of a shape's features.
    zones: Vec<(f64, f64)>,
    pilot: Block<'a>,
    evaluation: Block<'a>,
}

impl<'a> Moments<'a> {
    /// `largest` is the largest contrast that will be asked for often.
    pub(crate) fn new(design: &Design, blocks: Blocks, rule: &'a Rule, detail: Detail, largest: f64) -> Self {
        Self::scaled(design.b(), blocks, rule, detail, largest)
    }

    /// For columns in which the contrast `τ` gives the mean sign `τ/b`.
    pub(crate) fn scaled(b: f64, blocks: Blocks, rule: &'a Rule, detail: Detail, largest: f64) -> Self {
        let sides: [(u64, Vec<&Shape>); 2] = [
            (blocks.pilot, rule.terms.iter().map(|term| &term.pilot).collect()),
            (blocks.evaluation, rule.terms.iter().map(|term| &term.evaluation).collect()),
        ];
        let reach = sides.iter().flat_map(|side| &side.1).map(|shape| shape.reach()).fold(0.0, f64::max);
        let mut zones = Vec::new();
        for (people, shapes) in &sides {
            let sigma = b / (*people as f64).sqrt();
            let features = shapes.iter().filter_map(|shape| shape.features(*people));
            zones.extend(features.map(|(extent, width)| ((extent + reach) * sigma, width * sigma)));
        }
        let largest_sign = zones.iter().fold(0.0, |far, zone| zone.0.max(far)).min(largest) / b;
        let [pilot, evaluation] = sides.map(|(people, shapes)| Block::new(people, shapes, reach, detail, largest_sign));
        Self { rule, b, zones, pilot, evaluation }
    }

    /// The contrast past which every shape is a straight line, if any has features.
    pub(crate) fn extent(&self) -> Option<f64> {
        self.zones.iter().map(|zone| zone.0).reduce(f64::max)
    }

    /// Rising contrasts from 0, `step` feature widths apart. They end at `largest`, or sooner where
    /// every shape is a straight line, so that bias and variance bound no longer change.
    pub(crate) fn contrasts(&self, step: f64, largest: f64) -> Vec<f64> {
        let end = self.extent().unwrap_or(largest).min(largest);
        let (mut contrasts, mut tau) = (Vec::new(), 0.0);
        // Rounding must not leave a contrast a hair short of the last one.
        while tau < end * (1.0 - 1e-9) {
            contrasts.push(tau);
            let widths = self.zones.iter().filter(|zone| tau < zone.0).map(|zone| zone.1);
            tau += step * widths.fold(end / 2.0, f64::min);
        }
        contrasts.push(end);
        contrasts
    }

    /// The bias `β = E T − τ` and the variance bound `v⁺ = Var T / (1 − u²)`.
    pub(crate) fn at(&mut self, tau: f64) -> (f64, f64) {
        let u = tau / self.b;
        self.pilot.move_to(u);
        self.evaluation.move_to(u);
        let (terms, f, g) = (&self.rule.terms, &self.pilot, &self.evaluation);
        let (mut mean, mut variance) = (self.rule.constant, 0.0);
        // A term that the pilot switches off adds 0, even where its polynomial has overflowed.
        let active = || terms.iter().enumerate().filter(|(term, _)| !f.vanishes(*term));
        for (i, first) in active() {
            mean += first.weight * f.means[i] * g.means[i];
            for (j, second) in active() {
                let (cf, cg) = (f.covariances[i * terms.len() + j], g.covariances[i * terms.len() + j]);
                let covariance = cf * cg + cf * g.means[i] * g.means[j] + cg * f.means[i] * f.means[j];
                variance += first.weight * second.weight * covariance;
            }
        }
        (mean - tau, if variance < 0.0 { 0.0 } else { variance / (1.0 - u * u) })
    }

    /// The third and fourth cumulants and the eighth central moment of `T`, scaled as `v⁺` is.
    pub(crate) fn tails_at(&mut self, tau: f64) -> [f64; 3] {
        let (bias, variance) = self.at(tau);
        let scale = 1.0 / (1.0 - square(tau / self.b)).sqrt();
        let (weights, mut totals) = (&self.evaluation.weights, [0.0; 3]);
        let (mut errors, mut powers) = (vec![0.0; weights.len()], vec![0.0; weights.len()]);
        simd::dispatch(
            #[inline(always)]
            || {
                for (node, chance) in self.pilot.weights.iter().enumerate() {
                    errors.fill(scale * (self.rule.constant - bias - tau));
                    for (i, term) in self.rule.terms.iter().enumerate() {
                        let factor = scale * term.weight * self.pilot.values(i)[node];
                        if factor != 0.0 {
                            add_scaled(&mut errors, factor, self.evaluation.values(i));
                        }
                    }
                    map_into(&mut powers, &errors, |error| error * square(error));
                    totals[0] += chance * dot(weights, &powers);
                    map_into(&mut powers, &errors, |error| square(square(error)));
                    totals[1] += chance * dot(weights, &powers);
                    powers.iter_mut().for_each(|power| *power *= *power);
                    totals[2] += chance * dot(weights, &powers);
                }
            },
        );
        [totals[0], totals[1] - 3.0 * variance * variance, totals[2]]
    }
}
