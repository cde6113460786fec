"""A Python function as an estimator."""

import threading
import traceback

import ldp_welfare as lw
import numpy as np
import polars as pl
import pytest

STUDY = {"grid": {"d": [5, 300], "epsilon": 1, "n": 1e7}, "patterns": ["ties", "hardest"], "replicates": 600}


def plug_in(batch):
    baseline = batch.baseline / (batch.delta * batch.baseline_block)
    return 0.5 + (baseline + np.abs(batch.evaluation).sum(axis=1) / (batch.kappa * batch.evaluation_block)) / 2


def sweep(function, **keys):
    return lw.sweep(**STUDY, estimators=lw.external(function, label="mine", **keys), out="mine")


def test_it_equals_the_built_in_estimator_that_it_copies():
    estimators = [{"name": "plug-in", "baseline_share": 0.2}, lw.external(plug_in, baseline_share=0.2)]
    replicates = lw.sweep(**STUDY, estimators=estimators).replicates()
    theirs, ours = (replicates.filter(estimator=label) for label in ("plug-in", "plug_in"))
    assert ours.height == 3600 and ours["covered"].null_count() == 3600
    np.testing.assert_allclose(ours["raw_estimate"], theirs["raw_estimate"], rtol=1e-13)


@pytest.mark.parametrize("keys", [{"pilot_share": 0.3}, {"groups": 3}, {}])
def test_its_arrays_are_the_sums_that_draws_gives(keys):
    seen = []

    def record(batch):
        seen.append(batch)
        return np.zeros(batch.replicates)

    study = {"grid": {"d": 6, "epsilon": 1, "n": 1e6}, "patterns": "ties", "replicates": 4}
    lw.sweep(**study, estimators=lw.external(record, **keys))
    sums, [batch] = lw.draws(**study, estimators=lw.external(record, **keys)), seen
    arrays = {"baseline": batch.baseline, "evaluation": batch.evaluation, "pilot": batch.pilot, "groups": batch.counts}
    for block, array in arrays.items():
        assert array[:4].ravel().tolist() == sums.filter(block=block)["sum"].to_list()
    assert batch.width == 7 + batch.pilot.shape[1] + batch.counts.shape[1]
    assert (batch.pilot.size > 0, batch.counts.size > 0) == ("pilot_share" in keys, "groups" in keys)


def test_its_interval_is_counted_and_can_be_replayed():
    results = sweep(lambda batch: (centre := plug_in(batch), centre - 0.01, 1))
    rows = results.replicates()
    assert rows["covered"].equals(rows["raw_estimate"] - 0.01 <= rows["truth"])
    assert 0 < rows["covered"].mean() < 1
    row = rows.row(-1, named=True)
    assert lw.replay(results, cell=row["cell"], estimator="mine", replicate=599).ci_lower == row["ci_lower"]


def test_global_seeds_are_safe_since_it_runs_on_the_calling_thread():
    threads = set()

    def noisy(batch):
        threads.add(threading.get_ident())
        np.random.seed(batch.seed)
        return plug_in(batch) + np.random.normal(0, 0.01, batch.replicates)

    one, four = (lw.sweep(**STUDY, estimators=lw.external(noisy), threads=k, out=f"{k}").summary for k in (1, 4))
    assert one.equals(four) and threads == {threading.get_ident()}


def test_work_is_reused_only_with_a_version_and_the_same_answers(caplog):
    assert [sweep(plug_in).reused for _ in range(2)] == [0, 0]
    assert "has no `version`" in caplog.text
    assert [sweep(plug_in, version=1).reused for _ in range(2)] == [0, 3600]
    changed = sweep(lambda batch: np.full(batch.replicates, 0.5), version=1)
    assert changed.reused == 0 and "answers a stored batch differently" in caplog.text
    assert changed.replicates()["estimate"].unique().to_list() == [0.5]


def test_its_exception_comes_back_with_its_traceback_and_earlier_results_stand():
    before = sweep(plug_in, version=1).summary

    def faulty(batch):
        return {}["missing"] if batch.d == 300 else plug_in(batch)

    with pytest.raises(KeyError) as raised:
        sweep(faulty, version=2)
    assert traceback.extract_tb(raised.tb)[-1].name == "faulty"
    assert "`mine` in cell" in raised.value.__notes__[0] and "d = 300" in raised.value.__notes__[0]
    assert lw.Results("mine").summary.equals(before)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda batch: None, "it returned None"),
        (lambda batch: batch.evaluation.mean(), r"float64 of shape \(\)"),
        (lambda batch: batch.evaluation.mean(axis=0), "one for each replicate"),
        (lambda batch: np.zeros((batch.replicates, 3)), "a tuple of them"),
        (lambda batch: (plug_in(batch), 0), "inhomogeneous|one for each replicate"),
        (lambda batch: plug_in(batch) + 1j, "complex"),
        (lambda batch: plug_in(batch) * np.nan, "not finite"),
        (lambda batch: (plug_in(batch), 1, 0), "crossed"),
        (lambda batch: (plug_in(batch), np.nan, 1), "both ends are NaN"),
    ],
)
def test_an_answer_that_cannot_be_right_is_refused(function, message):
    with pytest.raises(ValueError, match=message):
        sweep(function)


def test_three_estimates_are_not_taken_for_an_interval():
    sizes = set()

    def listed(batch):
        sizes.add(batch.replicates)
        return [0.5, 0.6, 0.7]

    study = {"grid": {"d": 20_000, "epsilon": 1, "n": 1e12}, "patterns": "ties", "replicates": 3}
    rows = lw.sweep(**study, estimators=lw.external(listed)).replicates()
    assert sizes == {3} and rows["estimate"].equals(pl.Series([0.5, 0.6, 0.7]))


def constant(value, out, version=None, d=8):
    estimator = lw.external(lambda batch: np.full(batch.replicates, value), version=version)
    grid = {"d": d, "epsilon": 1, "n": 1e5}
    return lw.sweep(grid=grid, patterns="ties", replicates=50, estimators=estimator, out=out)


@pytest.mark.parametrize(("version", "d"), [(None, 8), (None, 9), (1, 8)])
def test_two_functions_with_one_label_are_not_pooled_as_one(version, d):
    folders = [constant(0.51, "near", version), constant(0.7, "far", version, d)]
    rows = lw.table(folders, worst=True, columns=["estimator", "mse"])
    assert rows["estimator"].to_list() == ["lambda", "lambda (far)"]
    assert rows["mse"].to_list() == pytest.approx([0.01**2, 0.2**2])


def test_one_version_of_a_function_is_pooled_as_one():
    folders = [constant(0.7, "first", 1), constant(0.7, "again", 1), constant(0.7, "wider", 1, d=9)]
    assert lw.table(folders, worst=True, columns=["d", "estimator"]).rows() == [(8, "lambda"), (9, "lambda")]


def test_a_masked_estimate_is_refused_as_nan_is():
    with pytest.raises(ValueError, match="NaN"):
        sweep(lambda batch: np.ma.masked_where(batch.evaluation[:, 0] < 0, plug_in(batch)))
    unmasked = sweep(lambda batch: np.ma.array(plug_in(batch))).summary["mse"]
    assert unmasked.equals(sweep(plug_in).summary["mse"])
