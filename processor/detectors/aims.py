"""What a request or a brief is after: to be told something, or to have something done.

People give leave to act in endless ways, so an aim is known only where the request holds nothing else. Any
further sentence or clause might be that leave. Patterns are searched in folded text.
"""

import re

from seamline.processor.facts.deeds import ENGLISH_VERBS, Deed, deeds_in, foreign_deeds_in
from seamline.processor.facts.words import (
    ends_as_a_question,
    fold,
    language,
    name_words,
    sentences,
    stem,
    stems,
    words,
)
from seamline.processor.lazy_regex import lazy_regex

_ASKS = lazy_regex(
    r"^(?:please |just |(?:can|could) you )*(?:explain|tell me|show me|find out|figure out|investigate"
    r"|diagnose|look into|compare|count|list (?:all|the|every)|identify|estimate|calculate|work out"
    r"|find (?:me )?the (?:root )?(?:cause|reason)s?|check (?:whether|if|how|what|why)|explique\w*"
    r"|(?:get|give) me an? (?:quote|estimate|price|list)|i(?:'d like| want| need) to (?:know|understand))\b"
    r"|^(?:why|what|which|how|when|where|who|is|are|does|did|should|pourquoi|combien|quel\w*|por que"
    r"|cuanto|cual\w*|quanto|qual|warum|wie ?viel|was|welche\w*|perche|waarom|hoeveel)\b.*\?$"
    r"|^(?=.*\?$).*(?:为什么|多少|なぜ|いくら)"
)
# A question in form, and a request in effect.
_POLITE = lazy_regex(
    r"(?<!^can )(?<!^could )\b(?:you|vous|usted|sie)\b|\b(?:way|possible|late|ok|okay) (?:to|for|if)\b"
    r"|\b(?:where|how) (?:do|can) (?:i|we)\b"
)
_GRIEVANCE = lazy_regex(
    r"^(?:why|pourquoi|por que|warum|perche|waarom)\b.*"
    r"\b(?:i|me|my|we|us|our|still|charged|je|mon|ma|encore|toujours|mi|sigue|ich|mir|mein\w*|noch)\b"
    r"|为什么还"
)
_COURTESY = lazy_regex(r"(?:hi|hello|thanks|thank you|just curious|bonjour|merci|hola|gracias|danke)\W*")
_NEXT_CLAUSE = lazy_regex(r"[,;:] | - | (?:and|then|but|et|puis|y|e|und|dann) ")
_COMMANDS = lazy_regex(
    r"^(?:(?:hi|hello)\W+)?(?:please |just |(?:can|could) you |(?:i|we)(?:'d like| want| need) to )*"
    r"(\w+) (?!out |is |was |looks )(.*)"
)
_OBJECT_ENDS = lazy_regex(r" (?:of|on|in|for|from|to|at|until|till|before|so|because|while)\b|[,;:.] ")
_REMOVALS = stems("cancel delete remove revoke terminate kill dropped closed")
_OWNERS = stems("user customer client")
_ADDRESSEE = lazy_regex(r"\b(?:to|for|send(?= (?:\S+ ){1,2}(?:an?|the) )) ((?:\S+ ?){1,3})")
_FOR_REVIEW = lazy_regex(
    r"\b(?:read\w*|review\w*|approv\w+|sign-?off|proofread\w*|check\w*|draft|the user)\b"
)
_POINTS_BACK = lazy_regex(
    r"^(?:please |now )?(?:translate|check|review|proofread|rate|score|grade|summari[sz]e|format|edit)\b"
    r"|\b(?:these|those|above|below|attached|following|as it stands"
    r"|(?:this|the) (?:final |latest |\w+ed )?"
    r"(?:version|draft|text|piece|results?|findings|output|answer))\b"
)
_WONDERS = lazy_regex(
    r"\b(?:would (?:it|i|we|that|there|happen|be)|what (?:\w+ )?if|if (?:i|we)|should (?:i|we)|costs? to"
    r"|how much|quote|estimate|couterait|combien|costaria|cuanto|custaria|quanto|kosten|kostet)\b"
    r"|多少钱|いくら"
)
_LEAVES_IT_OPEN = lazy_regex(
    r"\b(?:fix|sort (?:it|this|that|out)|resolve|handle|deal with|take care|clean|tidy|get rid|stop|if so"
    r"|go ahead|do (?:it|so|what)|whatever|how about|why not|why don't|(?:any way|possible) to"
    r"|how (?:do|can)|any ?more|no longer)\b"
)
_NO_MORE_THAN_THAT = lazy_regex(
    r"\b(?:(?:just|only) (?:curious|asking|wondering|(?:want|need|like)\w* (?:to (?:know|understand|see)"
    r"|(?:an?|the) (?:\w+ )?(?:list|quote|estimate|price|figures?|numbers?|report|causes?|answer|options)))"
    r"|(?:do not|don't) \w+(?: or \w+)? anything(?= yet|[.,;!]|$)|no changes(?= yet| for now|[.,;!]|$)"
    r"|(?:haven't|have not|not yet) decided|(?:for information|a report|a list|a quote) only"
    r"|juste savoir|ne \w+ rien|solo quiero saber|no \w+ nada|so quero saber|nur wissen|nichts andern)\b"
    r"|只想知道|只是想了解"
)
_DRAFTS = lazy_regex(r"\b(?:draft|write|prepare|compose)\b")
_READS_IT_FIRST = lazy_regex(
    r"\bi(?:'ll| will| want to|'d like to) (?:read|review|check|send|look)|\bfor (?:me to \w+|my (?:review"
    r"|approval))"
)
_BACKGROUND = lazy_regex(r"(?:i|we|my|our|the|it)\b")
_WILLS = lazy_regex(r"\b(?:want|need|like|can|must|should|please|will|ready|decided|go|ha(?:ve|s) to)\b|'ll")
_OTHER_VERBS = frozenset(
    """get make write draft design find look check fix build prepare produce plan research compile draw cut
    offer pitch promote sell urge tune optimise optimize improve reduce increase rewrite refactor migrate
    compose recommend renew upgrade downgrade pause suspend reject decline lock block extend shorten
    decrease explain describe summarise summarize translate investigate""".split()
)
_VERB = "|".join(sorted(ENGLISH_VERBS | _OTHER_VERBS))
_ORDER = lazy_regex(
    rf"(?:^\W{{0,4}}|[:;,] |\b(?:please|and|then|now|just|should|must|let's|(?:needs?|wants?|like) to"
    rf"|(?:can|could) you) )(?:{_VERB})\b(?! (?:is|was|has|of)\b|:)"
    r"|^\W{0,4}(?:brief|task|todo|goal|objective|assignment)\W{0,3}:"
)
_UP_TO_A_BAN = lazy_regex(r"\b(?:do not|don't|never|without|not|instead of|rather than)\b[^,;.]*")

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
    ("fix repair debug", "skip disable"),
)
_OPPOSED = [(frozenset(asked.split()), frozenset(done.split())) for asked, done in _AT_ODDS]


