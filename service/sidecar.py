"""The whole sidecar: receivers, the journal, a forwarder per backend, and the analysis process.

    with Sidecar(config) as sidecar:
        ...  # Send OTLP to sidecar.grpc_address or sidecar.http_address.

Leaving the block stops the receivers, settles open runs and drains the exporters, in that order.
"""

import logging
import threading
import time
from contextlib import ExitStack
from typing import Self

from seamline.otlp.signals import Signal
from seamline.service.alerts import alert_outputs
from seamline.service.backends import backend_output
from seamline.service.config import Config
from seamline.service.counters import Counters
from seamline.service.journalling import open_journalling
from seamline.service.listeners import Hooks, listen
from seamline.service.monitor import Monitor
from seamline.service.ports import check_ports
from seamline.service.status import write_status
from seamline.service.supervisor import Supervisor
from seamline.store.database import StoreError, UnreachableError
from seamline.store.lock import hold_folder
from seamline.store.record_link import leave_link
from seamline.store.record_opening import prepare_record
from seamline.store.refused import Refused

_log = logging.getLogger(__name__)

_CHORE_SECONDS = 1.0


class StartError(Exception):
    """The sidecar cannot start. The message says why."""


class Sidecar:
    def __init__(self, config: Config) -> None:
        """Start, and return once both receivers listen. Raises PortError or StartError."""
        check_ports(config)
        self._config = config
        # Each part that starts pushes its own stop, so a failed start is undone like a shutdown.
        with ExitStack() as stack:
            try:
                self._start(stack)
            except (OSError, StoreError) as error:
                raise StartError(str(error)) from error
            self._running = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def stop(self) -> None:
        """Shut down within the times in `config.shutdown`. A second call does nothing."""
        self._running.close()

    def _start(self, stack: ExitStack) -> None:
        config, counters = self._config, Counters()
        outputs = [backend_output(each, config.analysis) for each in config.exporters] + alert_outputs(config)
        stack.enter_context(hold_folder(config.data))
        refused = stack.enter_context(Refused(config.data, config.journal.refused_mib * 2**20))
        self._prepare_record()

        journalling = self._journalling = open_journalling(config, outputs, refused, counters, stack)
        last_chores = stack.enter_context(ExitStack())
        for forwarder in journalling.forwarders:
            forwarder.start()
        stack.callback(self._drain)
        supervisor = Supervisor(config, counters)
        stack.callback(self._settle, supervisor)

        self._monitor = Monitor(config.data, journalling, refused, supervisor, counters)
        for signal in Signal:
            counters.accepted.add(0, signal)
        counters.turned_away.add(0, "unavailable")

        def turned_away(reason: str) -> None:
            counters.turned_away.add(1, reason)
            if reason == "unavailable":
                supervisor.note_refusal()

        hooks = Hooks(
            journalling.store, turned_away, journalling.obstacle, self._monitor.metrics, journalling.remarks
        )
        listening = listen(config.receivers, hooks, stack)
        self.grpc_address, self.http_address = listening.grpc, listening.http

        self._leave_status()
        last_chores.callback(self._leave_status)
        last_chores.callback(journalling.scrub)
        stopping = threading.Event()
        chores = threading.Thread(target=self._do_chores, args=(stopping,), name="chores", daemon=True)
        chores.start()
        stack.callback(chores.join)
        stack.callback(stopping.set)

    def _prepare_record(self) -> None:
        """Left to the analysis process, a record that it cannot read would only have it restart for ever."""
        try:
            prepare_record(self._config.place)
        except UnreachableError as error:
            _log.warning("%s. Analysis waits for it, and forwarding starts.", error)
        leave_link(self._config.data, self._config.place)

    def _do_chores(self, stopping: threading.Event) -> None:
        while not stopping.wait(_CHORE_SECONDS):
            self._journalling.tidy()
            self._leave_status()

    def _leave_status(self) -> None:
        try:
            status = self._monitor.status(
                self._journalling.obstacle(), str(self.grpc_address), str(self.http_address)
            )
            write_status(self._config.data, status)
        except (OSError, StoreError) as error:
            _log.warning("cannot leave a status in the data folder: %s", error)

    def _settle(self, supervisor: Supervisor) -> None:
        if not supervisor.finish(self._config.shutdown.settle_seconds):
            _log.warning("analysis did not finish. It goes on from the journal at the next start.")

    def _drain(self) -> None:
        deadline = time.monotonic() + self._config.shutdown.drain_seconds
        for forwarder in self._journalling.forwarders:
            forwarder.drain()
        for forwarder in self._journalling.forwarders:
            forwarder.stop(deadline)
