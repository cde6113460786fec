"""A real Slurm. Run these under scripts/local-slurm.sh."""

import os
import re
import time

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
