"""Joining turns into handoffs.

A turn inside another's tool call was delegated to, and returns if the caller goes on. Turns side by side
pass control. Which passed to which is settled by the best evidence there is: a transfer call that names
the receiver, then whose words the receiver was given, then who had just finished.
"""

from bisect import bisect_right
from itertools import pairwise

from seamline.processor.documents import strings
from seamline.processor.facts.words import squash
from seamline.processor.runs.actions import addressees, is_routing, names
from seamline.processor.runs.model import Action, Handoff, Request, Turn, texts
from seamline.processor.runs.requests import carries, transfer_to
from seamline.processor.steps import Ending, Mode, Role, Step, StepKind

# How far back a receiver's senders are looked for. It bounds the work, and is wider than a real fan-in.
_LOOK_BACK = 64
_SHORTEST_BRIEF = 20


def adopt_remote_turns(turns: list[Turn]) -> bool:
    """Put a turn under the tool call that started it, where trace context did not. True if across traces."""
    used = {turn.via for turn in turns}
    free = [a for turn in turns for a in turn.actions if a.step.kind is StepKind.TOOL and a.step not in used]
    free = [action for action in free if action.step.transfer is not Mode.TRANSFER]
    by_result = {squash(action.result): action for action in free if action.result}
    around = _calls_around([turn for turn in turns if turn.via is None], free)
    crossed = False
    for turn in (turn for turn in turns if turn.via is None):
        candidates = around[turn]
        echoed = by_result.get(squash(turn.answer)) if by_result and turn.answer else None
        for action in [*candidates, *([echoed] if echoed else [])]:
            briefed = _is_briefed(turn, action)
            addressed = action in candidates and names(action, turn.agent)
            if (briefed or addressed) and action.turn.agent != turn.agent and not is_above(turn, action.turn):
                turn.caller, turn.via = action.turn, action.step
                crossed |= turn.step.trace_id != action.step.trace_id
                break
    return crossed


def _calls_around(turns: list[Turn], actions: list[Action]) -> dict[Turn, list[Action]]:
    """For each turn, the tool calls that were open for the whole of it, in their given order."""
    ahead = sorted(range(len(actions)), key=lambda at: -actions[at].start)
    running: list[int] = []
    around = {}
    for turn in sorted(turns, key=lambda turn: turn.start):
        while ahead and actions[ahead[-1]].start <= turn.start:
            running.append(ahead.pop())
        running = [at for at in running if actions[at].step.end >= turn.start]
        around[turn] = [actions[at] for at in sorted(running) if turn.end <= actions[at].step.end]
    return around


def is_above(turn: Turn, other: Turn | None) -> bool:
    while other and other is not turn:
        other = other.caller
    return other is turn


def mark_handovers(turns: list[Turn]) -> None:
    used = {turn.via for turn in turns}
    agents: dict[str, set[str]] = {}
    for turn in turns:
        agents.setdefault(squash(turn.agent), set()).add(turn.agent)
    for turn in turns:
        for action in turn.actions:
            may_route = is_routing(action) or action.step.kind is not StepKind.TOOL
            named = agents.keys() & addressees(action) if may_route else ()
            addressed = any(agent != turn.agent for name in named for agent in agents[name])
            action.hands_over = addressed or action.step in used or action.step.transfer is not None


def queued_work(turns: list[Turn]) -> dict[Turn, Turn]:
    """Turns that begin a trace with the brief that an earlier call left for them, and who left it."""
    senders = {}
    for at, turn in enumerate(turns[1:], 1):
        previous = turns[at - 1]
        if turn.caller or turn.agent == previous.agent or turn.step.trace_id == previous.step.trace_id:
            continue
        recent = turns[max(0, at - _LOOK_BACK) : at]
        # A transfer stays open, though the user speaks again, until its receiver has had a turn.
        last_own = max((each.start for each in recent if each.agent == turn.agent), default=-1)
        earlier = (each for each in recent if each.agent != turn.agent)
        for action in (action for each in earlier for action in each.last_actions):
            is_open = not action.hands_over or (
                last_own < action.start < turn.start and _has_one_message(turn)
            )
            if is_open and names(action, turn.agent) and _is_briefed(turn, action):
                action.hands_over, senders[turn] = True, action.turn
                break
    return senders


