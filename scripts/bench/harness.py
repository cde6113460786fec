"""Runs the program, and prints tables as Markdown."""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

# A child starts with its parent's peak memory, so a fresh, small process starts it and asks.
MEASURE = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path
    scale: float  # of every size; below 1 the figures mean little

    def size(self, full: float) -> int:
        return max(2, int(full * self.scale))

    def run(self, *arguments: object) -> Cost:
        command = [sys.executable, "-S", "-c", MEASURE, str(self.program), *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(f"welfare {arguments} failed:\n{done.stderr}")
        seconds, peak = map(float, done.stdout.split())
        return Cost(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))

    def best(self, *arguments: object) -> Cost:
        """The better of two runs of a command that writes nothing."""
        return min(self.run(*arguments) for _ in range(2))

    def prepare(self, text: str) -> None:
        (self.folder / "a.toml").write_text(text)
        shutil.rmtree(self.folder / "results", ignore_errors=True)

    def sweep(self, text: str, *options: object, threads: int = 1, tries: int = 2) -> Cost:
        """The best of some runs, each into an empty folder. The last leaves results/a."""
        costs = []
        for _ in range(tries):
            self.prepare(text)
            costs.append(self.run("sweep", "a.toml", "--threads", threads, *options))
        return min(costs)

    def net_seconds(self, text_for: Callable[[int], str], replicates: int) -> float:
        """For one replicate of a whole sweep, net of what the sweep takes with none: starting, and the fit."""
        fitting, whole = (self.sweep(text_for(count)).seconds for count in (0, replicates))
        return max(whole - fitting, 1e-6) / replicates

    def two_at_once(self, text: str) -> float:
        """The seconds that two processes of one thread take, each on the whole of an experiment."""
        self.prepare(text)
        start = time.perf_counter()
        commands = [[str(self.program), "sweep", "a.toml", "--threads=1", f"--out=results/{k}"] for k in (1, 2)]
        quiet = subprocess.DEVNULL
        processes = [subprocess.Popen(command, cwd=self.folder, stdout=quiet, stderr=quiet) for command in commands]
        if any(process.wait() for process in processes):
            sys.exit("one of two processes failed")
        return time.perf_counter() - start


def experiment(d: object, n: object, replicates: int, estimator: str = '"minimax"', pattern: str = '"ties"') -> str:
    lists = f"estimators = [{estimator}]\npatterns = [{pattern}]"
    return f"replicates = {replicates}\n{lists}\n[grid]\nd = {d}\nepsilon = 1\nn = {n}\n"


def constant(theta: float) -> str:
    return f'{{ kind = "constant", theta = {theta} }}'


def table(title: str, heading: list[str], rows: Iterable[list[object]]) -> None:
    def text(value: object) -> str:
        return f"{float(f'{value:.3g}'):g}" if isinstance(value, float) else str(value)

    print(f"\n### {title}\n\n| {' | '.join(heading)} |\n|{'---|' * len(heading)}")
    for row in rows:
        print(f"| {' | '.join(map(text, row))} |", flush=True)
