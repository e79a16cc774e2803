"""The stages that start from text."""
