"""What a statistician would write instead: the same exact simulation in NumPy and in Numba, on one thread."""

import time
from collections.abc import Callable
from pathlib import Path

import numba
import numpy as np
import polars as pl
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Peer = Callable[[np.random.Generator, int, Floats, int], Floats]

KNOTS = np.linspace(0.0, 16.0, 65)
CORRECTION = -0.8 * np.exp(-KNOTS) * np.cos(3 * KNOTS)  # any table costs the same


def with_numpy(rng: np.random.Generator, m: int, u: Floats, replicates: int) -> Floats:
    shares = np.append(u, 1 - u.sum())
    batch = max(1, min(replicates, 65536 // len(u)))
    out = []
    for done in range(0, replicates, batch):
        rows = min(batch, replicates - done)
        if u.any():
            forced = rng.multinomial(m, shares, size=rows)[:, :-1]
            count = forced + rng.binomial(m - forced, 0.5)
        else:
            count = rng.binomial(m, 0.5, size=(rows, len(u)))
        x = np.abs(2 * count - m) / np.sqrt(m)
        at = np.minimum(x * 4, 63.999)
        left = at.astype(np.intp)
        out.append((x + CORRECTION[left] + (at - left) * np.diff(CORRECTION)[left]).mean(axis=1))
    return np.concatenate(out)


@numba.njit
def with_numba(rng: np.random.Generator, m: int, u: Floats, replicates: int) -> Floats:
    out = np.empty(replicates)
    scale = 1 / np.sqrt(m)
    for r in range(replicates):
        people, mass, total = m, 1.0, 0.0
        for share in u:
            forced = rng.binomial(people, share / mass) if share > 0 else 0
            people -= forced
            mass -= share
            x = abs(2 * (forced + rng.binomial(m - forced, 0.5)) - m) * scale
            at = min(x * 4, 63.999)
            left = int(at)
            total += x + CORRECTION[left] + (at - left) * (CORRECTION[left + 1] - CORRECTION[left])
        out[r] = total / len(u)
    return out


def seconds(work: Callable[[], object]) -> float:
    """The better of two runs."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def shares(d: int, theta: float) -> Floats:
    """The chance that a person's sign is forced in each column, at epsilon = 1."""
    return np.full(d, abs(theta) * np.tanh(0.5) / d)


def nanoseconds(d: int, n: int, theta: float, columns: float) -> float:
    """For one column, by the faster of the two, with compilation left out."""
    rng, u, replicates = np.random.default_rng(1), shares(d, theta), max(1, int(columns / d))

    def time_of(peer: Peer) -> float:
        peer(rng, n, u[:2], 1)
        return seconds(lambda: peer(rng, n, u, replicates))

    return min(time_of(with_numpy), time_of(with_numba)) * 1e9 / (d * replicates)


def write_replicates(d: int, n: int, theta: float, replicates: int, path: Path) -> None:
    """The whole job for one cell: draws, and a Parquet file with the columns of `replicates/`."""
    rng, truth = np.random.default_rng(1), 0.5 + theta / 2
    baseline = rng.binomial(n // 3, 0.5, size=replicates) * (3 / n)
    raw = baseline + with_numpy(rng, n, shares(d, theta), replicates) * (d / np.sqrt(n))
    constants = {"cell": "c0", "n": n, "d": d, "epsilon": 1.0, "t": float(n), "rho": 0.1, "regime": "dense"}
    constants |= {"pattern": "constant", "estimator": "minimax", "interval": "certified", "truth": truth}
    estimate, lower, upper = ((pl.col("raw_estimate") + shift).clip(0.25, 0.75) for shift in (0.0, -0.01, 0.01))
    pl.DataFrame({"raw_estimate": raw}).with_columns(
        *(pl.lit(value).alias(name) for name, value in constants.items()),
        replicate=pl.int_range(replicates),
        estimate=estimate,
        squared_error=(estimate - truth) ** 2,
        ci_lower=lower,
        ci_upper=upper,
        covered=(lower <= truth) & (truth <= upper),
        length=upper - lower,
    ).write_parquet(path, compression="uncompressed", statistics=False)
