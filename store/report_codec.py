"""Reports as the record stores them: JSON, with each handoff and finding apart from its run's summary."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import orjson

from seamline.processor.report import Report
from seamline.processor.steps import Source


def dump(result: object) -> bytes:
    # A source is needed only to send a span, and its headers are not for keeping.
    return orjson.dumps(result, default=lambda value: [] if isinstance(value, Source) else list(value))


def summary_of(report: Report, earlier: Sequence[bytes] = ()) -> bytes:
    """`earlier` are the run's summaries from when more of it could be read. They still hold."""
    body = dump(replace(report, handoffs=(), findings=()))
    if not earlier:
        return body
    summary = orjson.loads(body)
    for before in map(orjson.loads, earlier):
        for name in ("agents", "suspects", "notices"):
            summary[name] = before[name] + [each for each in summary[name] if each not in before[name]]
        if before.get("cost") and (not summary["cost"] or _size(before) > _size(summary)):
            # Whole, so that its parts still add up.
            summary["cost"] = before["cost"]
        for name in ("model_calls", "total_tokens"):
            summary[name] = max(summary[name], before[name])
    return orjson.dumps(summary)


def _size(summary: dict[str, Any]) -> tuple[int, int]:
    total = summary["cost"]["total"]
    return total["input_tokens"] + total["output_tokens"], total["model_calls"]


def load(summary: bytes, results: Sequence[tuple[bool, bytes]]) -> Report:
    """Each result says first whether it is a finding."""
    report = orjson.loads(summary)
    for is_finding, body in results:
        report["findings" if is_finding else "handoffs"].append(orjson.loads(body))
    loaded: Report = _adapter().validate_python(report)
    return loaded


@cache
def _adapter() -> Any:
    # The analysis process mostly writes reports, and should not pay for this import.
    from pydantic import TypeAdapter

    return TypeAdapter(Report)
