"""From traces to runs."""

from seamline.processor.runs import declared
from seamline.processor.runs.actions import find_actions
from seamline.processor.runs.declared import Link
from seamline.processor.runs.handoffs import adopt_remote_turns, find_handoffs, mark_handovers, queued_work
from seamline.processor.runs.joining import Group
from seamline.processor.runs.model import Request, Run, Turn
from seamline.processor.runs.repair import repaired
from seamline.processor.runs.requests import continues, open_request
from seamline.processor.runs.tree import Tree
from seamline.processor.runs.turns import find_turns
from seamline.processor.steps import Mode


def assemble(group: Group) -> Run:
    tree = repaired(step for piece in group.pieces for step in piece.steps)
    turns = find_turns(tree)
    links = declared.link(turns)
    goals = declared.Goals(tree, links)
    declared.stand_in(turns, links, tree, goals)
    for turn in turns:
        turn.actions = find_actions(turn)
    declared.confirm_actions(turns)
    crossed = adopt_remote_turns(turns)
    declared.reshape(links)
    mark_handovers(turns)
    requests = _requests(turns, tree, links)
    for request in requests:
        request.handoffs = find_handoffs(request)
    if tree.declarations:
        _declare(requests, links, goals, tree)
    shared = any(piece.shared for piece in group.pieces)
    return Run(group.id, group.user, tree, turns, requests, crossed or group.by_content, shared)


def _declare(requests: list[Request], links: list[Link], goals: declared.Goals, tree: Tree) -> None:
    ending: dict[Turn, list[Link]] = {}
    for link in links:
        ending.setdefault(link.receiver, []).append(link)
    taken = {link.sending.id for link in links}
    taken |= {each.id for request in requests for turn in request.turns for each in turn.arrivals} - {""}
    pursued: set[str] = set()
    for request in requests:
        goal = goals.of(request.turns[0])
        declared.set_goal(request, goal, is_first=goal not in pursued)
        pursued.add(goal)
        declared.merge(request, [link for turn in request.turns for link in ending.get(turn, ())], tree)
        request.unreceived = declared.unreceived(request.turns, taken)


def _requests(turns: list[Turn], tree: Tree, links: list[Link]) -> list[Request]:
    senders = queued_work(turns)
    senders |= {link.receiver: link.sender for link in links if link.sending.mode is not Mode.RETURN}
    linked = {step.trace_id for step in tree.steps if step.links}
    requests: list[Request] = []
    outermost: list[Turn] = []
    owner: dict[Turn, Request] = {}
    for turn in (turn for turn in turns if turn.caller is None):
        sender = senders.get(turn)
        while sender and sender.caller:
            sender = sender.caller
        if sender in owner and sender:
            owner[turn] = owner[sender]
            outermost += [turn] if owner[turn] is requests[-1] else []
            continue
        if not requests or not continues(requests[-1], turn, outermost, linked=turn.step.trace_id in linked):
            requests.append(open_request(turn, tree))
            outermost = []
        outermost.append(turn)
        owner[turn] = requests[-1]
    for turn in turns:
        chain = [turn]
        while chain[-1] not in owner and (caller := chain[-1].caller):
            chain.append(caller)
        owner.update(dict.fromkeys(chain, owner[chain[-1]]))
        owner[turn].turns.append(turn)
    return requests
