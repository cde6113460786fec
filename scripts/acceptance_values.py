"""Prints 60-digit values of the binomial sampler's acceptance ratio, for its unit test.

    python scripts/acceptance_values.py > crates/core/tests/data/acceptance.json

A row is [trials, chance, k, ln f(k), variance * (f(k)/q(k) - 1)], where f is the binomial mass and q
the mass of the rounded, skewed normal that crates/core/src/engine/rejection.rs proposes.
"""

import json
import math

from mpmath import mp, mpf


def row(trials: int, chance: float, z: float) -> list[float] | None:
    mean = mpf(trials * chance)  # Rounded to a double, as in the sampler.
    p = mean / trials
    variance, skew = mean * (1 - p), (1 - 2 * p) / 6
    k = math.floor(trials * chance + z * math.sqrt(variance))
    if not 0 <= k <= trials:
        return None

    def proposed_below(excess: mpf) -> mpf:
        shifted = excess + skew
        return mp.ncdf(2 * shifted / (mp.sqrt(variance) + mp.sqrt(variance + 4 * skew * shifted)))

    ln_choose = mp.loggamma(trials + 1) - mp.loggamma(k + 1) - mp.loggamma(trials - k + 1)
    ln_f = ln_choose + k * mp.log(p) + (trials - k) * mp.log1p(-p)
    q = proposed_below(k - mean + 0.5) - proposed_below(k - mean - 0.5)
    return [trials, chance, k, float(ln_f), float(variance * (mp.exp(ln_f) / q - 1))]


def main() -> None:
    mp.dps = 60
    rows = [
        row(trials, chance, z)
        for trials in (40, 1000, 10**6 + 1, 2**40, 10**15 + 7, 2**53)
        for chance in (0.5, 0.3, 1e-3, 1e-9, 2e-15)
        if trials * chance >= 16
        for z in (-6.0, -2.3, -0.9, 0.0, 1.4, 3.1, 7.0)
    ]
    print("[\n" + ",\n".join(json.dumps(values) for values in rows if values) + "\n]")


if __name__ == "__main__":
    main()
