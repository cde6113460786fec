"""The package's names, its docstrings' examples, and what a notebook shows."""

import ast
import inspect
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import ldp_welfare as lw
import pytest


@pytest.mark.parametrize("name", lw.__all__)
def test_a_docstring_has_examples_that_hold(name, run_examples):
    thing = getattr(lw, name)
    failed, attempted = run_examples(thing)
    assert thing.__doc__ and not failed
    assert attempted or inspect.isclass(thing)


def test_the_example_of_the_package_holds(run_examples):
    failed, attempted = run_examples(lw)
    assert attempted and not failed


def test_the_stub_has_the_names_of_the_package():
    stub = ast.parse(Path(lw.__file__).with_suffix(".pyi").read_text())
    imported = [alias.name for node in stub.body if isinstance(node, ast.ImportFrom) for alias in node.names]
    assert sorted(imported) == sorted(lw.__all__)


def test_each_command_with_a_result_has_a_function(welfare):
    lines = welfare("--help").stdout.split("Commands:\n")[1].split("\n\n")[0].splitlines()
    assert {line.split()[0] for line in lines} - set(lw.__all__) == {"init", "completions", "help"}
    assert lw.__version__ in welfare("--version").stdout


def test_the_command_imports_neither_polars_nor_numpy():
    code = "import sys, ldp_welfare._native; print({'polars', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_label_stays_text_in_a_notebook():
    label = "<script>x</script> & 'é\""
    results = lw.sweep(grid={"d": 16, "epsilon": 1, "n": 1e6}, estimators={"name": "minimax", "label": label})
    assert label in ElementTree.fromstring(results._repr_html_()).text
    assert results.summary["estimator"][0] == label
    assert ElementTree.fromstring(results.figure("coverage")._repr_svg_()).tag.endswith("svg")
    assert "<script>" not in results.figures()._repr_html_()
