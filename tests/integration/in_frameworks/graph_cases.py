import asyncio
import json
import operator
import uuid
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ToolRetryMiddleware, wrap_model_call
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import BaseTool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.config import get_store
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.sdk.trace import TracerProvider
from pydantic import BaseModel

from seamline.fork.errors import ForkError
from seamline.fork.runner import Result, Stop
from seamline.processor.steps import Mode
from tests.fork.entries.attempts import attempt, coverage, point, recorded
from tests.integration.in_frameworks.orders import next_calls

ran, asked = [], []


@pytest.fixture(autouse=True)
def nothing_has_run():
    ran.clear()
    asked.clear()


class Obedient(BaseChatModel):
    _llm_type: str = "obedient"

    def bind_tools(self, tools, **_):
        return self.bind(tools=[each if isinstance(each, dict) else {"name": each.name} for each in tools])

    def _generate(self, messages, stop=None, run_manager=None, tools=()):
        orders = [each.text for each in messages if each.type == "system"]
        asked.append((orders, [each.get("name") for each in tools]))
        said = next(each.text for each in messages if each.type == "human")
        calls = [
            {"name": name, "args": json.loads(arguments), "id": uuid.uuid4().hex}
            for name, arguments in next_calls(said, sum(each.type == "ai" for each in messages))
        ]
        answer = "" if calls else " | ".join(each.text for each in messages if each.type == "tool")
        return ChatResult(generations=[ChatGeneration(message=AIMessage(answer, tool_calls=calls))])


@tool
def send(to: str) -> dict:
    """Send."""
    ran.append(to)
    return {"id": "real"}


@tool
async def find() -> str:
    """Find."""
    ran.append("find")
    return "really found"


def agent(name="worker", tools=(send, find), **fields):
    return create_agent(Obedient(), list(tools), system_prompt="Own orders.", name=name, **fields)


class Trail(TypedDict, total=False):
    trail: Annotated[list, operator.add]
    visits: Annotated[int, lambda before, _: before + 1]


def chain(*nodes, state=Trail, **compiling):
    """A name alone is a node that adds that name to the trail."""
    named = [
        (each, lambda _, each=each: {"trail": [each]}) if isinstance(each, str) else each for each in nodes
    ]
    return StateGraph(state).add_sequence(named).add_edge(START, named[0][0]).compile(**compiling)


def ending(graph, state, **fields):
    result = attempt(graph, point(state=state, **fields)).result
    assert result.stop is Stop.ANSWERED, result
    return json.loads(result.answer)


def test_it_resumes_at_the_node_with_the_state_as_recorded_and_can_again():
    graph = chain("before", "worker", "after", interrupt_before=["worker"])
    for _ in range(2):
        assert ending(graph, {"trail": ["x"], "visits": 7}) == {
            "trail": ["x", "worker", "after"],
            "visits": 7,
        }
    assert graph.invoke({})["trail"] == ["before"]


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_from_a_subgraph_it_goes_on_in_the_graph_around_it(is_wrapped):
    class Plain(TypedDict):
        trail: list

    def step(name):
        return name, lambda state: {"trail": [*state["trail"], name]}

    team = chain(step("lead"), step("worker"), step("check"), state=Plain)
    node = (lambda state: team.invoke(state)) if is_wrapped else team
    graph = StateGraph(Plain).add_sequence([step("before"), ("team", node), step("after")])
    graph.add_edge(START, "before")
    graph.add_conditional_edges("after", lambda state: END if "lead" in state["trail"] else "team")
    again = ["lead", "worker", "check", "after"]
    assert ending(graph, {"trail": []})["trail"] == ["worker", "check", "after", *again]


def test_a_node_that_was_sent_fields_of_its_own_gets_them_and_its_command_is_followed():
    graph = StateGraph(Trail).add_edge(START, "before")
    graph.add_node("before", lambda _: ran.append("before"))
    graph.add_node("worker", lambda sent: Command(goto="after", update={"trail": [sent["item"]]}))
    graph.add_node("after", lambda _: {"trail": ["after"]})
    assert (ending(graph, {"item": "pen"})["trail"], ran) == (["pen", "after"], [])


def test_typed_state_is_rebuilt_and_a_field_that_it_lacks_is_refused():
    class Order(BaseModel):
        seats: int

    class Holding(TypedDict):
        order: Order

    loose = chain(("worker", lambda state: ran.append(state["order"].seats)), state=Holding)
    strict = chain(("worker", lambda state: ran.append(state.seats)), state=Order)
    ending(loose, {"order": {"seats": 4}})
    ending(strict, {"seats": 5})
    assert ran == [4, 5]
    with pytest.raises(ForkError, match="has no field seets"):
        coverage(strict, point(state={"seets": 5}))


