"""What `seamline serve` logs as it starts: what goes where, what is on, and what looks like a slip."""

import logging

from seamline.otlp.address import Destination, Transport
from seamline.processor.display import counted
from seamline.processor.settings import Content
from seamline.service.config import Config, ExporterConfig, ReceiversConfig
from seamline.service.kinds import doubts_on_rules

_log = logging.getLogger(__name__)

# The usual port of the other transport. OTel SDKs write gRPC endpoints as http://, so this is an easy slip.
_MISTAKEN_PORTS = {Transport.HTTP: (4317, Transport.GRPC), Transport.GRPC: (4318, Transport.HTTP)}


def announce(config: Config) -> None:
    for exporter in config.exporters:
        _exporter(exporter)
    if not config.exporters:
        _log.warning("nothing is forwarded, since no backend is set. Add one with --export URL.")
    for hook in config.webhooks:
        kinds = f" ({', '.join(hook.kinds)})" if hook.kinds else ""
        _log.info("sending findings%s of severity %s and above to %s", kinds, hook.min_severity, hook.label)
    for each in config.annotations:
        template = "annotating spans in %s with every verdict, and with findings of severity %s and above"
        _log.info(template, _named(each.name, each.url), each.min_severity)
    for doubt in doubts_on_rules(config.analysis):
        _log.warning("%s", doubt)
    _log.info("keeping data in %s", config.data.resolve())
    if config.record.url:
        _log.info("keeping the record in %s", config.record.url)
    _log.info("%s", _guards(config.receivers))


def _exporter(exporter: ExporterConfig) -> None:
    url = exporter.url
    what = "finding spans" if exporter.only_findings else ", ".join(exporter.takes)
    _log.info("exporting %s to %s", what, _named(exporter.name, url))
    if url.address and not url.secure and url.address.port == _MISTAKEN_PORTS[url.transport][0]:
        meant = Destination(_MISTAKEN_PORTS[url.transport][1], url.address)
        _log.warning("%s has the usual port of the other transport. Did you mean %s?", url, meant)
    if exporter.gets_originals and exporter.content is not Content.FULL:
        _log.warning(
            "%s also gets your original telemetry, which is not masked: `content: %s` applies only to the "
            "spans that Seamline adds. Set `only_added` to keep the originals from it.",
            exporter.label,
            exporter.content,
        )


def _named(name: str | None, url: Destination) -> str:
    return f"{name} ({url})" if name else str(url)


def _guards(receivers: ReceiversConfig) -> str:
    tls = "off" if not receivers.tls else "on (mutual)" if receivers.tls.client_ca_file else "on"
    tokens = f"on ({counted(len(receivers.tokens), 'token')})" if receivers.tokens else "off"
    keys = {"header": receivers.tenant_header, "attribute": receivers.tenant_attribute}
    by = " and ".join(f"{kind} {name}" for kind, name in keys.items() if name)
    return f"receivers: TLS {tls}, tokens {tokens}, tenants {f'on (by {by})' if by else 'off'}"
