"""The two sides of a handoff, for whatever gives the receiver back a part of the sender's."""

from functools import cached_property

from seamline.fork.edits import Edit
from seamline.fork.fields import DISTINCT
from seamline.fork.locating import Unmask, located, point_at
from seamline.processor.documents import strings
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.veil import Veil
from seamline.processor.report import Fact, HandoffReport
from seamline.processor.runs.model import texts
from seamline.processor.steps import Message, Role


class Crossing:
    """But for the point's, its texts are masked, as the diff's are."""

    def __init__(self, dossier: Dossier, hop: HandoffReport, unmask: Unmask) -> None:
        self.run, self.request, self.handoff = located(dossier, hop)
        self.hop, self.unmask = hop, unmask
        self.findings = dossier.findings_at(hop)
        self.point = point_at(dossier, hop, unmask)
        self.settled: set[Fact] = set()
        """Facts of the diff that have been dealt with."""
        self.made_whole: set[str] = set()
        self._veil = Veil(dossier)

    @cached_property
    def had(self) -> tuple[Message, ...]:
        """The sender's snapshot, after any words of the user's that were lost before they reached it."""
        had = [each for each in self.handoff.had if each.role is not Role.ATTACHMENT]
        held = {each.text for each in had}
        return (*(Message(Role.USER, text) for text in self.request.said if text not in held), *had)

    def may_pass(self, text: str) -> bool:
        """It holds neither another person's data nor the sender's own instructions."""
        if text in self.request.said:
            return True
        own = [each for each in texts(self.handoff.sent_by.inputs, Role.SYSTEM) if len(each) >= DISTINCT]
        if any(each in part for each in own for part in (text, *strings(text))):
            return False
        # After a leak, whatever came with the request may be the other person's.
        is_replayed = self._veil.is_drawn and text in self.request.turns[0].opening.texts
        return not is_replayed and self._veil(text) == text

    def changes_anything(self, edit: Edit) -> bool:
        return repr(edit.apply(self.point)) != repr(self.point)
