//! A user's style file: a journal's width and font, the estimators' looks, and axis limits.

use std::fs;
use std::ops::RangeInclusive;
use std::path::Path;

use plotters::style::RGBColor;
use welfare_tables::{Error, Node, Result, nearest, read_settings};

use crate::chart::{Chart, MARKERS, Marker, Sizes};
use crate::figures::find_figure;
use crate::font::Font;

/// From a margin note to a poster, in millimetres and in points.
const WIDTHS: RangeInclusive<f64> = 30.0..=600.0;
const FONT_SIZES: RangeInclusive<f64> = 4.0..=36.0;
/// Limits stay within this size and its reciprocal, or are 0, so that no arithmetic on them overflows.
const LARGEST_LIMIT: f64 = 1e100;
/// The least distance between two limits, against their size. Ticks could not be told apart in less.
const LEAST_GAP: f64 = 1e-9;
/// More than a legend can sensibly hold.
const LONGEST_NAME: usize = 200;

/// How figures look. The default is how they look without a style file.
#[derive(Debug, Clone, Default)]
pub struct StyleSheet {
    sizes: Sizes,
    pub(crate) font: Font,
    /// No two have one label.
    pub(crate) looks: Vec<Look>,
    /// Those for whole figures come first, so that those for single panels override them.
    figures: Vec<FigureEntry>,
}

/// What an `[[estimator]]` changes.
#[derive(Debug, Clone)]
pub(crate) struct Look {
    /// The file and the line, for messages.
    pub(crate) place: String,
    pub(crate) label: String,
    pub(crate) name: Option<String>,
    pub(crate) colour: Option<RGBColor>,
    pub(crate) marker: Option<Marker>,
}

/// What a `[[figure]]` changes.
#[derive(Debug, Clone)]
struct FigureEntry {
    place: String,
    name: &'static str,
    /// Counted from 1 in reading order. Without it, the entry is for every panel.
    panel: Option<u64>,
    width: Option<f64>,
    /// Of `x` and of `y`, each with its place in the file.
    limits: [Option<([f64; 2], String)>; 2],
}

fn within(node: &Node, key: &str, range: RangeInclusive<f64>, unit: &str) -> Result<f64> {
    let number = node.number()?;
    if !range.contains(&number) {
        return Err(node.error(format!(
            "`{key}` must be from {} to {} {unit}, not {number}",
            range.start(),
            range.end()
        )));
    }
    Ok(number)
}

fn width(node: &Node) -> Result<f64> {
    within(node, "width", WIDTHS, "mm")
}

fn widths(node: &Node) -> Result<[Option<f64>; 2]> {
    if !node.is_table() {
        return Ok([Some(width(node)?); 2]);
    }
    let fields = node.fields(&["one-panel", "several-panels"])?;
    Ok([fields.read("one-panel", width)?, fields.read("several-panels", width)?])
}

fn font(node: &Node, folder: &Path) -> Result<Font> {
    let path = folder.join(node.text()?);
    let refuse = |cause: &str| node.error(format!("the font {}: {cause}", path.display()));
    if !path.is_file() {
        return Err(refuse("there is no such file; `font` is the path of a .ttf or .otf file"));
    }
    let bytes = fs::read(&path).map_err(|cause| refuse(&cause.to_string()))?;
    Font::parse(bytes).ok_or_else(|| refuse("it is not a TrueType or OpenType font with outlines"))
}

fn name(node: &Node) -> Result<String> {
    let name = node.text()?.trim();
    let is_unprintable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    if name.is_empty() || name.chars().count() > LONGEST_NAME || name.contains(is_unprintable) {
        return Err(node.error(format!("`name` must be one line of 1 to {LONGEST_NAME} printable characters")));
    }
    Ok(name.into())
}

fn colour(node: &Node) -> Result<RGBColor> {
    let text = node.text()?.trim();
    let digits =
        text.strip_prefix('#').filter(|digits| digits.len() == 6 && digits.chars().all(|c| c.is_ascii_hexdigit()));
    let Some(number) = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok()) else {
        return Err(node.error(format!("a colour is written #rrggbb, as in \"#0072b2\", and not `{text}`")));
    };
    let [_, red, green, blue] = number.to_be_bytes();
    Ok(RGBColor(red, green, blue))
}

fn marker(node: &Node) -> Result<Marker> {
    let (word, names) = (node.keyword()?, MARKERS.map(|named| named.0));
    MARKERS.into_iter().find(|named| named.0 == word).map(|named| named.1).ok_or_else(|| {
        let nearest = nearest(&word, names);
        node.error(format!("no marker is named `{word}`; the nearest is `{nearest}`, of {}", names.join(", ")))
    })
}

