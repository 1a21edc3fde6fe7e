"""Sends OTLP over HTTP, in protobuf."""

import gzip
import urllib.request
import zlib
from urllib.parse import unquote

import urllib3
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status

from seamline.exporters.exporter import (
    MAX_ANSWER_BYTES,
    OVERLONG,
    BackendError,
    Complaint,
    DeniedError,
    Options,
    RefusedError,
    RetryableError,
    UnsupportedError,
    complaint,
)
from seamline.exporters.hints import with_hint
from seamline.exporters.http_deadline import with_deadline
from seamline.otlp.address import Destination
from seamline.otlp.envelope import Envelope

_RETRYABLE = {429, 502, 503, 504}  # From the OTLP specification.


class HttpExporter:
    def __init__(self, destination: Destination, options: Options) -> None:
        self._base = destination.url
        self._options = options
        self._pool = open_pool(destination, options)
        self._headers = {"content-type": "application/x-protobuf", "user-agent": options.user_agent}
        if options.gzip:
            self._headers["content-encoding"] = "gzip"

    def send(self, envelope: Envelope) -> Complaint | None:
        try:
            response = self._pool.request(
                "POST",
                self._base + envelope.signal.http_path,
                # Level 1 takes under half the CPU of the usual level 6.
                body=gzip.compress(envelope.body, 1) if self._options.gzip else envelope.body,
                headers=self._options.headers_for(envelope) | self._headers,
                timeout=urllib3.Timeout(total=self._options.timeout),
                retries=False,
                redirect=False,
                preload_content=False,
            )
        except (urllib3.exceptions.HTTPError, OSError) as error:
            raise RetryableError(with_hint(str(error.__cause__ or error)[:300], "http")) from None
        answer, flaw = _read(response)
        if not 200 <= response.status < 300:
            failure = _classify(response, answer)
            if isinstance(failure, RetryableError) and not failure.wait:
                self._pool.clear()  # By now the name may lead to a server that works.
            raise failure
        is_page = answer.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html"))
        if is_page or (flaw and "html" in response.headers.get("content-type", "")):
            # A dashboard or a login page says 200 to anything. Keep the telemetry until the URL is mended.
            raise RetryableError("the answer is a web page, so this is not an OTLP endpoint")
        # The status says that it was taken, whatever became of the rest. A retry would double it.
        return flaw or complaint(envelope.signal, answer)

    def close(self) -> None:
        self._pool.clear()


def open_pool(destination: Destination, options: Options) -> urllib3.PoolManager:
    """Its timeouts are for the whole answer."""
    assert destination.address is not None
    context = options.tls.context() if destination.secure else None
    proxy = urllib.request.getproxies().get("https" if destination.secure else "http")
    if not proxy or destination.address.is_loopback or urllib.request.proxy_bypass(str(destination.address)):
        return with_deadline(urllib3.PoolManager(ssl_context=context))
    url = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    login = urllib3.make_headers(proxy_basic_auth=unquote(url.auth)) if url.auth else None
    manager = urllib3.ProxyManager(url._replace(auth=None).url, proxy_headers=login, ssl_context=context)
    return with_deadline(manager)


def retry_after(response: urllib3.BaseHTTPResponse) -> float:
    try:
        return urllib3.Retry().get_retry_after(response) or 0.0
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return 0.0


def _read(response: urllib3.BaseHTTPResponse) -> tuple[bytes, Complaint | None]:
    """The body, or why there is none to go by."""
    try:
        answer = response.read(MAX_ANSWER_BYTES + 1, decode_content=False)
        if len(answer) <= MAX_ANSWER_BYTES:
            response.read(1, decode_content=False)  # Only the read after a short one says that it was cut.
            if response.headers.get("content-encoding") == "gzip":
                answer = zlib.decompressobj(wbits=31).decompress(answer, MAX_ANSWER_BYTES + 1)
        if len(answer) <= MAX_ANSWER_BYTES:
            response.release_conn()
            return answer, None
        flaw = OVERLONG
    except (urllib3.exceptions.HTTPError, OSError, zlib.error) as error:
        flaw = Complaint(f"its answer could not be read to the end: {str(error.__cause__ or error)[:300]}")
    response.close()
    response.release_conn()
    return b"", flaw


def _classify(response: urllib3.BaseHTTPResponse, answer: bytes) -> Exception:
    cause = f"HTTP {response.status} {_explanation(response, answer)}".strip()
    if response.status in _RETRYABLE:
        return RetryableError(cause, retry_after(response))
    if location := response.get_redirect_location():
        # Following it would hand the credentials to another host. The backend has refused nothing yet.
        return RetryableError(f"HTTP {response.status}: export to {location.partition('?')[0]} instead")
    if response.status in (404, 405, 501):
        return UnsupportedError(cause)
    if response.status in (401, 402, 403, 407):
        return DeniedError(cause)
    return BackendError(cause) if response.status >= 500 else RefusedError(cause)


def _explanation(response: urllib3.BaseHTTPResponse, answer: bytes) -> str:
    content_type = response.headers.get("content-type", "")
    text = "" if "html" in content_type else answer.decode(errors="replace")
    if "protobuf" in content_type:
        try:
            text = Status.FromString(answer).message
        except DecodeError:
            text = ""
    return " ".join(text[:3000].split())[:300] or response.reason or ""
