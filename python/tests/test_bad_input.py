"""Bad input raises `ValueError` or `OSError`, with the command's message."""

import contextlib
import random
from pathlib import Path

import ldp_welfare as lw
import polars as pl
import pytest

GRID = {"d": 16, "epsilon": 1, "n": 1e5}


@pytest.mark.parametrize(
    ("call", "command", "kind"),
    [
        (lambda: lw.risk(n=1.5, d=4, epsilon=1), "risk --n=1.5 --d=4 --epsilon=1", ValueError),
        (lambda: lw.risk(n=100, d=4, epsilon=-1), "risk --n=100 --d=4 --epsilon=-1", ValueError),
        (lambda: lw.risk(n=100, epsilon=1), "risk --n=100 --epsilon=1", ValueError),
        (lambda: lw.plan(d=4, epsilon=1, rmse=1, length=1), "plan --d=4 --epsilon=1 --rmse=1 --length=1", ValueError),
        (lambda: lw.bounds(log_factor=1, d_power=2), "bounds --log-factor=1 --d-power=2", ValueError),
        (lambda: lw.sweep("bad.toml"), "sweep bad.toml", ValueError),
        (lambda: lw.sweep("bad.toml", threads=0), "sweep bad.toml --threads=0", ValueError),
        (lambda: lw.sweep("none.toml"), "sweep none.toml", FileNotFoundError),
        (lambda: lw.table("none"), "table none", FileNotFoundError),
        (lambda: lw.check("."), "check .", ValueError),
        (lambda: lw.protocol("bad.toml"), "protocol bad.toml", ValueError),
    ],
)
def test_the_message_is_the_commands(call, command, kind, welfare):
    Path("bad.toml").write_text("grid = { d = 4, epsilno = 1, n = 100 }")
    with pytest.raises(kind) as raised:
        call()
    assert welfare(*command.split(), status=2).stderr.startswith(f"error: {raised.value}\n")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"grid": GRID, "replicate": 5}, "^<arguments>: unknown key `replicate`; the nearest .* is `replicates`$"),
        ({"grid": GRID | {"d": {16, 4}}}, "is a set"),
        ({"grid": GRID, "estimators": [len]}, "make a function an estimator with `external`"),
        ({"grid": GRID, "estimators": [lw.external(lambda _: 0), lw.external(lambda _: 1)]}, "two functions"),
        ({"grid": pl.DataFrame(GRID)}, "`grid` cannot be a frame"),
        ({"grid": GRID, "patterns": pl.DataFrame({"theta": [0.1, None]})}, "frame 1: row 2, column `theta`"),
        ({"file": "a.toml", "replicates": 5}, "not both"),
        ({"file": {"grid": GRID}}, "give keys by name"),
    ],
)
def test_keyword_arguments_are_checked(keys, message):
    with pytest.raises(ValueError, match=message):
        lw.sweep(**keys)
    assert not list(Path().iterdir())


def test_a_frame_is_checked_as_a_file_is(protocol, data):
    with pytest.raises(ValueError, match='data: row 3, column `arm`: the value "Drug2"'):
        lw.privatize(protocol, data.with_columns(data["arm"].clone().scatter(2, "Drug2")))
    with pytest.raises(ValueError, match="closest header has: .*years"):
        lw.privatize(protocol, data.rename({"age": "years"}))
    with pytest.raises(ValueError, match="contradict the protocol's treatment-probability"):
        lw.privatize(protocol, data.filter(arm="drug"))
    with pytest.raises(ValueError, match="no participants"):
        lw.privatize(protocol, data.clear().to_pandas())
    with pytest.raises(ValueError, match="must be a path, or a pandas"):
        lw.privatize(protocol, data["arm"])
    with pytest.raises(ValueError, match="never overwritten"):
        lw.privatize(protocol, data, out=lw.privatize(protocol, data, out="reports.csv"))


def test_reports_that_contradict_their_protocol_give_no_estimate(protocol, data):
    with pytest.raises(ValueError, match="outside"):
        lw.estimate(protocol, lw.privatize(protocol, data).with_columns(message=1))


def test_results_refuse_a_folder_that_has_changed(results):
    summary = results.summary
    next((results.folder / "replicates").iterdir()).unlink()
    with pytest.raises(ValueError, match="missing or damaged"):
        results.replicates()
    lw.sweep(grid=GRID, out=results.folder)
    with pytest.raises(ValueError, match="now holds other results"):
        results.figure("coverage")
    assert results.summary.equals(summary)


def test_odd_values_raise_nothing_else():
    odd = [
        0,
        -1,
        2,
        0.5,
        1e308,
        2**70,
        float("nan"),
        True,
        "",
        "x",
        "--n",
        "\0",
        "\ud800",
        b"1",
        [],
        [[2]],
        {},
        object(),
    ]
    generator, refused = random.Random(1), 0
    calls = [
        (lw.risk, GRID, ["estimators", "patterns", "groups", "level", "target", "threads"]),
        (lw.plan, {"d": 4, "epsilon": 1, "rmse": 0.1}, ["power", "interval", "bounds", "protocol"]),
        (lw.sweep, {"grid": GRID, "replicates": 2}, ["seed", "name", "engine", "level", "check", "patterns", "shard"]),
    ]
    for _ in range(600):
        function, keys, others = generator.choice(calls)
        refused += 1
        with contextlib.suppress(ValueError, OSError):
            function(**keys | {generator.choice([*keys, *others]): generator.choice(odd)})
            refused -= 1
    assert 400 < refused < 600
