from collections.abc import Sequence
from pathlib import Path
from typing import Self, TypeAlias, final

from ._console import Console
from ._frames import StrPath, Table
from ._settings import Settings

# A command's text, and what it prints with --json.
_Reply: TypeAlias = tuple[str, bytes]

__all__ = [
    "VERSION",
    "Figure",
    "Protocol",
    "Statement",
    "Stream",
    "bounds",
    "check",
    "draws",
    "dry_run",
    "figure",
    "figures",
    "main",
    "overview",
    "plan",
    "rates",
    "replay",
    "report",
    "risk",
    "status",
    "summary_columns",
    "sweep",
    "table",
]

VERSION: str

def main() -> int: ...
def summary_columns() -> list[tuple[str, str]]: ...
def risk(console: Console, options: list[str], lists: Settings) -> bytes: ...
def plan(console: Console, options: list[str], protocol: Protocol | None) -> _Reply: ...
def bounds(console: Console, options: list[str]) -> _Reply: ...
def sweep(
    console: Console, experiment: Settings, out: StrPath | None, shard: str | None
) -> tuple[Path, str, list[int]]: ...
def dry_run(console: Console, experiment: Settings, out: StrPath | None, shard: str | None) -> _Reply: ...
def overview(console: Console, folder: Path) -> str: ...
def status(console: Console, folder: Path, options: list[str]) -> _Reply: ...
def draws(console: Console, experiment: Settings, out: StrPath) -> None: ...
def replay(console: Console, experiment: Settings, options: list[str]) -> bytes: ...
def check(console: Console, folders: Sequence[Path], strict: bool) -> tuple[_Reply, bool]: ...
def rates(console: Console, folders: Sequence[Path], rivals: list[str]) -> bytes: ...
def table(
    console: Console,
    folders: Sequence[Path],
    format: str,
    conditions: Sequence[str],
    columns: Sequence[str],
    pivot: str | None,
    versus: str | None,
    worst: bool,
) -> str: ...
def figure(
    console: Console, folders: Sequence[Path], name: str, conditions: list[str], style: Settings | None
) -> Figure: ...
def figures(
    console: Console,
    folders: Sequence[Path],
    out: StrPath | None,
    formats: list[str],
    only: list[str],
    conditions: list[str],
    style: Settings | None,
) -> tuple[list[Figure], list[Path], list[str]]: ...
def report(console: Console, folders: Sequence[Path], out: StrPath | None) -> Path: ...

@final
class Figure:
    @property
    def name(self) -> str: ...
    @property
    def caption(self) -> str: ...
    def encode(self, console: Console, format: str) -> bytes: ...
    def save(self, console: Console, path: StrPath) -> None: ...

@final
class Protocol:
    def __new__(cls, console: Console, settings: Settings) -> Self: ...
    @property
    def toml(self) -> str: ...
    def reads(self, column: str) -> bool: ...
    def describe(self, console: Console) -> _Reply: ...
    def tabulate(self, console: Console, data: Table) -> bytes: ...
    def privatize(self, console: Console, data: Table, out: StrPath | None, allow_unbalanced: bool) -> Stream: ...
    def estimate(
        self, console: Console, reports: list[Table], options: list[str], settings: Settings
    ) -> tuple[_Reply, Statement]: ...

@final
class Statement:
    def strata(self, console: Console) -> bytes: ...

@final
class Stream:
    def __arrow_c_stream__(self, requested_schema: object | None = None) -> object: ...
