"""Asks an OpenAI-compatible chat endpoint.

A failure is a ForkError if no request could get past it, and otherwise a NoReplyError. Only a request that
the server turned away is sent again: one that timed out or broke off may have been run, and paid for.
"""

import json
import random
import re
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import orjson
import urllib3

from seamline.exporters.exporter import Options
from seamline.exporters.hints import with_hint
from seamline.exporters.otlp_http import open_pool, retry_after
from seamline.fork.chat_reply import NoReplyError, Reply, read_reply
from seamline.fork.errors import ForkError
from seamline.otlp.address import Destination
from seamline.processor.documents import spell
from seamline.processor.masking import Masker
from seamline.processor.offline import KEY

TIMEOUT_SECONDS = 300.0
"""For one whole answer. A local model on a CPU can take minutes."""
MOST_BYTES = 8 << 20
LONGEST_WAIT_SECONDS = 60

_ROUTE = "/chat/completions"
# A model that is loading, or a limit by the minute, takes a while to pass. A plain 500 seldom passes at all.
_BUSY = {408, 429, 502, 503, 504, 529}
_BUSY_RETRIES, _ERROR_RETRIES = 6, 2
_QUOTA = re.compile(
    r"insufficient[_ ](?:quota|credit|balance|funds)|billing_|credit balance|budget_exceeded", re.I
)
_TOO_LONG = re.compile(
    r"context[_ ](?:length|size|window)|prompt is too long|too many (?:input )?tokens", re.I
)
_CONVERSATION = {"model", "messages", "tools", "stream"}


@dataclass(frozen=True)
class _Answer:
    status: int
    document: Any
    """The text itself, if it is not JSON."""
    wait: float = 0.0
    location: str = ""

    @property
    def is_page(self) -> bool:
        return isinstance(self.document, str) and self.document.lstrip().startswith("<")

    @property
    def is_out_of_quota(self) -> bool:
        return self.status == 402 or (self.status >= 400 and bool(_QUOTA.search(spell(self.document))))


