"""Evaluation results as a step holds them: one JSON object a line, so that late ones can be appended.

Explanations are content and are kept apart, so the scores outlast them in a record that drops content.
"""

from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor.documents import parse, spell
from seamline.processor.steps import Step


class Score(NamedTuple):
    name: str
    value: float | None = None
    label: str = ""
    judge: str = ""
    """Tells apart evaluators of one name, which may use different scales."""
    threshold: float | None = None
    lower_is_better: bool | None = None
    of: str = ""
    """`before` if the span carries it for earlier work, `whole` if it is for the trace or session."""
    explanation: str = ""
    from_logs: bool = False


def add(step: Step, score: Score) -> None:
    step.scores += "\n" + spell(score._replace(explanation="", from_logs=step.from_logs)._asdict())
    step.score_reasons += "\n" + spell([score.explanation])


def scores_of(step: Step) -> Iterator[Score]:
    lines, reasons = (list(filter(None, text.split("\n"))) for text in (step.scores, step.score_reasons))
    for line, reason in zip(lines, reasons if len(reasons) == len(lines) else [""] * len(lines), strict=True):
        fields, said = parse(line), parse(reason)
        if isinstance(fields, dict):
            explanation = spell(said[0]) if isinstance(said, list) and said else ""
            yield Score(**fields)._replace(explanation=explanation)
