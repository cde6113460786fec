//! What `welfare estimate --strata` says: whom to treat.

use std::io::{self, Write};

use serde::Serialize;
use welfare_core::{Decision, Estimate};
use welfare_tables::{percent, write_csv};

use crate::estimate::Analysis;
use crate::protocol::Protocol;
use crate::statement::{CONTRADICTION_CAUSES, effect_in};

/// One stratum's share of the people times its effect, and the arm that it should get.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct StratumRow {
    /// Its number, from 0.
    pub stratum: usize,
    /// Its levels, in words.
    pub description: String,
    /// On the scale from 0 to 1, where a positive figure favours the treatment.
    #[serde(flatten)]
    pub figures: Contribution,
    /// What the interval shows.
    pub decision: Decision,
    /// Treated less control in the score's own units, if the outcome is a score.
    pub score: Option<Contribution>,
}

/// A stratum's contribution to the average effect.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Contribution {
    /// The estimate, if there is any vector report.
    pub contribution: Option<f64>,
    /// The interval's lower end.
    pub ci_lower: f64,
    /// The interval's upper end.
    pub ci_upper: f64,
}

impl Contribution {
    fn fields(self) -> [String; 3] {
        let estimate = self.contribution.map(|value| value.to_string()).unwrap_or_default();
        [estimate, self.ci_lower.to_string(), self.ci_upper.to_string()]
    }
}

/// A decision for each stratum. There can be millions, so the rows are made as they are read.
#[derive(Debug, Clone, Copy)]
pub struct StrataStatement<'a> {
    protocol: &'a Protocol,
    analysis: &'a Analysis,
}

impl<'a> StrataStatement<'a> {
    /// For an analysis of this protocol's reports.
    pub fn new(protocol: &'a Protocol, analysis: &'a Analysis) -> Self {
        Self { protocol, analysis }
    }

    /// A row for each stratum, or none if the reports contradict the protocol.
    pub fn rows(self) -> impl Iterator<Item = StratumRow> {
        let Self { protocol, analysis } = self;
        let figures = |Estimate { value, lower, upper }| Contribution {
            contribution: analysis.has_vectors().then_some(value),
            ci_lower: lower,
            ci_upper: upper,
        };
        let effects = (!analysis.is_outside_range()).then(|| analysis.effects.contributions());
        effects.into_iter().flatten().enumerate().map(move |(stratum, effect)| StratumRow {
            stratum,
            description: protocol.describe(stratum),
            figures: figures(effect),
            decision: Decision::of(&effect),
            score: protocol.score().map(|score| figures(effect_in(score, effect))),
        })
    }

    /// Writes the rows as CSV.
    pub fn write(self, out: impl Write) -> io::Result<()> {
        let mut header = vec!["stratum", "description", "contribution", "ci_lower", "ci_upper", "decision"];
        if self.protocol.score().is_some() {
            header.extend(["score_contribution", "score_ci_lower", "score_ci_upper"]);
        }
        let rows = self.rows().map(|row| {
            let mut fields = vec![row.stratum.to_string(), row.description];
            fields.extend(row.figures.fields());
            fields.push(row.decision.to_string());
            fields.extend(row.score.into_iter().flat_map(Contribution::fields));
            fields
        });
        write_csv(out, [header.into_iter().map(String::from).collect()].into_iter().chain(rows))
    }

    /// How to read the rows, or why there are none.
    pub fn note(self) -> String {
        if self.analysis.is_outside_range() {
            return format!(
                "No result: `welfare estimate` finds an interval wholly outside the values that are possible.\n{CONTRADICTION_CAUSES}"
            );
        }
        if !self.analysis.has_vectors() {
            return "Every report is in the baseline block, and says nothing of the strata.".into();
        }
        let level = percent(self.analysis.procedure.design().model().level);
        format!(
            "A contribution is a stratum's share of the people times its effect; above 0 it favours the treatment.\n\
             In at least {level}% of trials, all the intervals hold at once and no decision is wrong."
        )
    }
}
