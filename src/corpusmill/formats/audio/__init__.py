"""Audio files, commands that print audio, and filterbanks."""
