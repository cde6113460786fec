"""An installed `welfare` runs the main job in an empty folder."""

import os
import tarfile
from collections.abc import Callable
from pathlib import Path

import pytest
from conftest import run


@pytest.fixture
def install(clone, tmp_path):
    def install_and_run(*source):
        # Dependencies that the clone has built are used again.
        environment = os.environ | {"CARGO_TARGET_DIR": str(clone / "target")}
        run("cargo", "install", "--locked", "--root", tmp_path / "root", *source, cwd=tmp_path, env=environment)
        (empty := tmp_path / "empty").mkdir()
        for arguments in (["init"], ["sweep", "dense.toml"], ["figures", "results/dense"], ["check", "results/dense"]):
            run(tmp_path / "root/bin/welfare", *arguments, cwd=empty)
        assert (empty / "results/dense/figures/risk-vs-rate.svg").exists()
        return run(tmp_path / "root/bin/welfare", "--version", cwd=empty)

    return install_and_run


def test_from_git(install, clone):
    assert run("git", "rev-parse", "HEAD", cwd=clone).strip() in install("--git", clone.as_uri(), "ldp-welfare")


def test_from_a_clone_without_symlinks(install: Callable[..., str], clone: Path, tmp_path: Path) -> None:
    """Git for Windows checks a link out as a file of text."""
    run("git", "clone", "--quiet", "--config=core.symlinks=false", clone, "plain", cwd=tmp_path)
    assert (tmp_path / "plain/crates/cli/experiments").is_file()
    assert run("git", "rev-parse", "HEAD", cwd=clone).strip() in install("--path", tmp_path / "plain/crates/cli")


def test_from_packages(install, clone, tmp_path):
    run("cargo", "package", "--workspace", "--no-verify", "--allow-dirty", "--target-dir", tmp_path, cwd=clone)
    for archive in (tmp_path / "package").glob("*.crate"):
        with tarfile.open(archive) as contents:
            contents.extractall(tmp_path / "unpacked", filter="data")
    # No registry has the libraries yet, so each is taken from its unpacked package.
    libraries = sorted((tmp_path / "unpacked").glob("welfare-*"))
    patches = [f"--config=patch.crates-io.{path.name.rsplit('-', 1)[0]}.path='{path}'" for path in libraries]
    [program] = (tmp_path / "unpacked").glob("ldp-welfare-*")
    assert len(libraries) == 5
    assert run("git", "rev-parse", "HEAD", cwd=clone).strip() in install("--path", program, *patches)
