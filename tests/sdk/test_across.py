import json
import multiprocessing
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry import baggage, context, propagate, trace
from opentelemetry.context import Context

from seamline import sdk
from seamline.sdk import goals
from seamline.semconv import attributes as keys
from tests.sdk.worker import bounce

GOAL = "Book a demo with Northwind."


@contextmanager
def instrumented(headers):
    """What a server's instrumentation does around a handler."""
    token = context.attach(propagate.extract(headers, Context()))
    try:
        yield
    finally:
        context.detach(token)


def injected():
    """What a client's instrumentation sends."""
    headers = {}
    propagate.inject(headers)
    return headers


def sent(to="b", id="t 1,é;=+"):
    with sdk.task(id=id, goal=GOAL), sdk.agent("agent a"):
        headers = sdk.send(to, {"lead": "L-204"}).headers
    goals.known = goals._Goals()  # As in another process.
    return headers


def test_a_handoff_crosses_http(traced):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with sdk.agent("b", self.headers, body["lead"], goal=body["goal"]):
                reply = sdk.send("agent a", sdk.goal(), mode="return")
            self.send_response(204)
            for name, value in reply.headers.items():
                self.send_header(name.title(), value)
            self.end_headers()

        def log_message(self, *args):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request).start()
        client = HTTPConnection(*server.server_address, timeout=30)
        client.request("POST", "/", json.dumps({"lead": "L-204", "goal": GOAL}), sent())
        answer = sdk.receive(client.getresponse().headers)
        client.close()
    assert (answer.sender, answer.hop, answer.goal) == ("b", 2, GOAL)
    assert {(s.context.trace_id, s.attributes[keys.CORRELATION_ID]) for s in traced.all()} == {
        (traced.one("task").context.trace_id, "t 1,é;=+")
    }
    assert traced.one("invoke_agent b").parent.span_id == traced.one("send b").context.span_id


def test_the_goal_and_the_hop_count_cross_a_process_queue(traced):
    spawning = multiprocessing.get_context("spawn")
    there, back = spawning.Queue(), spawning.Queue()
    worker = spawning.Process(target=bounce, args=(there, back), daemon=True)
    worker.start()
    answers = []
    with sdk.task(goal=GOAL), sdk.agent("lead"):
        for _ in range(3):
            there.put((sdk.send("worker"), sdk.goal()))
            reply, said = back.get(timeout=60)
            answers.append((reply and sdk.receive(reply).hop, said))
    worker.join(60)
    assert answers[:2] == [(2, GOAL), (4, GOAL)] and isinstance(answers[2][1], sdk.CeilingError)


def test_opentelemetrys_own_propagator_reads_the_headers_and_finds_no_content(traced):
    headers = sent()
    found = propagate.extract(headers)
    assert trace.get_current_span(found).get_span_context().span_id == traced.one("send").context.span_id
    assert baggage.get_all(found) == {
        keys.CORRELATION_ID: "t 1,é;=+",
        keys.GOAL_DIGEST: traced.one("task").attributes[keys.GOAL_DIGEST],
        keys.HOP: "1",
        keys.MESSAGE_ID: traced.one("send").attributes[keys.MESSAGE_ID],
        keys.SENDER_NAME: "agent a",
        keys.MESSAGE_RECIPIENT: "b",
    }


@pytest.mark.parametrize(
    "shaped",
    [
        lambda headers: [("other", None), *((key, value.encode()) for key, value in headers.items())],
        lambda headers: [(key.upper().encode(), value.encode()) for key, value in headers.items()],
        lambda headers: {key.title(): [value] for key, value in headers.items()} | {"progressToken": 7},
        lambda headers: (
            [*headers.items()][:1] + [("baggage", f" {e};p=1") for e in headers["baggage"].split(",")]
        ),
        lambda headers: (
            headers | {"baggage": headers["baggage"].replace("%20", "+") + ",,junk,=," + "x" * 9000}
        ),
    ],
)
def test_any_shape_of_carrier_is_read(traced, shaped):
    with sdk.receive(shaped(sent()), {}) as arrival:
        assert (arrival.sender, arrival.receiver, sdk.correlation_id()) == ("agent a", "b", "t 1,é;=+")
    assert traced.one("receive").parent.span_id == traced.one("send").context.span_id


