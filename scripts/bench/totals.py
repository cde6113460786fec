"""The engine `totals` at ties, against drawing every column and against its own method in NumPy."""

import numpy as np
import peer
from harness import Bench, experiment, table
from numpy.typing import NDArray
from peer import Floats
from scipy import stats

Places = NDArray[np.int64]


class Staircase:
    """A rule's total over d tied columns in O(√d), for an even number m of people. |s| is twice the place."""

    def __init__(self, m: int, d: int) -> None:
        self.m, self.d, self.knots = m, d, peer.KNOTS * np.sqrt(m) / 2
        widest = 2 ** max(0, round(np.log2(m / d) / 2))
        # Out to 8 standard deviations, which flatters it: the program goes on until the mass underflows.
        edges = sorted({0, 1, *np.ceil(self.knots[peer.KNOTS <= 8]).astype(int).tolist()})
        steps = []
        for piece, (start, end) in enumerate(zip(edges, edges[1:], strict=False)):
            while start < end:
                steps.append((piece, start, min(widest, 2 ** ((end - start).bit_length() - 1))))
                start += steps[-1][2]
        pieces, self.starts, self.widths = np.array(steps).T
        self.top, self.floor = self.mass(self.starts), self.mass(self.starts + self.widths - 1)
        # Steps of one piece and one width are neighbours, and toss their coins together.
        self.pools = np.flatnonzero(np.diff(pieces * (2 * widest) + self.widths, prepend=-1))
        bits, firsts = 2 ** np.arange(widest.bit_length() - 1), np.array(edges[:-1])
        self.piece_starts = np.flatnonzero(np.diff(pieces[self.pools], prepend=-1))
        self.tosses = self.widths[self.pools, None] > bits
        self.worth = (self.rule(firsts + 1) - self.rule(firsts))[:, None] * bits

    def mass(self, places: Places) -> Floats:
        return np.asarray(stats.binom.pmf(self.m // 2 + places, self.m, 0.5) * np.where(places == 0, 1, 2))

    def rule(self, places: Places) -> Floats:
        return np.asarray(np.interp(places, self.knots, peer.KNOTS + peer.CORRECTION))

    def wedges(self, rng: np.random.Generator, count: int) -> Floats:
        """The rule's values in columns that are in no layer, by rejection."""
        boxes, kept = (self.top - self.floor) * self.widths, np.empty(0)
        while len(kept) < count:
            step = rng.choice(len(boxes), 2 * (count - len(kept)), p=boxes / boxes.sum())
            places = self.starts[step] + rng.integers(self.widths[step])
            is_under = rng.uniform(self.floor[step], self.top[step]) < self.mass(places)
            kept = np.append(kept, self.rule(places[is_under]))
        return kept[:count]

    def draw(self, rng: np.random.Generator, replicates: int) -> Floats:
        layers = self.floor * self.widths
        drawn = rng.multinomial(self.d, np.append(layers, max(0, 1 - layers.sum())), size=replicates)
        counts, rest = drawn[:, :-1], drawn[:, -1]
        by_pool = np.add.reduceat(counts, self.pools, axis=1)[..., None] * self.tosses
        ones = rng.binomial(np.add.reduceat(by_pool, self.piece_starts, axis=1), 0.5)
        singles = np.bincount(np.repeat(np.arange(replicates), rest), self.wedges(rng, rest.sum()), replicates)
        return np.asarray(counts @ self.rule(self.starts) + (ones * self.worth).sum(axis=(1, 2)) + singles)


def totals(bench: Bench) -> None:
    def row(d: int, n: float, estimator: str) -> list[object]:
        def microseconds(engine: str, replicates: int) -> float:
            start = f'engine = "{engine}"\n'
            return 1e6 * bench.net_seconds(lambda count: start + experiment(d, n, count, f'"{estimator}"'), replicates)

        # Past 2²⁰ columns, the peer that draws every one is timed at that size and scaled.
        by_column = peer.nanoseconds(min(d, 2**20), int(n), 0.0, bench.size(2e6)) * d / 1e3
        counts = microseconds("counts", bench.size(6e7 / d)) if d <= 2**20 else ""
        ours = microseconds("totals", bench.size(max(2e8 / d, 8e6 / d**0.5)))
        staircase, rng, count = Staircase(int(n) // 2 * 2, d), np.random.default_rng(1), bench.size(1e5 / d**0.5)
        by_method = peer.seconds(lambda: staircase.draw(rng, count)) * 1e6 / count
        ratios = [f"{by_column / ours:,.0f}×", f"**{min(by_column, by_method) / ours:.1f}×**"]
        return [d, n, estimator, ours, counts, by_column, by_method, *ratios]

    cells = [
        (64, 1e6, "minimax"),
        (256, 3e7, "minimax"),
        (300, 5000.0, "plug-in"),
        (1500, 9e15, "minimax"),
        (7000, 4e9, "tapered"),
        (2**16, 8e11, "minimax"),
        (100_000, 3e4, "plug-in"),
        (2**20, 2e14, "minimax"),
        (2**30, 9e15, "plug-in"),
    ]
    heading = ["d", "n", "estimator", "`totals`", "`counts`", "peer, by column", "peer, by totals"]
    rows = (row(*cell) for cell in cells if cell[0] <= bench.size(2e9))
    title = "Ties, in microseconds a replicate, on one thread and net of the fit"
    table(title, [*heading, "over the first peer", "over the faster"], rows)
