"""Each thing that a handoff's diff says was dropped or changed, as an edit that gives it back.

The diff only points. Its texts are clipped and masked, so what goes back is taken from the run. What arrived
damaged is mended in its place; whatever is left comes back in the message that the sender had it in.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from seamline.fork.chat_request import paired
from seamline.fork.crossing import Crossing
from seamline.fork.edits import Edit
from seamline.fork.locating import Unmask, refusal
from seamline.fork.lost_fields import field_edits
from seamline.fork.mending import change_edits, cut_edits
from seamline.fork.point import Point, Tool
from seamline.fork.putting_back import Past, put_back
from seamline.processor.detectors.accusation import quote
from seamline.processor.documents import strings
from seamline.processor.facts.values import values
from seamline.processor.facts.words import prose, sentences, squash
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.report import Fact, FindingKind, HandoffReport
from seamline.processor.steps import Message, Role, StepKind

_SHOWN = 80


def differences(dossier: Dossier, hop: HandoffReport, unmask: Unmask = str) -> list[Edit]:
    """Accused first. Each works alone, and with any of the others. Their labels are masked."""
    crossing = Crossing(dossier, hop, unmask)
    makers = (field_edits, cut_edits, change_edits, _drop_edits, _tool_edits)
    found = [edit for make in makers for edit in make(crossing)]
    if hop.unknown and not found:
        raise refusal(hop, hop.unknown.message, hop.unknown.fix, "tell what was lost")
    return sorted(found, key=lambda edit: not edit.accused)


def _drop_edits(crossing: Crossing) -> Iterator[Edit]:
    """A statement that a finding names is a difference of its own. The other facts go by their message."""
    had, unmask = crossing.had, crossing.unmask
    results = paired(had)
    excerpts: dict[tuple[int, str], None] = {}
    by_message: dict[int, list[Fact]] = {}
    for fact, at in _sourced(crossing):
        if fact.accused and fact.kind == "statement" and (at is None or had[at].role is not Role.RESULT):
            excerpts[len(had) if at is None else at, _excerpt(fact, "" if at is None else had[at].text)] = (
                None
            )
        elif at is not None and crossing.made_whole.isdisjoint((had[at].text, *strings(had[at].text))):
            by_message.setdefault(results.get(at, at), []).append(fact)
    past = Past(
        tuple(each._replace(text=unmask(each.text)) for each in had),
        tuple(map(unmask, crossing.handoff.prose)),
        frozenset(unmask(text) for _, text in excerpts),
    )

    def putting(label: str, lost: list[Message], at: int, *, accused: bool) -> list[Edit]:
        parts = [each._replace(text=unmask(each.text)) for each in lost]
        edit = Edit(label, partial(put_back, lost=parts, rank=at, past=past), accused)
        may_pass = all(crossing.may_pass(each.text) for each in (*lost, *had[at : at + 1]))
        return [edit] if may_pass and crossing.changes_anything(edit) else []

    for at, text in excerpts:
        role = Role.ASSISTANT if had[at:] and had[at].role is Role.ASSISTANT else Role.USER
        yield from putting(f'restore "{quote(text, _SHOWN)}"', [Message(role, text)], at, accused=True)
    calls = {result: call for call, result in results.items()}
    for at, facts in sorted(by_message.items()):
        lost = [had[calls[at]], had[at]._replace(tool=had[calls[at]].tool)] if at in calls else [had[at]]
        if (at, had[at].text.strip()) not in excerpts:
            listed = quote(", ".join(dict.fromkeys(fact.text for fact in facts)), _SHOWN)
            label = f"restore {_described(crossing, lost[-1])} ({listed})"
            yield from putting(label, lost, at, accused=any(fact.accused for fact in facts))


def _sourced(crossing: Crossing) -> Iterator[tuple[Fact, int | None]]:
    """The facts that are still to restore, each with the first of the sender's messages that held it."""
    diff, had = crossing.hop.diff, crossing.had
    agents = {squash(turn.agent) for turn in crossing.run.turns}
    own = set(crossing.handoff.had)
    # A call's arguments only repeat what the sender knew.
    order = sorted(range(len(had)), key=lambda at: (had[at] not in own, had[at].role is Role.CALL))
    first: dict[tuple[str, str], int] = {}
    for at in order:
        for value in values(had[at].text):
            first.setdefault((value.text, value.field), at)
    for fact in (*(each.before for each in diff.changed), *diff.dropped):
        # A declared field that could not be restored must not bring the whole snapshot back.
        is_declared = crossing.handoff.fields and fact.kind == "field" and not fact.accused
        only_routes = not fact.accused and squash(fact.text) in agents
        if fact in crossing.settled or is_declared or only_routes:
            continue
        wanted = squash(fact.text)
        holders = (
            at
            for at in order
            if wanted and any(wanted in squash(each) for each in (had[at].text, prose(had[at].text)))
        )
        yield fact, first[key] if (key := (fact.text, fact.field)) in first else next(holders, None)


def _excerpt(fact: Fact, source: str) -> str:
    """A statement as it was written. Of one that the diff has clipped, that is the whole of its string."""
    parts = strings(source)
    wanted = squash(fact.text)
    pieces = (
        each for part in parts for each in ((part,) if fact.text.endswith("…") else (*sentences(part), part))
    )
    return next((each.strip() for each in pieces if wanted in squash(each)), source or fact.text)


def _described(crossing: Crossing, message: Message) -> str:
    if message.role in (Role.RESULT, Role.CALL):
        return f"the {message.role} of {message.tool or 'a tool'}"
    if message.text in (*crossing.request.said, *crossing.request.history):
        return "the user's message"
    is_state = crossing.handoff.sent_by.kind is StepKind.DECLARATION
    verb = "wrote" if message.role is Role.ASSISTANT else "had" if is_state else "was told"
    return f"what {crossing.hop.sender} {verb}"


def _tool_edits(crossing: Crossing) -> Iterator[Edit]:
    """Agents are meant to differ in their tools, so only one that a finding names is given."""
    said = [each.message for each in crossing.findings if each.kind == FindingKind.MISSING_PERMISSION]
    named = {word.rstrip(".,") for message in said for word in message.partition(" tool ")[2].split()[:1]}
    for tool in (each for each in (*crossing.point.tools, *crossing.point.other_tools) if each.name in named):
        edit = Edit(f"give it tool {tool.name}", partial(_with_tool, tool=tool), accused=True)
        yield from [edit] if crossing.changes_anything(edit) else []


def _with_tool(point: Point, tool: Tool) -> Point:
    return replace(
        point,
        tools=point.tools if tool in point.tools else (*point.tools, tool),
        other_tools=tuple(each for each in point.other_tools if each != tool),
        scope=point.scope if point.scope is None or tool.name in point.scope else point.scope | {tool.name},
    )
