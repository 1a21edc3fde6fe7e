"""Turns the `webhooks` and `annotations` sections into outputs."""

import logging
from collections.abc import Callable
from functools import partial
from hashlib import sha256
from pathlib import Path

from seamline.exporters.cargo import Choosy, MarkAsAnnotations
from seamline.exporters.exporter import Exporter
from seamline.exporters.phoenix_annotations import AnnotationExporter
from seamline.exporters.stage import Stage
from seamline.exporters.webhook import WebhookExporter
from seamline.exporters.webhook_groups import Pace
from seamline.exporters.webhook_stage import AlertStage
from seamline.otlp.signals import Signal
from seamline.service.config import AnnotationsConfig, Config, WebhookConfig
from seamline.service.kinds import detected_kinds, nearest_kind
from seamline.service.output import Output

_log = logging.getLogger(__name__)


def alert_outputs(config: Config) -> list[Output]:
    """Raises OSError, naming the one at fault."""
    return [
        *(
            _webhook(each, config.data, is_shared=config.journal.kafka is not None)
            for each in config.webhooks
        ),
        *map(_annotations, config.annotations),
    ]


def _webhook(config: WebhookConfig, data: Path, *, is_shared: bool) -> Output:
    _doubt_kinds(config)
    url, label = config.url.get_secret_value(), config.label
    pace = Pace(config.gather_seconds, config.follow_up_seconds, config.remind_seconds, config.max_per_hour)
    path = data / f"alerts-{sha256(label.encode(errors='replace')).hexdigest()[:16]}.json"
    return _output(
        config,
        partial(WebhookExporter, url, config.format, config.options, config.trace_url or ""),
        partial(AlertStage, label, path, pace, config.min_severity, config.kinds, holds_news=is_shared),
    )


def _annotations(config: AnnotationsConfig) -> Output:
    exporter = partial(
        AnnotationExporter, config.url, config.options, config.min_severity, config.wait_seconds
    )
    return _output(config, exporter, MarkAsAnnotations)


def _output(
    config: WebhookConfig | AnnotationsConfig,
    open_exporter: Callable[[], Exporter],
    new_stage: Callable[[], Stage],
) -> Output:
    try:
        exporter = open_exporter()
    except (OSError, ValueError) as error:
        raise OSError(f"cannot export to {config.label}: {error}") from error
    return Output(
        config.label,
        Choosy(exporter, config.takes),
        signals=(Signal.TRACES,),
        only_added=True,
        content=config.content,
        new_stage=new_stage,
        secrets=config.secrets,
        is_backend=False,
    )


def _doubt_kinds(config: WebhookConfig) -> None:
    """A misspelt kind would be a webhook that never fires."""
    known = detected_kinds() if config.kinds else []
    for kind in (each for each in config.kinds if each.casefold() not in known):
        doubt = f"{config.label} waits for findings of kind {kind!r}, which no detector reports."
        _log.warning("%s%s", doubt, nearest_kind(kind, known))
