//! `welfare protocol`, `tabulate` and `privatize`.

use std::path::Path;

use anyhow::Result;
use welfare_figures::{brief, grouped};
use welfare_trial::{Balance, Count, Protocol, Source};

use crate::output::{print_json, print_with, say};

/// The most empty levels that are named.
const NAMED: usize = 20;

fn say_count(count: &Count) {
    let skipped: Vec<_> =
        count.skipped.iter().map(|(column, rows)| format!("{} for {column}", grouped(*rows))).collect();
    say(format!(
        "{} participants; rows skipped: {}",
        grouped(count.kept),
        if skipped.is_empty() { "none".into() } else { skipped.join(", ") }
    ));
    if count.capped > 0 {
        say(format!("scores past the range, which count as its end: {}", grouped(count.capped)));
    }
    if !count.empty_levels.is_empty() {
        let (named, others) = count.empty_levels.split_at(count.empty_levels.len().min(NAMED));
        let others = if others.is_empty() { String::new() } else { format!("; and {} more", others.len()) };
        say(format!("nobody falls in: {}{others}", named.join("; ")));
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

pub(super) fn protocol(path: &Path, json: bool) -> Result<()> {
    let protocol = Protocol::open(path)?;
    if json {
        return print_json([protocol.to_json()?]);
    }
    let (design, channel, chance) = (protocol.design(), protocol.encoding().name(), protocol.baseline_chance()?);
    let (d, epsilon, fingerprint) = (design.d(), design.epsilon(), protocol.fingerprint());
    print_with(|out| {
        writeln!(out, "d = {d}, epsilon = {epsilon}, channel = {channel}\n{}", meaning_of_epsilon(&protocol))?;
        writeln!(out, "fingerprint: {fingerprint}\nchance of the baseline block: {chance:.4}")?;
        (0..d as usize).try_for_each(|stratum| writeln!(out, "stratum {stratum}: {}", protocol.describe(stratum)))
    })
}

pub(super) fn tabulate(protocol: &Path, data: &Source) -> Result<()> {
    let protocol = Protocol::open(protocol)?;
    let table = welfare_trial::tabulate(&protocol, data)?;
    print_with(|out| table.write(out))?;
    say_count(&table.count);
    if table.one_armed() > 0 {
        say(format!("strata with people in one arm only, which are written as ties: {}", table.one_armed()));
    }
    if !table.count.imbalances.is_empty() {
        say("the arms contradict the protocol's treatment-probability, so `privatize` will refuse this file:");
        table.count.imbalances.iter().for_each(|part| say(format!("  {part}")));
    }
    let (welfare, baseline) = (table.welfare(), table.baseline());
    let gain = (welfare - baseline).max(0.0);
    say(format!("welfare {welfare:.5}, baseline {baseline:.5}, gain {gain:.5}. This table is not private."));
    if let Some(score) = protocol.score() {
        say(format!("That welfare is a mean score of {}.", brief(score.at(welfare))));
    }
    Ok(())
}

pub(super) fn privatize(protocol: &Path, data: &Source, out: &Path, allow_unbalanced: bool) -> Result<()> {
    let protocol = Protocol::open(protocol)?;
    let balance = if allow_unbalanced { Balance::Waived } else { Balance::Required };
    let done = welfare_trial::privatize(&protocol, data, out, balance)?;
    if done.baseline_chance == 1.0 {
        say(
            "warning: expected-participants is too few for these strata, so everyone joins the baseline block and the gain cannot be estimated",
        );
    }
    say_count(&done.count);
    let (path, epsilon) = (out.display(), protocol.design().epsilon());
    say(format!(
        "wrote {path}: one report each, private at epsilon = {epsilon}, in random order. The counts above are not private."
    ));
    Ok(())
}
