"""The files through which stages meet."""
