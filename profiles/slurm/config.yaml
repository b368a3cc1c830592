# snakemake --profile profiles/slurm. Copy this folder to add your account and partitions.
executor: slurm
jobs: 100
# Downloads, charts and the report run on the login node.
local-cores: 2
max-threads: 4
latency-wait: 60
# Memory and time grow with each attempt.
retries: 2
rerun-incomplete: true
keep-going: true

# Model jobs work out their own GPUs, memory and time.
default-resources:
  mem_mb: 8000 * attempt
  runtime: 120 * attempt
  # A job is one process, so all its GPUs must be in one machine.
  nodes: 1
  # slurm_account: my-lab

set-resources:
  fit_detector:
    mem_mb: 24000 * attempt
