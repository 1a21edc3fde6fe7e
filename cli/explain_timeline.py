"""A run's timeline as a table, folded around what matters."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from seamline.cli.columns import Piece
from seamline.cli.screen import Screen
from seamline.cli.terminal import Style
from seamline.processor.diagnostic import edge, name
from seamline.processor.display import counted, one_line
from seamline.processor.inquiry.timeline import Happening, Moment

STATUS_STYLES = {
    **dict.fromkeys(("broken", "error", "failed", "denied", "rejected"), Style.RED),
    **dict.fromkeys(("warning", "unknown", "partial", "skipped", "stopped"), Style.YELLOW),
    **dict.fromkeys(("intact", "done", "allowed", "approved"), Style.GREEN),
}

_MOST_UNFOLDED = 24
_AROUND = 3
_MOST_NOTABLE = 10
_SHORTEST_FOLD = 3


def timeline_lines(view: Screen, moments: Sequence[Moment], suspect: str, *, full: bool) -> list[str]:
    """`suspect` is the span to fold around where no moment diverged."""
    stays = range(len(moments)) if full or len(moments) <= _MOST_UNFOLDED else _staying(moments, suspect)
    traces = {trace: n for n, trace in enumerate(dict.fromkeys(each.trace_id for each in moments), 1)}
    rows: list[list[Piece]] = []
    folds: dict[int, str] = {}
    for is_staying, group in groupby(enumerate(moments), key=lambda each: each[0] in stays):
        stretch = [moment for _, moment in group]
        if is_staying or len(stretch) < _SHORTEST_FOLD:
            rows += (_row(each, moments[0].time, traces) for each in stretch)
        else:
            folds[len(rows)] = _fold(stretch)
    lines = view.table(rows, whole=4) if rows else []
    for at in sorted(folds, reverse=True):
        lines[at:at] = view.prose(folds[at], Style.DIM, "    ")
    return lines


def _staying(moments: Sequence[Moment], suspect: str) -> set[int]:
    """Both ends, what is near the divergence, and the first finding, failure or effect of each sort."""
    centres = [at for at, each in enumerate(moments) if each.diverged or each.span_id == suspect]
    stays = {0, 1, len(moments) - 2, len(moments) - 1}
    for centre in centres[:1]:
        stays.update(range(centre - _AROUND, centre + _AROUND + 1))
        stays.update([at for at in range(centre) if moments[at].what is Happening.REQUEST][-1:])
    notable: dict[tuple[str, str], int] = {}
    for at, each in enumerate(moments):
        if each.what is Happening.FINDING or each.side_effect or each.status == "failed":
            notable.setdefault((each.subject, each.status), at)
    return stays.union(
        sorted(notable.values(), key=lambda at: moments[at].what is not Happening.FINDING)[:_MOST_NOTABLE]
    )


def _fold(stretch: Sequence[Moment]) -> str:
    nouns = {
        Happening.TOOL: "tool call",
        Happening.MODEL: "model call",
        Happening.MEMORY: "memory read",
        Happening.UNRECEIVED: "unreceived message",
    }
    counts = Counter(nouns.get(each.what, each.what.value) for each in stretch)
    return f"… {', '.join(counted(count, noun) for noun, count in counts.items())} (--full shows them)"


def _row(moment: Moment, began: int, traces: dict[str, int]) -> list[Piece]:
    what, agent, subject = moment.what, name(moment.agent), name(moment.subject)
    label = "effect" if moment.side_effect else what.value
    who = f"{agent}: {subject}" if subject else agent
    if what in (Happening.HANDOFF, Happening.UNRECEIVED):
        label, who = f"hop {moment.hop}" if moment.hop else label, edge(moment.agent, moment.subject)
    elif what is Happening.REQUEST:
        who = f"to {agent}"
    elif what is Happening.FINDING:
        who = subject
    # A lookup that raised nothing has no outcome worth a word.
    is_plain = what is Happening.TOOL and not moment.side_effect and moment.status in ("done", "unknown")
    text = " → ".join(one_line(each) for each in (moment.text, moment.result) if each not in ("", "{}"))
    return [
        (">" if moment.diverged else "", Style.RED),
        (_offset(moment.time - began), Style.DIM),
        (f"trace {traces[moment.trace_id]}" if len(traces) > 1 else "", Style.DIM),
        (label, Style.BOLD if moment.diverged else Style.PLAIN),
        (who, Style.PLAIN),
        (
            "" if is_plain else name(moment.status).replace("_", " "),
            STATUS_STYLES.get(moment.status, Style.PLAIN),
        ),
        (text, Style.PLAIN if what is Happening.FINDING else Style.DIM),
    ]


def _offset(nanoseconds: int) -> str:
    seconds = nanoseconds / 10**9
    if seconds < 100:
        return f"+{seconds:.3f}s"
    minutes, seconds = divmod(int(seconds), 60)
    return f"+{minutes}m{seconds:02}s" if minutes < 100 else f"+{minutes // 60}h{minutes % 60:02}m"
