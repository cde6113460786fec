"""The example notebook runs in a real kernel, and shows what it should."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

NOTEBOOK = Path(__file__).resolve().parents[2] / "examples/own_estimator.ipynb"


def outputs(book):
    NotebookClient(book, timeout=600).execute()
    return [output for cell in book.cells for output in cell.get("outputs", [])]


def test_the_example_ends_in_a_figure():
    shown = outputs(nbformat.read(NOTEBOOK, as_version=4))
    assert "<svg" in shown[-1].data["image/svg+xml"]
    assert Path("threshold.pdf").read_bytes().startswith(b"%PDF")


def test_a_cell_shows_progress_and_what_a_function_prints():
    code = """
import time, ldp_welfare as lw
def slow(batch):
    print("a batch")
    time.sleep(0.4)
    return batch.baseline * 0
lw.sweep(grid={"d": 4, "epsilon": 1, "n": 1e5}, patterns="ties", replicates=1024, estimators=lw.external(slow))"""
    shown = outputs(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]))
    streams = "".join(output.get("text", "") for output in shown)
    assert "\rsimulating" in streams and streams.count("a batch") == 4
    assert "1,024 replicates drawn" in shown[-1].data["text/html"]
