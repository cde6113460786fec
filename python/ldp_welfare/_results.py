"""Result folders: their tables, verdicts and figures. Several folders that are given together are pooled."""

import html
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Self, TypeAlias, overload

import polars as pl

from . import _frames, _native
from ._answers import Answer, Figure, Figures, Review
from ._console import Console
from ._frames import StrPath
from ._settings import Settings, Style, Where, conditions, listed, options, style_settings


class Results:
    """A finished sweep. `sweep` returns one, and `Results(folder)` opens one that is on disk.

    Its methods are the functions of the same names. They refuse to run once another sweep has changed the folder.

    >>> lw.Results(results.folder).summary.equals(results.summary)
    True
    """

    folder: Path
    fitted = 0
    """The estimators that this call of `sweep` fitted."""
    drawn = 0
    """The replicates that it drew."""
    reused = 0
    """The replicates that it found in the folder."""

    def __init__(self, folder: StrPath) -> None:
        self.folder = _frames.expanded(folder).absolute()
        self._experiment = Settings(self.folder / "experiment.toml")
        self._heading = str(folder)
        with Console("reading") as console:
            self._overview = _native.overview(console, self.folder)
        self._summary = (self.folder / "summary.parquet").read_bytes()

    @classmethod
    def _of_sweep(cls, folder: Path, experiment: Settings, note: str, work: list[int]) -> Self:
        results = cls(folder)
        results._experiment, results._heading = experiment, note
        results.fitted, results.drawn, results.reused = work
        return results

    def _unchanged_folder(self) -> Path:
        summary = self.folder / "summary.parquet"
        if summary.exists() and summary.read_bytes() != self._summary:
            raise ValueError(f"{self.folder}: it now holds other results; `Results(folder)` opens those")
        return self.folder

    @cached_property
    def summary(self) -> pl.DataFrame:
        """A row for each estimator in each cell."""
        return pl.read_parquet(self._summary)

    def scan_replicates(self) -> pl.LazyFrame:
        """The replicates, for a query that need not hold them all."""
        parts = sorted((self._unchanged_folder() / "replicates").glob("part-*.parquet"))
        state = status(self.folder)
        if not parts or not state.is_published or state.notices:
            raise ValueError(f"{self.folder}: its replicates are missing or damaged; run the sweep again")
        return pl.scan_parquet(parts, glob=False, hive_partitioning=False)

    def replicates(self) -> pl.DataFrame:
        """A row for each replicate.

        >>> results.replicates().height == results.summary["replicates"].sum()
        True
        """
        return self.scan_replicates().collect()

    def check(self, *, strict: bool = False) -> Review:
        """Judges the results: see `check`."""
        return check(self, strict=strict)

    def figure(self, name: str, *, where: Where = None, style: Style = None) -> Figure:
        """Draws one figure: see `figure`."""
        return figure(self, name, where=where, style=style)

    def figures(
        self,
        *,
        out: StrPath | None = None,
        format: str | Iterable[str] = "svg",
        only: str | Iterable[str] | None = None,
        where: Where = None,
        style: Style = None,
    ) -> Figures:
        """Writes the figures: see `figures`."""
        return figures(self, out=out, format=format, only=only, where=where, style=style)

    def report(self, *, out: StrPath | None = None) -> Path:
        """Writes the report: see `report`."""
        return report(self, out=out)

    def __repr__(self) -> str:
        return f"{self._heading}\n{self._overview}"

    def _repr_html_(self) -> str:
        return f'<pre style="white-space:pre;overflow-x:auto">{html.escape(repr(self))}</pre>'


Folders: TypeAlias = Results | StrPath | Iterable[Results | StrPath]


def _folder(results: object) -> Path:
    if isinstance(results, Results):
        return results._unchanged_folder()
    if isinstance(results, str | os.PathLike):
        return _frames.expanded(results)
    raise ValueError(f"results are a folder's path or what `sweep` returns, not a {type(results).__name__}")


def _folders(results: Folders) -> list[Path]:
    folders = [_folder(one) for one in listed(results)]
    if not folders:
        raise ValueError("a result folder is needed")
    return folders


def _words(words: str | Iterable[str]) -> list[str]:
    """A list of keywords, which may be written with commas as for the command."""
    return [word for item in listed(words) for word in str(item).split(",")]


def status(results: Results | StrPath, *, shards: int | None = None) -> Answer:
    """How far a folder's sweep has come. `rows` and `replicates` are each what is done and what is asked for.

    Args:
        shards: The number of shards. The default is that of the last shard to run.

    >>> lw.status(results).is_published
    True
    """
    folder = results.folder if isinstance(results, Results) else _folder(results)
    with Console("reading") as console:
        return Answer(_native.status(console, folder, options(shards=shards)))


def check(results: Folders, *, strict: bool = False) -> Review:
    """Judges coverage, agreement with the predictions, the rate and the bounds.

    Args:
        strict: Fail on undecided and vacuous rows too, and on a folder with nothing simulated.

    >>> review = lw.check(results)
    >>> review.passed, review.findings.filter(check="coverage")["verdict"].unique().to_list()
    (True, ['pass'])
    """
    with Console("checking") as console:
        reply, passed = _native.check(console, _folders(results), strict)
    return Review(passed, reply)


