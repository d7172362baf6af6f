#!/usr/bin/env bash
# Restores a folder as a Slurm job array. Submit it again to resume.
#   sbatch --array=0-15 --gpus=1 restore.sbatch RAW CLEAN --require-gpu [OPTIONS]
#SBATCH --job-name=denoise-image
#SBATCH --output=denoise-image-%A-%a.log
set -euo pipefail
raw="$1" clean="$2"
shift 2

# Set SHARDS to the first array's size in order to redo only some of its tasks.
shard="$SLURM_ARRAY_TASK_ID/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}"
mkdir -p "$clean"
exec denoise-image "$raw" -o "$clean" --shard "$shard" --skip-existing --json "$@" \
    >>"$clean/shard-$SLURM_ARRAY_TASK_ID.jsonl"
