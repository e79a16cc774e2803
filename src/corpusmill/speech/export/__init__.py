"""Writing the final alignments in the formats that people and toolkits read."""
