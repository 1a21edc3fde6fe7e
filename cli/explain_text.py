"""An explanation as a person reads it: the answer first, and then what it rests on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from seamline.cli.columns import Piece, wrapped
from seamline.cli.cost_text import headline
from seamline.cli.explain_timeline import STATUS_STYLES, timeline_lines
from seamline.cli.lookup import moment
from seamline.cli.screen import Screen
from seamline.cli.terminal import Style
from seamline.processor.diagnostic import evidence_sentence, name
from seamline.processor.display import counted, one_line
from seamline.processor.facts.words import likeness, stems
from seamline.processor.inquiry.expectations import Expectation
from seamline.processor.inquiry.explanation import Explanation
from seamline.processor.inquiry.scope import Memory, Owner, Scope
from seamline.processor.inquiry.side_effects import Outcome, Recovery, SideEffect
from seamline.processor.report import Report

Item = TypeVar("Item")

_MOST_LISTED = 5
_MOST_EFFECTS = 10
_MOST_NAMES = 12
_SENTENCE = 1000
_SAME_ADVICE = 0.6
_NOT_SHOWN = "unknown: the telemetry does not show it"


def explanation_lines(
    view: Screen, report: Report, found: Explanation, fix: str, fork: str, *, full: bool
) -> list[str]:
    """`fix` is the rule book's, for the kind of finding at which the run diverged. `fork` is a command."""
    most = None if full else _MOST_LISTED
    focus = [each for each in found.requests if each.diverged] or found.requests[-1:]
    suspect = found.suspects[0].span_id if found.suspects and not found.divergence else ""
    if found.divergence and likeness(stems(fix), stems(found.divergence.finding.fix)) >= _SAME_ADVICE:
        fix = ""
    sections = {
        "Suspects, most likely first": _suspects(view, found, most),
        "What was supposed to happen": _expected(
            view, found.requests if full else focus, len(found.requests), most
        ),
        "What happened": timeline_lines(view, found.timeline, suspect, full=full) + _ending(view, focus),
        "Other findings": _others(view, report, found, most),
        f"What {name(found.scope.agent) if found.scope else ''} had at that step": (
            _scope(view, found.scope, most) if found.scope else []
        ),
        "What is safe to do next": _recovery(view, found.recovery, fix, full=full) + _trial(view, fork),
    }
    lines = _answer(view, report, found)
    for title, body in sections.items():
        lines += ["", *view.prose(title, Style.BOLD), *body] if body else []
    return lines + view.notices(found.notices)


def _answer(view: Screen, report: Report, found: Explanation) -> list[str]:
    sizes = [counted(len(report.agents), "agent"), counted(len(report.handoffs), "hop")]
    sizes += [counted(len(report.trace_ids), "trace")] if report.trace_ids[1:] else []
    sizes += headline(report.cost)
    title = f"run {one_line(report.id, 120)}   {moment(report.start)}   {', '.join(sizes)}"
    lines = [*view.prose(title, Style.DIM), "", *view.prose(found.headline, Style.BOLD)]
    if found.divergence:
        lines += view.prose(found.divergence.summary, Style.BOLD)
    elif found.suspects:
        lines += view.prose(f"The likeliest cause is a step of {name(found.suspects[0].agent)}.", Style.BOLD)
    lines += view.prose(found.recovery.summary, Style.BOLD)
    return [*lines, "", *view.finding(report, found.divergence.finding)] if found.divergence else lines


def _first(items: Sequence[Item], most: int | None) -> tuple[Sequence[Item], list[str]]:
    """Those to show, and a line for the rest."""
    rest = len(items) - len(items[:most])
    return items[:most], [f"  … and {rest:,} more (--full shows them)"] if rest else []


def _labelled(view: Screen, rows: Sequence[tuple[str, str]]) -> list[str]:
    indent = " " * (max((len(label) for label, _ in rows), default=0) + 4)
    lines = []
    for label, text in rows:
        first, *rest = wrapped(one_line(text, _SENTENCE), view.width, indent) or [indent]
        lines += [f"  {view.paint(label, Style.DIM)}{first[len(label) + 2 :]}", *rest]
    return lines


def _suspects(view: Screen, found: Explanation, most: int | None) -> list[str]:
    shown, rest = _first(found.suspects, most)
    rows = []
    for rank, each in enumerate(shown, 1):
        rows.append((str(rank), f"{name(each.agent)}: {each.reason} (span {each.span_id})"))
        rows += [("", evidence_sentence(row)) for row in each.evidence]
    return _labelled(view, rows) + rest


def _expected(view: Screen, requests: Sequence[Expectation], total: int, most: int | None) -> list[str]:
    return _labelled(view, [row for each in requests for row in _request(each, total, most)])


