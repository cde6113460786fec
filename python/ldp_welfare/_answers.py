"""What functions return, other than frames. Each shows itself at a prompt and in a notebook."""

import base64
import html
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from . import _frames, _native
from ._console import Console
from ._frames import StrPath

# The most lines that an answer shows unasked. `print` shows them all.
SHOWN_LINES = 60


class Answer(Mapping[str, Any]):
    """A command's one JSON object, whose keys are also attributes. It shows as the command's text.

    >>> plan = lw.plan(d=16, epsilon=1, length=0.1)
    >>> plan.n == plan["n"]
    True
    >>> pl.DataFrame([dict(plan)]).height
    1
    """

    def __init__(self, reply: tuple[str, bytes]) -> None:
        self._reply = reply

    def _read(self) -> tuple[str, bytes]:
        return self._reply

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return dict(json.loads(self._read()[1]))

    def __getitem__(self, key: str) -> Any:
        return self._fields[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._fields:
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")
        return self._fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._fields]

    def __str__(self) -> str:
        return self._read()[0].rstrip() or "\n".join(f"{key}: {value}" for key, value in self.items())

    def __repr__(self) -> str:
        lines = str(self).split("\n", SHOWN_LINES)
        return "\n".join(lines[:SHOWN_LINES] + ["… `print` shows the rest"] * (len(lines) > SHOWN_LINES))


@dataclass(frozen=True, repr=False)
class Review:
    """The verdicts of `check`. It is true if the results pass, and shows as the command's text."""

    passed: bool
    """Whether nothing counts against the results."""
    _reply: tuple[str, bytes]

    @cached_property
    def findings(self) -> pl.DataFrame:
        """A row for each verdict, with the figures behind it."""
        return _frames.from_json(self._reply[1])

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self._reply[0]


class Figure:
    """One figure, with its `name` and `caption`. A notebook shows it."""

    def __init__(self, drawn: _native.Figure) -> None:
        self._drawn = drawn
        self.name = drawn.name
        self.caption = drawn.caption

    @cached_property
    def data(self) -> pl.DataFrame:
        """The plotted numbers, as in its CSV file: a row for each point of each part of each panel.

        >>> results.figure("coverage").data.filter(kind="points").columns[-4:]
        ['x', 'y', 'low', 'high']
        """
        frame = pl.read_csv(self.encode("csv"), infer_schema=False)
        frame = frame.with_columns(
            pl.col("panel", "part").cast(pl.Int64), pl.col("x", "y", "low", "high").cast(pl.Float64)
        )
        # A frame needs none of the apostrophes that keep a spreadsheet from running a text.
        return frame.with_columns(pl.col(pl.String).str.replace(r"^'(\s*[=+@-])", "${1}"))

    def encode(self, format: str) -> bytes:
        """The bytes of its file, as `svg`, `pdf`, `png` or `csv`."""
        with Console("drawing", threads=1) as console:
            return self._drawn.encode(console, format)

    def save(self, path: StrPath) -> Path:
        """Writes it in the format that the path's ending names, and returns the path. It replaces only a figure.

        >>> results.figure("coverage").save("coverage.pdf").read_bytes()[:5]
        b'%PDF-'
        """
        path = _frames.expanded(path)
        with Console("drawing", threads=1) as console:
            self._drawn.save(console, path)
        return path

    def _repr_svg_(self) -> str:
        return self.encode("svg").decode()

    def _repr_html_(self) -> str:
        # As an image, the figure cannot share the names of its parts with another on the page.
        source = f"data:image/svg+xml;base64,{base64.b64encode(self.encode('svg')).decode()}"
        image = f'<img src="{source}" alt="{html.escape(self.name)}" style="max-width:100%;background:white">'
        return f"<figure>{image}<figcaption>{html.escape(self.caption)}</figcaption></figure>"

    def __repr__(self) -> str:
        return f"{self.name}: {self.caption}"


@dataclass(frozen=True, repr=False)
class Figures(Mapping[str, Figure]):
    """The figures that `figures` has written, by name. A notebook shows them all."""

    files: list[Path]
    notes: list[str]
    """What each figure that is missing would need, and which earlier files were removed."""
    _figures: dict[str, Figure] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Figure:
        return self._figures[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def _repr_html_(self) -> str:
        return "".join(figure._repr_html_() for figure in self.values()) + f"<pre>{html.escape(repr(self))}</pre>"

    def __repr__(self) -> str:
        return "\n".join([*map(str, self.files), *self.notes])
