"""Times `welfare` against its peers, in one run, and prints the tables of docs/speed.md."""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from harness import Bench


def main() -> None:
    # The peers get one thread, as the program does. They read these when they are imported.
    os.environ.update(POLARS_MAX_THREADS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    from bindings import bindings
    from groups import groups
    from programs import external
    from simulation import breadth, engine, growth, predictions, threads, writing
    from totals import totals
    from trials import trial

    in_order = (engine, totals, writing, threads, breadth, growth, predictions, groups, external, trial, bindings)
    parts = {part.__name__: part for part in in_order}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the welfare binary")
    parser.add_argument("--only", action="append", choices=list(parts), help="one part; may be repeated")
    parser.add_argument("--quick", action="store_true", help="a hundredth of each size, to see that it runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.only or parts:
            start = time.perf_counter()
            parts[name](Bench(arguments.program.resolve(), Path(folder), 0.01 if arguments.quick else 1.0))
            print(f"\n({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)


main()
