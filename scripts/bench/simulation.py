"""The speed and memory of sweeps."""

import shlex
from collections.abc import Iterator

import peer
from harness import Bench, constant, experiment, table

# d, n and the estimator. Where n < d^2 minimax would draw no columns, so the plug-in stands in.
CELLS = [
    (256, 3e7, "minimax"),
    (1000, 2e6, "minimax"),
    (4096, 2.5e9, "minimax"),
    (77_777, 1e12, "minimax"),
    (2**20, 1e15, "minimax"),
    (300, 10, "plug-in"),
    (256, 1000, "plug-in"),
    (5000, 1e5, "plug-in"),
    (100_000, 3e4, "plug-in"),
    (2**20, 1e9, "plug-in"),
]
SMALL_CELLS = [(2, 10), (2, 1e6), (5, 300), (16, 1e5), (100, 1e15), (255, 4000)]
THETAS = [0.0, 0.3]


def engine(bench: Bench) -> None:
    def compare(d: int, n: float, estimator: str, theta: float, *options: str) -> list[object]:
        replicates = max(1, bench.size(1e8 if d >= 256 else 2e7) // d)
        cost = bench.sweep(experiment(d, n, replicates, f'"{estimator}"', constant(theta)), *options)
        ours, theirs = cost.seconds * 1e9 / (d * replicates), peer.nanoseconds(d, int(n), theta, bench.size(2e6))
        return [ours, theirs, f"**{theirs / ours:.1f}×**"]

    def rows(cells: list[tuple[int, float, str]], *options: str) -> Iterator[list[object]]:
        for d, n, estimator in cells:
            if d <= bench.size(2e8):
                figures = (figure for theta in THETAS for figure in compare(d, n, estimator, theta, *options))
                yield [d, float(n), estimator, *figures]

    heading = ["d", "n", "estimator", "ties: ns", "peer", "ratio", "θ = 0.3: ns", "peer", "ratio"]
    table("The whole sweep, per column, on one thread", heading, rows(CELLS))
    small = [(d, n, "plug-in") for d, n in SMALL_CELLS]
    table("The engine and the store alone, for d below 256", heading, rows(small, "--shard=0/1"))


def writing(bench: Bench) -> None:
    def row(d: int, theta: float) -> list[object]:
        count = bench.size(2e6)
        ours = bench.sweep(experiment(d, 1e6, count, pattern=constant(theta))).seconds
        theirs = peer.seconds(lambda: peer.write_replicates(d, 10**6, theta, count, bench.folder / "peer.parquet"))
        return [d, theta, ours * 1e9 / count, theirs * 1e9 / count, f"**{theirs / ours:.1f}×**"]

    rows = (row(d, theta) for d in (2, 5, 16) for theta in THETAS)
    table("The whole sweep, per row, against NumPy and polars", ["d", "θ", "ns", "peer", "ratio"], rows)


def threads(bench: Bench) -> None:
    many = f"{{ from = 1e6, to = 1e9, count = {bench.size(1000)} }}"
    jobs = {
        "one cell, d = 4096": experiment(4096, 1e10, bench.size(4e4), pattern=constant(0.1)),
        "one replicate, d = 2²⁷": experiment(bench.size(2**27), 1e15, 1, '"plug-in"', constant(0.1)),
        "1,000 small cells": experiment(64, many, 2000, '"plug-in"'),
        "d = 2, 10⁷ rows": experiment(2, 1e6, bench.size(1e7)),
    }

    def row(name: str, text: str) -> list[object]:
        one, two = (bench.sweep(text, threads=count).seconds for count in (1, 2))
        apart = min(bench.two_at_once(text) for _ in range(2))
        return [name, one, f"**{one / two:.2f}×**", f"{2 * one / apart:.2f}×"]

    heading = ["work", "one thread: s", "two threads", "two separate processes"]
    table("Threads", heading, (row(*job) for job in jobs.items()))


def breadth(bench: Bench) -> None:
    d, n, replicates = 3000, 5e8, bench.size(2e4)
    (bench.folder / "rule.csv").write_text("x,g\n0,-0.4\n0.7,0.9\n3,3\n")
    (bench.folder / "strata.csv").write_text("theta\n" + "".join(f"{(j * 37 % 101 - 50) / 101}\n" for j in range(d)))
    names = ["plug-in", "minimax", "tapered", "calibrated", "hybrid", "polynomial", "paper", "cross-fit", "softmax"]
    estimators = {name: f'"{name}"' for name in names} | {"table": '{ name = "table", path = "rule.csv" }'}
    estimators["minimax, not private"] = '{ name = "minimax", private = false }'
    patterns = {kind: f'{{ kind = "{kind}", sigmas = 1 }}' for kind in ("constant", "alternating", "ramp")} | {
        "sparse": '{ kind = "sparse", sigmas = 1, share = 0.1 }',
        "moment-matched": '{ kind = "moment-matched", sigmas = 1, side = "high", degree = 8 }',
        "least-favourable": '"least-favourable"',
        "hardest": '{ kind = "hardest", side = "high" }',
        "file": '{ kind = "file", path = "strata.csv" }',
    }
    jobs = [(name, "ties", experiment(d, n, replicates, entry)) for name, entry in estimators.items()]
    jobs += [("minimax", kind, experiment(d, n, replicates, pattern=entry)) for kind, entry in patterns.items()]
    times = [bench.sweep(text).seconds * 1e9 / (d * replicates) for _, _, text in jobs]
    rows: list[list[object]] = [[*job[:2], time, time / times[0]] for job, time in zip(jobs, times, strict=True)]
    table(f"Estimators and patterns, per column, at d = {d}", ["estimator", "pattern", "ns", "over the first"], rows)

    def levels(d: int, n: float) -> list[object]:
        text = experiment(d, n, bench.size(3e7 / d))
        one, three = (bench.sweep(f"level = {levels}\n{text}").seconds for levels in (0.9, [0.8, 0.9, 0.99]))
        return [d, n, one, three, three / one]

    heading = ["d", "n", "one level: s", "three: s", "ratio"]
    table("Several levels of `minimax` at ties", heading, (levels(*cell) for cell in [(24, 7e4), (50_000, 3e11)]))

    def participants(d: int) -> list[object]:
        text = 'engine = "participants"\n' + experiment(d, 1e5, bench.size(100), '"plug-in"', constant(0.1))
        return [d, bench.sweep(text).seconds * 1e4 / bench.size(100)]

    table("The participant engine", ["d", "ns a person"], map(participants, (2, 100, 3000)))


def growth(bench: Bench) -> None:
    given = '{ name = "hybrid", degree = 8, radius = 4.5, threshold = 1, baseline-share = 0.1, pilot-share = 0.3 }'

    def cells(count: int) -> str:
        sizes = f'{{ kind = "constant", sigmas = {{ from = 0.1, to = 3, count = {count // 100} }} }}'
        return experiment(16, "{ from = 1e5, to = 1e8, count = 100 }", 10, given, sizes)

    designs = f"{{ from = 1e6, to = 1e9, count = {bench.size(2000)} }}"
    jobs = {
        "10⁷ rows": experiment(2, 1e6, bench.size(1e7)),
        "5×10⁷ rows": experiment(2, 1e6, bench.size(5e7)),
        "d = 2²⁶, 4 replicates": experiment(bench.size(2**26), 1e15, 4, '"plug-in"', '{ kind = "ramp", theta = 0.1 }'),
        "2,000 cells, each with its own fit": experiment(16, designs, 10, given),
        "10⁴ cells": cells(200 + bench.size(9800)),
        "10⁵ cells": cells(200 + bench.size(99_800)),
    }

    def row(name: str, text: str) -> list[object]:
        cost = bench.sweep(text, threads=2, tries=1)
        files = sum(path.is_file() for path in (bench.folder / "results").rglob("*"))
        return [name, cost.seconds, cost.megabytes, files, bench.run("sweep", "a.toml", "--threads=2").seconds]

    table("Growth, on two threads", ["work", "s", "MB", "files", "rerun: s"], (row(*job) for job in jobs.items()))

    readers = [["check"], ["figures", "--format=svg,pdf,png"], ["report"], ["table"], ["status"]]
    large = [bench.run(name, "results/a", *options) for name, *options in readers]
    bench.sweep(experiment(16, 1e6, 1000), tries=1)
    small = [bench.run(name, "results/a", *options) for name, *options in readers]
    rows: list[list[object]] = [
        [command[0], one.seconds, many.seconds, many.megabytes]
        for command, one, many in zip(readers, small, large, strict=True)
    ]
    table("Reading results", ["command", "one row: s", "10⁵ rows: s", "MB"], rows)


def predictions(bench: Bench) -> None:
    def extremes(command: str, variants: list[list[str]]) -> list[object]:
        times = [bench.best(*shlex.split(command), *variant).seconds for variant in variants]
        return [f"`{command}`", min(times), max(times)]

    sizes = [(10, 2), (3000, 7), (1e6, 300), (3e8, 5000), (1e15, 2**20), (9e15, 2**24)]
    designs = [[f"--n={n}", f"--d={d}", "--epsilon=1"] for n, d in sizes]
    names = ["minimax", "tapered", "calibrated", "hybrid", "softmax", "plug-in"]
    names += [f"""'{{name="minimax", {option}}}'""" for option in ('objective="length"', "private=false")]
    rows = [extremes(f"risk --estimator {name}", designs) for name in names]
    grouped = [[f"--n={n}", f"--d={d}", "--epsilon=5"] for n, d in [(9000, 12), (4e7, 700), (1e12, 90_000)]]
    rows.append(extremes("""risk --estimator '{name="minimax", groups="best"}'""", grouped))
    strata = [[f"--d={d}", "--epsilon=1"] for d in (2, 30, 1000, 2**20)]
    rows += [extremes(f"plan {goal}", strata) for goal in ("--rmse=0.02", "--length=0.1", "--personalising=0.05")]
    rows.append(extremes("plan --rmse=0.02 --groups=best", [[f"--d={d}", "--epsilon=5"] for d in (12, 700)]))
    paths = [[f"--log-factor={log}", f"--d-power={power}"] for log in (5, 300, 1e6) for power in (1.5, 2, 2.5)]
    rows.append(extremes("bounds", paths))
    table("Other commands, over several designs", ["command", "fastest: s", "slowest: s"], rows)

    def rates(count: int) -> list[object]:
        grid = [f"{{ from = {low}, to = {high}, count = {count} }}" for low, high in [(16, 4096), (1e4, 1e10)]]
        bench.sweep(experiment(grid[0], grid[1], 20), threads=2, tries=1)
        return [f"`rates`, {count**2} designs", bench.best("rates", "results/a").seconds]

    rows = [rates(count) for count in (4, 4 + bench.size(16))]
    bench.prepare(experiment(256, 1e8, bench.size(4e4)))
    rows.append(["`draws`, 10⁷ column sums", bench.run("draws", "a.toml", "--out=draws.parquet").seconds])
    table("Commands that read an experiment", ["command", "s"], rows)
