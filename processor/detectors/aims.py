"""What a request or a brief is after: to be told something, to have something done, or a piece of writing.

Patterns are searched in folded text. Where no cue is found, nothing is known of the aim, and nothing is said.
"""

import re

from seamline.processor.facts import cues
from seamline.processor.facts.deeds import ENGLISH_VERBS, Deed, deeds_in, foreign_deeds_in
from seamline.processor.facts.words import fold, language, name_words, sentences, stem, words

_ASKS = re.compile(
    r"^(?:please |just |(?:can|could) you )*(?:why|what|which|how|when|where|who|is|are|does|did|should|would"
    r"|explain|tell me|show me|list|find out|figure out|investigate|diagnose|look into|check|review|audit"
    r"|compare|estimate|quote|count|identify|(?:get|give) me an? (?:quote|estimate|price|list)"
    r"|i(?:'d like| want| need) to (?:know|understand)|pourquoi|combien|quel\w*|explique\w*|por que|cuanto"
    r"|cual\w*|quanto|qual|warum|wie ?viel|was|welche\w*|perche|waarom|hoeveel)\b|为什么|多少|なぜ|いくら"
)
_WONDERS = re.compile(
    r"\b(?:would (?:it|i|we|that|there|happen|be)|what (?:\w+ )?if|if (?:i|we)|should (?:i|we)|costs? to"
    r"|how much|quote|estimate|couterait|combien|costaria|cuanto|custaria|quanto|kosten|kostet)\b|多少钱|いくら"
)
_DRAFTS = re.compile(r"\b(?:draft|brouillon|borrador|rascunho|entwurf|bozza)\b|草稿|起草|下書き")
_LEAVES_IT_OPEN = re.compile(
    r"\b(?:fix|sort (?:it|this|that|out)|resolve|handle|deal with|take care|clean|tidy|get rid|stop|if so"
    r"|go ahead|do (?:it|so|what)|whatever|how about|why not|why don't|(?:any way|possible) to|how (?:do|can)"
    r"|any ?more|no longer)\b"
)
_OTHER_VERBS = frozenset(
    """get make write draft design find look check fix build prepare produce plan research compile draw cut
    offer pitch promote sell urge tune optimise optimize improve reduce increase rewrite refactor migrate compose
    recommend renew upgrade downgrade pause suspend reject decline lock block extend shorten decrease""".split()
)
_VERB = "|".join(sorted(ENGLISH_VERBS | _OTHER_VERBS))
_ORDER = re.compile(
    rf"(?:^\W{{0,4}}|[:;,] |\b(?:please|and|then|now|just|should|must|let's|(?:needs?|wants?|like) to"
    rf"|(?:can|could) you) )(?:{_VERB})\b(?! (?:is|was|has|of)\b|:)"
    r"|^\W{0,4}(?:brief|task|todo|goal|objective|assignment)\W{0,3}:"
)
_UP_TO_A_BAN = re.compile(r"\b(?:do not|don't|never|without|not|instead of|rather than)\b[^,;.]*")

# What is asked for on the left is not served by doing what is on the right.
_AT_ODDS = (
    ("enable activate reactivate", "disable deactivate"),
    ("disable deactivate", "enable activate reactivate"),
    ("upgrade", "downgrade cancel"),
    ("downgrade", "upgrade cancel"),
    ("increase raise", "decrease lower reduce"),
    ("decrease lower reduce", "increase raise"),
    ("buy purchase", "sell"),
    ("sell", "buy purchase"),
    ("subscribe", "unsubscribe"),
    ("unsubscribe cancel terminate", "subscribe renew upgrade extend"),
    ("unlock unblock unfreeze", "lock block freeze"),
    ("lock block freeze", "unlock unblock unfreeze"),
    ("grant", "revoke"),
    ("revoke", "grant"),
    ("renew extend pause suspend reschedule postpone", "cancel terminate delete"),
    ("archive restore rename export", "delete purge wipe erase destroy"),
    ("fix repair debug", "skip disable delete"),
)
_OPPOSED = [(frozenset(asked.split()), frozenset(done.split())) for asked, done in _AT_ODDS]

