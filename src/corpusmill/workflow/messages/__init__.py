"""What a build says to its user."""
