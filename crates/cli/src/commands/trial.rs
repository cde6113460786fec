//! `welfare protocol`, `tabulate` and `privatize`.

use std::path::Path;

use anyhow::Result;
use serde_json::json;
use welfare_figures::grouped;
use welfare_trial::{Count, Protocol};

use crate::output::{print_json, print_with, say};

fn say_count(protocol: &Protocol, count: &Count) {
    let skipped: Vec<_> =
        count.skipped.iter().map(|(column, rows)| format!("{} for {column}", grouped(*rows))).collect();
    say(format!(
        "{} participants; rows skipped: {}",
        grouped(count.kept),
        if skipped.is_empty() { "none".into() } else { skipped.join(", ") }
    ));
    let (share, chance) = (count.treated as f64 / count.kept as f64, protocol.design().model().treatment_probability);
    if (share - chance).abs() > 5.0 * (chance * (1.0 - chance) / count.kept as f64).sqrt() {
        say(format!(
            "warning: {share:.3} of them were treated, which is too far from the protocol's treatment-probability = {chance} to be chance. If that is wrong, so is every estimate."
        ));
    }
}

pub(super) fn protocol(path: &Path, json: bool) -> Result<()> {
    let protocol = Protocol::open(path)?;
    let (design, channel, chance) = (protocol.design(), protocol.encoding().name(), protocol.baseline_chance()?);
    let (d, epsilon, fingerprint) = (design.d(), design.epsilon(), protocol.fingerprint());
    if json {
        let treated = design.model().treatment_probability;
        return print_json([json!({
            "d": d, "epsilon": epsilon, "treatment_probability": treated, "channel": channel, "baseline_chance": chance, "fingerprint": fingerprint,
        })]);
    }
    print_with(|out| {
        writeln!(
            out,
            "d = {d}, epsilon = {epsilon}, channel = {channel}\nfingerprint: {fingerprint}\nchance of the baseline block: {chance:.4}"
        )?;
        (0..d as usize).try_for_each(|stratum| writeln!(out, "stratum {stratum}: {}", protocol.describe(stratum)))
    })
}

pub(super) fn tabulate(protocol: &Path, data: &Path) -> Result<()> {
    let protocol = Protocol::open(protocol)?;
    let table = welfare_trial::tabulate(&protocol, data)?;
    print_with(|out| table.write(out))?;
    say_count(&protocol, &table.count);

    if table.one_armed() > 0 {
        say(format!("strata with people in one arm only, which are written as ties: {}", table.one_armed()));
    }
    let (welfare, baseline) = (table.welfare(), table.baseline());
    say(format!(
        "welfare {welfare:.5}, baseline {baseline:.5}, gain {:.5}. This table is not private.",
        (welfare - baseline).max(0.0)
    ));
    Ok(())
}

pub(super) fn privatize(protocol: &Path, data: &Path, out: &Path) -> Result<()> {
    let protocol = Protocol::open(protocol)?;
    if protocol.baseline_chance()? == 1.0 {
        say(
            "warning: expected-participants is too few for these strata, so everyone joins the baseline block and the gain cannot be estimated",
        );
    }
    say_count(&protocol, &welfare_trial::privatize(&protocol, data, out)?);
    say(format!(
        "wrote {}: one report each, private at epsilon = {}, in random order",
        out.display(),
        protocol.design().epsilon()
    ));
    Ok(())
}
