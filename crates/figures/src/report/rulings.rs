//! Puts every claim to a pool's results.

use serde::Serialize;
use welfare_sweep::Finding;

use super::claims::{Basis, Claim, Evidence, Ruling};
use super::{of_ours, of_the_paper};
use crate::pool::Pool;

/// Who makes a claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Claimant {
    /// The paper.
    Paper,
    /// This project.
    Ours,
}

/// One claim, judged on one group of comparable rows.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct JudgedClaim {
    /// Who makes it.
    pub whose: Claimant,
    /// A short name that no other claim has, such as `covers-at-ties`.
    pub name: &'static str,
    /// The claim.
    pub statement: &'static str,
    /// How the rows' model differs from the paper's. It is empty if it does not.
    pub setting: String,
    /// The kind of evidence that it rests on.
    pub basis: Basis,
    /// The decision rule.
    pub rule: &'static str,
    /// The figures that the rule was applied to or, for an untested claim, what it needs.
    pub evidence: String,
    /// The outcome.
    pub ruling: Ruling,
}

/// Judges each claim on each group of comparable rows that bears on it. `findings` are those of `check` on the pool.
pub(super) fn judge(pool: &Pool, findings: &[Finding]) -> Vec<JudgedClaim> {
    let groups = pool.groups();
    let mut evidence = Vec::new();
    for group in &groups {
        let findings = findings.iter().filter(|finding| finding.row.is_some_and(|row| row.model() == group.model));
        evidence.push(Evidence { group, findings: findings.collect() });
    }
    let mut all = Vec::new();
    for (whose, claims) in [(Claimant::Paper, of_the_paper::CLAIMS), (Claimant::Ours, of_ours::CLAIMS)] {
        for &Claim { name, statement, basis, rule, needs, judge } in claims {
            let line = |setting, (ruling, evidence)| JudgedClaim {
                whose,
                name,
                statement,
                setting,
                basis,
                rule,
                evidence,
                ruling,
            };
            let mut judged: Vec<_> = evidence
                .iter()
                .filter_map(|evidence| Some(line(evidence.group.describe(), judge(evidence)?)))
                .collect();
            // Bounds at large sizes are the same for every group.
            judged.dedup_by(|later, first| basis == Basis::NormalLimit && later.evidence == first.evidence);
            if judged.is_empty() {
                judged.push(line(String::new(), (Ruling::Untested, format!("It needs {needs}."))));
            }
            all.append(&mut judged);
        }
    }
    all
}
