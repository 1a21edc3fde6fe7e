"""`handoff_unreceived` where work was left for an agent to collect, and it is still lying there.

A receipt alone shows nothing, since the receiver may come later. It takes a queue that says that nobody
reads it, a later look that finds the job untouched, or a user who has to chase it.
"""

import re
from bisect import bisect_right
from datetime import UTC, date, datetime

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.addressing import POSTS, Address, brief_of, has_only_things, is_the_same_job
from seamline.processor.detectors.attempts import targets
from seamline.processor.detectors.covering import SECOND, duration
from seamline.processor.detectors.handing_cues import LATER
from seamline.processor.detectors.sight import Sight
from seamline.processor.detectors.unreached import UNREAD, accuse_of_silence
from seamline.processor.documents import document, leaves
from seamline.processor.facts.words import fold, name_words, prose, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.model import Action
from seamline.processor.steps import StepKind

_SETTLED = lazy_regex(
    r"\b(?:state|status|statut|etat|estado|stato) (?:completed?|done|succeeded|finished|running|working"
    r"|in.progress|processing|started|claimed|termine|en.cours|en.curso|completad|conclui|erledigt)"
    r"|(?:picked.up|claimed|taken).by (?!none|null)\w|cancel+ed(?! false)|withdrawn"
)
_OF_THE_POST = lazy_regex(
    r"\W{0,4}(?:message|task|job|published|(?:en)?queued|sent|posted|submitted|accepted|dispatched|delivered"
    r"|handed|ok|no|0|202|warning)\b"
)
_WAITING = lazy_regex(
    r"\b(?:(?:en)?queued|submitted|unassigned|not.started|waiting|pending|unread|unacked|en.attente|en.cola"
    r"|pendiente|pendente|na.fila|in.coda|in.attesa|wartend|wartet|ausstehend)\b|排队|待处理|等待|待機|未着手"
)
_UNTOUCHED = lazy_regex(
    r"(?:picked|claimed|taken|started|acked|acknowledged|read|opened|consumed|dequeued|assignee|attempts"
    r"|deliveries)(?:.?(?:up|by|at|count)){0,2} (?:none|null|false|0)\b"
)
_HAS_A_TIME = lazy_regex(
    r"scheduled|not.before|runs?.?at|starts|next.(?:run|batch|poll)|\bdue\b|\b(?:eta|estimat)[^\n]{0,30}"
    r"(?:day|week|hour|\d:\d\d)"
)
_HAS_A_PLACE = lazy_regex(r"(?:position|ahead|backlog|\beta|estimat)\D{0,20}(\d{0,9})")
_JOB = lazy_regex(r"job|task|queue|message_?id|tarea|tarefa|tache|auftrag")
_DROPPED = lazy_regex(
    r"(?:^\W{0,3}|\n|(?:state|status|message|task|job|request) (?:was )?)(?:de-?dup\w{0,8}|duplicate|dropped"
    r"|discarded|ignored|suppressed|debounced|coalesced|shed)\b(?! (?:false|0|none))"
)
_DAY = lazy_regex(r"\b20\d\d-(?:0[1-9]|1[0-2])-[0-3]\d")
_HANDLE = lazy_regex(r"(?=[\w.:/-]{0,60}[\d.])\w[\w.:/-]{2,60}\w")
ANSWER_FIELDS = frozenset("answer result output response reply content artifacts respuesta resposta".split())
_LONGEST = 400
_FEWEST_WORDS_OF_AN_ANSWER = 6
# Shorter waits are usual in a busy queue.
_LONG_WAIT = 30 * 60 * SECOND
_FIX = "check that the receiver is registered and running, and fail the task if nobody takes it."


def left_in_a_queue(sight: Sight, action: Action, to: Address) -> Accusation | None:
    if not _is_a_post(action):
        return None
    at = bisect_right(sight.actions, action.start, key=lambda each: each.start)
    later = [each for each in sight.actions[at : at + limits.LOOK_AHEAD] if each.ran]
    looks = _looks(action, to, later)
    last = looks[-1] if looks else action
    if len(last.result) > _LONGEST or _SETTLED.search(_said(last)):
        return None
    row = _shown_by_the_queue(action, looks) or _shown_by_the_user(sight, action, later)
    if not row or _is_for_later(sight, action, last) or _is_sent_again(action, last, later):
        return None
    severity = Severity.WARNING if to.is_sure and sight.would_be_seen(to.name) else Severity.INFO
    return accuse_of_silence(action, to, severity, [row], _FIX, sight.due(last.step))


