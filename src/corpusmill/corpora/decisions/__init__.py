"""What a person decided in review: to keep, to drop or to retype."""
