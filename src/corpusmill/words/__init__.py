"""The stage that exports word timings and aligned cuts, and the scoring of timings."""
