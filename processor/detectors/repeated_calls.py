"""`loop` in the tool calls alone: one call repeated, a change and its undoing, or one lookup reworded."""

from collections import Counter
from itertools import pairwise
from math import inf

from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.attempts import (
    arguments_of,
    choices_of,
    is_a_wait,
    outcome_of,
    targets,
    wording,
)
from seamline.processor.detectors.deeds_and_lookups import is_a_lookup
from seamline.processor.detectors.equipment import may_write
from seamline.processor.detectors.probes import gives_the_number, times_asked
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Request, once_per_request
from seamline.processor.steps import Mode

_REPEATS = 4
# Each tool of a ring of two is used this often.
_FEWEST_USES = 3
_SWINGS = 5
_REWORDINGS = 5
_SUBSTANTIAL = 5
_LONGEST_CYCLE = 3
_POLL_INTERVAL = 10 * 10**9
_STATE = r"(?:state|status|phase|statut|etat|estado|stato|zustand|状態|状态)\W{1,4}"
_UNDER_WAY = lazy_regex(
    rf"{_STATE}(?:\w{{3,20}}(?:ing|[aei]ndo)\b|\w{{1,8}}中)"
    r"|\b(?:e[nm] (?:curso|andamento|attente|cola)|in corso"
    r"|in (?:arbeit|bearbeitung)|lauft|pend[i]?ente)\b"
)
_OVER = lazy_regex(rf'\{{[^\[{{]{{0,60}}?"{_STATE}(?:completed?|done|succeeded|finished|failed|cancel+ed)"')
_RECEIPT = lazy_regex(r"'[A-Za-z]{1,8}[-_]?\d[\w-]{1,30}'|(?<=id', )\d+")

Arguments = frozenset[tuple[str, str]]


def signature_of(action: Action) -> tuple[str, Arguments, str]:
    return action.tool, arguments_of(action), outcome_of(action)


def loop_of_calls(request: Request) -> Accusation | None:
    uses = Counter(action.tool for action in request.actions if not action.hands_over)
    if max(uses.values(), default=0) < _FEWEST_USES:
        return None
    return _repeated_call(request) or _seesaw(request) or _reworded_lookup(request)


def _repeated_call(request: Request) -> Accusation | None:
    """One agent makes the same call, gets the same answer, and does nothing else that is new."""
    repeats: dict[tuple[str, str, Arguments, str], list[Action]] = {}
    seen: set[tuple[str, str, Arguments, str]] = set()
    pauses: Counter[Action] = Counter()  # By the first call of a series.
    worst: list[Action] = []
    for action in (action for action in request.actions if not action.hands_over and action.ran):
        # A message that is sent again gets a new receipt.
        tells = action.has_effect and only_tells(action.tool) and wording(action)
        outcome = _change(action)[2] if tells else outcome_of(action)
        signature = (action.turn.agent, action.tool, arguments_of(action), outcome)
        if signature not in seen or not action.result or action.failure:
            repeats = {}
        seen.add(signature)
        same = repeats.setdefault(signature, [])
        if not same or action.asked_by is None or action.asked_by is not same[-1].asked_by:
            if same:
                pauses[same[0]] += (action.asked_by or action.step).start - same[-1].step.end
            same.append(action)
        if (
            len(same) >= _REPEATS
            and len(same) > len(worst)
            and same is not worst
            and not _is_polling(same, pauses[same[0]], request)
        ):
            worst = same
    if (
        not worst
        or _is_polling(worst, pauses[worst[0]], request)
        or len(worst) <= times_asked(request, worst[0].turn)
    ):
        return None
    first = worst[0]
    if not first.has_effect and _serve_separate_tasks(worst, request):
        return None
    # Four pages are added by four calls.
    if first.has_effect and gives_the_number(request, first.turn, len(worst)):
        return None
    return _accuse(
        worst,
        f"called {first.tool} {len(worst)} times with the same arguments, and got the same result",
        (Evidence("arguments", quote(first.arguments)), Evidence("result", quote(first.result))),
        "stop an agent that repeats a call, or tell it in the result that it has had this answer.",
    )


def _serve_separate_tasks(calls: list[Action], request: Request) -> bool:
    """A worker starts afresh each time, and reads again for a new question or for each opinion asked for."""
    turns = {each.turn for each in calls}
    briefs = [
        Holdings(each.prose).stems
        for each in request.handoffs
        if each.mode is Mode.DELEGATE and each.receiver in turns
    ]
    if not len(briefs) == len(turns) == len(calls):
        return False
    shared = frozenset.intersection(*briefs)
    answers = {each.answer for each in turns}
    # Whatever the briefs, one figure given every time is the answer to one question.
    is_one_answer = len(answers) < 3 and all(Holdings([each]).values for each in answers)
    is_varied = len(shared) < 2 < len(set(briefs)) and not is_one_answer
    return is_varied or gives_the_number(request, calls[0].turn, len(calls))


def _is_polling(same: list[Action], pauses: int, request: Request) -> bool:
    first, last = same[0], same[-1]
    last_wait, last_calls = _last_times(request)
    return (
        last_wait >= first.start
        or last_calls[first.tool, arguments_of(first)].start > last.start
        or pauses >= _POLL_INTERVAL * (len(same) - 1)
        or is_pending(first)
        or not Holdings([first.arguments, first.result]).stems
    )


