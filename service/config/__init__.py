"""Everything that can be set, with its default. `config_file.py` reads it from YAML."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from seamline.processor.settings import Settings
from seamline.service.config.alerts import AnnotationsConfig, WebhookConfig
from seamline.service.config.exporters import ExporterConfig
from seamline.service.config.fields import Seconds, Section
from seamline.service.config.receivers import ReceiversConfig
from seamline.service.config.record import RecordConfig
from seamline.service.log import LogFormat
from seamline.store.kafka.config import KafkaConfig
from seamline.store.place import Place

__all__ = [
    "AnnotationsConfig",
    "Config",
    "ExporterConfig",
    "JournalConfig",
    "LogConfig",
    "ReceiversConfig",
    "RecordConfig",
    "ShutdownConfig",
    "WebhookConfig",
]

_OUTPUTS = ("exporters", "webhooks", "annotations")


def _folder(value: Any) -> Any:
    if value == "":
        raise ValueError("needs a value")
    return value


class JournalConfig(Section):
    max_mib: Annotated[float, Field(ge=1, le=2**30)] = 2048
    """At 6 KB a span, it bridges an outage of 300,000 spans."""

    retention_hours: Annotated[float, Field(gt=0)] = 168
    """How long requests wait for a dead backend, and how long refused ones are kept."""

    dead_after_seconds: Seconds = 60
    """A backend that has taken nothing for this long is dead. One that is only slow loses nothing."""

    refused_mib: Annotated[float, Field(ge=0.01, le=2**30)] = 512
    """Room for what backends have refused, beside the journal's own."""

    kafka: KafkaConfig | None = None
    """Keep the journal there, for replicas to share. Its topics' own retention then bounds it."""


class LogConfig(Section):
    format: LogFormat = LogFormat.TEXT
    level: Literal["debug", "info", "warning", "error"] = "info"


class ShutdownConfig(Section):
    """With the receivers' grace, the two fit the 30 s that Kubernetes allows by default."""

    settle_seconds: Seconds = 15
    """For analysis to read the rest of the journal and settle open runs."""

    drain_seconds: Seconds = 8
    """Then, for the backends to take what is left."""


class Config(Section):
    receivers: ReceiversConfig = ReceiversConfig()
    exporters: tuple[ExporterConfig, ...] = ()
    webhooks: tuple[WebhookConfig, ...] = ()
    annotations: tuple[AnnotationsConfig, ...] = ()
    data: Annotated[Path, BeforeValidator(_folder), AfterValidator(Path.expanduser)] = Path("seamline-data")
    journal: JournalConfig = JournalConfig()
    record: RecordConfig = RecordConfig()
    analysis: Settings = Settings()
    log: LogConfig = LogConfig()
    shutdown: ShutdownConfig = ShutdownConfig()

    @property
    def place(self) -> Place:
        """Where the record is."""
        return self.record.url or self.data

    @field_validator(*_OUTPUTS)
    @classmethod
    def _are_distinct(cls, section: tuple[Any, ...], info: ValidationInfo) -> tuple[Any, ...]:
        """A label names a cursor in the journal, so the three sections share them."""
        taken = {each.label for name in _OUTPUTS for each in info.data.get(name, ())}
        for each in section:
            if each.label in taken:
                raise ValueError(f"two exporters are called {each.label}; give each a name of its own")
            taken.add(each.label)
        return section

    @model_validator(mode="after")
    def _holds_suit_analysis(self) -> Self:
        for each in self.exporters:
            if each.enrich and self.journal.kafka:
                raise ValueError(
                    f"{each.label} cannot enrich with journal.kafka, since a run's spans and its verdict "
                    "go through different replicas. Remove enrich; the added spans carry the same verdicts"
                )
            each.check_against(self.analysis)
        return self
