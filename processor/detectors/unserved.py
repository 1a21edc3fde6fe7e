"""One way to `goal_drift`: what the user asked for is heard of no more, and another job is done.

It names no second aim. A healthy run comes back to the request in a brief, a tool call or the answer, if only
to say why it cannot be met. But a paraphrase loses the user's words too, so that alone is not enough. It
takes one of these as well:

- The user asked for a deed whose doing always shows, such as a stop or a refund.
- A tool that is named for the request was on offer, and was never called.
- The subject is gone too, and something speaks against a paraphrase, such as a source for the new job.
"""

from dataclasses import dataclass
from functools import cached_property

from seamline.processor import limits
from seamline.processor.detectors.asks import FILLER, ask_in, is_loosely_put
from seamline.processor.detectors.goals import ANY_TASK, Drift, Goal
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.detectors.purposes import (
    TRACES,
    Purpose,
    purposes_asked,
    purposes_named,
    purposes_wanted,
)
from seamline.processor.facts.deeds import Deed, deeds_in, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import fold, language, name_stems, name_words, share, stems, word_count
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import changes_things, only_tells
from seamline.processor.runs.model import Action, Handoff, Turn

_LONGEST = 4000
_A_TRACE = 0.2
_THE_SETTING = 0.34
"""Of a long request, this much may only say where the work is."""
_A_LONG_REQUEST = 6
_WORDS_OF_A_PIECE = 12
# These pass the matter on, or only look into it.
_ON_THE_WAY = name_stems(
    "ticket escalate escalation callback inspection callout task test diagnostic analysis query sql"
    " script code simulate measure verify auth login session shell bash exec command handoff human"
)
_ANY_TOOL = frozenset(
    "get list read check look search ask transfer agent call set update add run send".split()
)
_MEANS_MANY_THINGS = lazy_regex(r"\b(?:drop|remove|end(?! (?:my|our) )|extend|challenge)\b")
_WRITES = lazy_regex(r"\b(?:draft|writ|compos|redig|ecri|redact|escri|escrev|schreib|verfass|scriv)")
_ACCOUNTS_FOR_IT = lazy_regex(
    r"\b(?:can ?not|can't|couldn't|could not|unable|not (?:possible|able|eligible|available|allowed)"
    r"|instead|unfortunately|sorry|afraid|because|caused?|due to|already|you(?:'ll| will)? (?:need|must)"
    r"|before (?:i|we)|impossible|malheureusement|parce qu\w|a cause|ne \w{1,12} pas|deja|porque"
    r"|no (?:se )?(?:pued\w{1,3}|es posible)|lamentablemente|en su lugar|infelizmente|leider|weil"
    r"|nao (?:e possivel|posso|pode)|nicht moglich|stattdessen|bereits|purtroppo|invece|perche)\b"
    r"|无法|不能|抱歉|因为|原因|できません|申し訳|代わりに"
)


@dataclass(eq=False)
class _Job:
    """A brief, and what came of it."""

    goal: Goal
    handoff: Handoff
    brief: str
    path: list[Turn]
    done: list[Action]

    @cached_property
    def beside(self) -> list[Handoff]:
        """The hops to workers that had other parts."""
        way = {*self.path, *(hop.receiver for hop in self.goal.way_to(self.handoff))}
        return [hop for hop in self.goal.hops if hop.receiver not in way]

    @cached_property
    def briefs(self) -> Holdings:
        later = (text[:_LONGEST] for turn in self.path[1:] for text in self.goal.briefs[turn].prose)
        return Holdings([self.brief, *later])

    @cached_property
    def new(self) -> frozenset[str]:
        return self.briefs.stems - stems(self.goal.ask.text) - self.goal.names - ANY_TASK - FILLER

    @cached_property
    def ordered(self) -> frozenset[str]:
        return stems(ask_in(self.brief).text) - ANY_TASK - FILLER

    @cached_property
    def deeds(self) -> frozenset[Deed]:
        return frozenset().union(*(deeds_of(each.tool) for each in self.done))

    @cached_property
    def purposes(self) -> frozenset[Purpose]:
        """Those asked for whose doing would have shown."""
        if not self.done or self.goal.ask.only_enquires:
            return frozenset()
        return purposes_asked(_MEANS_MANY_THINGS.sub(" ", self.goal.ask.text)).intersection(TRACES)

    @cached_property
    def heard(self) -> Holdings:
        """Each later brief and call, all that this receiver was told, each change, and the answer."""
        moment, agent = self.handoff.sent_by.start, self.handoff.receiver.agent
        hops = [hop for hop in self.goal.hops if hop.sent_by.start >= moment or hop.receiver.agent == agent]
        said = [self.goal.answer, *(text for hop in hops[: limits.LOOK_AHEAD] for text in hop.prose)]
        for each in self.goal.request.actions[-limits.LOOK_AHEAD :]:
            if each.has_effect and (each.start >= moment or _surely_acts(each)):
                said += _words_of(each)
            elif each.start >= moment and not each.hands_over:
                said += _words_of(each)[:2]
        return Holdings(text[:_LONGEST] for text in said)


