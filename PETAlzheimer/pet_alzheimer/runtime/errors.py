"""The errors that callers are expected to handle."""


class Refusal(Exception):
    """An input that cannot give a trustworthy answer. The message names the cause, in words for the user."""


class Cancelled(Exception):
    """Raised by a progress callback to stop the work in hand."""
