"""What the native half calls while a job runs: progress, notes, and users' functions."""

import logging
import sys
import time
import warnings
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from ._external import External
from ._settings import options

if TYPE_CHECKING:
    from tqdm import tqdm

LOGGER = logging.getLogger("ldp_welfare")
# A call that is over sooner shows no progress.
QUIET_SECONDS = 0.5
# The seconds between two lines of progress where nobody is watching, as in the command's logs.
LOG_SECONDS = 15
BAR = "{desc:12} {bar} {percentage:3.0f}%  {remaining} left{postfix}"
# For work whose size is not known.
CLOCK = "{desc:12} {elapsed}"


def is_watched() -> bool:
    """Whether standard error is a terminal or a notebook."""
    return sys.stderr is not None and (sys.stderr.isatty() or "ipykernel" in sys.modules)


class Console:
    """One call's link to the user. Leaving its `with` block clears the progress bar."""

    def __init__(self, job: str, threads: int | None = None, functions: Mapping[str, External] | None = None) -> None:
        self.options = options(threads=threads)
        self._job = job
        self._functions = functions or {}
        self._started = self._logged = time.monotonic()
        self._bar: tqdm[Any] | None = None
        self._warnings: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()
        # They wait until now, so that they point at the user's line: past this method and the function called.
        for warning in self._warnings:
            warnings.warn(warning, stacklevel=3)

    def _clear(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def show(self, stage: str, done: int, work: int, waiting: str) -> None:
        stage, now = stage or self._job, time.monotonic()
        if is_watched() and now - self._started >= QUIET_SECONDS:
            self._draw(stage, done, work, waiting)
        elif work and now - self._logged >= LOG_SECONDS:
            self._logged = now
            LOGGER.log(logging.WARNING if waiting else logging.INFO, "%s: %.0f%% %s", stage, 100 * done / work, waiting)

    def _draw(self, stage: str, done: int, work: int, waiting: str) -> None:
        from tqdm import tqdm

        done = min(done, work)
        if self._bar is None or self._bar.desc != stage:
            self._clear()
            layout = BAR if work else CLOCK
            self._bar = tqdm(desc=stage, initial=done, total=work or None, leave=False, bar_format=layout)
        self._bar.n = done
        self._bar.set_postfix_str(waiting)

    def note(self, message: str) -> None:
        self._clear()
        # Python shows this level unless it is told otherwise, as the command shows its notes.
        LOGGER.warning("%s", message)

    def warn(self, message: str) -> None:
        self._warnings.append(message)

    def answer(self, label: str, header: str, sums: Sequence[bytearray]) -> bytes:
        return self._functions[label].answer(header, sums)
