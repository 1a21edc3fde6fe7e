"""`loop`: a cycle of agents, or one agent, repeats without progress.

Progress is a tool call that has not been made before, a value that has not been seen before, or a good
deal of new text. With content capture off it is any tool call at all, and the finding is only a warning.

Bad: two desks each say that the case is the other's, three times over.
Good: polling, paging, one worker called for each of six items, a draft that improves with each review.
"""

from collections import Counter
from collections.abc import Iterator

from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.attempts import is_fresh_each_time
from seamline.processor.detectors.coded import fresh_hops
from seamline.processor.detectors.probes import gives_the_number, times_asked
from seamline.processor.detectors.repeated_calls import (
    Arguments,
    changes_later,
    finds_the_same,
    is_pending,
    loop_of_calls,
    signature_of,
)
from seamline.processor.detectors.stalls import (
    ROUNDS,
    SHORTEST_REMARK,
    Hop,
    ends_in_a_standoff,
    goes_nowhere,
    goes_through_a_list,
)
from seamline.processor.facts import cues
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.words import fold, stems, word_count
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Request, Run
from seamline.processor.steps import Mode

_ROUNDS_UNSEEN = 4
_ROUNDS_UNSEEN_AND_RESOLVED = 8
_ROUNDS_OF_POLLING = 6
_NEW_WORDS = 14
_NOTE_TOKENS = 40
_LONGEST_LIST = 4000


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        if found := _cycle(case.run, request) or loop_of_calls(request):
            yield found


def _cycle(run: Run, request: Request) -> Accusation | None:
    if max(Counter(handoff.edge for handoff in request.handoffs).values(), default=0) < ROUNDS:
        return None
    stall: list[Hop] = []
    for hop in [*_hops(request), None]:
        if hop is None or hop.progress:
            if found := _judge(run, request, stall, is_last=hop is None):
                return found
            stall = []
        stall += [hop] if hop else []
    return None


def _hops(request: Request) -> Iterator[Hop]:
    """Each handoff, and whether anything new happened since the one before."""
    work = iter([action for action in request.actions if not action.hands_over and action.ran])
    upcoming = next(work, None)
    calls: set[tuple[str, Arguments, str]] = set()
    latest: dict[str, Action] = {}
    facts: set[str] = set()
    words: set[str] = set()
    senders: set[object] = set()
    last_said: dict[tuple[str, str], frozenset[str]] = {}
    supplied = set(stems("\n".join(request.said)))
    for handoff in request.handoffs:
        progress = False
        while upcoming and upcoming.start <= max(handoff.sent_by.end, handoff.sender.start):
            # A failed or unreadable call is a sign of work too. Repeats of those are a spiral, not a loop.
            progress |= not upcoming.result or (
                signature_of(upcoming) not in calls
                and not finds_the_same(latest.get(upcoming.tool), upcoming)
            )
            calls.add(signature_of(upcoming))
            latest[upcoming.tool] = upcoming
            supplied |= stems(upcoming.result[:_LONGEST_LIST])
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
        is_old_news = len(stems(text)) >= SHORTEST_REMARK and stems(text) <= words
        progress |= bool(found - facts - (counters if is_deflection or is_old_news else set()))
        progress |= word_count(stems(text) - words) >= _NEW_WORDS * (2 if is_deflection else 1)
        # Calls made together are a fan-out.
        progress |= handoff.sent_by in senders or handoff in fresh_hops(request)
        progress |= _is_next_item(stems(text), last_said.get(handoff.edge, frozenset()), supplied, words)
        last_said[handoff.edge] = stems(text)
        facts |= found
        words |= stems(text)
        senders.add(handoff.sent_by)
        yield Hop(handoff, text, progress)


def _is_next_item(said: frozenset[str], before: frozenset[str], supplied: set[str], used: set[str]) -> bool:
    """The same words, but for one thing that the user or a tool listed, in place of another."""
    new, old = said - before, before - said
    return bool(new and old and said & before) and new | old <= supplied and not new <= used


def _judge(run: Run, request: Request, stall: list[Hop], *, is_last: bool) -> Accusation | None:
    counts = Counter(hop.handoff.edge for hop in stall)
    if not counts or max(counts.values()) < ROUNDS:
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
    elif _is_meant(request, stall, rounds, is_last=is_last) or not (
        goes_nowhere(stall) or (is_last and not run.open_traces and ends_in_a_standoff(stall))
    ):
        return None
    # A worker that only answers cannot end it.
    start = next((hop for hop in stall if hop.handoff.mode is not Mode.RETURN), stall[0]).handoff
    agents = list(dict.fromkeys([start.sender.agent, *(hop.handoff.sender.agent for hop in stall)]))
    evidence = [Evidence("cycle", " → ".join([*agents, agents[0]]), f"{len(stall)} handoffs")]
    evidence += [
        Evidence(f"{hop.handoff.sender.agent} said", quote(hop.text, 120)) for hop in stall[-2:] if hop.text
    ]
    is_sure = not is_unseen and (rounds > ROUNDS or unresolved) and goes_nowhere(stall)
    basis = "no tool was used in between" if is_unseen else "nothing new was said or done"
    return Accusation(
        FindingKind.LOOP,
        Severity.ERROR if is_sure else Severity.WARNING,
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


def _is_meant(request: Request, stall: list[Hop], rounds: int, *, is_last: bool) -> bool:
    """As many rounds as were asked for, a list of items, or looks at work that was still going on."""
    if rounds <= times_asked(request, request.turns[0]) or goes_through_a_list(stall):
        return True
    if _are_separate_tasks(request, stall):
        return True
    looks = {action for hop in stall for action in hop.handoff.sender.actions[-1:] if not action.hands_over}
    waits = [each for each in looks if is_pending(each) or changes_later(request, each)]
    return len(waits) >= ROUNDS - 1 and (not is_last or rounds < _ROUNDS_OF_POLLING)


def _are_separate_tasks(request: Request, stall: list[Hop]) -> bool:
    """One worker gives as many opinions as were asked for, or answers questions on different things."""
    edges = {hop.handoff.edge for hop in stall if hop.handoff.mode is not Mode.RETURN}
    briefs = [each for each in request.handoffs if each.edge in edges]
    if len(edges) != 1 or any(each.mode is not Mode.DELEGATE for each in briefs):
        return False
    said = [stems("\n".join(each.prose)) for each in briefs]
    if len(set(said)) == 1:
        return gives_the_number(request, request.turns[0], len(briefs))
    answers = {each.receiver.answer for each in briefs}
    is_apart = all(said) and sum(map(len, said)) == len(frozenset().union(*said))
    return is_apart and len(answers) == len(briefs) and not any("?" in each for each in answers)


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
