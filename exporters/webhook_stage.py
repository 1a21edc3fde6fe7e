"""Turns the journal's findings into alerts, and remembers across a restart what it has told.

A count can wait an hour for its reminder, which is too long to hold the journal. So this stage, unlike
others, saves what it holds in a small file, and lets the cursor pass what is saved. It goes by the time of
day and not by arrival, so a backlog of hours is one alert, and not one for each hour.
"""

import logging
import os
import time
from collections.abc import Callable, Collection, Sequence
from math import inf
from pathlib import Path

from seamline.exporters.added_spans import Added, rank, read_added
from seamline.exporters.webhook_alert import pack
from seamline.exporters.webhook_groups import Groups, Memory, Pace
from seamline.otlp.envelope import Entry, Envelope
from seamline.semconv import attributes as keys

_log = logging.getLogger(__name__)

_SAVE_SECONDS = 2.0
_FORGET_EVERY = 60.0
_SPACING_SECONDS = 1.0  # Slack takes one message a second.
_RECENT_FINDINGS = 10_000
_MARKER = keys.FINDING_SEVERITY.encode()


class AlertStage:
    def __init__(
        self,
        label: str,
        path: Path,
        pace: Pace,
        min_severity: str,
        kinds: Collection[str] = (),
        clock: Callable[[], float] = time.time,
        *,
        holds_news: bool = False,
    ) -> None:
        """`holds_news` keeps the cursor behind untold news, for a successor that will not have our file."""
        self._holds_news = holds_news
        self._news_from: dict[str, int] = {}
        self._label, self._path, self._clock = label, path, clock
        self._min_rank, self._kinds = rank(min_severity), {kind.casefold() for kind in kinds}
        self._groups = Groups(label, pace, self._load())
        self._recent: dict[tuple[str, bytes, bytes], None] = {}
        self._first_unsaved: int | None = None
        self._must_save = False
        self._saved_at = self._sent_at = self._forgot_at = -inf

    def push(self, entries: Sequence[Entry], now: float) -> list[Envelope]:
        now = self._clock()
        if abs(now - self._forgot_at) >= _FORGET_EVERY:
            self._forgot_at = now
            self._must_save |= self._groups.forget(now)
        for entry in entries:
            self._count(entry, now)
        if self._holds_news and entries:
            self._news_from = dict.fromkeys(self._groups.news, entries[0].position) | self._news_from
        if abs(now - self._sent_at) < _SPACING_SECONDS or not (due := self._groups.take(now)):
            return []
        self._sent_at, self._must_save = now, True
        return [pack(*due)]

    def flush(self) -> list[Envelope]:
        """News goes out, since this may be the last run. Reminders wait, or each restart would send some."""
        alerts = []
        while due := self._groups.take(self._clock(), is_last_chance=True):
            alerts.append(pack(*due))
        self._must_save |= bool(alerts) or self._first_unsaved is not None
        if waiting := self._groups.waiting:
            _log.info("%s keeps %d findings for an alert after the next start", self._label, waiting)
        return alerts

    @property
    def oldest_held(self) -> int | None:
        # This is asked only once our alerts are delivered, which makes it the one safe moment to save.
        now = self._clock()
        if self._must_save or (
            self._first_unsaved is not None and abs(now - self._saved_at) >= _SAVE_SECONDS
        ):
            self._save()
            self._saved_at, self._first_unsaved, self._must_save = now, None, False
        if self._news_from:
            self._news_from = {name: at for name in self._groups.news if (at := self._news_from.get(name))}
        return min(filter(None, (self._first_unsaved, *self._news_from.values())), default=None)

    def _count(self, entry: Entry, now: float) -> None:
        memory, envelope = self._groups.memory, entry.envelope
        # The file can be ahead of the cursor. Arrival tells that from a new journal, with new positions.
        is_counted = entry.position <= memory.position and entry.arrival <= memory.arrival
        if is_counted or _MARKER not in envelope.body:
            return
        for finding in read_added(envelope.body):
            if self._is_wanted(finding) and self._is_first_sight(envelope.tenant, finding):
                self._groups.add(envelope.tenant, finding, entry.arrival, now)
                memory.position, memory.arrival = entry.position, max(memory.arrival, entry.arrival)
                self._first_unsaved = self._first_unsaved or entry.position

    def _is_wanted(self, finding: Added) -> bool:
        if keys.FORK_ORIGIN_TRACE_ID in finding.attributes:  # Someone is replaying a fault that they know of.
            return False
        return rank(finding.attributes.get(keys.FINDING_SEVERITY, "")) >= self._min_rank and (
            not self._kinds or finding.attributes.get(keys.FINDING_KIND, "").casefold() in self._kinds
        )

    def _is_first_sight(self, tenant: str, finding: Added) -> bool:
        """Analysis repeats its last spans after a crash."""
        key = (tenant, finding.span.trace_id, finding.span.span_id)
        if key in self._recent:
            return False
        self._recent[key] = None
        if len(self._recent) > _RECENT_FINDINGS:
            del self._recent[next(iter(self._recent))]
        return True

    def _load(self) -> Memory:
        try:
            return Memory.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            pass
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "it is damaged"
            _log.warning("%s may alert again on known faults: %s: %s", self._label, self._path, cause)
        return Memory()

    def _save(self) -> None:
        draft = self._path.with_suffix(".new")
        try:
            with open(draft, "wb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
                file.write(self._groups.memory.model_dump_json().encode())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._path)
        except OSError as error:
            # To hold the journal on a full disk would keep it full.
            _log.warning("%s goes on, but a restart would lose its counts: %s", self._label, error)
