"""Erases one user's, run's or trace's data from every store of a sidecar, in use or not.

The traces are barred in the record first, so that analysis adds nothing more of them, even from a request
that it has already read. They leave the record last, so an erasure that was cut short can be run again.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from seamline.otlp.envelope import Envelope
from seamline.otlp.signals import Signal, item_count
from seamline.service.erasure_scope import Scope, Subject
from seamline.store import journal as journal_module
from seamline.store import record_schema
from seamline.store import refused as refused_module
from seamline.store.database import StoreError
from seamline.store.journal import Journal
from seamline.store.lock import is_held
from seamline.store.place import Place, Server
from seamline.store.record_erasure import Recorded, RecordEraser, open_eraser
from seamline.store.record_link import read_link
from seamline.store.refused import Refused
from seamline.store.wiping import wipe

_REQUEST_FILES = (journal_module.FILE_NAME, refused_module.FILE_NAME)
_FILES = (*_REQUEST_FILES, record_schema.FILE_NAME)
_OUTBOX_SECONDS = 2.0


class TenantError(Exception):
    """The id is in several tenants, where it may well mean different people."""


@dataclass
class Erasure:
    """What went, or in a dry run would go."""

    is_running: bool
    record: Recorded = field(default_factory=lambda: Recorded(0, 0, 0, 0))
    journal: Counter[Signal] = field(default_factory=Counter)
    refused: Counter[Signal] = field(default_factory=Counter)
    traces: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    """Those of `traces` that also served another user."""
    quoting: list[str] = field(default_factory=list)
    """Other traces, which lose their content in the record and in added spans."""
    unwiped: list[str] = field(default_factory=list)
    """Files that may still hold fragments."""
    receipts: int = 0

    @property
    def is_empty(self) -> bool:
        return not (self.record.traces or self.receipts or self.journal.total() or self.refused.total())


def erase(
    data: Path | None,
    subject: Subject,
    tenant: str | None = None,
    *,
    dry_run: bool = False,
    server: Server | None = None,
) -> Erasure:
    """With a `server`, the record is there, and `data` may be None. Raises StoreError or TenantError."""
    place = _record_of(data, server)
    done = Erasure(data is not None and is_held(data))
    with open_eraser(place) as record, ExitStack() as stack:
        journal = stack.enter_context(Journal(data)) if data else None
        refused = stack.enter_context(Refused(data)) if data else None
        scope = Scope(subject, record)
        # In the order in which a request moves on, so that one on the move is seen at least once.
        for envelope in chain(record.outbox(), _in_journal(journal), _in_refused(refused)):
            scope.survey(envelope)
        scope.decide(tenant)
        if len(scope.tenants) > 1:
            listed = ", ".join(map(repr, sorted(scope.tenants)))
            raise TenantError(f"{subject} is in several tenants: {listed}. Choose one with --tenant.")
        if not dry_run:
            record.bar(str(subject), scope.traces)
        scope.quoting = record.quoting(scope.traces)
        done.record, done.receipts = record.count(scope.traces), record.count_receipts(scope.traces)
        done.traces, done.shared, done.quoting = (
            sorted(name.id for name in names) for names in (scope.traces, scope.spared, scope.quoting)
        )
        from_journal, from_refused = _counting(scope, done.journal), _counting(scope, done.refused)
        if dry_run:
            for envelope in chain(record.outbox(), _in_journal(journal)):
                from_journal(envelope)
            for envelope in _in_refused(refused):
                from_refused(envelope)
            return done
        if scope.tenants:
            record.withhold(scope.quoting)
            if done.is_running or server:
                _await_outbox(record, scope)
            record.rewrite_outbox(from_journal)
            if journal is not None and refused is not None:
                journal.rewrite(from_journal)
                refused.rewrite(from_refused)
            record.delete(scope.traces)
    # Even if nothing was found: the bytes of what was delivered or has expired may not be gone yet.
    if data:
        files = _REQUEST_FILES if server else _FILES
        done.unwiped = [name for name in files if not wipe(data / name, is_in_use=done.is_running)]
    return done


def _record_of(data: Path | None, server: Server | None) -> Place:
    if data and not any((data / name).is_file() for name in _FILES):
        raise StoreError(f"no sidecar has run on {data}. Give its data folder with --data or --config.")
    if data and not server and (link := read_link(data)):
        raise StoreError(f"the sidecar on {data} keeps its record in {link.record}. Give that with --record.")
    if (place := server or data) is None:
        raise StoreError("there is neither a data folder nor a record to erase from")
    return place


def _await_outbox(record: RecordEraser, scope: Scope) -> None:
    """Analysis may have read these spans, and be about to put them in the journal. They are erased there."""
    deadline = time.monotonic() + _OUTBOX_SECONDS
    while any(scope.out_of(each) != each for each in record.outbox()) and time.monotonic() < deadline:
        time.sleep(0.02)


def _counting(scope: Scope, counts: Counter[Signal]) -> Callable[[Envelope], Envelope | None]:
    def change(old: Envelope) -> Envelope | None:
        new = scope.out_of(old)
        if new != old:
            parse = old.signal.request_type.FromString
            counts[old.signal] += item_count(parse(old.body)) - (item_count(parse(new.body)) if new else 0)
        return new

    return change


def _in_journal(journal: Journal | None) -> Iterator[Envelope]:
    if journal is not None:
        yield from (entry.envelope for page in journal.pages() for entry in page.entries)


def _in_refused(refused: Refused | None) -> Iterator[Envelope]:
    if refused is not None:
        yield from filter(None, (refused.envelope(each.id) for each in refused.listed()))