def test_headers_with_no_handoff_declare_none(traced):
    for headers in ({}, {"traceparent": "00-zz", "baggage": f"{keys.HOP}=-²"}):
        with sdk.agent("b", headers, {}):
            assert (sdk.receive(headers, {}).id, sdk.correlation_id()) == ("", None)
    assert not traced.all("receive")


def test_the_applications_baggage_and_trace_state_go_on(traced):
    headers = sent()
    with sdk.agent("b", headers | {"baggage": headers["baggage"] + ",tier=a%20b", "tracestate": "v=1"}):
        onward = sdk.send("c").headers
    assert (onward["tracestate"], onward["baggage"].rpartition(",")[2]) == ("v=1", "tier=a%20b")


def test_a_receiver_in_a_trace_of_its_own_links_to_the_send_and_joins_the_task(traced):
    headers = sent(id="t-1")

    @sdk.agent("b")
    def handle():
        sdk.receive(headers, {})
        return sdk.correlation_id(), sdk.send("c").hop

    assert (handle(), sdk.correlation_id()) == (("t-1", 2), None)
    assert [link.context.span_id for link in traced.one("receive").links] == [
        traced.one("send b").context.span_id
    ]


def test_each_message_of_a_worker_is_in_its_own_task(traced):
    queue, seen = [sent(id="t-1"), sent(id="t-2"), sdk.send("b").headers], []
    with sdk.agent("b"):
        for headers in queue:
            sdk.receive(headers, {})
            seen.append((sdk.correlation_id(), sdk.send("c").hop))
    assert seen == [("t-1", 2), ("t-2", 2), (None, 2)]


def test_a_reply_that_names_no_task_stays_in_ours(traced):
    with sdk.agent("b", sent(id="t-1"), {}):
        reply = sdk.send("c", mode="delegate").headers | {"baggage": f"{keys.MESSAGE_ID}=m-2"}
        assert (sdk.receive(reply, {}).id, sdk.correlation_id()) == ("m-2", "t-1")


def test_a_bare_receive_leaves_nothing_behind_for_the_next_message(traced):
    sdk.receive(sent(), {})
    assert sdk.correlation_id() is None


def test_a_goal_that_was_changed_on_the_way_is_not_believed(traced, logged):
    with sdk.receive(sent(), {}, goal="Sell them more.") as arrival, sdk.task(goal="Sell them more."):
        assert (sdk.goal(), arrival.goal) == (None, None)
    assert (
        traced.one("receive").attributes[keys.GOAL_DIGEST] != traced.one("send").attributes[keys.GOAL_DIGEST]
    )
    assert len(logged()) == 1


@pytest.mark.parametrize("as_agent", [True, False])
def test_instrumentation_carries_a_handoff_one_hop_and_no_further(traced, as_agent):
    def handle():
        assert sdk.receive(state={}).id == handoff.id
        return injected()

    with sdk.task(id="t-1"), sdk.agent("a"):
        with sdk.send("b") as handoff:
            headers = injected()
        assert handoff.id not in injected()["baggage"]
    with instrumented(headers):
        onward = sdk.agent("b")(handle)() if as_agent else handle()
    assert set(onward["baggage"].split(",")) == {f"{keys.CORRELATION_ID}=t-1", f"{keys.HOP}=1"}
    assert len(traced.all("receive")) == 1


def test_a_message_passed_on_by_a_service_without_the_sdk_is_not_taken_for_a_new_one(traced):
    with instrumented(sent(to="b", id="t-1")):
        onward = injected()
    with instrumented(onward), sdk.agent("c"):
        assert (sdk.receive(state={}).id, sdk.correlation_id()) == ("", "t-1")
    assert not traced.all("receive")


def test_the_processor_stamps_every_span_of_a_task_and_no_other(traced):
    traced.provider.add_span_processor(sdk.CorrelationSpanProcessor())
    start = traced.tracer.start_span
    with sdk.agent("a"):
        start("host: no task").end()
    with sdk.task(id="t-1"):
        start("host: inside").end()
        start("host: bare parent", trace.set_span_in_context(trace.get_current_span(), Context())).end()
        start("host: new root", Context()).end()
        start("host: own", attributes={keys.CORRELATION_ID: "mine"}).end()
    start("host: server", propagate.extract(sent(id="t-2"))).end()
    stamps = [span.attributes.get(keys.CORRELATION_ID) for span in traced.all("host")]
    assert stamps == [None, "t-1", "t-1", None, "mine", "t-2"]
    assert traced.provider.force_flush()
