import json
from dataclasses import replace

import pytest

from seamline.fork.chat_runner import ChatRunner
from seamline.fork.errors import ForkError
from seamline.fork.point import Origin, Point, RecordedCall, Tool
from seamline.fork.runner import Stop
from seamline.processor.steps import Ending, Message, Mode, Role, StepKind
from tests.support.chat import calls, completion, in_turn, says, serving
from tests.support.narrated import attempted

SAVINGS = Tool("transfer_to_savings", parameters={"properties": {"amount": {"type": "number"}}})
NAMES = ("pay", "poll", "Check stock", "ask_audit", "transfer_to_legal", "delegate_to_tax", "final_result")
POINT = Point(
    Origin("run", 1, "desk", "clerk", Mode.TRANSFER, "ab" * 16, "cd" * 8),
    messages=(Message(Role.SYSTEM, "You pay bills."), Message(Role.USER, "Pay 40 to account A-1.")),
    tools=(*map(Tool, NAMES), SAVINGS),
    model="small",
    parameters={"temperature": 0.2},
    later=(
        RecordedCall("clerk", "pay", '{"to": "A-1", "sum": 40}', "paid"),
        RecordedCall("clerk", "poll", "{}", "timed out", failed=True),
        RecordedCall("clerk", "Check stock", "{}", "nine"),
        RecordedCall("clerk", "ask_audit", "{}", "fine", hands_to="audit"),
    ),
)
PAY = calls("pay", to="A-1", sum=40)


def fork(*answers, point=POINT, **terms):
    with serving(in_turn(*answers)) as chat:
        return attempted(ChatRunner(chat.url), point, **terms), chat.requests


def raw(*made):
    return {"role": "assistant", "tool_calls": list(made)}


def call(name, arguments, **more):
    return {"function": {"name": name, "arguments": arguments}, **more}


def together(*messages):
    return raw(*(each["tool_calls"][0] for each in messages))


def test_a_recorded_result_is_fed_back_up_to_the_answer():
    made, (first, second) = fork(PAY, says("Paid."))
    assert (made.result.stop, made.result.answer, made.result.notes) == (Stop.ANSWERED, "Paid.", ())
    assert (first["model"], first["temperature"], len(first["messages"])) == ("small", 0.2, 2)
    assert second["messages"][2:] == [PAY, {"role": "tool", "tool_call_id": "call_pay", "content": "paid"}]
    report = made.narrated.report()
    assert (report.agents, report.model_calls, report.total_tokens, report.findings) == (
        ("clerk",),
        2,
        50,
        (),
    )


def test_a_recorded_failure_comes_back_and_a_false_claim_about_it_is_found():
    point = replace(POINT, later=(replace(POINT.later[0], result="Card declined", failed=True),))
    made, requests = fork(PAY, says("I have paid 40 to account A-1."), point=point)
    assert requests[1]["messages"][-1]["content"] == "Card declined"
    assert [each.kind for each in made.narrated.report().findings] == ["false_success"]


def test_a_held_call_ends_the_attempt_once_its_siblings_are_shown():
    made, requests = fork(together(calls("pay", to="A-1", sum=41), calls("poll"), calls("ask_audit")))
    assert (made.result.stop, len(requests)) == (Stop.HELD, 1)
    assert [each.handling for each in made.calls] == ["held", "recorded", "held"]
    assert made.narrated.steps(StepKind.AGENT)[0].ending is Ending.PAUSED
    assert made.narrated.report().findings == ()


@pytest.mark.parametrize("tool", ["ask_audit", "transfer_to_legal", "delegate_to_tax"])
def test_a_handoff_ends_the_turn_and_is_not_reported_as_unreceived(tool):
    made, requests = fork(calls(tool, task="Check the payment to A-1."))
    assert (made.result.stop, len(requests), made.narrated.report().findings) == (Stop.HANDED_OVER, 1, ())


@pytest.mark.parametrize("tool", ["ask_audit", "delegate_to_tax"])
def test_a_supplied_result_lets_a_delegation_go_on(tool):
    made, requests = fork(calls(tool, task="Check A-1."), says("All is well."), results={tool: "In order."})
    assert (made.result.stop, requests[1]["messages"][-1]["content"]) == (Stop.ANSWERED, "In order.")
    assert made.narrated.report().findings == ()


def test_a_tool_that_carries_the_answer_ends_the_turn():
    made, _ = fork(calls("final_result", paid=True))
    assert (made.result.stop, made.result.answer, made.calls) == (Stop.ANSWERED, '{"paid": true}', [])


def test_a_name_that_servers_refuse_is_changed_only_on_the_wire():
    with serving(
        lambda asked: says("Nine.") if asked["messages"][2:] else calls(asked["tools"][2]["function"]["name"])
    ) as chat:
        [made] = attempted(ChatRunner(chat.url), POINT).calls
    assert (made.tool, made.result) == ("Check stock", "nine")


def test_a_tool_that_an_edit_took_away_is_denied():
    made, requests = fork(PAY, says("I may not."), point=replace(POINT, tools=(), scope=frozenset()))
    assert [each.handling for each in made.calls] == ["out_of_scope"]
    assert "Permission denied" in requests[1]["messages"][-1]["content"]


