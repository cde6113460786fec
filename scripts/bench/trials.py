"""From a trial file to an estimate, against two Python packages for local privacy."""

import numpy as np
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


def trial(bench: Bench) -> None:
    rng = np.random.default_rng(1)
    items = rng.integers(0, D, bench.size(5e4)).tolist()
    rivals = {"pure-ldp, Hadamard response": hadamard_response, "multi-freq-ldpy, unary encoding": unary_encoding}
    rates = {name: len(items) / seconds(lambda: rival(items)) for name, rival in rivals.items()}  # noqa: B023
    rows: list[list[object]] = [[name, len(items), rate / 1e6, "", "", ""] for name, rate in rates.items()]
    for channel, ending, people in [
        ("hadamard", "csv", bench.size(1e6)),
        ("hadamard", "csv", bench.size(1e7)),
        ("hadamard", "parquet", bench.size(1e7)),
        ("signs", "csv", bench.size(1e7)),
    ]:
        (bench.folder / "p.toml").write_text(
            f'epsilon = 2\nexpected-participants = {people}\nchannel = "{channel}"\n'
            'treatment = { column = "arm", treated = 1, control = 0 }\n'
            'outcome = { column = "y", success = 1, failure = 0 }\n'
            f'stratum = {{ column = "site", levels = {list(range(D))} }}\n'
        )
        frame = pl.DataFrame({name: rng.integers(0, top, people) for name, top in (("site", D), ("arm", 2), ("y", 2))})
        data, reports = bench.folder / f"trial.{ending}", bench.folder / f"reports.{ending}"
        (frame.write_csv if ending == "csv" else frame.write_parquet)(data)
        tries = []
        for _ in range(3):
            reports.unlink(missing_ok=True)
            steps = [bench.run("privatize", "p.toml", data, "--out", reports), bench.run("estimate", "p.toml", reports)]
            tries.append((sum(step.seconds for step in steps), max(step.megabytes for step in steps)))
        time, megabytes = min(tries)
        rate, counting = people / time, people / bench.run("tabulate", "p.toml", data).seconds
        ratio = f"**{rate / max(rates.values()):.0f}×**"
        rows.append([f"{channel}, {ending}", people, rate / 1e6, ratio, megabytes, counting / 1e6])
    heading = ["route", "people", "million a second", "over the faster package", "MB", "`tabulate`: million a second"]
    table(f"`privatize` and then `estimate`, at d = {D}, on one core", heading, rows)
