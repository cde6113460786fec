from ._answers import Answer, Figure, Figures, Review
from ._external import Batch, External, external
from ._predict import bounds, plan, risk
from ._results import Results, check, figure, figures, rates, report, status, table
from ._study import draws, replay, sweep
from ._trial import Estimate, Protocol, estimate, privatize, protocol, tabulate

__version__: str
__all__ = [
    "Answer",
    "Batch",
    "Estimate",
    "External",
    "Figure",
    "Figures",
    "Protocol",
    "Results",
    "Review",
    "bounds",
    "check",
    "draws",
    "estimate",
    "external",
    "figure",
    "figures",
    "plan",
    "privatize",
    "protocol",
    "rates",
    "replay",
    "report",
    "risk",
    "status",
    "sweep",
    "table",
    "tabulate",
]
