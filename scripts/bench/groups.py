"""Messages in groups: their speed against NumPy, and their error against plain randomised response."""

import numpy as np
import peer
import polars as pl
from harness import Bench, constant, experiment, table
from numpy.typing import NDArray


def simulate(d: int, groups: int, epsilon: float, m: int, theta: float, replicates: int) -> NDArray[np.float64]:
    """The plug-in's estimates of F from the same exact law, for a G that divides d."""
    rng, kappa = np.random.default_rng(1), np.expm1(epsilon) / (np.expm1(epsilon) + 2 * groups)
    shape = (replicates, d // groups, groups)
    counts = rng.multinomial(m, np.full(groups, 1 / groups), size=replicates)
    if theta == 0:
        plus = rng.binomial(counts[:, None, :], 0.5, size=shape)
    else:
        chances = np.append(np.full(d // groups, kappa * theta * groups / d), 1 - kappa * theta)
        forced = rng.multinomial(counts, chances)[..., :-1].transpose(0, 2, 1)
        plus = forced + rng.binomial(counts[:, None, :] - forced, 0.5)
    return np.asarray(np.abs(2 * plus - counts[:, None, :]).sum(axis=(1, 2)) / (kappa * m))


def randomised_response(contrasts: NDArray[np.float64], n: int, epsilon: float, replicates: int) -> float:
    """The RMSE of the plug-in, clipped, when everyone reports (stratum, arm, outcome) by randomised response."""
    d, rng = len(contrasts), np.random.default_rng(1)
    means = 0.5 + np.outer(contrasts, [-0.5, 0.5])
    cells = np.stack([1 - means, means], axis=-1) / (2 * d)
    truthful = np.expm1(epsilon) / (np.expm1(epsilon) + 4 * d)
    noise = (1 - truthful) / (4 * d)
    reports = rng.multinomial(n, (noise + truthful * cells).ravel(), size=replicates).reshape(replicates, d, 2, 2)
    successes = (reports[..., 1] / n - noise) / truthful
    errors = np.clip(2 * successes.max(axis=2).sum(axis=1), 0, 1) - means.max(axis=1).mean()
    return float(np.sqrt(np.mean(errors**2)))


def groups(bench: Bench) -> None:
    def speed(d: int, count: int, n: float, theta: float) -> list[object]:
        entry = f'{{ name = "plug-in", groups = {count}, baseline-share = 0.1 }}'
        replicates, theirs = bench.size(5e7 / d), bench.size(1e6 / d)
        text = experiment(d, n, replicates, entry, constant(theta)).replace("epsilon = 1", "epsilon = 4")
        ours = bench.sweep(text, "--shard=0/1").seconds * 1e9 / (d * replicates)
        other = peer.seconds(lambda: simulate(d, count, 4, int(0.9 * n), theta, theirs)) * 1e9 / (d * theirs)
        return [d, count, n, theta, ours, other, f"**{other / ours:.1f}×**"]

    cells = [(15, 15, 2e4), (240, 24, 1e7), (1000, 1000, 1e5), (5400, 27, 1e9), (270_000, 27, 1e12)]
    rows = (speed(*cell, theta) for cell in cells for theta in (0.0, 0.3))
    table("Groups at ε = 4, per column, on one thread", ["d", "G", "n", "θ", "ns", "NumPy", "ratio"], rows)

    def errors(d: int, theta: float) -> list[object]:
        n, budgets, replicates = 100_000, [1, 2, 4, 6, 8, 10], bench.size(1e4)
        text = experiment(d, n, replicates, '{ name = "minimax", groups = "best" }', constant(theta))
        bench.sweep('bounds = "any"\n' + text.replace("epsilon = 1", f"epsilon = {budgets}"), threads=2, tries=1)
        ours = pl.read_parquet(bench.folder / "results/a/summary.parquet").sort("epsilon")["mse"].sqrt()
        theirs = (randomised_response(np.full(d, theta), n, epsilon, replicates) for epsilon in budgets)
        return [d, theta, *(float(a / b) for a, b in zip(ours, theirs, strict=True))]

    heading = ["d", "θ", "ε = 1", "2", "4", "6", "8", "10"]
    rows = (errors(d, theta) for d in (4, 32, 256) for theta in (0.0, 0.3))
    table("The best groups' RMSE over that of plain randomised response, at n = 100,000", heading, rows)
