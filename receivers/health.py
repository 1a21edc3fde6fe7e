"""What probes and scrapers are told."""

import threading
from collections.abc import Callable


class Health:
    def __init__(
        self,
        obstacle: Callable[[], str | None] = lambda: None,
        metrics: Callable[[], bytes] = bytes,
        remarks: Callable[[], str] = str,
    ) -> None:
        """All but `remarks` may block."""
        self._obstacle = obstacle
        self.metrics, self.remarks = metrics, remarks
        self.stopping = threading.Event()

    def obstacle(self) -> str | None:
        """Why the sidecar is not ready, if it is not."""
        return "the sidecar is stopping" if self.stopping.is_set() else self._obstacle()
