"""Whether two tool calls try the same thing."""

import re
from functools import partial

from seamline.processor.documents import canonical, document, leaves
from seamline.processor.facts.statements import statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import likeness, name_words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action

_FRESH_EACH_TIME = lazy_regex(
    r"idempot|nonce|request_?id|trace|attempt|retry|timestamp|timeout|elapsed|latency|took|duration", re.I
)
_COUNTS_WRITES = lazy_regex(_FRESH_EACH_TIME.pattern + r"|revision|version|etag|updated_?at|\brev\b", re.I)
_REMARK = lazy_regex(r"note|memo|reason|comment|message|descr|narrat|motif|motivo|grund")
_WAITS = frozenset("sleep wait poll pause delay watch".split())
_SECRET = lazy_regex(r"pass(?:word|code|phrase)|(?<![a-z])(?:pin|otp)(?![a-z])", re.I)
_BEFORE_COUNTER = lazy_regex(
    r"\b(?:attempt|retry|try|round|iteration|pass|hop|(?:request|message|msg|trace|correlation)[ _]?id"
    r"|timestamp)\W{1,4}$",
    re.I,
)


def targets(action: Action) -> frozenset[str]:
    """The ids, addresses and paths that a call is aimed at."""
    return targets_in(action.arguments)


@by_text
def targets_in(arguments: str) -> frozenset[str]:
    found = (value for value in values(arguments) if not _SECRET.search(value.field))
    return frozenset(_core(value) for value in found if value.identifies and not is_fresh_each_time(value))


def _core(value: Value) -> str:
    """`INV-004217` and `4217` are two guesses at how one id is spelled."""
    runs = re.findall(r"\d+", value.keys[0]) if value.kind in (ValueKind.ID, ValueKind.NUMBER) else []
    return runs[0].lstrip("0") if len(runs) == 1 and len(runs[0].lstrip("0")) >= 4 else value.keys[0]


def is_fresh_each_time(value: Value) -> bool:
    """A counter, a timestamp or the id of the message itself."""
    return bool(_FRESH_EACH_TIME.search(value.field) or _BEFORE_COUNTER.search(value.left))


def wording(action: Action) -> frozenset[str]:
    """The stems and values of a call's arguments, without the field names that every call shares."""
    return _wording(action.arguments)


@by_text
def _wording(arguments: str) -> frozenset[str]:
    words = frozenset(stem for each in statements(arguments) for stem in each.stems)
    return words | {
        value.keys[0]
        for value in values(arguments)
        if value.amounts or value.identifies or value.kind is ValueKind.DATE
    }


def arguments_of(action: Action) -> frozenset[tuple[str, str]]:
    return fields_in(action.arguments)


@by_text
def fields_in(arguments: str) -> frozenset[tuple[str, str]]:
    found = leaves(document(arguments))
    return frozenset((path, str(leaf)) for path, leaf, _ in found if not _FRESH_EACH_TIME.search(path))


def choices_of(action: Action) -> frozenset[tuple[str, str]]:
    """Its arguments, without the remark that goes with them."""
    return frozenset(each for each in arguments_of(action) if not _REMARK.search(each[0]))


def is_a_wait(action: Action) -> bool:
    return not _WAITS.isdisjoint(name_words(action.tool))


def outcome_of(action: Action) -> str:
    """A call's result without the fields that differ every time."""
    return (_outcome_of_write if action.has_effect else _outcome_of_read)(action.result)


def _outcome(fresh: re.Pattern[str], result: str) -> str:
    return repr([(path, leaf) for path, leaf, _ in leaves(document(result)) if not fresh.search(path)])


_outcome_of_read = by_text(partial(_outcome, _FRESH_EACH_TIME))
_outcome_of_write = by_text(partial(_outcome, _COUNTS_WRITES))


def same_aim(one: Action, other: Action) -> bool:
    if one.tool == other.tool and canonical(one.arguments) == canonical(other.arguments):
        return True
    aims = targets(one), targets(other)
    if aims[0] and aims[1]:
        return aims[0] <= aims[1] or aims[1] <= aims[0]
    return one.tool == other.tool and likeness(wording(one), wording(other)) >= 0.3
