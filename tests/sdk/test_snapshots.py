import dataclasses
import json
from collections import OrderedDict, namedtuple
from datetime import UTC, datetime
from decimal import Decimal
from enum import Enum
from hashlib import sha256
from uuid import UUID

import pydantic
import pydantic.v1
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.sdk.trace import SpanLimits

from seamline import sdk
from seamline.processor.snapshots import compare
from seamline.sdk.snapshots import Snapshot
from seamline.semconv import attributes as keys

UNREAD = {"$type": "object"}


@dataclasses.dataclass(slots=True)
class Slotted:
    seats: int
    lead: str


class Modern(pydantic.BaseModel):
    seats: int
    lead: str
    kept_back: str = pydantic.Field("x", exclude=True)


class Legacy(pydantic.v1.BaseModel):
    seats: int
    lead: str
    kept_back: str = pydantic.v1.Field("x", exclude=True)


class Computing(Modern):
    @pydantic.computed_field
    def price(self) -> int:
        raise RuntimeError


class Client:
    def __init__(self):
        self.api_key = "hunter2"

    def __repr__(self):
        raise RuntimeError

    @property
    def tolerance(self):
        raise RuntimeError


class Unspeakable:
    def __str__(self):
        raise RuntimeError


def stub(text):
    return {"$type": "string", "$length": len(text), "$digest": sha256(text.encode()).hexdigest()}


def cycle():
    loop = {"n": 1}
    loop["self"] = loop
    return loop


@pytest.mark.parametrize(
    "kind", [OrderedDict, Slotted, Modern, Legacy, Computing, namedtuple("Row", "seats lead")]
)
def test_every_kind_of_record_gives_the_same_json(kind):
    record = kind(seats=40, lead="L-204")
    assert Snapshot(record).encoded == b'{"lead":"L-204","seats":40}'
    assert Snapshot([record]).encoded == b'[{"lead":"L-204","seats":40}]'


@pytest.mark.parametrize(
    "value, expected",
    [
        (cycle(), {"n": 1, "self": UNREAD}),
        (b"text", "text"),
        (b"\xff", {"$type": "string", "$digest": sha256(b"\xff").hexdigest()}),
        (float("nan"), None),
        (2**80, 2**80),
        ("a\ud800", "a\ufffd"),
        ({10, 9, "a"}, [9, 10, "a"]),
        ({1: 2, None: 3, (4, 5): 6}, {"1": 2, "null": 3, "[4,5]": 6}),
        (Client(), UNREAD),
        (Unspeakable(), UNREAD),
        (pydantic.SecretStr("hunter2"), "**********"),
        (pydantic.v1.SecretBytes(b"hunter2"), "**********"),
        (
            pydantic.create_model("Login", key=(pydantic.SecretStr, "..."))(key="hunter2"),
            {"key": "**********"},
        ),
        (Decimal("12.50"), "12.50"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
        (datetime(2025, 1, 2, tzinfo=UTC), "2025-01-02T00:00:00+00:00"),
        (Enum("Tier", {"GOLD": "gold"}).GOLD, "gold"),
        (Modern.model_construct(seats="40", lead=1), {"seats": "40", "lead": 1}),
    ],
    ids=lambda value: type(value).__name__,
)
def test_an_awkward_value_reads_alike_whatever_is_beside_it(traced, value, expected):
    for payload in ({"v": value}, {"v": value, 1: "only the slow path takes this key"}):
        sdk.send("b", payload)
        assert traced.json("send", keys.MESSAGE_PAYLOAD)["v"] == expected


def test_endless_shapes_end(traced):
    deep, web = [], [[] for _ in range(14)]
    for _ in range(5000):
        deep = [deep]
    for node in web:
        node += web
    sdk.send("b", {"deep": deep, "web": web, "huge": 10**5000, "kept": 1})
    found = traced.json("send", keys.MESSAGE_PAYLOAD)
    assert (found["kept"], found["huge"]["$type"]) == (1, "number")


def test_a_snapshot_is_taken_at_the_call_and_leaves_the_value_alone(traced):
    payload = {"rows": [1], "stream": iter([1, 2])}
    sdk.send("b", payload)
    payload["rows"].append(2)
    assert traced.json("send", keys.MESSAGE_PAYLOAD) == {"rows": [1], "stream": UNREAD}
    assert list(payload["stream"]) == [1, 2]


def test_only_the_largest_values_become_stubs():
    long, rows = "é" * 40_000, list(range(20_000))
    payload = {"lead": "L-204", "note": "n" * 2000, "in": {"transcript": long, "rows": rows}}
    digest = sha256(json.dumps(rows, separators=(",", ":")).encode()).hexdigest()
    stubs = {"transcript": stub(long), "rows": {"$type": "array", "$length": 20_000, "$digest": digest}}
    for form in (payload, json.dumps(payload)):
        assert json.loads(Snapshot(form).fitted(32768)) == payload | {"in": stubs}
    assert json.loads(Snapshot(long).fitted(32768)) == stub(long)


def test_a_diff_of_capped_sides_still_finds_the_one_change():
    sent = {f"page{n}": f"{n}." * 1500 for n in range(20)}
    got = {"task": sent | {"page7": "8." * 1500}, "tone": "formal"}
    diff = compare(Snapshot(sent).fitted(32768), Snapshot(got).fitted(32768))
    assert ([before.name for before, _ in diff.changed], len(diff.kept), diff.unknown) == (["page7"], 19, [])


@pytest.mark.parametrize("where", ["OTEL_ATTRIBUTE", "OTEL_SPAN_ATTRIBUTE", None])
def test_the_providers_limit_cuts_no_json(make_traced, monkeypatch, where):
    if where:
        monkeypatch.setenv(f"{where}_VALUE_LENGTH_LIMIT", "300")
    traced = make_traced(span_limits=None if where else SpanLimits(max_attribute_length=300))
    payload = {"lead": "L-204", "note": "n" * 400}
    sdk.receive(sdk.send("b", payload), payload)
    sdk.tool("echo")(lambda **fields: fields)(**payload)
    sdk.memory([sdk.Segment("crm", f"note-{n}") for n in range(50)])
    for name, key in [
        ("send", keys.MESSAGE_PAYLOAD),
        ("receive", keys.RECEIVER_STATE),
        ("execute_tool", "gen_ai.tool.call.arguments"),
        ("execute_tool", "gen_ai.tool.call.result"),
    ]:
        assert traced.json(name, key) == {"lead": "L-204", "note": stub("n" * 400)}
    assert 0 < len(traced.json("memory", keys.MEMORY_SEGMENTS)) < 50


_scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text().map(lambda text: text * 20)
_values = st.recursive(_scalars, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner))


@settings(max_examples=80, deadline=None, database=None)
@given(st.lists(_values, max_size=4), st.integers(20, 1500))
def test_whatever_is_capped_fits_and_parses(value, limit):
    for text in (Snapshot(value).fitted(limit), Snapshot(value).outline(limit)):
        assert len(text.encode()) <= limit
        assert isinstance(json.loads(text), list | dict)
