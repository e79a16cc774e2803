# Snakemake loads this by itself, beside any other profile.
# Receipts in output_dir say what is stale or half-written, and a lock there keeps builds apart,
# so Snakemake's own records, which belong to one working folder, must not decide either.
rerun-triggers: [mtime]
ignore-incomplete: true
nolock: true
scheduler: greedy
# Snakemake's reasons are lists of paths. A dry-run (-n) ends with the receipts' own.
quiet: [reason, host]
