"""The steps of recorded runs, for reading them again beside a sidecar that may be running."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from seamline.processor.report import Report
from seamline.processor.steps import Step
from seamline.store.history import StoredHistory
from seamline.store.place import Place
from seamline.store.record_opening import open_to_read, record_key, store_errors


def recorded_steps(place: Place, reports: Iterable[Report]) -> Iterator[tuple[Report, list[Step]]]:
    """Where a trace's content has left the record, its steps show no agent."""
    with store_errors("read", place), closing(open_to_read(place)) as db:
        history = StoredHistory(db, record_key(db))
        for report in reports:
            db.execute("BEGIN")
            steps = [step for each in report.trace_ids for step in history.steps(report.tenant, each)]
            db.execute("ROLLBACK")
            yield report, steps
