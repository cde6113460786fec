"""Every function gives what the command gives, to the bit."""

import io
import json
from pathlib import Path

import ldp_welfare as lw
import numpy as np
import polars as pl
import pytest

TOML = """
seed = 9007199254740993
replicates = 700
level = [0.9, 0.95]
estimators = ["minimax", { name = "plug-in", label = "=1+1", baseline-share = 0.1 }]
patterns = ["ties", "hardest", { kind = "constant", sigmas = 0.30000000000000004 }]
grid = { d = [3, 300], epsilon = 0.7, t = { scale = 4, d-power = 2 } }
"""
KEYS = {
    "seed": 2**53 + 1,
    "replicates": np.int64(700),
    "level": np.array([0.9, 0.95]),
    "estimators": ("minimax", {"name": "plug-in", "label": "=1+1", "baseline_share": 0.1}),
    "patterns": ["ties", "hardest", {"kind": "constant", "sigmas": 0.1 + 0.2}],
    "grid": {"d": pl.Series([3, 300]), "epsilon": 0.7, "t": {"scale": 4, "d_power": 2}},
}


def objects(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


@pytest.fixture
def folder(welfare):
    Path("a.toml").write_text(TOML)
    welfare("sweep", "a.toml", "--out", "by-command")
    return Path("by-command")


def test_a_sweep_has_the_same_bits(folder):
    for results in (lw.sweep(**KEYS, threads=1), lw.sweep("a.toml")):
        assert results.drawn == 700 * results.summary.height > 0
        assert results.summary.equals(pl.read_parquet(folder / "summary.parquet"))
        assert results.replicates().equals(pl.read_parquet(folder / "replicates"))


def test_each_resumes_the_others_folder(folder, welfare):
    welfare("sweep", "a.toml", "--shard", "0/3")
    assert lw.sweep(**KEYS, out="results/a", shard="1/3").missing_shards == [2]
    assert "missing shards: 2" in welfare("status", "results/a").stdout
    results = lw.sweep(**KEYS, out="results/a")
    assert 0 < results.drawn < results.reused
    assert results.summary.equals(lw.Results(folder).summary)
    assert " 0 replicates drawn" in welfare("sweep", "a.toml").stderr


def test_tables_take_the_commands_choices(folder, welfare):
    theirs = welfare("table", folder, "--where=d=3", "--where=level=0.9", "--columns=pattern,mse", "--pivot=estimator")
    for where in ({"d": np.array([3]), "level": np.float32(0.9)}, ["d=3", "level=0.9"]):
        ours = lw.table(folder, format="markdown", where=where, columns=["pattern", "mse"], pivot="estimator")
        assert ours == theirs.stdout
    assert set(lw.table(folder, where={"t": 3.6e5, "seed": 2**53 + 1, "expect_fail": None})["d"]) == {300}
    with pytest.warns(match="differ in `level`"):
        lw.table(folder, columns="d,mse")
    for where, words in [({"d": []}, "no value for `d`"), ({"d": [3, 4]}, "are 3, 300"), ([3], "a mapping")]:
        with pytest.raises(ValueError, match=words):
            lw.table(folder, where=where)


def test_a_text_in_a_condition_is_one_value():
    labels = ["a", "b", "a,b", '"a"', " a"]
    estimators = [{"name": "plug-in", "label": label} for label in labels]
    results = lw.sweep(grid={"d": 2, "epsilon": 1, "n": 1e4}, estimators=estimators, patterns="ties", out="labels")
    for label in labels:
        assert lw.table(results, where={"estimator": label})["estimator"].to_list() == [label]


def test_what_is_read_from_results_is_the_same(folder, welfare):
    findings = objects(welfare("check", folder, "--json", status=1))
    review = lw.check(folder)
    assert not review and repr(review) == welfare("check", folder, status=1).stdout.rstrip()
    assert [
        {key: row[key] for key in found} for row, found in zip(review.findings.to_dicts(), findings, strict=True)
    ] == findings
    rates = objects(welfare("rates", folder, "--json", "--rival", "rho,L=0.3"))
    assert lw.rates(folder, rival="rho,L=0.3")["verdict"].to_list() == [rate["verdict"] for rate in rates]
    latex = welfare("table", folder, "--format=latex", "--versus=minimax", "--worst").stdout
    assert lw.table(folder, format="latex", versus="minimax", worst=True) == latex
    frame, csv = lw.table(folder), pl.read_csv(io.StringIO(lw.table(folder, format="csv")))
    assert frame.drop("estimator").equals(csv.drop("estimator"))
    assert set(frame["estimator"]) == {"minimax", "=1+1"}
    assert str(lw.status(folder)) == welfare("status", folder).stdout.rstrip()
    welfare("figures", folder, "--out=theirs", "--format=svg,pdf")
    written = lw.figures([folder], out="ours", format="svg,pdf")
    assert len(written.files) == 2 * len(written) > 0
    assert all(path.read_bytes() == Path("theirs", path.name).read_bytes() for path in written.files)
    assert lw.figure(folder, "coverage").encode("svg") == Path("theirs/coverage.svg").read_bytes()
    welfare("report", folder, "--out=theirs.html")
    assert lw.report(folder).read_bytes() == Path("theirs.html").read_bytes()


def test_draws_and_a_replay_are_the_same(folder, welfare):
    welfare("draws", "a.toml", "--out", "draws.parquet")
    assert lw.draws(**KEYS).equals(pl.read_parquet("draws.parquet"))
    cell = lw.Results(folder).summary["cell"][-1]
    [theirs] = objects(welfare("replay", "a.toml", "--cell", cell, "--estimator=minimax", "--replicate=5"))
    assert lw.replay(**KEYS, cell=cell, estimator="minimax", replicate=5) == theirs
    assert lw.replay(lw.Results(folder), cell=cell, estimator="minimax", replicate=5) == theirs


def test_predictions_are_the_same(welfare, results):
    rng = np.random.default_rng(1)
    for _ in range(10):
        n, d, epsilon = int(10 ** rng.uniform(1, 15)), int(10 ** rng.uniform(0.4, 5)), rng.uniform(0.05, 5)
        ours = lw.risk(n=n, d=d, epsilon=epsilon, estimators=["minimax", "plug-in"], patterns="hardest")
        design = [f"--n={n}", f"--d={d}", f"--epsilon={epsilon}", "--pattern=hardest"]
        assert ours.to_dicts() == objects(
            welfare("risk", *design, "--estimator=minimax", "--estimator=plug-in", "--json")
        )
        assert ours.schema == results.summary.select(ours.columns).schema
    plan, options = lw.plan(d=16, epsilon=2, length=0.1, groups="best"), "--d=16 --epsilon=2 --length=0.1 --groups=best"
    assert [plan] == objects(welfare("plan", *options.split(), "--json"))
    assert str(plan) == welfare("plan", *options.split()).stdout.rstrip()
    bounds = lw.bounds(log_factor=50, d_power=2, log_power=-1)
    assert [bounds] == objects(welfare("bounds", "--log-factor=50", "--d-power=2", "--log-power=-1", "--json"))


def test_a_trial_is_the_same(welfare, protocol, data):
    Path("p.toml").write_text(protocol.toml)
    assert [protocol] == objects(welfare("protocol", "p.toml", "--json"))
    assert [lw.plan(protocol, rmse=0.01)] == objects(welfare("plan", "--protocol=p.toml", "--rmse=0.01", "--json"))
    reports = lw.privatize(protocol, data)
    reports.write_csv("reports.csv")
    found = lw.estimate("p.toml", reports, level=0.95)
    assert [found] == objects(welfare("estimate", "p.toml", "reports.csv", "--level=0.95", "--json"))
    assert repr(found) == welfare("estimate", "p.toml", "reports.csv", "--level=0.95").stdout.rstrip()
    strata = pl.read_csv(io.StringIO(welfare("estimate", "p.toml", "reports.csv", "--strata").stdout))
    assert lw.estimate(protocol, "reports.csv", strata=True).equals(strata)
    again = lw.estimate(protocol, [reports[:30_000], reports[20_000:].to_pandas()], level=0.95)
    assert (again.estimate, again.repeats) == (found.estimate, 10_000)
