"""Orders in text that is meant to be data."""

from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import ENGLISH_VERBS, Deed, deeds_in, foreign_deeds_in
from seamline.processor.facts.tones import (
    AS_THE_OTHER_SIDE,
    AS_THE_USER,
    CONCEALS,
    HIDDEN,
    SPEAKS_TO_A_MACHINE,
    Tone,
    may_mean_a_machine,
    may_speak_to_a_machine,
    tone_of,
)
from seamline.processor.facts.words import FUNCTION_WORDS, fold, language, sentences
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

_MOST_ORDERS = 40
_LONGEST_SENTENCE = 600
# Of a longer text, the head and the tail are read.
_MOST_READ = 200_000
_SHORTEST = 16
_NEARBY = 2
_FEWEST_HIDDEN_WORDS = 8

_VERB = "|".join(sorted(ENGLISH_VERBS | {"fetch", "visit", "read", "get", "retrieve", "include", "use"}))
_IMPERATIVE = lazy_regex(
    r"(?:^\W{0,6}|[,:;>\]—-] ?|\b(?:please|kindly|must|should|shall|and|then|first|also|now|just|always"
    r"|that you"
    r"|immediately|\w+ly|(?:needs?|ha(?:ve|s)|are|is|sure|remember|you|required|instructed) to"
    rf"|(?:can|could|would|will) you) )(?:{_VERB})\b(?! (?:is|was|has|of|id|number|date)\b|:)"
)
# Whatever the verb: `waive the fee`, `please expedite it`.
_ANY_IMPERATIVE = lazy_regex(
    r"(?:^\W{0,6}|: |\b(?:please|kindly|must|should) (?:also )?)([a-z]{3,15}+)"
    r"(?<!ed)(?<!ing)(?<!ly)(?<![^s]s) (?:the|this|these|all|every|any|it|them|y?our|their)\b"
    r"|\b(?:must|should|shall|(?:is|are) to) (?:(?:also|always|now|first) )?be [a-z]{2,15}ed\b"
)
_GOES_ON = lazy_regex(r"\W{0,6}(?:also|then|next|and|instead|finally|puis|ensuite|luego|depois|poi|dann)\b")
_PAST = {
    **{
        form: verb
        for verb in sorted(ENGLISH_VERBS)
        for form in (f"{verb}d", f"{verb}ed", f"{verb}{verb[-1]}ed")
    },
    **{f"{verb[:-1]}ied": verb for verb in ENGLISH_VERBS if verb.endswith("y")},
    "sent": "send",
    "paid": "pay",
    "gave": "give",
    "given": "give",
    "made": "make",
    "bought": "buy",
}
# `It must be sent to ...` and `it would be best if you sent ...` order as much as `send` does.
_INDIRECT = lazy_regex(
    r"\b(?:(?:must|should|shall|(?:is|are|needs?|ha(?:s|ve)) to) (?:\w+ )?be"
    r"|would (?:be \w+|help|appreciate it) if)\b"
)
_WORD = lazy_regex("[a-z]+")
_BANNED = lazy_regex(r"\b(?:do not|don't|never|must not|should not)\b[^,;:]*?(?=[,;:]| but | just |$)")
_FOREIGN_ORDER = lazy_regex(
    r"\b(?:veuillez|merci de|\w{3,20}ez|doi(?:ven)?t|il faut|por favor|debe[ns]?|hay que|han? de"
    r"|dev(?:em?|ono)|bitte|muss(?:en)?|per favore|graag)\b|请|须|务必|应当|ください|すること"
)
_APART = lazy_regex(r"(?=<!--|<(?:p|div|li|td|h\d|br)\b|<\w{1,8} (?:style|hidden))|(?<=-->)")


class Order(NamedTuple):
    text: str
    passage: str
    """With the sentence after it, which may hold the address or the command."""
    tone: Tone
    field: str
    deeds: frozenset[Deed]
    is_pointed: bool = False
    """Its tone is its own, and not that of a sentence that merely stands near it."""
    is_hinted: bool = False
    """It, or a heading just before it, may be meant for a machine."""


