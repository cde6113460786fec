//! The figures as the page holds them: the main ones first, and their letters drawn once.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::export::Drawing;

/// The figures that say most to a newcomer, best first. Any other comes after them.
const PREFERRED: [&str; 5] = ["reach", "risk-vs-rate", "precision", "near-ties", "coverage"];
/// How many figures come before the claims.
const MAIN: usize = 2;

#[derive(Serialize)]
struct Picture<'a> {
    name: &'a str,
    caption: &'a str,
    /// It takes the outlines of its letters from [`Pictures::glyphs`].
    svg: String,
}

#[derive(Serialize)]
pub(super) struct Pictures<'a> {
    main: Vec<Picture<'a>>,
    further: Vec<Picture<'a>>,
    /// The names of the versions for other targets and levels, which are left to their files.
    versions: Vec<&'a str>,
    /// An SVG element for each letter that some figure uses.
    glyphs: BTreeSet<String>,
}

impl<'a> Pictures<'a> {
    pub(super) fn new(drawings: &'a [Drawing]) -> Self {
        let (versions, mut shown): (Vec<_>, Vec<_>) = drawings.iter().partition(|drawing| drawing.name.contains("--"));
        shown.sort_by_key(|drawing| PREFERRED.iter().position(|name| *name == drawing.name).unwrap_or(usize::MAX));
        let mut glyphs = BTreeSet::new();
        let mut main = Vec::new();
        for drawing in shown {
            let svg = take_glyphs(drawing.outlined("g"), &mut glyphs);
            main.push(Picture { name: &drawing.name, caption: &drawing.caption, svg });
        }
        let further = main.split_off(MAIN.min(main.len()));
        Self { main, further, versions: versions.iter().map(|drawing| drawing.name.as_str()).collect(), glyphs }
    }
}

/// Moves the outlines of a figure's letters, which are the lines of its first `<defs>`, into `glyphs`.
fn take_glyphs(svg: String, glyphs: &mut BTreeSet<String>) -> String {
    let Some((before, rest)) = svg.split_once("<defs>\n") else { return svg };
    let Some((outlines, after)) = rest.split_once("</defs>") else { return svg };
    glyphs.extend(outlines.lines().map(String::from));
    format!("{before}{after}")
}
