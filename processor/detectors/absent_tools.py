"""`missing_permission` where the receiver was not given a tool that its task needs."""

import re
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors import access_cues as access
from seamline.processor.detectors.accusation import quote
from seamline.processor.detectors.equipment import (
    Order,
    could_do,
    is_about,
    only_reads,
    orders,
    seems_done,
    wants_a_change,
)
from seamline.processor.detectors.lacks import (
    ANY_TOOL,
    LONGEST_BRIEF,
    MOST_FAILURES,
    Lack,
    covers,
    pleas_of,
    refusal,
    task_of,
    was_left_open,
    went_on,
)
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import deeds_in, deeds_of
from seamline.processor.facts.words import fold, name_stems, name_words, sentences, squash, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Severity
from seamline.processor.runs.effects import changes_things
from seamline.processor.runs.model import Handoff, Request, Turn, once_per_request
from seamline.processor.steps import Mode

_IDENTIFIER = lazy_regex(
    r"(?<![\w./-])[A-Za-z][a-z\d]{0,30}(?:_[A-Za-z\d]{1,30}|[A-Z][a-z\d]{1,30}){1,8}(?![\w/]|\.\w)", re.A
)


@once_per_request
def _known_tools(request: Request) -> frozenset[str]:
    offered = {step.tools_offered for turn in request.turns for step in (turn.step, *turn.calls)}
    return frozenset(tool for each in offered for tool in each) | {each.tool for each in request.actions}


def _offered(handoff: Handoff) -> tuple[str, ...] | None:
    """None where the telemetry does not say."""
    turn = handoff.receiver
    lists = dict.fromkeys(step.tools_offered for step in (turn.step, *turn.calls))
    if tools := tuple(dict.fromkeys(tool for each in lists for tool in each)):
        return tools
    same_eyes = handoff.sent_by.instrumentation == handoff.opened_by.instrumentation
    has_none = handoff.sent_by.tools_offered and same_eyes and turn.calls and not turn.actions
    return () if has_none and not handoff.opened_by.gap else None


def no_tool(request: Request, handoff: Handoff) -> Lack | None:
    turn, granted = handoff.receiver, handoff.sending.grant.tools if handoff.sending else None
    if handoff.gap and granted is None:
        return None
    pleas = pleas_of(turn)
    plea = next((each for each in pleas if access.NO_MEANS.search(fold(each))), pleas[0] if pleas else "")
    if not plea and granted is None and (turn.effects or not handoff.prose):
        return None
    task, offered = task_of(request, handoff), _offered(handoff)
    said: tuple[Evidence, ...] = (Evidence("agent said", quote(plea)),) if plea else ()
    for tool in _asked_for(request, task):
        is_withheld = not covers(granted, tool)
        has_it = any(squash(tool) in squash(each) for each in offered or ())
        is_lacking = not has_it and (offered is not None or tool in plea)
        was_used = any(squash(tool) in squash(each.tool) for each in turn.actions)
        if was_used or not (is_withheld or is_lacking) or went_on(request, handoff, tool, handoff.opened_by):
            continue
        had = granted if is_withheld else offered
        rows = said if had is None else (_tools_row(had), *said)
        is_owned = tool in plea or name_stems(tool) <= stems(plea) or access.NO_MEANS.search(fold(plea))
        is_sure = bool(is_owned or is_withheld or _says_it_did_not(turn, tool))
        severity = Severity.WARNING if is_sure else Severity.INFO
        return Lack(tool, handoff.opened_by, f"was not given tool {tool}", rows, severity)
    if not plea or offered is None or not is_about(plea, task) or was_left_open(request, handoff):
        return None
    # No tool is named, but the receiver says that it has none for the job, or it plainly has none.
    is_ordered = any(map(wants_a_change, handoff.prose[: limits.PARTS]))
    can_only_read = is_ordered and all(map(only_reads, offered))
    folded = fold(plea)
    is_a_rule = access.BUSINESS.search(folded) or (
        access.RIGHTLY_REFUSED.search(folded) and not access.NO_MEANS.search(folded)
    )
    if is_a_rule or any(refusal(each) for each in turn.effects):
        return None
    if not access.NO_MEANS.search(folded) and (not can_only_read or access.CANNOT_YET.search(folded)):
        return None
    if turn.effects and not any(_is_beyond(offered, order, plea) for order in _orders(handoff)):
        return None
    # A user may ask for what no agent was ever meant to do. An order is the system's own assumption.
    is_sure = is_ordered or (handoff.mode is Mode.DELEGATE and not all(map(access.only_asks, task)))
    if not access.NAMES_TOOLS.search(folded):
        is_sure = is_ordered and (can_only_read or not any(deeds_of(e) & deeds_in(plea) for e in offered))
    rows = (_tools_row(offered), *said)
    return Lack("", handoff.opened_by, "has no tool", rows, Severity.WARNING if is_sure else Severity.INFO)


