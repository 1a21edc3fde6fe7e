"""Why a fork does not start."""


class ForkError(Exception):
    """The message names the cause and the way out. Further lines are indented."""
