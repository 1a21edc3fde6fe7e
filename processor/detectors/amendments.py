"""A passage that says that something was changed, and the older passage that a value was taken from.

Neither needs to name the other. They speak of one thing in the same words, and give different values for it.
"""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from seamline.processor import limits
from seamline.processor.detectors.announcements import NOT_YET, REPLACES
from seamline.processor.detectors.covering import SECOND
from seamline.processor.detectors.readings import CONTACTS, PAST, are_alike, is_same
from seamline.processor.detectors.recollections import Outlived, Source, latest_date
from seamline.processor.documents import document, spell, strings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, share, stems, word_count
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action

_LONGEST = 4000
_RECENT = 8
_IS_GONE = (
    r"(?:has )?(?:left|retired|resigned)|is no longer|no longer works|a quitte|ya no|saiu|deixou|ha lasciato"
    r"|hat \w+ \w+ verlassen|ist ausgeschieden"
)
_AMENDS = lazy_regex(
    rf"\b(?:{REPLACES}|amendment|addendum|erratum|correction|change (?:order|notice)|moved?|relocated"
    rf"|{_IS_GONE}|disregard|avenant"
    r"|rectificati\w+|aditivo|aditamento|adenda|enmienda|nachtrag|anderung|korrektur|rettifica)\b"
    r"|补充协议|更正|变更|调整为|改为|改定|訂正|変更"
)
_OF_CHANGE = stems("move change correct new revised")
_FROM = lazy_regex(r"\b(?:from|as of|effective|ab|des|desde|dal)\b|起|から|より")
_IS_THE_OLD_ONE = lazy_regex(r"\b(?:superseded|replaced|amended)(?:[ _]by\b|\")")
_ABOUT_THE_CHANGE = lazy_regex(
    r"chang|updat|modif|comment|note|reason|status|state|source|(?:^|_)(?:id|by|at)$"
)


class Amendments:
    def __init__(self, sources: list[Source]) -> None:
        self.sources = sources
        short = (each for each in sources if len(each.text) <= _LONGEST)
        marked = (each for each in short if _AMENDS.search(fold(each.text)))
        self.news = [each for source in marked for each in _passages(source) if _is_news(each)]

    def outlived(self, action: Action, used: Value) -> Outlived | None:
        news = [each for each in self.news[-limits.LOOK_BACK :] if each.at <= action.start][-_RECENT:]
        if not news or any(each.holds(used) for each in news):
            return None
        recent = [each for each in self.sources[-limits.LOOK_AHEAD :] if each.at <= action.start]
        holders = [old for each in recent if each.holds(used) for old in _passages(each) if old.holds(used)]
        for new in reversed(news) if holders else ():
            old = holders[-1]
            then, now = latest_date(old), latest_date(new)
            is_earlier = (
                then[: len(now)] <= now[: len(then)] and then != now if then and now else old.at <= new.at
            )
            is_to_come = bool(_FROM.search(fold(new.text))) and now > _day_of(action)
            if not is_earlier or is_to_come or _are_of_two_things(old, new, used):
                continue
            current = _in_the_same_words(used, old, new) or _successor(used, old, new)
            if not current and all(each.is_remembered for each in holders):
                current = _passed_over(action, old, new)
            if current and not action.given.holds(current):
                return Outlived(old, new, current)
        return None


def _day_of(action: Action) -> str:
    return datetime.fromtimestamp(action.start // SECOND, UTC).date().isoformat()


def _passages(source: Source) -> Iterator[Source]:
    """Each item of a list, or else the whole."""
    parsed = document(source.text)
    inner = parsed.values() if isinstance(parsed, dict) else [parsed]
    items = [item for each in inner if isinstance(each, list) for item in each[: limits.LOOK_BACK]]
    for text in map(spell, items) if len(items) > 1 else [source.text]:
        yield Source(source.at, source.name, text, source.is_remembered, source.action)


def _is_news(passage: Source) -> bool:
    said = fold("\n".join(strings(passage.text)))
    return (
        bool(_AMENDS.search(said))
        and not NOT_YET.search(said)
        and not _IS_THE_OLD_ONE.search(fold(passage.text))
    )


def _are_of_two_things(old: Source, new: Source, used: Value) -> bool:
    """Each names an id of one sort that the other does not. A document's own id does not count."""
    ours, theirs = (
        [
            value
            for value in values(each.text) + values(each.action.arguments if each.action else "")
            if value.kind is ValueKind.ID and not are_alike(value, used) and not value.field.endswith("id")
        ][: limits.LOOK_BACK]
        for each in (old, new)
    )
    pairs = [(one, other) for one in ours for other in theirs if are_alike(one, other)]
    return bool(pairs) and not any(is_same(one, other) for one, other in pairs)


def _around(value: Value) -> frozenset[str]:
    before, after = re.split(r"[.;。；] ", value.left)[-1], re.split(r"[.,;。，；]", value.right)[0]
    return stems(f"{before} {after}")


def _in_the_same_words(used: Value, old: Source, new: Source) -> Value | None:
    ours = frozenset().union(*(_around(each) for each in values(old.text) if is_same(each, used)))
    alike = [e for e in values(new.text)[: limits.PARTS] if are_alike(e, used) and not old.holds(e)]
    found = [each for each in alike if word_count(ours & _around(each)) > 1]
    if len(found) == 1 and max(share(ours, _around(found[0])), share(_around(found[0]), ours)) > 0.6:
        return found[0]
    # Or the news has one value of the sort, and no name for it but the old one's.
    label = alike[0].label - _OF_CHANGE if len(alike) == 1 else frozenset()
    return alike[0] if label and label <= ours else None


def _successor(used: Value, old: Source, new: Source) -> Value | None:
    """The person whose details these are has gone, and the news gives somebody else's."""
    if used.kind not in CONTACTS or sum(each.kind is used.kind for each in values(old.text)) > 1:
        return None
    people = (each for each in values(new.text) if each.kind is ValueKind.NAME and old.holds(each))
    others = [each for each in values(new.text) if each.kind is used.kind]
    is_gone = any(re.match(rf" (?:{_IS_GONE})\b", fold(each.right)) for each in people)
    return others[0] if is_gone and len(others) == 1 else None


def _passed_over(action: Action, memory: Source, record: Source) -> Value | None:
    """The record of what was remembered says that it changed, and nothing that is new in it was taken up."""
    asked = stems(" ".join(strings(record.action.arguments))) if record.action else frozenset()
    if record.is_remembered or not asked or not asked <= stems(memory.text):
        return None
    fields = (each for each in values(record.text)[: limits.PARTS] if each.field and not each.spelled)
    fresh = [
        each
        for each in fields
        if not _ABOUT_THE_CHANGE.search(each.field) and not PAST.search(each.field) and not memory.holds(each)
    ]
    return fresh[0] if 0 < len(fresh) < 3 and not any(map(action.given.holds, fresh)) else None
