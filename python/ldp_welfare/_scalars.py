"""The scalars of NumPy, pandas, polars and Arrow, as Python's own."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np


def _is_float32(value: object) -> bool:
    """Whether a series, an array or a scalar holds `float32`, which Arrow calls `float`."""
    return str(getattr(value, "dtype", "")).lower() == "float32" or str(getattr(value, "type", "")) == "float"


def _as_it_prints(number: np.floating[Any]) -> float:
    """So that a `float32` cut and a `float32` value in a frame are the same number."""
    printed, exact = float(str(number)), float(number)
    if exact.is_integer() and printed != exact:
        raise ValueError(
            f"a {number.dtype} is too coarse to tell {int(printed)} from {int(exact)}; give an int or a float64"
        )
    return printed


def plain(value: Any) -> Any:
    """A library's scalar as Python's. Anything else is left as it is."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = math.nan if np.ma.is_masked(value) else value[()]
    if hasattr(value, "as_py"):
        value = np.float32(value.as_py()) if _is_float32(value) else value.as_py()
    if isinstance(value, np.floating):
        return _as_it_prints(value)
    return value.item() if isinstance(value, np.generic) else value


def items(values: Iterable[Any]) -> list[Any]:
    """The plain items of a list, an array or a series."""
    if _is_float32(values) and not isinstance(values, np.ndarray):
        # A series would widen its items as it gave them.
        values = np.asarray(values, np.float32)
    return [plain(value) for value in values]


def is_missing(item: object) -> bool:
    """Whether a plain item stands for the empty value, as a frame's null or NaN does."""
    return item is None or type(item).__name__ == "NAType" or (isinstance(item, float) and math.isnan(item))
