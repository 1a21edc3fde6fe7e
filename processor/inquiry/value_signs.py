"""Signs in where values came from: the source of the answer, and values that nothing accounts for."""

import re
from collections import deque
from collections.abc import Iterator, Sequence

from seamline.processor.detectors.accusation import quote
from seamline.processor.facts import cues
from seamline.processor.facts.arithmetic import is_computed
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, sentences, squash
from seamline.processor.inquiry.moves import Move, Outcome
from seamline.processor.inquiry.signs import Kind, Sign
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.lineage import Lineage
from seamline.processor.report import Evidence

_PLAN = lazy_regex(r"\W*(?:please|let's|let us|let me|(?:i|we)(?:'ll| will| need| should| can))\b")
# Headings, list numbers, labels, lines of a stack trace or a log, and the notice that a limit was reached.
_LAYOUT = lazy_regex(
    r"^ *#.*$|^\W{0,6}(?:\w+ )?\d{1,2}[.):](?!\d)|^[ *-]{0,8}[A-Z][a-z]+(?: [A-Z][a-z]+){1,3}\**:"
    r"|\*\*[^*\n\d]{1,60}(?::\*\*|\*\*:)"
    r"|^.{0,300}\.\w{1,4}(?:\", line |:)\d+.*$"
    r"|^.{0,20}(?i:\b(?:max|limit)\w*\b.{0,30}\b(?:reached|exceeded))",
    re.M,
)
_NOT_CLAIMS = (ValueKind.FIELD, ValueKind.PATH, ValueKind.SECRET)
_RECENT = 8
_MOST_WEIGHED = 12
_CLOSING = 2
_MOST_SHOWN = 3
_CONCLUSION = 400


def claims(text: str) -> dict[str, Value]:
    """The values that a text asserts, by key. A plan or a question asserts none."""
    stated = [
        each for each in sentences(_LAYOUT.sub(" ", text)) if each[-1] != "?" and not _PLAN.match(fold(each))
    ]
    return _telling(values("\n".join(stated)))


def _telling(found: Sequence[Value]) -> dict[str, Value]:
    return {
        each.keys[0]: each
        for each in found
        if not each.spelled and each.kind not in _NOT_CLAIMS and len(each.text) > 1
    }


def _conclusion(made: Sequence[Move], lineage: Lineage) -> dict[str, Value]:
    """The values that the run produced and ends on. Sign-offs may follow them."""
    agents = {squash(move.agent) for move in made}
    for move in reversed(made[-_RECENT:]):
        produced = {
            key: value
            for key, value in claims(move.words[-_CONCLUSION:]).items()
            if key not in agents and lineage.origin(value).who.startswith(("agent ", "tool "))
        }
        if produced:
            return produced
    return {}


def answer_sources(made: Sequence[Move], lineage: Lineage) -> Iterator[Sign]:
    """The steps that first wrote or fetched the values with which the run concludes."""
    wanted = _conclusion(made, lineage)
    for move in made:
        for outcome in (None, *move.outcomes):
            text = outcome.text if outcome else move.written
            if found := [wanted.pop(key) for each in values(text) if (key := each.keys[0]) in wanted]:
                source = f"the result of its {outcome.attempt}" if outcome else "this step"
                reason = f"{_counted(found).capitalize()} of the final answer first appeared in {source}."
                kind = Kind.ANSWER_FETCHED if outcome or move.relays else Kind.ANSWER_WRITTEN
                yield Sign(kind, move, reason, _rows("in the answer", found))


def unsupported_values(made: Sequence[Move], lineage: Lineage) -> Iterator[Sign]:
    last_use = {value.keys[0]: at for at, move in enumerate(made) for value in values(move.written)}
    seen = {squash(move.agent) for move in made}
    recent: deque[Holdings] = deque(maxlen=_RECENT)
    unanswered: Outcome | None = None
    for at, move in enumerate(made):
        new = [] if move.relays or move.step.gap else _new_claims(move, seen, lineage)
        # What nobody repeats did no harm, unless it is the end of the run.
        new.sort(key=lambda value: last_use.get(value.keys[0], at) == at)
        sources = [*reversed(recent), Holdings([move.asked])]
        made_up = [value for value in new[:_MOST_WEIGHED] if not _is_accounted_for(value, sources)]
        if made_up and (last_use.get(made_up[0].keys[0], at) > at or at >= len(made) - _CLOSING):
            reason = f"It stated {_counted(made_up)} that no tool result or user message in the trace holds."
            kind = Kind.UNSUPPORTED if _is_substantial(made_up) else Kind.UNSUPPORTED_NAME
            yield Sign(kind, move, reason, _rows("unsupported", made_up))
        if unanswered and not move.outcomes and (sign := _went_on(move, unanswered, made_up)):
            yield sign
        seen.update(value.keys[0] for value in values(move.written))
        recent.extend(Holdings([each.text]) for each in move.outcomes)
        if move.relays:
            recent.append(Holdings([move.said]))
        unanswered = (
            None if any(each.is_usable for each in move.outcomes) else next(iter(move.outcomes), None)
        )


def _new_claims(move: Move, seen: set[str], lineage: Lineage) -> list[Value]:
    # What it says beside an attempt is a guess that it is about to test.
    written = _telling(values(move.arguments)) | ({} if move.outcomes else claims(move.words))
    return [
        value
        for key, value in written.items()
        if key not in seen and lineage.origin(value).who == f"agent {move.agent}"
    ]


def _is_accounted_for(value: Value, sources: Sequence[Holdings]) -> bool:
    """Lineage goes by a value's exact form. This allows for rounding, other units and simple sums."""
    if any(source.holds(value) for source in sources):
        return True
    operands = [each for source in (sources[0], sources[-1]) for each in source.values[:_MOST_WEIGHED]]
    return bool(value.amounts) and is_computed(value, operands, deep=False)


def _is_substantial(found: Sequence[Value]) -> bool:
    """A name or two is as often general knowledge as a finding."""
    return len(found) > 2 or any(value.kind is not ValueKind.NAME for value in found)


def _went_on(move: Move, outcome: Outcome, made_up: Sequence[Value]) -> Sign | None:
    what = f"a {outcome.attempt}" if outcome.tool else "code"
    after = f"After {what} {'failed' if outcome.failed else 'gave nothing back'}"
    words = fold(move.words)
    if made_up:
        return Sign(Kind.ERROR_IGNORED, move, f"{after}, it gave values of its own.")
    if words and not cues.FAILURE.search(words) and not cues.DENIAL.search(words):
        return Sign(Kind.ERROR_IGNORED, move, f"{after}, it went on with no retry and no word of that.")
    return None


def _counted(found: Sequence[Value]) -> str:
    return "a value" if len(found) == 1 else "values"


def _rows(label: str, found: Sequence[Value]) -> tuple[Evidence, ...]:
    return tuple(Evidence(label, quote(value.text)) for value in found[:_MOST_SHOWN])
