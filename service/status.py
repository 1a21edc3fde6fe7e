"""How a sidecar is doing, as it leaves it in the data folder for `seamline status`."""

import json
import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

FILE_NAME = "status.json"


@dataclass(frozen=True)
class Lag:
    requests: int
    """Entries of the journal after this reader's cursor."""
    seconds: float
    """How long the first of them has waited."""

    @classmethod
    def since(cls, arrival: float | None, requests: int) -> Self:
        return cls(requests, 0.0 if arrival is None else round(max(0.0, time.time() - arrival), 3))


@dataclass(frozen=True)
class KafkaStatus:
    brokers: list[str]
    group: str
    trouble: str | None
    """Why the lags are out of date."""
    lost: dict[str, dict[str, int]]
    """Records that this replica will never read, by reader and reason."""


@dataclass(frozen=True)
class JournalStatus:
    analysis: Lag
    outputs: dict[str, Lag]
    bytes: int = 0
    room_bytes: int = 0
    kafka: KafkaStatus | None = None


@dataclass(frozen=True)
class ExporterStatus:
    name: str
    is_up: bool
    last_error: str
    lag: Lag
    sent: int
    refused: int
    """Items that are set aside now. The other counts are since the start."""
    dropped: dict[str, int]


@dataclass(frozen=True)
class AnalysisStatus:
    is_up: bool
    lag: Lag
    open_traces: int
    restarts: int
    errors: int
    shed_items: int
    shed_traces: int
    handoffs: int
    findings: dict[str, int]


@dataclass(frozen=True)
class Status:
    version: str
    started: float
    grpc: str
    http: str
    obstacle: str | None
    """Why requests are being turned away."""
    accepted: dict[str, int]
    turned_away: dict[str, int]
    journal_bytes: int
    journal_room_bytes: int
    record_bytes: int
    exporters: list[ExporterStatus]
    analysis: AnalysisStatus
    kafka: KafkaStatus | None = None
    """If the journal is there. Its sizes are then zero, and lags are those of all replicas together."""


def write_status(data: Path, status: Status) -> None:
    draft = data / f"{FILE_NAME}.new"
    with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        json.dump({"time": time.time(), **asdict(status)}, file)
    draft.replace(data / FILE_NAME)


def read_status(data: Path) -> dict[str, Any]:
    """The fields of `Status`, and the `time` of writing. Raises OSError or ValueError."""
    status = json.loads((data / FILE_NAME).read_bytes())
    if not isinstance(status, dict) or not {"time", *Status.__annotations__} - {"kafka"} <= status.keys():
        raise ValueError("it is not a status that this version wrote")
    return status | {"kafka": status.get("kafka")}
