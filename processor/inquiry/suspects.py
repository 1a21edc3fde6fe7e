"""The steps of a failed run, ranked by the evidence against them.

A step's score is the sum of the weights of its signs. A fault tends to bring on more of its kind, so a sign
counts for less each time that it comes again, and a step for less the more suspects come before it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence

from seamline.processor.inquiry import conduct_signs, value_signs
from seamline.processor.inquiry.moves import Move, moves
from seamline.processor.inquiry.signs import WEIGHTS, Kind, Sign
from seamline.processor.lineage import Lineage
from seamline.processor.report import Suspect
from seamline.processor.runs.model import Run
from seamline.processor.weighing import passed_limit

MOST_SUSPECTS = 10
_MOST_REASONS = 2
_AGAIN = 0.5
_LATER = 0.8
_BRIEFING = 0.3
_ASSERTIONS = (Kind.UNSUPPORTED, Kind.ANSWER_WRITTEN, Kind.CHECK_CLAIMED)


def ranked(run: Run, lineage: Lineage, *, quotes: bool = False) -> list[Suspect]:
    """For a run that is known to have failed: most likely cause first, and never empty.

    With `quotes`, suspects have evidence. That is content, so a run with a leak must not be given it.
    """
    made = moves(run)
    against: dict[Move, dict[Kind, Sign]] = {move: {} for move in made}
    signs = list(_signs(made, None if passed_limit(run) else lineage))
    for sign in (*signs, *_positions(made, signs)):
        against[sign.move].setdefault(sign.kind, sign)
    scores = _scores({move: list(kinds) for move, kinds in against.items() if kinds})
    best = sorted(scores, key=lambda move: -scores[move])[:MOST_SUSPECTS]
    return [_suspect(move, list(against[move].values()), quotes=quotes) for move in best]


def _signs(made: Sequence[Move], lineage: Lineage | None) -> Iterator[Sign]:
    """`lineage` is None for a run with too much text to read facts from."""
    yield from conduct_signs.failed_attempts(made)
    yield from conduct_signs.broken_steps(made)
    yield from conduct_signs.stand_ins(made)
    yield from conduct_signs.claimed_checks(made)
    yield from conduct_signs.repeated_briefs(made)
    yield from conduct_signs.lost_requests(made)
    if lineage:
        yield from conduct_signs.dropped_conditions(made)
        yield from value_signs.unsupported_values(made, lineage)
        yield from value_signs.answer_sources(made, lineage)


def _positions(made: Sequence[Move], signs: Sequence[Sign]) -> Iterator[Sign]:
    """With nothing else to go on, a run goes wrong where its work starts."""
    stated = {sign.move for sign in signs if sign.kind in _ASSERTIONS}
    # What an agent says twice, word for word, is a stock reply.
    times = Counter(move.written for move in made)
    work = [move for move in made if not move.is_briefing and (move.outcomes or times[move.written] == 1)]
    first = next((move for move in work if move.outcomes or move.relays or move in stated), None)
    if first or work:
        yield Sign(Kind.FIRST_WORK, first or work[0], "It did the first piece of work.")
    yield Sign(Kind.LAST_ANSWER, made[-1], "It gave the last answer.")


def _scores(against: dict[Move, list[Kind]]) -> dict[Move, float]:
    times: Counter[Kind] = Counter()
    scores: dict[Move, float] = {}
    for move, kinds in against.items():
        weight = sum(WEIGHTS[kind] * _AGAIN ** times[kind] for kind in kinds)
        scores[move] = weight * _LATER ** len(scores) * (_BRIEFING if move.is_briefing else 1)
        if not move.is_briefing:
            times.update(kinds)
    return scores


def _suspect(move: Move, signs: list[Sign], *, quotes: bool) -> Suspect:
    told = sorted(signs, key=lambda sign: -WEIGHTS[sign.kind])[:_MOST_REASONS]
    rows = {row.value: row for sign in reversed(told) for row in sign.evidence if quotes}
    return Suspect(
        move.agent, move.step.span_id, " ".join(sign.reason for sign in told), tuple(rows.values())
    )
