"""The advisory locks that Seamline takes in its database."""

from enum import IntEnum

_OURS = int.from_bytes(b"SLrc") << 32


class Lock(IntEnum):
    FORMAT = _OURS + 1
    """While the tables are made or upgraded."""
    WRITING = _OURS + 2
    """Shared by every transaction that writes. An erasure or an upgrade takes it alone."""
    UPKEEP = _OURS + 3
    ANALYSIS = _OURS + 4
    """For as long as analysis runs. Replicas share it; a sidecar with a journal of its own takes it alone."""
    LEASING = _OURS + 16
    """While a replica chooses its next runs."""
