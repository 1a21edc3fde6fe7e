"""Which telemetry is one user's, one run's or one trace's, and how to take it out of a request."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.metrics.v1.metrics_pb2 import Metric
from opentelemetry.proto.resource.v1.resource_pb2 import Resource
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from seamline.exporters.content import reduced
from seamline.exporters.webhook_alert import is_alert
from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal, item_count
from seamline.processor.dialects import DIALECTS
from seamline.processor.masking import Masker
from seamline.processor.reading import Emitter, Reader
from seamline.processor.settings import Content
from seamline.processor.spans import plain_attributes
from seamline.processor.steps import Source, Step
from seamline.semconv import attributes as keys
from seamline.service.extensions import installed_extensions
from seamline.store.labels import FORK, LINK, RUN, USER, step_labels, user_labels
from seamline.store.pruning import prune
from seamline.store.record_erasure import RecordEraser, TraceName

_RUN_KEYS = {keys.CORRELATION_ID, "gen_ai.conversation.id", "session.id"}


class Kind(StrEnum):
    USER = "user"
    RUN = "run"
    TRACE = "trace"


@dataclass(frozen=True)
class Subject:
    kind: Kind
    id: str

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"


@dataclass
class _Trace:
    labels: set[str] = field(default_factory=set)
    parents: dict[str, str] = field(default_factory=dict)
    users: dict[str, set[str]] = field(default_factory=dict)
    """Of the spans that name any."""


class Scope:
    """Show it every request with `survey`, then `decide`. After that it can take its subject `out_of` one."""

    def __init__(self, subject: Subject, record: RecordEraser) -> None:
        self._subject, self._record = subject, record
        masker = self._masker = Masker(record.key)
        self._reader = Reader((*DIALECTS, *installed_extensions().dialects), masker, Counter())
        # An id that is an email address is masked in a recorded resource and in a run's id.
        spellings = {subject.id, masker.mask(subject.id)}
        self._marks = {
            Kind.USER: {USER + masker.digest(each) for each in spellings},
            Kind.RUN: {RUN + each for each in spellings},
            Kind.TRACE: set(),
        }[subject.kind]
        self._seen: dict[TraceName, _Trace] = {}
        self._loose: set[str] = set()
        self.tenants: set[str] = set()
        self.traces: set[TraceName] = set()
        self.quoting: set[TraceName] = set()
        """Other people's traces, whose added spans lose their content."""
        self.spared: dict[TraceName, set[str]] = {}
        """Spans that are another user's, in a trace that served both."""

    def survey(self, envelope: Envelope) -> None:
        if envelope.signal is Signal.TRACES:
            for group in ExportTraceServiceRequest.FromString(envelope.body).resource_spans:
                source = Source(group.resource.SerializeToString())
                for scope in group.scope_spans:
                    emitter = Emitter(source, plain_attributes(group.resource.attributes), scope.scope.name)
                    for span in scope.spans:
                        step = self._reader.step(span, emitter)
                        self._note(envelope.tenant, step, self._labels(span.attributes))
            return
        if envelope.signal is Signal.LOGS:
            for logs in ExportLogsServiceRequest.FromString(envelope.body).resource_logs:
                for log in (each for scope in logs.scope_logs for each in scope.log_records if each.trace_id):
                    name = TraceName(envelope.tenant, log.trace_id.hex())
                    self._seen.setdefault(name, _Trace()).labels |= self._labels(log.attributes)
        if self._pruned(envelope) != envelope.body:
            self._loose.add(envelope.tenant)

    def decide(self, tenant: str | None) -> None:
        for name, labels in self._record.labels().items():
            self._seen.setdefault(name, _Trace()).labels |= labels
        self._recall()
        found = self._found() | self._record.erased_before(str(self._subject), self._seen)
        found = self._with_forks(found)
        self.traces = {name for name in found if tenant in (None, name.tenant)}
        self.tenants = {name.tenant for name in self.traces} | {t for t in self._loose if tenant in (None, t)}
        for name in self.traces if self._subject.kind is Kind.USER else ():
            for step in self._record.steps(name):
                self._note(name.tenant, step)
            if spared := self._of_others(self._seen.get(name, _Trace())):
                self.spared[name] = spared

    def out_of(self, envelope: Envelope) -> Envelope | None:
        if envelope.tenant not in self.tenants or (body := self._pruned(envelope)) == envelope.body:
            return envelope
        if body is None:
            return None
        if is_alert(envelope):  # It is one item, however many examples it has left.
            return replace(envelope, body=body)
        return replace(envelope, body=body, items=item_count(envelope.signal.request_type.FromString(body)))

    def _recall(self) -> None:
        """Learn of traces that only their receipts still name."""

        def recall(labels: set[str], trace_id: str = "") -> None:
            for name, own in self._record.receipted(labels, trace_id):
                self._seen.setdefault(name, _Trace()).labels |= own

        subject = self._subject
        recall(self._marks, "" if subject.kind is Kind.USER else subject.id)
        if subject.kind is Kind.USER:
            # The rest of their conversations, which may not name them.
            theirs = [trace.labels for trace in self._seen.values() if trace.labels & self._marks]
            recall({run for labels in theirs for run in _of(RUN, labels)})

    def _note(self, tenant: str, step: Step, more: Iterable[str] = ()) -> None:
        trace = self._seen.setdefault(TraceName(tenant, step.trace_id), _Trace())
        labels = step_labels(step, self._masker) | self._marks.intersection(more)
        trace.labels |= labels
        trace.parents[step.span_id] = step.parent_id
        if users := _of(USER, labels):
            trace.users.setdefault(step.span_id, set()).update(users)

    def _labels(self, attributes: Iterable[KeyValue]) -> set[str]:
        runs = plain_attributes(pair for pair in attributes if pair.key in _RUN_KEYS).values()
        return user_labels(attributes, self._masker) | {f"{RUN}{run}" for run in runs}

    def _found(self) -> set[TraceName]:
        subject, seen = self._subject, self._seen
        if subject.kind is Kind.TRACE:
            return {name for name in seen if name.id == subject.id}
        found = {name for name, trace in seen.items() if trace.labels & self._marks}
        if subject.kind is Kind.RUN:
            found |= self._record.in_runs(run=self._masker.mask(subject.id))
            found |= {
                name for name, trace in seen.items() if name.id == subject.id and not _of(RUN, trace.labels)
            }
        else:
            found |= self._record.in_runs(user=self._masker.digest(subject.id))
        # Analysis would join these to the run, but may not have got that far.
        ties = {(name.tenant, LINK + name.id) for name in found}
        if subject.kind is Kind.USER:
            ties |= {
                (name.tenant, run) for name in found for run in _of(RUN, seen.get(name, _Trace()).labels)
            }
            for name, trace in seen.items():
                if _of(USER, trace.labels) - self._marks:
                    ties -= {(name.tenant, run) for run in _of(RUN, trace.labels)}
        for name, trace in seen.items():
            own = _of(RUN, trace.labels) or _of(LINK, trace.labels)
            if own and not _of(USER, trace.labels) and all((name.tenant, tie) in ties for tie in own):
                found.add(name)
        return found

    def _with_forks(self, found: set[TraceName]) -> set[TraceName]:
        """A fork holds its origin's content, under no user's name."""
        forks: dict[TraceName, list[TraceName]] = {}
        for name, trace in self._seen.items():
            for label in _of(FORK, trace.labels):
                forks.setdefault(TraceName(name.tenant, label.removeprefix(FORK)), []).append(name)
        waiting = list(found)
        while waiting:
            waiting += (more := forks.pop(waiting.pop(), []))
            found.update(more)
        return found

    def _of_others(self, trace: _Trace) -> set[str]:
        """The spans at or under another user's key, and not under the subject's."""
        above: dict[str, frozenset[str]] = {"": frozenset()}
        for start in trace.parents:
            path: dict[str, None] = {}
            at = start
            while at not in above and at not in path:
                path[at] = None
                at = trace.parents.get(at, "")
            users = above.get(at, frozenset())
            for span in reversed(path):
                users = above[span] = users | trace.users[span] if span in trace.users else users
        return {span for span, users in above.items() if users and not users & self._marks}

    def _pruned(self, envelope: Envelope) -> bytes | None:
        change = {Signal.TRACES: self._span, Signal.LOGS: self._log, Signal.METRICS: self._metric}
        return prune(envelope.body, partial(change[envelope.signal], envelope))

    def _covers(self, tenant: str, trace_id: bytes, span_id: bytes) -> bool:
        name = TraceName(tenant, trace_id.hex())
        return name in self.traces and span_id.hex() not in self.spared.get(name, ())

    def _names_subject(self, resource: bytes, attributes: Iterable[KeyValue]) -> bool:
        return bool(self._marks & self._labels([*Resource.FromString(resource).attributes, *attributes]))

    def _span(self, envelope: Envelope, _: bytes, item: bytes) -> bytes | None:
        span = Span.FromString(item)
        if self._covers(envelope.tenant, span.trace_id, span.span_id):
            return None
        is_ours = envelope.added and any(
            pair.key in (keys.VERDICT, keys.FINDING_KIND) for pair in span.attributes
        )
        name = TraceName(envelope.tenant, span.trace_id.hex())
        if is_ours and (name in self.quoting or name in self.spared):
            return reduced(span, Content.NONE).SerializeToString()
        return item

    def _log(self, envelope: Envelope, resource: bytes, item: bytes) -> bytes | None:
        log = LogRecord.FromString(item)
        is_covered = self._covers(envelope.tenant, log.trace_id, log.span_id)
        return None if is_covered or self._names_subject(resource, log.attributes) else item

    def _metric(self, _: Envelope, resource: bytes, item: bytes) -> bytes | None:
        metric = Metric.FromString(item)
        points = getattr(metric, kind).data_points if (kind := metric.WhichOneof("data")) else []
        theirs = [at for at, point in enumerate(points) if self._names_subject(resource, point.attributes)]
        if not theirs:
            return item
        for at in reversed(theirs):
            del points[at]
        return metric.SerializeToString() if points else None


def _of(kind: str, labels: set[str]) -> set[str]:
    return {label for label in labels if label.startswith(kind)}
