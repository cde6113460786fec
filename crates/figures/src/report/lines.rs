//! One line for each claim, however many targets and levels it was judged on.

use serde::Serialize;

use super::claims::Ruling;
use super::rulings::JudgedClaim;

/// The order in which rulings speak for a line. Bad news comes first, so that no setting hides another's.
const PRECEDENCE: [Ruling; 5] = [Ruling::Failed, Ruling::Undecided, Ruling::Held, Ruling::Trivial, Ruling::Untested];

/// One claim, with its ruling in every setting.
#[derive(Serialize)]
pub(super) struct Line<'a> {
    /// The first of `parts` with the ruling that speaks for them all.
    pub(super) claim: &'a JudgedClaim,
    /// The settings in which it failed or is undecided, unless that is so in all of them.
    pub(super) only_in: Vec<&'a str>,
    /// One for each setting.
    parts: &'a [JudgedClaim],
}

/// Merges the rulings on each claim, which must lie together.
pub(super) fn merge(judged: &[JudgedClaim]) -> Vec<Line<'_>> {
    judged.chunk_by(|a, b| a.name == b.name).filter_map(line).collect()
}

fn line(parts: &[JudgedClaim]) -> Option<Line<'_>> {
    let claim = PRECEDENCE.iter().find_map(|ruling| parts.iter().find(|part| part.ruling == *ruling))?;
    let alike = parts.iter().filter(|part| part.ruling == claim.ruling);
    let mut only_in: Vec<_> =
        alike.map(|part| if part.setting.is_empty() { "the paper’s model" } else { &part.setting }).collect();
    if only_in.len() == parts.len() || claim.ruling == Ruling::Held {
        only_in.clear();
    }
    Some(Line { claim, only_in, parts })
}

#[cfg(test)]
mod tests {
    use super::Ruling::{Failed, Held, Trivial, Undecided};
    use super::*;
    use crate::{Basis, Claimant};

    #[test]
    fn the_worst_news_speaks_for_a_line_and_says_where_it_is_from() {
        let cases: [(_, _, &[&str]); 5] = [
            ([Held, Failed], Failed, &["level = 0.8"]),
            ([Failed, Undecided], Failed, &["the paper’s model"]),
            ([Failed, Failed], Failed, &[]),
            ([Held, Undecided], Undecided, &["level = 0.8"]),
            ([Trivial, Held], Held, &[]),
        ];
        for (rulings, expected, only_in) in cases {
            let parts = [("", rulings[0]), ("level = 0.8", rulings[1])].map(|(setting, ruling)| JudgedClaim {
                whose: Claimant::Ours,
                name: "one",
                statement: "",
                setting: setting.into(),
                basis: Basis::Measured,
                rule: "",
                evidence: String::new(),
                ruling,
            });
            let lines = merge(&parts);
            assert_eq!((lines.len(), lines[0].claim.ruling, &lines[0].only_in[..]), (1, expected, only_in));
        }
    }
}
