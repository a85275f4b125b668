#!/bin/sh
# Grades a class as a Slurm array. From the top of the kit, on a file system that the nodes share:
#   ./test-mr.sh --solution        (builds the kit, once)
#   sbatch --wait docs/examples/class.sbatch submissions
#   main/mrlab merge shards/* --out results
#SBATCH --array=1-8
#SBATCH --cpus-per-task=4
#SBATCH --mem=16G
#SBATCH --time=1:00:00
exec main/mrlab grade-class "$1" --out "shards/$SLURM_ARRAY_TASK_ID" --seed 1 \
  --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