fn limits(node: &Node) -> Result<([f64; 2], String)> {
    let [low, high] = node.items_if_any() else {
        return Err(node.error("limits are two numbers, as in [0.8, 1]"));
    };
    let (low, high) = (low.number()?, high.number()?);
    if [low, high].iter().any(|end| *end != 0.0 && !(1.0 / LARGEST_LIMIT..=LARGEST_LIMIT).contains(&end.abs())) {
        return Err(
            node.error(format!("a limit is 0, or has a size from {:e} to {LARGEST_LIMIT:e}", 1.0 / LARGEST_LIMIT))
        );
    }
    if high - low <= LEAST_GAP * high.abs() {
        return Err(
            node.error(format!("the first limit must be clearly below the second, and they are {low} and {high}"))
        );
    }
    Ok(([low, high], node.place()))
}

impl Look {
    fn read(node: &Node) -> Result<Self> {
        let fields = node.fields(&["label", "name", "colour", "color", "marker"])?;
        Ok(Self {
            place: node.place(),
            label: fields.require("label")?.text()?.into(),
            name: fields.read("name", name)?,
            colour: fields.one_of(&["colour", "color"])?.map(|(_, node)| colour(node)).transpose()?,
            marker: fields.read("marker", marker)?,
        })
    }
}

impl FigureEntry {
    fn read(node: &Node) -> Result<Self> {
        let fields = node.fields(&["name", "panel", "width", "x", "y"])?;
        // A width is the whole figure's.
        fields.one_of(&["panel", "width"])?;
        let name = fields.require("name")?;
        Ok(Self {
            place: node.place(),
            name: name.blame(find_figure(&name.keyword()?))?,
            panel: fields.read("panel", Node::whole)?,
            width: fields.read("width", width)?,
            limits: [fields.read("x", limits)?, fields.read("y", limits)?],
        })
    }
}

impl StyleSheet {
    /// Reads a style file.
    pub fn open(path: &Path) -> Result<Self> {
        Self::parse(path, &read_settings(path)?)
    }

    /// Reads the text of a style file. A font's path is relative to the folder of `path`.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let document = Node::document(path, text)?;
        let fields = document.fields(&["width", "font", "font-size", "estimator", "figure"])?;
        let entries = |key| fields.get(key).map_or(&[][..], Node::items_if_any);
        let mut sheet = Self {
            sizes: Sizes {
                widths: fields.read("width", widths)?.unwrap_or_default(),
                font_size: fields.read("font-size", |node| within(node, "font-size", FONT_SIZES, "points"))?,
            },
            font: fields.read("font", |node| font(node, path.parent().unwrap_or(path)))?.unwrap_or_default(),
            ..Self::default()
        };
        for node in entries("estimator") {
            let look = Look::read(node)?;
            if sheet.looks.iter().any(|earlier| earlier.label == look.label) {
                return Err(node.error(format!("the label `{}` is given twice", look.label)));
            }
            sheet.looks.push(look);
        }
        sheet.figures = entries("figure").iter().map(FigureEntry::read).collect::<Result<_>>()?;
        sheet.figures.sort_by_key(|entry| entry.panel.is_some());
        Ok(sheet)
    }

    fn entries(&self, figure: &str) -> impl Iterator<Item = &FigureEntry> {
        self.figures.iter().filter(move |entry| entry.name == figure)
    }

    pub(crate) fn sizes(&self, figure: &str) -> Sizes {
        let own = self.entries(figure).filter_map(|entry| entry.width).last();
        Sizes { widths: self.sizes.widths.map(|width| own.or(width)), ..self.sizes }
    }

    /// Refuses an entry for a panel that a figure with so many lacks.
    pub(crate) fn check_panels(&self, figure: &str, count: usize) -> Result<()> {
        let is_absent = |entry: &&FigureEntry| entry.panel.is_some_and(|panel| !(1..=count as u64).contains(&panel));
        match self.entries(figure).find(is_absent) {
            Some(entry) => {
                Err(Error::Input(format!("{}: `panel` must be from 1 to {count} for {figure} here", entry.place)))
            }
            None => Ok(()),
        }
    }

    /// Gives a chart's axes their limits.
    pub(crate) fn limit(&self, figure: &str, chart: &mut Chart) -> Result<()> {
        for (number, panel) in (1..).zip(&mut chart.panels) {
            let entries = self.entries(figure).filter(|entry| entry.panel.is_none_or(|panel| panel == number));
            let entries: Vec<_> = entries.collect();
            for (which, (key, axis)) in [("x", &mut panel.x), ("y", &mut panel.y)].into_iter().enumerate() {
                if let Some((limits, place)) = entries.iter().rev().find_map(|entry| entry.limits[which].as_ref())
                    && !axis.limit(*limits)
                {
                    return Err(Error::Input(format!(
                        "{place}: `{key}` is logarithmic in panel {number} of {figure}, so its limits must be above 0"
                    )));
                }
            }
        }
        Ok(())
    }
}
