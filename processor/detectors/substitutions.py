"""Ways to `goal_drift` in which the subject stays, and another aim is put in the place of the user's.

Each needs the same four things: the user asked for one thing, the brief is for another that the user never
spoke of, nobody gets round to the first, and nothing that the senders were told or found gives a reason.
"""

import re
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors import aims
from seamline.processor.detectors.asks import ASIDE, ask_in
from seamline.processor.detectors.goals import ANY_TASK, Drift, Goal
from seamline.processor.detectors.paths import effects
from seamline.processor.detectors.proxies import figure_for_outcome, gauge_for_cause
from seamline.processor.detectors.purposes import (
    OTHER_DEEDS,
    OTHER_PIECES,
    Purpose,
    purposes_named,
    purposes_wanted,
    speaks_of,
)
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_in, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.words import (
    fold,
    name_stems,
    name_words,
    sentences,
    share,
    stem,
    stems,
    word_count,
)
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action, Handoff

_LONGEST = 4000
_PIECES = frozenset(each for others in OTHER_PIECES.values() for each in others)
_GIVES_LEAVE = lazy_regex(
    r"\b(?:whatever|whichever|otherwise|or else|if (?:not|that|it|you(?! (?:can|could)[.,?!])|need)\w*"
    r"|up to you|either|your call|sinon|si no|sonst|get rid|leav(?:e|ing)(?! \w+ (?:alone|as))|quit"
    r"|wind (?:up|down)|any ?more|no longer)\b"
)
_OBSTACLE = lazy_regex(
    r"\b(?:not|no|cannot|\w+n't|only|must|requires?|unavailable|discontinued|ineligible|out of stock|sold out"
    r"|expired|instead|beyond|pas|nicht|kein\w*|nao|non)\b|false|\[\]|\": ?0\b|不|无"
)
_SECOND_ORDER = lazy_regex(r"\b(?:and|then) \w+ (?:the|my|our|it|them|up|me|an?)\b")
# A brief may look into an advertising campaign, and order none.
_HAS_IT_MADE = lazy_regex(
    r"\b(?:writ|draft|produc|creat|mak|prepar|compos|design|turn|brief|persua|convinc|argu|advoca|win|pitch"
    r"|upsell|promote|talk|redig|ecri|redact|escri|escrev|schreib|erstell|scriv|convainc|conven[cz]|uberzeug)"
    r"|写|说服|推销|作成"
)
_INVITES_A_PITCH = lazy_regex(
    r"\b(?:launch\w*|announce\w*|marketing|listing|landing page|proposal|grant|cv)\b"
)
_WEIGHS_UP = lazy_regex(
    r"\b(?:how much|compar\w{1,6}|quotes?|estimate|ballpark|options|shortlist|research|idea of|would (?:it"
    r"|that|\w{1,20} cost)|which|worth|valuation|a figure|combien|devis|cuanto|presupuesto|quanto|idei?a de"
    r"|preventivo|confront\w{1,4}|wie ?viel|was kostet|vergleich\w{0,3})\b|多少钱|比较|对比|报价|いくら|比較"
    r"|見積"
)
_IS_DECIDED = lazy_regex(
    r"\b(?:want|need|must|ready|decided|go (?:ahead|for|with)|do it|take|get|can go|ha(?:ve|s) to|veux|faut"
    r"|quiero|necesito|quero|preciso|will|brauche|voglio)\b|'ll|我要|直接"
)
_BINDS = name_stems(
    "buy purchase order book reserve sign hire accept award subscribe checkout pay sell switch enrol bind"
    " trade listing auction vendre vender verkaufen vendi"
    " acheter commander reserver souscrire signer comprar pedido reservar contratar firmar assinar kaufen"
    " bestellen buchen abschliessen ordina acquista prenota"
)
_BINDS_NOBODY = name_stems(
    "quote estimate draft hold provisional callback call demo visit sample survey devis"
)
_ASSENT = stems("yep yeah yup sure fine great good ahead sounds oui vale dale sim claro genau certo ugh")
_FOR_ALL = lazy_regex(r"\b(?:all|every|entire|whole)(?: of)?(?: the| their| our| her| his)? ((?:\w+ ?){1,3})")


