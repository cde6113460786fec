//! `engine = "totals"` and the axis `level`, in experiment files.

use welfare_core::Engine;
use welfare_sweep::{Results, mse_ratios};

use crate::{Study, assert_close};

const MIXED: &str = "replicates = 300\npatterns = ['ties', { kind = 'constant', theta = 0.1 }]
estimators = [{ name = 'plug-in', baseline-share = 0.1 }, { name = 'minimax', baseline-share = 0.1 }, 'softmax']
[[grid]]\nd = 64\nepsilon = 1\nn = 1e7\nengine = 'totals'\n[[grid]]\nd = 8\nepsilon = 1\nn = 1e6\n";

#[test]
fn totals_draws_the_rows_that_it_can_serve_however_they_are_shared_out() {
    let study = Study::new();
    study.sweep(MIXED, "whole");
    let rows = study.summary("whole");
    for row in &rows {
        let is_served = row.d == 64 && row.pattern == "ties" && row.estimator != "softmax";
        assert_eq!(row.engine, if is_served { Engine::Totals } else { Engine::Counts }, "{row:?}");
    }
    study.write("mixed.toml", MIXED);
    for shard in 0..3 {
        study.ok(&format!("sweep mixed.toml --out shared --shard {shard}/3 --threads {}", shard + 1));
    }
    study.ok("sweep mixed.toml --out shared");
    assert_eq!(study.summary("shared"), rows);

    let served: Vec<_> = (0..rows.len()).filter(|&row| rows[row].engine == Engine::Totals).collect();
    let (ours, theirs) = (&rows[served[1]], &rows[served[0]]);
    let replay =
        |label| study.run(&format!("replay mixed.toml --cell {} --estimator {label} --replicate 0", ours.cell));
    replay("minimax").assert_refused(&["no column sums", "counts"]);
    study.ok(&format!("replay mixed.toml --cell {} --estimator softmax --replicate 0", ours.cell));
    study.run("draws mixed.toml --out draws.parquet").assert_refused(&["no column sums"]);

    // The two have equal blocks, but independent draws.
    assert_eq!(ours.evaluation_block, theirs.evaluation_block);
    let ratio = mse_ratios(&[Results::open(&study.path("whole")).unwrap()], "plug-in")[served[1]].measured;
    let [a, b] = [ours, theirs].map(|row| row.mse.mcse.unwrap() / row.mse.value.unwrap());
    assert_close(ratio.mcse.unwrap(), ratio.value.unwrap() * a.hypot(b), 1e-9);

    study.write("twice.toml", format!("{MIXED}[[grid]]\nd = 64\nepsilon = 1\nn = 1e7\n"));
    study.run("sweep twice.toml").assert_refused(&["different `engine`", "d = 64"]);
}

#[test]
fn each_level_has_the_rows_that_it_has_alone_and_levels_share_their_draws() {
    let study = Study::new();
    study.sweep(&format!("level = [0.95, 0.9]\n{MIXED}"), "both");
    study.sweep(MIXED, "one");
    let (low, high): (Vec<_>, Vec<_>) = study.summary("both").into_iter().partition(|row| row.level == 0.9);
    assert_eq!(low, study.summary("one"));
    assert_eq!(low.len(), high.len());
    for (low, high) in low.iter().zip(&high) {
        assert_eq!((low.raw_mse, high.level), (high.raw_mse, 0.95), "{low:?}");
        assert!(low.cell != high.cell && low.radius <= high.radius);
    }
}
