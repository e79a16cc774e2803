"""Timed text as people edit it: TextGrids, ELAN files and subtitles."""
