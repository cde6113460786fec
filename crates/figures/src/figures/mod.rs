//! The figures. Each is a function from a group of rows to a chart, or to nothing.

mod along_paths;
mod channel_bound;
mod coverage;
mod elbow;
mod kink;
mod limit;
mod mechanisms;
mod near_ties;
mod precision;
mod rate;
mod reach;
mod regimes;
mod resource;
mod risks;
mod zipper;

use rayon::prelude::*;
use welfare_tables::{Error, Result};

use crate::chart::{Chart, render};
use crate::export::Drawing;
use crate::pool::{Group, Pool};

/// A figure's name, what it needs, and how it is made.
type Figure = (&'static str, &'static str, fn(&Group) -> Option<Chart>);

const FIGURES: [Figure; 19] = [
    (
        "risk-vs-rate",
        "cells where ρ exists: bounds = \"paper\", ε up to 1 and a target with a kink",
        rate::risk_vs_rate,
    ),
    ("risk-vs-bound", "replicates in cells that have a channel_bound", channel_bound::risk_vs_bound),
    (
        "reach",
        "replicates at ties for three or more d along t ∝ d²L, t ∝ d² or t = d^p, in the paper's model",
        reach::reach,
    ),
    ("risk-vs-resource", "at least three values of t at one d and ε", resource::risk_vs_resource),
    ("regimes", "cells where ρ exists", regimes::regimes),
    ("log-gain", "dense cells at two or more d", along_paths::log_gain),
    ("coverage", "replicates", coverage::coverage),
    (
        "near-ties",
        "replicates at three or more sizes of constant or alternating contrasts, ties included",
        near_ties::near_ties,
    ),
    ("zipper", "replicates of an interval at ties", zipper::zipper),
    ("length-vs-rate", "replicates of an interval other than wald, in cells where ρ exists", rate::length_vs_rate),
    ("two-strata", "at least three values of t at d = 2", resource::two_strata),
    ("kink-cost", "dense cells at two or more d, pooled with results for target = \"ate\"", along_paths::kink_cost),
    ("elbow", "three or more d with t proportional to d², where ρ exists", elbow::elbow),
    ("consistency", "three or more d along t = d^p, where ρ exists", elbow::consistency),
    ("collapse", "two values of t that are each reached with two or more ε at one d", resource::collapse),
    ("paired-tv", "target = \"paired-tv\" with ε up to 1", rate::paired_tv),
    ("precision", "at least two values of n at one d and ε", precision::precision),
    ("kink", "an estimator that uses vector messages in the largest cell", kink::kink),
    (
        "mechanisms",
        "replicates of an estimator with groups, at two values of ε or of d with one n",
        mechanisms::mechanisms,
    ),
];

/// The figures that a pool supports.
pub struct Gallery {
    /// Those that are drawn.
    pub drawings: Vec<Drawing>,
    /// The name of each other one, and what it needs.
    pub skipped: Vec<(&'static str, &'static str)>,
}

impl Gallery {
    /// The figure with this name. The error says what it needs, or which there are.
    pub fn take(mut self, name: &str) -> Result<Drawing> {
        if let Some(place) = self.drawings.iter().position(|drawing| drawing.name == name) {
            return Ok(self.drawings.swap_remove(place));
        }
        if let Some((_, needs)) = self.skipped.iter().find(|skipped| skipped.0 == name) {
            return Err(Error::Input(format!("these results do not support {name}: it needs {needs}")));
        }
        let names: Vec<_> = self.drawings.iter().map(|drawing| drawing.name.as_str()).collect();
        Err(Error::Input(format!("no figure is named `{name}`; these results give {}", names.join(", "))))
    }
}

pub(crate) fn is_figure_name(name: &str) -> bool {
    let (mut parts, keys) = (name.split("--"), ["target-", "bounds-", "treatment-probability-", "level-"]);
    parts.next().is_some_and(|stem| FIGURES.iter().any(|figure| figure.0 == stem))
        && parts.all(|part| keys.iter().any(|key| part.starts_with(key)))
}

/// Draws each figure once for every group of comparable rows that supports it. The first has the
/// figure's own name, and the others a name such as `coverage--level-0.95`.
pub fn draw(pool: &Pool) -> Result<Gallery> {
    let groups = pool.groups();
    let versions = |(name, _, make): &Figure| {
        let charts: Vec<_> = groups.par_iter().filter_map(|group| Some((group, make(group)?))).collect();
        let drawings = charts.into_par_iter().enumerate().map(|(number, (group, chart))| {
            let ending: String = group
                .departures()
                .iter()
                .filter(|_| number > 0)
                .map(|(key, value)| format!("--{key}-{value}"))
                .collect();
            let setting =
                Some(group.describe()).filter(|words| !words.is_empty()).map(|words| format!(" Here {words}."));
            let omits_ties = group.omits_ties && !["coverage", "kink", "near-ties", "reach", "zipper"].contains(name);
            let omission = if omits_ties { " Designs that were run at ties alone are left out." } else { "" };
            let caption = format!("{}{omission}{}", chart.caption, setting.unwrap_or_default());
            let (svg, letterings) = render(chart, &group.describe())?;
            Ok(Drawing { name: format!("{name}{ending}"), caption, svg, letterings })
        });
        drawings.collect::<Result<Vec<_>>>()
    };
    let drawn = FIGURES.par_iter().map(versions).collect::<Result<Vec<_>>>()?;
    let skipped = FIGURES
        .iter()
        .zip(&drawn)
        .filter(|(_, drawings)| drawings.is_empty())
        .map(|(figure, _)| (figure.0, figure.1))
        .collect();
    Ok(Gallery { drawings: drawn.concat(), skipped })
}
