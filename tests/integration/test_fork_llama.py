"""Forks against a real model server. The model is tiny, so its history shows it how to call the tool."""

import json
import subprocess
from dataclasses import replace

import pytest

from seamline.fork.chat_endpoint import ChatEndpoint
from seamline.fork.chat_reply import NoReplyError
from seamline.fork.chat_request import chat_request
from seamline.fork.chat_runner import ChatRunner
from seamline.fork.errors import ForkError
from seamline.fork.point import Origin, Point, RecordedCall, Tool
from seamline.fork.runner import Stop
from seamline.processor.steps import Message, Mode, Role
from tests.integration.components import llama, sidecar
from tests.integration.components.process import PATIENCE_SECONDS, environment
from tests.support.narrated import attempted
from tests.support.places import in_file
from tests.support.story import Story, set_attributes, text

CITY = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
HISTORY = (
    Message(Role.USER, "What is the weather in Oslo?"),
    Message(Role.CALL, '{"city": "Oslo"}', "get_weather", "a"),
    Message(Role.RESULT, "Rain, 4 degrees", "get_weather", "a"),
    Message(Role.ASSISTANT, "Rain, 4 degrees."),
    Message(Role.USER, "What is the weather in Rome?"),
    Message(Role.CALL, '{"city": "Rome"}', "get_weather", "b"),
    Message(Role.RESULT, "Fog, 12 degrees", "get_weather", "b"),
    Message(Role.ASSISTANT, "Fog, 12 degrees."),
)


def point(question="What is the weather in Paris?", **parameters):
    return Point(
        Origin("run", 1, "desk", "forecaster", Mode.TRANSFER, "ab" * 16, "cd" * 8),
        messages=(*HISTORY, Message(Role.USER, question)),
        tools=(Tool("get_weather", "Weather in a city", CITY),),
        model="smollm2",
        parameters={"temperature": 0, "max_tokens": 30, **parameters},
        later=(RecordedCall("forecaster", "get_weather", '{"city": "Paris"}', "Sun, 21 degrees"),),
    )


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with llama.running(tmp_path_factory.mktemp("llama")) as url:
        yield url


def fork(url, point):
    return attempted(ChatRunner(url, api_key=llama.KEY), point)


def test_the_model_answers_from_the_recorded_result(url):
    made = fork(url, point())
    assert [(call.tool, call.handling) for call in made.calls] == [("get_weather", "recorded")]
    assert made.result.stop is Stop.ANSWERED
    assert "21 degrees" in made.result.answer
    report = made.narrated.report()
    assert (report.model_calls, report.findings) == (2, ())
    assert report.total_tokens > 200


def test_an_edit_changes_the_call_and_that_is_held(url):
    made = fork(url, point("What is the weather in London?"))
    assert made.result.stop is Stop.HELD
    assert [json.loads(call.arguments) for call in made.calls] == [{"city": "London"}]


def test_the_command_sends_an_edit_to_the_model_and_shows_before_and_after(url, tmp_path):
    told = [text("user", "What is the weather in Paris?")]
    for at, city in enumerate(["Rome", "Oslo"]):
        call = {"type": "tool_call", "id": f"h{at}", "name": "get_weather", "arguments": {"city": city}}
        result = {"type": "tool_call_response", "id": f"h{at}", "response": "Fog, 12 degrees"}
        told[:0] = [
            text("user", f"What is the weather in {city}?"),
            {"role": "assistant", "parts": [call]},
            {"role": "tool", "parts": [result]},
            text("assistant", "Fog, 12 degrees."),
        ]
    forecaster = Story(conversation="c1").agent("desk", *told).transfer("forecaster", gets=told)
    forecaster.tool("get_weather", {"city": "Paris"}, "Sun, 21 degrees").say("Sun, 21 degrees.")
    set_attributes(forecaster.story.spans[-3], {"gen_ai.request.temperature": 0})
    command = [sidecar.SEAMLINE, "fork", "c1", *in_file(tmp_path, forecaster), "--at", "forecaster"]
    done = subprocess.run(
        [*command, "--model-url", url, "--model", "smollm2", "--edit", "--format", "json"],
        env=environment(SEAMLINE_MODEL_KEY=llama.KEY, VISUAL="sed -i 's/in Paris/in London/'"),
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )
    assert done.returncode == 0, done.stderr + done.stdout
    [attempt] = json.loads(done.stdout)["trials"][0]["attempts"]
    [call] = attempt["calls"]
    assert (attempt["stop"], call["likeness"]) == ("held", "changed")
    assert [json.loads(call[side])["city"] for side in ("before", "after")] == ["Paris", "London"]
    assert llama.KEY not in done.stdout + done.stderr


def test_a_call_cut_in_its_arguments_is_never_matched_and_the_server_takes_the_correction(url):
    made = fork(url, point(max_tokens=21))
    assert "The arguments of get_weather are not a JSON object" in made.result.notes[0]
    assert (made.calls, "HTTP" in made.result.error) == ([], False)
    assert made.narrated.report().model_calls > 1


def test_a_call_that_the_server_leaves_in_the_text_is_no_answer(url):
    made = fork(url, point(tool_choice="none"))
    assert "written as text" in made.result.notes[0]
    assert "<tool_call>" not in made.result.answer
    assert made.narrated.report().model_calls > 1


def test_a_rate_limit_is_waited_out(url):
    with llama.limited(url, seconds=2) as (proxy, statuses):
        made = fork(proxy, point())
    assert (made.result.stop, statuses) == (Stop.ANSWERED, [200, 429, 200])


def test_a_conversation_past_the_context_fails_the_attempt(url):
    result = fork(url, point("word " * llama.CONTEXT)).result
    assert result.stop is Stop.FAILED
    assert "too long for the model" in result.error
    assert f"({llama.CONTEXT} tokens)" in result.error


def test_a_request_that_the_server_refuses_is_told_in_its_words(url):
    twice = (*HISTORY, Message(Role.ASSISTANT, "Take a coat."))
    assert "2 or more assistant messages" in fork(url, replace(point(), messages=twice)).result.error


@pytest.mark.parametrize(
    ("path", "key", "words"),
    [
        ("", "wrong-key", "refuses the API key"),
        ("", None, "needs an API key"),
        ("/v9", llama.KEY, "no chat endpoint"),
    ],
)
def test_what_no_attempt_could_get_past_stops_the_fork(url, path, key, words):
    with pytest.raises(ForkError, match=words):
        attempted(ChatRunner(url + path, api_key=key), point())


def test_a_model_that_is_loading_is_waited_for_a_minute(tmp_path):
    waits = []
    with llama.loading(tmp_path) as url, pytest.raises(NoReplyError, match=r"HTTP 503 .* Loading model"):
        ChatEndpoint(url, llama.KEY, sleep=waits.append).ask(chat_request(point()))
    assert sum(waits) > 60
