"""Finds and reads runs in the record, by index and without writing. The sidecar may be running."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import orjson

from seamline.processor.inquiry.dossier import Dossier, dossier
from seamline.processor.inquiry.sieve import Sieve
from seamline.processor.masking import Masker
from seamline.processor.report import Report, Verdict
from seamline.processor.settings import Content
from seamline.store.connection import Connection
from seamline.store.history import StoredHistory, stored_time
from seamline.store.labels import RUN
from seamline.store.place import Place
from seamline.store.record import read_report
from seamline.store.record_opening import open_to_read, record_key, store_errors
from seamline.store.record_schema import Stage

_LAST_CHARACTER = "\U0010ffff"
# The sum keeps PostgreSQL from walking every run in order, to spare itself a sort.
_NAMED = """
    SELECT DISTINCT run + 0 FROM (
        SELECT trace FROM labels WHERE label BETWEEN ?1 || ?2 AND ?1 || ?2 || ?4
        UNION ALL SELECT trace FROM traces WHERE id BETWEEN ?3 AND ?3 || ?4
    ) AS named CROSS JOIN run_traces USING (trace) LIMIT ?5
"""
_PAGE = 200


class RecordedRuns:
    """A run's key is its row."""

    def __init__(self, place: Place) -> None:
        self.place = place
        self._db = open_to_read(place)
        self._history = StoredHistory(self._db, key=b"")
        self._masker: Masker | None = None

    def close(self) -> None:
        self._db.close()

    def reconnect(self) -> None:
        """After an UnreachableError, which it may raise again."""
        db = open_to_read(self.place)
        self.close()
        self._db, self._history = db, StoredHistory(db, key=b"")

    def named(self, name: str, most: int, *, whole: bool) -> list[int]:
        """Runs with a correlation, session or trace id that is `name` or, unless `whole`, starts with it."""
        values = (RUN, self.masker().mask(name), name.lower(), "" if whole else _LAST_CHARACTER, most)
        with self.reading() as db:
            return sorted(run for (run,) in db.execute(_NAMED, values))

    def report(self, key: int) -> Report | None:
        with self.reading() as db:
            return read_report(db, key)

    def dossier(self, key: int) -> Dossier | None:
        query = "SELECT max(stage) FROM run_traces JOIN traces USING (trace) WHERE run = ?"
        with self.reading() as db:
            if not (report := read_report(db, key)):
                return None
            stage = db.execute(query, (key,)).fetchone()[0]
            wanted = report.trace_ids if report.checked else ()
            traces = [self._history.steps_to_show(report.tenant, each) for each in wanted]
        content = {Stage.MASKED: Content.MASKED, Stage.BARE: Content.NONE}.get(stage, Content.FULL)
        return dossier(report, traces, content)

    def latest(self, since: int, until: int) -> Iterator[tuple[int, Report]]:
        """The runs that started in that time, latest first. It holds no transaction between pages."""
        return self.sifted(Sieve(since, until))

    def sifted(self, sieve: Sieve) -> Iterator[tuple[int, Report]]:
        """The runs that it takes, latest first. Most of the others are passed over without being decoded."""
        test, wanted = _may_pass(sieve)
        query = f"""SELECT start, run, {test} FROM runs WHERE start >= ? AND (start, run) < (?, ?)
                    ORDER BY start DESC, run DESC LIMIT ?"""
        before = (stored_time(sieve.until), 0)
        while True:
            with self.reading() as db:
                rows = db.execute(query, (*wanted, stored_time(sieve.since), *before, _PAGE)).fetchall()
            for _, run, may_pass in rows:
                if may_pass and (report := self.report(run)) and sieve.takes(report):
                    yield run, report
            if len(rows) < _PAGE:
                return
            before = rows[-1][:2]

    def masker(self) -> Masker:
        if self._masker is None:
            with self.reading() as db:
                key = record_key(db)
            if not key:
                return Masker(key)
            self._masker = Masker(key)
        return self._masker

    def unmask(self, text: str) -> str:
        """The record never held the originals, so its stand-ins stay."""
        return text

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """The record as it stands at one moment."""
        with store_errors("read", self.place):
            self._db.execute("BEGIN")
            try:
                yield self._db
            finally:
                self._db.execute("ROLLBACK")


def _may_pass(sieve: Sieve) -> tuple[str, list[object]]:
    """SQL that is false of a run that cannot pass, and its values. It looks for bytes in the stored JSON."""
    tests = ["TRUE"]
    values: list[object] = []

    def has(field: str, choices: Sequence[str]) -> str:
        values.extend(field.encode() + orjson.dumps(each) for each in choices)
        return f"({' OR '.join(['instr(body, ?)'] * len(choices))})"

    result = "EXISTS (SELECT 1 FROM results WHERE results.run = runs.run AND {} is_finding AND {})"
    if sieve.tenant is not None:
        tests.append("tenant = ?")
        values.append(sieve.tenant)
    if sieve.agents:
        tests.append(has("", sieve.agents))
    if sieve.kinds:
        tests.append(result.format("", has('"kind":', sieve.kinds)))
    if sieve.severities:
        tests.append(result.format("", has('"severity":', sieve.severities)))
    if sieve.verdicts:
        by_hop = result.format("NOT", has('"verdict":', sieve.verdicts))
        by_finding = result.format("", "TRUE") if Verdict.BROKEN in sieve.verdicts else "FALSE"
        tests.append(f"({by_hop} OR {by_finding})")
    # Only in a condition does SQLite stop at the first test that fails.
    return f"CASE WHEN {' AND '.join(tests)} THEN 1 END", values
