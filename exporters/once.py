"""Sends an added span once, when both this sidecar and a plugin or sidecar before it have added it.

The two have the same id, and a backend would show both. Whichever comes first goes on. Nothing else is
touched: a request is rewritten only to take such a second copy out.
"""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from seamline.exporters.stage import Stage
from seamline.otlp.envelope import Entry, Envelope
from seamline.otlp.signals import Signal, item_count
from seamline.semconv.attributes import SCOPE_NAME

# The two copies come seconds apart.
_REMEMBERED = 20_000
_MARKER = SCOPE_NAME.encode()


class Once:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._was_ours: OrderedDict[tuple[str, bytes], bool] = OrderedDict()

    @property
    def oldest_held(self) -> int | None:
        return self._stage.oldest_held

    def push(self, entries: Sequence[Entry], now: float) -> list[Envelope]:
        return self._sifted(self._stage.push(entries, now))

    def flush(self) -> list[Envelope]:
        return self._sifted(self._stage.flush())

    def _sifted(self, envelopes: Iterable[Envelope]) -> list[Envelope]:
        return [rest for each in envelopes if (rest := self._without_copies(each))]

    def _without_copies(self, envelope: Envelope) -> Envelope | None:
        if envelope.signal is not Signal.TRACES or _MARKER not in envelope.body:
            return envelope
        request = ExportTraceServiceRequest.FromString(envelope.body)
        before = item_count(request)
        for scope in (scope for group in request.resource_spans for scope in group.scope_spans):
            if scope.scope.name == SCOPE_NAME:
                for at in reversed(range(len(scope.spans))):
                    key = envelope.tenant, scope.spans[at].trace_id + scope.spans[at].span_id
                    if self._was_ours.setdefault(key, envelope.added) != envelope.added:
                        del scope.spans[at]
        while len(self._was_ours) > _REMEMBERED:
            self._was_ours.popitem(last=False)
        if (left := item_count(request)) == before:
            return envelope
        return replace(envelope, body=request.SerializeToString(), items=left) if left else None
