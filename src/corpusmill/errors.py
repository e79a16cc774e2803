"""The one exception for mistakes that a user can mend. Anything else is a bug, with a traceback."""


class UserError(ValueError):
    """Bad input or a bad setting. The message names the file, the record and the remedy."""
