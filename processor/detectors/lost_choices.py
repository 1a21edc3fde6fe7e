"""Ways to `context_loss` in which the receiver chose against the user's words.

The choice is the evidence, so those words may be looser here than a condition's are.
"""

from collections.abc import Iterator
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.binding import binding, breach, readers_for
from seamline.processor.detectors.bounds import is_the_deed
from seamline.processor.detectors.breaches import is_firm
from seamline.processor.detectors.chosen import chosen_record, chosen_records, passed_over
from seamline.processor.detectors.loose_talk import has_lapsed, only_complains
from seamline.processor.detectors.losses import (
    accuse_of_loss,
    is_translated,
    may_name_a_choice,
    only_quotes,
    told_to,
)
from seamline.processor.detectors.lost_conditions import unheard_words
from seamline.processor.detectors.lost_options import Clash, options_unset
from seamline.processor.detectors.paths import effects_after
from seamline.processor.documents import document, leaves, spell
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import Statement, own_words, statements
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import (
    ends_as_a_question,
    fold,
    name_stems,
    name_words,
    ordered_stems,
    share,
    stems,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.lineage import USER
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, Fact, Severity
from seamline.processor.runs.model import Action, Handoff, Request, texts
from seamline.processor.steps import Mode, Role

_MOST_JUDGED = 20
_THING = r"([^,;:.!?()，。；]{2,60})"
_OPENING = r"(?:^|(?<=, )|(?<=\()|\b(?:but|so|and|mais|pero|mas|aber|ma|just|please|bitte) )"
# A denial that is no report of how things are or were.
_AVERSION = lazy_regex(
    rf"(?:{_OPENING}(?:(?P<bare>not|pas|no|nao|nicht|non|without|sans|sin|sem|ohne|senza)"
    r"|(?P<keep>(?:\w{1,2} (?:want|need) to )?keep|gardez?|manten\w{0,3}|behalte\w?)"
    r"|(?P<deed>do not|don'?t|never)|(?P<ban>avoid|skip|leave(?= .{1,40} (?:off|out|alone)\b)))"
    r"(?! (?:sure|sur|sicher|se|sei|so|just|only|have|care|mind|know|need|forget|worry|wait|miss)\b)"
    r"|\b(?:can'?t|cannot|(?:do|does)(?: not|n'?t)) (?:eat|drink|wear|tolerate|travel|fly|walk|speak|want"
    r"|be (?:near|around))|\b(?:afraid|scared) of"
    rf"|\ball?erg\w{{1,6}} (?:to|aux?|a la|al|ao|a|gegen|auf|alle)) {_THING}"
    rf"|\b(\w{{3,20}}) (?:allergy|intolerance)\b|对([^，。]{{1,8}})过敏|(?:不要|不能有|不吃|别放){_THING}"
)
# `It came, but no lid` tells what happened. After `so` or `please`, a wish follows from that.
_REPORTS = lazy_regex(r"\b(?:was|were|came|got|had|sent|arrived|(?:i|we|they) \w{2,20}(?<!e)ed)\b")
_THEREFORE = lazy_regex(r"\b(?:so|please|just|this time)\b")
_PUTS_RIGHT = name_stems("refund return complaint claim rembourser reembolso erstatten")
# What follows one of these is no longer what is turned down.
_TURN = lazy_regex(r"\b(?:but|so|and|than|until|before|after|without|unless|except|because|as|for)\b| [-–—] ")
_CLAUSE = lazy_regex(r"[,;:，；(]| (?:but|so|because|mais|pero|aber) ")
_A_THING = lazy_regex(
    r"(?:\b(?:an?|une?|una?|uma?|eine?[ns]?|as|by|via|be|per|par|por) |^ ?(?=(?:\w{1,30} ){1,3}please))"
    r"(?=((?:[\w-]{1,30} ?){1,3}))"
)
_TELLS_OF_ONE = lazy_regex(
    r"\b(?:had|got|was|were|ha(?:s|ve)(?! to)|(?:i|we|s?he) (?!need|want|would|must|can|will|ha)\w{2,20}"
    r"|than|from an?|instead|or|ou|oder)\b"
)
_AS_WELL = lazy_regex(r"\b(?:too|also|or|either|else|otherwise|fine|ok|okay|ou|aussi|o|tambien|oder|auch)\b")
# These say what is wrong, and choose nothing.
_DESCRIBES = name_stems("issue problem symptom fault current summary category topic motivo motif grund")
_KEPT = 1 / 3


def ruled_out(request: Request, handoff: Handoff) -> Accusation | None:
    unheard = unheard_words(request, handoff)
    done = effects_after(request, handoff)[:_MOST_JUDGED] if unheard else []
    for action in (each for each in done if not (each.failure or only_quotes(each))):
        for clash in islice(_against(request, unheard, action), _MOST_JUDGED):
            sentence = clash.sentence
            is_idle = only_complains(sentence) or has_lapsed(sentence, request.said)
            if not is_idle and _never_arrived(request, clash, handoff, action):
                return accuse_of_loss(
                    handoff,
                    Severity.WARNING,
                    f"A condition that the user set did not reach {handoff.receiver.agent}.",
                    [Fact("statement", sentence, "", USER, True)],
                    f"{action.turn.agent} then ran tool {action.tool} against it.",
                    "pass the user's own words, or their conditions as a field, beside the brief.",
                    Evidence("its choice had", quote(clash.shown), action.tool),
                )
    return None


def _against(request: Request, unheard: list[str], action: Action) -> Iterator[Clash]:
    yield from options_unset(request, unheard, action)
    readers = readers_for([action])
    for text in unheard if is_the_deed(action.tool) else ():
        for sentence in binding(text, readers):
            if (found := breach(sentence, action)) and found.is_sure:
                yield Clash(sentence, found.shown, stems(sentence) & stems(found.shown))
        yield from _passed_over(text, action)
        for sentence, thing, cue in _aversions(text):
            removes = Deed.REMOVE in deeds_of(action.tool) or "close" in name_words(action.tool)
            removes |= not cue and bool(name_stems(action.tool) & _PUTS_RIGHT)
            if cue in ("ban", "deed") or removes == (cue == "keep"):
                chosen = (each for each in _choices(action) if _is_that(stems(each), thing, cue))
                yield from (Clash(sentence, each, stems(each).intersection(thing)) for each in chosen)


def _passed_over(text: str, action: Action) -> Iterator[Clash]:
    """The user asked for `a direct train`. The lookup had one, and another was taken."""
    chosen = document(chosen_record(action))
    others = [document(each) for each in passed_over(action)] if isinstance(chosen, dict) else []
    for field, taken in islice(chosen.items(), limits.LOOK_BACK) if others else ():
        for other in (each[field] for each in others if each.get(field, taken) != taken):
            had = name_stems(field) if other is True else stems(other if isinstance(other, str) else "")
            wanted, got = had - stems(spell(taken)), stems(spell(taken)) - had
            if wanted and wanted <= stems(text) and not (got & stems(text) and _AS_WELL.search(fold(text))):
                said = statements(own_words(text))[: limits.PARTS]
                asking = (each.text for each in said if _asks_for(each, wanted, field))
                yield from (Clash(each, spell({field: taken}), wanted) for each in asking)


def _asks_for(said: Statement, quality: frozenset[str], field: str) -> bool:
    """It is demanded, named alone, or said of a thing yet to be got."""
    clause = next((each for each in _CLAUSE.split(fold(said.text)) if quality <= stems(each)), "")
    if not clause or cues.NEGATION.search(clause) or _TELLS_OF_ONE.search(clause) or not is_firm(said.text):
        return False
    named = (said.subject, *map(stems, _A_THING.findall(clause)))
    return any(quality <= each for each in named) or stems(clause) <= quality | name_stems(field)


@by_text
def _aversions(text: str) -> tuple[tuple[str, tuple[str, ...], str], ...]:
    """Each sentence that turns a thing down, the thing, and its kind of cue: `ban`, `deed` or `keep`."""
    return tuple(
        (each.text, thing, next((cue for cue in ("keep", "ban", "deed") if found[cue]), ""))
        for each in statements(own_words(text))[: limits.PARTS]
        for found in _AVERSION.finditer(fold(each.text))
        if (thing := tuple(ordered_stems(_TURN.split(found[found.lastindex or 0])[0])[:5]))
        and not (ends_as_a_question(each.text) or cues.GATE.search(fold(each.text)))
        and not (found["bare"] and _REPORTS.search(_THEREFORE.split(found.string[: found.start("bare")])[-1]))
    )


def _choices(action: Action) -> Iterator[str]:
    payer = "from_" if Deed.PAY in deeds_of(action.tool) else ""
    for text in (action.arguments, *chosen_records(action)):
        for path, leaf, _ in islice(leaves(document(text)), limits.PARTS):
            is_short = isinstance(leaf, str) and may_name_a_choice(leaf)
            is_chosen = (
                is_short and is_the_deed(path.removeprefix(payer)) and not name_stems(path) & _DESCRIBES
            )
            if is_chosen and not cues.NEGATION.search(fold(f"{path} {leaf}").replace("_", " ")):
                yield leaf


def _is_that(choice: frozenset[str], thing: tuple[str, ...], cue: str) -> bool:
    """It has all of the thing's words, or no others. The verb of a banned deed is not a thing."""
    if cue == "deed" and len(thing) == 1:
        return choice == {*thing}
    heads = {"ban": thing, "deed": thing[1:]}.get(cue, thing[:1])
    return choice >= {*thing[:3]} or (choice <= {*thing} and not choice.isdisjoint(heads))


def _never_arrived(request: Request, clash: Clash, handoff: Handoff, action: Action) -> bool:
    """No worker's brief has a trace of it, and the choice was not spoken of elsewhere."""
    told, sentence = told_to(handoff, action), clash.sentence
    said = (each.text for text in (*request.history, *request.said) for each in statements(text))
    rest = Holdings(each for each in islice(said, limits.DIFF_FACTS) if each != sentence)
    if is_translated("\n".join([sentence, *rest.texts]), "\n".join(told.texts)):
        return False
    replies = (each.text for text in texts(handoff.had, Role.ASSISTANT) for each in statements(text))
    offers = [each for each in islice(replies, limits.PARTS) if not cues.NEGATION.search(fold(each))]
    spoken = Holdings([*rest.texts, *offers])
    figures = [each for each in values(clash.shown) if each.kind is not ValueKind.FIELD]
    if any(map(spoken.holds, figures)) or (len(clash.shown) > 2 and spoken.quotes(clash.shown)):
        return False
    briefs = (each for each in request.handoffs[: limits.LOOK_BACK] if each.mode is not Mode.RETURN)
    heard = [told, handoff.sent, *(told_to(each) for each in briefs if each.sender is handoff.sender)]
    # What the sender put in a record, it saw to itself.
    heard += (each.given for each in handoff.sender.effects[: limits.LOOK_BACK])
    bounds = [each for each in values(sentence) if each.amounts and each.unit]
    if bounds and not clash.marks:
        return not any(each.holds(bound) for each in heard for bound in bounds)
    marks = clash.marks or stems(sentence) - rest.stems - action.given.stems
    return bool(marks) and all(share(marks, each.stems) < _KEPT for each in heard)
