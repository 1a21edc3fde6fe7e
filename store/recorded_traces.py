"""Reads the record's steps without writing to it. The sidecar may be running."""

from collections.abc import Iterator
from contextlib import closing

from seamline.processor.checkup.survey import Trace
from seamline.store.history import StoredHistory
from seamline.store.place import Place
from seamline.store.record_opening import open_to_read, store_errors


def recorded_traces(place: Place, most: int) -> Iterator[Trace]:
    """The traces that were last heard of, latest first, as they all stood at one moment."""
    with store_errors("read", place), closing(open_to_read(place)) as db:
        db.execute("BEGIN")
        history = StoredHistory(db, key=b"")
        query = "SELECT tenant, id, is_open FROM traces ORDER BY arrival DESC, trace DESC LIMIT ?"
        for tenant, trace_id, is_open in db.execute(query, (most,)).fetchall():
            yield Trace(history.steps_to_show(tenant, trace_id), tenant, bool(is_open))