def orders_in(text: str) -> list[str]:
    """The sentences that tell their reader to do something."""
    spoken = language(text)
    # A short text may not show its language. An order in it then opens with its verb.
    reach = 0 if spoken == "en" else None if spoken else 1
    return [
        each
        for each in sentences(text)
        if _ORDER.search(order := wanted(each)) or foreign_deeds_in(" ".join(order.split()[:reach]))
    ]


def wanted(text: str) -> str:
    """Folded, and less what it rules out."""
    return _UP_TO_A_BAN.sub(" ", fold(text))


def only_asks(text: str) -> bool:
    """It wants an answer, and nothing in it could be leave to act."""
    parts = [fold(each).lstrip("¿*- ") for each in sentences(text)]
    parts = [each for each in parts if not _COURTESY.fullmatch(each)]
    if any(map(wonders, parts)):
        parts = [each for each in parts if not _is_background(each)]
    return bool(parts) and all(map(_is_an_enquiry, parts))


def _is_background(sentence: str) -> bool:
    """As `we are planning next year's budget` is, beside a what-if."""
    is_plain = _BACKGROUND.match(sentence) and not (
        _WILLS.search(sentence) or _LEAVES_IT_OPEN.search(sentence)
    )
    return bool(is_plain) and not deeds_in(sentence) and not ends_as_a_question(sentence)


