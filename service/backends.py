"""Turns the `exporters` section into outputs."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from seamline.exporters.cargo import Choosy
from seamline.exporters.enrichment import Enrichment
from seamline.exporters.exporter import Exporter
from seamline.exporters.file import FileExporter
from seamline.exporters.once import Once
from seamline.exporters.only_findings import OnlyFindings
from seamline.exporters.otlp_grpc import GrpcExporter
from seamline.exporters.otlp_http import HttpExporter
from seamline.exporters.stage import PassThrough, Stage
from seamline.otlp.address import Transport
from seamline.processor.settings import Settings
from seamline.service.config import ExporterConfig
from seamline.service.output import Output


def backend_output(config: ExporterConfig, analysis: Settings | None = None) -> Output:
    """Raises OSError, naming the exporter."""
    new_stage = _stage_maker(config, analysis or Settings())
    return Output(
        config.label,
        Choosy(open_exporter(config), config.takes),
        config.signals,
        not config.gets_originals,
        config.content,
        config.when_full,
        config.max_request_bytes,
        lambda: Once(new_stage()),
        secrets=config.secrets,
    )


def _stage_maker(config: ExporterConfig, analysis: Settings) -> Callable[[], Stage]:
    if enrich := config.enrich:
        max_bytes = int(enrich.max_mib * 2**20)
        return lambda: Enrichment(enrich.hold_seconds, max_bytes, analysis.quiet_seconds, started=time.time())
    return OnlyFindings if config.only_findings else PassThrough


def open_exporter(config: ExporterConfig) -> Exporter:
    options = replace(config.options, gzip=config.gzip)
    try:
        match config.url.transport:
            case Transport.GRPC:
                return GrpcExporter(config.url, options)
            case Transport.HTTP:
                return HttpExporter(config.url, options)
            case Transport.FILE:
                return FileExporter(Path(config.url.path).expanduser())
    except (OSError, ValueError) as error:
        raise OSError(f"cannot export to {config.label}: {error}") from error
