import json
import re
from pathlib import Path

from seamline.cli.json_report import json_report
from seamline.processor.report import Suspect
from tests.support.reports import GOT_ID, NOT_CAPTURED, TRACE_ID, finding, handoff, report

RUN = report(handoff(), finding(), NOT_CAPTURED, suspects=(Suspect("triage", GOT_ID, "It retyped it."),))


def keys_in(value):
    if isinstance(value, dict):
        return value.keys() | keys_in(list(value.values()))
    return {key for item in value for key in keys_in(item)} if isinstance(value, list) else set()


def test_the_fields_that_programs_rely_on():
    [run] = json.loads(json_report([RUN]))["runs"]
    [hop], [fault] = run["handoffs"], run["findings"]
    assert (run["id"], run["trace_ids"], run["total_tokens"]) == ("ticket-8841", [TRACE_ID], 1200)
    assert run["suspects"] == [
        {"agent": "triage", "span_id": GOT_ID, "reason": "It retyped it.", "evidence": []}
    ]
    assert hop == hop | {"sender": "triage", "receiver": "refunds", "mode": "delegate", "verdict": "broken"}
    assert hop["diff"]["changed"][0]["after"]["text"] == "$125.00"
    assert fault == fault | {
        "kind": "value_changed",
        "severity": "error",
        "agent": "refunds",
        "edge": ["triage", "refunds"],
        "hop": 1,
        "span_id": GOT_ID,
        "message": "The total changed in the handoff.",
        "evidence": [
            "sender had: $1,250.00 (from tool lookup_order)",
            "receiver got: $125.00 (first written by triage)",
        ],
    }


def test_it_is_ascii_and_loses_nothing():
    text = json_report([report(id="返\u202e\x9b")])
    assert text.isascii()
    assert json.loads(text)["runs"][0]["id"] == "返\u202e\x9b"


def test_the_manual_names_every_field():
    manual = (Path(__file__).parents[2] / "docs" / "check.md").read_text("utf-8")
    assert keys_in(json.loads(json_report([RUN]))) <= set(re.findall(r"`(\w+)`", manual))