def swallowed(sight: Sight, action: Action, to: Address) -> Accusation | None:
    """The same tool started its agent for other jobs. For this one it did not, and gave no answer."""
    if len(action.result) > _LONGEST or not _DROPPED.search(_said(action)) or sight.is_partial:
        return None
    if action.step.kind is not StepKind.TOOL or sight.run.tree.children.get(action.step):
        return None
    others = [each for each in sight.actions[-limits.PARTS :] if each.tool == action.tool]
    taken = [each for each in others if each.step in sight.used]
    if not taken or any(is_the_same_job(action, each) for each in taken):
        return None
    row = Evidence("came back", quote(action.result), "other calls of this tool started the agent")
    return accuse_of_silence(action, to, Severity.WARNING, [row], _FIX, sight.due(action.step))


def _said(action: Action) -> str:
    return fold(prose(action.result[:_LONGEST]))


def _looks(action: Action, to: Address, later: list[Action]) -> list[Action]:
    """The calls that ask after the job by its handle, or after its queue."""
    found = _HANDLE.findall(prose(action.result[:_LONGEST]))
    handles = [to.name, *(each for each in found if each not in action.arguments)][:4]
    return [
        each
        for each in later
        if each.tool != action.tool
        and not each.hands_over
        and any(handle in each.arguments for handle in handles[bool(brief_of(each)) :])
    ]


def _is_a_post(action: Action) -> bool:
    """What came back is a receipt. Any other answer is the receiver's, and may speak of anything."""
    is_posted = bool(POSTS.intersection(name_words(action.tool)))
    parsed, said = document(action.result), _said(action)
    if not isinstance(parsed, dict):
        return bool(_OF_THE_POST.match(said) and (is_posted or _WAITING.match(said)))
    if any(value and key in ANSWER_FIELDS for key, value in parsed.items()):
        return False
    is_terse = all(len(str(leaf).split()) < _FEWEST_WORDS_OF_AN_ANSWER for _, leaf, _ in leaves(parsed))
    is_a_job = _JOB.search(f"{action.tool} {' '.join(map(str, parsed))}".lower())
    return is_posted or (is_terse and bool(is_a_job or _WAITING.search(said) or UNREAD.search(said)))


def _shown_by_the_queue(action: Action, looks: list[Action]) -> Evidence | None:
    last = looks[-1] if looks else action
    said, waited = _said(last), last.step.end - action.start
    is_untouched = _WAITING.search(said) or _UNTOUCHED.search(said)
    place, before = _HAS_A_PLACE.search(said), _HAS_A_PLACE.search(_said(action))
    is_moving = place and not (waited > _LONG_WAIT and before and before[0] == place[0])
    is_stuck = is_untouched and not is_moving and (waited > _LONG_WAIT or len(looks) > 2)
    if UNREAD.search(said) or is_stuck:
        when = f"tool {last.tool}, {duration(waited / SECOND)} later" if looks else "nobody reads it"
        return Evidence("queue said", quote(last.result), when)
    if is_untouched and UNREAD.search(_said(action)):
        return Evidence("queue said", quote(action.result), "nobody reads it")
    return None


def _shown_by_the_user(sight: Sight, action: Action, later: list[Action]) -> Evidence | None:
    chase = sight.chase(action.step, action.arguments)
    if not chase or has_only_things(action):
        return None
    if _HAS_A_PLACE.search(_said(action)) and chase.at - action.start < _LONG_WAIT:
        return None
    # Any call since then may have fetched the answer.
    since = (each for each in later if each.start > chase.at and not each.has_effect)
    return chase.evidence if all(map(_finds_nothing, since)) else None


def _finds_nothing(look: Action) -> bool:
    said = _said(look)
    if _SETTLED.search(said) or _HAS_A_PLACE.search(said):
        return False
    is_blank = re.search(r"null|\[\]|^\W*$", look.result[:_LONGEST])
    return bool(is_blank or _WAITING.search(said) or _UNTOUCHED.search(said) or UNREAD.search(said))


def has_its_own_time(action: Action) -> bool:
    return bool(_HAS_A_TIME.search(_said(action)) or LATER.search(_said(action)))


def _is_for_later(sight: Sight, action: Action, last: Action) -> bool:
    """It has a time of its own, and the run does not show that day to be past."""
    said = f"{_said(action)}\n{_said(last)}"
    if not (has_its_own_time(action) or has_its_own_time(last)):
        return False
    today: date = datetime.fromtimestamp(sight.turns[-1].start // SECOND, UTC).date()
    days = _DAY.findall(said)
    return not (days and max(days) < today.isoformat() and sight.chase(action.step, action.arguments))


def _is_sent_again(action: Action, last: Action, later: list[Action]) -> bool:
    given, brief = targets(action), stems(brief_of(action))
    return any(
        (each.has_effect or each.hands_over)
        and not each.failure
        and each.start > last.start
        and not UNREAD.search(_said(each))
        and (targets(each) & given or share(brief, stems(each.arguments)) >= 0.5)
        for each in later
    )