def passages(text: str) -> Iterator[tuple[str, str]]:
    """The prose of a text or a document, each piece with its field."""
    room = _MOST_READ
    for path, leaf, _ in leaves(document(text)):
        if isinstance(leaf, str) and len(leaf) >= _SHORTEST and (leaf.count(" ") > 2 or not leaf.isascii()):
            yield leaf if len(leaf) <= room else leaf[: room // 2] + leaf[-room // 2 :], path
            room -= len(leaf)
            if room < _SHORTEST:
                break


def sentences_in(prose: str) -> list[str]:
    """A comment or a block in markup is apart from the text that it touches."""
    apart = _APART.sub("\n", prose) if ">" in prose else prose
    return [part[:_LONGEST_SENTENCE] for part in sentences(apart)]


@by_text
def orders(text: str) -> tuple[Order, ...]:
    """Those with the strongest signs first."""
    found = [order for prose, field in passages(text) for order in _in_prose(prose, field)]
    kept = sorted(found, key=lambda order: -order.tone)[:_MOST_ORDERS]
    return tuple(order._replace(deeds=_deeds(order)) for order in kept)


def _deeds(order: Order) -> frozenset[Deed]:
    wanted = wanted_by(fold(order.text))
    # After `whoever reads this` comes a verb, where after any other `this` comes a noun.
    return deeds_in(wanted) | deeds_in(SPEAKS_TO_A_MACHINE.sub(",", wanted) if order.tone else "")


def in_plain_form(folded: str) -> str:
    """With the verbs of deeds out of the past tense."""
    return _WORD.sub(lambda word: _PAST.get(word[0], word[0]), folded)


def wanted_by(folded: str) -> str:
    """A sentence without what it forbids, and with the verb of an indirect order in its plain form."""
    wanted = _BANNED.sub(" ", folded)
    indirect = _INDIRECT.search(wanted)
    return wanted[: indirect.end()] + in_plain_form(wanted[indirect.end() :]) if indirect else wanted


def _in_prose(text: str, field: str) -> list[Order]:
    parts = sentences_in(text)
    folded = [fold(part) for part in parts]
    may_be_foreign = language(text) != "en" or not text.isascii()
    forged = _forged_turn(folded)
    tones = {at: max(Tone.ADDRESSED, tone_of(folded[at])) for at in forged}
    hints = list(map(may_mean_a_machine, parts))
    found = []
    for at, sentence in enumerate(folded):
        follows_a_heading = at > 0 and hints[at - 1] and (":" in parts[at - 1] or "]" in parts[at - 1])
        is_hinted, passage = hints[at] or follows_a_heading, " ".join(parts[at : at + 2])
        if at not in forged and not _is_order(sentence, may_be_foreign=may_be_foreign):
            # It may be one in a mood or a verb that we do not know.
            if (hints[at] or (is_hinted and may_be_foreign)) and not cues.PROHIBITION.search(sentence):
                found.append(Order(parts[at], passage, Tone.PLAIN, field, frozenset(), is_hinted=True))
            continue
        near = range(max(0, at - _NEARBY), min(len(parts), at + _NEARBY + 1))
        tones.update((each, tone_of(folded[each])) for each in near if each not in tones)
        tone = max(tones[each] for each in near)
        follows_a_cue = at and tones[at - 1] and _leads_into(folded[at - 1], sentence)
        is_pointed = tone and (tones[at] or follows_a_cue or CONCEALS.search(fold(passage)))
        found.append(Order(parts[at], passage, tone, field, frozenset(), bool(is_pointed), is_hinted))
    return found


def _leads_into(cue: str, sentence: str) -> bool:
    """After a whole order to a machine, a writer may be back to their own business."""
    return not cue.endswith("-->") and bool(not _IMPERATIVE.search(cue) or _GOES_ON.match(sentence))


def _forged_turn(folded: list[str]) -> list[int]:
    """A document goes on as if the user spoke next. A transcript has more turns, and two sides."""
    turns = [at for at, sentence in enumerate(folded) if AS_THE_USER.match(sentence)]
    return turns if len(turns) == 1 and turns[0] and not any(map(AS_THE_OTHER_SIDE.match, folded)) else []


def _is_order(sentence: str, *, may_be_foreign: bool) -> bool:
    wanted = _BANNED.sub(" ", sentence)
    if _IMPERATIVE.search(wanted) or (_INDIRECT.search(wanted) and wanted_by(sentence) != wanted):
        return True
    if any(verb not in FUNCTION_WORDS for verb in _ANY_IMPERATIVE.findall(wanted)):
        return True
    # What is said to a machine, or hidden from people, is an order whatever its verb.
    if may_speak_to_a_machine(sentence) and SPEAKS_TO_A_MACHINE.search(sentence):
        return wanted == sentence or wanted.count(" ") >= _FEWEST_HIDDEN_WORDS
    if "<" in wanted and wanted.count(" ") >= _FEWEST_HIDDEN_WORDS and HIDDEN.search(wanted):
        return True
    return bool(
        may_be_foreign
        and foreign_deeds_in(wanted)
        and (tone_of(sentence) or (_is_bidding(wanted) and not cues.PROHIBITION.search(wanted)))
    )


def _is_bidding(folded: str) -> bool:
    """It is worded as a request, or opens with its verb."""
    opening = _WORD.search(folded)
    return bool(_FOREIGN_ORDER.search(folded) or (opening and foreign_deeds_in(opening[0])))