def test_no_tool_can_really_run():
    with pytest.raises(ForkError, match="no tool to run"):
        fork(calls("pay", sum=1), allowed=["pay"])


@pytest.mark.parametrize(("most", "sent", "why"), [(3, 3, ""), (99, 14, "after 14 rounds")])
def test_a_model_that_never_stops_is_stopped(most, sent, why):
    made, requests = fork(PAY, most=most)
    assert (made.result.stop, len(requests)) == (Stop.CAPPED, sent)
    assert why in made.result.error


@pytest.mark.parametrize(
    ("message", "told"),
    [
        (raw(call("pay", '{"to": "A-1", "sum": 40')), "not a JSON object"),
        (raw(call("pay", "{'to': 'A-1', 'sum': 40}")), "not a JSON object"),
        (raw(call("pay", "[40]")), "not a JSON object"),
        (raw(call("pay now", "{}")), 'no tool named "pay now". The tools are: pay, poll'),
        (raw(None), 'no tool named ""'),
        (completion(raw(call("poll", "")), "length"), "not a JSON object"),
        (says('Paying. <tool_call>{"name": "pay", "arguments": {}}</tool_call>'), "as text"),
        (says('```json\n{"name": "pay", "parameters": {"sum": 40}}\n```'), "as text"),
        (says('[TOOL_CALLS][{"name": "pa'), "as text"),
        (says("Thought: pay it\nAction: pay\nAction Input: {}"), "as text"),
    ],
)
def test_a_malformed_call_is_sent_back_and_never_matched(message, told):
    made, requests = fork(message, PAY, says("Paid."))
    assert told in requests[1]["messages"][-1]["content"]
    assert (made.result.stop, [each.result for each in made.calls]) == (Stop.ANSWERED, ["paid"])
    assert "malformed" in made.result.notes[0]
    history = requests[-1]["messages"]
    asked = [each for message in history for each in message.get("tool_calls", [])]
    assert [each["id"] for each in asked] == [
        each["tool_call_id"] for each in history if each["role"] == "tool"
    ]
    assert all(isinstance(json.loads(each["function"]["arguments"]), dict) for each in asked)
    assert all(each["function"]["name"].isidentifier() for each in asked)


@pytest.mark.parametrize(
    "text",
    [
        "I will pay tomorrow.",
        '{"name": "pay", "done": true}',
        "Action: none is needed.",
        "Use a <tool_call> tag.",
    ],
)
def test_an_answer_that_resembles_a_call_is_an_answer(text):
    assert fork(says(text))[0].result.answer == text


def test_a_model_is_corrected_twice_and_no_more():
    made, requests = fork(raw(call("pay", '{"to": "ann@example.com"')))
    assert (made.result.stop, len(requests), made.calls) == (Stop.FAILED, 3, [])
    assert "3 tool calls in a row were malformed" in made.result.error
    assert "ann@" not in str(made.result)


def test_what_a_server_gets_wrong_is_mended():
    odd = raw(call("pay", {"to": "A-1", "sum": 40}), call("poll", None, id="x"), call("poll", "", id="x"))
    made, requests = fork(odd, {"function_call": {"name": "poll", "arguments": "{}"}}, says("Done."))
    results = [each for each in requests[-1]["messages"] if each["role"] == "tool"]
    assert [each["content"] for each in results] == ["paid", *["timed out"] * 3]
    assert (len({each["tool_call_id"] for each in results}), made.result.notes) == (4, ())


@pytest.mark.parametrize(
    ("answer", "parameters", "stop", "words"),
    [
        (completion(says("I ha"), "length"), {"max_tokens": 2}, Stop.ANSWERED, "cut at the limit"),
        (completion(says("I ha"), "length"), {}, Stop.FAILED, "its own limit"),
        (completion(says(""), "content_filter"), {}, Stop.FAILED, "content filter"),
        ({"refusal": "I cannot."}, {}, Stop.ANSWERED, "refused"),
        (says(""), {}, Stop.ANSWERED, "empty"),
        ((400, {}, {"error": "maximum context length is 8"}), {}, Stop.FAILED, "too long"),
    ],
)
def test_an_answer_that_is_not_whole_says_so(answer, parameters, stop, words):
    result = fork(answer, point=replace(POINT, parameters=parameters))[0].result
    assert result.stop is stop
    assert words in " ".join([result.error, *result.notes])


def test_coverage_tells_handoffs_from_tools_and_asks_nothing():
    with serving(says) as chat:
        coverage = ChatRunner(chat.url, "large").coverage(POINT)
    assert coverage.handing_over == ("ask_audit", "transfer_to_legal", "delegate_to_tax")
    assert ("transfer_to_savings" in coverage.guarded, coverage.unguarded, chat.requests) == (True, (), [])
    assert "The recording used small" in coverage.notes[0]


@pytest.mark.parametrize(
    ("lacks", "words"), [({"messages": ()}, "no model call"), ({"model": ""}, "--model")]
)
def test_a_point_with_nothing_to_ask_is_refused(lacks, words):
    with pytest.raises(ForkError, match=words):
        ChatRunner("http://127.0.0.1/v1").coverage(replace(POINT, **lacks))
