"""Tests that need more than Rust: other readers, a browser, LaTeX, R, Slurm and cargo itself."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release" / "welfare"
HOSTILE = ["<b>a&b_%</b>", "=1+1", "x|y \\z{} $#^~ é ρ", "<script>window.hit=1</script>"]


def run(*command, cwd, status=0, **options):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, **options)
    assert done.returncode == status, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture
def welfare(tmp_path):
    return lambda *arguments, **options: run(PROGRAM, *arguments, cwd=tmp_path, **options)


@pytest.fixture
def hostile(welfare, tmp_path):
    """A result folder whose labels are markup."""
    estimators = ", ".join(f"{{ name = 'minimax', label = '{label}' }}" for label in HOSTILE)
    grid = "grid = { d = [2, 9], epsilon = [1, 2], n = [30, 1e3, 1e8] }"
    (tmp_path / "a.toml").write_text(f"replicates = 200\nestimators = [{estimators}]\n{grid}")
    welfare("sweep", "a.toml")
    return tmp_path / "results" / "a"


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    """The repository's files, as they stand, in a fresh repository with nothing built."""
    folder = tmp_path_factory.mktemp("clone")
    files = run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines()
    run("cp", "--parents", "--no-dereference", "--preserve=mode", *files, folder, cwd=ROOT)
    commit = "git -c user.name=test -c user.email=test@example.invalid commit -qm test"
    run("sh", "-c", f"git init -q && git add -A && {commit}", cwd=folder)
    return folder
