"""Errors meant for the user: the message names the cause and the next step."""


class RpgError(Exception):
    """A failure that the message explains, so no traceback is shown."""

    exit_code = 1


class InputError(RpgError):
    """Wrong use or bad input."""

    exit_code = 2


class BusyError(RpgError):
    """Another process holds a lock."""
