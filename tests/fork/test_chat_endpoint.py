import socket
import threading
import time
from email.utils import formatdate

import pytest
import trustme

from seamline.fork.chat_endpoint import MOST_BYTES, ChatEndpoint
from seamline.fork.chat_reply import NoReplyError
from seamline.fork.errors import ForkError
from tests.support.chat import completion, in_turn, says, serving

KEY = "plum-orchard-key"
REQUEST = {"model": "small", "messages": [{"role": "user", "content": "Hello"}], "temperature": 0.2}
PAGE = "<!DOCTYPE html><html><body>Sign in</body></html>"


def error(status, message="", headers=None, **more):
    return status, headers or {}, {"error": {"message": message, **more}}


def ask(*answers, request=REQUEST):
    """The reply or the exception, the requests, and the waits between them."""
    waits = []
    with serving(in_turn(*answers)) as chat:
        try:
            outcome = ChatEndpoint(chat.url, KEY, sleep=waits.append).ask(request)
        except (ForkError, NoReplyError) as raised:
            outcome = raised
    return outcome, chat.requests, waits


@pytest.mark.parametrize("end", ["", "/", "/v1", "/v1/", "/v1/chat/completions", "/v1?api-version=3"])
def test_a_url_may_stop_anywhere_along_the_route(end):
    with serving(lambda _: says("Hi")) as chat:
        reply = ChatEndpoint(chat.url.removesuffix("/v1") + end, f"{KEY}\n").ask(REQUEST)
    [post] = chat.posts
    assert (reply.text, reply.input_tokens, reply.output_tokens) == ("Hi", 20, 5)
    assert (post.document, post.headers["authorization"]) == (REQUEST, f"Bearer {KEY}")
    assert post.target.partition("?")[2] == end.partition("?")[2]


def test_the_path_that_answers_is_found_once():
    with serving(lambda _: says("Hi"), route="/api/v1/chat/completions") as chat:
        endpoint = ChatEndpoint(chat.url.replace("/v1", "/api"))
        assert [endpoint.ask(REQUEST).text for _ in range(2)] == ["Hi", "Hi"]
    assert [post.target.removesuffix("/chat/completions") for post in chat.posts] == [
        "/api",
        "/api/v1",
        "/api/v1",
    ]
    assert "authorization" not in chat.posts[0].headers


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1:8080",
        "file:x",
        "http://",
        "http://[",
        "http://127.0.0.1:99999",
        "http://me:plum@127.0.0.1",
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    with pytest.raises(ForkError, match="the model's URL") as raised:
        ChatEndpoint(url)
    assert "plum" not in str(raised.value)


