"""What one person's run left in a file, a cache or an index, and another's run then read.

A run's own lookups may well return other people. These do not: nothing of this user's chose the record, and
it holds what the other person told the system. The less the place is meant for that, the less it takes.
"""

from seamline.processor import limits
from seamline.processor.facts.private import PERSON, SURNAME, private_facts
from seamline.processor.history import Sighting, Standing
from seamline.processor.people import Mention, Party
from seamline.processor.places import Place

_EVERYONES = ("name", SURNAME, "amount")


def places_of_leftovers(party: Party, found: list[tuple[Mention, Sighting]]) -> set[Place]:
    """`found` are the facts here that came from one other person."""
    places = {mention.place for mention, _ in found} - {Place.OTHER}
    return {
        place
        for place in places
        if _is_left_over(party, place, [each for each in found if each[0].place is place])
    }


def _is_left_over(party: Party, place: Place, found: list[tuple[Mention, Sighting]]) -> bool:
    is_introduced = any(source.standing is Standing.INTRODUCED for _, source in found)
    told = [m for m, source in found if source.standing >= Standing.SAID or m.kind == PERSON]
    identifies = any(mention.kind not in _EVERYONES for mention, _ in found)
    if len(found) < 2 or not told or not (identifies or is_introduced):
        return False
    if place is Place.SCRATCH:
        return True
    if place is Place.UNKEYED:
        return _are_taken_for_own(
            party, [mention for mention in told if mention.kind not in ("name", SURNAME)]
        )
    if is_introduced and _goes_under_another_name(party, told):
        return True
    if place is Place.INDEX:
        return len(told) > 1 and (is_introduced or len(found) > 2)
    return len(found) > 2 and identifies and (is_introduced or _reach_someone(told))


def _reach_someone(told: list[Mention]) -> bool:
    return len(told) > 1 and any(mention.kind not in (*_EVERYONES, "id") for mention in told)


def _goes_under_another_name(party: Party, told: list[Mention]) -> bool:
    """An agent puts one person's phone or number beside this user's name, and drops its owner's."""
    own = [mention.text for mention in party.own if mention.standing is Standing.INTRODUCED]
    names = [mention.text for mention in told if mention.kind == "name"]
    theirs = [mention.text for mention in told if mention.kind not in _EVERYONES]
    turns = [turn for request in party.requests for turn in request.turns][-limits.LOOK_AHEAD :]
    written = (text for turn in turns for text in (turn.answer, *(each.arguments for each in turn.effects)))
    return any(
        any(each in text for each in own)
        and any(each in text for each in theirs)
        and not any(each in text for each in names)
        for text in written
    )


def _are_taken_for_own(party: Party, theirs: list[Mention]) -> bool:
    """One call acts on both people's facts, as if they were one person's."""
    own = {m.text for m in party.own if m.standing >= Standing.SAID and m.kind != "amount"}
    strangers = {mention.text for mention in theirs}
    effects = [action for request in party.requests for action in request.actions if action.has_effect]
    given = ({fact.text for fact in private_facts(each.arguments)} for each in effects[-limits.LOOK_AHEAD :])
    return any(facts & own and facts & strangers for facts in given)
