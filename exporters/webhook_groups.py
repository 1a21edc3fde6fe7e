"""Decides which findings make one alert, and when it is due. It is given the time, and does no I/O.

Findings are counted by *deploy* (tenant, service, version, environment), and within it by *fault* (the
fingerprint). An alert tells of all that one deploy has gathered since its last. It is due

- `gather` after a finding that is worse than any told of for the deploy, such as its first;
- no sooner than `follow_up` after the last alert, for another new fault;
- no sooner than `remind` after the last alert, for more of the same.

The rate limit only delays: counts stay with their deploy until an alert takes them.
"""

import logging
from dataclasses import dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from math import inf
from typing import NamedTuple

import orjson
from pydantic import BaseModel, Field

from seamline.exporters.added_spans import Added, rank
from seamline.exporters.content import reduced
from seamline.exporters.webhook_alert import Alert, example_of
from seamline.processor.settings import Content
from seamline.processor.spans import plain_attributes
from seamline.semconv import attributes as keys

_log = logging.getLogger(__name__)

MAX_DEPLOYS = 200
MAX_FAULTS = 50
MAX_OVERFLOWS = 1000
"""Past MAX_DEPLOYS, this many tenants get a bare count."""
BURST = 5

_FORGET_SECONDS = 86400.0
_NAME_LENGTH = 200
_DETAILS = {
    "kind": keys.FINDING_KIND,
    "agent": keys.FINDING_AGENT,
    "sender": keys.SENDER_NAME,
    "receiver": keys.RECEIVER_NAME,
    "message": keys.FINDING_MESSAGE,
    "fix": keys.FINDING_FIX,
    "span_id": keys.FINDING_SPAN_ID,
}


@dataclass(frozen=True)
class Pace:
    gather: float
    follow_up: float
    remind: float
    per_hour: float


class Due(NamedTuple):
    alert: Alert
    examples: list[bytes]


class Fault(BaseModel):
    severity: str = ""
    """The worst since the last alert."""
    told: str = ""
    """The worst that an alert has told of."""
    count: int = 0
    total: int = 0
    seen: float = 0.0
    details: dict[str, str] = Field(default_factory=dict)
    example: bytes = Field(default=b"", exclude=True)
    """It can hold content, so it is never saved."""

    @property
    def is_new(self) -> bool:
        return rank(self.severity) > rank(self.told)


class Batch(BaseModel):
    """What a deploy has gathered since its last alert."""

    id: str
    """Made from its first finding, so that a replay comes to the same."""
    first_seen: float
    last_seen: float
    opened: float
    news_at: float | None = None
    worse_at: float | None = None
    severity: str = ""
    count: int = 0


class Deploy(BaseModel):
    tenant: str
    service: str = ""
    version: str = ""
    environment: str = ""
    is_overflow: bool = False
    faults: dict[str, Fault] = Field(default_factory=dict)
    batch: Batch | None = None
    told: str = ""
    told_at: float | None = None
    seen: float = 0.0


class Memory(BaseModel):
    deploys: dict[str, Deploy] = Field(default_factory=dict)
    spent: float = 0.0
    """How much of the burst was used up at `spent_at`."""
    spent_at: float = 0.0
    position: int = 0
    """The last journal entry that is counted here."""
    arrival: float = 0.0


