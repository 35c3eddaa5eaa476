"""Failures that are not the model's mistake. A model's mistake becomes an observation instead."""


class WeebillError(Exception):
    """A failure whose message is written for the user."""


class InputError(WeebillError, ValueError):
    """Bad usage or input: running it again unchanged fails again."""


class TooLongError(InputError):
    """The task does not fit the model's window."""


class OutageError(WeebillError):
    """A model or a source broke while running: the episode ends as `error` and is worth redoing."""
