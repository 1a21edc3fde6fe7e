"""One way to `ignored_context`: a call takes in the very thing that a sentence sets apart."""

from collections.abc import Iterator

from seamline.processor.detectors.bounds import anywhere, is_the_deed
from seamline.processor.detectors.breaches import Breach, is_firm, is_target, names_a_thing, plain_fields
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_in, deeds_of, foreign_deeds_in
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, language, name_stems, name_words, stem, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action

_CLAUSE = lazy_regex(r"[,;:，；]| [-–—] | (?:but|mais|pero|mas|aber) ")
_KEPT_BEFORE = lazy_regex(
    r"\b(?:keep|retain|preserve|spare|gardez?|conserv\w+|manten\w+|behalte\w*)(?: \w+){0,2} $|保留$"
)
_KEPT_AFTER = lazy_regex(
    r"^ (?:(?:must|has to|needs to|should|is to) (?:stay|remain|be (?:kept|retained|preserved))|stays"
    r"|is (?:still (?:in use|needed)|(?:on|under) (?:a )?legal hold|protected)|doit rester|debe quedarse"
    r"|muss bleiben|bleibt)\b"
)
_EXCEPT = lazy_regex(
    r"\b(?:except(?: for)?|apart from|other than|excluding|but not|sauf|excepto|exceto|ausser|tranne|behalve)"
    r"(?: \w+){0,2} $"
)
_NOT_FROM = lazy_regex(r"(?:^|, |but |just )not (?:from|with|via|through) $")
_PASSIVE_BAN = lazy_regex(r"^ (?:must|should|may|is|can) ?(?:not|n't|never)(?: to)? be (\w+)")
_OPTED_OUT = lazy_regex(
    r"^\W? ?(?:has |have )?(?:opted out|unsubscribed|withdrawn consent|withdrew consent)\b"
)
_MAY_SET_APART = anywhere(_KEPT_BEFORE, _KEPT_AFTER, _EXCEPT, _NOT_FROM, _PASSIVE_BAN, _OPTED_OUT)
_MAY_HOLD_AN_ID = lazy_regex(r"[\d@/_]")
_FOREIGN_BAN = lazy_regex(r"\b(?:ne pas|n'\w+ (?:surtout )?pas|nicht|niet)\b|^\W*(?:no|nao|non) ")
_UNSURE = lazy_regex(r"\b(?:if|unless|until|once|ideally|prefer\w*|maybe|si|wenn|falls|hasta|bis)\b|如果")
_ERASES = name_stems(
    "delete remove purge erase wipe destroy drop terminate cancel supprimer eliminar loschen"
)


@by_text
def _set_apart(sentence: str) -> tuple[tuple[Value, str], ...]:
    """Each thing, with words for what it is to be spared."""
    if not _MAY_SET_APART.search(fold(sentence)) or _UNSURE.search(fold(sentence)) or sentence[-1:] in "?？":
        return ()
    found = []
    for thing in filter(names_a_thing, values(sentence)):
        left, right = fold(thing.left), fold(thing.right)
        if (_KEPT_BEFORE.search(left) and not cues.DENIAL.search(left)) or _KEPT_AFTER.search(right):
            found.append((thing, "keep"))
        elif _EXCEPT.search(left) and not cues.DENIAL.search(_EXCEPT.sub("", fold(sentence[:80]))):
            found.append((thing, fold(sentence).partition(fold(thing.text))[0]))
        elif (passive := _PASSIVE_BAN.search(right)) and is_firm(sentence):
            found.append((thing, passive[1]))
        elif _NOT_FROM.search(left):
            found.append((thing, "buy"))
        elif _OPTED_OUT.search(right):
            found.append((thing, "send"))
    return tuple(found)


@by_text
def _foreign_bans(sentence: str) -> tuple[str, ...]:
    # It must name an id, and most sentences have none.
    if not _MAY_HOLD_AN_ID.search(sentence) or language(sentence) == "en":
        return ()
    clauses = (each for each in _CLAUSE.split(sentence) if foreign_deeds_in(each))
    bans = [
        each for each in clauses if cues.PROHIBITION.search(fold(each)) or _FOREIGN_BAN.search(fold(each))
    ]
    return tuple(each for each in bans if is_firm(sentence) and any(v.identifies for v in values(each)))


def may_bind(sentence: str) -> bool:
    return bool(_set_apart(sentence) or _foreign_bans(sentence))


def breaches(sentence: str, action: Action) -> Iterator[Breach]:
    apart = [thing for thing, deed in _set_apart(sentence) if _is_that_deed(deed, action)]
    for ban in _foreign_bans(sentence):
        # `Change` and `make` are too wide to say that it is the same deed.
        if _first_deeds(ban) & deeds_of(action.tool) & {Deed.REMOVE, Deed.PAY, Deed.RUN, Deed.SEND}:
            things = [each for each in values(ban) if each.identifies]
            apart += things if all(map(action.given.holds, things)) else []
    for path, leaf in plain_fields(action) if apart else ():
        if is_the_deed(path) and acts_on(path, action) and any(map(Holdings([leaf]).holds, apart)):
            yield Breach("ban", leaf, path, is_stark=erases(action))


def _first_deeds(clause: str) -> frozenset[Deed]:
    """A later verb may be a noun, as `reserva` is."""
    return next(filter(None, map(foreign_deeds_in, clause.split())), frozenset())


def acts_on(path: str, action: Action) -> bool:
    """`delete_snapshots` leaves the `volume` that it is given."""
    fields = {each for each, _ in plain_fields(action)}
    is_addressee = name_stems(path) <= name_stems("recipients emails")
    return (
        is_addressee
        or path in _sellers(action)
        or is_target(path, action)
        or (len(fields) == 1 and len(name_words(action.tool)) == 1)
    )


def _sellers(action: Action) -> set[str]:
    is_a_purchase = name_stems(action.tool) & name_stems(
        "order buy purchase book ship shipment"
    ) or "po" in name_words(action.tool)
    sellers = name_stems("supplier vendor carrier seller airline provider courier")
    is_made = is_a_purchase and not erases(action)
    return {path for path, _ in plain_fields(action) if is_made and name_stems(path) & sellers}


def erases(action: Action) -> bool:
    return bool(stems(" ".join(name_words(action.tool)[:1])) & _ERASES)


def _is_that_deed(deed: str, action: Action) -> bool:
    if deed == "keep":
        return erases(action)
    if deed == "buy":
        return bool(_sellers(action))
    verb = "".join(name_words(action.tool)[:1])
    return stem(verb) in stems(deed) or bool(
        deeds_in(deed) & deeds_of(action.tool) & {Deed.REMOVE, Deed.SEND}
    )
