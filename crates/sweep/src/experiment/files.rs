//! The tables that an experiment names: a pattern's strata, and the `table` estimator's knots.

use std::path::Path;
use std::sync::Arc;

use welfare_core::{Knots, MAX_LISTED_STRATA, Strata, Stratum};
use welfare_tables::{Blame, Error, Fields, Node, Result, Rows, Scale, Source, normalised};

use super::supplied::Surroundings;

/// The columns of a pattern file, and their numbers.
const COLUMNS: [&str; 4] = ["theta", "control", "treated", "weight"];
const THETA: usize = 0;
const CONTROL: usize = 1;
const TREATED: usize = 2;
const WEIGHT: usize = 3;

/// What else people call a stratum's weight.
const WEIGHT_WORDS: &str = "w wt wgt pw share prop proportion p pr prob probability prevalence size n num count \
    freq frequency mass frac fraction pct percent percentage pop population people participants patients total";
/// Words that make one of those mean something else, as in `effect_size` and `p-value`.
const OTHER_WORDS: [&str; 2] = ["effect", "value"];
/// The most slips of the keyboard in a misspelt `weight`. `wieghts` has two.
const MOST_SLIPS: usize = 2;

/// The table at `path`, as the entry's `sheet` and `decimal-mark` say to read it.
pub(super) fn source(path: &Node, entry: Fields, around: Surroundings) -> Result<Source> {
    let mut source = around.table(path.text()?);
    source.sheet = entry.read("sheet", Node::scalar)?;
    source.decimal_mark = entry.read("decimal-mark", Node::parse)?;
    Ok(source)
}

pub(super) fn read_knots(source: &Source) -> Result<Arc<Knots>> {
    let (mut rows, mut knots) = (Rows::open(source.clone(), &["x", "g"])?, Vec::new());
    rows.set_scale(0, Scale::Small);
    rows.set_scale(1, Scale::Small);
    while let Some(row) = rows.next_row()? {
        knots.push((row.number(0)?, row.number(1)?));
    }
    Knots::new(knots).map(Arc::new).blame(source.name())
}

/// Whether a column's name, in lower case, suggests that it holds the strata's weights.
fn is_like_weight(name: &str) -> bool {
    let words: Vec<_> = name.split(|c: char| !c.is_alphabetic()).collect();
    let is_synonym = |word: &&str| {
        WEIGHT_WORDS.split_whitespace().any(|known| *word == known || word.strip_suffix('s') == Some(known))
    };
    name.contains("weight")
        || name == "%"
        || strsim::damerau_levenshtein(name, "weight") <= MOST_SLIPS
        || (words.iter().any(is_synonym) && !words.iter().any(|word| OTHER_WORDS.contains(word)))
}

/// Refuses a column that is not read, and that its author would expect to change the population.
fn check_unread_columns(path: &Path, rows: &Rows) -> Result<()> {
    for column in rows.header() {
        let name = normalised(column);
        let is_unread_weight = !rows.has(WEIGHT) && is_like_weight(&name);
        let advice = match (name == "baseline", is_unread_weight, rows.has(THETA)) {
            (true, _, true) => "remove it, and give the pattern the key `baseline`",
            (true, _, false) => "remove it: control and treated set the baseline, as the key `baseline` does for theta",
            (_, true, true) => "strata with a `weight` need control and treated in the place of theta; or remove it",
            (_, true, false) => "name it `weight` if it holds the strata's weights, or else remove it",
            _ => continue,
        };
        return Err(Error::at(path, format!("the column `{}` would be ignored; {advice}", column.escape_debug())));
    }
    Ok(())
}

pub(super) fn read_strata(source: &Source) -> Result<Arc<Strata>> {
    let (path, wanted) = (source.name(), "the column theta, or the columns control and treated");
    let mut rows =
        Rows::open_some(source.clone(), &COLUMNS, wanted, |has| has[THETA] || (has[CONTROL] && has[TREATED]))?;
    let has = [THETA, CONTROL, TREATED, WEIGHT].map(|column| rows.has(column));
    if has[THETA] && (has[CONTROL] || has[TREATED] || has[WEIGHT]) {
        return Err(Error::at(path, "it has theta as well as control, treated or weight; keep theta or the others"));
    }
    for column in [THETA, CONTROL, TREATED] {
        rows.set_scale(column, Scale::Small);
    }
    let (mut contrasts, mut arms, mut checked_header) = (Vec::new(), Vec::new(), Vec::new());
    while let Some(row) = rows.next_row()? {
        if let Some(column) = (0..COLUMNS.len()).find(|&column| row.has(column) != has[column]) {
            let name = COLUMNS[column];
            return Err(Error::at(path, format!("it joins tables of which only some have the column `{name}`")));
        }
        if has[THETA] {
            contrasts.push(row.number(THETA)?);
        } else {
            let weight = if has[WEIGHT] { row.number(WEIGHT)? } else { 1.0 };
            arms.push(Stratum { weight, control: row.number(CONTROL)?, treated: row.number(TREATED)? });
        }
        // Joined files have a header each.
        if rows.header() != checked_header {
            check_unread_columns(path, &rows)?;
            checked_header = rows.header().to_vec();
        }
        if (contrasts.len() + arms.len()) as u64 > MAX_LISTED_STRATA {
            return Err(Error::at(
                path,
                format!("it has more rows than the limit of 2^24 = {MAX_LISTED_STRATA} strata"),
            ));
        }
    }
    if has[THETA] { Strata::from_contrasts(contrasts) } else { Strata::from_arms(arms) }.map(Arc::new).blame(path)
}