@dataclass
class Groups:
    label: str
    pace: Pace
    memory: Memory = field(default_factory=Memory)

    def add(self, tenant: str, finding: Added, arrival: float, now: float) -> None:
        deploy = self._deploy(tenant, finding)
        if deploy is None:
            _log.error("%s has too many tenants waiting for an alert, and leaves a finding out", self.label)
            return
        span, severity = finding.span, finding.attributes[keys.FINDING_SEVERITY]
        if deploy.batch is None:
            name = _digest(tenant, span.trace_id.hex(), span.span_id.hex())
            deploy.batch = Batch(id=name, first_seen=arrival, last_seen=arrival, opened=now)
        batch, deploy.seen = deploy.batch, now
        batch.count, batch.last_seen = batch.count + 1, max(batch.last_seen, arrival)
        batch.severity = max(batch.severity, severity, key=rank)
        if batch.worse_at is None and rank(severity) > rank(deploy.told):
            batch.worse_at = now
        fingerprint = finding.attributes.get(keys.FINDING_FINGERPRINT, "")
        if fault := _fault(deploy, fingerprint, severity, stale_before=now - self.pace.remind):
            fault.count, fault.total, fault.seen = fault.count + 1, fault.total + 1, now
            if rank(severity) > rank(fault.severity):
                fault.severity, fault.example = severity, example_of(span)
                fault.details = _details(finding)
            if batch.news_at is None and fault.is_new:
                batch.news_at = now

    def take(self, now: float, *, is_last_chance: bool = False) -> Due | None:
        """The most pressing alert that is due and within the rate limit. At the last chance, news is due."""
        memory = self.memory
        spent = max(0.0, memory.spent - abs(now - memory.spent_at) * self.pace.per_hour / 3600)
        if spent + 1 > max(1, min(BURST, self.pace.per_hour)):
            return None
        due = [
            (deploy, batch)
            for deploy in memory.deploys.values()
            if (batch := deploy.batch)
            and (self._is_due(deploy, batch, now) or (is_last_chance and _has_news(batch)))
        ]
        if not due:
            return None
        deploy, batch = min(due, key=lambda each: _precedence(each[1]))
        held_back = sum(b.count for d, b in due if d is not deploy and d.tenant == deploy.tenant)
        memory.spent, memory.spent_at = spent + 1, now
        return _close(deploy, batch, held_back, now)

    def forget(self, now: float) -> bool:
        """A fault that has been quiet for a day is new again. True if anything was forgotten."""
        before = now - max(_FORGET_SECONDS, self.pace.remind)
        deploys, has_changed = self.memory.deploys, False
        for key, deploy in list(deploys.items()):
            stale = [name for name, each in deploy.faults.items() if not each.count and each.seen < before]
            for name in stale:
                del deploy.faults[name]
            if stale:
                deploy.told = max((each.told for each in deploy.faults.values()), key=rank, default="")
            if deploy.batch is None and deploy.seen < before:
                del deploys[key]
            has_changed |= bool(stale) or key not in deploys
        return has_changed

    @property
    def waiting(self) -> int:
        return sum(each.batch.count for each in self.memory.deploys.values() if each.batch)

    @property
    def news(self) -> list[str]:
        """The ids of the waiting batches that are more than a reminder."""
        return [
            each.batch.id for each in self.memory.deploys.values() if each.batch and _has_news(each.batch)
        ]

    def _is_due(self, deploy: Deploy, batch: Batch, now: float) -> bool:
        def since(moment: float | None, never: float = -inf) -> float:
            # Absolute, so that a clock that is set back cannot silence alerts.
            return never if moment is None else abs(now - moment)

        pace, rested = self.pace, since(deploy.told_at, inf)
        return (
            since(batch.worse_at) >= pace.gather
            or (since(batch.news_at) >= pace.gather and rested >= pace.follow_up)
            or (since(batch.opened) >= pace.gather and rested >= pace.remind)
        )

    def _deploy(self, tenant: str, finding: Added) -> Deploy | None:
        resource, deploys = finding.resource, self.memory.deploys
        environment = resource.get("deployment.environment.name", resource.get("deployment.environment", ""))
        service, version, environment = (
            str("" if each is None else each)[:_NAME_LENGTH]
            for each in (resource.get("service.name", ""), resource.get("service.version", ""), environment)
        )
        key = _digest(tenant, service, version, environment)
        if key not in deploys and self._make_room(MAX_DEPLOYS, among_overflows=False):
            deploys[key] = Deploy(tenant=tenant, service=service, version=version, environment=environment)
        if key not in deploys:
            key = _digest(tenant)
            if key not in deploys and self._make_room(MAX_OVERFLOWS, among_overflows=True):
                deploys[key] = Deploy(tenant=tenant, is_overflow=True)
        return deploys.get(key)

    def _make_room(self, limit: int, *, among_overflows: bool) -> bool:
        deploys = self.memory.deploys
        held = [key for key, each in deploys.items() if each.is_overflow is among_overflows]
        if len(held) < limit:
            return True
        if idle := [key for key in held if deploys[key].batch is None]:
            del deploys[min(idle, key=lambda key: deploys[key].seen)]
        return bool(idle)


def _fault(deploy: Deploy, fingerprint: str, severity: str, stale_before: float) -> Fault | None:
    """None if there is no room to list it. The batch still counts the findings of a fault that has none."""
    faults = deploy.faults

    def claim(name: str) -> int:
        # A live fault yields only to a worse one, or they would take turns at being new.
        fault = faults[name]
        is_live = fault.count or fault.seen >= stale_before
        return max(rank(fault.severity), rank(fault.told)) if is_live else 0

    if fingerprint not in faults and not deploy.is_overflow:
        if len(faults) >= MAX_FAULTS:
            if claim(name := min(faults, key=claim)) >= rank(severity):
                return None
            del faults[name]
        faults[fingerprint] = Fault()
    return faults.get(fingerprint)


def _details(finding: Added) -> dict[str, str]:
    """These are saved, so they come from the span as it is at `content: none`."""
    span = reduced(finding.span, Content.NONE)
    bare = plain_attributes(span.attributes)
    details = {name: bare.get(key, "") for name, key in _DETAILS.items()}
    return details | {"trace_id": span.trace_id.hex(), "finding_span_id": span.span_id.hex()}


def _has_news(batch: Batch) -> bool:
    return batch.news_at is not None or batch.worse_at is not None


def _precedence(batch: Batch) -> tuple[bool, int, float]:
    return not _has_news(batch), -rank(batch.severity), batch.opened


def _close(deploy: Deploy, batch: Batch, held_back: int, now: float) -> Due:
    listed = sorted(
        ((name, fault) for name, fault in deploy.faults.items() if fault.count),
        key=lambda each: (not each[1].is_new, -rank(each[1].severity), -each[1].count),
    )
    alert = {
        "version": 1,
        "id": batch.id,
        "status": "new" if _has_news(batch) else "reminder",
        "severity": batch.severity,
        "tenant": deploy.tenant,
        "service": deploy.service,
        "service_version": deploy.version,
        "environment": deploy.environment,
        "first_seen": _timestamp(batch.first_seen),
        "last_seen": _timestamp(batch.last_seen),
        "count": batch.count,
        "unlisted": batch.count - sum(fault.count for _, fault in listed),
        "held_back": held_back,
        "faults": [
            {"fingerprint": name, "severity": fault.severity, "new": fault.is_new}
            | {"count": fault.count, "total": fault.total, **fault.details}
            for name, fault in listed
        ],
    }
    due = Due(alert, [fault.example for _, fault in listed if fault.example])
    for _, fault in listed:
        fault.told = max(fault.told, fault.severity, key=rank)
        fault.severity, fault.count, fault.details, fault.example = "", 0, {}, b""
    deploy.told, deploy.told_at, deploy.batch = max(deploy.told, batch.severity, key=rank), now, None
    return due


def _digest(*parts: str) -> str:
    return sha256(orjson.dumps(parts)).hexdigest()[:32]


def _timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
