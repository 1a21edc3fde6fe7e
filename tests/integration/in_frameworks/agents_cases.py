import asyncio
import sys
import uuid
from contextlib import asynccontextmanager
from pathlib import Path

import agents
import pytest
from agents import Agent, Runner, function_tool, handoff
from agents.mcp import MCPServerStdio
from agents.run_internal import run_loop
from agents.tracing import processors
from openai.types import responses
from openinference.instrumentation.openai_agents import OpenAIAgentsInstrumentor
from opentelemetry.sdk.trace import TracerProvider

from seamline import sdk
from seamline.fork.errors import ForkError
from seamline.fork.runner import Result, Stop
from seamline.processor.steps import Mode
from tests.fork.entries.attempts import attempt, coverage, point, recorded
from tests.integration.in_frameworks.orders import next_calls

ran, asked = [], []


@pytest.fixture(autouse=True)
def nothing_has_run(monkeypatch):
    ran.clear()
    asked.clear()
    agents.set_trace_processors([])


class Obedient(agents.Model):
    async def get_response(self, system_instructions, input, model_settings, tools, *_, **__):
        asked.append((system_instructions, [each.name for each in tools]))
        results = [each["output"] for each in input if each.get("type") == "function_call_output"]
        turns = len({each["call_id"].split("-")[0] for each in input if "call_id" in each})
        output = [
            responses.ResponseFunctionToolCall(
                type="function_call", call_id=f"{turns}-{uuid.uuid4().hex}", name=name, arguments=arguments
            )
            for name, arguments in next_calls(input[0]["content"], turns)
        ]
        text = responses.ResponseOutputText(
            type="output_text", text=" | ".join(map(str, results)), annotations=[]
        )
        said = responses.ResponseOutputMessage(
            id="m", type="message", role="assistant", status="completed", content=[text]
        )
        return agents.ModelResponse(output or [said], agents.Usage(), None)

    async def stream_response(self, *args, **kwargs):
        output = (await self.get_response(*args, **kwargs)).output
        response = responses.Response.model_construct(id="r", output=output, usage=None)
        yield responses.ResponseCompletedEvent(
            type="response.completed", response=response, sequence_number=0
        )


@function_tool
def send(to: str) -> str:
    ran.append(to)
    return "really sent"


@function_tool
async def find() -> str:
    ran.append("find")
    return "really found"


def agent(name="worker", tools=(send, find), **fields):
    return Agent(name, instructions="Own orders.", model=Obedient(), tools=list(tools), **fields)


def test_the_receiver_is_found_through_handoffs_and_agents_as_tools():
    deep = agent("middle", [agent().as_tool("ask", "")])
    root = agent("root", [], handoffs=[handoff(deep)])
    outcome = attempt(root, point("worker", recorded("send", "sent", to="ann"), said="send to=ann"))
    assert (outcome.result, outcome.model_calls, ran) == (Result(Stop.ANSWERED, "sent"), 2, [])
    with pytest.raises(ForkError, match=r"no agent named nobody\. It has: root, middle, worker"):
        coverage(root, point("nobody", said="find"))


@pytest.mark.parametrize("at_once", [None, 1])
def test_every_call_of_the_turn_is_shown_and_the_model_hears_of_none(at_once):
    config = agents.RunConfig(tool_execution={"max_function_tool_concurrency": at_once})
    entry = agent(), {"run_config": config}
    outcome = attempt(entry, point(said="send to=ann, send to=bob, find"), allowed=["find"])
    assert outcome.calls == [("send", "held"), ("send", "held"), ("find", "held")]
    assert (outcome.result.stop, len(asked), ran) == (Stop.HELD, 1, [])


def test_an_allowed_tool_runs_once_under_two_decorators():
    @function_tool
    @sdk.tool
    def fax(to: str):
        ran.append(to)

    assert attempt(agent(tools=[fax]), point(said="fax to=ann"), allowed=["fax"]).calls == [
        ("fax", "allowed")
    ]
    assert ran == ["ann"]


@pytest.mark.parametrize("on_stream", [None, lambda event: None], ids=["whole", "streamed"])
def test_a_hold_in_a_nested_agent_ends_the_attempt(on_stream):
    root = agent(tools=[agent("inner").as_tool("ask", "", on_stream=on_stream)])
    outcome = attempt(root, point(said="ask input=find"))
    assert outcome.calls == [("ask", "hands_over"), ("find", "held")]
    assert (outcome.result.stop, outcome.guard.held[0].agent) == (Stop.HELD, "inner")
    assert (len(asked), outcome.model_calls, ran) == (2, 2, [])


def test_tools_that_are_made_late_are_guarded():
    class Late(Agent):
        async def get_all_tools(self, context):
            return [function_tool(lambda: ran.append("late"), name_override="late")]

    @function_tool
    async def consult() -> str:
        return (await Runner.run(Late("made", model=Obedient()), "late")).final_output

    outcome = attempt(agent(tools=[consult]), point(said="consult"), allowed=["consult"])
    assert (outcome.calls, ran) == ([("consult", "allowed"), ("late", "held")], [])


def test_a_function_that_the_recording_shows_delegating_runs():
    inner = agent("inner")

    @function_tool
    async def consult() -> str:
        return (await Runner.run(inner, "find")).final_output

    start = point(
        "worker", recorded("consult", "old", hands_to="inner"), recorded("find", "new"), said="consult"
    )
    assert coverage(agent(tools=[consult]), start).handing_over == ("consult",)
    assert attempt(agent(tools=[consult]), start).result.answer == "new"


