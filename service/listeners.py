"""Turns the `receivers` section into servers that listen."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import NamedTuple

from seamline.otlp.address import Address
from seamline.otlp.envelope import Envelope
from seamline.receivers.access import Tokens
from seamline.receivers.health import Health
from seamline.receivers.http_server import HttpServer
from seamline.receivers.intake import Intake
from seamline.receivers.limits import Capacity, Limits
from seamline.receivers.otlp_grpc import GrpcReceiver
from seamline.receivers.otlp_http import HttpReceiver
from seamline.receivers.tenants import Tenancy
from seamline.receivers.tls import Certificate
from seamline.service.config import ReceiversConfig
from seamline.service.ports import check_admin_port

_log = logging.getLogger(__name__)

_GRACE_SECONDS = 2.0


class Hooks(NamedTuple):
    """What the receivers ask of the rest of the sidecar. All but `refused` may block."""

    store: Callable[[list[Envelope]], None]
    """Returns once all of them are durable, or raises UnavailableError."""

    refused: Callable[[str], None]
    """Counts a refused request, by its reason."""

    obstacle: Callable[[], str | None]
    """Why the sidecar is not ready, if it is not."""

    metrics: Callable[[], bytes]
    """In Prometheus's text format, version 0.0.4."""

    remarks: Callable[[], str] = str
    """What /healthz says after "ok". It must not block."""


class Listening(NamedTuple):
    grpc: Address
    http: Address
    admin: Address | None = None


def listen(config: ReceiversConfig, hooks: Hooks, stack: ExitStack) -> Listening:
    """Start the receivers, and push their stops. Raises OSError."""
    if config.admin:
        check_admin_port(config.admin, config.grpc, config.http)
    tls = config.tls
    certificate = Certificate(tls.cert_file, tls.key_file, tls.client_ca_file) if tls else None
    health = Health(hooks.obstacle, hooks.metrics, hooks.remarks)
    intake = Intake(
        hooks.store,
        capacity=Capacity(_limits(config)),
        pass_headers=frozenset(config.pass_headers),
        tenancy=Tenancy(config.tenant_header, config.tenant_attribute),
        tokens=Tokens(each.get_secret_value() for each in config.tokens),
        refused=hooks.refused,
    )
    with ExitStack() as started:
        grpc = GrpcReceiver(config.grpc, intake, health, certificate)
        started.callback(grpc.stop, _GRACE_SECONDS)
        http = HttpReceiver(config.http, intake, health, certificate)
        started.callback(http.stop, _GRACE_SECONDS)
        admin = None
        if (
            config.admin
        ):  # Last to start, so that it speaks for all; last to stop, to say that we are stopping.
            admin = HttpServer(config.admin, health)
            stack.callback(admin.stop, 0.1)
            _log.info("/healthz, /readyz and /metrics are also on http://%s", admin.address)
        stack.push(started.pop_all())
    stack.callback(health.stopping.set)
    if warning := exposure(config, [grpc.address, http.address]):
        _log.warning("%s", warning)
    return Listening(grpc.address, http.address, admin.address if admin else None)


def _limits(config: ReceiversConfig) -> Limits:
    in_flight_mib = config.max_in_flight_mib or max(2 * config.max_request_mib, 128)
    return Limits(
        request_bytes=int(config.max_request_mib * 2**20),
        items=config.max_request_items,
        in_flight_bytes=int(in_flight_mib * 2**20),
        upload_seconds=config.upload_seconds,
    )


def exposure(config: ReceiversConfig, addresses: list[Address]) -> str | None:
    """What is unsafe about listening there, if anything is."""
    if not (exposed := " and ".join(str(each) for each in addresses if not each.is_loopback)):
        return None
    if not config.tokens and not (config.tls and config.tls.client_ca_file):
        return (
            f"anyone who can reach {exposed} can send telemetry. "
            "Set receivers.tokens or receivers.tls.client_ca_file."
        )
    if not config.tls:
        return f"tokens sent to {exposed} cross the network unencrypted. Set receivers.tls."
    return None
