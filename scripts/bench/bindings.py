"""The Python package against the command, on the same work."""

import logging
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import ldp_welfare as lw
import numpy as np
import polars as pl
from harness import Bench, constant, experiment, table

Row = list[object]
# What each of these takes is printed by a fresh interpreter that has polars and NumPy already.
IMPORT = "import polars, numpy, time; start = time.perf_counter(); {}; print(time.perf_counter() - start)"


def compared(bench: Bench, name: str, command: list[object], call: Callable[[], object], tries: int = 3) -> Row:
    """The best time of each. They take turns, so that a change in the machine's load falls on both."""
    theirs, ours = [], []
    for _ in range(tries):
        shutil.rmtree(bench.folder / "out", ignore_errors=True)
        (bench.folder / "out").mkdir()
        theirs.append(bench.run(*command).seconds)
        shutil.rmtree(bench.folder / "out")
        start = time.perf_counter()
        call()
        ours.append(time.perf_counter() - start)
    return [name, min(theirs), min(ours), f"**{min(ours) / min(theirs):.2f}**"]


def studies(bench: Bench) -> Iterator[Row]:
    file, out = bench.folder / "a.toml", bench.folder / "out"
    cells = f"{{ from = 1e4, to = 1e9, count = {bench.size(400)} }}"
    for name, text in [
        ("one small cell", experiment(37, 1e6, 500)),
        ("d = 3", experiment(3, 5e4, bench.size(4e6))),
        ("d = 7001", experiment(7001, 3e10, bench.size(3e4), pattern=constant(0.01))),
        (
            "many cells",
            experiment(23, cells, 300, '{ name = "plug-in", baseline-share = 0.2, interval = "certified" }'),
        ),
    ]:
        bench.prepare(text)
        yield compared(bench, f"`sweep`, {name}", ["sweep", file, "--out", out], partial(lw.sweep, file, out=out))
    folder = lw.sweep(file, out=bench.folder / "results").folder
    for reader in (lw.check, lw.table, lw.rates, lw.figures, lw.report):
        name = reader.__name__
        yield compared(bench, f"`{name}`, many cells", [name, folder], partial(reader, folder))
    design = ["--d=777", "--epsilon=0.6"]
    yield compared(bench, "`risk`", ["risk", "--n=3e9", *design], partial(lw.risk, n=3e9, d=777, epsilon=0.6))
    yield compared(bench, "`plan`", ["plan", "--rmse=0.03", *design], partial(lw.plan, rmse=0.03, d=777, epsilon=0.6))


def trials(bench: Bench) -> Iterator[Row]:
    rng, sites = np.random.default_rng(1), [f"site {number}" for number in range(40)]
    for people in (bench.size(2e4), bench.size(3e6)):
        protocol = lw.protocol(
            epsilon=1,
            expected_participants=people,
            treatment={"column": "arm", "treated": "drug", "control": "placebo"},
            outcome={"column": "score", "range": [0, 100]},
            stratum=[{"column": "site", "levels": sites}, {"column": "age", "cuts": [40, 65]}],
        )
        (bench.folder / "p.toml").write_text(protocol.toml)
        numbers = {"score": rng.uniform(0, 100, people).round(1), "age": rng.integers(18, 90, people)}
        frame = pl.DataFrame(
            {"arm": rng.choice(["drug", "placebo"], people), "site": rng.choice(sites, people), **numbers}
        )
        frame.write_csv(bench.folder / "trial.csv")
        frame.write_parquet(bench.folder / "trial.parquet")
        for kind, data, ending in [("polars", frame, "parquet"), ("pandas", frame.to_pandas(), "csv")]:
            command: list[object] = ["privatize", "p.toml", f"trial.{ending}", "--out", f"out/reports.{ending}"]
            name = f"`privatize`, {people:,} rows of {kind} or of {ending}"
            yield compared(bench, name, command, partial(lw.privatize, protocol, data))
        reports = lw.privatize(protocol, frame)
        reports.write_parquet(bench.folder / "reports.parquet")
        name, command = f"`estimate`, {people:,} reports", ["estimate", "p.toml", "reports.parquet"]
        yield compared(bench, name, command, partial(lw.estimate, protocol, reports))


def functions(bench: Bench) -> Iterator[Row]:
    """A function that only answers, against the built-in plug-in."""
    idle = lw.external(lambda batch: np.zeros(batch.replicates))
    for d, replicates in ((7, bench.size(2e6)), (4096, bench.size(4e4))):
        bench.prepare(experiment(d, 1e10, replicates, '"plug-in"'))
        study = {"grid": {"d": d, "epsilon": 1, "n": 1e10}, "patterns": "ties", "replicates": replicates}
        call = partial(lw.sweep, None, out=bench.folder / "out", threads=None, shard=None, dry_run=False)
        name = f"`sweep` of a function or the plug-in, d = {d}"
        yield compared(bench, name, ["sweep", "a.toml", "--out=out"], partial(call, estimators=idle, **study))


def bindings(bench: Bench) -> None:
    logging.getLogger("ldp_welfare").setLevel(logging.ERROR)
    rows = (row for part in (studies, functions, trials) for row in part(bench))
    table("Python against the command, on every core", ["work", "command: s", "Python: s", "ratio"], rows)

    def seconds(code: str) -> float:
        return min(float(subprocess.check_output([sys.executable, "-c", IMPORT.format(code)])) for _ in range(5))

    statements = ["import ldp_welfare", "from ldp_welfare import *"]
    table(
        "Importing, after polars and NumPy", ["statement", "s"], ([f"`{code}`", seconds(code)] for code in statements)
    )
