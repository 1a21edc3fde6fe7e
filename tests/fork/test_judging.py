import json
from pathlib import Path

import pytest

from seamline.cli.analysing import analysed_files
from seamline.fork.calls import Likeness, paired
from seamline.fork.edits import edited
from seamline.fork.guard import Call, Handling
from seamline.fork.judging import Fate
from seamline.fork.point import RecordedCall
from seamline.fork.restoring import differences
from seamline.processor.settings import Settings
from tests.support import chat
from tests.support.parrot import Parrot, judge_at

TESTS = Path(__file__).parents[1]
RECORDINGS = sorted(
    path
    for path in TESTS.glob("recordings/*.jsonl.gz")
    if not any(map(path.name.count, ("nocontent", "a2a")))
)


@pytest.fixture(scope="module")
def again():
    parrot = Parrot()
    with chat.serving(parrot) as server:
        yield lambda judge, point, archive: parrot.compare(server.url, judge, point, archive.unmask)[1]


def hops(path):
    archive, _ = analysed_files([str(path)], Settings(), None)
    for dossier in map(archive.dossier, range(len(archive.reports))):
        yield from ((archive, dossier, hop) for hop in dossier.report.handoffs[:3])


@pytest.mark.parametrize("path", RECORDINGS, ids=lambda path: path.name)
def test_a_receiver_that_does_as_it_did_mends_and_breaks_nothing(again, path):
    for archive, dossier, hop in hops(path):
        judge = judge_at(archive, dossier, hop)
        comparison = again(judge, judge.recorded, archive)
        assert not (comparison.has(Fate.GONE) or comparison.has(Fate.NEW) or comparison.calls_differ)
        at_hop = {fate for fate, finding in comparison.findings if finding.handoff_id == hop.id}
        assert at_hop == ({Fate.REMAINS} if hop.verdict == "broken" else set())


@pytest.mark.parametrize(
    "name",
    [
        "openai-agents.genai.context_loss",
        "pydantic-ai.native.context_loss",
        "langgraph.openinference.value_changed",
        "openai-agents.openinference.truncation",
    ],
)
def test_restoring_a_hop_clears_its_finding(again, name):
    found = hops(TESTS / f"recordings/{name}.jsonl.gz")
    archive, dossier, hop = next(each for each in found if each[2].verdict == "broken")
    judge = judge_at(archive, dossier, hop)
    comparison = again(judge, edited(judge.recorded, differences(dossier, hop, archive.unmask)), archive)
    assert [fate for fate, finding in comparison.findings if finding.handoff_id == hop.id] == [Fate.GONE]


def test_an_agent_that_acts_through_code_is_not_cleared_by_an_endpoint(again):
    [path] = TESTS.glob("cases/unseen/smolagents.code.value_changed.jsonl*")
    archive, dossier, hop = list(hops(path))[1]
    judge = judge_at(archive, dossier, hop)
    assert judge.acts_through_code
    assert [fate for fate, _ in again(judge, judge.recorded, archive).findings] == [Fate.NOT_REACHED]


def test_calls_pair_by_their_arguments_before_their_order():
    recorded = [
        RecordedCall("a", tool, given, "") for tool, given in [("pay", "1"), ("pay", "2"), ("log", "")]
    ]
    recorded.append(RecordedCall("b", "mail", "", ""))
    made = [
        Call("a", tool, given, Handling.HELD) for tool, given in [("pay", "3"), ("pay", "1"), ("ask", "")]
    ]
    pairs = paired(recorded, made, [("a", "pay"), ("a", "pay"), ("a", "log")])
    assert [(each.likeness, each.before) for each in pairs] == [
        (Likeness.CHANGED, recorded[1]),
        (Likeness.SAME, recorded[0]),
        (Likeness.NEW, None),
        (Likeness.NOT_MADE, recorded[2]),
    ]


@pytest.mark.parametrize(
    ("note", "matters"),
    [
        ("Please send out the 40 crates that were ordered.", False),
        ("Please send out the 45 crates, as was agreed.", True),
        ("Hold", True),
    ],
)
def test_other_words_matter_only_if_a_value_differs(note, matters):
    recorded = RecordedCall(
        "a", "ship", json.dumps({"note": "The customer wants all 40 crates sent at once."}), ""
    )
    [pair] = paired([recorded], [Call("a", "ship", json.dumps({"note": note}), Handling.HELD)], ())
    assert (pair.likeness, pair.matters) == (Likeness.CHANGED, matters)
