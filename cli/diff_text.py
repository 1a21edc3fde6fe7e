"""What `seamline diff` prints."""

from collections.abc import Iterator, Sequence

from seamline.cli.columns import Piece
from seamline.cli.screen import STYLES, Screen
from seamline.cli.side_by_side import side_by_side
from seamline.cli.terminal import Style
from seamline.cli.word_marks import fault_texts
from seamline.processor.diagnostic import edge, name
from seamline.processor.diff_text import Entry, entries, tally
from seamline.processor.display import counted, one_line
from seamline.processor.inquiry.comparison import Aspect, Comparison, Difference, Pair
from seamline.processor.inquiry.facing import Row
from seamline.processor.lineage import Origin
from seamline.processor.report import Finding, HandoffReport, Report

_MOST_FACTS = 8
_MOST_ITEMS = 5
_MOST_FINDINGS = 3
_LAST_HOPS = 6
_REMARKS = {
    Aspect.CALLS: "calls other tools",
    Aspect.VALUES: "other values in instructions",
}


def hop_lines(
    view: Screen,
    report: Report,
    hop: HandoffReport,
    rows: Sequence[Row],
    findings: Sequence[Finding],
    *,
    full: bool,
) -> list[str]:
    position = f"hop {hop.hop} of {len(report.handoffs)}"
    title = f"{position}   {edge(hop.sender, hop.receiver)}   {hop.mode}   {hop.verdict}"
    lines = view.prose(title, Style.BOLD)
    lines += [] if hop.unknown else view.prose(tally(hop.diff), Style.DIM)
    for finding in findings:
        lines += ["", *view.finding(report, finding, brief=not full)]
    listed = [each for each in entries(hop.diff) if full or each.accused or each.change != "kept"]
    shown = listed if full else listed[:_MOST_FACTS]
    lines += ["", *view.table([_fact(each) for each in shown], whole=1)] if shown else []
    lines += [f"  … and {counted(len(listed) - len(shown), 'more fact')}"] if listed[len(shown) :] else []
    if rows:
        titles = f"{name(hop.sender)} had", f"{name(hop.receiver)} got"
        lines += ["", *side_by_side(view, titles, rows, fault_texts(hop), full=full)]
    tools = [(hop.sender, hop.diff.tools_lost), (hop.receiver, hop.diff.tools_gained)]
    held = [f"only {name(agent)} has {', '.join(map(name, own))}" for agent, own in tools if own]
    return lines + (
        ["", *view.prose(one_line(f"tools: {'; '.join(held)}", 600), Style.DIM, "  ")] if held else []
    )


def _fact(entry: Entry) -> list[Piece]:
    first = entry.facts[0]
    return [
        (entry.change, Style.RED if entry.accused else Style.PLAIN),
        (" → ".join(one_line(fact.text) for fact in entry.facts), Style.PLAIN),
        (str(Origin(name(first.origin), name(first.field))), Style.DIM),
    ]


def comparison_lines(view: Screen, good: Report, bad: Report, found: Comparison, *, full: bool) -> list[str]:
    lines = view.prose(_headline(found), Style.BOLD)
    pairs = found.pairs if full else found.pairs[-_LAST_HOPS:]
    titles = ("", f"good: {one_line(good.id, 40)}", "", f"bad: {one_line(bad.id, 40)}", "")
    rows = [[(title, Style.DIM) for title in titles]]
    if earlier := len(found.pairs) - len(pairs):
        rows.append([(text, Style.DIM) for text in ("", f"… {counted(earlier, 'hop')}", "", "", "")])
    lines += ["", *view.table([*rows, *map(_pair, pairs)])] if pairs else []
    for pair in found.pairs:
        for difference in pair.differences:
            # The table has already said all there is to say of a route.
            if difference.aspect is not Aspect.ROUTE and (full or pair is found.parting):
                lines += ["", *_difference(view, pair, difference, full=full)]
    findings = found.findings if full else found.findings[:_MOST_FINDINGS]
    if findings and not found.parting:
        lines += ["", "Only in the bad run:"]
    for finding in findings:
        lines += ["", *view.finding(bad, finding)]
    more = len(found.findings) - len(findings)
    return lines + (["", f"… and {counted(more, 'more finding')}"] if more else [])


def _headline(found: Comparison) -> str:
    if not found.pairs:
        return "Neither run has a handoff."
    if not (pair := found.parting):
        unseen = sum(not each.is_compared for each in found.pairs)
        caveat = f" The content of {counted(unseen, 'hop')} could not be compared." if unseen else ""
        return f"No hop differs in a way that matters.{caveat}"
    good, bad = (hop and edge(hop.sender, hop.receiver) for hop in (pair.good, pair.bad))
    if not pair.bad:
        return f"The runs part at hop {pair.good and pair.good.hop}: the bad run lacks {good}."
    if not pair.good:
        return f"The runs part at hop {pair.bad.hop}: only the bad run has this {bad}."
    aspects = [each.aspect.value for each in pair.differences if each.matters]
    if aspects == [Aspect.ROUTE]:
        if good == bad:
            modes = f"a {pair.bad.mode}, and not a {pair.good.mode}"
            return f"The runs part at hop {pair.bad.hop}: {bad} is {modes}."
        return f"The runs part at hop {pair.bad.hop}: the bad run goes {bad}, and not {good}."
    listed = " and ".join(filter(None, (", ".join(aspects[:-1]), aspects[-1])))
    return f"The runs part at hop {pair.bad.hop} ({bad}), in its {listed}."


def _pair(pair: Pair) -> list[Piece]:
    row: list[Piece] = []
    for hop in (pair.good, pair.bad):
        row.append((str(hop.hop) if hop else "", Style.DIM))
        row.append((edge(hop.sender, hop.receiver), STYLES[hop.verdict]) if hop else ("(none)", Style.DIM))
    if pair.differs:
        return [*row, ("differs: " + ", ".join(d.aspect for d in pair.differences if d.matters), Style.RED)]
    remarks = [
        _REMARKS.get(each.aspect) or f"good {each.good[0]}, bad {each.bad[0]}" for each in pair.differences
    ]
    return [*row, ("; ".join(["alike" if pair.is_compared else "same route", *remarks]), Style.DIM)]


def _difference(view: Screen, pair: Pair, difference: Difference, *, full: bool) -> Iterator[str]:
    where = f" at hop {pair.bad.hop}" if full and pair.bad else ""
    yield "  " + view.paint(f"{difference.aspect}{where}", Style.BOLD)
    for side, items, style in (("good", difference.good, Style.GREEN), ("bad", difference.bad, Style.RED)):
        shown = list(items if full else items[:_MOST_ITEMS])
        shown += [f"… and {len(items) - len(shown):,} more"] if items[len(shown) :] else []
        title = side if difference.aspect is Aspect.VERDICT else f"only {side}"
        lines = [line for item in shown for line in view.prose(one_line(item), indent=" " * 15)]
        if lines:
            yield from (f"    {view.paint(f'{title:11}', style)}{lines[0][15:]}", *lines[1:])