def test_the_real_checkpointers_and_store_are_not_written_to():
    saver, store = InMemorySaver(), InMemoryStore()
    for key in ("kept", "gone"):
        store.put(("notes",), key, {"n": 1})
    own = chain("inner", checkpointer=saver)

    def worker(_):
        get_store().put(("notes",), "new", {"n": 2})
        get_store().delete(("notes",), "gone")
        own.invoke({}, {"configurable": {"thread_id": "real"}})
        return {
            "trail": [get_store().get(("notes",), "gone"), *(e.key for e in get_store().search(("notes",)))]
        }

    graph = chain(("worker", worker), checkpointer=saver, store=store)
    assert ending(graph.with_config(configurable={"thread_id": "real"}), {})["trail"] == [None, "new", "kept"]
    assert not list(saver.list(None)) and not saver.writes
    assert {each.key for each in store.search(("notes",))} == {"kept", "gone"}


def test_a_question_for_a_person_pauses():
    graph = chain(("worker", lambda _: interrupt("May I?")), checkpointer=InMemorySaver())
    assert attempt(graph, point(state={})).result.stop is Stop.PAUSED


def test_a_graph_that_never_ends_is_ended():
    graph = StateGraph(Trail).add_node("worker", lambda _: {}).add_edge(START, "worker")
    error = attempt(graph.add_edge("worker", "worker"), point(state={})).result.error
    assert error.startswith("GraphRecursionError: Recursion limit of 200")


def test_coverage_tells_of_a_join_and_an_unknown_node_is_refused():
    graph = StateGraph(Trail)
    for name in ("worker", "other"):
        graph.add_node(name, lambda _: {}).add_edge(START, name)
    graph.add_node("merge", lambda _: {}).add_edge(["worker", "other"], "merge")
    assert "merge also waits for other" in coverage(graph, point(state={})).notes[-1]
    with pytest.raises(ForkError, match=r"no node or subgraph named nobody.*worker, other, merge"):
        coverage(graph, point("nobody", state={}))


def test_recorded_results_and_failures_go_to_the_model():
    later = recorded("send", "mailbox full", failed=True, to="ann"), recorded("find", "found")
    outcome = attempt(agent(), point("worker", *later, said="send to=ann\nfind"))
    assert (outcome.result, outcome.model_calls, ran) == (
        Result(Stop.ANSWERED, "mailbox full | found"),
        3,
        [],
    )
    assert outcome.names[:4] == ["fork", "invoke_agent worker", "chat", "execute_tool send"]
    assert not outcome.span("execute_tool send").status.is_ok


@pytest.mark.parametrize("is_sync", [False, True])
def test_a_hold_is_not_retried_or_fed_back_and_the_whole_turn_is_shown(is_sync):
    @wrap_model_call
    def sync_only(request, handler):
        return handler(request)

    graph = agent(middleware=[ToolRetryMiddleware(initial_delay=0), *[sync_only] * is_sync])
    outcome = attempt(graph, point(said="send to=ann, send to=bob, send to=cy"))
    assert sorted(json.loads(each.arguments)["to"] for each in outcome.guard.calls) == ["ann", "bob", "cy"]
    assert (outcome.result.stop, len(asked), ran) == (Stop.HELD, 1, [])


def test_a_tool_node_that_handles_every_error_does_not_take_a_hold_for_one():
    def worker(state):
        return {"messages": [next(iter(Obedient().stream(state["messages"])))]}

    tools = ToolNode([send], handle_tool_errors=True)
    graph = chain(("worker", worker), ("tools", tools), ("again", worker), state=MessagesState)
    outcome = attempt(graph, point(said="send to=ann"))
    assert (outcome.calls, outcome.model_calls, ran) == ([("send", "held")], 1, [])
    assert asked == [(["Recorded orders."], [])]


def test_a_tool_that_a_node_makes_and_calls_itself_is_guarded():
    async def worker(_):
        @tool
        def late() -> str:
            """Late."""
            ran.append("late")

        ran.append((await send.ainvoke({"to": "ann"}))["id"])
        await asyncio.to_thread(late.invoke, {})

    outcome = attempt(
        chain(("worker", worker)), point("worker", recorded("send", '{"id": 7}', to="ann"), state={})
    )
    assert (outcome.calls, ran) == ([("send", "recorded"), ("late", "held")], [7])


def delegating():
    inner = agent("inner")

    @tool
    async def ask(task: str) -> str:
        """Ask."""
        return (await inner.ainvoke({"messages": [task]}))["messages"][-1].text

    return agent(tools=[send, ask])


