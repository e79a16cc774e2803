"""Analyzers, which turn each word into a tag, stems and affixes, and the jobs that run them."""