# Finished pieces that cannot stand in for each other. An outline or a summary is a step towards any of them.
_FORMS = {
    "article": "article|guide|tutorial|how-to|manual|documentation|faq|blog post|essay",
    "report": "report|analysis|post-?mortem|audit|assessment",
    "advertisement": "ad|advert|advertisement|sales (?:pitch|email|page)|promo|promotional \\w+|commercial",
    "apology": "apology",
    "poem": "poem|song|limerick|haiku",
    "press release": "press release",
    "contract": "contract|agreement",
}
_FORM = {name: re.compile(rf"\b(?:{pattern})s?\b") for name, pattern in _FORMS.items()}
_WRITES = re.compile(
    r"(?:\b(?:write|draft|compose|produce|prepare|create|make|need|want|into)(?: me| us| up)?|\bbrief:) "
    r"(?:an?|the|our) ((?:(?!(?:for|of|on|about|to|from|that|in|with) )[\w'-]+ ?){1,5})"
)


def orders_in(text: str) -> list[str]:
    """The sentences that tell their reader to do something."""
    is_foreign = language(text) not in ("en", "")
    return [
        each
        for each in sentences(text)
        if _ORDER.search(wanted := _wanted(each)) or (is_foreign and foreign_deeds_in(wanted))
    ]


def _wanted(text: str) -> str:
    return _UP_TO_A_BAN.sub(" ", fold(text))


def only_asks(text: str) -> bool:
    """It wants an answer, and nothing in it could be leave to act."""
    parts = [fold(each).lstrip("¿*- ") for each in sentences(text)]
    asking = [each for each in parts if _ASKS.search(each)]
    if not asking or _LEAVES_IT_OPEN.search(fold(text)):
        return False
    rest = [_wanted(each) for each in parts if each not in asking]
    if any(_ORDER.search(each) or cues.WISH.search(each) or deeds_in(each) for each in rest):
        return False
    tails = (re.split(r"[,;:]| (?:and|then|et|y|e|und) ", each, maxsplit=1)[1:] for each in asking)
    return not any(deeds_in(_wanted(tail[0])) or _ORDER.search(tail[0].strip()) for tail in tails if tail)


def wonders(text: str) -> bool:
    """It asks what something would cost or lead to."""
    return bool(_WONDERS.search(fold(text)))


def only_drafts(text: str) -> bool:
    folded = _wanted(text)
    after = re.sub(r"\b(?:e-?mail|reply|message|post|text|tweet)\b", "", folded)
    goes_on = re.search(r"\b(?:and|then) (?:e-?mail|reply|message|post|text|tweet|get it)\b", folded)
    return bool(_DRAFTS.match(folded.removeprefix("please "))) and not goes_on and not deeds_in(after)


def deeds_ordered(text: str) -> frozenset[Deed]:
    return frozenset().union(*(deeds_in(_wanted(each)) for each in orders_in(text)))


def opposites(request: str) -> list[tuple[frozenset[str], frozenset[str]]]:
    """For each verb of a request, the stems of its like and the verbs that would go against it."""
    asked = {word for each in orders_in(request) or [request] for word in words(_wanted(each))}
    named = {stem(word) for word in words(request)}
    return [
        (frozenset(map(stem, like)), against)
        for like, against in _OPPOSED
        if like & asked and named.isdisjoint(map(stem, against))
    ]


def verbs_ordered(text: str) -> frozenset[str]:
    return frozenset(word for each in sentences(text) for word in words(_wanted(each)))


def verbs_of(tool: str) -> frozenset[str]:
    return frozenset(name_words(tool))


def forms_ordered(text: str) -> frozenset[str]:
    return frozenset().union(*(forms_named(each[1]) for each in _WRITES.finditer(_wanted(text))))


def forms_named(text: str) -> frozenset[str]:
    folded = fold(text)
    return frozenset(name for name, pattern in _FORM.items() if pattern.search(folded))
