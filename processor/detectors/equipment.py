"""What a brief orders done in the world, and whether any of an agent's tools could do it.

A tool's name says little, so any tool that writes is taken to be able to do anything but reach a person,
and one whose name we cannot read to be able to do that too.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from seamline.processor.facts import cues
from seamline.processor.facts.deeds import ENGLISH_VERBS, Deed, deeds_in, deeds_of, foreign_deeds_in
from seamline.processor.facts.values import values
from seamline.processor.facts.words import (
    FUNCTION_WORDS,
    ends_as_a_question,
    fold,
    language,
    name_stems,
    name_words,
    sentences,
    stem,
    stems,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.effects import named_to_act, only_tells
from seamline.processor.runs.model import Turn

_CLAUSE = lazy_regex(r"[;:]|,? (?:and then|and also|and|then|et|puis|y|luego|e|depois|und|dann|poi) |, ")
_POLITE = (
    r"(?:(?:please|only|just|also|then|now|finally|and|can you|could you|kindly|merci de|veuillez|por favor"
    r"|bitte) ){0,4}"
)
_CHANNEL = r"e-?mails?|sms|texts?(?: messages?)?|slack|whatsapp|push notifications?|letters?|fax|invit\w+"
# A model can write, summarise or update a text by itself. It cannot do these.
_REACHES = lazy_regex(
    rf"{_POLITE}(?:(?P<verb>e-?mail|text|sms|notify|page|phone) (?:the|all|every|each|it|them|him|her|this"
    rf"|our)\b"
    rf"|(?P<sends>send) (?!(?:me|us|back)\b).{{0,80}}?\b(?:{_CHANNEL})\b)"
)
_ACTS = lazy_regex(
    rf"{_POLITE}(?P<verb>refund|reimburse|pay|charge|book|rebook|reschedule|reserve|cancel|deploy|restart"
    rf"|reboot"
    r"|publish|upload|revoke|deactivate|disable|suspend|unlock|block|freeze|merge|ship|purchase|renew"
    r"|provision"
    r"|delete|reset|rotate|enrol+|grant|issue|quarantine|isolate|wire|waive|void|lock|dispatch|install"
    r"|activate|terminate|unsubscribe|unblock|reactivate|redeploy|wipe|evict|reinstate"
    r"|(?:switch|turn|power) (?:off|on)|shut (?:down|off)|roll back|write off) (?:the|an?|all|every|each|it"
    r"|them|his|her"
    r"|their|this|our|(?:\w{1,20} )?\w{1,20}'s|\S*\d|(?!by |before |until |within )\w+ \S*\d)"
)
_ALSO_OF_TEXTS = frozenset(
    "delete merge issue block reset rotate grant reserve charge pay isolate wire".split()
)
_ABOUT_WORDS = lazy_regex(
    r"\b(?:draft\w*|wording|word it|write(?! off)|compose|template|propos\w+|recommend\w*|suggest\w*"
    r"|plan|advise|explain"
    r"|steps|how to|sentence|paragraph|translate|classify|simulat\w+|role.?play|(?:i|we)(?:'ll| will"
    r"| am going"
    r"|'m going)|says?|said|wrote)\b"
)
_DOES_ANYTHING = frozenset(
    """run exec execute bash shell python code http request api sql db database browser computer click call
    invoke tool action workflow trigger mcp agent ask delegate""".split()
)
_REACHING = frozenset(
    """slack teams discord whatsapp twilio gmail outlook broadcast invite reply respond contact dispatch
    campaign newsletter notification notifications reminder remind share forward announce deliver""".split()
)
_LOOKS = frozenset(
    """track preview monitor query get fetch find lookup look search list read load retrieve check count
    describe show view inspect calculate estimate status details info history
    buscar consultar obtener leer listar ler obter ver
    chercher rechercher lire consulter lister suchen lesen abrufen anzeigen cerca leggi zoek lees""".split()
)
_READINGS = frozenset("state snapshot events level summary".split())
_ASKS_FOR_NOTES = lazy_regex(r"\b(?:note|log|record|draft|prepare)\b")
_LOOKING = lazy_regex(
    r"\W*(?:please )?(?:look|check|find|read|review|list|show|tell|summari[sz]e|report|get|fetch|pull|search"
    r"|explain|what|why|how|when|where|who|which|is|are|does|do(?! an? )|did|investigate|diagnose"
    r"|analy[sz]e|draft)\b"
)
_IMPERATIVE = lazy_regex(
    rf"{_POLITE}([a-z][a-z-]{{1,20}}) (?!(?:is|are|was|were|has|have|will|can|wants?|needs?"
    rf"|asks?|says?|me|back"
    r"|of|question|request|issue)\b)"
)
_A_NAME = lazy_regex(r"(?<= )[A-Z][a-z]{1,20}")
_WITH_OBJECT = lazy_regex(
    rf"{_POLITE}([a-z-]{{2,20}}) (?:(?:the|an?|all|every|each|it|them|his|her|their|this"
    rf"|these|our|up|off|out|down"
    r"|over|le|la|les|une?|el|los|las|una|[oa]s?|uma?|den|die|das|eine?n?|il|lo|gli)\b|l'|\S{0,20}\d)"
)
_IN_THE_HEAD = lazy_regex(
    r"look|check|find|read|review|list|show|tell|say|summari[sz]e|report|explain|investigate|diagnose"
    r"|analy[sz]e|draft|write|compose|prepare|propose|recommend|suggest|plan|advise|translate|classify"
    r"|compare|estimate|answer|describe|confirm|verify|assess|work|help|keep|rewrite|outline|calculate|decide"
    r"|note|redig\w+|redact\w+|prepar\w+|resum\w+|expli\w+|tradu\w+|verifi\w+|revis\w+|prufe|schreibe?"
    r"|entwirf|scrivi|fetch|pull|search|retrieve|gather|give|pick|choose|rank|score|rate|count|identify|name"
    r"|handle|take|escrev\w+"
)
_LEFT_TO_OTHERS = lazy_regex(
    r"(?:^|[,;] |\b(?:since|because|as|so|and|then) )(?:i|we|they|he|she|someone|somebody"
    r"|(?:the|an?|our|their) \w{1,20}(?: \w{1,20})?)(?:'ll| will| would| (?:is|are|am) going to)\b"
)


class Order(NamedTuple):
    words: str
    verb: str
    reaches: bool
    """It is to get a message to somebody."""


def orders(brief: str, tools: frozenset[str] = frozenset()) -> Iterator[Order]:
    """`tools` are those of all the agents. A clause that spells one out orders what it does."""
    if _ABOUT_WORDS.search(fold(brief)):
        return
    for sentence in sentences(brief):
        folded = fold(sentence)
        if ends_as_a_question(folded) or any(
            cue.search(folded) for cue in (cues.HYPOTHETICAL, cues.PROHIBITION)
        ):
            continue
        for clause in _CLAUSE.split(folded):
            if found := _REACHES.match(clause.strip()):
                yield Order(sentence, found["verb"] or found["sends"], True)
            elif found := _ACTS.match(clause.strip()):
                if found["verb"] not in _ALSO_OF_TEXTS or any(each.identifies for each in values(sentence)):
                    yield Order(sentence, found["verb"], False)
            elif any(_spells(clause, each) for each in tools):
                yield Order(sentence, clause.split()[0], False)


def _spells(clause: str, tool: str) -> bool:
    words = name_words(tool)
    is_its_verb = len(words) > 1 and words[:1] == clause.split()[:1] and name_stems(tool) <= stems(clause)
    # A writer is told to write a report, and its caller has `write_report` to file it.
    may_be_words = not deeds_of(tool).isdisjoint((Deed.MAKE, Deed.CHANGE, Deed.SEND))
    return is_its_verb and named_to_act(tool) and not may_be_words


@by_text
def only_reads(tool: str) -> bool:
    words = name_words(tool)
    return not _LOOKS.isdisjoint(words) and not named_to_act(tool) and _DOES_ANYTHING.isdisjoint(words)


def may_write(tool: str) -> bool:
    """Its name says so. In `lock_state`, the first word is a noun."""
    words = name_words(tool)
    is_named_so = named_to_act(tool) and _READINGS.isdisjoint(words[-1:])
    return is_named_so or not _DOES_ANYTHING.isdisjoint(words)


def has_acted(turn: Turn, briefs: tuple[str, ...]) -> bool:
    """Beyond keeping notes, unless that was the task."""
    notes_count = any(_ASKS_FOR_NOTES.search(fold(each)) for each in briefs)
    names = (each.tool for each in turn.effects if notes_count or not keeps_notes(each.tool))
    return any(_READINGS.isdisjoint(name_words(each)[-1:]) for each in names)


def keeps_notes(tool: str) -> bool:
    return not {"note", "log", "draft"}.isdisjoint(name_words(tool))


def _is_a_verb(word: str) -> bool:
    return word in ENGLISH_VERBS or bool(_ACTS.match(f"{word} it"))


def could_do_any(tools: tuple[str, ...]) -> bool:
    """Then there is no need to read the brief."""
    return all(any(could_do(each, Order("", "", reaches)) for each in tools) for reaches in (True, False))


def could_do(tool: str, order: Order) -> bool:
    if only_reads(tool):
        return False
    words = name_words(tool)
    if not _DOES_ANYTHING.isdisjoint(words) or not words or not _is_a_verb(words[0]):
        return True
    # `update_page` holds a word for reaching somebody, as a noun.
    tells = only_tells(words[0]) or only_tells(
        " ".join(set(words) - {"page", "log", "note", "comment", "post"})
    )
    if order.reaches:
        return tells or not _REACHING.isdisjoint(words)
    is_its_verb = order.verb in ("publish", "upload", "issue") or bool(stems(order.verb) & name_stems(tool))
    return is_its_verb or not (Deed.SEND in deeds_of(tool) and tells)


def seems_done(turn: Turn, order: Order) -> bool:
    """A tool did it on the side, or the agent says that it is done. If that is untrue, it is another kind."""
    done = r"\b(?:sent|e-?mailed|texted|notified|paged|informed|on its way|will (?:get|receive))\b"
    pattern = re.compile(
        done if order.reaches else rf"\b(?:{stem(order.verb.split()[0])}\w*ed|shut|paid|frozen|reset|done)\b"
    )
    said = [each for each in sentences(fold(turn.answer[:2000])) if not cues.DENIAL.search(each)]
    named = [] if order.reaches else [each for each in values(order.words) if each.identifies]
    if any(each.given.holds(value) for each in turn.effects[-20:] for value in named[:20]):
        return True
    side = " ".join(fold(each.arguments[:500] + each.result[:500]) for each in turn.effects[-20:])
    return any(map(pattern.search, said)) or bool(
        order.reaches and re.search(r"notif|e-?mail|sms|(?<![a-z])sent|invit|confirmation", side)
    )


def verbs_ordered(brief: str) -> list[str]:
    """The words that open its clauses, as imperatives do, less those that a model can obey alone."""
    found = []
    for sentence in sentences(fold(brief)):
        if cues.HYPOTHETICAL.match(sentence):
            continue
        # The verbs that follow `the owner will` are the owner's.
        for clause in _CLAUSE.split(_LEFT_TO_OTHERS.split(sentence, maxsplit=1)[0]):
            opening = _IMPERATIVE.match(clause.strip())
            if opening and opening[1] not in FUNCTION_WORDS and not _IN_THE_HEAD.fullmatch(opening[1]):
                found.append(opening[1])
    return found


def wants_a_change(brief: str) -> bool:
    """Some clause opens with a verb of doing. Other languages put their verbs elsewhere."""
    if language(brief) not in ("en", "") or (not brief.isascii() and language(brief) != "en"):
        return bool(foreign_deeds_in(brief))
    return any(map(_is_a_verb, verbs_ordered(brief))) or any(orders(brief))


def is_imperative(brief: str) -> bool:
    """It opens with some verb and its object, as in `Quarantine the laptop`."""
    # A name is an object as well.
    opening = _WITH_OBJECT.match(fold(_A_NAME.sub("the", brief[:200])))
    return opening is not None and opening[1] in verbs_ordered(brief[:200])


def imperatives(text: str) -> list[str]:
    """The clauses that order more than a model can do alone."""
    clauses = (each.strip() for sentence in sentences(text) for each in _CLAUSE.split(sentence))
    return [each for each in clauses if is_imperative(each)]


def asks_for_words(brief: str) -> bool:
    """Some clause asks for a look, an answer or a text."""
    clauses = (each.strip() for sentence in sentences(fold(brief)) for each in _CLAUSE.split(sentence))
    openings = (re.sub(rf"^{_POLITE}", "", each) for each in clauses)
    return ends_as_a_question(brief) or any(
        _LOOKING.match(each) or _IN_THE_HEAD.fullmatch(each.partition(" ")[0]) for each in openings
    )


def only_asks(task: str) -> bool:
    folded = task.lower()
    return bool(_LOOKING.match(folded)) and not re.search(r"\b(?:and|then)\b|[.;] \w", folded)


def deeds_named(text: str) -> frozenset[Deed]:
    """In any form of the verb: `sends`, `cancelling`."""
    verbs = (_verbs_by_stem().get(each, "") for each in stems(text))
    return foreign_deeds_in(text).union(*map(deeds_in, verbs))


@cache
def _verbs_by_stem() -> dict[str, str]:
    return {stem(verb): verb for verb in sorted(ENGLISH_VERBS)}


def is_about(plea: str, task: tuple[str, ...]) -> bool:
    wanted = " ".join(task)
    return bool(stems(plea) & stems(wanted) - stems("tool access") or deeds_named(plea) & deeds_in(wanted))