def test_a_handoff_is_followed_and_told_in_spans():
    root = agent(tools=[], handoffs=[agent("next")])
    outcome = attempt(root, point(said="transfer_to_next\nfind"))
    assert outcome.names == [
        "fork",
        *("invoke_agent worker", "chat", "execute_tool transfer_to_next"),
        *("invoke_agent next", "chat", "execute_tool find"),
    ]
    assert all(span.status.is_ok for span in outcome.spans)


def test_instrumentation_gets_no_twins_and_sees_no_failure():
    provider = TracerProvider()
    OpenAIAgentsInstrumentor().instrument(tracer_provider=provider)
    try:
        outcome = attempt(agent(), point(said="find"), provider=provider)
    finally:
        OpenAIAgentsInstrumentor().uninstrument()
    assert [span.name for span in outcome.spans if span.instrumentation_scope.name == "fork"] == ["fork"]
    assert "find" in outcome.names
    assert all(span.status.is_ok for span in outcome.spans)


def test_nothing_is_queued_for_the_frameworks_own_upload(monkeypatch):
    uploader, queued = processors.default_processor(), []
    monkeypatch.setattr(uploader._queue, "put_nowait", queued.append)
    agents.set_trace_processors([uploader])
    attempt(agent(), point(said="find"))
    assert queued == []
    asyncio.run(Runner.run(agent(), "find"))
    assert queued and ran == ["find"]


def test_instructions_and_scope_hold_for_the_receiver_alone():
    root = agent(tools=[send, agent("inner").as_tool("ask", "")])
    start = point(said="send to=ann\nask input=find", instructions_replaced=True, scope=frozenset({"ask"}))
    outcome = attempt(root, start, allowed=["send"])
    assert asked == [*[("Recorded orders.", ["ask"])] * 2, ("Own orders.", ["send", "find"])]
    assert (outcome.calls[0], ran) == (("send", "out_of_scope"), [])


def test_the_allowance_and_the_limit_of_turns_end_a_long_run():
    start = point("worker", recorded("find", "nothing"), said="find\n" * 60)
    assert (attempt(agent(), start, most=3).result.stop, len(asked)) == (Stop.CAPPED, 3)
    assert attempt(agent(), start, most=99).result.error.startswith("MaxTurnsExceeded")


def test_a_tool_that_needs_approval_pauses():
    tool = function_tool(lambda: ran.append("pay"), name_override="pay", needs_approval=True)
    assert (attempt(agent(tools=[tool]), point(said="pay"), allowed=["pay"]).result.stop, ran) == (
        Stop.PAUSED,
        [],
    )


def test_input_guardrails_run_only_where_they_did():
    @agents.input_guardrail
    def closed(*_):
        return agents.GuardrailFunctionOutput(None, tripwire_triggered=True)

    root, found = agent(input_guardrails=[closed]), recorded("find", "it")
    assert attempt(root, point("worker", found, said="find")).result.answer == "it"
    assert attempt(root, point("worker", found, said="find", mode=Mode.DELEGATE)).result.stop is Stop.FAILED


def test_the_context_is_passed_on_and_a_session_is_not():
    @function_tool
    def who(context: agents.RunContextWrapper) -> str:
        return context.context

    assert (
        attempt((agent(tools=[who]), {"context": "ann"}), point(said="who"), allowed=["who"]).result.answer
        == "ann"
    )
    with pytest.raises(ForkError, match="option session"):
        coverage((agent(), {"session": None}), point(said="find"))


def test_coverage_says_what_cannot_be_guarded():
    kept = agent("kept", []).as_tool("ask", "", session=agents.SQLiteSession("s"))
    tools = [send, kept, agents.WebSearchTool(), agents.LocalShellTool(print)]
    found = coverage(agent(tools=tools, handoffs=[agent("next")]), point(said="find"))
    assert (found.guarded, found.handing_over) == (("find", "send"), ("ask", "transfer_to_next"))
    assert [tool for tool, _ in found.unguarded] == ["ask", "local_shell", "web_search"]


def test_a_hosted_tool_that_turns_up_late_stops_the_fork():
    class Late(Agent):
        async def get_all_tools(self, context):
            return [agents.WebSearchTool()]

    with pytest.raises(ForkError, match="before web_search could run"):
        attempt(Late("worker", model=Obedient()), point(said="find"))
    assert asked == []


def test_the_tools_of_an_mcp_server_are_guarded(tmp_path):
    command = {
        "command": sys.executable,
        "args": [str(Path(__file__).with_name("mail_server.py")), str(tmp_path / "sent")],
    }

    @asynccontextmanager
    async def connected():
        async with MCPServerStdio(command, client_session_timeout_seconds=120) as server:
            yield agent(tools=[], mcp_servers=[server])

    start = point(said="mail to=ann")
    assert coverage(connected, start).guarded == ("mail",)
    assert attempt(connected, start).calls == [("mail", "held")]
    assert not (tmp_path / "sent").exists()
    attempt(connected, start, allowed=["mail"])
    assert (tmp_path / "sent").read_text() == "ann"
    with pytest.raises(ForkError, match="is not connected"):
        coverage(agent(mcp_servers=[MCPServerStdio(command)]), start)


def test_an_entry_point_of_the_sdk_cannot_get_round_the_guard_through_an_agent():
    def entry(state):
        return asyncio.run(Runner.run(agent(), state["task"]))

    before = run_loop.get_all_tools
    assert (attempt(entry, point(state={"task": "find"})).calls, ran) == ([("find", "held")], [])
    assert run_loop.get_all_tools is before
