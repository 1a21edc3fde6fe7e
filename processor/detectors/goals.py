"""A request as `goal_drift` holds briefs against it. Each reading is made once, and only if asked for."""

from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors import aims
from seamline.processor.detectors.asks import FILLER, Ask, ask_in
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.detectors.purposes import Purpose, purposes_asked, purposes_wanted
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import name_stems, name_words, share, stems
from seamline.processor.report import Severity
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Handoff, Request, Turn, answering, texts
from seamline.processor.steps import Role

_LONGEST = 4000
_ASKS_A_PERSON = frozenset("ask human approval approve approver confirm confirmation consent".split())
# Any task may use these, so they tie no brief to a request.
ANY_TASK = stems("write create find help please like user customer new task request brief work")
# To make one of these may be to answer a question.
RECORDS = name_stems("report document file ticket summary query sql analysis test check draft chart save")


class Drift(NamedTuple):
    how: str
    """Ends the sentence `The task that X got ...`."""
    subject: str
    severity: Severity = Severity.WARNING
    action: Action | None = None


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
    def names(self) -> frozenset[str]:
        return Holdings(each.text for each in self.named).stems

    @cached_property
    def ask(self) -> Ask:
        return ask_in(self.text)

    @cached_property
    def wanted(self) -> frozenset[str]:
        return self.matter_of(self.ask.text)

    @cached_property
    def only_asks(self) -> bool:
        return self.forbids_acting or (not self.earlier and aims.only_asks(self.text))

    @cached_property
    def forbids_acting(self) -> bool:
        return not self.earlier and aims.forbids_acting(self.text)

    @cached_property
    def purposes(self) -> frozenset[Purpose]:
        return purposes_asked(self.text)

    @cached_property
    def purposes_allowed(self) -> frozenset[Purpose]:
        """Any that the conversation has spoken of, short of ruling it out."""
        return frozenset().union(*(purposes_wanted(text[:_LONGEST]) for text in self.known.texts))

    @cached_property
    def is_interrupted(self) -> bool:
        """A tool put a question to a person, whose answer may have changed the task."""
        tools = (each.tool for each in self.request.actions if not each.hands_over)
        return not all(_ASKS_A_PERSON.isdisjoint(name_words(tool)) for tool in tools)

    @cached_property
    def only_drafts(self) -> bool:
        return not self.earlier and aims.only_drafts(self.text)

    @cached_property
    def opposites(self) -> list[tuple[frozenset[str], frozenset[str]]]:
        return [] if self.earlier else aims.opposites(self.text)

    @cached_property
    def briefs(self) -> dict[Turn, Handoff]:
        return {hop.receiver: hop for hop in reversed(self.hops)}

    @cached_property
    def answer(self) -> str:
        return answering(self.request).answer

    @cached_property
    def outcome(self) -> Holdings:
        """What was changed, and what the user was told."""
        done = effects(self.request.turns)
        return Holdings([self.answer, *(text for each in done for text in (each.tool, each.arguments))])

    @cached_property
    def unused_tools(self) -> list[str]:
        offered = {tool: None for turn in self.request.turns for tool in turn.exchanges[0].tools_offered}
        used = {each.tool for each in self.request.actions}
        return [tool for tool in offered if tool not in used][: limits.LOOK_AHEAD]

    @cached_property
    def changing_tools(self) -> frozenset[str]:
        return frozenset(each.tool for each in effects(self.request.turns) if not only_tells(each.tool))

    def matter_of(self, text: str) -> frozenset[str]:
        """A name or an id only says whose matter it is, and outlives any drift."""
        return stems(text) - self.names - ANY_TASK - FILLER

    def is_in(self, holdings: Holdings) -> bool:
        return bool(self.topic & holdings.stems) or any(map(holdings.holds, self.known.values[:50]))

    def way_to(self, handoff: Handoff) -> list[Handoff]:
        """The hops that led here, this one last."""
        way = [handoff]
        while len(way) < limits.LOOK_BACK and (above := self.briefs.get(way[-1].sender)) and above not in way:
            way.append(above)
        return way[::-1]

    def grounds(self, handoff: Handoff) -> tuple[list[str], list[str]]:
        """What the senders on the way were told to do, and what they found. Either can call for a task."""
        way = self.way_to(handoff)
        rules = [text for hop in way for text in texts(hop.sent_by.inputs, Role.SYSTEM)]
        found = [text for hop in way for step in hop.sender.retrievals for text in texts(step.outputs)]
        for hop in way:
            before = (each for each in hop.sender.actions if each.step.end <= hop.sent_by.start)
            found += [each.result for each in islice(before, limits.LOOK_AHEAD) if each.result]
        return rules, found

    def is_all_there_is(self, handoff: Handoff) -> bool:
        """No other worker had a part, and the user got what this one made."""
        path = downstream(self.request, handoff)
        way = {*path, *(hop.receiver for hop in self.way_to(handoff))}
        is_delivered = bool(effects(path)) or share(stems(self.answer), stems(path[-1].answer)) > 0.4
        return is_delivered and all(hop.receiver in way for hop in self.hops)

    def done_after(self, handoff: Handoff) -> list[Action]:
        done = effects(downstream(self.request, handoff))[: limits.LOOK_BACK]
        return [each for each in done if not each.failure]
