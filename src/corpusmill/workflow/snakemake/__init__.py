"""All that touches Snakemake: what the rules ask of the plan, and how a run starts and ends."""
