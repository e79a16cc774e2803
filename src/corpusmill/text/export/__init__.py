"""The text as it is trained on, in the formats of other tools."""
