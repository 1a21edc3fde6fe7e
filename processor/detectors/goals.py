"""A request as `goal_drift` holds briefs against it. Each reading is made once, and only if asked for."""

from dataclasses import dataclass
from functools import cached_property

from seamline.processor import limits
from seamline.processor.detectors import aims
from seamline.processor.detectors.paths import effects
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import stems
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Handoff, Request, Turn

# Any task may use these, so they tie no brief to a request.
ANY_TASK = stems("write create find help please like user customer new task request brief work")


@dataclass(eq=False)
class Goal:
    request: Request
    text: str
    """The user's own words."""
    earlier: list[str]
    """The conversation before them."""
    hops: list[Handoff]

    @cached_property
    def known(self) -> Holdings:
        return Holdings([*self.request.said, self.request.goal, *self.earlier])

    @cached_property
    def topic(self) -> frozenset[str]:
        return self.known.stems - ANY_TASK

    @cached_property
    def named(self) -> list[Value]:
        found = Holdings([self.text]).values
        return [value for value in found if value.identifies or value.kind is ValueKind.NAME][:20]

    @cached_property
    def only_asks(self) -> bool:
        return not self.earlier and aims.only_asks(self.text)

    @cached_property
    def only_drafts(self) -> bool:
        return not self.earlier and aims.only_drafts(self.text)

    @cached_property
    def opposites(self) -> list[tuple[frozenset[str], frozenset[str]]]:
        return [] if self.earlier else aims.opposites(self.text)

    @cached_property
    def forms(self) -> frozenset[str]:
        return aims.forms_ordered(self.text) & {"account"}

    @cached_property
    def briefs(self) -> dict[Turn, Handoff]:
        return {hop.receiver: hop for hop in reversed(self.hops)}

    @cached_property
    def answer(self) -> str:
        return max(self.request.turns, key=lambda turn: turn.end).answer

    @cached_property
    def outcome(self) -> Holdings:
        """What was changed, and what the user was told."""
        done = effects(self.request.turns)
        return Holdings([self.answer, *(text for each in done for text in (each.tool, each.arguments))])

    @cached_property
    def changing_tools(self) -> frozenset[str]:
        return frozenset(each.tool for each in effects(self.request.turns) if not only_tells(each.tool))

    def is_in(self, holdings: Holdings) -> bool:
        return bool(self.topic & holdings.stems) or any(map(holdings.holds, self.known.values[:50]))

    def way_to(self, handoff: Handoff) -> list[Handoff]:
        """The hops that led here, this one last."""
        way = [handoff]
        while len(way) < limits.LOOK_BACK and (above := self.briefs.get(way[-1].sender)) and above not in way:
            way.append(above)
        return way[::-1]
