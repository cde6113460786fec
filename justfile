set positional-arguments

welfare := "cargo run --release --quiet --"
# The experiments whose figures are pooled. `rivals` and `mechanisms` have estimators of their own, and are drawn apart.
# `levels` gives only `near-ties`, since each level would have its own copy of the other figures.
pooled := "dense intermediate saturated ties log-gain resource two-strata ate elbow consistency collapse paired-tv reach near-ties"
folders := prepend("results/", pooled)

# List the recipes
default:
    @just --list --unsorted

# Run an experiment, draw its figures and judge it
[no-cd]
sweep file *options:
    {{ welfare }} sweep "$@"
    {{ welfare }} figures "$({{ welfare }} sweep "$@" --print-folder)"
    {{ welfare }} check "$({{ welfare }} sweep "$@" --print-folder)"

# Check coverage at exact ties
coverage:
    just sweep experiments/ties.toml

# Redraw the figures and the report from the summaries in results/
figures:
    {{ welfare }} figures {{ folders }} --out results/figures --format svg,pdf,png
    {{ welfare }} figures results/rivals --format svg,pdf,png
    {{ welfare }} figures results/mechanisms --format svg,pdf,png
    cp results/mechanisms/figures/mechanisms.* results/figures
    {{ welfare }} figures results/levels --only near-ties --out results/figures --format svg,pdf,png
    {{ welfare }} report {{ folders }} --out results/report.html

# Run every shipped experiment, redraw everything and judge it
reproduce:
    for file in experiments/*.toml; do {{ welfare }} sweep "$file" || exit; done
    just figures
    {{ welfare }} check {{ folders }} results/levels results/rivals results/mechanisms

# Submit an experiment to Slurm in shards; further options go to sbatch
[no-cd]
slurm file shards *options:
    cargo build --release --quiet
    WELFARE="${CARGO_TARGET_DIR:-{{ justfile_directory() }}/target}/release/welfare" {{ quote(justfile_directory() / "scripts/slurm.sh") }} "$@"

# Run the tests that need only Rust
test:
    cargo test --release

# Time the program against NumPy, Numba and others; needs Python 3.11 or later
bench *options:
    cargo build --release --quiet
    test -x .venv/bin/python || python3 -m venv .venv
    .venv/bin/pip install --quiet -r scripts/requirements.txt .
    .venv/bin/python scripts/bench "${CARGO_TARGET_DIR:-target}/release/welfare" "$@"
