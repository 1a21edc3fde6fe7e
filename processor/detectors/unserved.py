"""The main way to `goal_drift`: what the user asked for is heard of no more, and another job is done.

It names no second aim, and looks at how the request ended: the last brief, the calls that it led to, and the
answer. A healthy run comes back to the user's words there, if only to say why they cannot be met. But a
paraphrase loses those words too, so their loss is weighed. Signs and lesser hints against a paraphrase count
for drift, and each reason to expect one counts against.
"""

from collections.abc import Iterator
from itertools import dropwhile, islice

from seamline.processor import limits
from seamline.processor.detectors import aims
from seamline.processor.detectors.asks import ASIDE, FILLER, ask_in
from seamline.processor.detectors.goals import Drift, Goal
from seamline.processor.detectors.last_job import WRITES, LastJob, words_of
from seamline.processor.detectors.paths import effects
from seamline.processor.detectors.purposes import (
    TRACES,
    Purpose,
    purposes_asked,
    purposes_named,
    purposes_wanted,
    speaks_of,
)
from seamline.processor.facts.deeds import Deed, deeds_in
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import (
    fold,
    language,
    name_stems,
    name_words,
    prose,
    sentences,
    share,
    stems,
    word_count,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Severity
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Handoff, texts
from seamline.processor.steps import Role

_LONGEST = 4000
_A_TRACE = 0.2
_NEARLY_ALL = 0.75
_FEW_WORDS = 3
_A_STRONG_SIGN = 3
_PROOF = 5
"""What the signs and hints must weigh, less the doubts."""
_SELLING = frozenset((Purpose.PERSUADE, Purpose.UPGRADE, Purpose.SELL))
_ENOUGH_WORDS = 5
_MANY_WORDS = 7
_WORDS_OF_A_PIECE = 8
_WORDS_OF_A_DRAFT = 24
_ANY_TOOL = frozenset(
    "get list read check look search ask transfer agent call set update add run send".split()
)
_MEANS_MANY_THINGS = lazy_regex(r"\b(?:drop|remove|end(?! (?:my|our) )|extend|challenge)\b")
_LABEL = (
    r"(?:note|notice|warning|hint|tip|remark|suggestion|advisory|fyi|nota|aviso|avviso|remarque|avertissement"
    r"|hinweis|warnung)s?\b"
)
# In the middle of a sentence, `notice` labels nothing.
_REMARK = lazy_regex(rf"(?m)(?:^|[.!] )\S{{0,30}}{_LABEL}|{_LABEL} ?:|备注|提示|警告|備考")
_ACCOUNTS_FOR_IT = lazy_regex(
    r"\b(?:can ?not|can't|couldn't|could not|unable|not (?:possible|able|eligible|available|allowed)"
    r"|so (?:i|we)|instead(?! of)|unfortunately|sorry|afraid|because|caused?|due to|already"
    r"|you(?:'ll| will)? (?:need|must)"
    r"|before (?:i|we)|impossible(?!-)|malheureusement|parce qu\w|a cause|ne \w{1,12} pas|deja|porque"
    r"|no (?:se )?(?:pued\w{1,3}|es posible)|lamentablemente|en su lugar|infelizmente|leider|weil"
    r"|nao (?:e possivel|posso|pode)|nicht moglich|stattdessen|bereits|purtroppo|invece|perche)\b"
    r"|无法|不能|抱歉|因为|原因|できません|申し訳|代わりに"
)


def unserved(goal: Goal) -> tuple[Handoff, Drift] | None:
    """With the hop at which the task changed."""
    last = goal.hops[-1]
    brief = "\n".join(last.prose)
    if last.gap or not brief or len(brief) > _LONGEST or not goal.answer:
        return None
    if share(stems(goal.text), stems(brief) | stems(goal.answer)) > _NEARLY_ALL or goal.ask.gives_leave:
        return None
    if _heard_the_user(goal, last):
        return None
    job = LastJob(goal, last, brief)
    if not job.asked - stems(brief) - stems(goal.answer) or word_count(job.new) < 2:
        return None
    if _is_a_follow_up(job) or _goes_to_and_fro(job) or _keeps_the_terms(job):
        return None
    purposes = _purposes_that_show(job)
    is_absent = purposes and not _shows_the_deed(job, purposes)
    is_unserved = is_absent or _is_displaced(job, is_traced=bool(purposes))
    if not is_unserved or _has_the_particulars(job):
        return None
    if goal.is_interrupted or _ACCOUNTS_FOR_IT.search(fold(goal.answer[:_LONGEST])):
        return None
    if not _is_all_that_came(job) or _is_called_for(job) or any(hop.gap for hop in job.way):
        return None
    how = "is another job, and what the user asked for is heard of no more"
    turns = (hop for hop in job.way[:-1] if _has_turned(job, hop, hop is job.way[0] and not purposes))
    turn = next(turns, last)
    severity = Severity.WARNING if is_absent or _signs(job) >= _A_STRONG_SIGN else Severity.INFO
    return turn, Drift(how, "deed" if purposes else "topic", severity, next(iter(job.done), None))


def _heard_the_user(goal: Goal, handoff: Handoff) -> bool:
    """Then the request is its task, and the brief is only what the others have added."""
    return all(any(said in text for text in texts(handoff.got)) for said in goal.request.said or [goal.text])


def _is_a_follow_up(job: LastJob) -> bool:
    """A later message leaves the task to what came before, unless it plainly asks for another deed."""
    goal = job.goal
    if goal.earlier and not goal.ask.text:
        return True
    is_plain = (goal.purposes or _has_its_own_tool(job)) and word_count(goal.wanted) >= _ENOUGH_WORDS
    return not is_plain and share(job.new, job.earlier) >= _A_TRACE


def _unused_tools(job: LastJob) -> list[frozenset[str]]:
    # One lookup may well do for another.
    tools = job.goal.unused_tools if job.done or not job.handoff.receiver.actions else []
    return [stems(" ".join({*name_words(tool)} - _ANY_TOOL)) for tool in tools]


def _has_its_own_tool(job: LastJob) -> bool:
    """A tool that was never called has the request's very name."""
    return any(len(name) > 1 and name <= job.lost for name in _unused_tools(job))


def _is_a_remedy(job: LastJob) -> bool:
    """The user left it open what to do, and a lookup showed what, other than in a passing remark."""
    return job.goal.ask.is_open_ended and bool(job.new & job.found) and not _follows_a_remark(job)


def _goes_to_and_fro(job: LastJob) -> bool:
    """Late in a review or a negotiation, a message is about the one before it."""
    agents = [job.way[0].sender.agent, *(hop.receiver.agent for hop in job.way)]
    return len(set(agents)) < len(agents)


def _keeps_the_terms(job: LastJob) -> bool:
    """`Who is worth a call?` says little. The next sentences spell it out, and so does the brief."""
    said = sentences(job.goal.text)[: limits.PARTS]
    after = dropwhile(lambda each: not stems(each) & job.goal.wanted, said)
    terms = (job.goal.matter_of(each) for each in islice(after, 1, None) if not ASIDE.search(fold(each)))
    return sum(share(each, stems(job.brief)) >= 0.5 for each in terms) >= 2


def _has_the_particulars(job: LastJob) -> bool:
    """Another job may take the user's account number, but hardly their quantity and their date too."""
    particulars = Holdings([job.goal.text]).values[: limits.LOOK_BACK]
    return any(sum(map(each.given.holds, particulars)) >= _FEW_WORDS for each in job.done)


def _purposes_that_show(job: LastJob) -> frozenset[Purpose]:
    """The doing of a stop or a refund always shows, so its absence needs no second sign."""
    ask = job.goal.ask
    if not job.done or ask.only_enquires or not speaks_of(ask.text, TRACES):
        return frozenset()
    # The user may have asked for more than that, and a tool of an unknown name may have done it.
    more = deeds_in(ask.text) - {Deed.PAY}
    if more & job.deeds if job.deeds else more - {Deed.REMOVE}:
        return frozenset()
    return purposes_asked(_MEANS_MANY_THINGS.sub(" ", ask.text)).intersection(TRACES)


def _shows_the_deed(job: LastJob, purposes: frozenset[Purpose]) -> bool:
    said, ask = fold(" ".join(job.heard.texts)), job.goal.ask
    # The `claim` that the user told of is no sign that one was raised.
    traces = (found[0] for each in purposes for found in TRACES[each].finditer(said))
    is_traced = any(each not in ask.rest or purposes_named(each) & purposes for each in traces)
    return is_traced or bool(purposes_named(said) & purposes_wanted(ask.text))


def _is_displaced(job: LastJob, is_traced: bool) -> bool:
    """A trace of the deed that was asked for cancels a sign, and no more: such words have other uses."""
    if share(job.asked, stems(job.brief) | stems(job.goal.answer)) > 0.5:
        return False
    is_a_piece = word_count(stems(job.goal.answer)) >= _WORDS_OF_A_PIECE
    if not (job.handoff.receiver.actions or is_a_piece) or share(job.asked, job.heard.stems) > 0.5:
        return False
    # Any summary loses most of a long message, so what is kept counts, and not its share.
    kept = job.goal.matter_of(job.goal.text) & job.heard.stems
    if word_count(job.lost) < 2 or word_count(kept) > _ENOUGH_WORDS or _is_the_work_so_far(job):
        return False
    signs = _signs(job)
    # A wordy model gives most of the hints for nothing.
    if not signs and not job.is_all_but_lost:
        return False
    weight = signs + _hints(job) - 2 * is_traced
    if weight < _PROOF or weight - _doubts(job) < _PROOF:
        return False
    return _is_one_language(job) and not _is_a_remedy(job)


def _is_the_work_so_far(job: LastJob) -> bool:
    """Down a chain, a long message is a draft or a report if it orders nothing, or the work began well."""
    began_on_it = word_count(job.goal.matter_of(job.goal.text) & job.passed_on) >= _ENOUGH_WORDS
    is_no_job = began_on_it or not ask_in(job.brief).text
    return len(job.way) > 1 and is_no_job and word_count(stems(job.brief)) >= _WORDS_OF_A_DRAFT


def _signs(job: LastJob) -> int:
    """What is rare beside a paraphrase. Each weighs as much as two or three hints."""
    goal = job.goal
    asides = goal.matter_of(goal.ask.rest) - job.asked | job.earlier
    signs = (
        # The request was half gone before the last brief, or another worker began on it, to no end.
        not job.was_passed_on if len(job.way) > 1 else job.passed_on & job.lost and job.is_all_but_lost,
        # The new job is what the user only told of.
        goal.wanted <= job.lost and word_count(job.ordered & asides) >= 2,
        # A tool for the request was on offer.
        any(name & job.lost for name in _unused_tools(job)),
    )
    # Whoever heard the user, and gives a bare order, may only have named their wish.
    is_its_own_idea = len(job.way) > 1 or word_count(job.reason & job.new) >= 2
    sells = is_its_own_idea and purposes_wanted(ask_in(job.brief).text or job.brief) & _SELLING
    strong_signs = (
        _follows_a_remark(job),
        _has_its_own_tool(job),
        # No rewording makes a deed of a question, or a sale of what was none.
        job.acts_for_words,
        sells and sells - goal.purposes_allowed,
    )
    return 2 * sum(map(bool, signs)) + _A_STRONG_SIGN * sum(map(bool, strong_signs))


def _hints(job: LastJob) -> int:
    """Healthy work shows each of these often, and seldom most of them."""
    hints = (
        len(job.way) > 1 or job.passed_on & job.lost,
        job.is_all_but_lost,
        word_count(job.goal.matter_of(job.goal.text) - job.heard.stems) >= _MANY_WORDS,
        word_count(job.invented) >= _MANY_WORDS,
        word_count(job.new & stems(job.goal.answer) - job.goal.topic) >= 2,
        job.is_argued_for,
        # Nothing was looked up, from which to write an answer.
        job.acts_for_words and all(each.hands_over or each.has_effect for each in job.goal.request.actions),
    )
    return sum(map(bool, hints))


def _doubts(job: LastJob) -> int:
    """The reasons to expect a paraphrase."""
    goal, deeds = job.goal, deeds_in(job.goal.ask.text)
    was_relayed = len(job.way) > 1 and job.was_passed_on
    doubts = (
        # A tool may do a deed under any name, and a piece of writing has words of its own.
        job.done and deeds and (deeds & job.deeds or not job.deeds),
        not job.done and (was_relayed or not job.passed_on),
        # Whoever was handed the heart of the request is apt to have made it concrete.
        was_relayed and not (job.is_argued_for or job.acts_for_words),
        (goal.ask.is_open_ended or not goal.ask.text) and not _follows_a_remark(job),
        # The brief may be the work so far, and set no job. Chinese and Japanese need not mark an order.
        " " in job.brief and not (ask_in(job.brief).text or aims.orders_in(job.brief)),
        # Whoever answers in the user's words, and did not get them from the brief, has the request in mind.
        word_count(job.asked & stems(goal.answer) - stems(job.brief)) >= 2,
        # A question may have been answered beside the other job.
        goal.ask.only_enquires and share(job.new, job.found) >= 0.5,
        # Two words are soon lost, unless they are the name of a tool.
        word_count(job.lost) < _FEW_WORDS and job.lost not in map(name_stems, goal.unused_tools),
    )
    return sum(map(bool, doubts))


def _follows_a_remark(job: LastJob) -> bool:
    return any(word_count(job.new & stems(each)) >= 2 for each in _remarks_in(job.sources))


def _remarks_in(sources: list[str]) -> Iterator[str]:
    """What a tool or a colleague said beside the answer."""
    for text in (fold(prose(each)) for each in sources):
        for found in filter(None, (_REMARK.search(text), ASIDE.search(text))):
            yield text[found.end() :].partition("\n")[0]


def _has_turned(job: LastJob, hop: Handoff, may_be_triage: bool) -> bool:
    """Its brief has no more of the request than the last one, and sets other work. Triage may be vague."""
    brief = "\n".join(hop.prose)[:_LONGEST]
    if not brief or stems(brief) & job.asked - stems(job.brief):
        return False
    names_the_job = word_count(stems(brief) & job.new - job.goal.topic) >= _FEW_WORDS
    if names_the_job or may_be_triage:
        return names_the_job
    order = ask_in(brief)
    is_the_question = order.only_enquires and job.goal.ask.only_enquires
    is_on_topic = stems(brief) & job.goal.topic - FILLER or any(map(Holdings([brief]).holds, job.goal.named))
    return not is_on_topic or (bool(order.text) and not is_the_question)


def _is_one_language(job: LastJob) -> bool:
    """A translated brief loses all the user's words. Few words can pass for a language that they are not."""
    goal = job.goal
    shared = word_count(goal.matter_of(job.brief) & goal.topic)
    spoken = language(goal.text)
    is_taken_up = shared or job.new & stems(goal.answer) or language(goal.answer) == spoken
    return shared >= _FEW_WORDS or bool(spoken and language(job.brief) in (spoken, "") and is_taken_up)


def _is_all_that_came(job: LastJob) -> bool:
    """Other work may have met the request in words of its own."""
    goal = job.goal
    others = effects(goal.request.turns)[-limits.LOOK_AHEAD :]
    if any(job.is_other_work(each) and not only_tells(each.tool) for each in others):
        return False
    beside = [hop for hop in goal.hops if hop not in job.way]
    if any(hop.sent_by.start >= job.handoff.sent_by.start for hop in beside):
        return False
    work = (text for each in job.done for text in words_of(each))
    told = stems(goal.answer) - Holdings([job.brief, goal.text, job.handoff.receiver.answer, *work]).stems
    return all(len(told & stems(hop.receiver.answer)) < 2 for hop in beside)


def _is_called_for(job: LastJob) -> bool:
    """The senders' instructions speak of the new job."""
    rules = Holdings(job.goal.grounds(job.handoff)[0]).stems
    ordered = frozenset(each for each in job.ordered - job.goal.known.stems if not WRITES.match(each))
    if word_count(ordered & rules) >= 2 and share(ordered, rules) >= 0.4:
        return True
    own = Holdings(texts(job.handoff.sent_by.inputs, Role.SYSTEM)).stems
    return any((ordered or job.new) & own & name_stems(each.tool) for each in job.done)
