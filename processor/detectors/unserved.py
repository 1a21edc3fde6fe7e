"""One way to `goal_drift`: something is changed at a brief's word, and the request is never met.

It names no second purpose. The request must be of a kind whose fulfilment always shows: a cause is told,
a piece is written, a thing is stopped. Any other request can be met in words that we would not know.
"""

from collections.abc import Iterator

from seamline.processor.detectors import aims
from seamline.processor.detectors.goals import ANY_TASK, Drift, Goal
from seamline.processor.detectors.purposes import Purpose, purposes_named, purposes_ordered
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_in, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import fold, language, name_stems, name_words, stems, word_count
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Handoff

_LONGEST = 4000
_A_PIECE = 200
_WRITES = lazy_regex(r"\b(?:draft|writ|compos|redig|ecri|redact|escri|escrev|schreib|verfass|scriv)\w*")
_STOPS = lazy_regex(
    r"\b(?:stop\w*|off|disabl\w+|deactivat\w+|inactive|laps\w+|expir\w+|leav\w+|last|final|skip\w*|hold|until"
    r"|resum\w+|break|baja|false|void\w*|withdr\w+|releas\w+|block\w*|lock\w*|refund\w*)\b"
)
# These pass the matter on, or only look into it.
_ON_THE_WAY = name_stems(
    "ticket case escalate request callback appointment visit inspection survey job callout task issue"
    " report test diagnostic analysis query sql script code simulate measure verify auth login session"
    " shell bash exec command"
)


def unserved(goal: Goal, handoff: Handoff, brief: str) -> Iterator[Drift]:
    is_stop = bool(purposes_ordered(goal.text) & {Purpose.END, Purpose.PAUSE})
    is_piece = bool(_WRITES.match(fold(goal.text).removeprefix("please "))) and aims.is_one_order(goal.text)
    if goal.earlier or not (is_stop or is_piece or goal.only_asks):
        return
    ordered = stems(" ".join(aims.orders_in(brief)) or brief) - goal.topic - ANY_TASK
    done = [each for each in goal.done_after(handoff) if _is_lasting(each) and ordered & _words_of(each)]
    if not done or goal.answer.rstrip().endswith(("?", "？")) or not goal.is_all_there_is(handoff):
        return
    rules, found = goal.grounds(handoff)
    if any(ordered & _words_of(done[0]) & stems(each) for each in rules):
        return
    if is_stop:
        is_unmet = not found and deeds_in(goal.text) <= {Deed.REMOVE} and not _shows_a_stop(goal, brief)
    elif is_piece:
        is_unmet = not _shows_a_piece(goal, done) and _is_heard_of_no_more(goal, brief)
    else:
        is_unmet = not found and _is_heard_of_no_more(goal, brief) and bool(aims.orders_in(brief))
    if is_unmet:
        yield Drift("is another job, and what the user asked for is never done", "deed", action=done[0])


def _words_of(action: Action) -> frozenset[str]:
    return name_stems(action.tool) | action.given.stems


def _is_lasting(action: Action) -> bool:
    is_a_lookup = name_words(action.tool)[:1] in (["run"], ["open"], ["execute"])
    return not (is_a_lookup or only_tells(action.tool) or name_stems(action.tool) & _ON_THE_WAY)


def _shows_a_stop(goal: Goal, brief: str) -> bool:
    work = (
        f"{' '.join(name_words(a.tool))} {a.arguments[:_LONGEST]}"
        for a in goal.request.actions
        if a.has_effect
    )
    said = fold(" ".join([brief, goal.answer[:_LONGEST], *work]))
    is_named = purposes_named(said) & {Purpose.END, Purpose.PAUSE, Purpose.ERASE}
    return bool(is_named or _STOPS.search(said) or cues.DENIAL.search(said) or Deed.REMOVE in deeds_in(said))


def _shows_a_piece(goal: Goal, done: list[Action]) -> bool:
    written = [*(turn.answer for turn in goal.request.turns), *(each.arguments for each in done)]
    return (
        any(len(each) > _A_PIECE for each in written)
        or any(_WRITES.search(fold(text)) for hop in goal.hops for text in hop.prose)
        or any(deeds_of(each.tool) & {Deed.SEND, Deed.MAKE} for each in done)
    )


def _is_heard_of_no_more(goal: Goal, brief: str) -> bool:
    """A name or an id only says whose matter it is, and may well be all that is left."""
    about = stems(goal.text) - Holdings(each.text for each in goal.named).stems - ANY_TASK
    ordered = " ".join(aims.orders_in(brief)) or brief
    is_one_language = len({language(goal.text), language(goal.answer), language(brief)} - {""}) == 1
    heard = goal.outcome.stems | stems(ordered)
    return is_one_language and word_count(about) >= 3 and about.isdisjoint(heard)
