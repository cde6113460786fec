"""Keyword arguments as the TOML and the options that the native half reads. They are checked there."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import tomli_w

from . import _frames
from ._external import External
from ._frames import StrPath, Table
from ._scalars import is_missing, items, plain

Where: TypeAlias = Mapping[str, object] | str | Iterable[str] | None
"""Conditions on rows: each column's wanted value or values, or the command's `COLUMN=VALUE,...`."""
Style: TypeAlias = StrPath | Mapping[str, object] | None
"""How figures look: a style file's path, or its keys."""


def options(**arguments: object) -> list[str]:
    """The command's options for those arguments that are given."""
    given = {name: plain(value) for name, value in arguments.items() if value is not None}
    for name, value in given.items():
        if isinstance(value, Iterable) and not isinstance(value, str):
            raise ValueError(f"`{name}` takes one value here; `sweep` takes several, and `replicates=0` only predicts")
    return [f"--{name.replace('_', '-')}={_typed(value)}" for name, value in given.items()]


def listed(value: Any) -> list[Any]:
    """The items of a list, or of anything like one. A text, a table or a frame is a list of itself."""
    value = plain(value)
    is_single = isinstance(value, str | bytes | Mapping) or _frames.is_frame(value) or not isinstance(value, Iterable)
    return [value] if is_single else items(value)


def _typed(value: object) -> str:
    """A value as it would be typed. With the 0 of "4.0", it would be no count, and a digit more would be matched."""
    return str(int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**64 else value)


def _csv_field(value: object) -> str:
    return '""' if is_missing(value) else '"' + _typed(value).replace('"', '""') + '"'


def conditions(where: Where) -> list[str]:
    """The values of the command's `--where`. In a mapping, a text is one value whatever it holds, and None is null."""
    if where is None:
        return []
    if not isinstance(where, Mapping):
        texts = listed(where)
        if not all(isinstance(text, str) for text in texts):
            raise ValueError('`where` is a mapping such as {"d": [16, 256]}, or texts such as "d=16,256"')
        return texts
    wanted = {column: listed(values) for column, values in where.items()}
    for column, values in wanted.items():
        if not values:
            raise ValueError(f"`where` has no value for `{column}`")
    return [f"{column}={','.join(map(_csv_field, values))}" for column, values in wanted.items()]


@dataclass
class Settings:
    """A TOML file, or else TOML text with the frames and the functions that it names."""

    file: StrPath | None = None
    text: str = ""
    tables: list[Table] = field(default_factory=list)
    functions: dict[str, External] = field(default_factory=dict)

    @property
    def labels(self) -> list[str]:
        return list(self.functions)

    def _table(self, keys: Mapping[Any, object]) -> dict[str, Any]:
        named = {str(key).replace("_", "-"): value for key, value in keys.items() if value is not None}
        if len(named) < sum(value is not None for value in keys.values()):
            raise ValueError("a key is given twice, with an underscore and with a hyphen")
        return {key: self._value(key, value) for key, value in named.items()}

    def _frame(self, key: str, frame: _frames.Frame) -> object:
        if key not in ("path", "patterns"):
            raise ValueError(f"`{key}` cannot be a frame; a frame is a pattern, or stands for a `path`")
        name = f"frame {len(self.tables) + 1}"
        self.tables.append(_frames.table(frame, name))
        return name if key == "path" else {"kind": "file", "path": name}

    def _function(self, entry: External) -> object:
        if self.functions.setdefault(entry.label, entry).function is not entry.function:
            raise ValueError(f"two functions have the label `{entry.label}`; give one another `label`")
        return self._table({"name": "external", "label": entry.label, **entry.keys})

    def _value(self, key: str, value: object) -> object:
        value = plain(value)
        if isinstance(value, os.PathLike) or (key == "path" and isinstance(value, str)):
            return os.path.expanduser(value)
        if isinstance(value, str | int | float):
            return value
        if type(value).__name__ == "Interval":
            return str(value)
        if isinstance(value, External):
            return self._function(value)
        if isinstance(value, Mapping):
            return self._table(value)
        if _frames.is_frame(value):
            return self._frame(key, value)
        if isinstance(value, set | frozenset):
            raise ValueError(f"`{key}` is a set, which has no order; give a list")
        if isinstance(value, Iterable) and not isinstance(value, bytes):
            return ["" if is_missing(item) else self._value(key, item) for item in items(value)]
        advice = "; make a function an estimator with `external`" if callable(value) else ""
        raise ValueError(f"`{key}` cannot be a {type(value).__name__}{advice}")


def settings(file: StrPath | None, keys: Mapping[str, object]) -> Settings:
    """The settings in a file, or else in some keyword arguments."""
    if file is None:
        made = Settings()
        made.text = tomli_w.dumps(made._table(keys))
        # Half of a surrogate pair is a ValueError here, and would be a TypeError in the native half.
        made.text.encode()
        return made
    if not isinstance(file, str | os.PathLike):
        raise ValueError(f"the first argument is a TOML file's path, not a {type(file).__name__}; give keys by name")
    if keys:
        raise ValueError(f"give a TOML file or keys, and not both: put {', '.join(keys)} in {file}")
    return Settings(_frames.expanded(file))


def style_settings(style: Style) -> Settings | None:
    """The settings of a style, if there is one."""
    if style is None:
        return None
    if isinstance(style, Mapping):
        return settings(
            None,
            {
                key: _frames.expanded(value) if key == "font" and isinstance(value, str) else value
                for key, value in style.items()
            },
        )
    if not isinstance(style, str | os.PathLike):
        raise ValueError(f"`style` is a TOML file's path or a dict of its keys, not a {type(style).__name__}")
    return settings(style, {})
