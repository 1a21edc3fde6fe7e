"""Signs in what agents did and said of it: attempts that failed, checks never made, work asked for twice."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from seamline.processor.facts.statements import Statement, conditions
from seamline.processor.facts.words import fold, language, likeness, share, stems
from seamline.processor.inquiry.moves import Move
from seamline.processor.inquiry.signs import Kind, Sign
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.steps import Ending, Mode

_DATA = r"(?:data\w*|values?|numbers?|figures?|prices?|results?|paths?|files?|ids?|urls?|outputs?|responses?)"
_STAND_IN = lazy_regex(
    rf"\b(?:(?:hypothetical|simulated|made[ -]up|fictitious|dummy|mock|synthetic|placeholder|assumed)"
    rf" (?:\w+ ){{0,2}}{_DATA}|hypothetically|(?:let's|let us|i will|i'll|we will|we'll) (?:just )?"
    r"(?:assume|simulate|pretend|guess|make up)|for (?:the sake of )?(?:demonstration|illustration)"
    r"|replace (?:\S+ ){0,4}with (?:the |your |an? )?(?:actual|real))\b"
)
_CHECK = lazy_regex(
    r"\b(?:(?:i|we)(?: have|'ve)? (?:\w+ly )?|(?:after|having|upon) (?:\w+ly )?)"
    r"(?:check|search|watch|listen|visit|inspect|brows|transcrib|access|look|cross-referenc|download|test)"
    r"(?:ed|ing)\b"
)
_REFUSED = lazy_regex(r"\b(?:not|never|no|without|avoid|\w+n't)\b[^.\n]{0,30}\Z")
_SAME_BRIEF = 0.5
_KEEPS_SUBJECT = 0.25
_KEEPS_CONDITION = 0.5
_MOST_CONDITIONS = 20
_FULL_BRIEF = 30
_FEWEST_STEMS = 4


def failed_attempts(made: Sequence[Move]) -> Iterator[Sign]:
    worked_later: set[str] = set()
    for move in reversed(made):
        if bad := next((each for each in move.outcomes if not each.is_usable), None):
            what = f"Its {bad.attempt} {'failed' if bad.failed else 'gave nothing back'}"
            if bad.tool in worked_later:
                yield Sign(Kind.FAILED, move, f"{what}.")
            else:
                yield Sign(Kind.NEVER_WORKED, move, f"{what}, and no later try worked.")
        worked_later.update(each.tool for each in move.outcomes if each.is_usable)


def broken_steps(made: Sequence[Move]) -> Iterator[Sign]:
    for move in made:
        if move.step.ending is Ending.TOKEN_LIMIT:
            yield Sign(Kind.BROKE_OFF, move, "Its reply stopped at the token limit.")
        elif move.step.ending is Ending.FAILED:
            yield Sign(Kind.BROKE_OFF, move, "Its step ended in an error.")


def stand_ins(made: Sequence[Move]) -> Iterator[Sign]:
    for move in made:
        if not move.relays and _says(_STAND_IN, move.written) and not _says(_STAND_IN, move.asked):
            yield Sign(Kind.STAND_IN, move, "It says that it uses assumed or made-up data.")


def claimed_checks(made: Sequence[Move]) -> Iterator[Sign]:
    has_seen = False
    for move in made:
        has_seen = has_seen or move.relays or bool(move.turn.retrievals)
        has_seen = has_seen or any(each.is_usable for each in move.outcomes)
        if not has_seen and _says(_CHECK, move.words):
            reason = "It says that it looked something up, but the trace shows no result before it."
            yield Sign(Kind.CHECK_CLAIMED, move, reason)


def repeated_briefs(made: Sequence[Move]) -> Iterator[Sign]:
    latest: dict[str, Move] = {}
    for move in made:
        before = latest.get(move.agent)
        latest[move.agent] = move
        is_new_turn = before and before.turn is not move.turn and before.request is move.request
        if before and is_new_turn and before.brief != before.asked:
            one, other = stems(before.brief), stems(move.brief)
            if len(one) >= _FEWEST_STEMS and likeness(one, other) >= _SAME_BRIEF:
                yield Sign(
                    Kind.ASKED_AGAIN, before, "After this reply it was asked for the same thing again."
                )


def lost_requests(made: Sequence[Move]) -> Iterator[Sign]:
    openings = {move.request: move for move in reversed(made)}
    # An answer need not repeat the question, but what others are to work from must.
    for move, following in pairwise(made):
        if openings[move.request] is move and following.request is move.request:
            wanted, written = stems(move.asked), stems(move.written)
            is_telling = len(wanted) >= _FEWEST_STEMS and len(written) >= _FULL_BRIEF
            is_comparable = is_telling and language(move.asked) in ("", language(move.written))
            if is_comparable and share(wanted, written) < _KEEPS_SUBJECT:
                yield Sign(
                    Kind.REQUEST_LOST, move, "It set the work off on something other than the request."
                )


def dropped_conditions(made: Sequence[Move]) -> Iterator[Sign]:
    """Against the last agent that was given a condition, if nobody after it had it or spoke of it."""
    for request, group in groupby(made, key=lambda move: move.request):
        own = list(group)
        for condition in [each for each in conditions(own[0].asked) if each.insists][:_MOST_CONDITIONS]:
            move = next((each for each in reversed(own) if _has(each, condition)), None)
            handoffs = request.sent_at.get(move.step, []) if move else []
            # Only a model call shows all that the receiver was given.
            onward = [
                each
                for each in handoffs
                if each.mode is not Mode.RETURN and each.receiver.calls and not each.gap
            ]
            if move and onward:
                reason = f"It left a condition of the user's out of what it gave {onward[0].receiver.agent}."
                yield Sign(Kind.CONDITION_DROPPED, move, reason)


def _has(move: Move, condition: Statement) -> bool:
    held = (move.turn.opening.stems, stems(move.written))
    return any(share(condition.subject, each) >= _KEEPS_CONDITION for each in held)


def _says(cue: re.Pattern[str], text: str) -> bool:
    folded = fold(text)
    return any(
        not _REFUSED.search(folded[max(0, found.start() - 40) : found.start()])
        for found in cue.finditer(folded)
    )
