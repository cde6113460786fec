//! The `patterns` of an experiment file, and the `--pattern` option.

use welfare_core::{Layout, Pattern, PatternKind, Side, Size};
use welfare_tables::{Fields, Node, Result, nearest};

use super::supplied::{Supplied, Surroundings};
use super::{MAX_ROWS, axis, degree, files, label};
use crate::key::{Key, pattern_key};

/// Each kind, and the keys that it takes besides `kind`, `label` and `baseline`.
const KINDS: [(PatternKind, &[&str]); 9] = [
    (PatternKind::Ties, &[]),
    (PatternKind::Constant, &["theta", "sigmas"]),
    (PatternKind::Alternating, &["theta", "sigmas"]),
    (PatternKind::Sparse, &["theta", "sigmas", "share"]),
    (PatternKind::Ramp, &["theta", "sigmas"]),
    (PatternKind::MomentMatched, &["theta", "sigmas", "side", "degree"]),
    (PatternKind::LeastFavourable, &[]),
    (PatternKind::Hardest, &["side"]),
    (PatternKind::File, &["path", "sheet", "decimal-mark"]),
];
const KEYS: [&str; 11] =
    ["kind", "label", "baseline", "theta", "sigmas", "share", "side", "degree", "path", "sheet", "decimal-mark"];

/// The keys of a pattern that are axes: its size, in one of two units, and its baseline.
pub(super) const SIZE_KEYS: [&str; 2] = ["theta", "sigmas"];
pub(super) const BASELINE_KEY: &str = "baseline";

/// A pattern as a user has asked for it, at one size and one baseline.
#[derive(Debug, Clone)]
pub struct PatternEntry {
    /// What fills the `pattern` column.
    pub label: String,
    /// The pattern.
    pub pattern: Pattern,
    pub(crate) place: String,
    pub(crate) key: Key,
}

/// The layouts of one entry, each with the settings that tell it from others of its kind.
fn layouts(
    kind: PatternKind,
    node: &Node,
    fields: Option<Fields>,
    around: Surroundings,
) -> Result<Vec<(Layout, Vec<String>)>> {
    let require = |key: &str| {
        let found = fields.and_then(|fields| fields.get(key));
        found.ok_or_else(|| node.error(format!("the pattern `{kind}` needs `{key}`")))
    };
    let sized = |layout: &dyn Fn(Size) -> Layout, settings: &[String]| {
        let size = fields.map(|fields| fields.one_of(&SIZE_KEYS)).transpose()?.flatten();
        let example =
            format!("the pattern `{kind}` needs a size, as in {{ kind = \"{kind}\", sigmas = 1 }} or `theta`");
        let (unit, values) = size.ok_or_else(|| node.error(example))?;
        let size = if unit == "theta" { Size::Theta } else { Size::Sigmas };
        let one = |value| (layout(size(value)), [&[format!("{unit}={value}")], settings].concat());
        Ok(axis::numbers(values, Ok)?.into_iter().map(one).collect())
    };
    match kind {
        PatternKind::Ties => Ok(vec![(Layout::Ties, Vec::new())]),
        PatternKind::LeastFavourable => Ok(vec![(Layout::LeastFavourable, Vec::new())]),
        PatternKind::Hardest => {
            let given = fields.and_then(|fields| fields.get("side")).map(Node::parse).transpose()?;
            let sides = given.map_or(vec![Side::Low, Side::High], |side| vec![side]);
            Ok(sides.into_iter().map(|side| (Layout::Hardest(side), vec![side.to_string()])).collect())
        }
        PatternKind::Constant => sized(&Layout::Constant, &[]),
        PatternKind::Alternating => sized(&Layout::Alternating, &[]),
        PatternKind::Ramp => sized(&Layout::Ramp, &[]),
        PatternKind::Sparse => {
            let share = require("share")?.number()?;
            sized(&|size| Layout::Sparse(size, share), &[format!("share={share}")])
        }
        PatternKind::MomentMatched => {
            let (side, degree) = (require("side")?.parse()?, degree(require("degree")?)?);
            sized(&|size| Layout::MomentMatched(size, side, degree), &[format!("{side}"), format!("degree={degree}")])
        }
        PatternKind::File => {
            let path = require("path")?;
            let source = files::source(path, node.fields(&KEYS)?, around)?;
            let strata = path.blame(files::read_strata(&source))?;
            Ok(vec![(Layout::File(strata), vec![path.text()?.into()])])
        }
    }
}

impl PatternEntry {
    /// Reads a kind or a table that lies in no file, and gives a pattern for each of its sizes and baselines.
    /// A `path` in it is relative to the working folder.
    pub fn read(node: &Node, supplied: &Supplied) -> Result<Vec<Self>> {
        Self::read_in(node, Surroundings::of_arguments(supplied))
    }

    pub(super) fn read_in(node: &Node, around: Surroundings) -> Result<Vec<Self>> {
        let fields = node.is_table().then(|| node.fields(&KEYS)).transpose()?;
        let kind = fields.map_or(Ok(node), |fields| fields.require("kind"))?.keyword()?;
        let Some(&(kind, takes)) = KINDS.iter().find(|known| known.0.name() == kind) else {
            let nearest = nearest(&kind, KINDS.map(|known| known.0.name()));
            return Err(node.error(format!("`{kind}` is not a kind of pattern; the nearest is `{nearest}`")));
        };
        let get = |key| fields.and_then(|fields| fields.get(key));
        if let Some((key, value)) =
            KEYS[3..].iter().filter(|key| !takes.contains(key)).find_map(|key| Some((key, get(key)?)))
        {
            return Err(value.error(format!("the pattern `{kind}` has no `{key}`")));
        }
        let given_label = get("label").map(label).transpose()?;
        let baselines = get(BASELINE_KEY).map(|node| axis::numbers(node, Ok)).transpose()?;
        let baselines = baselines.map_or(vec![None], |values| values.into_iter().map(Some).collect());
        let layouts = layouts(kind, node, fields, around)?;
        let count = layouts.len() * baselines.len();
        if count as u64 > MAX_ROWS {
            return Err(node.error(format!("these are {count} patterns, past the limit of {MAX_ROWS} summary rows")));
        }
        let (place, mut entries) = (node.place(), Vec::new());
        for (layout, settings) in layouts {
            for baseline in &baselines {
                // The default baseline, written out, is the same pattern.
                let baseline = baseline.filter(|baseline| *baseline != 0.5 || kind == PatternKind::File);
                let settings: Vec<_> =
                    settings.iter().cloned().chain(baseline.map(|value| format!("baseline={value}"))).collect();
                let described =
                    if settings.is_empty() { kind.to_string() } else { format!("{kind}({})", settings.join(", ")) };
                let pattern = Pattern { layout: layout.clone(), baseline };
                entries.push(Self {
                    label: given_label.clone().unwrap_or(described),
                    key: pattern_key(&pattern),
                    pattern,
                    place: place.clone(),
                });
            }
        }
        Ok(entries)
    }

    /// The number of strata, if a table sets it.
    pub fn strata(&self) -> Option<u64> {
        if let Layout::File(strata) = &self.pattern.layout { Some(strata.d()) } else { None }
    }
}