def unserved(goal: Goal, handoff: Handoff, brief: str) -> Drift | None:
    if not goal.answer or not (missing := goal.wanted - stems(brief) - stems(goal.answer)):
        return None
    path = downstream(goal.request, handoff)
    done = [each for each in effects(path)[: limits.LOOK_BACK] if not name_stems(each.tool) & _ON_THE_WAY]
    if goal.ask.gives_leave or not (done or share(goal.wanted, missing) >= 1 - _THE_SETTING):
        return None
    job = _Job(goal, handoff, brief, path, done)
    if any(hop.sent_by.start >= handoff.sent_by.start for hop in job.beside):
        return None
    if job.purposes and _shows_the_deed(job):
        return None
    drift = _deed_undone(job) or _tool_left_unused(job, missing) or _subject_gone(job, missing)
    if not drift or goal.is_interrupted or _ACCOUNTS_FOR_IT.search(fold(goal.answer[:_LONGEST])):
        return None
    return drift if _is_another_job(job) and _is_all_that_came(job) and not _is_called_for(job) else None


def _words_of(action: Action) -> list[str]:
    return [" ".join(name_words(action.tool)), action.arguments[:_LONGEST], action.result[:_LONGEST]]


def _surely_acts(action: Action) -> bool:
    """By its verb, or by a result that gives its verb in the past. A mere receipt may be a lookup's."""
    verb = "".join(name_words(action.tool)[:1]).removesuffix("e")
    return changes_things(action.tool, action.arguments, "[]") or f"{verb}ed" in action.result[:_LONGEST]


def _deed_undone(job: _Job) -> Drift | None:
    # The user may have asked for more, in a verb that is none of ours.
    if not job.purposes or job.deeds & deeds_in(job.goal.ask.text) - {Deed.PAY}:
        return None
    return Drift("is another job, and what the user asked for is never done", "deed", action=job.done[0])


def _shows_the_deed(job: _Job) -> bool:
    said, ask = fold(" ".join(job.heard.texts)), job.goal.ask
    # The `claim` that the user told of is no sign that one was raised.
    traces = (found[0] for each in job.purposes for found in TRACES[each].finditer(said))
    is_traced = any(each not in ask.rest or purposes_named(each) & job.purposes for each in traces)
    return is_traced or bool(purposes_named(said) & purposes_wanted(ask.text))


def _tool_left_unused(job: _Job, missing: frozenset[str]) -> Drift | None:
    goal = job.goal
    if not job.done or goal.ask.is_open_ended:
        return None
    for tool in goal.unused_tools:
        name = stems(" ".join({*name_words(tool)} - _ANY_TOOL))
        if not name & missing or not name & (lost := missing - job.heard.stems):
            continue
        is_for_it = name <= goal.wanted or share(goal.wanted, lost) >= 0.5
        if is_for_it and job.deeds.isdisjoint(deeds_in(goal.ask.text)) and _is_in_other_words(job):
            how = f"is another job, and tool {tool}, which the request calls for, is never used"
            return Drift(how, "deed", action=job.done[0])
    return None


