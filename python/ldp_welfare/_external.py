"""A user's function as an estimator."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[np.float64]


@dataclass(frozen=True)
class Batch:
    """Some simulated trials, as a user's estimator sees them. It holds neither the pattern nor the truth.

    A stratum's contrast is estimated by `d * evaluation / (kappa * evaluation_block)`, and the mean outcome under a
    fair coin by `0.5 + baseline / (2 * delta * baseline_block)`.
    """

    baseline: Array
    """The sum of the baseline block's signs, for each replicate."""
    evaluation: Array
    """The sums of the evaluation block's signs, as replicates × d."""
    pilot: Array
    """The same for the pilot block. Without one it has no columns."""
    counts: Array
    """The people who named each group, as replicates × groups. With one group it has no columns."""
    replicates: int
    width: int
    """The numbers that one replicate has in those four arrays."""
    n: int
    d: int
    epsilon: float
    delta: float
    """tanh(epsilon / 2), the factor by which privacy shrinks a sign's mean."""
    kappa: float
    """What takes the place of `delta` for the contrasts. With one group the two are equal."""
    level: float
    target: str
    bounds: str
    baseline_block: int
    pilot_block: int
    evaluation_block: int
    groups: int
    seed: int
    """A function that draws random numbers must seed them with this, at each batch."""


Function: TypeAlias = Callable[[Batch], ArrayLike | tuple[ArrayLike, ArrayLike, ArrayLike]]


def _unmasked(column: Any) -> NDArray[Any]:
    """An array with NaN where it was masked. `asarray` alone would uncover what lies under the mask."""
    array = np.asarray(column)
    if isinstance(column, np.ma.MaskedArray) and array.dtype.kind in "fiu":
        return np.where(np.ma.getmaskarray(column), np.nan, array)
    return array


def _columns(returned: object, replicates: int) -> list[Array]:
    """The estimates and the two ends, from what a function has returned."""
    has_ends = isinstance(returned, tuple | list) and len(returned) == 3 and np.ndim(returned[0]) > 0
    given: Any = returned if has_ends else (returned, np.nan, np.nan)
    estimates, *ends = columns = [_unmasked(column) for column in given]
    are_numbers = all(column.dtype.kind in "fiu" for column in columns)
    if not are_numbers or estimates.shape != (replicates,) or any(end.shape not in ((), (replicates,)) for end in ends):
        found = [f"{column.dtype} of shape {column.shape}" for column in columns[: 3 if has_ends else 1]]
        raise ValueError(
            f"the function must return {replicates} estimates, one for each replicate, or a tuple of them and their "
            f"intervals' lower and upper ends; it returned {'None' if returned is None else ', '.join(found)}"
        )
    return columns


@dataclass(frozen=True)
class External:
    """An entry of `estimators`, made by `external`."""

    function: Function
    label: str
    keys: dict[str, object]

    def answer(self, header: str, sums: Sequence[bytearray]) -> bytes:
        """Calls the function on a batch, and gives its answers as a program would write them."""
        fields = json.loads(header)
        replicates = fields["replicates"]
        baseline, evaluation, pilot, counts = (np.frombuffer(block).reshape(replicates, -1) for block in sums)
        returned = self.function(Batch(baseline[:, 0], evaluation, pilot, counts, **fields))
        answers = np.empty((replicates, 3), "<f8")
        answers[:, 0], answers[:, 1], answers[:, 2] = _columns(returned, replicates)
        return answers.tobytes()


def external(
    function: Function, *, label: str | None = None, version: str | float | None = None, **keys: object
) -> External:
    """Makes a function an estimator, for the `estimators` of `sweep`.

    `function(batch)` gets a `Batch`. It returns one raw estimate for each replicate, or a tuple of those and their
    intervals' lower and upper ends. It runs on the calling thread, one batch at a time, and sees the very sums that
    `minimax` sees. An exception in it ends the sweep and comes back with its traceback.

    Args:
        label: Its name in the results. The default is the function's name.
        version: Without one, its work is done afresh in every sweep. With one, stored work is reused if the function
            still gives the same answers to a stored batch. Change it whenever you change the function.
        keys: Any of `baseline_share`, `pilot_share`, `groups`, `private` and `expect_fail`.

    >>> def plug_in(batch):
    ...     baseline = batch.baseline / batch.baseline_block
    ...     gain = abs(batch.evaluation).sum(axis=1) / batch.evaluation_block
    ...     return 0.5 + (baseline + gain) / (2 * batch.delta)
    >>> mine = lw.external(plug_in, version=1)
    >>> results = lw.sweep(grid={"d": 256, "epsilon": 1, "n": 1e8}, estimators=["minimax", mine], patterns="ties")
    >>> ours, theirs = results.summary["mse"]
    >>> theirs > 10 * ours
    True
    """
    if not callable(function):
        raise ValueError(f"an estimator must be a function of a batch, not {type(function).__name__}")
    if "command" in keys or "name" in keys:
        raise ValueError("a function takes neither a `command` nor a `name`; give it a `label`")
    name: str = getattr(function, "__name__", "external").strip("<>")
    return External(function, name if label is None else label, {"version": version, **keys})
