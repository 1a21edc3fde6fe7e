"""Evaluation results: the GenAI event, OpenInference's evaluations and annotations, and EVALUATOR spans."""

from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from seamline.processor import limits, scores
from seamline.processor.dialects.messages import unflatten
from seamline.processor.documents import parse, spell
from seamline.processor.scores import Score
from seamline.processor.spans import Attributes, Span
from seamline.processor.steps import Ending, Step, StepKind

EVENT = "gen_ai.evaluation.result"

_GENAI = "gen_ai.evaluation."
_LISTS = [(scope, form) for scope in ("", "trace.", "session.") for form in ("evaluation", "annotation")]
_FIRST_NAMES = {f"{scope}{form}s.0.{form}.name": (scope, form) for scope, form in _LISTS}
_DIRECTIONS = {"minimize": True, "maximize": False}
_MOST = 64
# A longer text is an opinion and not a category, and so is content.
_LABEL_LENGTH = 32
_EXPLANATION_LENGTH = 20_000


def read(span: Span, step: Step) -> None:
    kind = span.text("openinference.span.kind").upper()
    if kind == "GUARDRAIL":
        return  # What a guard scores low, it has stopped.
    is_carrier = kind == "EVALUATOR" or (step.kind is StepKind.OTHER and _GENAI + "name" in span.attributes)
    found = list(islice(filter(None, _results(span)), _MOST))
    if kind == "EVALUATOR" and not found and step.ending is Ending.OK:
        found = list(islice(filter(None, _answers(span)), _MOST))
    for score in found:
        scores.add(step, score._replace(of="before") if is_carrier and not score.of else score)


def _results(span: Span) -> Iterator[Score | None]:
    for event in span.events:
        if event.name == EVENT and not event.attributes.get("error.type"):
            body = parse(event.attributes.get("gen_ai.event.content"))
            yield _genai({**body, **event.attributes} if isinstance(body, dict) else event.attributes)
    if _GENAI + "name" in span.attributes:
        yield _genai(span.attributes)
    for key, (scope, form) in _FIRST_NAMES.items():
        for item in unflatten(span.attributes, f"{scope}{form}s.") if key in span.attributes else ():
            if isinstance(item, dict) and isinstance(item.get(form), dict) and (score := _score(item[form])):
                yield score._replace(of="whole") if scope else score


def _genai(attributes: Attributes) -> Score | None:
    fields = {key.removeprefix(_GENAI): value for key, value in attributes.items() if key.startswith(_GENAI)}
    return _score({**fields, "score": fields.get("score.value"), "label": fields.get("score.label")})


def _answers(span: Span) -> Iterator[Score | None]:
    """The conventions do not say what an evaluator's output looks like. These are the usual forms."""
    output = parse(span.attributes.get("output.value"))
    metadata = parse(span.attributes.get("metadata"))
    known = dict(metadata) if isinstance(metadata, dict) else {}
    known |= {key[9:]: value for key, value in span.attributes.items() if key.startswith("metadata.")}
    known["name"] = known.get("evaluator_name") or span.name
    for item in output if isinstance(output, list) else [output]:
        bare = {"label" if _number(item) is None else "score": item}
        yield _score({**known, **item} if isinstance(item, dict) else {**bare, **known})


def _score(fields: Mapping[str, Any]) -> Score | None:
    metadata = parse(fields.get("metadata"))
    terms = {**metadata, **fields} if isinstance(metadata, dict) else fields
    name, score, label = fields.get("name"), fields.get("score"), fields.get("label")
    if isinstance(passed := fields.get("passed"), bool):
        label = "pass" if passed else "fail"
    elif label is None and isinstance(score, bool):
        label = score
    label = spell(label).strip() if isinstance(label, str | bool) else ""
    label = label if len(label) <= _LABEL_LENGTH else ""
    if not isinstance(name, str) or not name.strip() or (_number(score) is None and not label):
        return None
    return Score(
        name.strip()[: limits.NAME],
        _number(score),
        label,
        spell(fields.get("identifier"))[: limits.NAME],
        _number(terms.get("threshold")),
        _DIRECTIONS.get(spell(terms.get("direction")).lower()),
        explanation=spell(fields.get("explanation") or fields.get("reason"))[:_EXPLANATION_LENGTH],
    )


def _number(value: Any) -> float | None:
    """Rounded, or a long row of digits could be masked as a card's number."""
    try:
        number = float(value) if type(value) in (int, float, str) else None
    except (ValueError, OverflowError):
        return None
    return round(number, 4) if number is not None and abs(number) < 1e8 else None
