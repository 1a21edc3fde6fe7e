"""The sentences that a tool call could go against, and how it does.

If the agent was given the sentence, that is `ignored_context`. If not, it is `context_loss`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from seamline.processor.detectors import (
    absences,
    breaches,
    channels,
    closed_times,
    options,
    redone,
    spared,
    unmet_needs,
)
from seamline.processor.detectors.breaches import Breach
from seamline.processor.documents import document
from seamline.processor.facts.statements import own_words, statements
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action

MOST_SENTENCES = 200
_LONGEST = 20_000


class Reader(NamedTuple):
    """Three questions, the cheapest first."""

    concerns: Callable[[Action], bool]
    may_bind: Callable[[str], bool]
    breaches: Callable[[str, Action], Iterator[Breach]]


def _any_call(_: Action) -> bool:
    return True


_READERS = [
    Reader(concerns, by_text(module.may_bind), module.breaches)
    for module, concerns in (
        (breaches, _any_call),
        (spared, _any_call),
        (closed_times, closed_times.concerns),
        (channels, channels.concerns),
        (unmet_needs, unmet_needs.concerns),
        (redone, _any_call),
        (options, _any_call),
        (absences, absences.concerns),
    )
]


def readers_for(actions: list[Action]) -> tuple[Reader, ...]:
    return tuple(each for each in _READERS if any(map(each.concerns, actions)))


def binding(text: str, readers: Iterable[Reader] = _READERS) -> list[str]:
    said = statements(own_words(text[:_LONGEST]) if isinstance(document(text), str) else text)
    return [each.text for each in said[:MOST_SENTENCES] if any(one.may_bind(each.text) for one in readers)]


def breach(sentence: str, action: Action) -> Breach | None:
    readers = (each for each in _READERS if each.concerns(action) and each.may_bind(sentence))
    return next((found for each in readers for found in each.breaches(sentence, action)), None)
