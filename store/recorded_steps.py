"""The steps of recorded runs, for reading them again beside a sidecar that may be running."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from seamline.processor.report import Report
from seamline.processor.steps import Step
from seamline.store.database import open_database
from seamline.store.history import StoredHistory
from seamline.store.record import store_errors
from seamline.store.record_schema import FILE_NAME, FORMAT


def recorded_steps(data: Path, reports: Iterable[Report]) -> Iterator[tuple[Report, list[Step]]]:
    """Where a trace's content has left the record, its steps show no agent."""
    with store_errors("read", data), closing(open_database(data / FILE_NAME, FORMAT, upgrade=False)) as db:
        history = StoredHistory(db, db.execute("SELECT value FROM state WHERE name = 'key'").fetchall()[0][0])
        for report in reports:
            db.execute("BEGIN")
            steps = [step for each in report.trace_ids for step in history.steps(report.tenant, each)]
            db.execute("ROLLBACK")
            yield report, steps