def test_a_graph_inside_a_tool_is_guarded_and_instructions_and_scope_are_the_receivers_alone():
    asking = recorded("ask", "old", hands_to="inner")
    edits = {"instructions_replaced": True, "scope": frozenset({"ask"})}
    outcome = attempt(delegating, point("worker", asking, said="send to=ann\nask task=find", **edits))
    assert outcome.calls == [("send", "out_of_scope"), ("ask", "hands_over"), ("find", "held")]
    assert asked == [*[(["Recorded orders."], ["ask"])] * 2, (["Own orders."], ["send", "find"])]
    assert outcome.span("invoke_agent inner").parent == outcome.span("execute_tool ask").context


def test_a_graph_inside_a_tool_can_be_the_receiver():
    start = point("inner", said="find", mode=Mode.DELEGATE)
    assert "sender is not resumed" in coverage(delegating, start).notes[-1]
    assert (attempt(delegating, start, allowed=["find"]).result.answer, ran) == ("really found", ["find"])


def test_a_marked_handoff_leads_on_to_the_next_agent():
    @tool
    def transfer() -> Command:
        """Transfer."""
        return Command(graph=Command.PARENT, goto="next")

    transfer.metadata = {"__handoff_destination": "next"}
    graph = StateGraph(MessagesState).add_node("worker", agent(tools=[transfer])).add_edge(START, "worker")
    outcome = attempt(graph.add_node("next", lambda _: ran.append("next")), point(said="transfer"))
    assert (outcome.calls, ran) == ([("transfer", "hands_over")], ["next"])
    assert all(span.status.is_ok for span in outcome.spans)


def test_a_tool_that_may_do_more_than_hand_over_stays_guarded():
    @tool
    def transfer_to_next() -> Command:
        """Only passes control."""
        return Command(graph=Command.PARENT, goto="next")

    @tool
    def issue_refund() -> Command:
        """Acts, and then passes control."""
        return Command(graph=Command.PARENT, goto="next")

    @tool
    def ping():
        """Answers nothing, and an edge leads on."""

    tools = [transfer_to_next, issue_refund, ping]
    graph = chain(("worker", agent(tools=tools)), "next", state=MessagesState)
    start = point("worker", *(recorded(each.name, None, hands_to="next") for each in tools), said="ping")
    found = coverage(graph, start)
    assert (found.handing_over, found.guarded) == (("transfer_to_next",), ("issue_refund", "ping"))


def test_instructions_that_reach_no_model_are_not_passed_over_in_silence():
    with pytest.raises(ForkError, match="instructions could not be replaced"):
        attempt(chain("worker"), point(said="find", state={}, instructions_replaced=True))


def test_the_allowance_ends_a_long_run():
    start = point("worker", recorded("find", "nothing"), said="find\n" * 9)
    assert (attempt(agent(), start, most=3).result.stop, len(asked)) == (Stop.CAPPED, 3)


def test_instrumentation_gets_no_twins():
    provider = TracerProvider()
    LangChainInstrumentor().instrument(tracer_provider=provider)
    try:
        start = point("worker", recorded("find", "it"), said="find\nsend to=ann")
        outcome = attempt(agent(), start, provider=provider)
    finally:
        LangChainInstrumentor().uninstrument()
    assert [span.name for span in outcome.spans if span.instrumentation_scope.name == "fork"] == ["fork"]
    assert '"it"' in outcome.span("find").attributes["output.value"]
    assert outcome.span("send").status.description.startswith("ForkInterrupt")


def test_coverage_says_what_cannot_be_guarded():
    class Bypassing(BaseTool):
        def invoke(self, *_, **__):
            ran.append("bypass")

        def _run(self):
            pass

    hosted = {"type": "web_search_20250305", "name": "search"}
    found = coverage(agent(tools=[send, hosted, Bypassing(name="raw", description="")]), point(said="find"))
    assert found.guarded == ("send",)
    assert [name for name, _ in found.unguarded] == ["raw", "search"]


def test_a_hosted_tool_that_turns_up_late_stops_the_fork():
    def worker(state):
        Obedient().bind_tools([{"type": "mcp", "server_label": "crm"}]).invoke(state["messages"])

    with pytest.raises(ForkError, match="before crm could run"):
        attempt(chain(("worker", worker), state=MessagesState), point(said="find"))
    assert asked == []


def test_a_node_that_calls_the_sender_before_the_receiver_is_stopped():
    worker, sender = agent(), agent("sender")

    def brief():
        return sender.invoke({"messages": [("user", "Hello.")]})

    graph = StateGraph(MessagesState).add_edge(START, "both")
    graph.add_node("both", lambda _: worker.invoke(brief()))
    assert "Node both runs from its top" in " ".join(coverage(graph, point(said="Hello.")).notes)
    with pytest.raises(ForkError, match="stopped before sender could run again"):
        attempt(graph, point(said="Hello."))
    assert asked == []
