//! `bounds` and `rates`.

use crate::{Study, number};

#[test]
fn bounds_reach_the_dense_limit() {
    let study = Study::new();
    let command = "bounds --log-factor 1e6 --scale 16 --d-power 2 --log-power 1 --epsilon 1";
    let object = &study.ok(&format!("{command} --json")).json()[0];
    // (β*·ε/2δ)², with Bernstein's constant.
    let limit = (0.280_169_5 / (2.0 * 0.5_f64.tanh())).powi(2);
    assert!((number(object, "upper_over_rho") / limit - 1.0).abs() < 1e-3, "{object}");
    assert_eq!(object["paper_branch"], "hybrid");
    assert!(study.ok(command).out.contains("0.0018 rho"));
    study.ok("bounds --log-factor 100 --d-power 2 --log-power -2");
    study.run("bounds --log-factor 1 --d-power 2").assert_refused(&["L = 1", "from 2"]);
    study.run("bounds --log-factor 9 --d-power 2 --epsilon 3").assert_refused(&["epsilon = 3"]);
}

#[test]
fn rates_keeps_measurements_apart_from_verdicts() {
    let study = Study::new();
    let grid = "grid = { d = [16, 64, 256], epsilon = 1, n = [1e8, 1e9] }";
    study.sweep(
        &format!("replicates = 400\nestimators = 'plug-in'\npatterns = ['ties', 'least-favourable']\n{grid}"),
        "r",
    );
    let objects = study.ok("rates r --rival rho,L=0.5 --rival d=2,t=-1,L=-2 --json").json();
    assert_eq!(objects.len(), 3 * 7);
    for object in &objects {
        let stands = object["rate"] == "rho" || object["rate"] == "1" && object["regime"] == "saturated";
        assert_eq!(object["verdict"], if stands { "stands" } else { "rejected" }, "{object}");
    }
    let measured = &objects[0]["measured"][0];
    assert_eq!(measured["designs"], 6);
    let exponents = measured["exponents"].as_array().unwrap();
    assert_eq!(exponents.len(), 3);
    for (exponent, of_rho) in exponents.iter().zip([-1.0, 2.0, -1.0]) {
        assert!((number(exponent, "rho") - of_rho).abs() < 1e-9, "{exponent}");
    }
    // The plug-in's risk is a multiple of 1/t at every d.
    assert!((number(&exponents[0], "predicted") + 1.0).abs() < 0.01);

    let rows = study.summary("r");
    let worst = rows.iter().filter(|row| row.pattern == "least-favourable");
    let least = worst.filter_map(|row| Some(row.raw_mse.value? / row.channel_bound?)).reduce(f64::min);
    let shown = measured["over_channel_bound"]["least"].as_f64();
    assert_eq!(shown.map(|ratio| ratio as f32), least.map(|ratio| ratio as f32));

    let text = study.ok("rates r").out;
    assert!(["1. Measured", "2. Measured", "3. Computed"].iter().all(|heading| text.contains(heading)), "{text}");
    study.run("rates r --rival n=2").assert_refused(&["`n=2` is no factor"]);
}
