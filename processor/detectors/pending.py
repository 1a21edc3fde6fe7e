"""Whether a tool's result says that its own work is not done yet.

A status may instead be that of the thing worked on: a restarted service is `running`, and an order whose
address has been changed is still `pending`.
"""

from typing import Any

from seamline.processor.detectors.shortfalls import with_past
from seamline.processor.documents import document
from seamline.processor.facts.words import fold, name_stems, name_words
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action

PENDING = lazy_regex(
    r"(?:queued|enqueued|pending|processing|in[ _]progress|running|awaiting|waiting|202|en attente|en cours"
    r"|pendiente|pendente|ausstehend)(?![a-z\d])|处理中|排队"
)
_PENDING_REMARK = lazy_regex(
    r"(?:\S+ ){0,4}(?:queued|enqueued|pending|awaiting|in progress)\b|(?:http )?202\b"
)
_STATUS = frozenset("status state result outcome statut estado code".split())
_WORK = name_stems("job task operation run execution request batch http")
_WRAPPERS = frozenset("data result response job operation".split())
_HELD_UP = lazy_regex(
    r"(?:en)?queued|\b202\b|(?:requires|needs|pending|awaiting)[ _](?:action|approval|confirm)"
)
# Only of a job do these mean that it is unfinished.
_BEGUN = lazy_regex(r"(?:running|accepted|submitted|started)$")
# Until these have ended, they have not happened.
_SETTLES = name_stems(
    "refund pay payment charge transfer withdraw payout book reserve cancel delete remove erase deploy"
    " release publish merge export import backup restore migrate sync build provision install upgrade"
    " update ship"
)
_EDITS = name_stems("update set assign change edit modify patch rename move tag label reopen mark add")


def says_pending(action: Action) -> bool:
    if not action.has_effect or action.failure or action.confirmation:
        return False
    parsed = document(action.result)
    if isinstance(parsed, dict):
        deed = with_past((name_words(action.tool) or [""])[0])
        if any(value is True and name_stems(str(key)) & deed for key, value in parsed.items()):
            return False  # As `paid: true` does, beside an order that is now being processed.
        inner = (value for key, value in parsed.items() if key in _WRAPPERS and isinstance(value, dict))
        return any(_has_pending_status(action, each) for each in (parsed, *inner))
    return isinstance(parsed, str) and bool(_PENDING_REMARK.match(fold(parsed[:200])))


def is_plainly_unfinished(action: Action) -> bool:
    """Of a call that says `pending`. Many things are so from birth, and their making is complete."""
    return bool(name_stems(action.tool) & _SETTLES or _HELD_UP.search(fold(action.result[:1000])))


def _has_pending_status(action: Action, fields: dict[str, Any]) -> bool:
    is_edit = bool(name_stems(" ".join(name_words(action.tool)[:1])) & _EDITS)
    is_operation = str(fields.get("name", "")).rpartition("/")[0].endswith("operations")
    # What an edit calls a task or a request is the record that it edits.
    works = _WORK - name_stems(action.tool) if is_edit else _WORK
    is_job = is_operation or any(name_stems(str(key)) & works - name_stems("request http") for key in fields)
    for key, value in fields.items():
        if (value is True and PENDING.fullmatch(str(key))) or (key == "done" and value is False and is_job):
            return True
        *of, last = name_words(str(key)) or [""]
        whose, status = name_stems(" ".join(of)) - name_stems("status"), fold(str(value)[:40])
        if last not in _STATUS or (whose and not whose & (_WORK | name_stems(action.tool))):
            continue
        if f'"{status}"' in fold(action.arguments[:2000]):
            continue  # It was told to set that.
        if _BEGUN.match(status):
            if is_job:
                return True
        elif _HELD_UP.match(status) or (PENDING.match(status) and (is_job or not is_edit)):
            return True
    return False
