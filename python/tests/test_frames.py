"""Trial data and patterns as frames."""

import io
import pickle
import resource
import subprocess
import sys
import textwrap
from pathlib import Path

import ldp_welfare as lw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

KEYS = {
    "epsilon": 2,
    "expected_participants": 5000,
    "treatment": {"column": "arm", "treated": 1, "control": 0},
    "outcome": {"column": "pain", "range": [10, 0], "skip": [None]},
    "stratum": [
        {"column": "site", "levels": ["Köln", "NA", "=x", None]},
        {"column": "age", "cuts": [64.9], "levels": [float("nan")]},
        {"column": "smoker", "levels": [True, False]},
    ],
}


def trial(seed=1, people=3000):
    rng = np.random.default_rng(seed)
    choices = {
        "Arm ": [0, 1],
        "pain": [0.1, 2.5, 9.125, None],
        "site": ["Köln", "NA", "=x", None],
        "age": [30, 65, 90, None],
        "smoker": [True, False],
    }
    return pl.DataFrame(
        {name: [some[k] for k in rng.integers(len(some), size=people)] for name, some in choices.items()}
    )


FORMS = {
    "polars": lambda frame: frame,
    "lazy": lambda frame: frame.lazy(),
    "categorical": lambda frame: frame.cast({"site": pl.Categorical, "age": pl.UInt8, "pain": pl.Float32}),
    "enum": lambda frame: frame.cast({"site": pl.Enum(["=x", "unused", "NA", "Köln"])}),
    "NaN": lambda frame: frame.with_columns(pl.col("pain").fill_null(np.nan)),
    "chunked": lambda frame: pl.concat([frame[:7], frame[7:]], rechunk=False),
    "other columns": lambda frame: frame.with_columns(x=pl.concat_list("age"), y=pl.Series([object()] * 3000)),
    "arrow": lambda frame: frame.to_arrow(),
    "arrow dictionary": lambda frame: frame.cast({"site": pl.Categorical}).to_arrow(),
    "arrow stream": lambda frame: pa.RecordBatchReader.from_stream(frame.to_arrow()),
    "pandas": lambda frame: frame.to_pandas(),
    "pandas objects": lambda frame: frame.to_pandas().astype(object),
    "pandas categories": lambda frame: frame.to_pandas().astype("category"),
    "pandas nullable": lambda frame: frame.to_pandas().convert_dtypes(),
    "pandas arrow": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "pandas index": lambda frame: frame.to_pandas().set_index(["site", "smoker"]),
    "pandas other columns": lambda frame: pd.concat([frame.to_pandas(), *[pd.Series([{}] * 3000, name=7)] * 2], axis=1),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_frame_reads_as_its_csv_file_does(form, welfare):
    protocol, frame = lw.protocol(**KEYS), trial()
    Path("p.toml").write_text(protocol.toml)
    frame.write_csv("trial.csv")
    expected = pl.read_csv(io.StringIO(welfare("tabulate", "p.toml", "trial.csv").stdout))
    assert expected.height == 24 and expected["n_treated"].min() > 0
    assert lw.tabulate(protocol, FORMS[form](frame)).equals(expected)


def test_the_table_is_what_polars_counts():
    frame = trial(seed=2).filter(site="NA", smoker=True, age=30).drop_nulls("pain")
    row = lw.tabulate(lw.protocol(**KEYS), trial(seed=2)).row(6, named=True)
    assert row["n_control"] + row["n_treated"] == frame.height
    assert row["treated"] == pytest.approx(1 - frame.filter(pl.col("Arm ") == 1)["pain"].mean() / 10)


@pytest.mark.parametrize("kind", ["float32", "Float32", "category"])
def test_a_short_float_at_a_cut_is_as_it_prints(kind):
    protocol = lw.protocol(**KEYS | {"stratum": {"column": "dose", "cuts": 0.7}})
    frame = pd.DataFrame({"arm": [1], "pain": [1], "dose": pd.Series([0.7], dtype="float32").astype(kind)})
    assert lw.tabulate(protocol, frame)["n_treated"].to_list() == [0, 1]


@pytest.mark.parametrize("kind", [np.asarray, pd.Series, pl.Series, list])
def test_a_short_float_as_a_cut_is_as_it_prints(kind):
    doses = np.array([0.6], "float32")
    protocol = lw.protocol(**KEYS | {"stratum": {"column": "dose", "cuts": kind(doses)}})
    assert lw.tabulate(protocol, pl.DataFrame({"arm": 1, "pain": 1, "dose": doses}))["n_treated"].to_list() == [0, 1]


def test_bins_are_levels_and_a_tilde_is_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    frame = trial().drop_nulls("age").to_pandas()
    frame["age"] = pd.cut(frame["age"], [0, 50, 100])
    protocol = lw.protocol(**KEYS | {"stratum": {"column": "age", "levels": frame["age"].cat.categories}})
    assert lw.privatize(protocol, frame, out="~/reports.csv") == tmp_path / "reports.csv"
    found = lw.estimate(protocol, "~/reports.csv")
    assert found.n == frame["pain"].count() and pickle.loads(pickle.dumps(found)) == found


def test_pandas_needs_no_pyarrow(protocol):
    Path("p.toml").write_text(protocol.toml)
    code = """
        import sys
        sys.modules["pyarrow"] = None
        import ldp_welfare as lw, pandas as pd
        frame = pd.DataFrame({"age": [30, 80], "arm": pd.Categorical(["drug", "none"]), "well": [True, None]})
        print(lw.tabulate("p.toml", frame)["n_treated"].to_list())"""
    assert subprocess.check_output([sys.executable, "-c", textwrap.dedent(code)], text=True) == "[1, 0]\n"


def test_no_byte_of_a_frame_reaches_a_file(protocol, data):
    """With files limited to 0 bytes any write fails, as the one to `out` shows. The rows outgrow the shuffle."""
    many, limits = pl.concat([data] * 10), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        reports, table = lw.privatize(protocol, many.to_pandas()), lw.tabulate(protocol, many)
        lw.risk(n=1e5, epsilon=1, bounds="any", patterns=table)
        with pytest.raises(OSError, match="too large"):
            lw.privatize(protocol, many, out="reports.csv")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert reports["id"].n_unique() == 400_000 and not list(Path().iterdir())


def test_reports_do_not_keep_the_order_of_a_sorted_frame(protocol, data):
    """The operating system's generator has no seed. The halves differ by 0.3 with a chance below 1e-9, by a normal
    approximation with a standard error under 0.02. Without the shuffle they are as the planted ones."""
    ordered = data.with_columns(well=pl.int_range(pl.len()) >= 20_000)

    def gap(halves):
        first, second = (lw.estimate(protocol, half).baseline for half in halves)
        return abs(first - second)

    reports = lw.privatize(protocol, ordered)
    planted = [lw.privatize(protocol, half) for half in ordered.iter_slices(20_000)]
    assert gap([reports[:20_000], reports[20_000:]]) < 0.3 < gap(planted)


def test_a_pattern_may_be_a_frame():
    frame = pl.DataFrame({"theta": [0.0, 0.1, -0.3]})
    frame.write_csv("pattern.csv")
    study = {"grid": {"epsilon": 1, "n": 1e5}, "replicates": 100}
    by_file = lw.sweep(**study, patterns={"kind": "file", "path": Path("pattern.csv"), "label": "mine"})
    by_frame = lw.sweep(**study, patterns={"kind": "file", "path": frame.to_pandas(), "label": "mine"})
    assert by_frame.summary.equals(by_file.summary)
    bare = lw.sweep(**study, patterns=[frame, frame * 0.5]).summary
    assert bare["truth"].to_list() == pytest.approx([0.5 + 0.4 / 6, 0.5 + 0.2 / 6])


def test_a_score_has_columns_of_its_own_and_a_protocol_can_be_pickled():
    protocol = pickle.loads(pickle.dumps(lw.protocol(**KEYS | {"expected_participants": 1e6})))
    strata = lw.estimate(protocol, lw.privatize(protocol, trial(), out="reports.parquet"), strata=True)
    np.testing.assert_allclose(strata["score_contribution"], -10 * strata["contribution"])
