"""The three histories, fed as a sidecar feeds them."""

from contextlib import closing, contextmanager

from seamline.processor.bounded_history import BoundedHistory
from seamline.processor.history import MemoryHistory
from seamline.processor.offline import KEY
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor
from seamline.store.record import Record

KINDS = ("memory", "bounded", "record")


@contextmanager
def opened(kind, folder):
    if kind != "record":
        yield MemoryHistory(KEY) if kind == "memory" else BoundedHistory(KEY, 2**30)
        return
    with closing(Record(folder)) as record, record.transaction():
        record.history.key = KEY
        yield record.history


def served(history, requests, settings=None, tenant=""):
    """Each request settles before the next comes. Returns the last report on each run."""
    processor, latest = Processor(settings or Settings(), history), {}
    for request in requests:
        request = request.request() if hasattr(request, "request") else request
        processor.add_traces(request.SerializeToString(), 0.0, tenant)
        latest.update((report.id, report) for report in processor.finish())
    assert not processor.crashes
    return list(latest.values())
