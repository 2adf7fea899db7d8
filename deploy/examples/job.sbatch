#!/bin/bash
#SBATCH --nodes=2 --ntasks-per-node=8 --gpus-per-task=1
# Each rank has its own exporter, so `run` goes inside srun.
srun gpu-exporter run --quiet --summary 'gpu-{job}-{rank}.txt' -- python train.py
gpu-exporter dump --format summary "gpu-$SLURM_JOB_ID"-*.txt
