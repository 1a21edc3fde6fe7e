"""What was supposed to happen in each of a run's requests, and how each ended."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seamline.processor.detectors.lost_conditions import standing_words
from seamline.processor.facts.statements import Statement, conditions
from seamline.processor.facts.words import share, squash
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.quoting import Quoter
from seamline.processor.report import HandoffReport
from seamline.processor.runs.model import Request, answering

_MOST_CONDITIONS = 20
_SAME_SUBJECT = 0.5
_REQUEST_LENGTH = 600


@dataclass(frozen=True)
class Condition:
    text: str
    broken_at: int | None
    """The hop at which a finding says that it was lost or changed."""


@dataclass(frozen=True)
class Promise:
    """A commitment that went with a declared handoff."""

    hop: int
    agent: str
    task: str
    outcome: str
    state: str
    next_action: str


@dataclass(frozen=True)
class Expectation:
    number: int
    """The request's place in the run, from 1."""
    asked: str
    """Empty, like `answer`, if the telemetry does not show it."""
    goal: str
    conditions: tuple[Condition, ...]
    commitments: tuple[Promise, ...]
    answer: str
    answered_by: str
    diverged: bool


def expectations(dossier: Dossier, at: str, shown: Quoter) -> Iterator[Expectation]:
    """`at` is the span at which the run diverged, if it did."""
    hops = {dossier.handoff(hop): hop for hop in dossier.report.handoffs}
    diverging = dossier.turn(at)
    for number, request in enumerate(dossier.run.requests if dossier.run else (), 1):
        own = [hops[each] for each in request.handoffs if each in hops]
        last = answering(request)
        yield Expectation(
            number,
            shown("\n".join(request.said), _REQUEST_LENGTH),
            shown(request.goal),
            tuple(Condition(shown(each.text), _broken_at(each, own)) for each in _standing(request)),
            tuple(
                Promise(hop.hop, hop.sender, shown(c.task), shown(c.outcome), c.state, shown(c.next_action))
                for hop in own
                if (c := hop.commitment)
            ),
            shown(last.answer, _REQUEST_LENGTH),
            last.agent,
            diverging in request.turns,
        )


def _standing(request: Request) -> list[Statement]:
    """A later message on the same subject replaces a condition."""
    standing: list[Statement] = []
    for text in standing_words(request):
        newer = conditions(text)[:_MOST_CONDITIONS]
        kept = (
            old for old in standing if all(share(old.subject, new.stems) < _SAME_SUBJECT for new in newer)
        )
        standing = [*kept, *newer][-_MOST_CONDITIONS:]
    return standing


def _broken_at(condition: Statement, hops: Sequence[HandoffReport]) -> int | None:
    whole, parts = squash(condition.text), {value.text for value in condition.values}
    for hop in hops:
        for fact in (*hop.diff.dropped, *(change.before for change in hop.diff.changed)):
            is_said = fact.kind == "statement" and (words := squash(fact.text)) and words in whole
            if fact.accused and (is_said or fact.text in parts):
                return hop.hop
    return None
