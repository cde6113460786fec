"""Other programs read what we write, and we read what they write."""

import itertools
import json
import math
import re
import types

import duckdb
import openpyxl
import polars as pl
import pytest
from conftest import HOSTILE, ROOT, run


def test_polars_and_duckdb_agree_with_the_summary(hostile):
    summary, replicates = (
        pl.read_parquet(hostile / "summary.parquet"),
        pl.read_parquet(hostile / "replicates/*.parquet"),
    )
    assert set(summary["estimator"]) == set(HOSTILE)
    assert summary.filter(epsilon=2)["rho"].null_count() == summary.height / 2
    assert not any(summary[name].is_nan().any() for name, kind in summary.schema.items() if kind == pl.Float64)
    pooled = replicates.group_by("cell", "estimator").agg(ours=pl.col("squared_error").mean(), count=pl.len())
    joined = summary.join(pooled, on=["cell", "estimator"], validate="1:1")
    assert joined.height == summary.height and (joined["count"] == 200).all()
    assert joined["ours"].to_list() == pytest.approx(joined["mse"].to_list(), rel=1e-12)
    for frame, files in [(summary, "summary.parquet"), (replicates, "replicates/*.parquet")]:
        assert duckdb.sql(f"select * from '{hostile / files}'").fetchall() == frame.rows()
    metadata = pl.read_parquet_metadata(hostile / "summary.parquet")
    assert metadata["format_version"] == "2" and metadata["seed"] == "1" and metadata["commit"]


def test_every_column_is_in_the_manual(hostile):
    documented = set(re.findall(r"`(\w+)`", (ROOT / "docs/results.md").read_text()))
    tables = [pl.read_parquet_schema(path) for path in hostile.rglob("*.parquet")]
    assert {name.removesuffix("_mcse") for table in tables for name in table} <= documented


@pytest.mark.parametrize("compression", ["zstd", "snappy", "gzip", "lz4", "brotli", "uncompressed"])
def test_parquet_trial_files_give_the_table_of_the_csv(welfare, tmp_path, compression):
    run("python3", ROOT / "scripts/synthetic_trial.py", "--people=5000", cwd=tmp_path)
    frame = pl.read_csv(tmp_path / "trial.csv")
    typed = frame.with_columns(pl.col("severity").cast(pl.Categorical), pl.col("age").cast(pl.Float32))
    typed.write_parquet(tmp_path / "polars.parquet", compression=compression, row_group_size=700)
    query = f"select * replace (age::decimal(5, 1) as age) from '{tmp_path}/trial.csv'"
    duckdb.sql(f"copy ({query}) to '{tmp_path}/duckdb.parquet' (compression {compression})")
    tables = [welfare("tabulate", "protocol.toml", name) for name in ("trial.csv", "polars.parquet", "duckdb.parquet")]
    assert len(set(tables)) == 1


def manuals_client():
    client = {}
    exec(re.search(r"```python\n(.*?)```", (ROOT / "docs/messages.md").read_text(), re.S)[1], client)
    return client


@pytest.mark.parametrize("outcome", [1, 7, -3, float("inf"), float("nan")])
@pytest.mark.parametrize(("baseline_chance", "groups"), [(1, 2), (0, 1), (0, 2), (0, 3)])
def test_the_manuals_python_client_is_private_for_any_outcome(outcome, baseline_chance, groups):
    """Every draw from the chance of the truth upwards must give the noise that was drawn, whatever the record."""
    client, pairs = manuals_client(), 2 if baseline_chance else 2 * groups
    protocol = {"d": 3, "epsilon": 1, "treatment_probabilities": [0.2, 0.5, 0.5], "fingerprint": ""}
    protocol |= {"baseline_chance": baseline_chance, "groups": groups}
    edge, rows = (math.e - 1) / (math.e - 1 + pairs), {1: 4, 2: 2, 3: 1}[groups]
    for stratum, treated, draw, pair in itertools.product(range(3), [False, True], [edge, 0.999], range(pairs)):
        script = [(pairs, pair)] if baseline_chance else [(rows, 0), (pairs, pair)]

        def randrange(stop, script=script):
            expected, value = script.pop(0)
            assert stop == expected
            return value

        client["random"] = types.SimpleNamespace(random=lambda draw=draw: draw, randrange=randrange)
        message = client["report"](protocol, stratum, treated, outcome).split(",")[1]
        assert int(message) == 2 * rows * (pair // 2) + pair % 2


def test_a_workbook_with_two_sheets_of_data_needs_one_to_be_named(welfare, tmp_path):
    run("python3", ROOT / "scripts/synthetic_trial.py", "--people=300", cwd=tmp_path)
    rows, book = pl.read_csv(tmp_path / "trial.csv"), openpyxl.Workbook()
    book.active.append(["Notes on the trial"])
    for name, people in [("All", 300), ("Pilot", 20)]:
        sheet = book.create_sheet(name)
        for row in [["Our trial"], [], rows.columns, *rows.head(people).rows()]:
            sheet.append(row)
        book.save(tmp_path / f"{name}.xlsx")
    table = welfare("tabulate", "protocol.toml", "trial.csv")
    assert welfare("tabulate", "protocol.toml", "All.xlsx") == table
    assert welfare("tabulate", "protocol.toml", "Pilot.xlsx", "--sheet=all") == table
    welfare("tabulate", "protocol.toml", "Pilot.xlsx", status=2)


@pytest.mark.parametrize("groups", [1, 2, 4])
def test_the_manuals_python_client_is_understood(welfare, tmp_path, groups):
    """The estimate may stray by seven times its worst RMSE: a false alarm once in 10^10 runs."""
    run("python3", ROOT / "scripts/synthetic_trial.py", "--people=500000", cwd=tmp_path)
    client, path = manuals_client(), tmp_path / "protocol.toml"
    path.write_text(f"groups = {groups}\n{path.read_text()}")
    protocol = json.loads(welfare("protocol", "protocol.toml", "--json"))
    rows = pl.read_csv(tmp_path / "trial.csv").filter(pl.col("recovered") != "unknown").rows()
    lines = [
        client["report"](
            protocol, 2 * ["mild", "moderate", "severe"].index(severity) + (age >= 65), arm == "drug", outcome == "yes"
        )
        for severity, age, arm, outcome in rows
    ]
    (tmp_path / "reports.csv").write_text("\n".join(["block,message,protocol,id", *lines]))
    result = json.loads(welfare("estimate", "protocol.toml", "reports.csv", "--json"))
    reach = 7 * result["worst_mse"] ** 0.5
    assert reach < 0.03 and abs(result["estimate"] - 0.5925) < reach and abs(result["gain"] - 0.0975) < reach


def test_nanoparquet_reads_whole_numbers_as_polars_does(welfare, tmp_path):
    (tmp_path / "a.toml").write_text("replicates = 700\ngrid = { d = 5, epsilon = 1, n = 1e9 }")
    welfare("sweep", "a.toml")
    welfare("draws", "a.toml", "--out=draws.parquet")
    [part] = (tmp_path / "results/a/replicates").iterdir()
    code = "a <- commandArgs(TRUE); cat(sprintf('%.0f', nanoparquet::read_parquet(a[1])[[a[2]]]))"
    for path, column in [(part, "replicate"), (tmp_path / "draws.parquet", "sum")]:
        theirs = run("Rscript", "-e", code, path, column, cwd=tmp_path)
        assert list(map(int, theirs.split())) == pl.read_parquet(path)[column].to_list()
