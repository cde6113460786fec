#!/usr/bin/env bash
# Lints the R package, and runs R CMD check on it with the release binary. A note is a failure.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
export WELFARE_PROGRAM=${CARGO_TARGET_DIR:-$root/target}/release/welfare
R=$(Rscript -e 'cat(R.home("bin"))')/R

cd "$root/r"
Rscript -e 'pkgload::load_all(quiet = TRUE); lints <- lintr::lint_package(); print(lints); quit(status = length(lints) > 0)'

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
# An empty repository keeps the check off the network.
mkdir -p src/contrib && touch src/contrib/PACKAGES
echo "options(repos = c(CRAN = 'file://$folder'))" > profile.R
export R_PROFILE_USER=$folder/profile.R
"$R" CMD build "$root/r"
"$R" CMD check --no-manual ldpwelfare_*.tar.gz
grep -qx 'Status: OK' ldpwelfare.Rcheck/00check.log
