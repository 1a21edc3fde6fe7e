import datetime
import json
import pickle
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pydantic
import pytest

from seamline.contracts import Budget, Contract, check, terms
from seamline.contracts.wire import read_breach, read_terms
from seamline.processor.masking import Masker


def broken(content, promised=None, approved=None, **given):
    contract = Contract("a -> *", **given)
    found = check(contract, sender="a", receiver="b", content=content, commitment=promised, approved=approved)
    return [(each.rule.value, each.field) for each in found]


class Contact(pydantic.BaseModel):
    email: str


class Lead(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(extra="forbid")
    seats: int = pydantic.Field(ge=1)
    since: datetime.date
    contact: Contact | None = None
    scores: dict[str, int] = {}


SCHEMAS = pytest.mark.parametrize("schema", [Lead, Lead.model_json_schema()], ids=["model", "json"])


@SCHEMAS
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, []),
        ({"seats": "40"}, [("mistyped", "seats")]),
        ({"seats": 0}, [("invalid", "seats")]),
        ({"since": "soon"}, [("invalid", "since")]),
        ({"contact": {}}, [("missing", "contact.email")]),
        ({"contact": 7}, [("mistyped", "contact")]),
        ({"notes": "x"}, [("forbidden", "notes")]),
    ],
)
def test_a_model_and_its_json_schema_find_the_same(schema, change, expected):
    content = {"seats": 40, "since": "2026-03-01", **change}
    assert broken(content, schema=schema) == broken(json.dumps(content), schema=schema) == expected


@SCHEMAS
def test_a_breach_holds_no_value_nor_a_key_that_is_data(schema):
    content = {
        "seats": "Quill",
        "since": "Quill",
        "scores": {"Quill": "Quill"},
        "Quill@x.example": "my Quill pen",
    }
    contract = Contract("a -> b", schema=schema, must_not_arrive=("my Quill pen",))
    found = check(contract, sender="a", receiver="b", content=content)
    assert {each.field for each in found} == {"seats", "since", "scores.*", "*", "must_not_arrive[0]"}
    assert "quill" not in repr(found).lower()


@pytest.mark.parametrize(
    ("entry", "content", "is_there"),
    [
        ("order_id", {"deep": [{"orderId": 0}]}, True),
        ("order.id", {"order": {"id": "A"}}, True),
        ("order.id", {"order": {}, "user": {"id": "A"}}, False),
        ("id", {"paid": True}, False),
        ("order_id", {"order_id": None}, False),
        ("order_id", {"order_id": " "}, False),
        ("order_id", {"body": '{"order_id": 1}'}, True),
        ("order_id", "Order ID: A-1001", True),
        ("salary", "Do not discuss salary.", False),
        ("do not call", {"note": "DO  NOT\ncall them"}, True),
        ("phrase:cat", "the catalogue", False),
        ("phrase:不要打电话", "请不要打电话给他", True),
        ("kind:secret", {"password": "hunter"}, True),
        ("kind:secret", {"max_tokens": "4000", "note": "reset your password"}, False),
        ("kind:card", "order 4111 1111 1111 1112", False),
        ("kind:iban", "GB82 WEST 1234 5698 7654 33", False),
        ("kind:phone", "on 2026-03-01, for 1250.00", False),
    ],
)
def test_what_must_and_must_not_arrive_is_found_alike(entry, content, is_there):
    assert bool(broken(content, must_arrive=(entry,))) != is_there
    assert bool(broken(content, must_not_arrive=(entry,))) == is_there


VALUES = {
    "email": "ann@shop.example",
    "secret": "sk-" + "a1" * 12,
    "card": "4111 1111 1111 1111",
    "iban": "GB82 WEST 1234 5698 7654 32",
    "phone": "+44 20 7946 0958",
    "ssn": "078-05-1120",
    "url": "https://shop.example/a",
}


@pytest.mark.parametrize("kind", VALUES)
def test_a_kind_is_known_before_and_after_masking(kind):
    every = tuple(f"kind:{each}" for each in VALUES)
    for text in (said := f"Use {VALUES[kind]} today.", Masker(b"k").mask(said)):
        assert broken(text, must_not_arrive=every) == [("forbidden", f"kind:{kind}")]


def test_commitment_receivers_and_checkpoint():
    given = {"commitment": ("task", "evidence"), "receivers": ("c*",), "checkpoint": "review"}
    assert broken({}, {"task": "x", "evidence": ()}, [], **given) == [
        ("commitment", "commitment.evidence"),
        ("receiver", "b"),
        ("checkpoint", "review"),
    ]
    assert broken({}, approved=None, checkpoint="review", receivers=("B",)) == []


def test_a_remote_reference_is_refused_and_never_fetched():
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        address = f"http://127.0.0.1:{server.server_port}/lead.json"
        try:
            with pytest.raises(ValueError, match="nothing is fetched"):
                Contract("a -> b", schema={"properties": {"lead": {"$ref": address}}})
            assert broken(1, schema={"$schema": address, "type": "object"}) == [("mistyped", "")]
        finally:
            server.shutdown()
    assert asked == []


def test_a_contract_survives_pickling_and_its_terms_quote_no_content():
    plain = {
        "name": "n",
        "receivers": ("b",),
        "deadline_seconds": 0,
        "budget": Budget(retries=0),
        "enforce": True,
    }
    contract = Contract("a -> b", schema={"type": "object"}, must_arrive=("a secret phrase",), **plain)
    assert {pickle.loads(pickle.dumps(contract))} == {contract}
    assert read_terms(json.loads(json.dumps(terms(contract)))) == Contract("a -> b", **plain)
    assert "secret" not in json.dumps(terms(contract))


def test_malformed_terms_are_left_out_and_the_rest_stand():
    given = {"edge": "a -> b", "receivers": 5, "deadline_seconds": "x", "budget": {"hops": -1, "tokens": 9}}
    given |= {"schema": {"type": "string"}, "checkpoint": "review", "commitment": [[]], "enforce": {}}
    assert {read_terms(given)} == {Contract("a -> b", checkpoint="review", budget=Budget(tokens=9))}
    assert [read_terms(each) for each in ({}, {"edge": 3}, {"edge": "a"})] == [None] * 3
    assert read_breach({"rule": ["missing"]}) is None


def test_importing_loads_no_validator():
    code = "import sys, seamline.contracts; sys.exit(bool({'jsonschema', 'pydantic'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
