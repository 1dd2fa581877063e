"""The error that a user can put right."""


class UserError(Exception):
    """Shown without a traceback. The message names the file or setting, and the fix."""
