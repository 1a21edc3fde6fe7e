"""Real threads and tasks, which barriers make lose a write or deadlock every time."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress

import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from seamline import sdk
from seamline.semconv import attributes as keys
from tests.support.sidecar import SidecarProcess
from tests.support.sink import HttpSink
from tests.support.story import analysed
from tests.support.waiting import PATIENCE_SECONDS, eventually


def found(request):
    return [(each.kind, each.severity) for report in analysed([request]) for each in report.findings]


@pytest.mark.parametrize("content", [True, False])
@pytest.mark.parametrize("guarded", [False, True])
def test_threads_of_one_agent_lose_a_write_unless_they_hold_a_lock(traced, guarded, content):
    traced.configure(content=content)
    store, lock = {"version": 0, "items": []}, threading.Lock()
    barrier = threading.Barrier(1 if guarded else 2, timeout=PATIENCE_SECONDS)

    @sdk.agent("buyer")
    def add(item):
        with sdk.hold("basket", lock) if guarded else nullcontext():
            seen = dict(store)
            sdk.read("basket", version=seen["version"])
            barrier.wait()
            store.update(version=seen["version"] + 1, items=[*seen["items"], item])
            sdk.write("basket", version=seen["version"] + 1, value=[*seen["items"], item])

    with sdk.task("shop"), ThreadPoolExecutor(2) as pool:
        list(pool.map(sdk.carry(add), ["tea", "jam"]))
    assert len(store["items"]) == (2 if guarded else 1)
    assert found(traced.request()) == ([] if guarded else [("write_race", "error")])
    assert (b"basket" in traced.request().SerializeToString()) == content


@pytest.mark.parametrize("mode", ["replace", "conditional"])
def test_tasks_lose_a_write_unless_they_compare_and_swap(traced, mode):
    store, barrier = {"version": 0, "items": []}, asyncio.Barrier(2)

    async def add(name):
        async with sdk.agent(name):
            for attempt in range(2):
                seen = dict(store)
                sdk.read("plan", version=seen["version"])
                if not attempt:
                    await barrier.wait()
                if applied := mode == "replace" or store["version"] == seen["version"]:
                    store.update(version=store["version"] + 1, items=[*seen["items"], name])
                if sdk.write("plan", version=store["version"], mode=mode, applied=applied):
                    return

    async def both():
        async with sdk.task("trip"):
            await asyncio.gather(add("flights"), add("hotels"))

    asyncio.run(both())
    expected = (1, [("write_race", "error")]) if mode == "replace" else (2, [])
    assert (len(store["items"]), found(traced.request())) == expected


def test_three_tasks_deadlock_on_locks_until_a_timeout(traced):
    locks, barrier, timeouts = [asyncio.Lock() for _ in range(3)], asyncio.Barrier(3), []

    async def work(own):
        other = (own + 1) % 3
        async with sdk.agent(f"clerk{own}"), sdk.hold(f"book{own}", locks[own]):
            await barrier.wait()
            with suppress(TimeoutError):
                async with asyncio.timeout(None) as timeout:
                    timeouts.append(timeout)
                    async with sdk.hold(f"book{other}", locks[other]):
                        pass

    async def all_three():
        async with sdk.task("close"):
            working = asyncio.gather(*map(work, range(3)))
            while len(timeouts) < 3:
                await asyncio.sleep(0)
            stuck = traced.request()
            timeouts[0].reschedule(0)
            await working
        return stuck

    assert found(asyncio.run(all_three())) == [("deadlock", "error")]
    assert found(traced.request()) == [("deadlock", "warning")]


@pytest.mark.parametrize("is_parallel", [True, False])
def test_tool_calls_of_one_agent_lose_a_write_if_they_overlap(traced, is_parallel):
    cart = []

    @sdk.tool()
    async def add(item):
        seen = list(cart)
        sdk.read("cart")
        await asyncio.sleep(0)
        cart[:] = [*seen, item]
        sdk.write("cart")

    async def shop():
        async with sdk.task("shop"), sdk.agent("buyer"):
            if is_parallel:
                await asyncio.gather(add("tea"), add("jam"))
            else:
                await add("tea")
                await add("jam")

    asyncio.run(shop())
    assert (len(cart), found(traced.request())) == (
        (1, [("write_race", "warning")]) if is_parallel else (2, [])
    )


def test_threads_that_back_off_and_get_their_locks_raise_no_alarm(traced):
    locks, barrier = {name: threading.Lock() for name in "xy"}, threading.Barrier(2, timeout=PATIENCE_SECONDS)
    is_waiting = threading.Event()

    @sdk.agent("patient")
    def patient():
        with sdk.hold("x", locks["x"]):
            barrier.wait()
            with sdk.wait(resource="y"):
                is_waiting.set()
                locks["y"].acquire()
            locks["y"].release()

    @sdk.agent("polite")
    def polite():
        with sdk.hold("y", locks["y"]):
            barrier.wait()
            is_waiting.wait(PATIENCE_SECONDS)
            with sdk.wait(resource="x") as waiting:
                assert not locks["x"].acquire(blocking=False)
                waiting.timed_out()
        with sdk.hold("x", locks["x"]), sdk.hold("y", locks["y"]):
            pass

    with sdk.task("order"), ThreadPoolExecutor(2) as pool:
        for job in [pool.submit(sdk.carry(each)) for each in (patient, polite)]:
            job.result()
    assert found(traced.request()) == [("deadlock", "info")]


@pytest.mark.parametrize(
    ("meanwhile", "expected"), [("calls its model", []), ("polls", [("deadlock", "error")])]
)
def test_a_wait_blocks_a_task_that_only_polls_and_not_one_that_works(traced, meanwhile, expected):
    barrier, is_over = asyncio.Barrier(3), asyncio.Event()

    async def work(name, other):
        async with sdk.agent(name), sdk.wait(on=other):
            await barrier.wait()
            if meanwhile == "polls":
                sdk.read(f"status of {other}")
            else:
                traced.tracer.start_span("chat", attributes={"gen_ai.operation.name": "chat"}).end()
            await barrier.wait()
            await is_over.wait()

    async def both():
        async with sdk.task("trip"):
            working = asyncio.gather(work("flights", "hotels"), work("hotels", "flights"))
            await barrier.wait()
            await barrier.wait()
            so_far = traced.request()
            is_over.set()
            await working
        return so_far

    assert found(asyncio.run(both())) == expected


def test_tasks_that_are_shut_down_when_their_work_is_done_raise_no_alarm(traced):
    inboxes, is_done = {"writer": asyncio.Queue(), "critic": asyncio.Queue()}, asyncio.Event()

    async def serve(name, other):
        async with sdk.agent(name):
            while True:
                async with sdk.wait(on=other):
                    left = await inboxes[name].get()
                inboxes[other].put_nowait(left - 1) if left else is_done.set()

    async def both():
        async with sdk.task("draft"):
            serving = asyncio.gather(serve("writer", "critic"), serve("critic", "writer"))
            inboxes["writer"].put_nowait(4)
            await is_done.wait()
            serving.cancel()
            with suppress(asyncio.CancelledError):
                await serving

    asyncio.run(both())
    assert found(traced.request()) == [("deadlock", "info")]


def test_a_sidecar_reports_threads_while_they_are_deadlocked(traced, tmp_path):
    (tmp_path / "config.yaml").write_text("analysis: {quiet_seconds: 0.3, idle_seconds: 3600}")
    locks, barrier = {"stock": threading.Semaphore(), "ledger": threading.Semaphore()}, threading.Barrier(2)

    def work(name, first, second):
        with sdk.agent(name), sdk.hold(first, locks[first]):
            barrier.wait(PATIENCE_SECONDS)
            with sdk.hold(second, locks[second]):
                pass

    with (
        HttpSink() as sink,
        SidecarProcess(tmp_path, "--config", "config.yaml", "--export", sink.url) as sidecar,
    ):
        exporter = OTLPSpanExporter(f"http://{sidecar.http_address}/v1/traces")
        traced.provider.add_span_processor(SimpleSpanProcessor(exporter))
        with sdk.task("order"), ThreadPoolExecutor(2) as pool:
            jobs = [
                pool.submit(sdk.carry(work), "billing", "ledger", "stock"),
                pool.submit(sdk.carry(work), "shipping", "stock", "ledger"),
            ]
            try:
                sink.wait_for("finding deadlock")
                assert not any(job.done() for job in jobs) and not traced.all("invoke_agent")
            finally:
                for lock in locks.values():
                    lock.release()
        eventually(lambda: "task order" in sink.names())
        sidecar.stop()
        assert sink.names().count("finding deadlock") == 1


@pytest.mark.parametrize(
    ("error", "outcome"),
    [(TimeoutError(), "timeout"), (asyncio.CancelledError(), "cancelled"), (KeyError(), "failed")],
)
def test_an_exception_ends_a_wait_and_passes_through(traced, error, outcome):
    with pytest.raises(type(error)) as raised, sdk.wait(on=["a", "b"], need="any", agent="c"):
        assert traced.one("wait").attributes[keys.WAIT_AGENTS] == ("a", "b")
        raise error
    assert raised.value is error
    assert traced.one("resume").attributes[keys.WAIT_OUTCOME] == outcome


def test_long_keys_stay_apart_and_unreadable_values_have_no_hash(traced):
    for end in "ab":
        sdk.write("k" * 300 + end, value=object())
    assert len({span.attributes[keys.RESOURCE_NAME] for span in traced.all()}) == 2
    assert not any(keys.RESOURCE_DIGEST in span.attributes for span in traced.all())


def test_a_mistake_is_logged_and_the_work_goes_on(traced, logged):
    lock = threading.Lock()
    with sdk.wait(), sdk.wait("a", need="some"), sdk.hold(None, lock):
        assert lock.locked() and sdk.write("plan", mode="upsert")
    assert (lock.locked(), traced.all(), len(logged())) == (False, [], 4)


def test_with_no_provider_a_lock_is_still_taken():
    lock = threading.Lock()
    with sdk.agent("a"), sdk.hold("plan", lock):
        assert lock.locked()
    assert not lock.locked()


@pytest.mark.parametrize(("tries", "severity"), [(1, "warning"), (2, "info")])
def test_threads_exhaust_one_quota_and_lose_work_unless_they_try_again(traced, tries, severity):
    quota = threading.Semaphore(2)
    refill = threading.Barrier(4, lambda: quota.release(2), PATIENCE_SECONDS)

    @sdk.tool()
    def search(query):
        if not quota.acquire(blocking=False):
            raise ConnectionError("429 Too Many Requests")
        return f"Fares to {query}"

    @sdk.agent("scout")
    def scout(city):
        fares = None
        for attempt in range(tries):
            with suppress(ConnectionError):
                fares = fares or search(city)
            if not attempt:
                refill.wait()
        return fares

    with sdk.task("trip"), ThreadPoolExecutor(4) as pool:
        fares = list(pool.map(sdk.carry(scout), ["Oslo", "Rome", "Bern", "Riga"]))
    assert fares.count(None) == 4 - 2 * tries
    assert found(traced.request()) == [("rate_limit", severity)]
