"""Answers that need no simulation."""

import polars as pl

from . import _frames, _native
from ._answers import Answer
from ._console import Console
from ._frames import StrPath
from ._settings import options, settings
from ._trial import Protocol, as_protocol


def risk(
    *,
    n: float,
    epsilon: float,
    d: float | None = None,
    estimators: object = None,
    patterns: object = None,
    groups: int | str | None = None,
    level: float | None = None,
    target: str | None = None,
    bounds: str | None = None,
    treatment_probability: float | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Predicts each estimator's risk and interval on each pattern, beside the lower bounds.

    The frame has those of a summary's columns that need no replicates.

    Args:
        n: The participants.
        epsilon: Each one's privacy budget.
        d: The strata. A pattern that is a frame or a file can set it.
        estimators: Names, or dicts as in an experiment. The default is `minimax`.
        patterns: Kinds, dicts or frames. The default is `least-favourable`.
        groups: The groups of strata in a message: a number, "best" or "each". The default is 1.
        level: The coverage that intervals are to have. The default is 0.9.
        target: "welfare" (the default), "paired-tv" or "ate".
        bounds: "paper" (the default) for equal strata and means from 1/4 to 3/4, or "any".
        treatment_probability: The default is 0.5. Another needs `bounds="any"`.

    >>> table = lw.risk(n=1e7, d=256, epsilon=1, estimators=["minimax", "plug-in"])
    >>> table.sort("worst_mse")["estimator"].to_list()
    ['minimax', 'plug-in']
    """
    design = options(n=n, d=d, epsilon=epsilon, groups=groups)
    model = options(level=level, target=target, bounds=bounds, treatment_probability=treatment_probability)
    lists = settings(None, {"estimators": estimators, "patterns": patterns})
    with Console("fitting", threads) as console:
        frame = _frames.from_json(_native.risk(console, design + model, lists))
    return frame.select(name for name in _frames.summary_types() if name in frame.columns)


def plan(
    protocol: Protocol | StrPath | None = None,
    *,
    d: float | None = None,
    epsilon: float | None = None,
    rmse: float | None = None,
    length: float | None = None,
    personalising: float | None = None,
    power: float | None = None,
    interval: str | None = None,
    groups: int | str | None = None,
    level: float | None = None,
    target: str | None = None,
    bounds: str | None = None,
    treatment_probability: float | None = None,
    threads: int | None = None,
) -> Answer:
    """Finds the least `n` that guarantees a precision, for a protocol or for a design as in `risk`.

    Give one of `rmse`, `length` and `personalising`. `best_n` is the size with `best_groups` groups.

    Args:
        rmse: The root of the worst-case mean squared error.
        length: The length of the interval.
        personalising: The least worth of personalising that the trial is to tell from 0.
        power: The chance with which it is to do so. The default is 0.8.
        interval: "certified" (the default) or "bias-aware".

    >>> plan = lw.plan(d=16, epsilon=1, rmse=0.02)
    >>> lw.risk(n=plan.n, d=16, epsilon=1)["worst_mse"].item() <= 0.02**2
    True
    """
    design = options(d=d, epsilon=epsilon, groups=groups, interval=interval)
    model = options(level=level, target=target, bounds=bounds, treatment_probability=treatment_probability)
    precision = options(rmse=rmse, length=length, personalising=personalising, power=power)
    native = None if protocol is None else as_protocol(protocol)._native
    with Console("planning", threads) as console:
        return Answer(_native.plan(console, design + model + precision, native))


def bounds(
    *,
    log_factor: float,
    d_power: float,
    scale: float | None = None,
    log_power: float | None = None,
    epsilon: float | None = None,
) -> Answer:
    """Bounds the minimax risk and the honest length where t = scale · d^d_power · L^log_power.

    Args:
        log_factor: L = ln(e·d), from 2 to 1e6.
        scale: The default is 1.
        log_power: The default is 0.
        epsilon: The privacy budget. The default is 1, which is also the most.

    >>> found = lw.bounds(log_factor=1e6, scale=16, d_power=2, log_power=1)
    >>> found.lower_over_rho < found.upper_over_rho
    True
    """
    path = options(log_factor=log_factor, scale=scale, d_power=d_power, log_power=log_power, epsilon=epsilon)
    with Console("bounding", threads=1) as console:
        return Answer(_native.bounds(console, path))
