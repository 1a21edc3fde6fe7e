"""The values of a run that matter most, each followed from its origin."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from seamline.cli.html.discretion import FileVeil
from seamline.processor.diff_text import Entry, entries
from seamline.processor.inquiry.blame import Event, Fate, blame
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.lineage import USER
from seamline.processor.settings import Content

_MOST_VALUES = 8
_MOST_TRIES = 12
_MOST_STRETCHES = 9
_SHORTEST = 3


class Stretch(NamedTuple):
    """Steps in a row that did the same to a value."""

    first: Event
    last: Event
    steps: int


class Followed(NamedTuple):
    text: str
    accused: bool
    stretches: list[Stretch | None]
    """None stands for some that are left out."""


def trails(dossier: Dossier, veil: FileVeil) -> list[Followed]:
    listed = sorted((each for hop in dossier.report.handoffs for each in entries(hop.diff)), key=_slightness)
    is_whole = dossier.content is Content.FULL
    asked: dict[str, bool] = {}
    for entry in listed:
        fact = entry.facts[0]
        text = fact.text if is_whole else fact.field
        is_telling = entry.accused or (fact.kind != "statement" and len(text) >= _SHORTEST)
        # `blame` takes what it is asked as known to the reader, so a masked value is never asked.
        if text and is_telling and text not in asked and veil(text) == text:
            asked[text] = entry.accused
            if len(asked) == _MOST_TRIES:
                break
    found: list[Followed] = []
    met: set[Event] = set()
    for text, accused in asked.items():
        events = blame(dossier, text).events if len(found) < _MOST_VALUES else ()
        if not met.issuperset(events):
            met.update(events)
            found.append(Followed(text, accused, list(_folded(veil.leaks.masked(events)))))
    return found


def _slightness(entry: Entry) -> tuple[bool, ...]:
    fact = entry.facts[0]
    return not entry.accused, entry.change != "changed", not fact.used_in, fact.origin != USER


def _folded(events: tuple[Event, ...]) -> Iterator[Stretch | None]:
    groups = (list(each) for _, each in groupby(events, lambda e: (e.fate, e.accused, e.tool, e.became)))
    stretches = [Stretch(each[0], each[-1], len(each)) for each in groups]

    def slightness(at: int) -> tuple[bool, bool, int]:
        event = stretches[at].first
        is_turning = event.fate in (Fate.CHANGED, Fate.ANSWER)
        return not event.accused, not is_turning, min(at, 2 * (len(stretches) - 1 - at))

    shown = set(sorted(range(len(stretches)), key=slightness)[:_MOST_STRETCHES])
    for is_shown, group in groupby(range(len(stretches)), key=shown.__contains__):
        yield from [stretches[at] for at in group] if is_shown else [None]
