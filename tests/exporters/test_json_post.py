import time

import pytest

from seamline import __version__
from seamline.exporters.exporter import Options, RetryableError
from seamline.exporters.json_post import JsonPoster
from seamline.otlp.address import Destination
from tests.exporters.test_otlp import raw_server


def read_request(sock):
    got = b""
    while not got.endswith(b"{}") and (more := sock.recv(65536)):
        got += more
    return got


def saying(start, drip):
    def serve(sock, _):
        read_request(sock)
        sock.sendall(start)
        while True:
            sock.sendall(drip)
            time.sleep(0.01)

    return serve


def post(serve, **options):
    with raw_server("http", serve) as url:
        poster = JsonPoster(Destination.parse(url), Options(**options))
        try:
            return poster.post("/hook", {}, dict(options.get("headers", ())))
        finally:
            poster.close()


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 400 No\r\nContent-Length: 999999\r\n\r\n"]
)
def test_an_answer_that_drips_for_ever_is_given_up(start):
    with pytest.raises(RetryableError, match="timed out"):
        post(saying(start, b"z"), timeout=0.3)


def test_a_success_whose_body_drips_is_not_sent_again():
    assert post(saying(b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n", b"z"), timeout=1).is_success


def test_a_configured_user_agent_goes_before_ours():
    heard = []

    def serve(sock, _):
        heard.append(read_request(sock))
        sock.sendall(b"HTTP/1.1 204 No Content\r\n\r\n")

    post(serve, headers=(("user-agent", "acme/2"),))
    assert f"user-agent: acme/2 seamline/{__version__}\r\n".encode() in heard[0]
