from contextlib import closing

import pytest

from seamline.fork.chat_request import chat_request
from seamline.fork.errors import ForkError
from seamline.fork.locating import point_at, stand_ins
from seamline.fork.point import Tool
from seamline.processor.settings import Content, Settings
from seamline.store.record import Record
from seamline.store.recorded_runs import RecordedRuns
from tests.support.declaring import Task
from tests.support.forking import point_of, spoken
from tests.support.places import in_record
from tests.support.story import Story, set_attributes

SCHEMA = {"type": "object", "properties": {"order": {"type": "string", "description": "Its zebra number."}}}
DEFINED = {
    "gen_ai.tool.definitions": [{"name": "refund", "description": "Pays back.", "parameters": SCHEMA}],
    "gen_ai.request.seed": 7,
}


def refund(brief="Refund A-1001.", marks=None, **options):
    desk = (
        Story(**options)
        .agent("desk", "Refund order A-1001.")
        .tool("find", {"order": "A-1001"}, {"total": 40})
    )
    billing = desk.delegate("billing", brief).tool("refund", {"order": "A-1001", "amount": 40}, "Paid.")
    set_attributes(billing.last_call, marks or {})
    billing.say("It is refunded.")
    return desk.tool("send_mail", {"text": "Done"}, "Sent.").say("All done.")


def recorded(folder):
    with closing(RecordedRuns(folder / "data")) as runs:
        dossier = runs.dossier(next(runs.latest(0, 2**63))[0])
        return point_at(dossier, dossier.report.handoffs[0], runs.unmask)


def test_a_delegation_starts_from_the_brief_and_all_after_it_is_later():
    point = point_of(refund())
    assert (point.instructions, spoken(point)) == ("You are billing.", [("user", "Refund A-1001.")])
    assert [(each.tool, each.hands_to) for each in point.earlier] == [
        ("find", ""),
        ("ask_billing", "billing"),
    ]
    assert [(each.agent, each.tool, each.result) for each in point.later] == [
        ("billing", "refund", "Paid."),
        ("desk", "send_mail", "Sent."),
    ]


def test_a_return_goes_on_from_the_result():
    point = point_of(refund(), hop=2)
    assert spoken(point)[-1] == ("result", "It is refunded.")
    assert [each.tool for each in point.later] == ["send_mail"]


def test_a_worker_beside_the_receiver_is_not_later():
    lead = Story().agent("lead", "Check both shops.")
    north, south = lead.fan_out({"north": "Check the north shop.", "south": "Check the south shop."})
    north.tool("count_north", {}, "4").say("Four.")
    south.tool("count_south", {}, "5").say("Five.")
    assert [each.tool for each in point_of(lead.say("Nine.")).later] == ["count_north"]


def test_a_result_that_the_caller_never_read_is_put_after_its_call():
    desk = Story().agent("desk", "Refund order A-1001.")
    desk.delegate("billing", "Refund A-1001.").say("It is refunded.")
    *_, asked, answer = chat_request(point_of(desk, hop=2), "m")["messages"]
    assert (answer["tool_call_id"], answer["content"]) == (asked["tool_calls"][0]["id"], "It is refunded.")


def test_tools_and_settings_are_as_recorded_in_a_file_and_in_a_record(tmp_path):
    story = refund(marks=DEFINED)
    in_record(tmp_path, story)
    for point in (point_of(story), recorded(tmp_path)):
        assert (point.tools, point.parameters) == ((Tool("refund", "Pays back.", SCHEMA),), {"seed": 7})
        assert not point.caveats


def test_without_definitions_a_schema_is_worked_out_and_it_says_so():
    point = point_of(refund())
    assert point.tools[0].parameters == {
        "type": "object",
        "properties": {"order": {"type": "string"}, "amount": {"type": "number"}},
        "required": ["order", "amount"],
    }
    assert "no schema for refund" in point.caveats[0]


def test_a_declared_hop_has_its_state_goal_and_scope():
    pack = Task("Ship order A-1001.").agent("pack")
    ship = pack.hand("ship", {"order": "A-1001"}, state={"order": None}, message_instructions="Ship it.")
    point = point_of(ship.tool("book", {"order": None}))
    assert (point.state, point.goal, point.messages) == ({"order": None}, "Ship order A-1001.", ())
    assert (point.instructions, [each.tool for each in point.later]) == ("Ship it.", ["book"])
    with pytest.raises(ForkError, match="no model call by ship"):
        chat_request(point, "m")


@pytest.mark.parametrize(
    "brief",
    [
        "Mail Ida.Brandvold@fjord.example the key sk-abcdefghij0123456789.",
        '{"card": 4111111111111111, "to": "ida@fjord.example"}',
        "Card 4111 1111 1111 1111, password: hunter2!x",
    ],
)
def test_a_file_gives_back_what_was_masked_and_a_record_says_that_it_cannot(brief, tmp_path):
    story = refund(brief)
    in_record(tmp_path, story)
    assert (spoken(point := point_of(story)), stand_ins(point)) == ([("user", brief)], 0)
    assert stand_ins(recorded(tmp_path)) == 2


@pytest.mark.parametrize(
    ("options", "setting"),
    [
        ({"content": False}, "CAPTURE_MESSAGE_CONTENT"),
        ({"brief": "[REDACTED]"}, "CAPTURE_MESSAGE_CONTENT"),
        ({"marks": {"gen_ai.request.previous_response_id": "r1"}}, "previous_response_id"),
    ],
)
def test_missing_content_is_refused_with_the_setting(options, setting):
    with pytest.raises(ForkError, match=f"(?s)cannot fork at hop 1.*fix: .*{setting}"):
        point_of(refund(**options))


def test_a_snapshot_of_stubs_is_refused():
    ship = Task("Ship it.").agent("pack").hand("ship", {"order": {"$type": "string", "$length": 6}})
    with pytest.raises(ForkError, match="content capture"):
        point_of(ship)


@pytest.mark.parametrize("level", [Content.MASKED, Content.NONE])
def test_a_sealed_record_refuses_and_has_no_tool_definitions(level, tmp_path):
    settings = Settings(record_content=level)
    in_record(tmp_path, refund(marks=DEFINED), settings=settings)
    with closing(Record(tmp_path / "data", settings)) as record:
        while record.tidy(10_000.0):
            pass
    with pytest.raises(ForkError, match=rf"analysis\.record_content to full, not {level}"):
        recorded(tmp_path)
    with closing(RecordedRuns(tmp_path / "data")) as runs:
        steps = runs.dossier(next(runs.latest(0, 2**63))[0]).run.tree.steps
    assert {each.tool_definitions + each.model_settings for each in steps} == {""}


def test_a_secret_in_a_tool_definition_is_masked_in_the_record(tmp_path):
    defined = [{"name": "refund", "description": "Use key sk-abcdefghij0123456789."}]
    in_record(tmp_path, refund(marks={"gen_ai.tool.definitions": defined}))
    assert recorded(tmp_path).tools[0].description.startswith("Use key [secret ")


def test_an_attachment_is_named_as_missing():
    desk = Story().agent("desk", "Read this invoice.")
    photo = {"role": "user", "parts": [{"type": "text", "content": "Read this invoice."}, {"type": "blob"}]}
    point = point_of(desk.transfer("reader", gets=[photo]).say("It is for $40."))
    assert point.caveats == ("reader was also given 1 attachment, which cannot be sent again.",)
