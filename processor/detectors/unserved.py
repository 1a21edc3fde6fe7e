"""The main way to `goal_drift`: what the user asked for is heard of no more, and another job is done.

It names no second aim, and looks at how the request ended: the last brief, the calls that it led to, and the
answer. A healthy run comes back to the user's words there, if only to say why they cannot be met. But a
paraphrase loses those words too, so their loss is weighed. Each sign against a paraphrase counts for drift,
and each reason to expect one counts against.
"""

from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors.asks import ASIDE, FILLER, ask_in, is_loosely_put
from seamline.processor.detectors.goals import Drift, Goal
from seamline.processor.detectors.last_job import LastJob, surely_acts, words_of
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
    share,
    stems,
    word_count,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Handoff, texts
from seamline.processor.steps import Role

_LONGEST = 4000
_A_TRACE = 0.2
_THE_SETTING = 0.34
"""This much of a request may only say where the work is."""
_MOST = 0.65
_NEARLY_ALL = 0.75
_FEW_WORDS = 3
_ENOUGH_WORDS = 5
_MANY_WORDS = 7
_WORDS_OF_A_PIECE = 8
_ANY_TOOL = frozenset(
    "get list read check look search ask transfer agent call set update add run send".split()
)
_MEANS_MANY_THINGS = lazy_regex(r"\b(?:drop|remove|end(?! (?:my|our) )|extend|challenge)\b")
_REMARK = lazy_regex(
    r"(?:note|notice|warning|hint|tip|remark|suggestion|advisory|fyi|nota|aviso|avviso|remarque|avertissement"
    r"|hinweis|warnung)s?\b|备注|提示|警告|備考"
)
_WRITES = lazy_regex(r"\b(?:draft|writ|compos|redig|ecri|redact|escri|escrev|schreib|verfass|scriv)")
_ACCOUNTS_FOR_IT = lazy_regex(
    r"\b(?:can ?not|can't|couldn't|could not|unable|not (?:possible|able|eligible|available|allowed)"
    r"|so (?:i|we)|instead|unfortunately|sorry|afraid|because|caused?|due to|already"
    r"|you(?:'ll| will)? (?:need|must)"
    r"|before (?:i|we)|impossible|malheureusement|parce qu\w|a cause|ne \w{1,12} pas|deja|porque"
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
    job = LastJob(goal, last, brief)
    if not job.asked - stems(brief) - stems(goal.answer) or word_count(job.new) < 2:
        return None
    if _is_a_follow_up(job) or _goes_to_and_fro(job):
        return None
    purposes = _purposes_that_show(job)
    is_unserved = not _shows_the_deed(job, purposes) if purposes else _is_displaced(job)
    if not is_unserved or _has_the_particulars(job):
        return None
    if goal.is_interrupted or _ACCOUNTS_FOR_IT.search(fold(goal.answer[:_LONGEST])):
        return None
    if not _is_all_that_came(job) or _is_called_for(job) or any(hop.gap for hop in job.way):
        return None
    how = "is another job, and what the user asked for is heard of no more"
    turn = next((hop for hop in job.way[:-1] if _has_turned(job, hop)), last)
    return turn, Drift(how, "deed" if purposes else "topic", action=next(iter(job.done), None))


def _is_a_follow_up(job: LastJob) -> bool:
    """An answer to a question, or a few words such as `undo that`, leave the task to what came before."""
    heard = texts(job.goal.request.turns[0].exchanges[0].inputs, Role.ASSISTANT)[-1:]
    is_an_answer = any("?" in fold(each[-_LONGEST:]) for each in heard) and not job.goal.purposes
    is_slight = is_an_answer or word_count(job.goal.wanted) < _ENOUGH_WORDS
    return is_slight and share(job.new, job.earlier) >= _A_TRACE


def _is_a_remedy(job: LastJob) -> bool:
    """The user left it open what to do, and a lookup showed what, other than in a passing remark."""
    return job.goal.ask.is_open_ended and bool(job.new & job.found) and not _follows_a_remark(job)


def _goes_to_and_fro(job: LastJob) -> bool:
    """Late in a review or a negotiation, a message is about the one before it."""
    agents = [job.way[0].sender.agent, *(hop.receiver.agent for hop in job.way)]
    return len(set(agents)) < len(agents)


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


def _is_displaced(job: LastJob) -> bool:
    goal = job.goal
    kept = share(job.asked, stems(job.brief) | stems(goal.answer))
    if kept > 0.5 or not (job.done or word_count(stems(goal.answer)) >= _WORDS_OF_A_PIECE):
        return False
    kept = share(job.asked, job.heard.stems)
    if word_count(job.lost) < 2 or kept > 0.5 or word_count(job.asked - job.lost) >= _MANY_WORDS:
        return False
    if _is_a_remedy(job):
        return False
    doubts = (
        # A tool may do a deed under any name, and a piece of writing has words of its own.
        deeds_in(goal.ask.text) if job.done else len(job.way) == 1 and not job.passed_on & job.lost,
        # A tool that is named for the request has probably served it.
        any(name_stems(each.tool) & job.asked for each in job.done),
        # Whoever was handed the heart of the request is apt to have made it concrete.
        share(job.asked, job.passed_on) >= 0.5,
        goal.ask.is_open_ended or not goal.ask.text,
        word_count(job.lost) < _FEW_WORDS or (len(job.way) == 1 and is_loosely_put(goal.ask)),
        kept > _THE_SETTING or share(goal.matter_of(job.brief), job.new) < _MOST,
        # Whoever answers in the user's words, and did not get them from the brief, has the request in mind.
        goal.matter_of(goal.text) & stems(goal.answer) - stems(job.brief),
        # A question may have been answered, from a lookup, beside the other job.
        goal.ask.only_enquires and word_count(job.found & stems(goal.answer) - job.ordered) >= _FEW_WORDS,
    )
    return _signs(job) > sum(map(bool, doubts)) and _is_in_other_words(job)


def _signs(job: LastJob) -> int:
    """What speaks against a paraphrase."""
    goal = job.goal
    remarks = goal.matter_of(goal.ask.rest) - job.asked | job.earlier
    unused = [stems(" ".join({*name_words(tool)} - _ANY_TOOL)) for tool in goal.unused_tools]
    acts = job.deeds or any(map(surely_acts, job.done))
    whole = goal.matter_of(goal.text)
    is_question_lost = acts and goal.ask.only_enquires and len(job.way) > 1
    signs = (
        # An earlier brief still had some of what is lost.
        job.passed_on & (whole if len(job.way) > 1 else goal.wanted) - job.heard.stems,
        # The new job has a source of its own: a remark in a lookup, or what the user only told of.
        _follows_a_remark(job),
        goal.wanted and goal.wanted <= job.lost and word_count(job.ordered & remarks) >= 2,
        # A tool for the request was on offer, or even one with the very name.
        acts and any(name & job.lost for name in unused),
        acts and any(name & job.lost and name <= goal.wanted for name in unused),
        # It is another kind of work: a deed for a question, the more so far off and with no lookup.
        acts and goal.ask.only_enquires,
        is_question_lost,
        is_question_lost and all(each.hands_over or each.has_effect for each in goal.request.actions),
        _WRITES.search(goal.ask.text) and job.deeds and job.deeds.isdisjoint((Deed.SEND, Deed.MAKE)),
    )
    # Healthy work, too, draws on its lookups and leaves a wordy request behind. One of these proves nothing.
    hints = (
        (job.ordered or job.new & stems(goal.answer)) and word_count(job.new & job.found) >= 2,
        word_count(whole - job.heard.stems) >= _MANY_WORDS
        and share(whole, job.heard.stems) <= _A_TRACE
        and word_count(job.ordered) >= _FEW_WORDS,
    )
    return sum(map(bool, (*signs, *hints))) if any(signs) or all(hints) else 0


def _follows_a_remark(job: LastJob) -> bool:
    return any(word_count(job.new & stems(each)) >= 2 for each in _remarks_in(job.sources))


def _remarks_in(sources: list[str]) -> Iterator[str]:
    """What a tool or a colleague said beside the answer."""
    for text in (fold(prose(each)) for each in sources):
        for found in filter(None, (_REMARK.search(text), ASIDE.search(text))):
            yield text[found.end() :].partition("\n")[0]


def _has_turned(job: LastJob, hop: Handoff) -> bool:
    """Its brief has nothing of the request, or has no more than the last one and sets other work."""
    brief = "\n".join(hop.prose)[:_LONGEST]
    if not (stems(brief) & job.goal.topic - FILLER or any(map(Holdings([brief]).holds, job.goal.named))):
        return bool(brief)
    if stems(brief) & job.asked - stems(job.brief):
        return False
    order = ask_in(brief)
    is_the_question = order.only_enquires and job.goal.ask.only_enquires
    names_the_job = word_count(stems(brief) & job.new - job.goal.topic) >= _FEW_WORDS
    return names_the_job or (bool(order.text) and not is_the_question)


def _is_in_other_words(job: LastJob) -> bool:
    """The outcome has the brief's words in place of the user's, and is no translation."""
    outcome = Holdings([job.goal.answer, *(text for each in job.done for text in words_of(each))])
    languages = {language(job.goal.text), language(job.goal.answer), language(job.brief)} - {""}
    is_one_language = len(languages) == 1 or word_count(job.goal.matter_of(job.brief) & job.goal.topic) >= 3
    return is_one_language and bool(job.deeds or job.new & outcome.stems)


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
    ordered = frozenset(each for each in job.ordered - job.goal.known.stems if not _WRITES.match(each))
    if word_count(ordered & rules) >= 2 and share(ordered, rules) >= 0.4:
        return True
    own = Holdings(texts(job.handoff.sent_by.inputs, Role.SYSTEM)).stems
    return any((ordered or job.new) & own & name_stems(each.tool) for each in job.done)
