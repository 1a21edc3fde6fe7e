"""The SDK's logs API, under the names of whichever version is installed."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from seamline.processor.dialects.events import is_about_span


def logs_module(name: str) -> Any:
    """`name` has `{}` where versions before 1.46 have an underscore."""
    current = name.format("")
    try:
        is_current = find_spec(current) is not None
    except ModuleNotFoundError:
        is_current = False
    return import_module(current if is_current else name.format("_"))


encode_logs = logs_module("opentelemetry.exporter.otlp.proto.common.{}log_encoder").encode_logs
get_logger_provider = logs_module("opentelemetry.{}logs").get_logger_provider
LogRecordProcessor = logs_module("opentelemetry.sdk.{}logs").LogRecordProcessor

_export = logs_module("opentelemetry.sdk.{}logs.export")
LogRecordExporter = getattr(_export, "LogRecordExporter", None) or _export.LogExporter
EXPORTED = (getattr(_export, "LogRecordExportResult", None) or _export.LogExportResult).SUCCESS


def holds_messages(record: Any) -> bool:
    """Whether a log record has the content of a span. All other logging passes analysis by."""
    if not (record.trace_id and record.span_id):
        return False
    name = getattr(record, "event_name", None) or (record.attributes or {}).get("event.name")
    return isinstance(name, str) and is_about_span(name)
