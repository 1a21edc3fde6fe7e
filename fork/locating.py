"""Finds in a run all that the receiver of one handoff had, or says why the telemetry does not show it."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

from seamline.fork.errors import ForkError
from seamline.fork.point import Origin, Point, RecordedCall, Tool
from seamline.fork.tool_schemas import defined, worked_out
from seamline.processor.diagnostic import name
from seamline.processor.dialects.capture import capture_setting
from seamline.processor.dialects.gaps import has_content
from seamline.processor.display import counted
from seamline.processor.documents import parse, spell
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.masking import STAND_IN
from seamline.processor.notices import GAP_NOTICES
from seamline.processor.report import HandoffReport
from seamline.processor.runs.model import Action, Handoff, Request, Run, Turn
from seamline.processor.settings import Content
from seamline.processor.snapshots import has_stubs
from seamline.processor.steps import Ending, Gap, Message, Mode, Role, Step, StepKind

Unmask = Callable[[str], str]

_NAMED = 6


def point_at(dossier: Dossier, hop: HandoffReport, unmask: Unmask = str) -> Point:
    run, request, handoff = located(dossier, hop)
    opened_by, receiver = handoff.opened_by, handoff.receiver
    messages, state = _messages(handoff), _state(handoff)
    if gap := _gap(handoff, messages, state):
        message, fix = GAP_NOTICES[gap]
        raise refusal(hop, message, fix or capture_setting(opened_by.instrumentation))
    calls = _recorded_calls(run, unmask)
    since = _reached(request, handoff)
    later = {action for action in calls if action.turn in since and action.start >= since[action.turn]}
    tools, others, guessed = _tools(run, handoff, unmask)
    grant = handoff.sending.grant if handoff.sending else None
    passes_on = (each.tool for each in receiver.actions if each.hands_over)
    settings = parse(opened_by.model_settings)
    before = (turn.agent for turn in run.turns if turn.start < handoff.anchors[1].start)
    return Point(
        Origin(dossier.report.id, hop.hop, *handoff.edge, hop.mode, opened_by.trace_id, opened_by.span_id),
        tuple(message._replace(text=unmask(message.text)) for message in messages),
        _data(unmask(state)) if state and not has_stubs(state) else None,
        tools,
        scope_of([*grant.tools, *passes_on], tools + others) if grant and grant.tools is not None else None,
        grant.permissions if grant else None,
        unmask(request.goal),
        opened_by.model or receiver.step.model,
        settings if isinstance(settings, dict) else {},
        tuple(call for action, call in calls.items() if action not in later),
        tuple(call for action, call in calls.items() if action in later),
        other_tools=others,
        declared_instructions=unmask(handoff.sending.instructions) if handoff.sending else "",
        caveats=tuple(_caveats(handoff, messages, state, guessed)),
        upstream=tuple(agent for agent in dict.fromkeys(before) if agent != receiver.agent),
    )


def stand_ins(point: Point) -> int:
    """How many email addresses and secrets are still masked. A real tool must not be run on them."""
    results = (call.result or "" for call in (*point.earlier, *point.later))
    texts = {*(message.text for message in point.messages), spell(point.state), point.goal, *results}
    return len({found for text in texts for found in STAND_IN.findall(text)})


def scope_of(granted: Iterable[str], known: tuple[Tool, ...]) -> frozenset[str]:
    """A grant may hold patterns, such as `read_*`. The tools that they cover are spelled out beside them."""
    names = frozenset(granted)
    return names | {tool.name for tool in known if any(fnmatchcase(tool.name, each) for each in names)}


def located(dossier: Dossier, hop: HandoffReport) -> tuple[Run, Request, Handoff]:
    if dossier.content is not Content.FULL:
        kept = "only masked content" if dossier.content is Content.MASKED else "no content"
        fix = f"set analysis.record_content to full, not {dossier.content}, or fork from a file of its spans."
        raise refusal(hop, f"The record keeps {kept} of this run.", fix)
    report, run, handoff = dossier.report, dossier.run, dossier.handoff(hop)
    if not report.checked and report.notices:
        raise refusal(hop, report.notices[0].message, report.notices[0].fix)
    if run is None or handoff is None:
        fix = "raise analysis.retention_hours or analysis.record_mib, or fork from a file of its spans."
        raise refusal(hop, "The record no longer holds the spans of this hop.", fix)
    return run, next(each for each in run.requests if handoff in each.handoffs), handoff


def refusal(hop: HandoffReport, why: str, fix: str, what: str = "fork") -> ForkError:
    return ForkError(f"cannot {what} at hop {hop.hop}. {why}\n  fix: {fix}")


def _messages(handoff: Handoff) -> tuple[Message, ...]:
    step = handoff.opened_by
    given = step.inputs_as_sent or step.inputs
    if step.kind is not StepKind.MODEL:
        # An agent's own span shows what it was asked, though not its instructions.
        return given if step.kind is StepKind.AGENT and not _state(handoff) else ()
    if not _was_left(handoff):
        return given
    asked = handoff.receiver.asked_at.get(step, [])
    results = [Message(Role.RESULT, each.result, each.tool, each.step.call_id) for each in asked if each.ran]
    return (*given, *step.outputs, *results)


def _was_left(handoff: Handoff) -> bool:
    """The result came back, and the caller never asked its model again."""
    return handoff.mode is Mode.RETURN and handoff.opened_by.start < handoff.sender.start


def _state(handoff: Handoff) -> str:
    if handoff.arrival and handoff.arrival.state:
        return handoff.arrival.state
    is_start = handoff.opened_by is handoff.receiver.exchanges[0]
    own = handoff.receiver.step.state_in if is_start else ""
    return own or (handoff.sending.payload if handoff.sending else "")


def _data(state: str) -> Any:
    """Python's way of printing a state can hold tuples and sets, which JSON has not."""
    try:
        return state if isinstance(parse(state), str) else json.loads(state)
    except ValueError:
        return parse(spell(parse(state)))


