"""Lets readers of Kafka treat the Collector's records as our receivers would have treated its requests."""

import sys
from collections.abc import Mapping
from functools import partial

from google.protobuf.message import DecodeError

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import MalformedError, Signal
from seamline.receivers.intake import passed_headers
from seamline.receivers.limits import Capacity, Limits, Share
from seamline.receivers.refusals import TooLargeError
from seamline.receivers.tenants import Tenancy
from seamline.service.config import ReceiversConfig
from seamline.store.kafka.records import Labeller

ANALYSED = (Signal.TRACES, Signal.LOGS)


def labeller(receivers: ReceiversConfig) -> Labeller:
    tenancy = Tenancy(receivers.tenant_header, receivers.tenant_attribute)
    share = Share(Capacity(Limits(items=sys.maxsize)))
    return partial(_label, tenancy, frozenset(receivers.pass_headers), share)


def _label(
    tenancy: Tenancy,
    to_pass: frozenset[str],
    share: Share,
    signal: Signal,
    body: bytes,
    headers: Mapping[str, str],
) -> list[Envelope]:
    try:
        bodies = tenancy.cut(body, dict(headers), share)
    except (DecodeError, TooLargeError) as error:
        raise MalformedError(f"it cannot be cut by tenant: {error}") from None
    passed = passed_headers(to_pass, headers)
    return [Envelope(signal, part, passed, tenant) for tenant, part in bodies.items()]
