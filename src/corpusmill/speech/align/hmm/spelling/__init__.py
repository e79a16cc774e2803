"""From a transcript to the letters or phones of its words."""
