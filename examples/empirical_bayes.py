"""An empirical Bayes estimator, as a program for `welfare sweep`; docs/estimators.md has the protocol.

In units of its noise, a column's mean is its contrast plus a standard normal. We fit the law of the contrasts' sizes
by nonparametric maximum likelihood (Kiefer and Wolfowitz, 1956), and average the posterior sizes. There is no interval.
"""

import json
import os
import sys
from typing import Any

# The sweep starts a copy for each of its threads. NumPy reads these when it is imported.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# Columns are counted in bins, so that EM costs the same at every d. Those past the last bin are counted in it.
BIN_WIDTH = 0.125
BINS = (np.arange(80) + 0.5) * BIN_WIDTH
# The sizes that the fitted law may take.
SIZES = np.arange(0, 11, 0.25)
# EM is slow to move mass to 0. A fixed number of steps keeps each answer apart from the rest of its batch.
STEPS = 1000
# The density of |size + noise|, up to a factor, with a row for each size and a column for each bin.
DENSITY = np.exp(-((BINS - SIZES[:, None]) ** 2) / 2) + np.exp(-((BINS + SIZES[:, None]) ** 2) / 2)
# Added to every weight, because arithmetic on numbers that have almost underflowed is slow.
LEAST_WEIGHT = 1e-100


def mean_size(observed: Array) -> Array:
    """The mean posterior size in each row of absolute column means, all in units of the noise."""
    bins = np.minimum(observed / BIN_WIDTH, len(BINS) - 1).astype(int)
    shares = np.array([np.bincount(row, minlength=len(BINS)) for row in bins]) / observed.shape[1]
    weights = np.full((len(observed), len(SIZES)), 1 / len(SIZES))
    for _ in range(STEPS):
        weights = weights * ((shares / (weights @ DENSITY)) @ DENSITY.T) + LEAST_WEIGHT
    posterior_size = ((weights * SIZES) @ DENSITY) / (weights @ DENSITY)
    # Each column moves as far as the middle of its bin does, so one past the last bin keeps its excess.
    return np.asarray(observed.mean(axis=1) + (shares * (posterior_size - BINS)).sum(axis=1))


def estimate(batch: dict[str, Any], sums: Array) -> Array:
    """The raw estimate for each row of sums: the baseline plus half the mean absolute contrast."""
    if batch["target"] != "welfare":
        sys.exit('this estimator needs target = "welfare"')
    d, delta = batch["d"], batch["delta"]
    baseline = 0.5 + sums[:, 0] / (2 * delta * max(batch["baseline_block"], 1))
    root_of_people = np.sqrt(max(batch["evaluation_block"], 1))
    noise = d / (delta * root_of_people)
    return np.asarray(baseline + noise * mean_size(np.abs(sums[:, 1 : d + 1]) / root_of_people) / 2)


def main() -> None:
    while line := sys.stdin.buffer.readline():
        batch = json.loads(line)
        replicates, width = batch["replicates"], batch["width"]
        sums = np.frombuffer(sys.stdin.buffer.read(8 * replicates * width), "<f8").reshape(replicates, width)
        answers = np.full((replicates, 3), np.nan, "<f8")
        answers[:, 0] = estimate(batch, sums)
        sys.stdout.buffer.write(answers.tobytes())
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
