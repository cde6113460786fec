//! A finished sweep's summary, cut down to one screen.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::path::Path;

use serde::Serialize;
use welfare_core::Regime;
use welfare_tables::{Result, aligned, brief_or_dash, grouped, or_dash};

use crate::extents::Extents;
use crate::results::Results;
use crate::summary::SummaryRow;

/// The most rows that are shown one by one, which is the height of a plain terminal.
const LISTED_ROWS: usize = 24;
/// The headings of what [`figures`] gives.
const FIGURES: [&str; 5] = ["mse", "mse/rho", "predicted raw mse", "coverage", "length"];

fn figures(row: &SummaryRow) -> [Option<f64>; 5] {
    let ratio = row.mse.value.zip(row.rho).map(|(mse, rho)| mse / rho);
    [row.mse.value, ratio, row.predicted_mse, row.coverage.value, row.length.value]
}

/// A summary's rows if they are few, or else their ranges for each estimator and regime.
#[derive(Debug, Clone, Serialize)]
pub struct Overview(Content);

#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "lowercase")]
enum Content {
    Rows(Vec<SummaryRow>),
    Ranges(Vec<((String, Option<Regime>), Extents<5>)>),
}

impl Overview {
    /// Passes over a folder's summary without holding it.
    pub fn read(folder: &Path) -> Result<Self> {
        let (mut first, mut ranges) = (Vec::new(), BTreeMap::<_, Extents<5>>::new());
        Results::for_each_row(folder, |row| {
            ranges.entry((row.estimator.clone(), row.regime)).or_default().add(figures(&row));
            if first.len() <= LISTED_ROWS {
                first.push(row);
            }
        })?;
        Ok(Self(if first.len() <= LISTED_ROWS {
            Content::Rows(first)
        } else {
            Content::Ranges(ranges.into_iter().collect())
        }))
    }
}

impl Display for Overview {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let [mse, ratio, predicted, coverage, length] = FIGURES;
        let table = match &self.0 {
            Content::Rows(rows) => {
                let levels_differ = rows.iter().any(|row| row.level != rows[0].level);
                let line = |row: &SummaryRow| {
                    let [mse, ratio, predicted, coverage, length] = figures(row).map(brief_or_dash);
                    let (n, d, epsilon) = (row.n.to_string(), row.d.to_string(), row.epsilon.to_string());
                    let estimator = if levels_differ {
                        format!("{} at {}", row.estimator, row.level)
                    } else {
                        row.estimator.clone()
                    };
                    [n, d, epsilon, row.pattern.clone(), estimator, mse, ratio, predicted, coverage, length]
                };
                let heading = ["n", "d", "epsilon", "pattern", "estimator", mse, ratio, predicted, coverage, length];
                aligned(heading, rows.iter().map(line))
            }
            Content::Ranges(ranges) => {
                let lines = ranges.iter().map(|((estimator, regime), extents)| {
                    let [mse, ratio, predicted, coverage, length] = extents.texts();
                    [
                        estimator.clone(),
                        or_dash(*regime),
                        grouped(extents.rows),
                        mse,
                        ratio,
                        predicted,
                        coverage,
                        length,
                    ]
                });
                aligned(["estimator", "regime", "rows", mse, ratio, predicted, coverage, length], lines)
            }
        };
        out.write_str(table.trim_end())
    }
}