def rates(results: Folders, *, rival: str | Iterable[str] = ()) -> pl.DataFrame:
    """Weighs the paper's rate against rivals, with a row for each regime and rate.

    Args:
        rival: More rates to judge, such as "d=2,t=-1,L=-2" or "rho,L=0.5".

    >>> lw.rates(results, rival="rho,L=0.25").filter(regime="dense", rate="rho")["verdict"].item()
    'stands'
    """
    with Console("weighing") as console:
        return _frames.from_json(_native.rates(console, _folders(results), [str(rate) for rate in listed(rival)]))


@overload
def table(
    results: Folders,
    *,
    format: None = None,
    where: Where = None,
    columns: str | Iterable[str] | None = None,
    pivot: str | None = None,
    versus: str | None = None,
    worst: bool = False,
) -> pl.DataFrame: ...
@overload
def table(
    results: Folders,
    *,
    format: str,
    where: Where = None,
    columns: str | Iterable[str] | None = None,
    pivot: str | None = None,
    versus: str | None = None,
    worst: bool = False,
) -> str: ...
def table(
    results: Folders,
    *,
    format: str | None = None,
    where: Where = None,
    columns: str | Iterable[str] | None = None,
    pivot: str | None = None,
    versus: str | None = None,
    worst: bool = False,
) -> pl.DataFrame | str:
    """The summary for a manuscript, with each figure rounded to what its standard error supports.

    Args:
        format: "markdown", "latex" or "csv" gives text. The default is a frame.
        where: Keeps the rows that have one of the values in every column named, as in `{"d": [16, 256]}`.
            The command's `"d=16,256"` does too, or a list of such texts.
        columns: The summary's columns to show, in order. Measured ones bring their standard errors.
        pivot: Makes one column for each value of this one.
        versus: Adds each row's MSE over that of the estimator with this label.
        worst: Keeps only each design's pattern with the largest MSE for each estimator, and adds `least_coverage`.

    >>> lw.table(results, worst=True)["d"].to_list()
    [16, 256]
    >>> lw.table(results, where={"d": 16}, columns=["pattern", "t", "mse"]).columns
    ['pattern', 't', 'mse', 'mse_mcse']
    >>> lw.table(results, columns=["pattern", "coverage"], pivot="d").columns
    ['pattern', 'coverage_16', 'coverage_mcse_16', 'coverage_256', 'coverage_mcse_256']
    >>> lw.table(results, format="latex").splitlines()[-1]
    '\\\\end{tabular}'
    """
    names = _words(() if columns is None else columns)
    with Console("reading") as console:
        text = _native.table(
            console, _folders(results), format or "json", conditions(where), names, pivot, versus, worst
        )
    return text if format else _frames.from_json(text.encode())


def figure(results: Folders, name: str, *, where: Where = None, style: Style = None) -> Figure:
    """Draws one figure, and writes no file. An unknown name is an error that lists the others.

    Args:
        where: Chooses rows, as in `table`.
        style: A style file's path, or a dict of its keys.

    >>> lw.figure(results, "risk-vs-rate").save("rate.png").name
    'rate.png'
    >>> style = {"width": 89, "font_size": 8, "estimator": [{"label": "minimax", "name": "Ours", "marker": "star"}]}
    >>> "Ours" in lw.figure(results, "coverage", where={"d": 16}, style=style).data["series"].str.join().item()
    True
    """
    with Console("drawing") as console:
        return Figure(_native.figure(console, _folders(results), name, conditions(where), style_settings(style)))


def figures(
    results: Folders,
    *,
    out: StrPath | None = None,
    format: str | Iterable[str] = "svg",
    only: str | Iterable[str] | None = None,
    where: Where = None,
    style: Style = None,
) -> Figures:
    """Writes every figure that the results support.

    Args:
        out: Their folder. The default is `figures/` in the first result folder.
        format: Any of "svg", "pdf", "png" and "csv", which holds the plotted numbers.
        only: The names of the figures to draw. One that the results do not support is an error.
        where: Chooses rows, as in `table`.
        style: A style file's path, or a dict of its keys.

    >>> written = lw.figures(results, out="figures", format=["svg", "pdf"])
    >>> Path("figures/coverage.pdf") in written.files
    True
    >>> style = {"figure": [{"name": "coverage", "panel": 1, "y": [0.8, 1]}]}
    >>> list(lw.figures(results, out="paper", only="coverage", style=style))
    ['coverage']
    """
    names = [] if only is None else _words(only)
    if only is not None and not names:
        raise ValueError("`only` names no figure")
    with Console("drawing") as console:
        drawn, files, notes = _native.figures(
            console,
            _folders(results),
            _frames.optional(out),
            _words(format),
            names,
            conditions(where),
            style_settings(style),
        )
    return Figures(files, notes, {one.name: Figure(one) for one in drawn})


def report(results: Folders, *, out: StrPath | None = None) -> Path:
    """Writes one HTML page of claims, verdicts, figures and the summary, and returns its path.

    Args:
        out: The page. The default is `report.html` in the first result folder.

    >>> lw.report(results).name
    'report.html'
    """
    with Console("drawing") as console:
        return _native.report(console, _folders(results), _frames.optional(out))