def _gap(handoff: Handoff, messages: tuple[Message, ...], state: str) -> Gap | None:
    """Only the receiver's side counts. What the sender had is needed only to restore it."""
    step = handoff.opened_by
    if step.kind is StepKind.DECLARATION:
        declared = handoff.arrival or handoff.sending
        gap = declared.step.gap if declared else None
        return gap or (Gap.NOT_DECLARED if not state else Gap.CAPPED if has_stubs(state) else None)
    if step.gap:
        return step.gap
    if _was_left(handoff) and handoff.gap:
        return handoff.gap
    # A template can put all that the receiver is told in its instructions.
    is_instructed = any(each.text for each in messages) and has_content(step.outputs)
    has_all = has_content(messages) or is_instructed or (state and step.kind is not StepKind.MODEL)
    return None if has_all else Gap.NOT_CAPTURED


def _reached(request: Request, handoff: Handoff) -> dict[Turn, int]:
    """From when each turn's work follows from this handoff. A worker beside the receiver has no part."""
    receiver = handoff.receiver
    if _was_left(handoff) or (handoff.mode is Mode.RETURN and handoff.opened_by.kind is not StepKind.MODEL):
        since = {receiver: handoff.sender.end}
    else:
        since = {receiver: handoff.opened_by.start if handoff.opened_by is not receiver.exchanges[0] else 0}
    for each in request.handoffs[request.handoffs.index(handoff) + 1 :]:
        if each.sender in since and each.sent_by.end >= since[each.sender]:
            since.setdefault(each.receiver, each.sender.end if each.mode is Mode.RETURN else 0)
    briefed = {each.receiver for each in request.handoffs}
    unbriefed = (turn for turn in request.turns if turn not in briefed and turn.start >= receiver.end)
    return dict.fromkeys(unbriefed, 0) | since


def _recorded_calls(run: Run, unmask: Unmask) -> dict[Action, RecordedCall]:
    targets = {each.action: each.receiver.agent for each in run.handoffs if each.mode is not Mode.RETURN}
    calls = {}
    for action in (action for request in run.requests for action in request.actions):
        result = _result(action)
        calls[action] = RecordedCall(
            action.turn.agent,
            action.tool,
            unmask(action.arguments),
            result and unmask(result),
            action.step.kind is StepKind.TOOL and action.step.ending is Ending.FAILED,
            action.has_effect,
            targets.get(action) or (action.step.target if action.hands_over else ""),
        )
    return calls


def _result(action: Action) -> str | None:
    step = action.step
    if action.seen or step.kind is not StepKind.TOOL:
        return action.seen
    if step.gap or not action.ran:
        return None
    if step.ending is Ending.FAILED:
        return action.result or step.error
    return action.result if step.outputs else action.seen


def _tools(
    run: Run, handoff: Handoff, unmask: Unmask
) -> tuple[tuple[Tool, ...], tuple[Tool, ...], list[str]]:
    """The receiver's, the other agents', and the names of the receiver's whose schemas were worked out."""
    opened_by, receiver = handoff.opened_by, handoff.receiver
    known: dict[str, Tool] = {}
    nearest: list[Step] = [opened_by, receiver.step, *receiver.calls, *run.tree.steps]
    for definitions in dict.fromkeys(step.tool_definitions for step in nearest):
        for tool in defined(unmask(definitions)):
            first = known.setdefault(tool.name, tool)
            known[tool.name] = replace(first, parameters=first.parameters or tool.parameters)
    arguments: dict[str, dict[str, None]] = {}
    for action in (action for turn in run.turns for action in turn.actions if action.tool):
        arguments.setdefault(action.tool, {})[action.arguments] = None

    def whole(tool: str) -> Tool:
        found = known.get(tool, Tool(tool, "", {}))
        return found if found.parameters else replace(found, parameters=worked_out(arguments.get(tool, ())))

    used = (action.tool for turn in run.turns if turn.agent == receiver.agent for action in turn.actions)
    offered = dict.fromkeys(
        opened_by.tools_offered
        or [tool.name for tool in defined(opened_by.tool_definitions)]
        or receiver.step.tools_offered
        or filter(None, used)
    )
    others = (tool for tool in {**known, **arguments} if tool not in offered)
    guessed = [tool for tool in offered if tool not in known or not known[tool].parameters]
    return tuple(map(whole, offered)), tuple(map(whole, others)), guessed


def _caveats(
    handoff: Handoff, messages: tuple[Message, ...], state: Any, guessed: list[str]
) -> Iterator[str]:
    receiver = name(handoff.receiver.agent)
    if attached := sum(each.role is Role.ATTACHMENT and not each.text for each in messages):
        yield f"{receiver} was also given {counted(attached, 'attachment')}, which cannot be sent again."
    if messages and handoff.opened_by.kind is not StepKind.MODEL:
        yield f"The telemetry shows no model call by {receiver}, so its instructions may be missing."
    if has_stubs(state):
        yield f"The declared state of {receiver} holds stubs in place of values, so it is left out."
    if guessed and messages:
        more = f" and {len(guessed) - _NAMED:,} more" if guessed[_NAMED:] else ""
        listed = ", ".join(map(name, guessed[:_NAMED]))
        yield f"The telemetry has no schema for {listed}{more}. Arguments are worked out from recorded calls."
