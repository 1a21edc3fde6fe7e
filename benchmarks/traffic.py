"""Seeded spans to measure with: replays of the framework recordings, plain HTTP traffic, and a mix."""

import gzip
import hashlib
import itertools
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import ResourceSpans, ScopeSpans, Span

from seamline.otlp.signals import Signal
from seamline.receivers import otlp_json

BATCH_SPANS = 512  # The SDKs' default.

_RECORDINGS = Path(__file__).parents[1] / "tests/recordings"
_IDENTITY_KEYS = ("session.id", "gen_ai.conversation.id", "user.id", "enduser.id")
_GENERATED_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=call_)[A-Za-z0-9]{16,}"
# Three digits or more, with any separators and cents. The digits of a \u escape are not a number.
_NUMBER = r"(?<![\d.])(?<!\\u)(?<!\\u\w)(?:\d{1,3}(?:,\d{3})+|\d{3,})(?:\.\d+)?"
# A number in this many recordings is a year, a status code or policy, and is the same for every user.
_SHARED_BY = 3
_ROUTES = ("/orders/{id}", "/customers/{id}", "/stock/{id}")


@dataclass(frozen=True)
class Batch:
    body: bytes
    spans: int


def agent_runs() -> Iterator[ExportTraceServiceRequest]:
    """The recordings in turn, without end, each time as a new run of a new user."""
    recordings = [_read(path) for path in sorted(_RECORDINGS.glob("*.jsonl.gz"))]
    seen = Counter(number for recording in recordings for number in _numbers(recording))
    shared = {number for number, count in seen.items() if count >= _SHARED_BY}
    return (_replay(each, copy, shared) for copy, each in enumerate(itertools.cycle(recordings)))


def plain_traces() -> Iterator[ExportTraceServiceRequest]:
    """A web service with no agents: a server span and three client spans a trace."""
    chance = random.Random(0)
    return (_web_request(number, chance) for number in itertools.count())


def mixed(
    runs: Iterable[ExportTraceServiceRequest], traces: Iterator[ExportTraceServiceRequest]
) -> Iterator[ExportTraceServiceRequest]:
    """After each run, a plain trace for each of its spans. So one span in five is an agent's."""
    for run in runs:
        yield run
        yield from itertools.islice(traces, len(_spans(run)))


def agent_batches() -> Iterator[Batch]:
    return batches(agent_runs())


def plain_batches() -> Iterator[Batch]:
    return batches(plain_traces())


def batches(requests: Iterable[ExportTraceServiceRequest], *, small: bool = False) -> Iterator[Batch]:
    """Of 512 spans, or if `small` of 1 to 8."""
    chance = random.Random(0)
    sizes = (chance.randint(1, 8) if small else BATCH_SPANS for _ in itertools.count())
    batch, size, wanted = ExportTraceServiceRequest(), 0, next(sizes)
    for request in requests:
        for resource in request.resource_spans:
            for scope in resource.scope_spans:
                spans = scope.spans[:]
                while spans:
                    taken, spans = spans[: wanted - size], spans[wanted - size :]
                    _place(batch, resource, scope).spans.extend(taken)
                    size += len(taken)
                    if size == wanted:
                        yield Batch(batch.SerializeToString(), size)
                        batch, size, wanted = ExportTraceServiceRequest(), 0, next(sizes)


def _place(batch: ExportTraceServiceRequest, resource: ResourceSpans, scope: ScopeSpans) -> ScopeSpans:
    if not batch.resource_spans or batch.resource_spans[-1].resource != resource.resource:
        batch.resource_spans.add(resource=resource.resource)
    scopes = batch.resource_spans[-1].scope_spans
    if not scopes or scopes[-1].scope != scope.scope:
        scopes.add(scope=scope.scope)
    return scopes[-1]


def _read(path: Path) -> ExportTraceServiceRequest:
    recording = ExportTraceServiceRequest()
    for line in gzip.decompress(path.read_bytes()).splitlines():
        recording.MergeFromString(otlp_json.decode(Signal.TRACES, otlp_json.parse(line)).SerializeToString())
    return recording


def _spans(request: ExportTraceServiceRequest) -> list[Span]:
    return [
        span for resource in request.resource_spans for scope in resource.scope_spans for span in scope.spans
    ]