def _has_one_message(turn: Turn) -> bool:
    """A receiver that is given the whole conversation may be answering something later."""
    return len(texts(turn.exchanges[0].inputs, Role.USER, Role.ASSISTANT, Role.CALL)) == 1


def _is_briefed(turn: Turn, action: Action) -> bool:
    return any(
        len(part) >= _SHORTEST_BRIEF and turn.opening.quotes(part) for part in strings(action.arguments)
    )


def find_handoffs(request: Request) -> list[Handoff]:
    teams: dict[tuple[Turn | None, Step | None], list[Turn]] = {}
    for turn in request.turns:
        teams.setdefault((turn.caller, turn.via), []).append(turn)
    by_step = {action.step: action for action in request.actions}
    handoffs: list[Handoff] = []
    for (caller, via), team in teams.items():
        errands = _errands(caller, team) if caller and not via else [team]
        if via in by_step and _is_broadcast(by_step[via], team):
            errands = [[turn] for turn in team]
        for members in errands:
            passed = _transfers(members)
            handoffs += passed
            if caller:
                briefed = {handoff.receiver for handoff in passed}
                relieved = {handoff.sender for handoff in passed}
                for turn in members:
                    action = by_step.get(via) if via else _call_for(caller, turn)
                    back = None if turn in relieved else _return(turn, caller, action)
                    if turn not in briefed:
                        handoffs.append(
                            _delegation(caller, turn, action, waits=bool(back) or turn in relieved)
                        )
                    handoffs += [back] if back else []
    handoffs = [handoff for handoff in handoffs if handoff.sender.agent != handoff.receiver.agent]
    return in_order(handoffs)


def in_order(handoffs: list[Handoff]) -> list[Handoff]:
    return sorted(handoffs, key=_moment)


def _moment(handoff: Handoff) -> tuple[int, int, str]:
    if end := handoff.arrival or handoff.sending:
        return end.step.start, (handoff.sending or end).step.start, end.step.span_id
    returned = handoff.mode is Mode.RETURN and handoff.sender.caller is handoff.receiver
    return (
        handoff.sender.end if returned else handoff.receiver.start,
        handoff.sender.end,
        handoff.sent_by.span_id,
    )


def _errands(caller: Turn, team: list[Turn]) -> list[list[Turn]]:
    """Agents directly inside another each have their own errand, unless one takes up the last one's work."""
    errands = [[team[0]]]
    for previous, turn in pairwise(team):
        first = bisect_right(caller.calls, previous.start, key=lambda call: call.start)
        interrupted = first < len(caller.calls) and caller.calls[first].start < turn.start
        takes_up = transfer_to(previous, turn.agent) or carries(previous, list(turn.opening.texts))
        if takes_up and not interrupted and not _call_for(caller, turn):
            errands[-1].append(turn)
        else:
            errands.append([turn])
    return errands


def _is_broadcast(action: Action, team: list[Turn]) -> bool:
    """One tool call gave several agents its brief and gathered their answers, and none heard another."""
    briefs = [part for part in strings(action.arguments) if len(part) >= _SHORTEST_BRIEF]
    if len(team) < 2 or any(
        transfer_to(previous, turn.agent) or carries(previous, list(turn.opening.texts))
        for previous, turn in pairwise(team)
    ):
        return False
    gathered = list(strings(action.result))
    return all(any(map(turn.opening.quotes, briefs)) and carries(turn, gathered) for turn in team)


def call_before(turn: Turn, moment: int) -> Step:
    return turn.exchanges[max(0, turn.exchanges_until(moment) - 1)]


def _call_for(caller: Turn, turn: Turn) -> Action | None:
    asked_by = call_before(caller, turn.start)
    fitting = [action for action in caller.asked_at.get(asked_by, ()) if names(action, turn.agent)]
    briefs = (a for a in fitting if all(map(turn.opening.quotes, strings(a.arguments))))
    return next(briefs, fitting[0] if fitting else None)


