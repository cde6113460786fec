#!/bin/sh
# One Slurm job of scripts/slurm.sh: PROGRAM FILE FOLDER, and then the number of shards for a shard.
exec "$1" sweep "$2" --out "$3" --threads "${SLURM_CPUS_PER_TASK:-${SLURM_CPUS_ON_NODE:-1}}" \
    ${4:+--shard "$SLURM_ARRAY_TASK_ID/$4"}
