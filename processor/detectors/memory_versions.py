"""One way to `definition_conflict`: two agents declare different versions of one memory segment."""

from collections.abc import Hashable, Iterator
from itertools import islice

from seamline.processor.declarations import MemoryView, Segment
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Request, Turn

FIX = "keep the definition in one place that both agents read, and pass its version with the work."


def versions_apart(request: Request) -> Iterator[Accusation]:
    """The last views that two agents declared of one segment have different versions."""
    seen: dict[Hashable, dict[str, list[tuple[Turn, MemoryView, Segment]]]] = {}
    views = sorted(
        ((turn, view) for turn in request.turns for view in turn.memory), key=lambda each: each[1].step.start
    )
    for turn, view in views:
        for segment in (each for each in view.segments if each.id and each.version):
            seen.setdefault(segment[:3], {}).setdefault(turn.agent, []).append((turn, view, segment))
    for holders in seen.values():
        # An agent that saw two versions compared them, or wrote the second.
        if any(len({segment.version for *_, segment in each}) > 1 for each in holders.values()):
            continue
        (first, view, ours), *others = (each[0] for each in holders.values())
        for turn, later, theirs in islice((each for each in others if each[2].version != ours.version), 1):
            apart = (later.step.start - view.step.start) / 1e9
            # Otherwise the first agent may have written the second version itself.
            was_there = theirs.age_seconds is not None and theirs.age_seconds > apart
            at_once = (
                first.caller is not None and first.caller is turn.caller and turn.step.start < first.step.end
            )
            if not was_there and not at_once and first.effects:
                continue
            store = quote(ours.store, 80)
            yield Accusation(
                FindingKind.DEFINITION_CONFLICT,
                Severity.WARNING if was_there or at_once else Severity.INFO,
                turn.agent,
                later.step,
                f"{first.agent} and {turn.agent} decided from different versions of one segment of {store}.",
                (
                    Evidence("segment", quote(ours.id, 80), store),
                    Evidence(f"{first.agent} holds", quote(ours.version, 80), "version"),
                    Evidence(f"{turn.agent} holds", quote(theirs.version, 80), "version"),
                ),
                FIX,
                edge=(first.agent, turn.agent),
                subject=f"memory {store}",
            )
