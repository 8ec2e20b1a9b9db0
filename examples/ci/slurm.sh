#!/bin/sh
# One shard of the suite for each task of a Slurm array. From the project, on a shared disk:
#
#   sbatch --wait slurm.sh
#   journey report shards/*.json --junit report.xml
#
#SBATCH --job-name=journey
#SBATCH --array=0-2
#SBATCH --output=shard-%a.log
exec journey matrix --shard auto --jobs "${SLURM_CPUS_PER_TASK:-1}" \
  --cache "${JOURNEY_CACHE:-$HOME/.cache/journey}" --out "shards/$SLURM_ARRAY_TASK_ID.json"
