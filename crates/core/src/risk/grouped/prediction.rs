//! The vector messages' part of the raw error on one population.
//!
//! A group's mean given its count is a line in the count, plus a residual. The lines' total has a
//! multinomial's variance exactly. The residuals are uncorrelated with every count, and their total's variance
//! is within a factor `1 ± η` of the sum of theirs, where `η` bounds the summed squared correlations of counts.

use std::collections::HashMap;
use std::iter::repeat_n;

use super::column::{Column, unweighted};
use crate::design::{Blocks, Design};
use crate::numeric::binomial::ln_mass;
use crate::numeric::square;
use crate::population::Population;
use crate::risk::moments::Detail;
use crate::risk::prediction::{VectorPart, add_parts};
use crate::rule::Rule;

/// The standard deviations of a count that are followed, and the people who are added for a Poisson's tail.
const REACH: f64 = 7.0;
const TAIL: f64 = 12.0;
/// The fewest nodes in one standard deviation of a count, unless every count is a node.
const NODES: f64 = 4.0;
/// The most counts whose moments are kept, at some 40 KB each.
const KEPT: usize = 2048;

/// Counts and weights that average over `Binomial(people, chance)`.
///
/// Their stride is a power of 3, so that groups share nodes, and even and odd counts take turns.
fn nodes(people: f64, chance: f64) -> Vec<(f64, f64)> {
    let (mean, sd) = (people * chance, (people * chance * (1.0 - chance)).sqrt());
    if chance <= 0.0 || chance >= 1.0 {
        return vec![(mean.round(), 1.0)];
    }
    let mut stride = 1.0;
    while 3.0 * stride <= sd / NODES {
        stride *= 3.0;
    }
    let (low, high) = ((mean - REACH * sd - TAIL).max(0.0), (mean + REACH * sd + TAIL).min(people));
    let counts = ((low / stride).ceil() as u64..=(high / stride) as u64).map(|step| step as f64 * stride);
    let masses: Vec<_> = counts.map(|count| (count, libm::exp(ln_mass(count, people, mean)))).collect();
    let total: f64 = masses.iter().map(|node| node.1).sum();
    masses.into_iter().map(|(count, mass)| (count, mass / total)).collect()
}

/// The moments of the total of one group's terms.
#[derive(Clone, Copy, Default)]
struct Group {
    chance: f64,
    bias: f64,
    /// Of the line in the count.
    slope: f64,
    /// The residual's variance.
    residual: f64,
    /// Bounds on the mean of the variance given the count.
    noise: f64,
    least_noise: f64,
    tails: [f64; 3],
}

struct Terms<'a> {
    rule: &'a Rule,
    people: f64,
    by_count: HashMap<u64, Column<'a>>,
}

impl Terms<'_> {
    /// `signs` holds each `|u|` in the group, and how many columns in a row have it.
    fn group(&mut self, chance: f64, signs: &[(f64, f64)]) -> Group {
        if self.by_count.len() > KEPT {
            self.by_count.clear();
        }
        let angles: Vec<_> = signs.iter().map(|&(u, columns)| (libm::asin(u), columns)).collect();
        let mut given_count = Vec::new();
        for (count, weight) in nodes(self.people, chance) {
            let mut totals = [0.0; 5];
            if count > 0.0 {
                let new = || Column::new(self.rule, count as u64, Detail::Fine);
                let column = self.by_count.entry(count as u64).or_insert_with(new);
                for &(angle, columns) in &angles {
                    totals.iter_mut().zip(column.at(angle)).for_each(|(total, moment)| *total += columns * moment);
                }
            }
            given_count.push((weight, count - self.people * chance, totals));
        }
        let mean = |of: &dyn Fn(f64, [f64; 5]) -> f64| -> f64 {
            given_count.iter().map(|&(weight, excess, totals)| weight * of(excess, totals)).sum()
        };
        let [bias, noise, third, fourth, eighth] = [0, 1, 2, 3, 4].map(|moment| mean(&|_, totals| totals[moment]));
        let spread = mean(&|excess, _| excess * excess);
        let slope = if spread > 0.0 { mean(&|excess, totals| excess * (totals[0] - bias)) / spread } else { 0.0 };
        let over_columns = |of: fn(f64) -> f64| signs.iter().map(|&(u, columns)| columns * of(u)).sum::<f64>();
        // A sum's own variance is `1 − u²` times the bound, which settles a group of one column.
        let dependence = over_columns(square).min(1.0);
        let is_single = over_columns(|_| 1.0) == 1.0;
        Group {
            chance,
            bias,
            slope: slope + over_columns(|u| u),
            residual: mean(&|excess, totals| square(totals[0] - bias - slope * excess)),
            noise: if is_single { (1.0 - dependence) * noise } else { noise },
            least_noise: (1.0 - dependence) * noise,
            tails: [third, fourth + 3.0 * mean(&|_, totals| square(totals[1] - noise)), eighth],
        }
    }
}

