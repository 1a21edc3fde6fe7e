"""When each hop and finding of a run came, and which turns could have been swayed by which."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property

from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.report import Finding, HandoffReport
from seamline.processor.runs.model import Handoff, Turn
from seamline.processor.steps import Mode


class Course:
    def __init__(self, dossier: Dossier) -> None:
        self.dossier = dossier
        self._by_id: dict[str | None, HandoffReport] = {hop.id: hop for hop in dossier.report.handoffs}

    def hop_of(self, finding: Finding) -> HandoffReport | None:
        return self._by_id.get(finding.handoff_id)

    def arrival(self, hop: HandoffReport) -> int:
        """When the receiver took it up."""
        if not (handoff := self.dossier.handoff(hop)):
            return hop.received_at or hop.place.end
        sent, taken = handoff.anchors
        # The span around a sender can stay open for all of the receiver's work.
        taken_at = max(sent.end, taken.start) if hop.mode is Mode.RETURN else max(sent.start, taken.start)
        if hop.mode is Mode.RETURN or handoff.arrival:
            return taken_at
        # A receiver can read its memory, or use a tool, before its first model call.
        receiver = handoff.receiver
        work = [*(each.start for each in receiver.actions[:1]), *(s.start for s in receiver.retrievals[:1])]
        return min([taken_at, *(start for start in work if start >= sent.start)])

    def made_by(self, span_id: str) -> HandoffReport | None:
        return next((hop for _, hop, handoff in self._links if handoff.sent_by.span_id == span_id), None)

    def onset(self, finding: Finding) -> int:
        step = self.dossier.step(finding.span_id)
        return step.start if step else finding.place.start

    def into(self, turn: Turn | None, time: int) -> list[HandoffReport]:
        """The hops that a turn had taken up by then, earliest first."""
        hops = self._incoming.get(turn, []) if turn else []
        return hops[: bisect_right(hops, time, key=self.arrival)]

    def upstream(self, ends: Iterable[Turn]) -> set[Turn]:
        """These turns, and all whose work led to them."""
        waiting = list(ends)
        reached = set(waiting)
        while waiting:
            senders = {
                handoff.sender
                for hop in self._incoming.get(waiting.pop(), ())
                if (handoff := self.dossier.handoff(hop))
            }
            waiting += senders - reached
            reached |= senders
        return reached

    def downstream(self, turn: Turn, time: int) -> dict[Turn, int]:
        """Each turn that could have been swayed by what this one held at that time, and from when."""
        since = {turn: time}
        for arrival, _, handoff in self._links:
            if handoff.sender in since and handoff.anchors[0].end >= since[handoff.sender]:
                since.setdefault(handoff.receiver, arrival)
        return since

    @cached_property
    def _links(self) -> list[tuple[int, HandoffReport, Handoff]]:
        made = ((hop, self.dossier.handoff(hop)) for hop in self.dossier.report.handoffs)
        return sorted(((self.arrival(hop), hop, each) for hop, each in made if each), key=lambda x: x[0])

    @cached_property
    def _incoming(self) -> dict[Turn, list[HandoffReport]]:
        found: dict[Turn, list[HandoffReport]] = {}
        for _, hop, handoff in self._links:
            found.setdefault(handoff.receiver, []).append(hop)
        return found