def _texts(request: ExportTraceServiceRequest) -> Iterator[KeyValue]:
    for span in _spans(request):
        for attributes in (span.attributes, *(event.attributes for event in span.events)):
            yield from (attribute for attribute in attributes if attribute.value.string_value)


def _numbers(recording: ExportTraceServiceRequest) -> set[str]:
    texts = {attribute.value.string_value for attribute in _texts(recording)}
    return {_whole_part(number) for text in texts for number in re.findall(_NUMBER, text)}


def _whole_part(number: str) -> str:
    return number.partition(".")[0].replace(",", "")


def _replay(recording: ExportTraceServiceRequest, copy: int, shared: set[str]) -> ExportTraceServiceRequest:
    """The same run with other ids and values. What was equal within it still is, in any format."""
    replay = ExportTraceServiceRequest()
    replay.CopyFrom(recording)
    # Zero stays, so that 73.4 and 73.40 stay equal and no number gains a leading zero.
    digits = str.maketrans("123456789", "".join(random.Random(copy).sample("123456789", 9)))
    identities = sorted({each.value.string_value for each in _texts(replay) if each.key in _IDENTITY_KEYS})
    pattern = re.compile("|".join([*map(re.escape, reversed(identities)), _GENERATED_ID, f"({_NUMBER})"]))

    def fresh(old: bytes) -> bytes:
        return hashlib.shake_128(b"%d %b" % (copy, old)).digest(len(old))

    def change(match: re.Match[str]) -> str:
        old = match[0]
        if match[1]:
            return old if _whole_part(old) in shared else old.translate(digits)
        return "".join(
            "-" if was == "-" else new for was, new in zip(old, fresh(old.encode()).hex(), strict=False)
        )

    rewrite = cache(lambda text: pattern.sub(change, text))
    for attribute in _texts(replay):
        attribute.value.string_value = rewrite(attribute.value.string_value)
    for span in _spans(replay):
        span.trace_id, span.span_id = fresh(span.trace_id), fresh(span.span_id)
        span.parent_span_id = fresh(span.parent_span_id)
        for link in span.links:
            link.trace_id, link.span_id = fresh(link.trace_id), fresh(link.span_id)
        span.start_time_unix_nano += copy * 10**9
        span.end_time_unix_nano += copy * 10**9
    return replay


def _web_request(number: int, chance: random.Random) -> ExportTraceServiceRequest:
    request = ExportTraceServiceRequest.FromString(_blank_web_request(*chance.choices(_ROUTES, k=4)))
    trace_id, root_id = chance.randbytes(16), chance.randbytes(8)
    start = 1_790_000_000 * 10**9 + number * 10**7
    *calls, root = spans = request.resource_spans[0].scope_spans[0].spans[:]
    for span in spans:
        span.trace_id, span.start_time_unix_nano = trace_id, start
        span.attributes[0].value.string_value += str(chance.getrandbits(20))
        span.attributes[1].value.string_value += str(chance.getrandbits(8))
    for span in calls:
        span.span_id, span.parent_span_id = chance.randbytes(8), root_id
        span.end_time_unix_nano = start + chance.getrandbits(23)
    root.span_id, root.kind, root.end_time_unix_nano = root_id, Span.SPAN_KIND_SERVER, start + 9 * 10**6
    return request


@cache
def _blank_web_request(*routes: str) -> bytes:
    resource = ResourceSpans(scope_spans=[ScopeSpans()])
    resource.resource.attributes.extend(_attributes({"service.name": "shop"}))
    for route in routes:
        attributes: dict[str, str | int] = {
            "url.path": route.removesuffix("{id}"),
            "client.address": "192.0.2.",
            "http.request.method": "GET",
            "http.route": route,
            "http.response.status_code": 200,
            "url.scheme": "https",
            "server.address": "shop.example",
            "server.port": 443,
            "network.protocol.version": "1.1",
            "user_agent.original": "shop-app/4.2 (Linux; x86_64)",
        }
        resource.scope_spans[0].spans.add(
            name=f"GET {route}", kind=Span.SPAN_KIND_CLIENT, attributes=_attributes(attributes)
        )
    return ExportTraceServiceRequest(resource_spans=[resource]).SerializeToString()


def _attributes(values: dict[str, str | int]) -> list[KeyValue]:
    return [
        KeyValue(
            key=key,
            value=AnyValue(string_value=value) if isinstance(value, str) else AnyValue(int_value=value),
        )
        for key, value in values.items()
    ]
