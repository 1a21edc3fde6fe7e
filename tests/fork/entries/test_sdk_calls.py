import asyncio
import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from seamline import sdk
from seamline.fork.entries import interception
from seamline.fork.errors import ForkError
from seamline.fork.runner import Result, Stop
from tests.fork.entries.attempts import attempt, coverage, point, recorded

ran = []


@pytest.fixture(autouse=True)
def nothing_has_run():
    ran.clear()


class CrmError(Exception):
    def __init__(self, status, body):
        super().__init__(status, body)


@dataclass
class Company:
    seats: int


@sdk.tool
def send(to):
    ran.append(to)
    return {"id": "real"}


@sdk.tool("crm.find")
async def find(name) -> Company:
    ran.append(name)


@sdk.tool
def pages():
    ran.append("pages")
    yield 0


@sdk.tool
async def events():
    ran.append("events")
    yield 0


def sending(state):
    with sdk.agent("worker", state=state):
        return send(state["to"])


def start(*later, **fields):
    return point("worker", *later, state={"to": "ann"}, **fields)


def test_a_recorded_call_gets_its_result():
    outcome = attempt(sending, start(recorded("send", '{"id": 7}', to="ann")))
    assert (outcome.result, ran) == (Result(Stop.ANSWERED, '{"id":7}'), [])
    assert outcome.span("execute_tool send").attributes["gen_ai.tool.call.result"] == '{"id":7}'


def test_any_other_call_is_held_and_reads_as_a_pause():
    outcome = attempt(sending, start(recorded("send", "{}", to="bob")))
    assert (outcome.result.stop, outcome.calls, ran) == (Stop.HELD, [("send", "held")], [])
    assert outcome.guard.held[0].agent == "worker"
    assert outcome.span("execute_tool send").attributes["error.type"] == "ForkInterrupt"
    assert outcome.span("invoke_agent worker").status.is_ok


def test_a_tool_that_is_allowed_runs_and_one_with_a_supplied_result_does_not():
    assert attempt(sending, start(), results={"send": "queued"}).result.answer == "queued"
    assert ran == []
    assert attempt(sending, start(), allowed=["send"]).result.answer == '{"id":"real"}'
    assert ran == ["ann"]


def test_code_that_swallows_the_hold_gets_no_further():
    def stubborn(state):
        with contextlib.suppress(BaseException):
            send("ann")
        with contextlib.suppress(BaseException):
            list(pages())
        return "done"

    outcome = attempt(stubborn, start(), allowed=["pages"])
    assert (outcome.result, ran) == (Result(Stop.HELD), [])


def test_coroutines_and_generators_are_answered_in_their_own_kind():
    async def entry(state):
        return [(await find("Tarn")).seats, list(pages()), [each async for each in events()]]

    later = (
        recorded("crm.find", '{"seats": 4}', name="Tarn"),
        recorded("pages", "[1, 2]"),
        recorded("events", "[3]"),
    )
    assert (attempt(entry, start(*later)).result.answer, ran) == ("[4,[1,2],[3]]", [])


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        ("ConnectionError: it answered 503", ConnectionError),
        ("CrmError: 409", CrmError),
        ("no luck", RuntimeError),
    ],
)
def test_a_recorded_failure_is_raised_as_its_own_class(error, kind):
    def entry(state):
        try:
            send("ann")
        except kind:
            return "caught"

    assert attempt(entry, start(recorded("send", error, failed=True, to="ann"))).result.answer == "caught"


def test_a_tool_out_of_scope_is_denied():
    outcome = attempt(sending, start(scope=frozenset()), allowed=["send"])
    assert outcome.result.error.startswith("PermissionError: Permission denied: send")
    assert ran == []


@pytest.mark.parametrize("way", ["thread", "timer", "pool"])
def test_work_that_outlives_the_entry_is_still_guarded(way):
    pool = ThreadPoolExecutor(1)

    def late():
        threading.Event().wait(0.05)
        send("late")

    def entry(state):
        if way == "pool":
            pool.submit(late)
        else:
            (threading.Thread(target=late) if way == "thread" else threading.Timer(0.01, late)).start()

    with pool:
        outcome = attempt(entry, start())
    assert (outcome.result.stop, outcome.calls, ran) == (Stop.HELD, [("send", "held")], [])


def test_a_thread_that_will_not_end_stays_guarded_until_it_does(monkeypatch):
    monkeypatch.setattr(interception, "STRAGGLER_SECONDS", 0)
    released = threading.Event()
    thread = threading.Thread(target=lambda: released.wait() and send("late"))
    with pytest.raises(ForkError, match="left a thread running"):
        attempt(lambda state: thread.start(), start(), allowed=["send"])
    released.set()
    thread.join()
    with interception._one_at_a_time:
        assert ran == []
    assert send("after") == {"id": "real"}


def test_a_task_that_is_left_over_does_not_wake_in_the_next_attempt():
    tasks = []

    async def entry(state):
        tasks.append(asyncio.create_task(asyncio.Event().wait()))

    attempt(entry, start())
    assert tasks[0].cancelled()


def test_a_loop_on_recorded_results_is_ended():
    def entry(state):
        while True:
            send("ann")

    outcome = attempt(entry, start(recorded("send", "{}", to="ann")))
    assert outcome.result == Result(Stop.FAILED, error="it made 1000 tool calls without ending")


def test_coverage_names_blocks_and_recorded_tools_that_are_not_found():
    def entry(state):
        with sdk.tool("crm_update", {}):
            ran.append("block")
        return sending(state), find

    found = coverage(entry, start(recorded("fax", "{}"), recorded("send", "{}")))
    assert (found.guarded, ran) == (("crm.find", "send"), [])
    assert [(tool, why.split(",")[0]) for tool, why in found.unguarded] == [
        ("crm_update", "it is a `with sdk.tool(...)` block"),
        ("fax", "the recording calls it"),
    ]
    assert "runs as it is" in found.notes[0]


def test_a_block_that_was_announced_runs():
    def entry(state):
        with sdk.tool("crm_update", {}):
            ran.append("block")

    assert (attempt(entry, start()).result.stop, ran) == (Stop.ANSWERED, ["block"])


def test_a_block_that_could_not_be_seen_is_stopped_before_its_body():
    def entry(state):
        with sdk.tool("mail_" + state["to"], {}):
            ran.append("block")

    assert attempt(entry, start()).calls == [("mail_ann", "held")]
    with pytest.raises(ForkError, match="mail_ann cannot be answered for"):
        attempt(entry, start(), results={"mail_ann": "ok"})
    assert ran == []


def test_a_tool_whose_agent_is_elsewhere_is_guarded_like_any_other():
    from_here = start(recorded("send", '"done"', hands_to="remote", to="ann"))
    assert "may do more than hand over to remote" in coverage(sending, from_here).notes[-1]
    assert (attempt(sending, from_here).calls, ran) == ([("send", "recorded")], [])


def test_afterwards_the_process_is_as_it_was():
    def patched():
        return sdk.ToolCall._running, threading.Thread.start, ThreadPoolExecutor.submit, threading.excepthook

    before = patched()
    assert attempt(sending, start()).result.stop is Stop.HELD
    assert patched() == before
    assert send("after") == {"id": "real"}
