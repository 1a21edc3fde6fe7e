"""`loop`: a cycle of agents, or one agent, repeats without progress.

Progress is a tool call that has not been made before, a value that has not been seen before, or a good
deal of new text. With content capture off it is any tool call at all, and the finding is only a warning.

Bad: two desks each say that the case is the other's, three times over.
Good: polling, paging, one worker called for each of six items, a draft that improves with each review.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.attempts import is_fresh_each_time, targets
from seamline.processor.detectors.coded import fresh_hops
from seamline.processor.detectors.repeated_calls import (
    Arguments,
    repeated_call,
    reworded_lookup,
    seesaw,
    signature_of,
)
from seamline.processor.facts import cues
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.words import fold, name_stems, share, squash, stems, word_count
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, Run, Turn, texts
from seamline.processor.steps import Mode, Role

_ROUNDS = 3
_ROUNDS_UNSEEN = 4
_ROUNDS_UNSEEN_AND_RESOLVED = 8
_NEW_WORDS = 14
_NOTE_WORDS = 15
_NOTE_TOKENS = 40
_ALIKE = 0.6
_SHORTEST_REMARK = 3
_SAME_TASK = 0.85


@dataclass(frozen=True)
class _Hop:
    handoff: Handoff
    text: str
    progress: bool


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        found = (
            _cycle(case.run, request) or repeated_call(request) or seesaw(request) or reworded_lookup(request)
        )
        if found:
            yield found


def _cycle(run: Run, request: Request) -> Accusation | None:
    if max(Counter(handoff.edge for handoff in request.handoffs).values(), default=0) < _ROUNDS:
        return None
    stall: list[_Hop] = []
    for hop in [*_hops(request), None]:
        if hop is None or hop.progress:
            if found := _judge(run, request, stall, is_last=hop is None):
                return found
            stall = []
        stall += [hop] if hop else []
    return None


def _hops(request: Request) -> Iterator[_Hop]:
    """Each handoff, and whether anything new happened since the one before."""
    work = iter([action for action in request.actions if not action.hands_over and action.ran])
    upcoming = next(work, None)
    calls: set[tuple[str, Arguments, str]] = set()
    facts: set[str] = set()
    words: set[str] = set()
    senders: set[object] = set()
    handed: set[Turn] = set()
    traces: set[str] = set()
    for handoff in request.handoffs:
        progress = False
        while upcoming and upcoming.start <= max(handoff.sent_by.end, handoff.sender.start):
            # A failed or unreadable call is a sign of work too. Repeats of those are a spiral, not a loop.
            progress |= not upcoming.result or signature_of(upcoming) not in calls
            calls.add(signature_of(upcoming))
            upcoming = next(work, None)
        text = "\n".join(handoff.prose)
        found = {
            v.keys[0]
            for v in handoff.sent.values
            if v.kind is not ValueKind.FIELD
            and v.kind is not ValueKind.NAME
            and not v.spelled
            and not is_fresh_each_time(v)
        }
        counters = {v.keys[0] for v in handoff.sent.values if v.amounts and not v.unit and v.amounts[0] < 10}
        is_deflection = bool(cues.DEFLECTION.search(fold(text)))
        is_old_news = len(stems(text)) >= _SHORTEST_REMARK and stems(text) <= words
        progress |= bool(found - facts - (counters if is_deflection or is_old_news else set()))
        progress |= word_count(stems(text) - words) >= _NEW_WORDS * (2 if is_deflection else 1)
        # Calls made together are a fan-out.
        progress |= handoff.sent_by in senders or handoff in fresh_hops(request)
        progress |= _user_spoke(handoff.sender, handed, traces)
        handed.add(handoff.receiver)
        traces.add(handoff.sender.step.trace_id)
        facts |= found
        words |= stems(text)
        senders.add(handoff.sent_by)
        yield _Hop(handoff, text, progress)


def _user_spoke(turn: Turn, handed: set[Turn], traces: set[str]) -> bool:
    """No agent started this turn. A user who repeats an earlier word is not seen to open a new request."""
    if turn in handed or turn.step.trace_id in traces:
        return False
    return any(each.role is Role.USER for each in turn.exchanges[0].inputs[-1:])


def _judge(run: Run, request: Request, stall: list[_Hop], *, is_last: bool) -> Accusation | None:
    counts = Counter(hop.handoff.edge for hop in stall)
    if not counts or max(counts.values()) < _ROUNDS:
        return None
    rounds = max(counts.values())
    first = next(at for at, hop in enumerate(stall) if counts[hop.handoff.edge] >= 2)
    stall = stall[first:]
    is_unseen = any(hop.handoff.gap and not hop.text for hop in stall)
    unresolved = is_last and _is_unresolved(run, request)
    if is_unseen:
        passed = [hop.handoff for hop in stall]
        is_terse = all(
            h.mode is Mode.TRANSFER and 0 < h.sent_by.output_tokens <= _NOTE_TOKENS for h in passed
        )
        if rounds < (_ROUNDS_UNSEEN if unresolved or is_terse else _ROUNDS_UNSEEN_AND_RESOLVED):
            return None
    elif not any(
        shows(stall) for shows in (_is_bouncing, _is_repeating, _is_asking_again, _is_exhausted, _is_undoing)
    ):
        return None
    start = stall[0].handoff
    agents = list(dict.fromkeys(hop.handoff.sender.agent for hop in stall))
    evidence = [Evidence("cycle", " → ".join([*agents, agents[0]]), f"{len(stall)} handoffs")]
    evidence += [
        Evidence(f"{hop.handoff.sender.agent} said", quote(hop.text, 120)) for hop in stall[-2:] if hop.text
    ]
    basis = "no tool was used in between" if is_unseen else "nothing new was said or done"
    return Accusation(
        FindingKind.LOOP,
        Severity.ERROR if not is_unseen and (rounds > _ROUNDS or unresolved) else Severity.WARNING,
        start.sender.agent,
        start.sent_by,
        f"The work went round {rounds} times between {' and '.join(agents[:5])}, and {basis}.",
        tuple(evidence),
        "give one agent the authority to decide, and cap the handoffs for a request.",
        # In a longer cycle, no one edge is more at fault than the rest.
        edge=start.edge if len(agents) <= 2 else None,
        until=stall[-1].handoff.opened_by.end,
        repeats=rounds,
    )


def _is_unresolved(run: Run, request: Request) -> bool:
    """Still running, stopped by a limit, or ended on a call that nothing took up."""
    last = max((step for turn in request.turns for step in turn.exchanges), key=lambda step: step.end)
    failed = run.last_failure is not None and run.last_failure >= last.end
    dangling = last.wants_tool or any(action.asked_by is last for action in request.actions)
    handed_on = request.turns[-1].actions[-1:] and request.turns[-1].actions[-1].hands_over
    # At their step limit, some frameworks take the tools away to force an answer.
    own = next(turn.calls for turn in request.turns if last in turn.exchanges)
    forced = len(own) > 1 and own[-2].may_use_tools and not last.may_use_tools
    return failed or dangling or forced or bool(handed_on) or last.trace_id in run.open_traces


def _is_note(hop: _Hop) -> bool:
    """A transfer call with at most a line of explanation in its arguments."""
    handoff = hop.handoff
    is_bare = handoff.action is not None and not texts(handoff.sent_by.outputs, Role.ASSISTANT)
    return is_bare and handoff.mode is Mode.TRANSFER and len(hop.text.split()) <= _NOTE_WORDS


def _points_to_receiver(hop: _Hop) -> bool:
    """In any language: a transfer call, and a line that names who is to deal with it."""
    name = name_stems(hop.handoff.receiver.agent)
    is_short = len(hop.text.split()) <= _NOTE_WORDS and hop.handoff.action is not None
    return is_short and hop.handoff.mode is Mode.TRANSFER and bool(name) and name <= stems(hop.text)


def _is_bouncing(stall: list[_Hop]) -> bool:
    """Every hop passes the work on untouched, and most say why it is not theirs."""
    earlier: dict[str, list[frozenset[str]]] = {}
    deflections = repeats = others = 0
    for hop in stall:
        own = earlier.setdefault(hop.handoff.sender.agent, [])
        deflects = (
            _is_note(hop)
            or _points_to_receiver(hop)
            or bool(cues.DEFLECTION.search(fold(hop.text)))
            or hop.text.rstrip().endswith("?")
        )
        repeated = share(stems(hop.text), frozenset().union(*own[-4:])) >= (
            _ALIKE if deflects else _SAME_TASK
        )
        others += bool(own) and not deflects and not repeated
        deflections += deflects
        repeats += repeated
        own.append(stems(hop.text))
    if others * 5 > len(stall):
        return False
    is_routed = all(map(_is_note, stall))
    asked = sum(hop.text.rstrip().endswith("?") for hop in stall)
    return (is_routed or deflections * 2 >= len(stall) - 1) and (is_routed or repeats > 0 or not asked)


def _is_asking_again(stall: list[_Hop]) -> bool:
    """The same task goes out each time, and much the same answer comes back."""
    asked = [stems(hop.text) for hop in stall if hop.handoff.edge == stall[0].handoff.edge]
    answered = [stems(hop.text) for hop in stall if hop.handoff.edge != stall[0].handoff.edge]
    same_task = all(share(asked[0], each) >= _SAME_TASK for each in asked[1:])
    if not same_task or len(answered) < _ROUNDS:
        return False
    heard = set(answered[0])
    for each in answered[1:]:
        if share(each, heard) < 0.5:
            return False
        heard |= each
    return True


def _is_exhausted(stall: list[_Hop]) -> bool:
    """After the first round everyone only says again, in any language, what they have said."""
    spoke: set[str] = set()
    said: set[str] = set()
    shares = []
    for hop in stall:
        agent, words = hop.handoff.sender.agent, stems(hop.text)
        if agent in spoke:
            shares.append(share(words, said) if len(words) > 1 else 0.0)
        spoke.add(agent)
        said |= words
    return (
        len(shares) >= 2 * len(spoke)
        and sorted(shares)[len(shares) // 6] >= 0.5
        and sum(shares) / len(shares) >= 0.7
    )


def _is_repeating(stall: list[_Hop]) -> bool:
    """The agent with the most to say keeps coming back to versions that it has already given."""
    by_agent: dict[str, list[str]] = {}
    for hop in stall:
        by_agent.setdefault(hop.handoff.sender.agent, []).append(squash(hop.text))
    returns = {agent: len(said) - len(set(said)) for agent, said in by_agent.items()}
    longest = max(by_agent, key=lambda agent: max(map(len, by_agent[agent])))
    swings = any(
        count >= 2 and len(set(by_agent[agent])) > 1 and _alternates(by_agent[agent])
        for agent, count in returns.items()
    )
    return (
        swings or (returns[longest] >= 2 and len(set(by_agent[longest])) == 1) or min(returns.values()) >= 1
    )


def _is_undoing(stall: list[_Hop]) -> bool:
    """Each agent keeps making one change to one thing, and each time over another's."""
    changes = [hop.handoff.sender.effects for hop in stall]
    if any(len(made) != 1 or made[0].failure for made in changes):
        return False
    calls = [signature_of(made[0])[:2] for made in changes]
    is_one_thing = len({(made[0].tool, targets(made[0])) for made in changes}) == 1
    return is_one_thing and all(one != other for one, other in pairwise(calls))


def _alternates(said: list[str]) -> bool:
    return sum(a == c != b and len(a) >= 12 for a, b, c in zip(said, said[1:], said[2:], strict=False)) >= 2