/// The groups in order, with each run of equal ones given once, and its length.
fn groups(design: &Design, people: f64, rule: &Rule, population: &Population) -> Vec<(Group, usize)> {
    let (rule, contrasts, b) = (unweighted(rule), population.contrasts(), design.b());
    let mut terms = Terms { rule: &rule, people, by_count: HashMap::new() };
    let (mut groups, mut signs, mut before) = (Vec::<(Group, usize)>::new(), Vec::<(f64, f64)>::new(), Vec::new());
    for (number, chance) in population.naming_chances(design).into_iter().enumerate() {
        signs.clear();
        for tau in contrasts[number..].iter().step_by(design.groups() as usize) {
            let u = if chance > 0.0 { (tau.abs() / b / chance).min(1.0) } else { 0.0 };
            match signs.last_mut() {
                Some((last, columns)) if *last == u => *columns += 1.0,
                _ => signs.push((u, 1.0)),
            }
        }
        match groups.last_mut() {
            Some((last, run)) if last.chance == chance && before == signs => *run += 1,
            _ => groups.push((terms.group(chance, &signs), 1)),
        }
        std::mem::swap(&mut before, &mut signs);
    }
    groups
}

pub(in crate::risk) fn vector_part(
    design: &Design,
    blocks: Blocks,
    rule: &Rule,
    population: &Population,
) -> VectorPart {
    let people = blocks.evaluation as f64;
    let groups = groups(design, people, rule, population);
    let total =
        |of: &dyn Fn(&Group) -> f64| groups.iter().flat_map(|(group, run)| repeat_n(of(group), *run)).sum::<f64>();

    // Each person adds the slope of the group that they name.
    let mean_slope = total(&|group| group.chance * group.slope);
    let [second, third, fourth, eighth] =
        [2.0, 3.0, 4.0, 8.0].map(|order| total(&|group| group.chance * libm::pow(group.slope - mean_slope, order)));
    let odds = |group: &Group| group.chance / (1.0 - group.chance);
    let (all_odds, residual) = (total(&odds), total(&|group| group.residual));
    let eta = groups.iter().map(|(group, _)| odds(group) * (all_odds - odds(group))).fold(0.0, f64::max).min(1.0);

    let (scale, mut tails) = (0.5 / (design.kappa() * people), [0.0; 3]);
    add_parts(&mut tails, people, scale, [third, fourth - 3.0 * second * second, eighth]);
    for (group, run) in &groups {
        (0..*run).for_each(|_| add_parts(&mut tails, 1.0, scale, group.tails));
    }
    VectorPart {
        bias: scale * total(&|group| group.bias),
        variance: square(scale) * (people * second + (1.0 + eta) * residual + total(&|group| group.noise)),
        least_variance: square(scale) * (people * second + (1.0 - eta) * residual + total(&|group| group.least_noise)),
        tails,
    }
}
