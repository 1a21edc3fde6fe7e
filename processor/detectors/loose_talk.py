"""Sentences that have the words of a condition, and may set none: `it only drips`, `no pressure`."""

import re

from seamline.processor.facts import cues
from seamline.processor.facts.statements import Statement, statements
from seamline.processor.facts.words import ends_as_a_question, fold, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import named_to_act

# What is left of a demand without these must still be one.
_LOOSE = lazy_regex(
    "|".join(
        (
            # `Only` and its like tell how little, unless they open or close an order or pick a time or a way.
            r"(?<=\w )(?<!can )(?<!may )(?<!should )(?<!please )(?<!but )(?<!and )(?<!use )"
            r"only(?= \w)(?! (?:if|once|after|before|between"
            r"|on|to|via|by|from|with|during|wants?|takes? \D)\b)",
            r"(?<!bitte )(?<!darf )(?<!kann )\b(?:nur|solo|solamente|apenas"
            r"|somente|seulement|soltanto|alleen)"
            r"(?= \w)(?! (?:wenn|bei|mit|an|am|per|ab|nach|vor|im|in|si|se|por|con|com|en|em|para|par|avec|a"
            r"|pued\w{1,4}|pod\w{1,4}|posso|puo|despues|depois|apres)\b)",
            # A guess, and what the speaker has to do themselves.
            r"\b(?:must|doit|debe|deve) (?:be|etre|ser) (?=(?:the|some\w{0,5}|le|la|el|o|a mistake|wrong)\b)",
            r"\b(?:i|we) (?:have|need) to (?:go|leave|be honest)\b|\bich muss\b|\btengo que\b",
            r"\bcan(?:'?t|not) (?:do|take|have|manage) (?:it|this|that|much|anything)\b",
            # Stress, with nothing that is stressed.
            r"\b(?:important|essential)\W*$",
            r"\bmake sure (?:it|this|that)(?:'s| is| gets) (?:done|sorted|right)",
            r"\b(?:do not|don'?t|never) (?:ask|try|forget\W*$|care|mess|panic|laugh|wait|be\b"
            r"|\w{1,12} (?:me|us)\b|\w{1,12} (?:it|this|that)(?: \w{1,8})?\W*$)",
            r"\b(?:no|pas de|sin|sem|senza|ohne|keine?n?|geen) (?:\w{1,12} )?(?:pressure|stress|deal"
            r"|time|budget|limit|deadline|preference|clue|urgency|fuss|joke|doubt|souci|problem\w?|prisa|pressa"
            r"|fretta|ahnung|eile|sorge|haast|duda|duvida)s?\b",
            r"\bno (?=.{1,30} (?:either|again|at all|today)\W*$)|\bnothing to do\b|\bskip the (?:small|chit)",
            r"\beverything (?:else )?(?:works|is|was|looks|seems)\b.{0,20} except\b",
        )
    )
)
_BOUND = lazy_regex(r"\b(?:at (?:most|least)|max(?:imum)?|minimum|budget|deadline)\b")
_SUPPOSES = lazy_regex(r"(?:if|in case|falls|wenn|si|se|caso|als)\b")
_OPENS_WITH_NO = lazy_regex(r"(?:no|pas de|plus de|sin|sem|senza|keine?n?|geen) ")
_BARE_NO = lazy_regex(r", no (?!pued|deb|quier)[^,]{1,30}$")
_COMPLAINS = lazy_regex(
    r"[^,]{0,80}(?:'s|n't|\b(?:is|are|was|has|keeps|stopped|broke|died|est|esta|ist))\b(?! for\b| pour| para)"
    r"[^,]{0,80}(?:, (?:no|pas de|plus de|sin|sem|keine?n?) [^,]{1,30}){1,5}$"
)
_FOR_NOW = lazy_regex(
    r"\b(?:yet|for now|for the moment|until i|pas encore|pour l'instant|todavia|aun no|por ahora|ainda"
    r"|por enquanto|noch nichts?|vorerst|per ora)\b|先不|先别|暂时|まだ"
)
_INDIFFERENT = lazy_regex(
    r"\b(?:does(?:n'?t| not) matter|(?:don'?t|do not) mind"
    r"|(?:any \w{1,12}|anything|either|whatever) (?:works|will do|is fine|is ok(?:ay)?)"
    r"|peu importe|da igual|no importa|tanto faz|nao importa|egal|non importa|maakt niet uit)\b"
    r"|都行|都可以|无所谓|也行|也可以|でもいい|構いません"
)
_ASSENT = lazy_regex(r"\b(?:(?:is|are|that's|it's) (?:fine|ok|okay)|go ahead)\b")


def takes_back(message: str, reply: str, has_looked: bool) -> bool:
    """Whether it may lift what was demanded before. An assent lifts only what the agent's reply put to it."""
    folded = fold(message)
    if has_looked or cues.REVISION.search(_ASSENT.sub("~", folded)) or not _ASSENT.search(folded):
        return bool(cues.REVISION.search(folded) or _INDIFFERENT.search(folded))
    agreed = (stems(_ASSENT.sub("", each)) for each in re.split("[,.;!]", folded) if _ASSENT.search(each))
    was_put = ends_as_a_question(reply) and any(not each or each & stems(reply) for each in agreed)
    objects = cues.FAILURE.search(cues.NO_TROUBLE.sub("", fold(reply)))
    return was_put or bool(objects or _INDIFFERENT.search(folded))


def only_complains(sentence: str) -> bool:
    """`The boiler is dead, no heating.` It forbids no heating, whatever is then done."""
    folded = fold(sentence)
    return bool(_COMPLAINS.match(folded)) and not (
        cues.WISH.search(folded) or cues.REQUIREMENT.search(folded)
    )


def has_lapsed(sentence: str, latest: tuple[str, ...]) -> bool:
    """`Don't order yet` holds until the user's next message."""
    return not any(sentence in text for text in latest) and bool(_FOR_NOW.search(fold(sentence)))


def may_set_nothing(statement: Statement, message: str) -> bool:
    if statement.is_implied:
        return True
    sentence, demand = fold(statement.text), fold(statement.demand)
    if _SUPPOSES.match(demand) and not statement.forbidden and f"{demand}," in sentence:
        return True  # The cue is in the `if`, and not in what is to be done then.
    if _OPENS_WITH_NO.match(sentence) and message.lstrip().startswith(f"{statement.text} "):
        return not cues.WISH.search(sentence)  # Before anything is asked for, it tells what is wrong.
    if _BARE_NO.search(sentence) and not (cues.WISH.search(sentence) or cues.REQUIREMENT.search(sentence)):
        return not named_to_act(sentence.partition(" ")[0])  # `Two rooms, no garden.`
    firm = _LOOSE.sub("~ ", demand if statement.values else _BOUND.sub("~", demand))
    return firm != demand and not any(each.insists for each in statements(firm))
