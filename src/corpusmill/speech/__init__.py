"""The stages that start from recordings."""
