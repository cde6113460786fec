//! One HTML page: the answer, the main figures, the claims, further figures, the summary, and what produced them.

mod against_the_bound;
mod claims;
mod in_the_limit;
mod lines;
mod of_ours;
mod of_the_paper;
mod opening;
mod pictures;
mod rulings;

use std::collections::BTreeMap;

use minijinja::value::Serde;
use minijinja::{Environment, Value, context};
use welfare_sweep::{Check, check};
use welfare_tables::{Error, Result, grouped};

pub use self::claims::{Basis, Ruling};
use self::opening::Opening;
use self::pictures::Pictures;
pub use self::rulings::{Claimant, JudgedClaim};
use crate::figures::draw;
use crate::pool::{Pool, group_by};
use crate::table::Table;

/// How every report's title starts, by which an earlier report is known.
pub(crate) const TITLE: &str = "Welfare under local privacy:";
/// The most rows of the summary on the page. More would make it large, and nobody reads them there.
const MOST_ROWS: usize = 500;
/// The most rows of a summary that is shown unfolded: about a printed page.
const FEW_ROWS: usize = 40;

/// The report's claims with their rulings, the paper's first.
pub fn claims(pool: &Pool) -> Vec<JudgedClaim> {
    rulings::judge(pool, &check(pool.results()))
}

/// The page's words for each ruling and each basis, under the name that it is serialised as.
fn words(judged: &[JudgedClaim]) -> BTreeMap<Value, String> {
    let mut words = BTreeMap::new();
    for claim in judged {
        words.insert(Serde(claim.ruling).into(), claim.ruling.to_string());
        words.insert(Serde(claim.basis).into(), claim.basis.to_string());
    }
    words
}

/// The report as one HTML page. It asks for no other file.
pub fn report(pool: &Pool) -> Result<String> {
    let (gallery, findings, table) = (draw(pool)?, check(pool.results()), Table::new(pool));
    let checks = Check::ALL.into_iter().flat_map(|kind| {
        group_by(findings.iter().filter(move |finding| finding.check == kind), |finding| {
            (finding.estimator, finding.is_control)
        })
    });
    let checks = checks.map(|mut findings| {
        findings.sort_by_key(|finding| finding.verdict);
        let counts = findings.chunk_by(|a, b| a.verdict == b.verdict).map(|alike| format!("{} {}", grouped(alike.len() as u64), alike[0].verdict.name()));
        context! { check => findings[0].check.name(), estimator => findings[0].estimator, is_control => findings[0].is_control, counts => counts.collect::<Vec<_>>() }
    });
    let sources = pool.results().iter().map(|results| {
        let seeds = group_by(&results.rows, |row| row.seed).iter().map(|rows| rows[0].seed).collect::<Vec<_>>();
        let replicates = grouped(results.rows.iter().map(|row| row.replicates).sum());
        context! { name => results.name(), made => Serde(&results.provenance), text => &results.experiment, rows => grouped(results.rows.len() as u64), seeds, replicates }
    });
    let rows =
        table.rows.iter().take(MOST_ROWS).map(|row| table.cells(row).map(|cell| cell.printed()).collect::<Vec<_>>());
    let judged = rulings::judge(pool, &findings);
    let lines = lines::merge(&judged);
    let page = context! {
        title => TITLE,
        style => include_str!("page.css"),
        opening => Serde(Opening::new(pool, &lines, &findings)),
        lines => Serde(&lines),
        words => words(&judged),
        least_replicates => claims::LEAST_REPLICATES,
        checks => checks.collect::<Vec<_>>(),
        is_simulated => pool.results().iter().flat_map(|results| &results.rows).any(|row| row.replicates > 0),
        failures => findings.iter().filter(|finding| finding.counts_against(false)).count(),
        pictures => Serde(Pictures::new(&gallery.drawings)),
        skipped => Serde(&gallery.skipped),
        headings => table.headings().map(|heading| (heading.printed.clone(), heading.has_errors)).collect::<Vec<_>>(),
        is_text => table.is_text(),
        rows => rows.collect::<Vec<_>>(),
        row_count => table.rows.len(),
        is_short => table.rows.len() <= FEW_ROWS,
        sources => sources.collect::<Vec<_>>(),
    };
    // The template's name turns on HTML escaping.
    Environment::new()
        .render_named_str("page.html", include_str!("page.html"), page)
        .map_err(|cause| Error::Input(format!("the report could not be written: {cause}")))
}
