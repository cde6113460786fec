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

use std::sync::Arc;

use rayon::prelude::*;
use welfare_tables::{Error, Result, nearest};

use crate::chart::{Chart, Rendered, render};
use crate::export::Drawing;
use crate::filter::Condition;
use crate::pool::{Group, Pool};
use crate::style_sheet::StyleSheet;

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
            return Err(unsupported(name, needs));
        }
        Err(not_among(name, &self.drawings))
    }
}

fn unsupported(name: &str, needs: &str) -> Error {
    Error::Input(format!("these results do not support {name}: it needs {needs}"))
}

fn not_among(name: &str, drawings: &[Drawing]) -> Error {
    let names: Vec<_> = drawings.iter().map(|drawing| drawing.name.as_str()).collect();
    Error::Input(format!("no figure is named `{name}`; these results give {}", names.join(", ")))
}

/// The figure with this name. The error gives the nearest.
pub(crate) fn find_figure(name: &str) -> Result<&'static str> {
    let names = FIGURES.map(|figure| figure.0);
    names.into_iter().find(|known| *known == name).ok_or_else(|| {
        let nearest = nearest(name, names);
        Error::Input(format!("no figure is named `{name}`; the nearest is `{nearest}`, of {}", names.join(", ")))
    })
}

pub(crate) fn is_figure_name(name: &str) -> bool {
    let (mut parts, keys) = (name.split("--"), ["target-", "bounds-", "treatment-probability-", "level-"]);
    parts.next().is_some_and(|stem| FIGURES.iter().any(|figure| figure.0 == stem))
        && parts.all(|part| keys.iter().any(|key| part.starts_with(key)))
}

fn caption(name: &str, group: &Group, chart: &Chart) -> String {
    let setting = Some(group.describe()).filter(|words| !words.is_empty()).map(|words| format!(" Here {words}."));
    let omits_ties = group.omits_ties && !["coverage", "kink", "near-ties", "reach", "zipper"].contains(&name);
    let omission = if omits_ties { " Designs that were run at ties alone are left out." } else { "" };
    let kept: Vec<_> = group.pool.conditions.iter().map(Condition::in_words).collect();
    let kept = (!kept.is_empty()).then(|| format!(" Only rows with {} are kept.", kept.join(", and with ")));
    format!("{}{omission}{}{}", chart.caption, setting.unwrap_or_default(), kept.unwrap_or_default())
}

/// One figure, for every group that supports it.
fn versions((name, _, make): &Figure, groups: &[Group], sheet: &StyleSheet) -> Result<Vec<Drawing>> {
    let charts: Vec<_> = groups.par_iter().filter_map(|group| Some((group, make(group)?))).collect();
    if let Some(most) = charts.iter().map(|(_, chart)| chart.panels.len()).max() {
        sheet.check_panels(name, most)?;
    }
    let drawings = charts.into_par_iter().enumerate().map(|(number, (group, mut chart))| {
        let ending: String =
            group.departures().iter().filter(|_| number > 0).map(|(key, value)| format!("--{key}-{value}")).collect();
        let mut caption = caption(name, group, &chart);
        sheet.limit(name, &mut chart)?;
        let Rendered { svg, letterings, plotted, is_broken } =
            render(chart, &group.describe(), sheet.sizes(name), &sheet.font.faces())
                .map_err(|cause| Error::Input(format!("{name}: {cause}")))?;
        if is_broken {
            caption += " At this width, a row of panels runs on downwards from left to right.";
        }
        Ok(Drawing {
            name: format!("{name}{ending}"),
            caption,
            svg,
            letterings,
            font: sheet.font.clone(),
            plotted: Arc::new(plotted),
            is_customised: group.pool.sheet.is_some() || !group.pool.conditions.is_empty(),
        })
    });
    drawings.collect::<Vec<_>>().into_iter().collect()
}

/// Draws each figure once for every group of comparable rows that supports it. The first has the
/// figure's own name, and the others a name such as `coverage--level-0.95`.
pub fn draw(pool: &Pool) -> Result<Gallery> {
    draw_only(pool, &[])
}

/// Draws the named figures, or all if none is named. One that the results do not support is an error.
///
/// A figure's own name stands for all its versions, and a name such as `coverage--level-0.95` for one.
pub fn draw_only(pool: &Pool, names: &[String]) -> Result<Gallery> {
    fn stem(name: &str) -> &str {
        name.split("--").next().unwrap_or(name)
    }
    let names: Vec<_> = names.iter().map(|name| name.trim().to_lowercase()).collect();
    let stems = names.iter().map(|name| find_figure(stem(name))).collect::<Result<Vec<_>>>()?;
    let chosen: Vec<_> = FIGURES.iter().filter(|figure| names.is_empty() || stems.contains(&figure.0)).collect();
    let (groups, sheet) = (pool.groups(), pool.sheet.clone().unwrap_or_default());
    let drawn: Vec<_> = chosen.par_iter().map(|figure| versions(figure, &groups, &sheet)).collect();
    let mut gallery = Gallery { drawings: Vec::new(), skipped: Vec::new() };
    for ((name, needs, _), drawings) in chosen.into_iter().zip(drawn) {
        match drawings? {
            drawings if !drawings.is_empty() => gallery.drawings.extend(drawings),
            _ if names.is_empty() => gallery.skipped.push((name, needs)),
            _ => return Err(unsupported(name, needs)),
        }
    }
    if let Some(name) = names.iter().find(|name| gallery.drawings.iter().all(|drawing| drawing.name != **name)) {
        return Err(not_among(name, &gallery.drawings));
    }
    let is_named = |drawing: &Drawing| names.iter().any(|name| *name == drawing.name || name == stem(&drawing.name));
    gallery.drawings.retain(|drawing| names.is_empty() || is_named(drawing));
    Ok(gallery)
}
