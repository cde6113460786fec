//! A protocol as it is shown to people, and as a plan takes it.

use std::fmt::{self, Display, Formatter};

use serde::ser::{Error as _, Serialize, Serializer};
use welfare_core::{Model, Precision};
use welfare_tables::{Error, Result, brief};

use crate::protocol::Protocol;

/// A protocol's promise and its strata. It displays as the text of `welfare protocol`, and serialises as its JSON.
pub struct Description<'a> {
    protocol: &'a Protocol,
    baseline_chance: f64,
}

impl Protocol {
    /// Describes the whole protocol.
    pub fn description(&self) -> Result<Description<'_>> {
        Ok(Description { protocol: self, baseline_chance: self.baseline_chance()? })
    }

    /// The `d`, `epsilon` and model with which to plan this trial's size.
    ///
    /// A precision that can only be meant in the score's own points is refused.
    pub fn setting_to_plan(&self, precision: Precision, level: f64) -> Result<(u64, f64, Model)> {
        let (Precision::Rmse(wanted) | Precision::Length(wanted)) = precision;
        if let Some(score) = self.score()
            && wanted >= 1.0
        {
            return Err(Error::Input(format!(
                "the precision is on the score scaled to run from 0 to 1; {wanted} of its points would be {}",
                brief(wanted / score.width())
            )));
        }
        let design = self.design();
        Ok((design.d(), design.epsilon(), Model { level, ..*design.model() }))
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
        let Self { protocol, baseline_chance } = self;
        let (d, epsilon, channel) = (protocol.design().d(), protocol.design().epsilon(), protocol.encoding().name());
        writeln!(out, "d = {d}, epsilon = {epsilon}, channel = {channel}\n{}", meaning_of_epsilon(protocol))?;
        writeln!(out, "fingerprint: {}\nchance of the baseline block: {baseline_chance:.4}", protocol.fingerprint())?;
        (0..d as usize).try_for_each(|stratum| writeln!(out, "stratum {stratum}: {}", protocol.describe(stratum)))
    }
}

impl Serialize for Description<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.protocol.to_json().map_err(S::Error::custom)?.serialize(serializer)
    }
}
