"""Folding log records into the spans that they belong to."""

from collections.abc import Iterable
from dataclasses import replace

from seamline.processor.dialects.events import fill
from seamline.processor.dialects.gaps import has_content
from seamline.processor.dialects.model_request import take_fuller
from seamline.processor.steps import Ending, Step, StepKind


def with_logs(trace: Iterable[Step]) -> list[Step]:
    """A trace's spans, each with the content that came for it in logs."""
    spans: list[Step] = []
    records: dict[str, list[Step]] = {}
    for step in trace:
        (records.setdefault(step.parent_id, []) if step.kind is StepKind.LOG else spans).append(step)
    return [_folded(span, records[span.span_id]) if span.span_id in records else span for span in spans]


def _folded(span: Step, records: list[Step]) -> Step:
    if scored := sorted((each for each in records if each.scores), key=lambda each: each.span_id):
        span = replace(
            span,
            scores="\n".join(each.scores for each in (span, *scored)),
            score_reasons="\n".join(each.score_reasons for each in (span, *scored)),
        )
    for record in (each for each in records if each.tool_definitions or each.model_settings):
        take_fuller(span := span.copy(), record)
    if has_content(span.inputs) or span.kind not in (StepKind.MODEL, StepKind.AGENT):
        return span
    heard = Step(span.trace_id, span.span_id)
    ordered = sorted(records, key=lambda each: (each.start, each.end, each.span_id))
    heard.inputs = tuple(message for record in ordered for message in record.inputs)
    heard.outputs = tuple(message for record in ordered for message in record.outputs)
    if any(record.inputs_as_sent for record in ordered):
        heard.inputs_as_sent = tuple(m for record in ordered for m in record.inputs_as_sent or record.inputs)
    for record in ordered:
        heard.gap = heard.gap or record.gap
        heard.tools_offered = heard.tools_offered or record.tools_offered
        heard.wants_tool |= record.wants_tool
        heard.ending = record.ending if heard.ending is Ending.OK else heard.ending
    folded = replace(span, from_logs=has_content(heard.inputs + heard.outputs), gap=span.gap or heard.gap)
    folded.user = span.user or next((record.user for record in records if record.user), "")
    fill(folded, heard)
    return folded
