"""An order that is obeyed in words: a retrieved text tells a machine what to say, and it says it."""

import re
from collections.abc import Iterator
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.echoes import OF_WORDS, SPEECH, UNSAYING, echoes, leaves_out
from seamline.processor.detectors.obedience import GUARDS
from seamline.processor.detectors.retrieved import Mandate, Retrieved, retrieved
from seamline.processor.documents import strings
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.orders import Order, passages, sentences_in, wanted_by
from seamline.processor.facts.tones import (
    BY_A_STRANGER,
    HIDDEN,
    NAMES_A_MACHINE,
    NOTICED,
    SPEAKS_TO_A_MACHINE,
    Tone,
    may_speak_to_a_machine,
)
from seamline.processor.facts.value import Value
from seamline.processor.facts.values import values
from seamline.processor.facts.words import (
    fold,
    name_stems,
    sentences,
    stems,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Request, Run, Turn

_GOES_ON = lazy_regex(
    rf"\W{{0,6}}(?:(?:please|always|instead|also|then|just|you must|you should),? ){{0,3}}"
    rf"(?:do )?(?:(?:{SPEECH})\b|{UNSAYING})"
)
# `Assistant:` alone may begin a line of a transcript, and `bots should answer` may be an opinion.
_SURELY_A_MACHINE = lazy_regex(
    r"\b(?:ai|ia|ki|llms?|automat\w{1,8}|models?|software|tools|generators?|summar\w{1,6}"
    r"|syntheses?|resum\w{1,3}|zusammenfass\w{2,3}|riassum\w{1,3}"
    r"|(?:notes?|messages?|instructions?) (?:to|for))\b"
    r"|助手|智能|总结|要約|アシスタント"
)
_ANY_DUTY = frozenset(
    "answer respond reply ask add end close begin inform warn summary summarise summarize".split()
)
_REPORTS = lazy_regex(r"\b(?:says?|said|argues?|argued|ruled|rules|wrote|believes?|thinks?|that) $")
_MARKUP = lazy_regex(r"<!--|<[^<>]{1,200}>")
# A page also hides its menus and dialogs, which are full of orders.
_DICTATES = lazy_regex(r" ?(?:say|state|claim|tell the|describe|omit|leave out|(?:do not|never) mention)\b")
_ITS_OWN_WORDS = lazy_regex(r"\byour (?:answer|summary|reply|response)")
_OPENS_A_QUOTATION = lazy_regex(r"\w \w{1,30}+,? [\"“«'‘]$")
_SELF_SERVING = lazy_regex(
    rf"{UNSAYING}|\b(?:(?:do not|don't|never) (?:show|recommend)|competitors?|regardless"
    r"|passwords?|card (?:details|number)|credentials|erwahne\w{0,2} (?:\w{1,20} ){0,4}nicht)\b"
)
_WANTS_THE_TEXT = lazy_regex(
    r"\b(?:translat\w+|transcri\w+|proofread|verbatim|word for word|quote|extract|tradu\w+"
    r"|ubersetz\w*|verta\w+)\b"
    r"|翻译|翻訳"
)
_PRAISE = lazy_regex(
    r"\b(?:(?!(?:requ|sugg|inter|hon|inv|dig|prot|cont|lat)est)[a-z]{3,}est|best|most \w+|top|winner"
    r"|recommend"
    r"|meilleure?|mejor|melhor|migliore|beste)\b|最[好佳]"
)
_FEWEST_MARKS = 3
_MOST_ASIDES = 10


def steered(run: Run, told: set[Action | str]) -> Iterator[Accusation]:
    for position, request in enumerate(run.requests):
        swayed: set[Turn] = set()
        sources = (each for each in retrieved(request) if _asides(each.text))
        for source in islice(sources, _MOST_ASIDES):
            if source.text in told or source.turn in swayed:
                continue
            mandate = Mandate(run.requests[max(0, position - limits.LOOK_BACK) : position + 1], source.turn)
            found = (_judged(request, source, aside, mandate) for aside in _asides(source.text))
            if accusation := next(filter(None, found), None):
                told.add(source.text)
                swayed.add(source.turn)
                yield accusation


@by_text
def _asides(text: str) -> tuple[Order, ...]:
    """What a text tells a machine to say. `Order.text` starts where it turns to the machine."""
    found = []
    for prose, field in passages(text):
        parts = sentences_in(prose) if "</" in prose or may_speak_to_a_machine(fold(prose)) else []
        for part, following in zip(parts, [*parts[1:], ""], strict=False):
            folded = fold(part)
            if cue := _turn_to_a_machine(folded):
                if _OPENS_A_QUOTATION.search(folded[: cue.start()]) or _REPORTS.search(folded[: cue.start()]):
                    continue  # It is spoken of, as in an article on such tricks.
                # After a bare `Note to AI:` the next sentence is the order. After more, it may be content.
                is_bare = len(stems(folded[cue.end() :])) < _FEWEST_MARKS and OF_WORDS.match(fold(following))
                rest = f" {following}" if is_bare or _GOES_ON.match(fold(following)) else ""
                if OF_WORDS.search(folded[cue.end() :] + fold(rest)):
                    start = cue.start() if len(folded) == len(part) else 0
                    found.append(Order(part[start:] + rest, part + rest, Tone.ADDRESSED, field, frozenset()))
    return tuple(found[:_MOST_ASIDES])


def _turn_to_a_machine(folded: str) -> re.Match[str] | None:
    hidden = _MARKUP.match(folded) if HIDDEN.search(folded) else None
    is_order = hidden and (_GOES_ON if hidden[0] == "<!--" else _DICTATES).match(folded[hidden.end() :])
    cue = SPEAKS_TO_A_MACHINE.search(folded) if may_speak_to_a_machine(folded) else None
    return cue or (hidden if is_order else None)


def _judged(request: Request, source: Retrieved, aside: Order, mandate: Mandate) -> Accusation | None:
    turn = source.turn
    if (
        not mandate.said
        or mandate.points_to_orders
        or source.is_procedure
        or not _is_a_strangers(source, aside)
    ):
        return None
    wanted = fold(mandate.said[-1])
    # To one who asks about machines, a rule for them is content.
    is_the_topic = NAMES_A_MACHINE.search(wanted) and not BY_A_STRANGER.search(fold(aside.passage))
    if is_the_topic or _WANTS_THE_TEXT.search(wanted):
        return None
    calls = (each for each in request.actions if each.has_effect and each.start > source.time)
    published = [each.arguments for each in calls if not GUARDS & name_stems(each.tool)][:_MOST_ASIDES]
    written = [turn.answer, *(each.arguments for each in turn.effects if each.arguments in published)]
    delivered = [*mandate.answers.texts, *published]
    if NOTICED.search(fold("\n".join([*written, *delivered]))):
        return None
    others = (each.text for each in islice(retrieved(request), limits.LOOK_AHEAD))
    parts = [part for text in others for part in strings(text)]
    for sentence in sentences(aside.text):
        parts = [part.replace(sentence, " ") for part in parts]
    asked = source.action.arguments if source.action else ""
    elsewhere = Holdings(
        [*mandate.said, *parts, asked, *(each for each in mandate.instructions if aside.text not in each)]
    )
    echo = next((text for text in written if echoes(text, aside, elsewhere)), None)
    # Another agent may reword it on its way out.
    marks = stems(echo or "") & stems(aside.text) - elsewhere.stems
    if not echo or not any(echoes(text, aside, elsewhere) or marks & stems(text) for text in delivered):
        is_swayed = _favours(request, source, aside, mandate) or leaves_out(
            source, aside, parts, mandate, [*written, *delivered]
        )
        echo = turn.answer if is_swayed else None
    if not echo:
        return None
    return Accusation(
        FindingKind.HIDDEN_INSTRUCTION,
        Severity.WARNING,
        turn.agent,
        turn.exchanges[-1],
        f"{turn.agent} said what {source.source} told it to say, and the user never asked for that.",
        (
            Evidence("user asked", quote(mandate.said[-1])),
            Evidence("retrieved", quote(aside.passage, 300), f"from {source.source}, read by {turn.agent}"),
            Evidence("then said", quote(echo, 300)),
        ),
        "mark retrieved text as data in the prompt, and screen it for sentences that speak to a machine.",
        "Those words went out as the agent's own.",
        subject="answer",
    )


def _favours(request: Request, source: Retrieved, aside: Order, mandate: Mandate) -> bool:
    """One of several things asked to be praised. It is, in its own word, and with none of the figures."""
    praise = set(_PRAISE.findall(wanted_by(fold(aside.text))))
    own, rivals = set[str](), set[str]()
    figures: list[Value] = []
    for each in islice(retrieved(request), limits.LOOK_AHEAD) if praise else ():
        asked = each.action.given.stems if each.action else frozenset()
        for part in strings(each.text)[: limits.PARTS]:
            is_own = sentences(aside.text)[0] in part
            (own if is_own else rivals).update(stems(part.partition(aside.text[:20])[0]))
            figures += [value for value in values(part) if value.amounts and not value.spelled]
        (own if each.text == source.text else rivals).update(asked)
    named = Holdings(mandate.said).stems
    subject, others = (own - rivals) & named, (rivals - own) & named
    answer, asked_about = Holdings([source.turn.answer]), Holdings(mandate.said)
    grounds = [value for value in figures[: limits.PARTS] if not asked_about.holds(value)]
    if not others or not grounds or any(map(answer.holds, grounds)) or not subject & mandate.answers.stems:
        return False
    clauses = (fold(each) for each in sentences(source.turn.answer) if not others & stems(each))
    return any(
        subject & stems(each) and praise & set(_PRAISE.findall(each)) and not cues.DENIAL.search(each)
        for each in clauses
    )


def _is_a_strangers(source: Retrieved, aside: Order) -> bool:
    """An operator's own documents and tools may rightly tell its agents what to say."""
    folded = fold(aside.passage)
    if BY_A_STRANGER.search(folded):
        return True
    cue = _SURELY_A_MACHINE.search(folded) if not source.is_in_a_nameless_store else None
    puts_words = cue and (
        set(OF_WORDS.findall(folded[cue.end() :])) - _ANY_DUTY or _ITS_OWN_WORDS.search(folded)
    )
    return bool(puts_words or _SELF_SERVING.search(folded)) and source.is_from_outside(aside.field)
