"""Archives and script files, and the matrices in them."""
