"""Data frames on their way to the native half, and back. Nothing here touches the disk."""

import numbers
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import polars as pl
import polars.selectors as cs

from . import _native

StrPath: TypeAlias = str | os.PathLike[str]
# A pandas, polars or Arrow frame. The first and the last need not be installed, so they cannot be named.
Frame: TypeAlias = Any

KINDS = {"Integer": pl.Int64, "Float": pl.Float64, "Text": pl.String}


@dataclass(frozen=True)
class Table:
    """A file, or a frame and its name in messages."""

    name: StrPath
    frame: pl.DataFrame | None = None
    sheet: str | None = None


def expanded(path: StrPath) -> Path:
    """A path with `~` as the home folder, which a shell would have seen to."""
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"a path is needed, not {path!r}")
    # Half of a surrogate pair is a ValueError here, and would be a TypeError in the native half.
    os.fsencode(path)
    return Path(os.path.expanduser(path))


def optional(path: StrPath | None) -> Path | None:
    return None if path is None else expanded(path)


def _is_pandas(value: object) -> bool:
    return "pandas" in sys.modules and isinstance(value, sys.modules["pandas"].DataFrame)


def is_frame(value: object) -> bool:
    has_stream = hasattr(value, "__arrow_c_stream__") and (hasattr(value, "columns") or hasattr(value, "schema"))
    return isinstance(value, pl.DataFrame | pl.LazyFrame) or _is_pandas(value) or has_stream


def _from_pandas_column(column: Any) -> pl.Series:
    """Converts a column without pyarrow, which polars' own conversion would need for text and categories."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    codes, distinct = column.factorize()
    if np.asarray(distinct).dtype.kind in "biuf":
        values = pl.Series(np.asarray(distinct))
    elif all(isinstance(value, numbers.Real) and not isinstance(value, bool) for value in distinct):
        values = pl.Series(list(distinct), strict=False)
    else:
        values = pl.Series([_text(value) for value in distinct])
    # A missing value has the code -1, which picks the null at the end.
    return values.extend_constant(None, 1).gather(codes)


def _text(value: object) -> str:
    """A value as it reads in a Parquet file."""
    return str(value).lower() if isinstance(value, bool | np.bool_) else str(value)


def _to_polars(frame: Frame, reads: Callable[[str], bool]) -> pl.DataFrame:
    """The columns that are read. The others keep their names, for messages, and lose their values."""
    if _is_pandas(frame):
        names = [name for name in frame.index.names if name is not None and name not in frame.columns]
        columns = [*frame.items(), *((name, frame.index.get_level_values(name)) for name in names)]
        every_name = [str(name) for name, _ in columns]
        read = pl.DataFrame(
            [_from_pandas_column(column).alias(str(name)) for name, column in columns if reads(str(name))]
        )
    else:
        lazy = frame if isinstance(frame, pl.LazyFrame) else pl.DataFrame(frame).lazy()
        every_name = lazy.collect_schema().names()
        read = lazy.select(pl.nth([place for place, name in enumerate(every_name) if reads(name)])).collect()
    unread = [
        pl.Series(name).extend_constant(None, read.height) for name in dict.fromkeys(every_name) if not reads(name)
    ]
    read = read.fill_nan(None).with_columns((cs.categorical() | cs.enum()).cast(pl.String))
    return pl.DataFrame([*read.get_columns(), *unread])


def table(
    data: StrPath | Frame, name: str, sheet: str | None = None, reads: Callable[[str], bool] = lambda _: True
) -> Table:
    """A file's path or a frame, ready to be read. A frame goes by `name` in messages."""
    if isinstance(data, str | os.PathLike):
        return Table(expanded(data), sheet=sheet)
    if not is_frame(data):
        raise ValueError(f"{name} must be a path, or a pandas, polars or Arrow frame, not {type(data).__name__}")
    try:
        return Table(name, _to_polars(data, reads))
    except pl.exceptions.PolarsError as cause:
        raise ValueError(f"{name}: {cause}") from cause


@cache
def summary_types() -> dict[str, type[pl.DataType]]:
    return {name: KINDS[kind] for name, kind in _native.summary_columns()}


def from_json(lines: bytes) -> pl.DataFrame:
    """A frame of one JSON object to a line."""
    if not lines:
        return pl.DataFrame()
    frame, known = pl.read_ndjson(lines, infer_schema_length=None), summary_types()
    # JSON cannot tell the type of a column of nulls, nor always that of whole numbers.
    unsure = [name for name, kind in frame.schema.items() if name in known and kind in (pl.Null, pl.Int64)]
    return frame.cast({name: known[name] for name in unsure})
