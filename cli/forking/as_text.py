"""A fork as a person reads it: what will run, and then before and after."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator

from seamline.cli.columns import Piece
from seamline.cli.forking.plan import Plan
from seamline.cli.screen import Screen
from seamline.cli.terminal import Style
from seamline.fork.calls import CallPair, Likeness
from seamline.fork.guard import Handling
from seamline.fork.judging import Fate
from seamline.fork.runner import Allowance, Stop
from seamline.fork.trials import Basis, Outcome, Trial, basis, flips
from seamline.processor.diagnostic import edge, label, name
from seamline.processor.display import counted, one_line

_MOST_EDITS = 8
_MOST_CALLS = 12
_MOST_OUTCOMES = 4
_LONGEST = 2000
_FATES = {Fate.GONE: Style.GREEN, Fate.REMAINS: Style.RED, Fate.NEW: Style.RED}
_GLOSSES = {
    Fate.UNCOVERED: "One that is uncovered is about facts that the recorded receiver lacked too.",
    Fate.NOT_JUDGED: "One that is not judged rests on other runs, or on a config that --config did not give.",
}
_HANDLINGS = {
    Handling.RECORDED: "got the recorded result",
    Handling.SUPPLIED: "got your result",
    Handling.ALLOWED: "really ran",
    Handling.HANDS_OVER: "hands over",
    Handling.OUT_OF_SCOPE: "refused: out of scope",
    Handling.HELD: "not run",
}
_ENDINGS = {
    Stop.ANSWERED: "It answered",
    Stop.HANDED_OVER: "It ended at its next handoff",
    Stop.HELD: "It ended at a call that the recording has no result for",
    Stop.CAPPED: "It was stopped at a cap",
    Stop.PAUSED: "It paused for a person",
    Stop.FAILED: "It failed",
}
_FAILURES = {
    Basis.PATTERN: "A failure is a tool call or an answer that matches --failed-if.",
    Basis.FINDINGS: "A failure is a finding that remains. One about the input must be acted on as before.",
    Basis.CALLS: "With no finding, a failure is a repeat of the recorded tool calls. See --failed-if.",
}


def plan_lines(view: Screen, plan: Plan, cap: int) -> list[str]:
    report, hop, coverage = plan.judge.dossier.report, plan.hop, plan.coverage
    where = f"hop {hop.hop} of {len(report.handoffs)}, {edge(hop.sender, hop.receiver)}"
    edits = list(plan.trials[0].edits)
    edits[_MOST_EDITS:] = [f"… and {len(edits) - _MOST_EDITS:,} more"] if edits[_MOST_EDITS:] else []
    varied = len(plan.trials) - 1
    edits += [f"each of {counted(varied, 'difference')} alone, and none"] if varied else []
    attempts = counted(plan.times * len(plan.trials), "attempt")
    rows = {
        "edits": [*map(plan.masked, edits)] or ["none"],
        "guarded": [", ".join(each for each in coverage.guarded if each not in plan.terms.allowed)],
        "allowed": [", ".join(plan.terms.allowed)],
        "hand over": [", ".join(coverage.handing_over)],
        "unguarded": [f"{tool}: {why}" for tool, why in coverage.unguarded],
        "note": plan.notes,
        "estimate": [f"{counted(plan.estimate, 'model call')} in {attempts}; the cap is {cap:,}"],
    }
    lines = view.prose(f"fork of run {one_line(report.id, 80)} at {where}", Style.BOLD)
    for title, texts in rows.items():
        for at, text in enumerate(filter(None, texts)):
            shown = one_line(plan.judge.masker.mask(text), 160 if title == "edits" else _LONGEST)
            first, *rest = view.prose(shown, indent=" " * 13)
            lines += [f"  {view.paint(f'{title * (not at):9}', Style.DIM)}  {first.lstrip()}", *rest]
    return lines


def result_lines(
    view: Screen, plan: Plan, pattern: re.Pattern[str] | None, allowance: Allowance
) -> list[str]:
    trial = plan.trials[0]
    if plan.trials[1:]:
        lines = _varied(view, plan)
    elif plan.times > 1:
        lines = _repeated(view, plan, trial)
    else:
        lines = _outcome(view, plan, trial.outcomes[0])
    made = [each for one in plan.trials for each in one.outcomes]
    if plan.times * len(plan.trials) > 1:
        lines += ["", *view.prose(_FAILURES[basis(plan.judge, pattern)], Style.DIM)]
    is_short = len(made) < plan.times * len(plan.trials)
    count = f"{len(made):,} of {plan.times * len(plan.trials):,} attempts" if is_short else ""
    one = f"run {made[0].attempt.run_id}" if len(made) == 1 else ""
    spent = ", ".join(filter(None, (count, one, counted(allowance.used, "model call"))))
    return [*lines, "", view.paint(spent, Style.DIM)]


def _repeated(view: Screen, plan: Plan, trial: Trial) -> list[str]:
    failed, decided = trial.failures
    silent = len(trial.outcomes) - decided
    summary = f"The failure came back in {failed:,} of {counted(decided, 'attempt')}." if decided else ""
    summary += f" {counted(silent, 'attempt')} did not show whether it would." if silent else ""
    if spared := sum(each.failed is False and each.comparison.has(Fate.REMAINS) for each in trial.outcomes):
        summary += f" In {spared:,} of the others, a finding remains."
    summary += " The tool calls differed from the recording in {:,} of {:,}.".format(*trial.departures)
    lines = ["", *view.prose(summary.strip(), Style.BOLD)]
    alike = _grouped(trial.outcomes)
    for group in alike[:_MOST_OUTCOMES]:
        lines += [
            "",
            view.paint(
                f"{counted(len(group), 'attempt')}, such as run {group[0].attempt.run_id}", Style.CYAN
            ),
        ]
        lines += _outcome(view, plan, group[0])[1:]
    rest = len(alike[_MOST_OUTCOMES:])
    return lines + (
        ["", f"… and {counted(rest, 'more outcome')}, which --format json lists."] if rest else []
    )


def _varied(view: Screen, plan: Plan) -> list[str]:
    plain = plan.trials[0]
    rows: list[list[Piece]] = [[(title, Style.DIM) for title in ("FAILED", "CALLS DIFFER", "", "RESTORED")]]
    for trial in plan.trials:
        rates = [
            (f"{count}/{of}" if of else "-", Style.PLAIN) for count, of in (trial.failures, trial.departures)
        ]
        what = one_line(plan.masked(trial.varied.label)) if trial.varied else "nothing"
        rows.append([*rates, ("flips" * any(flips(trial, plain)), Style.GREEN), (what, Style.PLAIN)])
    turning = sorted(
        (each for each in plan.trials if any(flips(each, plain))), key=lambda t: flips(t, plain)
    )[::-1]
    if turning and turning[0].varied:
        count = "One difference flips" if len(turning) == 1 else f"{len(turning)} differences each flip"
        summary = f"{count} the outcome: {one_line(plan.masked(turning[0].varied.label))}"
    else:
        summary = "No difference flips the outcome alone. --restore tries them all together."
    shown = turning[0] if turning else plain
    lines = ["", *view.prose(summary, Style.BOLD), "", *view.table(rows, whole=3)]
    return lines + _outcome(view, plan, _grouped(shown.outcomes)[0][0])


def _grouped(outcomes: Iterable[Outcome]) -> list[list[Outcome]]:
    """By what they did, the commonest first."""
    groups: dict[object, list[Outcome]] = {}
    for each in outcomes:
        calls = tuple((call.tool, "".join(call.arguments.split())) for call in each.attempt.calls)
        fates = tuple((fate, finding.kind) for fate, finding in each.comparison.findings)
        groups.setdefault((each.attempt.result.stop, each.failed, calls, fates), []).append(each)
    return sorted(groups.values(), key=len, reverse=True)


def _outcome(view: Screen, plan: Plan, outcome: Outcome) -> list[str]:
    result, comparison = outcome.attempt.result, outcome.comparison
    said = one_line(" ".join(plan.masked(result.error or result.answer).split()), 600)
    lines = ["", *view.prose(_ENDINGS[result.stop] + (f": {said}" if said else "."))]
    lines += [line for note in result.notes for line in view.prose(one_line(plan.masked(note), 600))]
    findings = [
        [
            (fate.replace("_", " "), _FATES.get(fate, Style.YELLOW)),
            (label(each), Style.PLAIN),
            (edge(*each.edge) if each.edge else name(each.agent), Style.PLAIN),
            (one_line(each.message), Style.DIM),
        ]
        for fate, each in comparison.findings
    ]
    lines += ["", view.paint("findings", Style.BOLD)]
    lines += view.table(findings, whole=3) if findings else ["  none from this hop on, before or after"]
    for why in (why for fate, why in _GLOSSES.items() if comparison.has(fate)):
        lines += view.prose(why, Style.DIM, "  ")
    if outcome.failed and comparison.has(Fate.GONE) and not comparison.has(Fate.REMAINS):
        lines += view.prose("The failure came back all the same.", Style.RED, "  ")
    lines += ["", view.paint("tool calls", Style.BOLD)]
    is_long = len(comparison.calls) > _MOST_CALLS
    listed = [each for each in comparison.calls if not is_long or not _is_plain(each)]
    lines += [line for pair in listed for line in _call(view, plan, pair)]
    if len(listed) < len(comparison.calls) or not listed:
        same = len(comparison.calls) - len(listed)
        lines.append(f"  {counted(same, 'call')} as recorded" if same else "  none")
    return lines + _way_on(view, plan, outcome)


def _is_plain(pair: CallPair) -> bool:
    return pair.likeness is Likeness.SAME and not (pair.after and pair.after.handling is Handling.HELD)


def _call(view: Screen, plan: Plan, pair: CallPair) -> Iterator[str]:
    either = pair.after or pair.before
    assert either
    word = view.paint(f"{pair.likeness.replace('_', ' '):8}", Style.DIM if _is_plain(pair) else Style.YELLOW)
    handling = f"   {view.paint(_HANDLINGS[pair.after.handling], Style.DIM)}" if pair.after else ""
    yield f"  {word}  {name(plan.masked(either.agent))}: {name(plan.masked(either.tool))}{handling}"
    sides = {"before": pair.before if pair.likeness is not Likeness.SAME else None, "after": pair.after}
    for side, call in sides.items():
        if call and not _is_plain(pair):
            text = one_line(" ".join(plan.masked(call.arguments).split()) or "{}", _LONGEST)
            first, *rest = view.prose(text, indent=" " * 12)
            yield from (f"    {view.paint(f'{side:6}', Style.DIM)}  {first.lstrip()}", *rest)


def _way_on(view: Screen, plan: Plan, outcome: Outcome) -> list[str]:
    held = Counter(call.tool for call in outcome.attempt.calls if call.handling is Handling.HELD)
    if not held:
        return []
    tool = one_line(plan.masked(next(iter(held))), 80)
    ways = f"--result {shlex.quote(tool)}=TEXT" + (f" or --allow {shlex.quote(tool)}" * plan.judge.is_whole)
    return ["", *view.prose(f"To go on past it, add {ways}.")]
