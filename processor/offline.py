"""Analysis of a whole body of telemetry at once, by the same processor that a sidecar runs."""

from collections.abc import Iterable
from math import inf

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from seamline.processor.extension import NO_EXTENSIONS, Extensions
from seamline.processor.history import MemoryHistory
from seamline.processor.masking import Masker
from seamline.processor.report import Report
from seamline.processor.settings import Settings
from seamline.processor.stream import Processor

# Nothing is stored, and a fixed key makes two readings of one file agree to the letter.
KEY = b"seamline check"
_DEFAULTS = Settings()


def analyse(
    requests: Iterable[ExportTraceServiceRequest | ExportLogsServiceRequest],
    settings: Settings = _DEFAULTS,
    *,
    failed: bool = False,
    extensions: Extensions = NO_EXTENSIONS,
    history: MemoryHistory | None = None,
    masker: Masker | None = None,
) -> list[Report]:
    """`failed` says that the runs are known to have gone wrong, so that each gets suspects.

    Give a `history` to read the steps afterwards.
    """
    processor = Processor(
        settings, history or MemoryHistory(KEY), extensions, bystander_bytes=inf, sees_all=True, masker=masker
    )
    for request in requests:
        if isinstance(request, ExportTraceServiceRequest):
            processor.add_traces(request.SerializeToString(), now=0.0)
        else:
            processor.add_logs(request.SerializeToString(), now=0.0)
    return processor.finish(batch=None, failed=failed)
