"""`missing_permission` where the receiver was not given a tool that its task needs."""

import re
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors import access_cues as access
from seamline.processor.detectors.accusation import quote
from seamline.processor.detectors.equipment import (
    Order,
    could_do,
    could_do_any,
    keeps_notes,
    orders,
    seems_done,
)
from seamline.processor.detectors.lacks import (
    ANY_TOOL,
    LONGEST_BRIEF,
    MOST_FAILURES,
    Lack,
    covers,
    ends_in_a_question,
    task_of,
    tools_offered,
    tools_row,
    was_taken_on,
    went_on,
)
from seamline.processor.detectors.pleas import blame_of, pleas_of
from seamline.processor.facts import cues
from seamline.processor.facts.words import fold, name_stems, name_words, sentences, squash, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.effects import named_to_read
from seamline.processor.runs.model import Handoff, Request, Turn, once_per_request

_IDENTIFIER = lazy_regex(
    r"(?<![\w./-])[A-Za-z][a-z\d]{0,30}(?:_[A-Za-z\d]{1,30}|[A-Z][a-z\d]{1,30}){1,8}(?![\w/]|\.\w)", re.A
)


@once_per_request
def _known_tools(request: Request) -> frozenset[str]:
    offered = {step.tools_offered for turn in request.turns for step in (turn.step, *turn.calls)}
    return frozenset(tool for each in offered for tool in each) | {each.tool for each in request.actions}


def no_tool(request: Request, handoff: Handoff) -> Lack | None:
    turn, granted = handoff.receiver, handoff.sending.grant.tools if handoff.sending else None
    if handoff.gap and granted is None:
        return None
    plea = next((each.text for each in pleas_of(turn)), "")
    if not plea and granted is None and (turn.effects or not handoff.prose):
        return None
    task, offered = task_of(request, handoff), tools_offered(handoff)
    said: tuple[Evidence, ...] = (Evidence("agent said", quote(plea)),) if plea else ()
    for tool in _asked_for(request, task):
        is_withheld = not covers(granted, tool)
        has_it = any(squash(tool) in squash(each) for each in offered or ())
        is_lacking = not has_it and (offered is not None or tool in plea)
        was_used = any(squash(tool) in squash(each.tool) for each in turn.actions)
        if was_used or not (is_withheld or is_lacking) or went_on(request, handoff, tool, handoff.opened_by):
            continue
        had = granted if is_withheld else offered
        rows = said if had is None else (tools_row(had), *said)
        is_owned = tool in plea or name_stems(tool) <= stems(plea) or blame_of(turn)
        is_sure = bool(is_owned or is_withheld or _says_it_did_not(turn, tool))
        severity = Severity.WARNING if is_sure else Severity.INFO
        return Lack(tool, handoff.opened_by, f"was not given tool {tool}", rows, severity)
    return None


def _says_it_did_not(turn: Turn, tool: str) -> bool:
    """In whatever words, and not because there was no need."""
    said = fold(turn.answer[:2000])
    about = (each for each in sentences(said) if name_stems(tool) - ANY_TOOL & stems(each))
    is_excused = access.NO_NEED.search(said) or access.CANNOT_YET.search(said) or "?" in said
    return not (turn.effects or is_excused) and any(
        re.search(r"\b(?:i|my)\b", e) and cues.DENIAL.search(e) for e in about
    )


def _orders(handoff: Handoff, tools: frozenset[str] = frozenset()) -> Iterator[Order]:
    return (each for text in handoff.prose[: limits.PARTS] for each in orders(text[:LONGEST_BRIEF], tools))


def ill_equipped(request: Request, handoff: Handoff) -> Lack | None:
    """Nobody complains, but the brief orders what none of the receiver's tools can do."""
    turn = handoff.receiver
    # An agent with no tools, or one that answers in fields, may leave the doing to code.
    if handoff.gap or not turn.answer or not (offered := tools_offered(handoff)):
        return None
    if any(each.hands_over or each.failure for each in turn.actions) or turn.answer.lstrip()[:1] in "{[`":
        return None
    if could_do_any(offered):
        return None
    # `Dry run clean` reports on a call that was made, and orders none.
    ran = {each.tool for each in handoff.sender.actions[-limits.PARTS :]}
    for order in _orders(handoff, _known_tools(request) - ran):
        if (
            any(could_do(each, order) for each in offered)
            or seems_done(turn, order)
            or _is_content(turn, order)
        ):
            continue
        if "?" in turn.answer or ends_in_a_question(handoff) or was_taken_on(request, handoff):
            return None
        # Where it found a reason not to act, it would not have needed the tool.
        is_declined = not turn.effects and cues.NEGATION.search(fold(turn.answer[:2000]))
        rows = (tools_row(offered), Evidence("none can", order.verb, "as the task orders"))
        severity = Severity.INFO if is_declined else Severity.WARNING
        return Lack("", handoff.opened_by, "has no tool", rows, severity)
    return None


def _is_content(turn: Turn, order: Order) -> bool:
    """The sentence was sent or stored as it stood, so it spoke to its later reader."""
    handled = (each for each in turn.effects[-limits.PARTS :] if not keeps_notes(each.tool))
    return any(each.given.quotes(order.words) for each in handled)


def _asked_for(request: Request, task: tuple[str, ...]) -> Iterator[str]:
    """The tools that a task tells its receiver to call."""
    for sentence in (each for text in task if _IDENTIFIER.search(text) for each in sentences(text)):
        for found in list(_IDENTIFIER.finditer(sentence))[:MOST_FAILURES]:
            before, after = fold(sentence[: found.start()][-200:]), fold(sentence[found.end() :][:200])
            if access.NOT_AN_ORDER.search(before.rpartition(";")[2]) or access.OPTIONAL.search(after):
                continue
            is_tool = found[0] in _known_tools(request) or access.TOOL_AFTER.match(after)
            is_field = name_words(found[0])[-1] in ("id", "date", "number", "code", "type", "name")
            is_like_one = "_" in found[0] and not is_field and not named_to_read(found[0])
            if access.CALLS.search(before) or ((is_tool or is_like_one) and access.USES.search(before)):
                yield found[0]
