"""A value's trail as a person reads it: the answer in a sentence or two, then each step."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from seamline.cli.columns import Piece
from seamline.cli.screen import Screen
from seamline.cli.terminal import Style
from seamline.processor.diagnostic import edge, name
from seamline.processor.display import counted, one_line
from seamline.processor.inquiry.blame import Event, Fate, Match, Trail
from seamline.processor.inquiry.needles import needle
from seamline.processor.lineage import UNOBSERVED, Origin
from seamline.processor.report import Report

# A longer trail has its uneventful stretches folded.
_MOST_UNFOLDED = 14
_MOST_NAMED = 3
_STYLES = {
    Fate.CHANGED: Style.YELLOW,
    Fate.DROPPED: Style.YELLOW,
    Fate.UNKNOWN: Style.YELLOW,
    Fate.KEPT: Style.GREEN,
}


def trail_lines(view: Screen, report: Report, trail: Trail, *, full: bool = False) -> list[str]:
    if trail.match is Match.NONE:
        where = "what the telemetry shows of run" if trail.notices else "run"
        lines = view.prose(
            f"'{one_line(trail.asked, 120)}' is not in {where} {one_line(report.id, 120)}.", Style.BOLD
        )
        if trail.suggestions:
            lines += ["", "Did you mean:"]
            lines += view.table([[(one_line(each), Style.PLAIN)] for each in trail.suggestions])
        return lines + view.notices(trail.notices)
    lines = [line for sentence in _summary(trail) for line in view.prose(sentence, Style.BOLD)]
    events = trail.events
    rows = map(_row, events) if full or len(events) <= _MOST_UNFOLDED else _folded(events)
    lines += ["", *view.table(list(rows), whole=2)]
    if trail.more_values:
        more = counted(trail.more_values, "more value")
        lines += view.prose(f"… and the field has {more}. Give one of them to follow it.", indent="  ")
    for finding in trail.findings[:_MOST_NAMED]:
        lines += ["", *view.finding(report, finding, brief=True)]
    if more_findings := len(trail.findings[_MOST_NAMED:]):
        lines += ["", f"… and {counted(more_findings, 'more finding')}"]
    return lines + view.notices(trail.notices)


def _summary(trail: Trail) -> Iterator[str]:
    of = {fate: [each for each in trail.events if each.fate is fate] for fate in Fate}
    first = next(iter(of[Fate.ORIGIN]), None)
    changes = sorted(of[Fate.CHANGED], key=lambda each: not each.accused)
    is_several = trail.match is Match.FIELD and not changes and len(of[Fate.ORIGIN]) > 1
    if is_several:
        yield f"{name(trail.asked)} held {counted(len(of[Fate.ORIGIN]) + trail.more_values, 'value')}."
    elif changes:
        change = changes[0]
        whence = f", {Origin(name(first.source))}," if first and change.text.startswith(first.text) else ""
        yield f"{_quoted(change.text)}{whence} became {_quoted(change.became)} at {_hop(change)}."
    elif first:
        yield f"{_quoted(first.text)} {_came(first)}."
    if dropped := sorted(of[Fate.DROPPED], key=lambda each: not each.accused):
        if dropped[0].accused or not (changes or is_several):
            harm = "" if dropped[0].accused else ", with no finding about it"
            what = "It" if first and not (changes or is_several) else _quoted(dropped[0].text)
            yield f"{what} was dropped at {_hop(dropped[0])}{harm}."
    elif of[Fate.KEPT] and not (changes or is_several or of[Fate.UNKNOWN]):
        yield "No hop changed or dropped it."
    uses = [*of[Fate.TOOL], *of[Fate.ANSWER]]
    if changes:
        after = needle(changes[0].became)
        if uses := [each for each in uses if each.time >= changes[0].time and after.find(each.text)]:
            yield f"{_quoted(changes[0].became)} then reached {_places(uses)}."
    elif first and not is_several:
        yield f"It reached {_places(uses)}." if uses else "It was seen in no tool call or answer."


def _places(uses: list[Event]) -> str:
    places = [f"tool {name(tool)}" for tool in dict.fromkeys(each.tool for each in uses if each.tool)]
    places[_MOST_NAMED:] = [counted(len(places) - _MOST_NAMED, "more tool")] if places[_MOST_NAMED:] else []
    places += ["the answer"] if any(each.fate is Fate.ANSWER for each in uses) else []
    return " and ".join(filter(None, (", ".join(places[:-1]), places[-1])))


def _came(origin: Event) -> str:
    if origin.source == UNOBSERVED:
        return f"first shows in what {name(origin.agent)} was given, from nowhere that the telemetry shows"
    said = str(Origin(name(origin.source), name(origin.field)))
    return f"came {said}" if said.startswith("from") else f"was {said}"


def _quoted(text: str) -> str:
    return f"'{one_line(text, 80)}'" if " " in text else one_line(text, 80)


def _hop(event: Event) -> str:
    return f"hop {event.hop} ({edge(event.sender, event.agent)})"


def _row(event: Event) -> list[Piece]:
    where = name(event.agent)
    if event.hop:
        where = edge(event.sender, event.agent)
    elif event.fate is Fate.ORIGIN:
        where = (
            f"given to {where}" if event.source == UNOBSERVED else name(event.source.removeprefix("agent "))
        )
    elif event.tool:
        where += f": {name(event.tool)}"
    text = one_line(event.text) + (f" → {one_line(event.became)}" if event.fate is Fate.CHANGED else "")
    note = ", ".join(filter(None, (event.field and f"in {name(event.field)}", one_line(event.note))))
    return [
        (f"hop {event.hop}" if event.hop else "", Style.DIM),
        (event.fate.value, Style.RED if event.accused else _STYLES.get(event.fate, Style.PLAIN)),
        (where, Style.PLAIN),
        (text, Style.PLAIN),
        (note, Style.DIM),
    ]


def _folded(events: Sequence[Event]) -> Iterator[list[Piece]]:
    """A step stays if it is the first of its sort for that spelling, or the last, or at fault."""
    met: set[tuple[Fate, str, str]] = set()
    stays = []
    for event in events:
        sort = (event.fate, event.text, event.tool)
        stays.append(sort not in met or event.accused or event is events[-1])
        met.add(sort)
    for is_staying, group in groupby(zip(stays, events, strict=True), key=lambda each: each[0]):
        stretch = [event for _, event in group]
        if is_staying or len(stretch) < 3:
            yield from map(_row, stretch)
        else:
            fates = [each.fate for each in stretch]
            counts = ", ".join(f"{fates.count(fate):,} {fate}" for fate in dict.fromkeys(fates))
            yield [(text, Style.DIM) for text in ("", "…", f"{len(stretch):,} more steps", "", counts)]
