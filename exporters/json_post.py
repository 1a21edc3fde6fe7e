"""Posts JSON to a URL whose path and query may be secret. No error and no log record repeats them."""

import logging
import threading
from collections.abc import Mapping
from http import HTTPStatus
from typing import NamedTuple

import orjson
import urllib3

from seamline.exporters.exporter import Options, RetryableError
from seamline.exporters.hints import with_hint
from seamline.exporters.otlp_http import open_pool, retry_after
from seamline.otlp.address import Destination

_RETRYABLE = {408, 429, 502, 503, 504, 507}
_MAX_RESPONSE_BYTES = 64 << 10

# urllib3 logs the URL: of every request when debugging, and in a warning if an answer's headers are odd.
_thread = threading.local()
for _name in ("urllib3.connection", "urllib3.connectionpool"):
    logging.getLogger(_name).addFilter(lambda _: not getattr(_thread, "is_posting", False))


class Answer(NamedTuple):
    status: int
    body: bytes

    @property
    def is_success(self) -> bool:
        return 200 <= self.status < 300

    def __str__(self) -> str:
        """With the standard phrase, since the server's own words may quote the request."""
        phrase = next((each.phrase for each in HTTPStatus if each == self.status), "")
        return f"HTTP {self.status} {phrase}".strip()


class JsonPoster:
    def __init__(self, destination: Destination, options: Options) -> None:
        self._base, self._timeout = destination.url, urllib3.Timeout(total=options.timeout)
        self._headers = {"content-type": "application/json", "user-agent": options.user_agent}
        self._pool = open_pool(destination, options)

    def post(self, target: str, document: object, headers: Mapping[str, str]) -> Answer:
        """`target` follows the destination. Raises RetryableError for whatever may pass."""
        _thread.is_posting = True
        try:
            response = self._pool.request(
                "POST",
                self._base + target,
                body=orjson.dumps(document),
                headers={**headers, **self._headers},
                timeout=self._timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )
            answer = Answer(response.status, _body(response))
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise RetryableError(with_hint(_cause(error), "http")) from None
        finally:
            _thread.is_posting = False
        if answer.status in _RETRYABLE:
            raise RetryableError(str(answer), retry_after(response))
        if 300 <= answer.status < 400:
            raise RetryableError(f"{answer}. Redirects are not followed, so give the final URL")
        return answer

    def close(self) -> None:
        self._pool.clear()


def _body(response: urllib3.BaseHTTPResponse) -> bytes:
    try:
        body = response.read(_MAX_RESPONSE_BYTES)
        if len(body) == _MAX_RESPONSE_BYTES:
            response.close()
    except (urllib3.exceptions.HTTPError, OSError):
        response.close()
        if not 200 <= response.status < 300:
            raise
        return b""  # The status says that it was taken. A retry would double it.
    finally:
        response.release_conn()
    return body


def _cause(error: BaseException) -> str:
    """In the system's words. Those of the HTTP client can hold the URL, or what the server said."""
    link: BaseException | None = error
    while link is not None:
        if isinstance(link, TimeoutError):
            return "timed out"
        if isinstance(link, OSError) and link.strerror:
            return link.strerror
        link = link.__cause__ or link.__context__
    return f"no valid HTTP answer ({type(error).__name__})"
