"""Running one job, on this machine or on a cluster's node."""
