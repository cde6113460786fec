//! A protocol as it is shown to people, and as a plan takes it.

use std::fmt::{self, Display, Formatter};

use serde::ser::{Error as _, Serialize, Serializer};
use welfare_core::{Design, Groups, Objective, Precision, Procedure};
use welfare_tables::{Error, Result, brief};

use crate::plain;
use crate::protocol::{Protocol, baseline_chance};

/// The least share of the people that another number of groups must save to be worth a mention.
const WORTHWHILE: f64 = 0.1;

/// A number of groups with less noise than a protocol's own.
struct BetterGroups {
    groups: u64,
    /// About the share of the people that it would save.
    saving: f64,
}

impl BetterGroups {
    /// The groups with the least noise, if they save enough over the protocol's own procedure.
    ///
    /// Whole fits are compared, since groups do nothing for the baseline block. A squared error falls about as `1/n`,
    /// so the share of it that is saved is that of the people.
    fn find(protocol: &Protocol, own: &Procedure) -> Result<Option<Self>> {
        let best = plain(own.design().with_groups(Groups::Best))?;
        if best.noise(1) >= own.design().noise(1) {
            return Ok(None);
        }
        let cost = |procedure: &Procedure| match protocol.objective() {
            Objective::Mse => procedure.worst_mse(),
            Objective::Length => procedure.radius().powi(2),
        };
        let saving = 1.0 - cost(&plain(protocol.estimator().fit(&best))?) / cost(own);
        Ok((saving >= WORTHWHILE).then_some(Self { groups: best.groups(), saving }))
    }
}

/// A protocol's promise and its strata. It displays as the text of `welfare protocol`, and serialises as its JSON.
pub struct Description<'a> {
    protocol: &'a Protocol,
    baseline_chance: f64,
    better: Option<BetterGroups>,
}

impl Protocol {
    /// Describes the whole protocol.
    pub fn description(&self) -> Result<Description<'_>> {
        let procedure = self.procedure()?;
        let better = BetterGroups::find(self, &procedure)?;
        Ok(Description { protocol: self, baseline_chance: baseline_chance(&procedure), better })
    }

    /// The text of a commented protocol to start from, with the groups that suit it.
    pub fn template() -> Result<String> {
        let with_groups =
            |groups: u64| include_str!("template.toml").replace("groups = 1", &format!("groups = {groups}"));
        let design = *Self::parse("protocol.toml".as_ref(), &with_groups(1))?.design();
        Ok(with_groups(Groups::Best.count(design.d(), design.epsilon())))
    }

    /// The design with which to plan this trial's size.
    ///
    /// A precision that can only be meant in the score's own points is refused.
    pub fn setting_to_plan(&self, precision: Precision, level: f64) -> Result<Design> {
        let wanted = precision.wanted();
        if let Some(score) = self.score()
            && wanted >= 1.0
        {
            return Err(Error::Input(format!(
                "the precision is on the score scaled to run from 0 to 1; {wanted} of its points would be {}",
                brief(wanted / score.width())
            )));
        }
        plain(self.design().with_level(level))
    }
}

/// What a protocol's ε promises a participant.
fn meaning_of_epsilon(protocol: &Protocol) -> String {
    let (epsilon, truth) = (protocol.design().epsilon(), protocol.truth_chance());
    // Enough digits to show how far the chance is from certainty, and from a coin's.
    let digits = (-(100.0 * (1.0 - truth).min(truth - 0.5)).log10()).ceil().max(1.0) as usize;
    format!(
        "At this epsilon a private sign is the true one up to {:.digits$}% of the time, where 50% would hide everything.\n\
         One report can multiply anyone's odds on a guess about its sender by up to {}.",
        100.0 * truth,
        if epsilon < 0.01 { format!("1 + {}", brief(epsilon.exp_m1())) } else { brief(epsilon.exp()) }
    )
}

impl Display for Description<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let Self { protocol, baseline_chance, better } = self;
        let (d, epsilon, channel) = (protocol.design().d(), protocol.design().epsilon(), protocol.encoding().name());
        writeln!(out, "d = {d}, epsilon = {epsilon}, channel = {channel}\n{}", meaning_of_epsilon(protocol))?;
        if protocol.design().is_grouped() {
            let (groups, own) = (protocol.design().groups(), 100.0 * protocol.design().naming_chance(1.0));
            writeln!(
                out,
                "groups = {groups}: a vector report names its sender's own group {}% of the time, where {}% would hide it.",
                brief(own),
                brief(100.0 / groups as f64)
            )?;
        }
        if let Some(BetterGroups { groups, saving }) = better {
            // Rounded down, so that it never reads as everyone.
            let percent = (100.0 * saving).floor();
            writeln!(
                out,
                "With `groups = {groups}`, about {percent}% fewer people would give the same precision, at the same epsilon. \
                 Change it only before any report is made."
            )?;
        }
        writeln!(out, "fingerprint: {}\nchance of the baseline block: {baseline_chance:.4}", protocol.fingerprint())?;
        (0..d as usize).try_for_each(|stratum| writeln!(out, "stratum {stratum}: {}", protocol.describe(stratum)))
    }
}

impl Serialize for Description<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.protocol.to_json().map_err(S::Error::custom)?.serialize(serializer)
    }
}
