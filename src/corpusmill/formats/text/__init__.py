"""The files that the text stages exchange."""
