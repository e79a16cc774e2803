"""What is counted of a build, for summary.json and the page."""
