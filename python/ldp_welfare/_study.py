"""Simulation: an experiment is a TOML file, or the same keys as keyword arguments."""

import hashlib
import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, overload

import polars as pl

from . import _native
from ._answers import Answer
from ._console import LOGGER, Console
from ._frames import StrPath, expanded, optional
from ._results import Results, status
from ._settings import Settings, options, settings


def _named(file: StrPath | None, keys: Mapping[str, object], out: StrPath | None) -> Settings:
    """An experiment with a name: its own, its folder's, or else one that no other experiment has."""
    experiment = settings(file, keys)
    if file is not None or keys.get("name") is not None:
        return experiment
    if out is None:
        frames = [table.frame.hash_rows().to_list() for table in experiment.tables if table.frame is not None]
        name = "sweep-" + hashlib.sha256(f"{experiment.text}{frames}".encode()).hexdigest()[:8]
    else:
        name = Path(os.path.abspath(out)).name
    experiment.text = settings(None, {"name": name}).text + experiment.text
    return experiment


@overload
def sweep(
    file: StrPath | None = None,
    *,
    out: StrPath | None = None,
    shard: None = None,
    dry_run: Literal[False] = False,
    threads: int | None = None,
    **keys: object,
) -> Results: ...
@overload
def sweep(
    file: StrPath | None = None,
    *,
    out: StrPath | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    threads: int | None = None,
    **keys: object,
) -> Results | Answer: ...
def sweep(
    file: StrPath | None = None,
    *,
    out: StrPath | None = None,
    shard: str | None = None,
    dry_run: bool = False,
    threads: int | None = None,
    **keys: object,
) -> Results | Answer:
    """Runs an experiment, or the part of it that its folder lacks. Ctrl-C stops it, and keeps the finished work.

    Args:
        file: An experiment file. Without one, give its keys.
        out: The result folder. The default is `results/<name>`.
        shard: As "0/4", to do only that shard, and return the folder's `status`. A last call without it summarises.
        dry_run: Return the cells and the expected time and disk space, and write nothing.
        threads: The default is one for each core.
        keys: `grid`, `estimators`, `patterns`, `replicates`, `seed`, `level`, `target`, `bounds`,
            `treatment_probability`, `engine`, `check` and `name`. A TOML table is a dict. An estimator may be made by
            `external`, and a pattern may be a frame. `name` defaults to the last part of `out`.

    >>> results = lw.sweep(
    ...     grid={"d": [16, 256], "epsilon": 1, "t": {"scale": 16, "d_power": 2, "log_power": 1}},
    ...     estimators=["minimax", {"name": "plug-in", "expect_fail": ["coverage"]}],
    ...     patterns=["ties", {"kind": "constant", "sigmas": [1, 2]}],
    ...     replicates=500,
    ...     out="results/mine",
    ... )
    >>> results.summary.height, results.drawn
    (12, 6000)
    >>> lw.sweep("results/mine/experiment.toml", out="results/mine").drawn
    0
    """
    out = optional(out)
    experiment, shard = _named(file, keys, out), None if shard is None else str(shard)
    with Console("sweeping", threads, experiment.functions) as console:
        if dry_run:
            return Answer(_native.dry_run(console, experiment, out, shard))
        folder, note, work = _native.sweep(console, experiment, out, shard)
    LOGGER.info("%s", note)
    return Results._of_sweep(folder, experiment, note, work) if shard is None else status(folder)


def draws(
    file: StrPath | None = None, *, out: StrPath | None = None, threads: int | None = None, **keys: object
) -> pl.DataFrame:
    """The column sums behind an experiment's replicates, with a row for each replicate, block and column.

    It takes an experiment as `sweep` does. `out` also keeps the table as a Parquet file.

    >>> sums = lw.draws(grid={"d": 4, "epsilon": 1, "n": 1e6}, patterns="ties", replicates=10)
    >>> sums.filter(block="evaluation").height
    40
    """
    experiment = _named(file, keys, None)
    with Console("drawing", threads) as console, tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "draws.parquet") if out is None else expanded(out)
        _native.draws(console, experiment, path)
        return pl.read_parquet(path.absolute(), glob=False, hive_partitioning=False, memory_map=False)


def replay(
    experiment: Results | StrPath | None = None, *, cell: str, estimator: str, replicate: int, **keys: object
) -> Answer:
    """Draws one replicate again, and gives its column sums and its estimate.

    Args:
        experiment: What `sweep` returned, or an experiment file. Without either, give the experiment's keys.
        cell: The row's `cell`.
        estimator: The row's `estimator`.
        replicate: Its number, from 0.

    >>> row = results.replicates().row(7, named=True)
    >>> again = lw.replay(results, cell=row["cell"], estimator=row["estimator"], replicate=row["replicate"])
    >>> again.estimate == row["estimate"]
    True
    """
    if isinstance(experiment, Results) and keys:
        raise ValueError(f"give results or an experiment's keys, and not both: leave out {', '.join(keys)}")
    given = experiment._experiment if isinstance(experiment, Results) else settings(experiment, keys)
    with Console("replaying", functions=given.functions) as console:
        return Answer(
            ("", _native.replay(console, given, options(cell=cell, estimator=estimator, replicate=replicate)))
        )
