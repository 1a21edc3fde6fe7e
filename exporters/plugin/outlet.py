"""The inner exporter, shared by the originals and the added spans."""

import threading
from collections.abc import Callable, Sequence

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult


class Outlet(SpanExporter):
    """An exporter may not be called twice at once. Originals go first: they wait for one call at most."""

    def __init__(self, inner: SpanExporter, remake: Callable[[], SpanExporter] | None = None) -> None:
        """`remake` gives a forked child an exporter of its own, since a connection cannot be shared."""
        self._inner, self._remake = inner, remake
        self._inherited: list[SpanExporter] = []
        self._is_inherited = self._is_closed = False
        self._reset()

    def _reset(self) -> None:
        self._turn = threading.Condition()
        self._originals = 0
        self._is_adding = False

    def forked(self) -> None:
        self._reset()
        self._is_inherited = True

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        turn = self._turn
        with turn:
            self._originals += 1
        try:
            with turn:
                turn.wait_for(lambda: not self._is_adding)
                inner = self._own()
            return inner.export(spans)
        finally:
            with turn:
                self._originals -= 1
                turn.notify_all()

    def export_added(self, spans: Sequence[ReadableSpan]) -> bool:
        turn = self._turn
        with turn:
            turn.wait_for(lambda: not self._originals)
            if self._is_closed:
                return False
            inner = self._own()
            self._is_adding = True
        try:
            return inner.export(spans) is not SpanExportResult.FAILURE
        finally:
            with turn:
                self._is_adding = False
                turn.notify_all()

    def force_flush(self, timeout_millis: int = 30000) -> bool:
        return self._is_parents() or self._inner.force_flush(timeout_millis) is not False

    def shutdown(self) -> None:
        was_closed, self._is_closed = self._is_closed, True
        if not was_closed and not self._is_parents():
            self._inner.shutdown()

    def _is_parents(self) -> bool:
        return self._is_inherited and self._remake is not None

    def _own(self) -> SpanExporter:
        if self._is_inherited and self._remake:
            # It is kept, since collecting it could close a connection that the parent still uses.
            self._inherited.append(self._inner)
            self._inner, self._is_inherited = self._remake(), False
        return self._inner