class ChatEndpoint:
    def __init__(
        self,
        url: str,
        api_key: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._destination, self._query = _parse(url)
        self._paths = _paths(self._destination.path)
        self._key = (api_key or "").strip()
        if not re.fullmatch(r"[!-~]*", self._key):
            raise ForkError("the API key holds a space, a line break or a character that is not ASCII")
        if not 0 < timeout < 1e6:
            raise ForkError("the timeout for a model's answer must be a number of seconds above 0")
        self._options, self._sleep = Options(timeout=timeout), sleep
        self._masker = Masker(KEY)
        self._has_newer_limit = False

    def __str__(self) -> str:
        """Safe to show."""
        return str(self._destination._replace(path=self._paths[0]))

    @property
    def exposes_key(self) -> bool:
        address = self._destination.address
        return bool(self._key and address and not self._destination.secure and not address.is_loopback)

    def ask(self, request: Mapping[str, Any]) -> Reply:
        answer, retries = self._send(request), 0
        while retries < _retries_for(answer):
            if answer.wait > LONGEST_WAIT_SECONDS:
                asked = f"asks for a wait of {answer.wait:,.0f} s. Try again then"
                raise ForkError(f"{self} {asked}\n  {self._said(answer)}")
            self._sleep(answer.wait or 2**retries * random.uniform(1, 1.25))
            answer, retries = self._send(request), retries + 1
        if answer.status >= 300:
            raise self._failure(answer, request, retries)
        if answer.is_page:
            raise ForkError(f"{self} answers with a web page, so it is not a chat endpoint")
        if not isinstance(answer.document, dict):
            raise NoReplyError(f"the answer of {self} is cut short, or is not a JSON object")
        return read_reply(answer.document)

    def safe(self, text: str) -> str:
        """One short line with no secret in it. A server's words may quote the request."""
        in_query = (value for name, value in parse_qsl(self._query) if "version" not in name)
        for secret in filter(None, (self._key, *in_query)):
            # A local server's key may be so short that it is part of many a word.
            edge = r"\b" if len(secret) < 8 and secret.isalnum() else ""
            text = re.sub(edge + re.escape(secret) + edge, "[key]", text)
        return " ".join(self._masker.mask(text[:20_000]).split())[:300]

    def _send(self, request: Mapping[str, Any]) -> _Answer:
        """Learns which path, and which name for the limit on tokens, this server goes by."""
        answer = self._post(self._paths[0], request)
        if answer.status in (404, 405) and len(self._paths) > 1 and not _is_about_model(answer):
            other = self._post(self._paths[1], request)
            if other.status not in (404, 405) or _is_about_model(other):
                self._paths, answer = self._paths[1:], other
        # Telemetry records both names as one, and newer models take only the newer.
        wants_newer = answer.status == 400 and "max_completion_tokens" in _words(answer.document)
        if wants_newer and "max_tokens" in request and not self._has_newer_limit:
            self._has_newer_limit = True
            return self._post(self._paths[0], request)
        return answer

    def _post(self, path: str, request: Mapping[str, Any]) -> _Answer:
        body = dict(request)
        if self._has_newer_limit and "max_tokens" in body:
            body["max_completion_tokens"] = body.pop("max_tokens")
        headers = {"content-type": "application/json", "user-agent": self._options.user_agent}
        if self._key:
            headers["authorization"] = f"Bearer {self._key}"
        try:
            # A connection of its own, since one that went stale would look like an answer that broke off.
            with open_pool(self._destination, self._options) as pool:
                response = pool.request(
                    "POST",
                    self._destination._replace(path=path).url + (self._query and f"?{self._query}"),
                    body=json.dumps(body, default=str).encode(),
                    headers=headers,
                    timeout=urllib3.Timeout(total=self._options.timeout),
                    retries=False,
                    redirect=False,
                    preload_content=False,
                )
                with response:
                    return self._read(response)
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise self._broken(error) from None

    def _read(self, response: urllib3.BaseHTTPResponse) -> _Answer:
        body = response.read(MOST_BYTES + 1, decode_content=False)
        if len(body) > MOST_BYTES:
            raise NoReplyError(f"the answer of {self} is over {MOST_BYTES >> 20} MiB, and was not read")
        text = body.decode("utf-8-sig", "replace")
        try:
            document = orjson.loads(text)
        except orjson.JSONDecodeError:
            document = text
        status = response.status
        if (
            status < 300
            and isinstance(document, dict)
            and document.get("error")
            and not document.get("choices")
        ):
            # A gateway that has already said 200 can only put its provider's status in the body.
            code = document["error"].get("code") if isinstance(document["error"], dict) else None
            status = code if isinstance(code, int) and 400 <= code < 600 else 400
        return _Answer(status, document, retry_after(response), response.headers.get("location", ""))

    def _broken(self, error: BaseException) -> Exception:
        causes = list(_causes(error))
        if tls := next((each for each in causes if isinstance(each, ssl.SSLError)), None):
            is_untrusted = isinstance(tls, ssl.SSLCertVerificationError)
            advice = "\n  To trust another authority, set SSL_CERT_FILE." if is_untrusted else ""
            return ForkError(f"TLS failed with {self}: {with_hint(self.safe(str(tls)), 'http')}{advice}")
        # The HTTP client's own words can hold the whole URL.
        words = next((each.strerror for each in causes if isinstance(each, OSError) and each.strerror), "")
        if isinstance(error, urllib3.exceptions.ProxyError):
            return ForkError(f"cannot reach {self} through the proxy: {words or 'it refused'}")
        if isinstance(error, urllib3.exceptions.ConnectTimeoutError):
            return ForkError(
                f"cannot connect to {self}: {words or 'timed out'}. Is the model server running?"
            )
        if any(isinstance(each, TimeoutError) for each in causes):
            return NoReplyError(f"{self} gave no whole answer within {self._options.timeout:g} s")
        return NoReplyError(f"the answer of {self} broke off, or is not HTTP")

    def _failure(self, answer: _Answer, request: Mapping[str, Any], retries: int) -> Exception:
        status, said, words = answer.status, self._said(answer), _words(answer.document)
        if status < 400:
            elsewhere = self.safe(answer.location.partition("?")[0]) or "another URL"
            return ForkError(f"{self} redirects to {elsewhere}. That is not followed, so give the final URL")
        if answer.is_out_of_quota:
            return ForkError(f"the account at {self} is out of quota\n  {said}")
        if status in (401, 403):
            what = "refuses the API key" if self._key else "needs an API key, and none was given"
            # With a 401, providers quote both ends of the key.
            return ForkError(f"{self} {what}\n  {said if status == 403 else _status_line(status)}")
        if _is_about_model(answer):
            model = self.safe(spell(request.get("model")))
            return ForkError(f"{self} has no model {model}. Name another with --model\n  {said}")
        if status in (404, 405, 407, 501):
            return ForkError(f"no chat endpoint answers at {self}\n  {said}")
        if status == 413 or (status != 429 and _TOO_LONG.search(spell(answer.document))):
            return NoReplyError(f"the conversation is too long for the model: {said}")
        if retries and _retries_for(answer):
            return NoReplyError(f"{self} still fails after {retries + 1} tries: {said}")
        named = set(re.findall(r"\w+", words))
        if refused := [name for name in request if name in named and name not in _CONVERSATION]:
            way_out = "Change it under `parameters` in the snapshot, or fork with another model"
            return ForkError(f"{self} refuses the recorded setting {refused[0]}. {way_out}\n  {said}")
        return NoReplyError(f"{self} refuses the request: {said}")

    def _said(self, answer: _Answer) -> str:
        words = "" if answer.is_page else self.safe(_words(answer.document))
        return f"{_status_line(answer.status)}: {words}" if words else _status_line(answer.status)


def _parse(url: str) -> tuple[Destination, str]:
    """No message repeats the URL, which may hold a password."""
    try:
        parts = urlsplit(url.strip())
        if "@" in parts.netloc:
            raise ForkError("the model's URL takes no password. Give an API key instead")
        if parts.scheme in ("http", "https"):
            return Destination.parse(parts._replace(query="", fragment="").geturl()), parts.query
    except ValueError:
        pass
    raise ForkError("the model's URL must look like http://127.0.0.1:8080/v1 or https://HOST/v1")


def _paths(given: str) -> list[str]:
    """The likelier first."""
    if given.endswith(_ROUTE):
        return [given]
    if re.search(r"/v\d", given):
        return [given + _ROUTE]
    both = [given + _ROUTE, f"{given}/v1{_ROUTE}"]
    return both if given else both[::-1]


def _retries_for(answer: _Answer) -> int:
    if answer.is_out_of_quota:
        return 0
    if answer.status in _BUSY:
        return _BUSY_RETRIES
    is_error = answer.status >= 500 and answer.status != 501
    return _ERROR_RETRIES if is_error and not _TOO_LONG.search(spell(answer.document)) else 0


def _is_about_model(answer: _Answer) -> bool:
    lacks = re.search(
        r"model.{0,200}(?:not.found|not exist)|(?:invalid|unknown) model", _words(answer.document), re.I
    )
    return answer.status in (400, 404) and not answer.is_page and bool(lacks)


def _words(document: Any) -> str:
    """The message of an error, wherever this kind of server puts it."""
    for _ in range(4):
        if isinstance(document, list) and len(document) == 1:
            document = document[0]
        elif isinstance(document, dict):
            held = (document[key] for key in ("message", "error", "detail") if document.get(key))
            document = next(held, document)
    return spell(document or None)[:50_000]


def _status_line(status: int) -> str:
    return f"HTTP {status} {next((each.phrase for each in HTTPStatus if each == status), '')}".strip()


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
