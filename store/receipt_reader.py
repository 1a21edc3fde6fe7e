"""Reads a record's receipts. The sidecar may be running."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from seamline.processor.masking import Masker
from seamline.store.place import Place
from seamline.store.receipts import COLUMNS, LATEST_TIME, Receipt
from seamline.store.record_opening import open_to_read, record_key, store_errors

_PAGE = 1000


@dataclass(frozen=True)
class Selection:
    run: str | None = None
    """A run's id, or the id of one of its traces."""
    agent: str | None = None
    tenant: str | None = None
    verdicts: tuple[str, ...] = ()
    since: int = 0
    until: int = LATEST_TIME + 1

    def takes(self, receipt: Receipt, masker: Masker) -> bool:
        # An id that is an email address is masked in a run's id.
        runs = (receipt.run, receipt.trace_id)
        return (
            self.since <= receipt.time < self.until
            and self.tenant in (None, receipt.tenant)
            and self.agent in (None, receipt.sender, receipt.receiver)
            and (not self.verdicts or receipt.verdict in self.verdicts)
            and (self.run is None or self.run in runs or masker.mask(self.run) in runs)
        )


@contextmanager
def stored_receipts(place: Place, selection: Selection) -> Iterator[tuple[Iterator[Receipt], bytes]]:
    """The receipts, oldest first, and the record's key."""
    with store_errors("read", place), closing(open_to_read(place, upgrade=True)) as db:
        key = record_key(db)
        masker = Masker(key)
        where, values = "", []
        if selection.run is not None:
            where, values = "AND (run IN (?, ?) OR trace_id = ?)", [selection.run] * 3
            values[1] = masker.mask(selection.run)
        query = f"""SELECT receipt, {", ".join(COLUMNS)} FROM receipts
                    WHERE (time, receipt) > (?, ?) AND time <= ? {where}
                    ORDER BY time, receipt LIMIT {_PAGE}"""

        def read() -> Iterator[Receipt]:
            # By pages. One long read, as into a pager, would keep what is deleted in the write-ahead log.
            after, last = (_stored(selection.since), 0), _stored(selection.until)
            while rows := db.execute(query, (*after, last, *values)).fetchall():
                page = [Receipt(*row[1:]) for row in rows]
                after = (page[-1].time, rows[-1][0])
                yield from (each for each in page if selection.takes(each, masker))

        yield read(), key


def _stored(time: int) -> int:
    return max(0, min(time, LATEST_TIME))
