# corpusmill build my.yaml --profile workstation
# For a night's run: one failed job does not stop the jobs that do not need it.
cores: all
keep-going: true
retries: 1