def _request(request: Expectation, total: int, most: int | None) -> Iterator[tuple[str, str]]:
    if request.asked or not request.goal:
        yield f"request {request.number} of {total}" if total > 1 else "request", request.asked or _NOT_SHOWN
    if request.goal and request.goal != request.asked:
        yield "goal", request.goal
    conditions = sorted(request.conditions, key=lambda each: each.broken_at is None)
    rows = [
        ("condition", each.text + (f"   (broken at hop {each.broken_at})" if each.broken_at else ""))
        for each in conditions[:most]
    ]
    for each in request.commitments[:most]:
        outcome = each.outcome and f"outcome: {each.outcome}"
        parts = (
            each.task,
            outcome,
            each.state and f"marked {each.state}",
            each.next_action and f"next: {each.next_action}",
        )
        rows.append(
            ("commitment", f"{name(each.agent)}, at hop {each.hop}: {'; '.join(filter(None, parts))}")
        )
    yield from rows
    if rest := len(conditions) + len(request.commitments) - len(rows):
        yield "", f"… and {rest:,} more (--full shows them)"


def _ending(view: Screen, requests: Sequence[Expectation]) -> list[str]:
    answers = [(f"{name(each.answered_by)} answered", each.answer) for each in requests if each.answer]
    return [
        line
        for who, said in answers
        for line in ("", *view.prose(f"{who}: {one_line(said, _SENTENCE)}", indent="  "))
    ]


def _others(view: Screen, report: Report, found: Explanation, most: int | None) -> list[str]:
    shown, rest = _first(found.other_findings, most)
    inner = Screen(view.width - 2, view.colour)
    return [
        f"  {line}" for each in shown for line in inner.finding(report, each, brief=most is not None)
    ] + rest


def _scope(view: Screen, scope: Scope, most: int | None) -> list[str]:
    def names(held: Sequence[str]) -> str:
        shown = held[:_MOST_NAMES] if most else held
        more = f", and {len(held) - len(shown):,} more" if len(held) > len(shown) else ""
        return ", ".join(map(name, shown)) + more or "none"

    memory, rest = _first(scope.memory[::-1], most)
    history = (
        f"{counted(scope.messages, 'message')} in view" if scope.messages else "its messages are unknown"
    )
    rows = [("instructions", scope.instructions)] if scope.instructions else []
    rows.append(("memory", history if memory else f"{history}; no store was seen to be read"))
    rows += [("", _memory(each)) for each in memory] + [("", line.strip()) for line in rest]
    granted = {
        "tools offered": scope.tools_offered,
        "tools granted": scope.tools_granted,
        "stores granted": scope.memory_stores,
        "environment": scope.environment_variables,
        "denied": scope.denied or None,
    }
    rows += [(label, names(held)) for label, held in granted.items() if held is not None]
    unknown = "unknown: no handoff declared them"
    return _labelled(
        view, [*rows, ("permissions", unknown if scope.permissions is None else names(scope.permissions))]
    )


def _memory(memory: Memory) -> str:
    parts = (
        memory.text,
        memory.segment,
        f"of {memory.owner}" if memory.owner is not Owner.UNKNOWN else "",
        memory.version and f"version {memory.version}",
        f"{memory.age_seconds:,.0f} s old" if memory.age_seconds is not None else "",
    )
    return f"{name(memory.store) or 'a store'}: {', '.join(filter(None, parts)) or 'content unknown'}"


def _recovery(view: Screen, recovery: Recovery, fix: str, *, full: bool) -> list[str]:
    alike: dict[object, list[SideEffect]] = {}
    for each in recovery.side_effects:
        alike.setdefault(replace(each, span_id="", time=0, result=""), []).append(each)
    # Where some must go, those that need someone's attention stay.
    pressing = sorted(
        alike.values(), key=lambda c: (c[0].outcome is Outcome.FAILED, not c[0].after_divergence)
    )
    shown, rest = _first(pressing, None if full else _MOST_EFFECTS)
    rows = [_effect(calls[0], len(calls)) for calls in sorted(shown, key=lambda calls: calls[0].time)]
    lines = [*view.table(rows, whole=1), *rest, ""] if rows else []
    steps = recovery.advice or (recovery.summary,)
    lines += _labelled(view, [(f"{n}." if steps[1:] else "-", step) for n, step in enumerate(steps, 1)])
    if fix:
        lines += view.prose(f"In general, for this kind of fault: {fix}", indent="  ")
    if reads := recovery.read_only_tools:
        listed = ", ".join(map(name, reads if full else reads[:_MOST_NAMES]))
        more = ", …" if reads[_MOST_NAMES:] and not full else ""
        lines += view.prose(f"Taken to change nothing: {listed}{more}.", Style.DIM, "  ")
    return lines


def _trial(view: Screen, fork: str) -> list[str]:
    how = "To test the fix with no side effect, add --model-url URL or --entry MODULE:NAME to this:"
    return ["", *view.prose(how, indent="  "), f"    {fork}"] if fork else []


def _effect(effect: SideEffect, times: int) -> list[Piece]:
    note = "; ".join(filter(None, (effect.why, "after the divergence" if effect.after_divergence else "")))
    return [
        (effect.outcome.replace("_", " "), STATUS_STYLES.get(effect.outcome, Style.PLAIN)),
        (
            f"{name(effect.agent)}: {name(effect.tool)}" + (f", {times:,} times" if times > 1 else ""),
            Style.PLAIN,
        ),
        (one_line(effect.arguments), Style.PLAIN),
        (note, Style.DIM),
    ]
