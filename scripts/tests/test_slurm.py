"""scripts/slurm.sh. The test with a real Slurm runs under scripts/local-slurm.sh."""

import os
import re
import time
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, run


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def test_a_cancelled_shard_is_resubmitted(welfare, tmp_path):
    name = "my $study; 1.toml"
    (tmp_path / name).write_text("name = 'a'\nreplicates = 3000\ngrid = { d = [9, 50_000], epsilon = 1, n = 1e12 }")

    def submit(*options):
        out = run(ROOT / "scripts/slurm.sh", name, 4, *options, cwd=tmp_path, env=os.environ | {"WELFARE": PROGRAM})
        return re.findall(r"job (\d+)", out)

    def queue(*options):
        return run("squeue", "--noheader", *options, cwd=tmp_path)

    shards, finish = submit("--hold", "--time=7")
    assert set(queue("--format=%l").split()) == {"7:00"}
    assert f"afterany:{shards}" in queue(f"--jobs={finish}", "--format=%E")
    run("scancel", f"{shards}_2", finish, cwd=tmp_path)
    run("scontrol", "release", f"{shards}_0,{shards}_1,{shards}_3", cwd=tmp_path)
    wait_until(lambda: not queue())
    welfare("check", "results/a", status=1)
    missing = welfare("status", "results/a", "--array").strip()
    assert missing == "2"

    _, finish = submit(f"--array={missing}")
    wait_until(lambda: not queue())
    assert " 0 replicates drawn" in (tmp_path / f"slurm-{finish}.out").read_text()
    welfare("sweep", name, "--out=clean")
    assert (tmp_path / "clean/summary.parquet").read_bytes() == (tmp_path / "results/a/summary.parquet").read_bytes()


@pytest.mark.parametrize(("printed", "cluster"), [("41;west", "west"), ("41", "east,west")])
def test_the_finishing_job_follows_the_array_to_its_cluster(tmp_path: Path, printed: str, cluster: str) -> None:
    (tmp_path / "a.toml").write_text("grid = { d = 2, epsilon = 1, n = 100 }")
    (tmp_path / "sbatch").write_text(f"#!/bin/sh\necho \"$@\" >>calls\necho '{printed}'\n")
    (tmp_path / "sbatch").chmod(0o755)
    environment = os.environ | {"WELFARE": str(PROGRAM), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    run(ROOT / "scripts/slurm.sh", "a.toml", 2, "--clusters=east,west", cwd=tmp_path, env=environment)
    _, finish = (tmp_path / "calls").read_text().splitlines()
    assert "--dependency=afterany:41" in finish.split()
    assert re.findall(r"--clusters=(\S+)", finish)[-1] == cluster
