"""What an edit did to a handoff's words, so that the same can be done on the sender's side."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from rapidfuzz import fuzz

from seamline.fork.field_paths import nodes
from seamline.fork.point import Point
from seamline.processor.documents import parse, spell
from seamline.processor.runs.model import Handoff

_HEAD = 500


@dataclass(frozen=True)
class Rewording:
    pairs: tuple[tuple[str, str], ...] = ()
    """Each text, and what it became."""

    def __call__(self, text: str) -> str:
        parsed = parse(text)
        changed = self._within(parsed)
        return text if changed == parsed else spell(changed)

    def _within(self, value: Any) -> Any:
        if isinstance(value, str):
            for old, new in self.pairs:
                value = value.replace(old, new)
            return value
        if not isinstance(value, dict | list):
            return value
        if whole := [new for old, new in self.pairs if parse(old) == value]:
            return parse(whole[0])
        if isinstance(value, list):
            return list(map(self._within, value))
        return {key: self._within(each) for key, each in value.items()}


def rewording(handoff: Handoff, recorded: Point, edited: Point, mask: Callable[[str], str]) -> Rewording:
    changes = [(mask(old), mask(new)) for old, new in _changes(recorded, edited)]
    pairs = dict(changes)
    # A framework wraps a brief in a template of its own.
    in_strings = [pair for change in changes for pair in _in_strings(*change)]
    for brief in dict.fromkeys((*handoff.prose, *handoff.payload)):
        for old, new in changes if isinstance(parse(brief), dict | list) else in_strings:
            head, found, tail = old.partition(brief) if brief.strip() else ("", "", "")
            if found and new.startswith(head) and new.endswith(tail) and len(new) >= len(head + tail):
                pairs.setdefault(brief, new[len(head) : len(new) - len(tail)])
    # Only one may apply to a text, or what an edit added would be added twice.
    outermost = (old for old in pairs if not any(old in other and other != old for other in pairs))
    briefs = [old for old in pairs if old in handoff.prose and pairs[old] != old]
    return Rewording(tuple((old, pairs[old]) for old in briefs or outermost))


def _in_strings(old: str, new: str) -> Iterator[tuple[str, str]]:
    """In a document, a field that is added after a string is no part of that string."""
    if not isinstance(parse(old), dict | list):
        yield old, new
        return
    now = dict(nodes(parse(new)))
    for path, was in nodes(parse(old)):
        if isinstance(was, str) and isinstance(became := now.get(path), str) and became != was:
            yield from _in_strings(was, became)


def _changes(recorded: Point, edited: Point) -> Iterator[tuple[str, str]]:
    if recorded.state != edited.state and recorded.state is not None:
        yield spell(recorded.state), spell(edited.state)
    kept, known = set(edited.messages), set(recorded.messages)
    news = [each for each in edited.messages if each not in known]
    for old in (each for each in recorded.messages if each.text and each not in kept):
        # Restored messages come in among them, so place is no guide.
        alike = [new.text for new in news if (new.role, new.tool) == (old.role, old.tool)]
        if alike:
            yield old.text, max(alike, key=lambda text: fuzz.partial_ratio(old.text[:_HEAD], text[:_HEAD]))
