"""Mistakes that a user can mend. Anything else is a bug, with a traceback."""


class UserError(ValueError):
    """Bad input or a bad setting. The message names the file, the record and the remedy."""


class ChangedInputError(UserError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{path} has changed since the build was planned. Build again.")
