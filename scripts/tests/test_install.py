"""Each way to install gives a `welfare` that works in an empty folder."""

import os
import shutil
import sys
import tarfile
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import run

# These test what a source holds, so our own crates are left unoptimised, and run a small job.
OWN_CRATES = ["ldp-welfare", *(f"welfare-{name}" for name in ("core", "figures", "sweep", "tables", "trial"))]
QUICK_BUILD = [f"--config=profile.release.package.{name}.opt-level=0" for name in OWN_CRATES]


def sharing_builds(clone):
    """Dependencies that the clone has built are used again."""
    return os.environ | {"CARGO_TARGET_DIR": str(clone / "target")}


@pytest.fixture
def install(clone, tmp_path):
    def install_and_run(*source):
        options = ["--locked", "--root", tmp_path / "root", *QUICK_BUILD]
        run("cargo", "install", *options, *source, cwd=tmp_path, env=sharing_builds(clone))
        (empty := tmp_path / "empty").mkdir()
        (empty / "a.toml").write_text("replicates = 200\ngrid = { d = 4, epsilon = 1, n = 1e5 }")
        for arguments in (["init"], ["sweep", "a.toml"], ["figures", "results/a"], ["check", "results/a"]):
            run(tmp_path / "root/bin/welfare", *arguments, cwd=empty)
        assert (empty / "dense.toml").read_text() == (clone / "experiments/dense.toml").read_text()
        assert (empty / "results/a/figures/risk-vs-rate.svg").exists()
        return run(tmp_path / "root/bin/welfare", "--version", cwd=empty)

    return install_and_run


def test_a_wheel_from_git_runs_the_main_job_without_rust(clone, tmp_path):
    run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        f"git+{clone.as_uri()}",
        cwd=tmp_path,
        env=sharing_builds(clone),
    )
    [wheel] = tmp_path.glob("ldp_welfare-*-abi3-*.whl")
    run(sys.executable, "-m", "venv", "clean", cwd=tmp_path)
    bare = {"cwd": tmp_path, "env": os.environ | {"PATH": str(tmp_path / "clean/bin")}}
    assert not shutil.which("cargo", path=bare["env"]["PATH"])
    run("pip", "install", "--only-binary=:all:", wheel, **bare)
    run("welfare", "sweep", clone / "experiments/dense.toml", **bare)
    run("welfare", "check", "nowhere", status=2, **bare)
    code = "import ldp_welfare as lw, sys; a, b = map(lw.Results, sys.argv[1:]); assert a.summary.equals(b.summary)"
    run("python", "-c", code, "results/dense", clone / "results/dense", **bare)
    assert run("git", "rev-parse", "HEAD", cwd=clone).strip() in run("welfare", "--version", **bare)


def test_from_git(install, clone):
    assert run("git", "rev-parse", "HEAD", cwd=clone).strip() in install("--git", clone.as_uri(), "ldp-welfare")


def test_from_a_clone_without_symlinks(install: Callable[..., str], clone: Path, tmp_path: Path) -> None:
    """Git for Windows checks a link out as a file of text."""
    run("git", "clone", "--quiet", "--config=core.symlinks=false", clone, "plain", cwd=tmp_path)
    assert (tmp_path / "plain/crates/cli/experiments").is_file()
    assert run("git", "rev-parse", "HEAD", cwd=clone).strip() in install("--path", tmp_path / "plain/crates/cli")


def test_from_packages(install, clone, tmp_path):
    crates = ["--workspace", "--exclude=welfare-python"]
    run("cargo", "package", *crates, "--no-verify", "--allow-dirty", "--target-dir", tmp_path, cwd=clone)
    for archive in (tmp_path / "package").glob("*.crate"):
        with tarfile.open(archive) as contents:
            contents.extractall(tmp_path / "unpacked", filter="data")
    # No registry has the libraries yet, so each is taken from its unpacked package.
    libraries = sorted((tmp_path / "unpacked").glob("welfare-*"))
    patches = [f"--config=patch.crates-io.{path.name.rsplit('-', 1)[0]}.path='{path}'" for path in libraries]
    [program] = (tmp_path / "unpacked").glob("ldp-welfare-*")
    assert len(libraries) == 5
    assert run("git", "rev-parse", "HEAD", cwd=clone).strip() in install("--path", program, *patches)
