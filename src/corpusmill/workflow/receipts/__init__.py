"""What jobs have written and from what, and so what is stale and what is the user's."""
