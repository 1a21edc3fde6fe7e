import asyncio
import contextvars
import functools
import inspect
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry import trace
from opentelemetry.trace import StatusCode

from seamline import sdk
from seamline.semconv import attributes as keys

ARGUMENTS, RESULT = "gen_ai.tool.call.arguments", "gen_ai.tool.call.result"
blocks = pytest.mark.parametrize("block", [sdk.task, sdk.agent, sdk.tool])


def here():
    return getattr(trace.get_current_span(), "name", "").rpartition(" ")[2]


def plain(act):
    return act()


async def coroutine(act):
    await asyncio.sleep(0)
    return act()


def generator(act):
    yield act()


async def async_generator(act):
    await asyncio.sleep(0)
    yield act()


@functools.wraps(coroutine)
def hidden_coroutine(act):
    return coroutine(act)


def run(result):
    async def drain():
        return [each async for each in result]

    if inspect.iscoroutine(result):
        return asyncio.run(result)
    if inspect.isasyncgen(result):
        return asyncio.run(drain())[0]
    return next(iter(list(result))) if inspect.isgenerator(result) else result


forms = pytest.mark.parametrize("form", [plain, coroutine, generator, async_generator, hidden_coroutine])


@blocks
@forms
def test_a_decorated_function_keeps_its_kind_and_runs_in_its_span(traced, block, form):
    wrapped = block(form)
    for is_kind in (inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction):
        assert is_kind(wrapped) == is_kind(form)
    assert inspect.signature(wrapped) == inspect.signature(form)
    assert run(wrapped(here)) == form.__name__
    assert traced.one("").status.status_code is StatusCode.UNSET


@blocks
@forms
def test_the_hosts_exception_passes_through(traced, block, form):
    class Awkward(Exception):
        def __str__(self):
            raise RuntimeError

    error = Awkward()

    def fail():
        raise error

    with pytest.raises(Awkward) as caught:
        run(block("x")(form)(fail))
    assert caught.value is error and error.__context__ is None
    assert traced.one("").status.status_code is StatusCode.ERROR


def test_a_generator_leaks_nothing_between_yields(traced):
    @sdk.task(id=lambda name: name)
    def steps(name):
        with traced.tracer.start_as_current_span(name):
            try:
                heard = yield here(), sdk.correlation_id()
                yield heard
            except KeyError:
                yield here()
        return "done"

    first, second = steps("one"), steps("two")
    assert [next(first), here(), next(second), sdk.correlation_id()] == [("one",) * 2, "", ("two",) * 2, None]
    assert (first.send("echo"), first.throw(KeyError()), here()) == ("echo", "one", "")
    with pytest.raises(StopIteration, match="done"):
        next(first)
    second.close()
    assert [span.status.is_ok for span in traced.all("task")] == [True, True]


def test_a_generator_can_go_on_in_another_context(traced):
    @sdk.agent("outer")
    def steps():
        with sdk.agent("inner"):
            yield here()
        yield here()

    stream = steps()
    assert [contextvars.Context().run(next, stream, None) for _ in range(3)] == ["inner", "outer", None]


def test_an_abandoned_generator_does_not_bring_back_an_old_task(traced):
    def steps():
        with sdk.agent("a"):
            yield

    with sdk.task(id="old"):
        stream = steps()
        next(stream)
    with sdk.task(id="new"):
        stream.close()
        assert sdk.correlation_id() == "new"


def test_an_async_generator_leaks_nothing_and_may_be_left_to_the_loop(traced):
    closed, kept = [], []

    @sdk.agent("a")
    async def steps():
        try:
            try:
                yield (yield here())
            except KeyError:
                yield here()
        finally:
            await asyncio.sleep(0)
            closed.append(here())

    async def main():
        kept.extend(steps() for _ in range(8))
        assert [(await anext(each), here()) for each in kept] == [("a", "")] * 8
        assert (await kept[0].asend("echo"), await kept[0].athrow(KeyError())) == ("echo", "a")

    asyncio.run(main())
    assert closed == ["a"] * 8 and len(traced.all()) == 8


def test_one_block_serves_many_coroutines_and_a_cancel_is_no_failure(traced):
    shared = sdk.agent("a")

    async def work(name, pauses):
        async with sdk.task(id=name, goal=name), shared:
            for _ in range(pauses):
                await asyncio.sleep(0)
            return sdk.goal()

    async def main():
        endless = asyncio.create_task(work("endless", 10**9))
        done = await asyncio.gather(work("quick", 1), work("slow", 5))
        endless.cancel()
        return done

    assert asyncio.run(main()) == ["quick", "slow"]
    ended = [(span.attributes[keys.CORRELATION_ID], span.status.is_ok) for span in traced.all("invoke_agent")]
    assert ended == [("quick", True), ("slow", True), ("endless", True)]


def test_carry_takes_the_task_into_a_pool_and_leaves_it_clean(traced):
    together = threading.Barrier(4)

    def work(_):
        together.wait(10)
        return sdk.goal(), sdk.send("b").hop

    with ThreadPoolExecutor(4) as pool:
        with sdk.task(goal="Go."), sdk.agent("a"):
            assert sorted(pool.map(sdk.carry(work), range(20))) == [("Go.", n + 1) for n in range(20)]
        assert pool.submit(sdk.goal).result() is None
    assert {span.parent.span_id for span in traced.all("send")} == {traced.one("invoke").context.span_id}


def test_a_tool_records_what_was_passed_by_name_and_its_result(traced):
    class Mailer:
        @sdk.tool
        def mail(self, to, *copies, key="hunter2", **headers):
            to.clear()
            return {"id": "msg-1"}

    Mailer().mail(["ann"], "bob", subject="Hi")
    assert traced.json("execute_tool mail", ARGUMENTS) == {"to": ["ann"], "copies": ["bob"], "subject": "Hi"}
    assert traced.json("execute_tool mail", RESULT) == {"id": "msg-1"}
    with pytest.raises(TypeError, match="missing 1 required"):
        Mailer().mail()


def test_a_tool_block_is_told_its_result_and_its_failure(traced):
    with sdk.tool("mail", {"to": "ann"}) as call:
        call.returned("bounced")
        call.failed("No such mailbox")
    span = traced.one("execute_tool mail")
    assert (span.attributes[RESULT], span.status.description) == ('"bounced"', "No such mailbox")


@pytest.mark.parametrize("count, result", [(3, [0, 1, 2]), (20_000, {"$type": "array", "$length": 20_000})])
def test_a_streaming_tools_result_is_its_items(traced, count, result):
    @sdk.tool
    def rows():
        yield from range(count)

    assert len(list(rows())) == count
    assert json.loads(traced.one("").attributes[RESULT]) == result
