"""The programs in examples/, raced against the built-in estimators."""

import os
import shutil
import sys
from pathlib import Path

import polars as pl
import pytest
from conftest import PROGRAM, ROOT, run
from polars.testing import assert_frame_equal

# `python3` is to be the Python that has NumPy.
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
ANSWERS = ["cell", "replicate", "raw_estimate", "estimate", "ci_lower", "ci_upper", "covered"]


def sweep(folder: Path, file: Path, *options: str) -> Path:
    run(PROGRAM, "sweep", file, "--out", folder, *options, cwd=folder.parent, env=ENVIRONMENT)
    return folder


def answers(results: Path, estimator: str) -> pl.DataFrame:
    rows = pl.read_parquet(results / "replicates/*.parquet").filter(estimator=estimator)
    assert len(rows) > 0
    return rows.select(ANSWERS).sort("cell", "replicate")


@pytest.fixture(scope="module")
def race(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return sweep(tmp_path_factory.mktemp("race") / "results", ROOT / "examples/race.toml")


def assert_r_equals_the_plug_in(results: Path) -> None:
    theirs, ours = answers(results, "plug-in-r"), answers(results, "plug-in")
    assert_frame_equal(theirs, ours, rel_tol=1e-12, abs_tol=1e-12)


def test_the_plug_in_in_r_equals_the_built_in_one(race: Path) -> None:
    assert_r_equals_the_plug_in(race)
    run(PROGRAM, "check", race, cwd=race)


@pytest.mark.parametrize(
    ("model", "share"),
    [
        ("level = 0.99", ", baseline-share = 0.3"),
        ("bounds = 'any'\ntreatment-probability = 0.2", ", baseline-share = 0.3"),
        ("target = 'paired-tv'", ""),
    ],
)
def test_so_it_does_in_other_models_and_past_the_integers_of_r(tmp_path: Path, model: str, share: str) -> None:
    shutil.copy(ROOT / "examples/plug_in.R", tmp_path)
    program = f"{{ name = 'external', label = 'plug-in-r', command = ['Rscript', 'plug_in.R']{share} }}"
    (tmp_path / "a.toml").write_text(
        f"{model}\nreplicates = 20\nestimators = [{{ name = 'plug-in'{share} }}, {program}]\n"
        "patterns = { kind = 'ramp', theta = 0.2 }\ngrid = { d = [2, 300], epsilon = 0.7, n = [50, 1e9, 1e15] }"
    )
    assert_r_equals_the_plug_in(sweep(tmp_path / "results", tmp_path / "a.toml"))


@pytest.mark.parametrize("pattern", ["ties", "constant(sigmas=4)"])
def test_empirical_bayes_beats_minimax_at_ties_and_far_from_them(race: Path, pattern: str) -> None:
    """A win is three standard errors of the paired difference, which an equal rival gets 0.14% of the time."""
    rows = pl.read_parquet(race / "replicates/*.parquet").filter(d=1024, pattern=pattern)
    errors = rows.pivot("estimator", index="replicate", values="squared_error")

    def beats_minimax(estimator: str) -> bool:
        gain = (errors["minimax"] - errors[estimator]).to_numpy()
        return bool(gain.mean() > 3 * gain.std(ddof=1) / len(gain) ** 0.5)

    assert beats_minimax("empirical-bayes")
    # The plug-in, whose bias is worst at ties, must not pass for a winner there.
    assert pattern != "ties" or not beats_minimax("plug-in-r")


def test_empirical_bayes_has_no_interval_and_does_not_depend_on_threads(race: Path, tmp_path: Path) -> None:
    rows = pl.read_parquet(race / "summary.parquet").filter(estimator="empirical-bayes")
    assert rows["coverage"].null_count() == rows["length"].null_count() == len(rows) == 8
    again = sweep(tmp_path / "results", ROOT / "examples/race.toml", "--threads=3")
    assert answers(again, "empirical-bayes").equals(answers(race, "empirical-bayes"))
