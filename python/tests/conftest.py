"""Runs each test and each docstring's example in an empty folder, against the installed package."""

import doctest
import os
import subprocess
from pathlib import Path

import ldp_welfare as lw
import polars as pl
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release" / "welfare"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def welfare():
    """The binary that cargo builds, and not the one in the wheel."""

    def run(*arguments, status=0):
        done = subprocess.run([PROGRAM, *map(str, arguments)], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def results():
    return lw.sweep(grid={"d": [16, 256], "epsilon": 1, "n": 1e7}, replicates=500, out="results/first")


@pytest.fixture
def protocol():
    return lw.protocol(
        epsilon=3,
        expected_participants=40_000,
        treatment={"column": "arm", "treated": "drug", "control": "none"},
        outcome={"column": "well", "success": True, "failure": False, "skip": [None]},
        stratum={"column": "age", "cuts": [65]},
    )


@pytest.fixture
def data():
    """A trial whose drug cures the young and harms the old."""
    rows = {"age": [30, 30, 80, 80], "arm": ["drug", "none"] * 2, "well": [True, False, False, True]}
    return pl.DataFrame({name: values * 10_000 for name, values in rows.items()})


@pytest.fixture
def run_examples(results, protocol, data):
    def run(thing):
        names = {"lw": lw, "pl": pl, "Path": Path, "results": results, "protocol": protocol, "data": data}
        runner = doctest.DocTestRunner()
        for test in doctest.DocTestFinder(recurse=thing is not lw).find(thing, globs=names):
            runner.run(test)
        return runner.summarize(verbose=False)

    return run