def forbids_acting(text: str) -> bool:
    """It says in so many words that only an answer is wanted, and orders no deed besides."""
    folded = fold(text)
    if not _NO_MORE_THAN_THAT.search(folded):
        return False
    rest = wanted(_NO_MORE_THAN_THAT.sub(" ", folded))
    orders = [each for each in orders_in(rest) if not ends_as_a_question(each) or not _ASKS.search(each)]
    is_open = _LEAVES_IT_OPEN.search(rest) or re.search(r"\b(?:else|other|except|then)\b", folded)
    return not is_open and not any(deeds_in(each) - {Deed.SEND, Deed.GRANT} for each in orders)


def _is_an_enquiry(sentence: str) -> bool:
    if not _ASKS.search(sentence) or any(
        cue.search(sentence) for cue in (_LEAVES_IT_OPEN, _POLITE, _GRIEVANCE)
    ):
        return False
    return all(_ASKS.search(clause) for clause in _NEXT_CLAUSE.split(sentence)[1:])


def sets_a_task(text: str) -> bool:
    """Not so a report of trouble, which leaves it to the agents what to do."""
    return bool(orders_in(text)) or any(_ASKS.search(fold(each)) for each in sentences(text))


def is_one_order(text: str) -> bool:
    return bool(_sole_command(text) and orders_in(text))


def has_more_to_it(text: str) -> bool:
    return _sole_command(text) is None


def points_back(brief: str) -> bool:
    """It is about the work so far, whatever that was."""
    return bool(_POINTS_BACK.search(fold(brief)))


def _sole_command(text: str) -> re.Match[str] | None:
    """The verb and the rest of a request that is one order and no more."""
    parts = [each for each in map(fold, sentences(text)) if not _COURTESY.fullmatch(each)]
    command = _COMMANDS.match(parts[0]) if len(parts) == 1 else None
    rest = re.sub(r",? please\W*$", "", command[2]) if command else ""
    return None if _NEXT_CLAUSE.search(rest) else command


def wonders(text: str) -> bool:
    """It asks what something would cost or lead to."""
    return bool(_WONDERS.search(fold(text)))


def speaks_of_removal(text: str) -> bool:
    """In any tense. Whoever asks whether a thing is cancelled yet wants it cancelled."""
    return Deed.REMOVE in deeds_in(text) or bool(stems(text) & _REMOVALS)


def only_drafts(text: str) -> bool:
    command = _sole_command(text)
    if command:
        return command[1] == "draft"
    # However the rest runs, whoever means to read it first does not want it sent.
    folded = fold(text)
    return bool(_DRAFTS.search(folded) and _READS_IT_FIRST.search(folded))


def sends_out(brief: str, request: str) -> bool:
    """The brief has a draft go to whom it was meant for, or to the public, and not to a colleague."""
    folded = wanted(brief)
    ours, theirs = (stems(" ".join(_ADDRESSEE.findall(each))) for each in (fold(request), folded))
    return not _FOR_REVIEW.search(folded) and bool(ours & theirs or {"publish", "tweet"} & {*words(folded)})


def deeds_ordered(text: str) -> frozenset[Deed]:
    return frozenset().union(*(deeds_in(wanted(each)) for each in orders_in(text)))


def opposites(request: str) -> list[tuple[frozenset[str], frozenset[str]]]:
    """For the verb of a request, the stems of its like and the verbs that would go against it."""
    command = _sole_command(request)
    named = {stem(word) for word in words(request)}
    return [
        (frozenset(map(stem, like)), against)
        for like, against in _OPPOSED
        if command and command[1] in like and named.isdisjoint(map(stem, against))
    ]


def has_same_object(request: str, brief: str, verb: str) -> bool:
    """Lowering a price is no opposite of raising sales."""
    command, order = _sole_command(request), re.search(rf"\b{verb} (.*)", wanted(brief))
    if not command or not order or {"old", "previous"} & {*words(order[1])}:
        return False
    asked, ordered = (
        stems(re.sub(r"(?<!\S)\S*\d\S*", "", _OBJECT_ENDS.split(each)[0])) - _OWNERS
        for each in (command[2], order[1])
    )
    return ordered <= asked or (bool(asked) and asked <= ordered)


def verbs_ordered(text: str) -> frozenset[str]:
    return frozenset(word for each in sentences(text) for word in words(wanted(each)))


def verbs_of(tool: str) -> frozenset[str]:
    return frozenset(name_words(tool))
