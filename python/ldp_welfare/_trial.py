"""Real trials: a public protocol, one private report for each participant, and an estimate from the reports alone."""

from functools import cached_property
from pathlib import Path
from typing import Literal, overload

import polars as pl

from . import _frames, _native
from ._answers import Answer
from ._console import Console
from ._frames import Frame, StrPath
from ._settings import Settings, listed, options, settings


class Protocol(Answer):
    """A trial's protocol, made by `protocol`. Its keys are all that a client needs to send reports."""

    def __init__(self, given: Settings) -> None:
        with Console("reading", threads=1) as console:
            self._native = _native.Protocol(console, given)

    @property
    def toml(self) -> str:
        """Its text, to keep as a file and to share."""
        return self._native.toml

    @cached_property
    def _description(self) -> tuple[str, bytes]:
        with Console("fitting") as console:
            return self._native.describe(console)

    def _read(self) -> tuple[str, bytes]:
        return self._description

    def __reduce__(self) -> tuple[type["Protocol"], tuple[Settings]]:
        return Protocol, (Settings(text=self.toml),)


class Estimate(Answer):
    """What a trial's reports say. It shows as the text of `welfare estimate`, and has the keys of its JSON.

    The welfare of the best rule is `estimate`, from `ci_lower` to `ci_upper`. `average_effect`, `personalising` and
    `gain` have intervals too, such as `gain_ci_lower` to `gain_ci_upper`.
    """

    def __init__(self, reply: tuple[str, bytes], statement: _native.Statement) -> None:
        super().__init__(reply)
        self._statement = statement

    def __reduce__(self) -> tuple[type[Answer], tuple[tuple[str, bytes]]]:
        """It is pickled as its text and its keys, without `strata`."""
        return Answer, (self._reply,)

    def strata(self) -> pl.DataFrame:
        """Whom to treat: each stratum's `contribution`, its interval, and a `decision`."""
        with Console("deciding", threads=1) as console:
            frame = _frames.from_json(self._statement.strata(console))
        score = frame.drop_in_place("score")
        frame = frame.cast({"contribution": pl.Float64})
        if score.dtype == pl.Null:
            return frame
        return frame.hstack(score.struct.unnest().cast(pl.Float64).select(pl.all().name.prefix("score_")))


def protocol(file: StrPath | None = None, **keys: object) -> Protocol:
    """Reads a protocol file, or the same keys as keyword arguments.

    In a list of a column's values, `None` stands for a frame's null or NaN, and for a file's empty field.

    >>> protocol = lw.protocol(
    ...     epsilon=3,
    ...     expected_participants=40_000,
    ...     treatment={"column": "arm", "treated": "drug", "control": "none"},
    ...     outcome={"column": "well", "success": True, "failure": False, "skip": [None]},
    ...     stratum=[{"column": "age", "cuts": [40, 65]}],
    ... )
    >>> protocol.d
    3
    """
    return Protocol(settings(file, keys))


def as_protocol(given: Protocol | StrPath) -> Protocol:
    return given if isinstance(given, Protocol) else protocol(given)


def tabulate(protocol: Protocol | StrPath, data: Frame | StrPath, *, sheet: str | None = None) -> pl.DataFrame:
    """The size and the arms' means of each stratum. This is not private. It can be a pattern of `sweep` or `risk`.

    Args:
        data: A pandas, polars or Arrow frame, or a trial file.
        sheet: The sheet of a workbook, if several have the columns.

    >>> lw.tabulate(protocol, data)["treated"].to_list()
    [1.0, 0.0]
    """
    native = as_protocol(protocol)._native
    with Console("counting", threads=1) as console:
        return _frames.from_json(native.tabulate(console, _frames.table(data, "data", sheet, native.reads)))


@overload
def privatize(
    protocol: Protocol | StrPath,
    data: Frame | StrPath,
    *,
    out: None = None,
    allow_unbalanced: bool = False,
    sheet: str | None = None,
) -> pl.DataFrame: ...
@overload
def privatize(
    protocol: Protocol | StrPath,
    data: Frame | StrPath,
    *,
    out: StrPath,
    allow_unbalanced: bool = False,
    sheet: str | None = None,
) -> Path: ...
def privatize(
    protocol: Protocol | StrPath,
    data: Frame | StrPath,
    *,
    out: StrPath | None = None,
    allow_unbalanced: bool = False,
    sheet: str | None = None,
) -> pl.DataFrame | Path:
    """Makes one private report for each participant, in random order. A frame's rows never touch the disk.

    Share the result of one call only: each further set of reports spends the participants' budget again.

    Args:
        data: A pandas, polars or Arrow frame, or a trial file.
        out: A new file for the reports, whose path is then returned. It is Parquet if its name says so, and else CSV.
        allow_unbalanced: Accept data that are knowingly not a random part of the trial, such as one arm's.
        sheet: The sheet of a workbook, if several have the columns.

    >>> lw.privatize(protocol, data).columns
    ['block', 'message', 'protocol', 'id']
    """
    native, out = as_protocol(protocol)._native, _frames.optional(out)
    with Console("privatizing") as console:
        reports = native.privatize(console, _frames.table(data, "data", sheet, native.reads), out, allow_unbalanced)
    return pl.DataFrame(reports) if out is None else out


@overload
def estimate(
    protocol: Protocol | StrPath,
    reports: Frame | StrPath,
    *,
    estimator: object = None,
    interval: str | None = None,
    level: float | None = None,
    strata: Literal[False] = False,
    sheet: str | None = None,
) -> Estimate: ...
@overload
def estimate(
    protocol: Protocol | StrPath,
    reports: Frame | StrPath,
    *,
    level: float | None = None,
    strata: Literal[True],
    sheet: str | None = None,
) -> pl.DataFrame: ...
def estimate(
    protocol: Protocol | StrPath,
    reports: Frame | StrPath,
    *,
    estimator: object = None,
    interval: str | None = None,
    level: float | None = None,
    strata: bool = False,
    sheet: str | None = None,
) -> Estimate | pl.DataFrame:
    """Estimates the welfare, the average effect and the worth of personalising, from reports alone.

    Reports that contradict their protocol raise `ValueError`.

    Args:
        reports: A frame or a file of reports, or a list of them. A report that is in several counts once.
        estimator: A name, or a dict as in an experiment. The default is `minimax`.
        interval: "certified" (the default), "bias-aware" or "wald".
        level: The coverage that the intervals are to have. The default is 0.9.
        strata: Return `Estimate.strata()`, which says whom to treat.
        sheet: The sheet of a workbook, if several have the columns.

    In this trial the drug cures the young and harms the old:

    >>> found = lw.estimate(protocol, lw.privatize(protocol, data))
    >>> found.personalising_ci_lower > 0.3
    True
    >>> found.strata()["decision"].to_list()
    ['treat', 'control']
    """
    native, choice = as_protocol(protocol)._native, settings(None, {"estimator": estimator})
    given = listed(reports)
    names = ["reports"] if len(given) == 1 else [f"reports[{place}]" for place in range(len(given))]
    tables = [_frames.table(one, name, sheet) for one, name in zip(given, names, strict=True)]
    with Console("estimating") as console:
        found = Estimate(*native.estimate(console, tables, options(interval=interval, level=level), choice))
    return found.strata() if strata else found
