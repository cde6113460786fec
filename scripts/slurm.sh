#!/usr/bin/env bash
# Submits an experiment as an array of shards, and a job that then fills any gap and summarises.
#
#   scripts/slurm.sh FILE N [sbatch options]
#
# WELFARE names the program (default: welfare on the PATH), and WELFARE_OUT the result folder.
set -euo pipefail

if (($# < 2)) || [[ ! $2 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 FILE N [sbatch options], where N is the number of shards" >&2
    exit 2
fi
file=$1 shards=$2
shift 2
welfare=$(realpath "$(command -v "${WELFARE:-welfare}")")
job=$(dirname "$0")/slurm-job.sh
folder=${WELFARE_OUT:-$("$welfare" sweep --print-folder -- "$file")}

# A bad file, or a folder that belongs to something else, is refused before anything is queued.
"$welfare" sweep --out="$folder" --shard="0/$shards" --dry-run -- "$file" >/dev/null
work=("$job" "$welfare" "$(realpath -- "$file")" "$(realpath -m -- "$folder")")

# The user's --array and --dependency are for the shards alone.
for_both=() for_shards=()
while (($#)); do
    case $1 in
    -a | --array | -d | --dependency) for_shards+=("$1" "${2?$1 needs a value}") && shift ;;
    -a* | --array=* | -d* | --dependency=*) for_shards+=("$1") ;;
    *) for_both+=("$1") ;;
    esac
    shift
done

# Of two settings of one option, sbatch takes the later.
array=$(sbatch --parsable --job-name=welfare-shard --array="0-$((shards - 1))" \
    "${for_both[@]}" "${for_shards[@]}" "${work[@]}" "$shards")
# With several clusters sbatch prints `id;cluster`, and an id means nothing on another cluster.
for_finish=("--dependency=afterany:${array%%;*}")
if [[ $array == *\;* ]]; then
    for_finish+=("--clusters=${array#*;}")
fi
finish=$(sbatch --parsable --job-name=welfare-finish "${for_both[@]}" "${for_finish[@]}" "${work[@]}")
echo "shards: job ${array%%;*}"
echo "finish: job ${finish%%;*}"
