"""The adapter's exception type."""


class AdapterError(Exception):
    """A fatal error. The message names the cause."""