@pytest.mark.parametrize("key", ["plum\nx: y", "plum’"])
def test_a_key_that_no_header_can_hold_is_refused(key):
    with pytest.raises(ForkError, match="API key holds"):
        ChatEndpoint("http://127.0.0.1", key)


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (error(401, f"Incorrect key {KEY[:6]}***"), ForkError, "refuses the API key"),
        (error(403, f"{KEY} may not use it"), ForkError, "[key] may not use it"),
        (error(404, "The model `small` does not exist"), ForkError, "has no model small"),
        ((404, {}, PAGE), ForkError, "no chat endpoint answers"),
        (error(402, "Top up"), ForkError, "out of quota"),
        (error(429, "Check your plan", code="insufficient_quota"), ForkError, "out of quota"),
        (error(429, "Daily limit", {"Retry-After": "7200"}), ForkError, "wait of 7,200 s"),
        (error(400, "'temperature' does not support 0.2"), ForkError, "recorded setting temperature"),
        ((307, {"Location": f"/v2/chat?key={KEY}"}, ""), ForkError, "redirects to /v2/chat."),
        ((200, {}, PAGE), ForkError, "web page"),
        (error(400, "Too much", code="context_length_exceeded"), NoReplyError, "too long for the model"),
        ((413, {}, PAGE), NoReplyError, "too long for the model"),
        ((422, {}, {"detail": "roles must alternate"}), NoReplyError, "roles must alternate"),
        ((400, {}, [{"error": {"message": "Bad ann@example.com"}}]), NoReplyError, "Bad a***"),
        (error(200, "Provider broke"), NoReplyError, "Provider broke"),
        ((200, {}, '{"choices": [{"mess'), NoReplyError, "cut short"),
        ((200, {}, ""), NoReplyError, "cut short"),
        ((200, {}, {"choices": []}), NoReplyError, "no message"),
        ((200, {}, {"choices": [{"message": None}]}), NoReplyError, "no message"),
        ((200, {}, " " * (MOST_BYTES + 1)), NoReplyError, "over 8 MiB"),
        (b'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n40\r\n{"cho', NoReplyError, "broke off"),
        (b"", NoReplyError, "broke off"),
        (f"NOT HTTP {KEY}\r\n".encode(), NoReplyError, "not HTTP"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_is_named_and_not_tried_again(answer, kind, words):
    outcome, requests, _ = ask(answer)
    assert (type(outcome), len(requests)) == (kind, 1)
    assert words in str(outcome)
    assert "plum" not in str(outcome)
    assert "Sign in" not in str(outcome)


def test_a_busy_server_is_given_the_time_that_it_asks_for(monkeypatch):
    monkeypatch.setattr("urllib3.util.retry.time.time", lambda: 1e9)
    reply, _, waits = ask(
        error(429, "Slow down", {"Retry-After": "7"}),
        error(503, "Loading", {"Retry-After": formatdate(1e9 + 20, usegmt=True)}),
        error(429, "Slow down", {"Retry-After": "soon"}),
        error(200, "Upstream is busy", code=429),
        says("Hi"),
    )
    assert (reply.text, waits[:2]) == ("Hi", [7, 20])
    assert 4 <= waits[2] <= 5
    assert 8 <= waits[3] <= 10


@pytest.mark.parametrize(("status", "tries"), [(429, 7), (503, 7), (500, 3)])
def test_retries_end(status, tries):
    outcome, requests, _ = ask(error(status, "Not now"))
    assert (type(outcome), len(requests)) == (NoReplyError, tries)
    assert f"after {tries} tries: HTTP {status}" in str(outcome)


def test_the_limit_on_tokens_takes_its_newer_name_where_a_model_asks():
    refusal = error(400, "'max_tokens' is not supported. Use 'max_completion_tokens' instead.")
    reply, requests, _ = ask(refusal, says("Hi"), request=REQUEST | {"max_tokens": 9})
    assert (reply.text, requests[1]) == ("Hi", REQUEST | {"max_completion_tokens": 9})


def test_a_closed_port_stops_the_fork():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        with pytest.raises(ForkError, match=r"Connection refused\. Is the model server running") as raised:
            ChatEndpoint(f"http://127.0.0.1:{bound.getsockname()[1]}/v1?key={KEY}").ask(REQUEST)
    assert KEY not in str(raised.value)


def test_a_certificate_must_be_trusted(tmp_path, monkeypatch):
    authority = trustme.CA()
    with serving(lambda _: says("Hi"), authority.issue_cert("127.0.0.1")) as chat:
        with pytest.raises(ForkError, match=r"(?s)TLS failed.*SSL_CERT_FILE"):
            ChatEndpoint(chat.url, KEY).ask(REQUEST)
        assert not chat.requests
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert ChatEndpoint(chat.url, KEY).ask(REQUEST).text == "Hi"


def test_an_answer_that_drips_meets_the_deadline():
    def drip(server):
        with server.accept()[0] as client:
            client.recv(65536)
            sending = b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n"
            try:
                while client.send(sending):
                    sending = b" "
                    time.sleep(0.02)
            except OSError:
                return

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=drip, args=(server,), daemon=True).start()
        with pytest.raises(NoReplyError, match=r"no whole answer within 0\.3 s"):
            ChatEndpoint(f"http://127.0.0.1:{server.getsockname()[1]}/v1", timeout=0.3).ask(REQUEST)


@pytest.mark.parametrize(
    ("message", "text", "is_refusal"),
    [
        ({"content": [{"type": "thinking", "text": "Hm"}, {"type": "text", "text": "A"}, "B"]}, "AB", False),
        ({"content": None, "refusal": "No."}, "No.", True),
        ({"content": [{"type": "refusal", "refusal": "No."}]}, "No.", True),
        ({"content": None, "tool_calls": None, "reasoning_content": "Hm"}, "", False),
    ],
)
def test_content_is_read_in_any_shape(message, text, is_refusal):
    status, headers, body = completion(message)
    reply, _, _ = ask((status, headers, body | {"usage": {"prompt_tokens": "many"}}))
    assert (reply.text, reply.is_refusal, reply.input_tokens) == (text, is_refusal, 0)
