"""Questions the kinds of finding that a config names. A misspelt one matches nothing, and so does nothing."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase

from seamline.processor.report import FindingKind
from seamline.processor.settings import Settings
from seamline.service.extensions import DETECTORS, offered


def detected_kinds() -> list[str]:
    """In lower case. No extension is imported for this, since its entry point is named after its kind."""
    others = [point.name for point in offered() if point.group == DETECTORS]
    return [kind.casefold() for kind in (*FindingKind, *others)]


def nearest_kind(kind: str, known: Iterable[str]) -> str:
    """A sentence to add to a warning, or nothing."""
    return "".join(f" Did you mean {each}?" for each in get_close_matches(kind.casefold(), known, 1))


def doubts_on_rules(settings: Settings) -> Iterator[str]:
    known = detected_kinds() if settings.rules else []
    for index, rule in enumerate(settings.rules):
        if not any(fnmatchcase(kind, rule.kind.casefold()) for kind in known):
            hint = nearest_kind(rule.kind, known)
            yield f"analysis.rules[{index}] does nothing: no kind of finding matches {rule.kind!r}.{hint}"