@once_per_request
def _last_times(request: Request) -> tuple[float, dict[tuple[str, Arguments], Action]]:
    """When an agent last used a tool that waits, and the last of each call."""
    waits = (action.start for action in request.actions if is_a_wait(action))
    return max(waits, default=-inf), {(each.tool, arguments_of(each)): each for each in request.actions}


def changes_later(request: Request, look: Action) -> bool:
    """The same lookup got another answer in the end, so there was something to wait for."""
    last = _last_times(request)[1][look.tool, arguments_of(look)]
    return is_a_lookup(look) and outcome_of(last) != outcome_of(look)


def _seesaw(request: Request) -> Accusation | None:
    """Changes to one thing come round in a ring, so that each is undone, and no lookup shows anything new."""
    if sum(len(turn.effects) for turn in request.turns) < _SWINGS:
        return None
    rings: list[list[Action]] = [[]]
    seen: set[object] = set()
    for action in (each for each in request.actions if each.ran and not each.hands_over):
        state = _change(action) if action.has_effect else signature_of(action)
        # The first round is all new.
        if action.failure or not action.result or (state not in seen and len(rings[-1]) > _LONGEST_CYCLE):
            rings.append([])
        seen.add(state)
        if action.has_effect and not action.failure:
            rings[-1].append(action)
    for writes in (each for each in rings if len(each) >= _SWINGS):
        ring = _ring(writes)
        if (
            ring
            and len(set(map(_change, ring))) * times_asked(request, ring[0].turn) + 1 < len(ring)
            and not any(map(_waits, ring))
        ):
            return _accuse(
                ring,
                f"made {len(ring)} changes with {ring[0].tool} that kept undoing each other",
                (
                    Evidence("one change", quote(ring[0].arguments)),
                    Evidence("the next", quote(ring[1].arguments)),
                ),
                "stop an agent that returns to a state it has left, and have it report the conflict.",
            )
    return None


def _waits(action: Action) -> bool:
    return is_a_wait(action) or (not may_write(action.tool) and is_pending(action))


def is_pending(action: Action) -> bool:
    said = fold(action.result[:2000])
    return bool(cues.WAITING.search(said) or _UNDER_WAY.search(said)) and not _OVER.match(said)


def _change(action: Action) -> tuple[str, Arguments, str]:
    """Without the remark that goes with it, or the number of its receipt."""
    return action.tool, choices_of(action), _RECEIPT.sub("", outcome_of(action))


def _ring(writes: list[Action]) -> list[Action]:
    changes = [_change(each) for each in writes]
    for period in range(2, _LONGEST_CYCLE + 1):
        for start in range(_LONGEST_CYCLE):
            end = start + period
            first = changes[start:end]
            while end < len(changes) and changes[end] == changes[end - period]:
                end += 1
            given = [{value for _, value in arguments} for _, arguments, _ in first]
            is_one_thing = all(one & other for one, other in pairwise(given))
            if end - start > 2 * period and len({each[:2] for each in first}) == period and is_one_thing:
                return writes[start:end]
    return []


def _reworded_lookup(request: Request) -> Accusation | None:
    """One thing is looked up in ever new words, and the same records come back."""
    same: list[Action] = []
    for action in [*(each for each in request.actions if each.ran and not each.hands_over), None]:
        if action and same and finds_the_same(same[-1], action):
            same.append(action)
            continue
        if len(same) >= _REWORDINGS and len({each.arguments for each in same}) > 2:
            return _accuse(
                same,
                f"called {same[0].tool} {len(same)} times in other words, and got the same result",
                (
                    Evidence("first", quote(same[0].arguments)),
                    Evidence("last", quote(same[-1].arguments)),
                    Evidence("result", quote(same[0].result)),
                ),
                "stop an agent whose searches bring nothing new, and have it work with what it has.",
            )
        same = [action] if action else []
    return None


def finds_the_same(last: Action | None, action: Action) -> bool:
    """A later lookup, in other words, brings the same records."""
    if last is None or action.tool != last.tool or action.result != last.result:
        return False
    if action.has_effect or action.failure or (action.asked_by and action.asked_by is last.asked_by):
        return False
    said = fold(action.result[:300])
    is_slight = len(stems(action.result)) + (0 if "[]" in said else len(values(said))) < _SUBSTANTIAL
    if is_slight or cues.WAITING.search(said) or cues.NOT_FOUND.search(said):
        return False
    # A list of items is gone through by changing a name or a number, and not a phrase.
    is_reworded = all(len(stems(value)) > 1 for _, value in arguments_of(action) - arguments_of(last))
    return is_reworded and targets(last) == targets(action) and bool(wording(last) & wording(action))


def _accuse(calls: list[Action], what: str, evidence: tuple[Evidence, ...], fix: str) -> Accusation:
    first = calls[0]
    agents = " and ".join(list(dict.fromkeys(each.turn.agent for each in calls))[:5])
    # Where several workers took part, it is the one that sent them that would not stop.
    caller = first.turn.caller
    lead = caller if len({each.turn.agent for each in calls if each.turn.caller is caller}) > 1 else None
    return Accusation(
        FindingKind.LOOP,
        Severity.WARNING,
        (lead or first.turn).agent,
        first.step,
        f"{agents} {what}.",
        evidence,
        fix,
        edge=(lead.agent, first.turn.agent) if lead else None,
        subject=first.tool,
        until=calls[-1].step.end,
        repeats=len(calls),
    )
