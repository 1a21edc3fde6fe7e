"""Each test gets a real provider. Afterwards, every span that it made is held to the registry."""

import json
import re

import pytest
from opentelemetry import context, trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from seamline import sdk
from seamline.sdk import goals, mishaps
from seamline.semconv import attributes as keys
from seamline.semconv import registry

_TYPES = {"string": str, "boolean": bool, "int": int, "string[]": tuple}


class Traced:
    def __init__(self, **options):
        self.exporter = InMemorySpanExporter()
        self.provider = TracerProvider(shutdown_on_exit=False, **options)
        self.provider.add_span_processor(SimpleSpanProcessor(self.exporter))
        self.tracer = self.provider.get_tracer("host")
        self.configure()

    def configure(self, **settings):
        sdk.configure(tracer_provider=self.provider, **settings)

    def all(self, prefix=""):
        return [span for span in self.exporter.get_finished_spans() if span.name.startswith(prefix)]

    def one(self, prefix):
        [span] = self.all(prefix)
        return span

    def json(self, prefix, key):
        return json.loads(self.all(prefix)[-1].attributes[key])

    def request(self):
        return encode_spans(self.all())


@pytest.fixture(scope="session")
def conventions():
    return registry.load()


@pytest.fixture(autouse=True)
def _fresh(monkeypatch):
    monkeypatch.setattr(mishaps, "_said", set())
    monkeypatch.setattr(goals, "known", goals._Goals())
    # A fork or the gate, in an earlier test, sets the provider for the whole process.
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", None)
    before = context.get_current()
    yield
    sdk.configure()
    assert context.get_current() is before


@pytest.fixture
def logged(caplog):
    """A test that does not ask for this must log nothing, or a swallowed failure could pass."""
    return lambda: [record.getMessage() for record in caplog.get_records("call")]


@pytest.fixture
def make_traced(conventions, caplog, request):
    made = []

    def make(**options):
        made.append(Traced(**options))
        return made[-1]

    yield make
    if "logged" not in request.fixturenames:
        assert [record.getMessage() for record in caplog.get_records("call")] == []
    for each in made:
        each.request().SerializeToString()
        for span in each.all():
            _conforms(span, conventions)


@pytest.fixture
def traced(make_traced):
    return make_traced()


def _conforms(span, conventions):
    ours = {key: value for key, value in span.attributes.items() if key.startswith("handoff.")}
    for key, value in ours.items():
        attribute = conventions.attributes[key]
        assert type(value) is _TYPES[attribute.type]
        assert not attribute.members or value in attribute.members
        for text in value if isinstance(value, tuple) else [value] * isinstance(value, str):
            assert 0 < len(text.encode()) <= keys.MAX_BYTES[key]
    if operation := ours.get(keys.OPERATION_NAME):
        [kind] = [each for each in conventions.spans.values() if each.name.split()[0] == operation]
        assert (
            span.name
            == re.sub(
                r"\{(.*)\}", lambda key: ours.get(key[1], span.name[5:] * (operation == "task")), kind.name
            ).strip()
        )
        assert {use.attribute.key for use in kind.uses if use.level == "required"} <= ours.keys()
        assert ours.keys() <= {keys.CORRELATION_ID, *(use.attribute.key for use in kind.uses)}
