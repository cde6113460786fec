"""What it costs to hand column sums to a user's program."""

import json
import sys

from harness import Bench, constant, experiment, table

# It reads each batch in pieces of a megabyte, so that its own memory does not count, and answers with zeros.
IDLE = """
import json, sys
source, piece = sys.stdin.buffer, memoryview(bytearray(1 << 20))
while line := source.readline():
    batch = json.loads(line)
    left = 8 * batch["replicates"] * batch["width"]
    while left and (count := source.readinto(piece[:left])):
        left -= count
    sys.stdout.buffer.write(bytes(24 * batch["replicates"]))
    sys.stdout.buffer.flush()
"""


def external(bench: Bench) -> None:
    (bench.folder / "idle.py").write_text(IDLE)
    command = json.dumps([sys.executable, "-S", "idle.py"])
    # With one share, the two get the same draws.
    built_in = '{ name = "plug-in", baseline-share = 0.1 }'
    program = f'{{ name = "external", label = "idle", command = {command}, baseline-share = 0.1 }}'

    def speed(theta: float, threads: int) -> list[object]:
        d, replicates = 4096, bench.size(2e4)
        texts = (experiment(d, 2.5e9, replicates, entry, constant(theta)) for entry in (built_in, program))
        ours, theirs = (d * replicates / bench.sweep(text, threads=threads).seconds / 1e6 for text in texts)
        return [theta, threads, ours, theirs, f"**{theirs / ours:.2f}**"]

    heading = ["θ", "threads", "plug-in", "program", "ratio"]
    rows = (speed(theta, threads) for theta in (0.0, 0.3) for threads in (1, 2))
    table("A program that only reads and answers: millions of columns a second at d = 4096", heading, rows)

    def memory(replicates: int, threads: int) -> list[object]:
        text = experiment(bench.size(2**24), 1e15, replicates, program)
        cost = bench.sweep(text, threads=threads, tries=1)
        return [replicates, threads, cost.seconds, cost.megabytes]

    rows = (memory(replicates, threads) for replicates in (4, 16) for threads in (1, 2))
    table("The same program at d = 2²⁴", ["replicates", "threads", "s", "MB"], rows)