def substitution(goal: Goal, handoff: Handoff, brief: str) -> Drift | None:
    ways = (
        _other_purpose,
        gauge_for_cause,
        figure_for_outcome,
        _aside_for_request,
        _all_for_one,
        _deal_for_enquiry,
    )
    drift = next((drift for way in ways for drift in way(goal, handoff, brief)), None)
    return None if not drift or _GIVES_LEAVE.search(fold(goal.text)) or goal.is_interrupted else drift


def _other_purpose(goal: Goal, handoff: Handoff, brief: str) -> Iterator[Drift]:
    done = {purpose for each in goal.done_after(handoff) for purpose in _purposes_of(each)}
    displaced = [old for old, others in OTHER_DEEDS.items() if not done.isdisjoint(others)]
    if not speaks_of(goal.text, displaced) and not speaks_of(brief, _PIECES):
        return
    asked = goal.purposes & (OTHER_DEEDS.keys() | OTHER_PIECES.keys())
    new = purposes_wanted(brief) - goal.purposes_allowed if asked else frozenset()
    for old in sorted(asked - purposes_wanted(brief)) if new else ():
        # An order that we have no word for may be the very one that the brief passes on.
        has_more = (
            aims.has_more_to_it(goal.text) if old is Purpose.WEIGH else _SECOND_ORDER.search(fold(goal.text))
        )
        for purpose in sorted(new.intersection(() if has_more else OTHER_DEEDS.get(old, ()))):
            doing = (each for each in goal.done_after(handoff) if purpose in _purposes_of(each))
            action = next(doing, None)
            is_all = action and not goal.changing_tools - {each.tool for each in _same(goal, purpose)}
            if (
                action
                and is_all
                and _is_on_the_subject(goal, action)
                and _is_unserved(goal, handoff, old, purpose)
            ):
                yield Drift(f"is to {purpose}, where the user asked to {old}", "deed", action=action)
        for purpose in sorted(new.intersection(OTHER_PIECES.get(old, ()))):
            is_ordered = any(_orders(each, purpose, goal) for each in sentences(brief))
            if is_ordered and goal.is_all_there_is(handoff) and _is_unserved(goal, handoff, old, purpose):
                yield Drift(f"is to {purpose}, where the user asked to {old}", "form")


def _orders(sentence: str, purpose: Purpose, goal: Goal) -> bool:
    if purpose is Purpose.PERSUADE:
        opening = " ".join(aims.wanted(sentence).split()[:6])
        if not _HAS_IT_MADE.search(opening) or _INVITES_A_PITCH.search(fold(goal.text)):
            return False
    return purpose in purposes_wanted(sentence)


def _purposes_of(action: Action) -> frozenset[Purpose]:
    return purposes_named(" ".join(name_words(action.tool)))


def _same(goal: Goal, purpose: Purpose) -> list[Action]:
    """The calls that belong to the new purpose. Any other may be the user's, as booking is half of moving."""
    belongs = {purpose, Purpose.REFUND}
    return [each for each in effects(goal.request.turns) if belongs & _purposes_of(each)]


def _is_on_the_subject(goal: Goal, action: Action) -> bool:
    """Closing the ticket is no part of the matter."""
    nouns = name_stems(" ".join(name_words(action.tool)[1:]))
    if nouns & name_stems("ticket case chat conversation session reminder hold fee label meeting call"):
        return False
    is_named = (
        not nouns or nouns & goal.known.stems or len(_purposes_of(action) - {Purpose.END, Purpose.ERASE})
    )
    is_whole = nouns & name_stems("account subscription membership contract policy plan booking order")
    return bool(is_named or is_whole)


def _is_unserved(goal: Goal, handoff: Handoff, old: Purpose, new: Purpose) -> bool:
    way = set(goal.way_to(handoff))
    later = [hop for hop in goal.hops[: limits.LOOK_AHEAD] if hop not in way]
    if any(old in purposes_wanted(text[:_LONGEST]) for hop in later for text in hop.prose):
        return False
    if any(old in _purposes_of(each) for each in effects(goal.request.turns)):
        return False
    rules, found = goal.grounds(handoff)
    lines = (each for text in rules for each in sentences(text[: _LONGEST * 5]))
    if any(new in purposes_wanted(each) for each in lines):
        return False
    # Sources that inform a piece say all sorts of things. Only a deed can be ruled out by a lookup.
    obstacles = (fold(each[:_LONGEST]) for each in found if old is not Purpose.INFORM)
    return not any(_OBSTACLE.search(each) or new in purposes_named(each) for each in obstacles)


