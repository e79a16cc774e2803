"""One planner for each file in rules/. Each has `add_jobs(planner)`."""
