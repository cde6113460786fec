//! Letter case does not count in a keyword.

use crate::Study;

#[test]
fn an_experiment_in_capitals_gives_the_same_results() {
    let study = Study::new();
    let text = "replicates = 5\ntarget = 'paired-tv'\nbounds = 'paper'\nengine = 'counts'\n\
        estimators = ['no-data', { name = 'plug-in', interval = 'bias-aware', objective = 'length', expect-fail = 'rate' }]\n\
        patterns = ['ties', { kind = 'moment-matched', side = 'low', degree = 2, sigmas = 1 }]\n\
        grid = { d = 4, epsilon = 1, t = { scale = 100, d-power = 2 } }";
    study.sweep(text, "lower");
    study.sweep(&text.to_uppercase(), "upper");
    study.assert_same_results("lower", "upper");
}

#[test]
fn options_in_capitals_give_the_same_output() {
    let study = Study::new();
    study.sweep("replicates = 5\nestimators = ['plug-in', 'no-data']\ngrid = { d = 4, epsilon = 1, n = 1e4 }", "r");
    let replay = format!("replay a.toml --cell {} --replicate 0 --estimator PLUG-IN", study.summary("r")[0].cell);
    for arguments in [
        "risk --n 1e4 --d 4 --epsilon 1 --target PAIRED-TV --bounds Paper --estimator PLUG-IN --pattern Ties --json",
        "table r --format LaTeX --versus Plug-In --instruction-set PORTABLE",
        "figures r --format SVG",
        "completions BASH",
        &replay,
    ] {
        assert_eq!(study.ok(arguments).out, study.ok(&arguments.to_lowercase()).out);
    }
    study.ok("init TIES");
    study.run("init ties").assert_refused(&["ties.toml exists"]);
}
