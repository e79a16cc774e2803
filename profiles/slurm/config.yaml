# corpusmill build my.yaml --profile slurm
# The account, the partitions and the GPU model are the config's `compute` settings.
executor: slurm
jobs: 200
# The login node has no GPU to count, so say how many to use at once. `device: cpu` asks for none.
resources:
  gpu: 16
# Each retry doubles the job's memory and time.
retries: 2
keep-going: true
show-failed-logs: true
latency-wait: 60
