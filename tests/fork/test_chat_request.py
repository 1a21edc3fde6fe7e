import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.fork_requests import departures, fork_all
from benchmarks.parity import cases_in
from benchmarks.raw_calls import RawCall
from seamline.fork.chat_request import NO_RESULT, chat_messages, chat_request, recorded_name
from seamline.fork.point import Origin, Point, Tool
from seamline.fork.tool_schemas import defined
from seamline.processor.steps import Message, Mode, Role
from tests.support.strict_chat import faults

ORIGIN = Origin("run", 1, "desk", "billing", Mode.TRANSFER, "aa", "bb")
ASKED = Message(Role.USER, "Refund it.")
messages = st.builds(
    Message,
    st.sampled_from(Role),
    st.sampled_from(["", "{}", '{"a": 1}', "{'b': None}", "prose", "[1]", '{"cut']),
    st.sampled_from(["", "find", "Ask a coworker"]),
    st.sampled_from(["", "c1", "c2", "call00001", "x" * 60]),
)


def test_every_hop_of_the_recordings_sends_what_was_recorded():
    outcome = fork_all(cases_in(Path(__file__).parents[1] / "recordings"))
    assert outcome.differences == []
    assert outcome.counts["compared, and equal"] >= 40
    assert outcome.counts["planted context_loss, restored"] >= 2


def test_the_checks_notice_a_request_that_is_wrong():
    request = {"model": "m", "messages": [{"role": "tool", "tool_call_id": "c1", "content": "ok"}]}
    assert faults(request) == ["message 0 answers no call"]
    assert len(list(departures(request, RawCall([("user", "ok")], {"find": ("Finds.", None)})))) == 3


@given(st.lists(messages, max_size=10))
def test_any_history_is_valid_and_loses_no_text(history):
    request = chat_request(Point(ORIGIN, (ASKED, *history)), "m")
    assert faults(request) == []
    said = "".join(each["content"] or "" for each in request["messages"])
    assert said.count("prose") == sum(each.text == "prose" and each.role != "call" for each in history)


def test_results_with_no_ids_go_to_their_calls_by_tool():
    calls = [
        Message(Role.CALL, "{}", "find"),
        Message(Role.CALL, "{}", "count"),
        Message(Role.CALL, "{}", "pay"),
    ]
    asked, *answers = chat_messages(
        [*calls, Message(Role.RESULT, "4", "count"), Message(Role.RESULT, "A", "find")]
    )
    tools = {call["id"]: call["function"]["name"] for call in asked["tool_calls"]}
    answered = {tools[each["tool_call_id"]]: each["content"] for each in answers}
    assert answered == {"find": "A", "count": "4", "pay": NO_RESULT}


def test_words_between_a_call_and_its_result_join_the_call():
    history = [
        Message(Role.CALL, "{}", "pay", "c1"),
        Message(Role.ASSISTANT, "Paying."),
        Message(Role.RESULT, "ok", "", "c1"),
    ]
    assert [(each["role"], each["content"]) for each in chat_messages(history)] == [
        ("assistant", "Paying."),
        ("tool", "ok"),
    ]


def test_a_tool_with_an_odd_name_is_offered_under_one_that_leads_back_to_it():
    names = ["Ask a coworker", "Ask.a.coworker", "查询", "x" * 70]
    point = Point(ORIGIN, (ASKED,), tools=tuple(map(Tool, names)))
    request = chat_request(point, "m")
    assert faults(request) == []
    assert [recorded_name(point, each["function"]["name"]) for each in request["tools"]] == names


def test_only_sound_settings_are_sent_and_a_tool_is_forced_only_once():
    settings = {"temperature": 0, "top_k": 4, "seed": "x", "tool_choice": {"type": "tool", "name": "pay"}}
    point = Point(ORIGIN, (ASKED,), tools=(Tool("pay"),), model="big", parameters=settings)
    first, second = chat_request(point), chat_request(point, "small", [Message(Role.ASSISTANT, "Hm.")])
    assert (first["model"], first["temperature"], first["tool_choice"]["function"]) == (
        "big",
        0,
        {"name": "pay"},
    )
    assert (second["model"], second.keys()) == ("small", {"model", "messages", "tools", "temperature"})


PLAIN = {"type": "object", "properties": {"type": {"type": "array", "items": {"type": ["string", "null"]}}}}
GEMINI = {
    "type": "OBJECT",
    "property_ordering": ["type"],
    "properties": {"type": {"type": "ARRAY", "enum": None, "items": {"type": "STRING", "nullable": True}}},
}


@pytest.mark.parametrize(
    "definition",
    [
        {"type": "function", "function": {"name": "pay", "parameters": PLAIN}},
        json.dumps({"name": "pay", "inputSchema": PLAIN}),
        {"name": "pay", "input_schema": PLAIN},
        {"name": "pay", "parameters": json.dumps(PLAIN["properties"])},
        {"toolSpec": {"name": "pay", "inputSchema": {"json": PLAIN}}},
        {"function_declarations": [{"name": "pay", "parameters": GEMINI}]},
    ],
)
def test_each_providers_definition_becomes_json_schema(definition):
    assert list(defined(json.dumps([definition]))) == [Tool("pay", "", PLAIN)]
