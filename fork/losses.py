"""Whether a receiver has the facts that a finding says it lost."""

from collections.abc import Callable, Iterator

from seamline.fork.point import Point
from seamline.processor.documents import spell, strings
from seamline.processor.facts.words import sentences, share, stems
from seamline.processor.report import Fact, HandoffReport

# An edit that has this share of a lost statement's words may have said it again.
_RESTATED = 0.3


def told(point: Point, mask: Callable[[str], str]) -> str:
    """All that the receiver is given, as one text."""
    texts = [mask(text) for text in (spell(point.state), *(each.text for each in point.messages))]
    return "\n".join(part for text in texts for part in (text, *strings(text)))


def missing(hop: HandoffReport) -> set[str]:
    return {fact.text for fact in _lost(hop)}


def accused(hop: HandoffReport) -> set[str]:
    return {fact.text for fact in _lost(hop) if fact.accused}


def is_still_lost(old: HandoffReport, new: HandoffReport, had: str, given: str) -> bool:
    """A detector also wants to see harm, but a receiver that did none this time was only lucky."""
    if given == had or accused(old) & missing(new):
        return True
    # A diff lists a statement only if it looks like a condition, or a finding is about it.
    added = stems(" ".join(set(sentences(given)) - set(sentences(had))))
    lost = (stems(fact.text) for fact in old.diff.dropped if fact.accused and fact.kind == "statement")
    # Words that the receiver had all along show nothing.
    return any(share(each - stems(had) or each, added) < _RESTATED for each in lost)


def lacks_accused(hop: HandoffReport, given: str) -> bool:
    lost = [stems(text) for text in accused(hop)]
    return bool(lost) and not any(each <= stems(given) for each in lost)


def _lost(hop: HandoffReport) -> Iterator[Fact]:
    yield from (*hop.diff.dropped, *(change.before for change in hop.diff.changed))
