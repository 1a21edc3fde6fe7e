"""Why a call that failed may have done no harm: it was meant to fail, or its end was reached anyway."""

from bisect import bisect_right
from itertools import takewhile
from math import inf

from seamline.processor import limits
from seamline.processor.detectors.assignments import is_asked_to_test
from seamline.processor.detectors.attempts import same_aim, targets, wording
from seamline.processor.detectors.claims import (
    STATUS_CODE,
    changes,
    has_surely_acted,
    is_a_note,
    is_aside,
    is_kept_out,
    is_only_an_exit_code,
    subject_of,
)
from seamline.processor.detectors.probes import wants_a_refusal
from seamline.processor.detectors.shortfalls import falls_short_by, latest_ask, setbacks, with_past
from seamline.processor.documents import strings
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, likeness, name_stems, name_words, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Request, Turn, once_per_request, texts
from seamline.processor.runs.outcomes import is_as_asked
from seamline.processor.steps import Role

_EXPECTS = lazy_regex(r"\b(?:should|expect|must|doit|debe|deve|soll|erwart|attend|esper)|应|预期|はず")
_CHECKS = lazy_regex(r"\b(?:confirm|verify|check|prove|test|make sure)\b")
_MEANT_TO_FAIL = lazy_regex(
    r"\b(?:should|must|expect\w{0,3})(?: \w{1,12}){0,4} (?:refus|deni|reject|fail|an error)"
    rf"|{_CHECKS.pattern}[^.]{{0,100}}\b(?:can't|cannot|(?:is|are"
    r"|gets) (?:refus|deni|reject))"
)
_REHEARSES = lazy_regex(r"\b(?:test|tr[yi]|attempt|probe|verif)")
_MOST_READ = 2000
_MOST_DETOURS = 30
_NO_MATCH = lazy_regex(r"(?:exit|return)[a-z_ ]{0,16}\W{1,3}1\b")
_SEARCHES = lazy_regex(r"\b(?:[ep]?grep|rg)\b")
_BAD_COMMAND = lazy_regex("syntax|command not found|not installed|usage:")
_ALTERNATIVE = lazy_regex(
    r"\b(?:or|if|else|otherwise|fail\w{0,3}|backup|ou|o|oder|si|se|sinon|sonst)\b|[或否如若]"
)
# After the reason for a refusal, this is its result.
_LEFT_AS_IT_WAS = lazy_regex(r"[;,.] (?:\w{1,20} ){1,4}unchanged")
_REMOVES = frozenset("delete remove drop destroy purge unlink rm".split())


def was_made_good(request: Request, action: Action, until: float = inf) -> bool:
    """The action was not needed, was tried again, or reached its end another way."""
    setback = setbacks(request)[action]
    cause = fold(setback.cause[:1000])
    if cues.ALREADY_SO.search(_LEFT_AS_IT_WAS.sub("", cause)) and not cues.TAKEN.search(cause):
        return True
    if action.failure and (is_only_an_exit_code(cause) or _was_foreseen(request, action, cause)):
        return True
    if _NO_MATCH.search(cause) and _SEARCHES.search(action.arguments[:200]):
        return True
    if cues.NOT_FOUND.search(cause) and not _REMOVES.isdisjoint(name_words(action.tool)):
        return True
    after = bisect_right(request.actions, action.start, key=lambda each: each.start)
    for later in takewhile(lambda each: each.start <= until, request.actions[after:]):
        if later.hands_over or not later.ran:
            continue
        together = _were_planned_together(action, later)
        is_mended = later.tool == action.tool and _BAD_COMMAND.search(cause)
        is_other = later.tool != action.tool and not later.failure and not together
        if is_other and setback.partial and _takes_up_the_rest(later, action, cause):
            return True
        # A tool that only its receipt marks as acting may as well have looked the receipt up.
        is_look = is_other and not has_surely_acted(later) and cues.TRANSIENT.search(cause)
        is_of_it = is_look and (_is_for_the_same(later, action) or _repeats(later.result, action))
        if is_of_it and _shows_it_done(later, action, cause):
            return True
        if changes(action) and not changes(later) and not is_mended:
            if action.failure and not later.failure and _shows_it_done(later, action, cause):
                return True
        elif later.tool == action.tool:
            if later.arguments != action.arguments and _are_counted(request, action.turn, action.tool):
                continue
            aims = targets(action), targets(later)
            # A bad id is retried with a good one, so only a call made alongside is for another item.
            if same_aim(action, later) or (
                not together
                and not later.failure
                and not _is_next_item(action, later)
                and (setback.partial or len(aims[0]) < 2 or aims[0] & aims[1])
            ):
                return True
        elif is_other and later.has_effect >= action.has_effect:
            alike = name_stems(later.tool) & name_stems(action.tool)
            verbs_match = name_words(later.tool)[:1] == name_words(action.tool)[:1]
            same_content = likeness(wording(later), wording(action)) >= 0.5 and bool(wording(action))
            # A message that announces the action is no substitute for it.
            is_other_way = (
                same_content
                and len(wording(action)) > 2
                and only_tells(later.tool) == only_tells(action.tool)
                and (only_tells(later.tool) or not _was_asked_for(later))
            )
            is_its_like = alike and (verbs_match or same_content) and not is_a_note(later)
            # A change cannot have found out what a lookup failed to.
            only_acts = has_surely_acted(later) and Deed.RUN not in deeds_of(later.tool)
            if (action.failure and not action.has_effect and not only_acts) or is_its_like or is_other_way:
                return True
    return False


