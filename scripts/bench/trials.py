"""From a trial file to an estimate, against two Python packages for local privacy."""

import gzip
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
from harness import Bench, table
from multi_freq_ldpy.pure_frequency_oracles.UE import UE_Aggregator_MI, UE_Client
from peer import seconds
from pure_ldp.frequency_oracles.hadamard_response import HadamardResponseClient, HadamardResponseServer

D = 256


def hadamard_response(items: list[int]) -> None:
    server = HadamardResponseServer(1.0, D)
    client = HadamardResponseClient(1.0, D, server.get_hash_funcs())
    for item in items:
        server.aggregate(client.privatise(item + 1))
    server.estimate(1, suppress_warnings=True)


def unary_encoding(items: list[int]) -> None:
    UE_Aggregator_MI([UE_Client(item, D, 1.0) for item in items], 1.0)


def write_trial(frame: pl.DataFrame, path: Path) -> None:
    """In the format that the name's ending says."""
    if path.suffix == ".parquet":
        frame.write_parquet(path)
    elif path.suffix == ".gz":
        path.write_bytes(gzip.compress(frame.write_csv().encode(), compresslevel=1))
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        for row in [frame.columns, *frame.iter_rows()]:
            sheet.append(row)
        book.save(path)
    else:
        frame.write_csv(path)


def trial(bench: Bench) -> None:
    rng = np.random.default_rng(1)
    items = rng.integers(0, D, bench.size(5e4)).tolist()
    rivals = {"pure-ldp, Hadamard response": hadamard_response, "multi-freq-ldpy, unary encoding": unary_encoding}
    rates = {name: len(items) / seconds(lambda: rival(items)) for name, rival in rivals.items()}  # noqa: B023
    rows: list[list[object]] = [[name, len(items), rate / 1e6, "", "", "", ""] for name, rate in rates.items()]
    for channel, groups, ending, people in [
        ("hadamard", 1, "csv", 20_000),
        ("hadamard", 1, "csv", bench.size(5e6)),
        ("hadamard", 1, "parquet", bench.size(5e6)),
        ("hadamard", 1, "csv.gz", bench.size(2e6)),
        ("hadamard", 1, "xlsx", bench.size(2e5)),
        ("hadamard", 3, "csv", 20_000),
        ("hadamard", 3, "csv", bench.size(3e6)),
        ("signs", 1, "csv", bench.size(3e6)),
        ("signs", 3, "csv", bench.size(3e6)),
    ]:
        (bench.folder / "p.toml").write_text(
            f'epsilon = 2\nexpected-participants = {people}\nchannel = "{channel}"\ngroups = {groups}\n'
            'treatment = { column = "arm", treated = 1, control = 0 }\n'
            'outcome = { column = "y", success = 1, failure = 0 }\n'
            f'stratum = {{ column = "site", levels = {list(range(D))} }}\n'
        )
        frame = pl.DataFrame({name: rng.integers(0, top, people) for name, top in (("site", D), ("arm", 2), ("y", 2))})
        data = bench.folder / f"trial.{ending}"
        reports = bench.folder / ("reports.parquet" if ending == "parquet" else "reports.csv")
        write_trial(frame, data)
        tries = []
        for _ in range(2):
            reports.unlink(missing_ok=True)
            steps = [bench.run("privatize", "p.toml", data, "--out", reports), bench.run("estimate", "p.toml", reports)]
            tries.append((sum(step.seconds for step in steps), max(step.megabytes for step in steps)))
        time, megabytes = min(tries)
        others: list[list[object]] = [["tabulate", "p.toml", data], ["estimate", "p.toml", reports, "--strata"]]
        route = f"{channel}, {ending}" + (f", {groups} groups" if groups > 1 else "")
        ratio = f"**{people / time / max(rates.values()):.1f}×**"
        alone = (people / bench.run(*command).seconds / 1e6 for command in others)
        rows.append([route, people, people / time / 1e6, ratio, megabytes, *alone])
    heading = ["route", "people", "both", "over the faster package", "MB", "`tabulate`", "`estimate --strata`"]
    table(f"`privatize` and then `estimate` at d = {D}, in millions of people a second on one core", heading, rows)
