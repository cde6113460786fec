"""Python and R resume each other's folders, with the same bits."""

import subprocess

import ldp_welfare as lw
from conftest import PROGRAM, ROOT

KEYS = {"grid": {"d": [3, 300], "epsilon": 0.1 + 0.2, "n": 1e7}, "patterns": ["ties", "hardest"], "out": "shared"}


def sweep_in_r(replicates):
    code = f"""
        options(ldpwelfare.program = commandArgs(TRUE)[2])
        pkgload::load_all(commandArgs(TRUE)[1], quiet = TRUE)
        grid <- list(d = c(3, 300), epsilon = 0.1 + 0.2, n = 1e7)
        sweep(grid = grid, patterns = c("ties", "hardest"), out = "shared", replicates = {replicates})"""
    command = ["Rscript", "-e", code, ROOT / "r", PROGRAM]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout


def test_they_take_turns_in_one_folder():
    assert "600 replicates drawn and 0 reused" in sweep_in_r(100)
    assert lw.sweep(**KEYS, replicates=200).reused == 600
    assert "600 replicates drawn and 1,200 reused" in sweep_in_r(300)
    assert lw.Results("shared").summary.equals(lw.sweep(**KEYS | {"out": "alone"}, replicates=300).summary)
