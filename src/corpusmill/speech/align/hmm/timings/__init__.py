"""From a path through the HMM to the times and scores of words."""