def _delegation(caller: Turn, turn: Turn, action: Action | None, *, waits: bool) -> Handoff:
    declared = action.step.transfer if action else None
    is_open = caller.step.kind is StepKind.MODEL
    mode = declared or (Mode.DELEGATE if waits or is_open else Mode.TRANSFER)
    sent_by = call_before(caller, action.start if action else turn.start)
    return Handoff(caller, turn, mode, sent_by, turn.exchanges[0], action)


def _return(turn: Turn, caller: Turn, action: Action | None) -> Handoff | None:
    declared = action.step.transfer if action else None
    after = caller.exchanges_until(turn.start)
    resumed = next((step for step in caller.exchanges[after : after + 1] if step is not caller.closing), None)
    if resumed is None:
        # The caller made no further model call. The result still came back if the tool call ended.
        came_back = (
            action is not None and action.step.kind is StepKind.TOOL and action.step.ending is Ending.OK
        )
        passed_on = action is not None and is_routing(action) and declared is not Mode.DELEGATE
        if caller.calls and (not came_back or passed_on):
            return None
    elif declared is Mode.TRANSFER:
        return None
    return Handoff(turn, caller, Mode.RETURN, turn.exchanges[-1], resumed or caller.exchanges[-1], action)


def _transfers(team: list[Turn]) -> list[Handoff]:
    handoffs: list[Handoff] = []
    relieved: set[Turn] = set()
    opened: dict[Turn, Handoff] = {}
    for position, turn in enumerate(team):
        for sender in _senders(team[max(0, position - _LOOK_BACK) : position], turn, relieved):
            action = transfer_to(sender, turn.agent) or _last_handover(sender)
            sent_by = action.asked_by if action and action.asked_by in sender.exchanges else None
            handoff = Handoff(
                sender, turn, Mode.TRANSFER, sent_by or sender.exchanges[-1], turn.exchanges[0], action
            )
            brought = opened.get(sender)
            if brought and brought.action and brought.sender.agent == turn.agent and not action:
                # A supervisor's worker was sent for by name, and comes back without asking to.
                brought.mode, handoff.mode = Mode.DELEGATE, Mode.RETURN
            relieved.add(sender)
            opened[turn] = handoff
            handoffs.append(handoff)
    return handoffs


def _last_handover(sender: Turn) -> Action | None:
    """A turn that ends on a tool call which nothing answered has handed over by it, whatever its name."""
    last = sender.actions[-1] if sender.actions else None
    if last is None or not sender.calls or last.asked_by is not sender.calls[-1]:
        return None
    if last.step.transfer is Mode.TRANSFER or (not last.hands_over and (is_routing(last) or not last.result)):
        last.hands_over = True
        return last
    return None


def _senders(earlier: list[Turn], turn: Turn, relieved: set[Turn]) -> list[Turn]:
    waiting = [each for each in earlier if each not in relieved]
    if addressed := [each for each in waiting if transfer_to(each, turn.agent)]:
        return addressed
    finished = [each for each in earlier if each.end <= turn.start]
    if not finished:
        return []
    last_start = max(each.start for each in finished)
    latest = [each for each in finished if each.end > last_start or each.start == last_start]
    given = texts(turn.exchanges[0].inputs)
    heard = [each for each in latest if carries(each, given)]
    if not heard and given:
        # Branches of a fan-out that ran one after another each heard the same earlier turn.
        others = (each for each in reversed(finished) if each not in latest and each.agent != turn.agent)
        source = next(
            (each for each in others if transfer_to(each, turn.agent) or carries(each, given)), None
        )
        if source and all(each.answer and each.agent != turn.agent for each in latest):
            return [source]
    if heard:
        unclaimed = (each for each in finished if each not in relieved and each not in heard)
        return [*(each for each in unclaimed if carries(each, given)), *heard]
    # Calls that nothing names as agents may be unrelated, unless words pass between them.
    return [each for each in latest if each.named and turn.named]
