"""How a request ended, for `goal_drift`: the last brief, the calls that it led to, and the answer."""

from dataclasses import dataclass
from functools import cached_property

from seamline.processor import limits
from seamline.processor.detectors.asks import FILLER, ask_in
from seamline.processor.detectors.goals import ANY_TASK, RECORDS, Goal
from seamline.processor.facts.deeds import Deed, deeds_in, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import name_stems, name_words, share, stems, word_count
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import named_to_act, only_tells
from seamline.processor.runs.model import Action, Handoff

_LONGEST = 4000
_FEW_WORDS = 3
_LITTLE = 0.25
_MOST = 0.6
# These pass the matter on, or only look into it.
_ON_THE_WAY = name_stems(
    "ticket escalate escalation callback inspection callout task test diagnostic analysis query sql"
    " script code simulate measure verify auth login session shell bash exec command handoff human"
)
WRITES = lazy_regex(r"\b(?:draft|writ|compos|redig|ecri|redact|escri|escrev|schreib|verfass|scriv)")
_REPORTS_A_DEED = lazy_regex(r'\{\s{0,9}"\w{2,30}ed": ?(?:true|[1-9])')


@dataclass(eq=False)
class LastJob:
    goal: Goal
    handoff: Handoff
    brief: str

    @cached_property
    def way(self) -> list[Handoff]:
        return self.goal.way_to(self.handoff)

    @cached_property
    def done(self) -> list[Action]:
        done = self.handoff.receiver.effects[: limits.LOOK_BACK]
        return [each for each in done if not name_stems(each.tool) & _ON_THE_WAY]

    @cached_property
    def deeds(self) -> frozenset[Deed]:
        return frozenset().union(*(deeds_of(each.tool) for each in self.done))

    @cached_property
    def new(self) -> frozenset[str]:
        return self.goal.matter_of(self.brief) - stems(self.goal.ask.text or self.goal.text)

    @cached_property
    def ordered(self) -> frozenset[str]:
        return self.goal.matter_of(ask_in(self.brief).text) & self.new

    @cached_property
    def asked(self) -> frozenset[str]:
        """`Can you get me that?` is about whatever was told before it."""
        wanted = self.goal.wanted
        return wanted if word_count(wanted) >= _FEW_WORDS else self.goal.matter_of(self.goal.text)

    @cached_property
    def heard(self) -> Holdings:
        """All that the last receiver was told, each call since, each change, and the answer."""
        moment, agent = self.handoff.sent_by.start, self.handoff.receiver.agent
        hops = [hop for hop in self.goal.hops if hop.sent_by.start >= moment or hop.receiver.agent == agent]
        said = [self.goal.answer, *(text for hop in hops[-limits.LOOK_AHEAD :] for text in hop.prose)]
        for each in self.goal.request.actions[-limits.LOOK_AHEAD :]:
            if each.start >= moment and not each.hands_over:
                said += words_of(each)[: 3 if each.has_effect else 2]
            elif self.is_other_work(each):
                said += words_of(each)
        return Holdings(text[:_LONGEST] for text in said)

    @cached_property
    def lost(self) -> frozenset[str]:
        return self.asked - self.heard.stems

    @property
    def is_all_but_lost(self) -> bool:
        return share(self.asked, self.heard.stems) <= _LITTLE

    @cached_property
    def earlier(self) -> frozenset[str]:
        return Holdings(self.goal.earlier).stems

    @cached_property
    def sources(self) -> list[str]:
        return [each[:_LONGEST] for each in self.goal.grounds(self.handoff)[1][-limits.LOOK_BACK :]]

    @cached_property
    def found(self) -> frozenset[str]:
        return Holdings(self.sources).stems - self.goal.known.stems

    @cached_property
    def passed_on(self) -> frozenset[str]:
        before = self.goal.hops[-limits.LOOK_BACK : -1]
        return Holdings(text[:_LONGEST] for hop in before for text in hop.prose).stems

    @cached_property
    def was_passed_on(self) -> bool:
        """The earlier briefs have most of the request, or sum it up in the user's own words."""
        said = self.passed_on - self.goal.names - ANY_TASK - FILLER
        is_a_summary = share(said, self.goal.topic) >= _MOST and word_count(said & self.asked) >= 2
        return is_a_summary or share(self.asked, self.passed_on) >= 0.5

    @cached_property
    def invented(self) -> frozenset[str]:
        """The words of the brief that are neither the user's nor a lookup's."""
        return self.new - self.goal.topic - self.found

    @cached_property
    def reason(self) -> frozenset[str]:
        """What the brief says beside its order."""
        order = ask_in(self.brief)
        return stems(order.rest) if order.text else frozenset()

    @cached_property
    def is_argued_for(self) -> bool:
        """The sender gives a reason of its own. The user's request needs none."""
        return word_count(self.reason & self.invented) >= 2

    @cached_property
    def acts_for_words(self) -> bool:
        """The user asked a question, or for a piece of writing. A message or a document may be that."""
        if not self.goal.ask.only_enquires:
            is_a_deed = self.deeds and self.deeds.isdisjoint((Deed.SEND, Deed.MAKE, Deed.CHANGE))
            return bool(is_a_deed and WRITES.search(self.goal.ask.text))
        done = (each for each in self.done if not (only_tells(each.tool) or name_stems(each.tool) & RECORDS))
        # A deed that the brief did not order is the receiver's own. `Give` orders an answer as often.
        said = stems(self.brief)
        orders_one = deeds_in(ask_in(self.brief).text) - {Deed.GRANT}
        ordered = (each for each in done if orders_one or said & (name_stems(each.tool) | each.given.stems))
        deeds = (each for each in ordered if name_words(each.tool)[:1] != ["open"] or each.step.side_effect)
        return any(deeds_of(each.tool) or surely_acts(each) for each in deeds)

    def is_other_work(self, action: Action) -> bool:
        """Not so the call that brought up the new job, whatever its name."""
        is_elsewhere = action.has_effect and action.turn is not self.handoff.receiver
        if not is_elsewhere or not surely_acts(action):
            return False
        is_before = action.start < self.handoff.sent_by.start
        return not is_before or len(self.ordered & stems(action.result[:_LONGEST])) < 2


def words_of(action: Action) -> list[str]:
    return [" ".join(name_words(action.tool)), action.arguments[:_LONGEST], action.result[:_LONGEST]]


def surely_acts(action: Action) -> bool:
    """By its verb, or by a result that opens with one in the past. A mere receipt may be a lookup's."""
    if action.result.startswith("[{"):
        return False  # `change_options` lists them.
    return named_to_act(action.tool, action.arguments) or bool(_REPORTS_A_DEED.match(action.result))