def _takes_up_the_rest(later: Action, action: Action, cause: str) -> bool:
    """It is given an item of the batch that failed."""
    items = (fold(text) for text in strings(later.arguments)[: limits.PARTS])
    return _may_stand_in(later, action) and any(len(item) > 1 and f'"{item}"' in cause for item in items)


def _may_stand_in(later: Action, action: Action) -> bool:
    """A note about the work is no substitute for it."""
    return not is_aside(later) and (only_tells(action.tool) or not only_tells(later.tool))


def _is_for_the_same(later: Action, action: Action) -> bool:
    if aims := targets(action):
        return bool(aims & targets(later))
    return bool(wording(action)) and share(wording(action), wording(later)) > 0.5


def may_be_done_otherwise(request: Request, action: Action, claim: str, until: float) -> bool:
    """Once the failure was known, another tool worked on the same thing, so `done` may be true of that."""
    after = bisect_right(request.actions, action.start, key=lambda each: each.start)
    # Where the claim names this step of a list, a tool for another step is no way round.
    task = latest_ask(action)
    steps = stems(task) - _thing(action) if _thing(action) & stems(claim) and " and " in task else frozenset()
    return any(
        later.start <= until
        and not _thing(later) & steps
        and later.tool != action.tool
        and changes(later)
        and later not in setbacks(request)
        and _is_for_the_same(later, action)
        and _may_stand_in(later, action)
        and not _were_planned_together(action, later)
        and (later.turn is not action.turn or not _was_asked_for(later))
        for later in request.actions[after : after + _MOST_DETOURS]
    )


def _thing(action: Action) -> frozenset[str]:
    return stems(" ".join(name_words(action.tool)[1:]))


def _were_planned_together(action: Action, later: Action) -> bool:
    """One model call asked for both, or for both their agents, so neither is the other's fallback."""
    is_one_call = later.asked_by is not None and later.asked_by is action.asked_by
    return is_one_call or works_beside(later.turn, action)


def _is_next_item(action: Action, later: Action) -> bool:
    """The task names what each call is for, and offers no choice between them."""
    task = latest_ask(action)
    named = Holdings([task])
    ids = [each for call in (action, later) for each in call.given.values if each.identifies]
    is_other = targets(action) - targets(later) and targets(later) - targets(action)
    return bool(is_other) and all(map(named.holds, ids)) and not _ALTERNATIVE.search(fold(task))


def works_beside(turn: Turn, action: Action) -> bool:
    """It was sent off by the same lead before the call had ended, so it knows nothing of that."""
    is_sibling = turn is not action.turn and turn.caller is action.turn.caller
    return is_sibling and turn.via is not None and turn.via.start < action.step.end


def _was_foreseen(request: Request, action: Action, cause: str) -> bool:
    """The task asks for this very outcome, or is a test which the call passes by failing."""
    task = fold(latest_ask(action))
    codes = STATUS_CODE.findall(cause[:40])
    if is_as_asked(action.result, task.partition(" ")[0], ""):
        return True
    is_attempt = changes(action) and " and " not in task and cues.NEGATION.search(task)
    if (is_attempt and is_asked_to_test(task)) or (is_kept_out(task, cause, action) and _CHECKS.search(task)):
        return True
    told = fold("\n".join(action.turn.instructions)[:_MOST_READ])
    if _REHEARSES.search(told) and _MEANT_TO_FAIL.search(told):
        return True
    if not cues.TRANSIENT.search(cause) and wants_a_refusal(request, action.turn):
        return True
    return bool(_MEANT_TO_FAIL.search(task)) or (
        bool(_EXPECTS.search(task)) and any(c in task for c in codes)
    )


def _shows_it_done(look: Action, action: Action, cause: str) -> bool:
    """A call that seemed to fail may have gone through, and a look afterwards can show that."""
    is_listed = any(aim in fold(look.result[:_MOST_READ]) for aim in targets(action))
    is_listed = is_listed or _repeats(look.result, action)
    if not (is_listed or wording(look) & wording(action)) or falls_short_by(action, look.result):
        return False
    if cues.TRANSIENT.search(cause):
        verb = with_past("".join(name_words(action.tool)[:1]))
        is_its_state = any(stems(each) & verb for each in strings(look.result) if each.isalpha())
        return is_its_state or (len(look.result) > 2 and not cues.DENIAL.search(fold(look.result[:500])))
    seen = Holdings([look.result])
    written = [value for value in action.given.values if not look.given.holds(value)]
    is_so = (
        all(map(seen.holds, written)) if written else subject_of(action) - name_stems(look.tool) & seen.stems
    )
    return bool(is_so) and not cues.REFUSAL.search(fold(look.result[:500]))


@once_per_request
def _are_counted(_: Request, turn: Turn, tool: str) -> bool:
    """`All three` is said of three calls, so the one that failed was an item, and no first try at another."""
    calls = [each for each in turn.actions if each.tool == tool]
    counts = (each.amounts[:1] for each in values(turn.answer) if cues.EVERY.search(fold(each.left[-12:])))
    items = len({each.arguments for each in calls})
    return sum(not each.failure for each in calls) > 1 and (items,) in counts


def _repeats(result: str, action: Action) -> bool:
    """A record has all that the call was given."""
    given = strings(action.arguments)[: limits.PARTS]
    return bool(given) and all(fold(each) in fold(result[:_MOST_READ]) for each in given)


def _was_asked_for(action: Action) -> bool:
    """It is a step of the task in its own right, and so no substitute for another."""
    return name_stems(action.tool) <= Holdings(texts(action.turn.exchanges[0].inputs, Role.USER)).stems
