"""The welfare of the best treatment rule under local privacy: simulation studies, and real trials.

Functions are named after the `welfare` commands, and their arguments after the keys and options, with underscores.
Bad input raises `ValueError`, and a failed read or write `OSError`.

>>> import ldp_welfare as lw
>>> results = lw.sweep(grid={"d": [16, 256], "epsilon": 1, "n": 1e7}, replicates=500, out="results/first")
>>> results.summary["d"].to_list()
[16, 16, 256, 256]
>>> results.check().passed
True
"""

from importlib import import_module

# A name is imported when it is first used, so that the `welfare` command does not wait for polars and NumPy.
_HOMES = {
    "_answers": ["Answer", "Figure", "Figures", "Review"],
    "_external": ["Batch", "External", "external"],
    "_predict": ["bounds", "plan", "risk"],
    "_results": ["Results", "check", "figure", "figures", "rates", "report", "status", "table"],
    "_study": ["draws", "replay", "sweep"],
    "_trial": ["Estimate", "Protocol", "estimate", "privatize", "protocol", "tabulate"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("._native", __name__).VERSION
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f".{home}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