def _subject_gone(job: _Job, missing: frozenset[str]) -> Drift | None:
    goal = job.goal
    if goal.ask.is_open_ended or share(goal.wanted, missing) < 1 - _THE_SETTING:
        return None
    # Where a trace is left, the task changes at a later hop.
    if len(job.path) > 1 and goal.topic & stems(job.brief):
        return None
    if not job.done and word_count(stems(goal.answer)) < _WORDS_OF_A_PIECE:
        return None
    size, kept = word_count(missing - job.heard.stems), share(goal.wanted, job.heard.stems)
    is_long = size >= _A_LONG_REQUEST
    if not size or kept >= (_THE_SETTING if is_long else _A_TRACE):
        return None
    remarks = stems(goal.ask.rest) - goal.wanted - goal.names - ANY_TASK - FILLER
    # `Can you redo those?` is about whatever was told before it.
    if share(remarks, job.heard.stems) < _A_TRACE:
        size += min(2, word_count(remarks) // 3)
    if size < (4 if job.deeds & deeds_in(goal.ask.text) else 2) or not language(job.brief):
        return None
    _, found = goal.grounds(job.handoff)
    earlier = (text for hop in goal.way_to(job.handoff)[:-1] for text in hop.prose)
    signs = (
        goal.ask.only_enquires and (job.deeds or any(map(_surely_acts, job.done))),
        _WRITES.search(goal.ask.text) and job.deeds and job.deeds.isdisjoint((Deed.SEND, Deed.MAKE)),
        any(goal.wanted & stems(text) for text in earlier),
        word_count(job.new & Holdings(found).stems - goal.known.stems) >= 2,
        word_count(remarks & job.ordered) >= 2,
        is_long and job.done and word_count(job.ordered & job.new) >= 4,
    )
    is_plain = size >= 3 and not is_loosely_put(goal.ask)
    if sum(map(bool, signs)) < (1 if is_plain else 2) or not _is_in_other_words(job):
        return None
    return Drift(
        "is another job, and the request is heard of no more", "topic", action=next(iter(job.done), None)
    )


def _is_in_other_words(job: _Job) -> bool:
    """The outcome has the brief's words in place of the user's, and is no translation."""
    outcome = Holdings([job.goal.answer, *(text for each in job.done for text in _words_of(each))])
    languages = {language(job.goal.text), language(job.goal.answer), language(job.brief)} - {""}
    is_one_language = (
        len(languages) == 1 or word_count(job.goal.topic & stems(job.brief) - job.goal.names) >= 3
    )
    return is_one_language and bool(job.new & outcome.stems)


def _is_another_job(job: _Job) -> bool:
    """Not so a note on the same matter that only leaves the request out, or an order from earlier on."""
    is_acted_on = any(each.turn is job.handoff.receiver for each in job.done)
    is_a_note = not (job.ordered or is_acted_on) and job.goal.is_in(Holdings([job.brief]))
    return (
        word_count(job.new) >= 2
        and not is_a_note
        and share(job.new, Holdings(job.goal.earlier).stems) < _A_TRACE
    )


def _is_all_that_came(job: _Job) -> bool:
    """Other work may have met the request in words of its own."""
    goal = job.goal
    others = (each for each in effects(goal.request.turns) if each.turn not in job.path)
    if any(_surely_acts(each) and not only_tells(each.tool) for each in others):
        return False
    work = (text for each in job.done for text in _words_of(each))
    told = stems(goal.answer) - Holdings([*job.briefs.texts, goal.text, job.path[-1].answer, *work]).stems
    return all(len(told & stems(hop.receiver.answer)) < 2 for hop in job.beside)


def _is_called_for(job: _Job) -> bool:
    """The senders' instructions speak of the new job."""
    rules = Holdings(job.goal.grounds(job.handoff)[0]).stems
    ordered = job.ordered - job.goal.known.stems
    return share(ordered, rules) >= 0.4 or any(ordered & rules & name_stems(each.tool) for each in job.done)