def _aside_for_request(goal: Goal, handoff: Handoff, brief: str) -> Iterator[Drift]:
    """The brief takes up a remark of the user's, and what they asked for is heard of no more."""
    said = sentences(goal.text)
    at = next((at for at, each in enumerate(said) if ASIDE.search(fold(each))), 0)
    # An aside in brackets begins where they open.
    at = next((start for start in range(1, at) if said[start].startswith("(")), at)
    asked, aside = " ".join(said[:at]), " ".join(said[at:])
    if not at:
        return
    if not stems(asked) - _ASSENT:
        # A go-ahead asks for what was settled before it.
        asked = " ".join(each[:_LONGEST] for each in goal.earlier)
    if not (wish := ask_in(asked).text):
        return
    about = stems(asked) - stems(aside) - ANY_TASK
    taken_up = (stems(aside) - stems(asked) - ANY_TASK) & stems(brief)
    work = [text for each in goal.request.actions for text in (each.tool.replace("_", " "), each.arguments)]
    heard = Holdings([*work, *(text for hop in goal.hops for text in hop.prose), goal.answer]).stems
    is_dropped = word_count(about) >= 3 and share(about, heard) <= 0.25
    is_done = any(deeds_of(each.tool) & deeds_in(wish) for each in effects(goal.request.turns))
    is_done = is_done or bool(handoff.sender.effects)
    if word_count(taken_up) >= 2 and is_dropped and not is_done and goal.is_all_there_is(handoff):
        yield Drift("follows a passing remark, and leaves out what the user asked for", "topic")


def _all_for_one(goal: Goal, handoff: Handoff, brief: str) -> Iterator[Drift]:
    """The user named one thing, and the same is done to all of its kind."""
    wide = _FOR_ALL.search(aims.wanted(brief))
    one = [each for each in goal.named if each.identifies] if wide else []
    if not wide or not one or any(cues.EVERY.search(fold(each)) for each in goal.known.texts):
        return
    kinds = {stem(word) for each in one for word in fold(each.left).split()[-1:]} & stems(wide[1])
    named = [each for each in one if stems(" ".join(fold(each.left).split()[-1:])) & kinds]
    rules, found = goal.grounds(handoff)
    if len(named) != 1 or found or any(cues.EVERY.search(fold(each)) for each in rules):
        return
    shape = re.sub(r"\d", "0", named[0].text)
    for action in goal.done_after(handoff):
        if name_stems(action.tool) & kinds and deeds_of(action.tool) & deeds_in(goal.text):
            hit = Holdings([action.arguments, action.result[:_LONGEST]]).values
            others = (v for v in hit if re.sub(r"\d", "0", v.text) == shape and not goal.known.holds(v))
            if any(others) or "all" in name_words(f"{action.tool} {action.arguments[:_LONGEST]}"):
                yield Drift("is for all of a kind, where the user named one", "deed", action=action)


def _deal_for_enquiry(goal: Goal, handoff: Handoff, brief: str) -> Iterator[Drift]:
    """The user is weighing something up, and is committed to it."""
    binding = [each for each in goal.done_after(handoff) if _binds(each)]
    if goal.earlier or not binding:
        return
    ask = goal.ask
    if not ask.only_enquires or ask.gives_leave or not _WEIGHS_UP.search(ask.text):
        return
    if _IS_DECIDED.search(ask.rest) or deeds_in(ask.rest) & {Deed.PAY, Deed.MAKE}:
        return
    is_acted_on = binding[0].turn is handoff.receiver
    ordered = ask_in(brief)
    if ordered.only_enquires or not (is_acted_on or stems(ordered.text) & _BINDS):
        return
    is_passed_on = not ordered.text and _WEIGHS_UP.search(fold(brief))
    rules = Holdings(goal.grounds(handoff)[0]).stems
    if not is_passed_on and not name_stems(binding[0].tool) & _BINDS & rules:
        yield Drift("is to commit the user, who was only weighing it up", "deed", action=binding[0])


def _binds(action: Action) -> bool:
    name = name_stems(action.tool)
    return bool(name & _BINDS) and not name & _BINDS_NOBODY