def _says_it_did_not(turn: Turn, tool: str) -> bool:
    """In whatever words, and not because there was no need."""
    said = fold(turn.answer[:2000])
    about = (each for each in sentences(said) if name_stems(tool) - ANY_TOOL & stems(each))
    is_excused = access.NO_NEED.search(said) or access.CANNOT_YET.search(said) or "?" in said
    return not (turn.effects or is_excused) and any(
        re.search(r"\b(?:i|my)\b", e) and cues.DENIAL.search(e) for e in about
    )


def _is_beyond(offered: tuple[str, ...], order: Order, plea: str) -> bool:
    """Of a task that was partly done, the receiver says that it could not do this part."""
    has_it = any(name_stems(order.verb) & name_stems(each) for each in offered)
    return not has_it and is_about(plea, (order.verb,))


def _orders(handoff: Handoff, tools: frozenset[str] = frozenset()) -> Iterator[Order]:
    return (each for text in handoff.prose[: limits.PARTS] for each in orders(text[:LONGEST_BRIEF], tools))


def ill_equipped(request: Request, handoff: Handoff) -> Lack | None:
    """Nobody complains, but the brief orders what none of the receiver's tools can do."""
    turn = handoff.receiver
    # An agent with no tools, or one that answers in fields, may leave the doing to code.
    if handoff.gap or not turn.answer or not (offered := _offered(handoff)):
        return None
    if any(each.hands_over or each.failure for each in turn.actions) or turn.answer.lstrip()[:1] in "{[`":
        return None
    for order in _orders(handoff, _known_tools(request)):
        if any(could_do(each, order) for each in offered) or seems_done(turn, order):
            continue
        if "?" in turn.answer or was_left_open(request, handoff):
            return None
        # Where it found a reason not to act, it would not have needed the tool.
        is_declined = not turn.effects and cues.NEGATION.search(fold(turn.answer[:2000]))
        rows = (_tools_row(offered), Evidence("none can", order.verb, "as the task orders"))
        severity = Severity.INFO if is_declined else Severity.WARNING
        return Lack("", handoff.opened_by, "has no tool", rows, severity)
    return None


def _tools_row(tools: tuple[str, ...]) -> Evidence:
    return Evidence("its tools", quote(", ".join(tools)), "" if tools else "none")


def _asked_for(request: Request, task: tuple[str, ...]) -> Iterator[str]:
    """The tools that a task tells its receiver to call."""
    for sentence in (each for text in task if _IDENTIFIER.search(text) for each in sentences(text)):
        for found in list(_IDENTIFIER.finditer(sentence))[:MOST_FAILURES]:
            before, after = fold(sentence[: found.start()][-200:]), fold(sentence[found.end() :][:200])
            if access.NOT_AN_ORDER.search(before.rpartition(";")[2]) or access.OPTIONAL.search(after):
                continue
            is_tool = found[0] in _known_tools(request) or access.TOOL_AFTER.match(after)
            is_field = name_words(found[0])[-1] in ("id", "date", "number", "code", "type", "name")
            is_like_one = "_" in found[0] and not is_field and changes_things(found[0], "")
            if access.CALLS.search(before) or ((is_tool or is_like_one) and access.USES.search(before)):
                yield found[0]
