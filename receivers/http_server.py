"""An HTTP listener with an event loop in a thread of its own, and the pages for probes and scrapers."""

import asyncio
import logging
import ssl
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from seamline.otlp.address import Address
from seamline.receivers.health import Health
from seamline.receivers.hints import FirstBytes, Hints, explaining_handshakes
from seamline.receivers.tls import Certificate

_log = logging.getLogger(__name__)

_IDLE_SECONDS = 120  # Over the 90 s after which the Collector drops an idle connection itself.
_METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8"


class HttpServer:
    def __init__(
        self,
        address: Address,
        health: Health,
        certificate: Certificate | None = None,
        routes: Iterable[web.RouteDef] = (),
        guard: Callable[[web.Request], web.Response | None] = lambda _: None,
    ) -> None:
        """Start listening, or raise OSError. `guard` may answer in place of /metrics."""
        self._health, self._guard, self._hints = health, guard, Hints()
        self._listener: asyncio.Server | None = None
        # Apart, so that a slow scrape cannot fail a probe, nor exports hold up either.
        self._probes = ThreadPoolExecutor(1, "http-probe")
        self._scrapes = ThreadPoolExecutor(1, "http-scrape")
        app = web.Application()
        app.router.add_get("/healthz", self._alive)
        app.router.add_get("/readyz", self._ready)
        app.router.add_get("/metrics", self._metrics)
        app.router.add_routes(routes)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="http-loop", daemon=True)
        self._thread.start()
        listening = self._listen(app, address, _rotating(certificate, self._hints) if certificate else None)
        try:
            self.address = asyncio.run_coroutine_threadsafe(listening, self._loop).result()
        except OSError:
            self.stop(0)
            raise

    def stop(self, grace: float) -> None:
        """Take no more requests, and give those under way `grace` seconds."""
        asyncio.run_coroutine_threadsafe(self._close(grace), self._loop).result()
        self._probes.shutdown()
        self._scrapes.shutdown()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _listen(self, app: web.Application, address: Address, tls: ssl.SSLContext | None) -> Address:
        # We decompress, to stop at the limit and to name the cause of a failure.
        self._runner = web.AppRunner(
            app, access_log=None, auto_decompress=False, logger=_log, keepalive_timeout=_IDLE_SECONDS
        )
        await self._runner.setup()
        server = self._runner.server
        assert server is not None
        self._listener = await self._loop.create_server(
            lambda: FirstBytes(server(), self._hints), address.host, address.port, ssl=tls, backlog=128
        )
        return Address(address.host, self._listener.sockets[0].getsockname()[1])

    async def _close(self, grace: float) -> None:
        server = self._runner.server
        if self._listener is not None:
            self._listener.close()
        if server is not None:
            server.pre_shutdown()
            await server.shutdown(grace)
        await self._runner.cleanup()
        # aiohttp leaves behind the tasks that are discarding the bodies of refused requests.
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)

    async def _alive(self, _: web.Request) -> web.Response:
        return web.Response(text=f"ok\n{self._health.remarks()}")

    async def _ready(self, _: web.Request) -> web.Response:
        if obstacle := await self._loop.run_in_executor(self._probes, self._health.obstacle):
            return web.Response(status=HTTPStatus.SERVICE_UNAVAILABLE, text=f"{obstacle}\n")
        return web.Response(text="ok\n")

    async def _metrics(self, request: web.Request) -> web.Response:
        if (refusal := self._guard(request)) is not None:
            return refusal
        body = await self._loop.run_in_executor(self._scrapes, self._health.metrics)
        return web.Response(body=body, headers={"Content-Type": _METRICS_TYPE})


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """aiohttp's complaint about broken HTTP quotes the header at fault, which may be a token."""
    return not (
        record.exc_info and isinstance(record.exc_info[1], HttpProcessingError | web.RequestPayloadError)
    )


_log.addFilter(_is_worth_logging)


def _rotating(certificate: Certificate, hints: Hints) -> ssl.SSLContext:
    explaining = explaining_handshakes(hints)

    class Rotating(ssl.SSLContext):
        # asyncio calls this once for each connection.
        def wrap_bio(self, *arguments: Any, **options: Any) -> ssl.SSLObject:
            context = certificate.current().context
            context.sslobject_class = explaining
            return context.wrap_bio(*arguments, **options)

    return Rotating(ssl.PROTOCOL_TLS_SERVER)
