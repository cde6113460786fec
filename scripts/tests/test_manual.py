"""Every command in the manual and in `--help` is run, and the shipped results are reproduced."""

import os
import re
import shlex
import sys

import duckdb
import polars as pl
import pytest
from conftest import PROGRAM, ROOT, run

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ENVIRONMENT = os.environ | {"PATH": f"{PROGRAM.parent}:{os.path.dirname(sys.executable)}:{os.environ['PATH']}"}
FUZZ = "cargo test --release damaged_"
# The first two would run themselves: .ci/run is what calls them. The others run in their short forms.
REPLACED = {
    "cargo test --release": "true",
    ".ci/run": "true",
    "just bench": "just bench --quick",
    # The tests are built already in the repository itself, and not in its clone.
    f"PROPTEST_CASES=100000 {FUZZ}": f"(cd {shlex.quote(str(ROOT))} && PROPTEST_CASES=20 {FUZZ})",
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page(page, clone, tmp_path):
    """A page's blocks run in order. One that starts by naming a file is saved as that file."""
    in_clone = page.name in ("README.md", "architecture.md", "clusters.md", "findings.md", "r.md", "speed.md")
    folder = clone if in_clone else tmp_path
    if not in_clone:
        (folder / "scripts").symlink_to(ROOT / "scripts")
    if not (clone / ".venv").exists():
        (clone / ".venv").symlink_to(sys.prefix)
    environment = ENVIRONMENT | {"CARGO_INSTALL_ROOT": str(tmp_path / "installed"), "R_LIBS": str(tmp_path)}
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.S | re.M):
        if language == "sh":
            lines = [REPLACED.get(line.split("  #")[0].strip(), line) for line in code.splitlines()]
            run("bash", "-euo", "pipefail", "-c", "\n".join(lines), cwd=folder, env=environment)
            run("sh", "-c", 'while [ -n "$(squeue --noheader)" ]; do sleep 1; done', cwd=folder, timeout=600)
        elif language == "python":
            run(sys.executable, "-c", code, cwd=folder)
        elif language == "r":
            run("Rscript", "-e", code, cwd=folder, env=environment)
        elif language == "sql":
            assert duckdb.connect(config={"file_search_path": str(folder)}).sql(code).fetchall()
        elif name := re.match(r"[#%] (\S+\.\w+)\n", code):
            (folder / name[1]).write_text(code)
    for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_shipped_summaries_are_what_the_experiments_give(clone):
    # The manual's examples have left files of their own in the clone.
    run("git", "clean", "-dfq", cwd=clone)
    run("just", "reproduce", cwd=clone, env=ENVIRONMENT)
    for experiment in (ROOT / "experiments").glob("*.toml"):
        shipped, fresh = (
            pl.read_parquet(root / "results" / experiment.stem / "summary.parquet") for root in (ROOT, clone)
        )
        assert (clone / "results" / experiment.stem / "store").exists() and shipped.equals(fresh), experiment.stem
    assert not run("git", "status", "--porcelain", cwd=clone)
    run("git", "checkout", "results", cwd=clone)
    run("just", "figures", cwd=clone, env=ENVIRONMENT)
    files = run("git", "ls-files", "results", cwd=clone).splitlines()
    assert sum((ROOT / name).stat().st_size for name in files) < 5e6


def test_each_command_has_an_example_that_runs(welfare, tmp_path):
    run(sys.executable, ROOT / "scripts/synthetic_trial.py", cwd=tmp_path)
    commands = re.findall(r"^  (\w+) ", welfare("--help").split("Options:")[0], re.M)
    assert len(commands) > 15
    for command in (command for command in commands if command != "help"):
        example = re.split("Examples?:", welfare(command, "--help"))[1]
        assert f"welfare {command}" in example
        if "CELLNAME" in example:
            example = example.replace(
                "CELLNAME", shlex.quote(pl.read_parquet(tmp_path / "results/ties/summary.parquet")["cell"][0])
            )
        run("bash", "-ec", example, cwd=tmp_path, env=ENVIRONMENT)
