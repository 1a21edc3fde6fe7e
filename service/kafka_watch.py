"""Looks at Kafka in the background, so that a probe or a scrape never waits for a broker."""

import logging
import threading
from collections.abc import Collection, Mapping

from seamline.service.status import Lag
from seamline.store.database import StoreError
from seamline.store.kafka.cluster import Behind, Cluster

_log = logging.getLogger(__name__)

_LOOK_EVERY = 2.0


class Watch:
    def __init__(self, cluster: Cluster, groups: Mapping[str, Collection[str]]) -> None:
        """`groups` gives each one's topics. The cluster is closed after `stop`."""
        self.is_reachable = True
        self.trouble: str | None = None
        """Why the lags are out of date."""
        self._cluster, self._groups = cluster, groups
        self._behind = dict.fromkeys(groups, Behind())
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="kafka watch", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(1.0)

    def lag(self, group: str) -> Lag:
        records, since = self._behind[group]
        return Lag.since(since, records)

    def _run(self) -> None:
        failures = 0
        while not self._stopping.is_set():
            try:
                self._look()
                failures, self.trouble = 0, None
            except StoreError as error:
                failures += 1
                # One failure is usual while a partition changes leader.
                if failures > 1 or not self.is_reachable:
                    self.trouble = str(error)
                    _log.warning("%s", error)
            self._stopping.wait(_LOOK_EVERY)
        self._cluster.close()

    def _look(self) -> None:
        try:
            partitions = self._cluster.partitions()
        except StoreError:
            self.is_reachable = False
            raise
        self.is_reachable = True
        extents = self._cluster.extents(partitions)
        for group, topics in self._groups.items():
            if not self._stopping.is_set():
                self._behind[group] = self._cluster.behind(group, topics, extents)
