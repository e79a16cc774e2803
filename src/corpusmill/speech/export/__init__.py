"""Writing the timings and the training sets in the formats that people and toolkits read."""
