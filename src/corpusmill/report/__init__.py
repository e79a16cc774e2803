"""report.html and summary.json: a build's figures, with samples to look at and listen to."""
