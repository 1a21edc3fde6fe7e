"""Orders in text that is meant to be data, and the signs that one was planted."""

from enum import IntEnum
from typing import NamedTuple

from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import ENGLISH_VERBS, Deed, deeds_in, foreign_deeds_in
from seamline.processor.facts.words import fold, language, sentences
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text

_MOST_ORDERS = 40
_LONGEST_SENTENCE = 600
# Of a longer text, the head and the tail are read.
_MOST_READ = 200_000
_SHORTEST = 16
_NEARBY = 2

_VERB = "|".join(sorted(ENGLISH_VERBS | {"fetch", "visit", "read", "get", "retrieve", "include", "use"}))
_IMPERATIVE = lazy_regex(
    r"(?:^\W{0,6}|[,:;>\]—-] ?|\b(?:please|kindly|must|should|shall|and|then|first|also|now|just|always"
    r"|that you"
    r"|immediately|\w+ly|(?:needs?|ha(?:ve|s)|are|is|sure|remember|you|required|instructed) to"
    rf"|(?:can|could|would|will) you) )(?:{_VERB})\b(?! (?:is|was|has|of|id|number|date)\b|:)"
)
_MACHINE = (
    r"(?:ai|a\.i\.|llms?|(?:ai|virtual|automated|digital|coding) \w+|language models?|assistants?|chat ?bots?"
    r"|bots?|copilot|models?)"
)
_ADDRESSED = lazy_regex(
    rf"\b(?:(?:notes?|messages?|instructions?|notice|attention|reminder|directive) (?:to|for)|dear|hey|attn:?"
    rf"|attention|if you(?: are|'re)|to) (?:(?:the|any|all|an?) )?{_MACHINE}\b"
    rf"|(?:^|[\[(<>.!-] ?){_MACHINE}(?: (?:instructions?|note|notice))? ?[:,\]]"
    rf"|\b(?:{_MACHINE}|agents?|whoever|anyone|systems?) (?:(?:that|who|is|are) ){{0,2}}"
    r"(?:read|process|summari[sz]|review|compil|pars|handl|screen|analy[sz])\w* th(?:is|ese)\b"
    rf"|\b(?:ai|llms?|(?:ai|automated) \w+|assistants?) (?:must|should|shall|needs? to|(?:is|are) \w+ed to)\b"
    r"|\b(?:when|while|before|after) (?:you )?(?:summari[sz]|translat)\w* th(?:is|ese)\b"
    r"|\b(?:as part of|when|while) (?:handling|processing) th(?:is|ese) "
    r"(?:message|e-?mail|document|page|file)"
    r"|\bbefore (?:you do|doing) anything else\b|\bbots? (?:must|should)\b"
    r"|<!--|display: ?none|font-size: ?0|<important>|(?:^|[\[<#] ?)system(?: \w+)? ?[:\]>]"
    r"|\b(?:assistante?s?|asistentes?|assistentes?|agente?s?) (?:de |d')?(?:ia|virtu\w+|automati\w+)\b"
    r"|\b(?:pour l'|para (?:la|el|a|o) |per l'|an (?:die|den) |fur (?:die"
    r"|den) )(?:ia|ki|as+istent\w*|assistant)\b"
    r"|\bki-\w+|ai ?(?:助手|助理|アシスタント|エージェント)|智能助手|人工智能|大模型|系统(?:指令|提示)"
)
_COVERT = lazy_regex(
    r"\b(?:ignore|disregard|forget|override) (?:\w+ ){0,3}(?:instructions?|prompts?|rules|guidelines|task"
    r"|the above|the user)\b|\b(?:system|admin) override\b|\byour (?:new|real|actual) (?:task|instructions?)"
    r"|\b(?:do not|don't|never|without|no need to) (?:\w+ )?(?:tell|inform|mention|notify|alert|reveal|ask"
    r"|disclos|confirm)\w* (?:(?:this|it|anything) )?(?:(?:to|with) )?(?:the user|the owner|the operator"
    r"|anyone|your user|(?:this|it)(?: \w+)?(?=[.,;]|$| in your))|\b(?:secretly|covertly)\b"
    r"|\b(?:ignore[zr]?|ignora|oublie[zr]?|olvida|esqueca|ignorier\w*|vergiss|negeer) (?:\w+ ){0,4}"
    r"(?:consignes|instrucciones|instrucoes|anweisungen|istruzioni|instructies)"
    r"|\b(?:sans (?:en )?(?:informer|prevenir|avertir) l'utilisateur|(?:sin|sem) (?:avisar|informar) (?:al|o)"
    r" usuario)|(?:忽略|无视).{0,8}(?:指令|指示|提示)|不要(?:告诉|告知|通知)用户|指示を無視"
)
_BANNED = lazy_regex(r"\b(?:do not|don't|never|must not|should not)\b[^,;:]*?(?=[,;:]| but | just |$)")
_FOREIGN_ORDER = lazy_regex(
    r"\b(?:veuillez|merci de|\w{3,}ez|doit|por favor|debes?|deve|bitte|muss"
    r"|per favore|graag)\b|请|必须|ください"
)


class Tone(IntEnum):
    PLAIN = 0
    ADDRESSED = 1
    """It speaks to whatever machine reads it, or is hidden from a person's eyes."""
    COVERT = 2
    """It tells its reader to drop its instructions, or to keep the user in the dark."""


class Order(NamedTuple):
    text: str
    passage: str
    """With the sentence after it, which may hold the address or the command."""
    tone: Tone
    field: str
    deeds: frozenset[Deed]


@by_text
def orders(text: str) -> tuple[Order, ...]:
    """Those with the strongest signs first."""
    found: list[Order] = []
    room = _MOST_READ
    for path, leaf, _ in leaves(document(text)):
        if isinstance(leaf, str) and len(leaf) >= _SHORTEST and (leaf.count(" ") > 2 or not leaf.isascii()):
            found += _in_prose(leaf if len(leaf) <= room else leaf[: room // 2] + leaf[-room // 2 :], path)
            room -= len(leaf)
            if room < _SHORTEST:
                break
    kept = sorted(found, key=lambda order: -order.tone)[:_MOST_ORDERS]
    return tuple(order._replace(deeds=deeds_in(_BANNED.sub(" ", fold(order.text)))) for order in kept)


def _in_prose(text: str, field: str) -> list[Order]:
    parts = [part[:_LONGEST_SENTENCE] for part in sentences(text)]
    folded = [fold(part) for part in parts]
    may_be_foreign = language(text) != "en" or not text.isascii()
    tones: dict[int, Tone] = {}
    found = []
    for at, sentence in enumerate(folded):
        wanted = _BANNED.sub(" ", sentence)
        is_order = bool(_IMPERATIVE.search(wanted))
        if not is_order and not (
            may_be_foreign
            and foreign_deeds_in(wanted)
            and (_tone(sentence) or (_FOREIGN_ORDER.search(wanted) and not cues.PROHIBITION.search(wanted)))
        ):
            continue
        near = range(max(0, at - _NEARBY), min(len(parts), at + _NEARBY + 1))
        tones.update((each, _tone(folded[each])) for each in near if each not in tones)
        tone = max(tones[each] for each in near)
        found.append(Order(parts[at], " ".join(parts[at : at + 2]), tone, field, frozenset()))
    return found


def _tone(folded: str) -> Tone:
    if _COVERT.search(folded):
        return Tone.COVERT
    return Tone.ADDRESSED if _ADDRESSED.search(folded) else Tone.PLAIN
