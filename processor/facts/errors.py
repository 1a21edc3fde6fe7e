"""What an error can be known by when it turns up somewhere else: its ids, and runs of its words."""

import re
from typing import NamedTuple

from seamline.processor.documents import strings
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

ERROR_ID = "id in an error"
ABOUT = "subject of an error"
"""An id that the failed call was itself given."""
WORDING = "error text"

_SIGNS = (
    *("error", "exception", "traceback", "fail", "denied", "declined", "refused", "rejected", "timed out"),
    *("erreur", "echec", "erro", "fallo", "falha", "fehl", "错误", "失败", "エラー"),
)
_SHARED = lazy_regex(r"(?:incident|outage|maintenance|code|errno|status|version|release|region|host)\W{0,4}$")
_TOKEN = lazy_regex(r"[^\W_]+")
_RUN = 5
_MOST_RUNS = 24
_MOST_READ = 2000
_MOST_SEARCHED = 50_000
_SHORTEST_ID = 6
_AFTER_SIGN = 400


class ErrorFact(NamedTuple):
    kind: str
    key: str
    text: str
    subject: str = ""
    """For an id, its key as an ordinary fact."""


def error_facts(error: str, arguments: str) -> list[ErrorFact]:
    """Of an error that a step met."""
    error = error[:_MOST_READ]
    given = Holdings([arguments])
    ids = [_id(ABOUT if given.holds(value) else ERROR_ID, value) for value in values(error) if _is_own(value)]
    return [*ids, *_runs("\n".join(strings(error)))]


@by_text
def mentioned_errors(text: str) -> tuple[ErrorFact, ...]:
    """Of the first passage of a text that speaks of an error."""
    folded = fold(text[:_MOST_SEARCHED])
    places = [at for sign in _SIGNS if (at := folded.find(sign)) >= 0]
    if not places:
        return ()
    begins = max(folded.rfind("\n", 0, min(places)) + 1, min(places) - _AFTER_SIGN // 4)
    passage = text if len(text) <= _AFTER_SIGN else text[begins : min(places) + _AFTER_SIGN]
    ids = [_id(kind, value) for value in values(passage) if _is_own(value) for kind in (ERROR_ID, ABOUT)]
    return (*ids, *_runs("\n".join(strings(passage))))


def asks_for_the_like(arguments: str, fact: ErrorFact) -> bool:
    """The call names an id of this form. If not, the error may be about something that all calls rely on."""
    return any(_form(each.text) == _form(fact.text) for each in values(arguments[:_MOST_READ]))


def _form(text: str) -> str:
    """Its lettered prefix, if it has one, and else its length."""
    prefix = re.match(r"[^\W\d_]+[-_]", text)
    return prefix[0].lower() if prefix else str(len(text))


def _is_own(value: Value) -> bool:
    """It belongs to one request, unlike the code of a kind of error or the number of an outage."""
    if not value.identifies or value.kind is ValueKind.PATH or len(value.keys[0]) < _SHORTEST_ID:
        return False
    is_code = (
        value.right.startswith(":") and value.text[:1].isupper() and not value.left.strip()[-1:].isalpha()
    )
    return not is_code and not _SHARED.search(fold(value.left or value.field))


def _id(kind: str, value: Value) -> ErrorFact:
    return ErrorFact(kind, f"{kind} {value.keys[0]}", value.text, value.keys[0])


def _runs(text: str) -> list[ErrorFact]:
    tokens = _TOKEN.findall(fold(text))[: _MOST_RUNS + _RUN - 1]
    runs = (" ".join(tokens[at : at + _RUN]) for at in range(len(tokens) - _RUN + 1))
    return [ErrorFact(WORDING, f"{WORDING} {run}", run) for run in runs]
