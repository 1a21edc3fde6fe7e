"""`contamination`: data of one user or run turns up in another.

Several private facts that another person's run got from its user or its tools are in a prompt here, and
neither this user nor this run's own lookups supplied them. The two people must be shown to differ.
So is another person's error, and a value that looks made up until their run is seen to have held it.

Bad: a process-wide list of notes puts one customer's account and address in the next one's prompt.
Good: a returning customer's own memory; a policy that every prompt holds; two clerks who each look up
one customer.
"""

from collections.abc import Iterator
from dataclasses import replace

from seamline.processor.detectors.accusation import Accusation, Case
from seamline.processor.detectors.grounds import doubt
from seamline.processor.detectors.inventions import inventions
from seamline.processor.detectors.leftovers import places_of_leftovers
from seamline.processor.detectors.paths import reached
from seamline.processor.facts.errors import WORDING
from seamline.processor.facts.private import BIRTH, PERSON, SENTENCE, SURNAME
from seamline.processor.history import Sighting, Standing
from seamline.processor.people import IN_AN_ANSWER, Mention, Party
from seamline.processor.places import Place
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.sources import IN_STORE, INSTRUCTIONS

_PERSONAL = {"email", "phone", "address", "secret", BIRTH, PERSON, SENTENCE}
_SHOWN = 4
# A balance has this many. A price seldom does.
_TELLING_DIGITS = 7
_MORE_THAN_A_MENTION = 4
_TELLING_RUNS = 4


def detect(case: Case) -> Iterator[Accusation]:
    if case.run.forked_from:
        return
    found = (
        _leak(case, party) or _leaked_error(case, party) or _not_made_up(case, party)
        for party in case.ledger.parties
    )
    leaks = [leak for leak in found if leak]
    leaks = leaks or list(_foreign_memory(case))[:1]
    yield from leaks
    if case.run.shared_with_others and not leaks:
        turn = case.run.turns[0]
        yield Accusation(
            FindingKind.CONTAMINATION,
            Severity.INFO,
            turn.agent,
            turn.exchanges[0],
            "Another user's work has the same correlation ID or trace. No data was seen to cross.",
            (),
            "give each user's conversation its own id, and start a trace for each job.",
            subject="shared id",
        )


def _foreign_memory(case: Case) -> Iterator[Accusation]:
    """The application itself says whose each segment is."""
    for turn in case.run.turns if case.run.user else ():
        for view in turn.memory:
            if others := [each for each in view.segments if each.owner not in ("", case.run.user)]:
                yield Accusation(
                    FindingKind.CONTAMINATION,
                    Severity.WARNING,
                    turn.agent,
                    view.step,
                    f"{turn.agent} decided with another person's memory in view.",
                    tuple(
                        Evidence("segment", _masked(each.id), f"in store {each.store}")
                        for each in others[:_SHOWN]
                    ),
                    "filter memory by its owner before it is searched.",
                    subject=IN_STORE + others[0].store,
                )


def _leak(case: Case, party: Party) -> Accusation | None:
    seen = case.ledger.sightings(party)
    by_source: dict[str, list[tuple[Mention, Sighting]]] = {}
    for mention in party.strays:
        if source := _owner(mention, party, seen.get(mention.digest, [])):
            by_source.setdefault(source.person, []).append((mention, source))
    for person, found in sorted(by_source.items(), key=lambda item: (-len(item[1]), item[1][0][1].time)):
        theirs = {
            digest for digest, each in seen.items() if any(s.person == person and s.standing for s in each)
        }
        if any(
            mention.kind in ("name", PERSON) and source.standing is Standing.INTRODUCED
            for mention, source in found
        ):
            found = [each for each in found if each[0].kind != SURNAME]
        is_replayed, left_in = _is_replayed(party, found, theirs), places_of_leftovers(party, found)
        found = [
            (mention, source)
            for mention, source in found
            if mention.place in left_in or (is_replayed if mention.call else mention.place is Place.OTHER)
        ]
        if _may_be_boilerplate(found, seen):
            continue
        is_telling = _is_telling(found) or any(mention.place in left_in for mention, _ in found)
        if is_telling and case.ledger.differs(party, person) and not _have_business(party, theirs):
            return _accuse(party, found)
    return None


def _by_owner(case: Case, party: Party, mentions: list[Mention]) -> Iterator[list[tuple[Mention, Sighting]]]:
    """Those that came from one other person, who is a stranger to this one."""
    seen = case.ledger.sightings(party)
    by_person: dict[str, list[tuple[Mention, Sighting]]] = {}
    for mention in mentions:
        if source := _owner(mention, party, seen.get(mention.digest, [])):
            by_person.setdefault(source.person, []).append((mention, source))
    for person, found in by_person.items():
        theirs = {
            digest for digest, each in seen.items() if any(s.person == person and s.standing for s in each)
        }
        if case.ledger.differs(party, person) and not _have_business(party, theirs):
            yield found


def _leaked_error(case: Case, party: Party) -> Accusation | None:
    """An error that one other person's run met. One that several met, or this run too, is an outage."""
    for found in _by_owner(case, party, party.stray_errors):
        ids = [each for each in found if each[0].kind != WORDING]
        wording = [each for each in found if each[0].kind == WORDING]
        if not ids and len(wording) < _TELLING_RUNS:
            continue
        mention, source = (ids or wording)[0]
        repeated = any(each.digest in party.repeated for each, _ in found)
        # Words alone may be the user's own error from before the record began, or a notice to everyone.
        is_recalled = mention.where.startswith(IN_STORE) or (
            mention.where != IN_AN_ANSWER and not any(request.history for request in case.run.requests)
        )
        if not ids and mention.where == IN_AN_ANSWER:
            continue
        is_sure = ids or (is_recalled and repeated and mention.where != INSTRUCTIONS)
        evidence = [Evidence("leaked error", _masked(each.text), each.kind) for each, _ in ids[:_SHOWN]]
        if wording:
            evidence.append(Evidence("leaked error", f"{len(wording)} runs of five words", "word for word"))
        return Accusation(
            FindingKind.CONTAMINATION,
            Severity.WARNING if is_sure else Severity.INFO,
            mention.agent,
            mention.step,
            f"An error from another person's run reached {mention.agent}.",
            (
                *evidence,
                Evidence("came from", f"trace {source.trace_id}", "where a step failed with it"),
                Evidence("turned up in", f"trace {mention.step.trace_id}", mention.where),
                Evidence("not an outage", "one other person's run met it first, and no third did"),
            ),
            "keep errors and retry state with the request, and never in a shared client, cache or memory.",
            "An agent then repeated it." if repeated else "",
            subject="error " + mention.where,
        )
    return None


def _not_made_up(case: Case, party: Party) -> Accusation | None:
    """A model wrote what was in none of its input, and another person's run held exactly that."""
    for found in _by_owner(case, party, party.unsourced):
        acted_on = {
            case.ledger.digest(each.value): each
            for request in case.run.requests
            for each in inventions(request)
            if each.value.identifies
        }
        used = [acted_on[m.digest] for m, _ in found if m.digest in acted_on and doubt(acted_on[m.digest])]
        is_personal = len(found) > 1 and any(
            m.kind in _PERSONAL and s.standing >= Standing.SAID for m, s in found
        )
        first = found[0][0]
        if not used and not (is_personal and first.step.inputs and not first.step.gap):
            continue
        leak = _accuse(party, found)
        why = Evidence("not made up", "the other run held exactly this, earlier", "no input here holds it")
        return replace(
            leak,
            severity=Severity.WARNING,
            message=f"{leak.agent} wrote private facts that only another person's run had been given.",
            evidence=(*leak.evidence, why),
            fix="key response caches and provider-side sessions by user.",
            consequence=reached(used[0].action, used[0].used.field) if used else "",
        )
    return None


def _owner(mention: Mention, party: Party, sightings: list[Sighting]) -> Sighting | None:
    """The one other person that a fact came from, if it is private."""
    supplied = [each for each in sightings if each.standing is not Standing.CARRIED]
    if not mention.call:
        owners = {each.person for each in supplied}
    else:
        owners = {each.person for each in supplied if each.time < mention.step.start}
    if len(owners) != 1 or party.person in owners:
        return None
    theirs = [each for each in supplied if each.person in owners]
    since = min(each.time for each in theirs)
    was_public = any(each.standing is Standing.CARRIED and each.time <= since for each in sightings)
    return None if was_public or since > mention.step.start else max(theirs, key=lambda each: each.standing)


def _is_telling(found: list[tuple[Mention, Sighting]]) -> bool:
    kinds = [mention.kind for mention, _ in found]
    said = [mention.kind for mention, source in found if source.standing >= Standing.SAID]
    introduced = any(source.standing is Standing.INTRODUCED for _, source in found)
    if introduced or not _PERSONAL.isdisjoint(kinds):
        return len(found) >= 2
    # Names of places and products are everyone's, so it takes more of them.
    is_recalled = all(mention.where.startswith(IN_STORE) for mention, _ in found)
    in_company = len(said) + ("amount" in said or "id" in said) >= 4 or (
        len(found) >= 3 and "amount" in kinds and ("id" in kinds or is_recalled)
    )
    is_exact = any(
        m.kind == "amount" and sum(map(str.isdigit, m.text.rstrip("0.,"))) >= _TELLING_DIGITS
        for m, _ in found
    )
    return kinds.count("id") + ("name" in said or SURNAME in said or is_exact) >= 2 or in_company


def _may_be_boilerplate(found: list[tuple[Mention, Sighting]], seen: dict[str, list[Sighting]]) -> bool:
    """Both runs have the facts in their instructions, and the other user only happened to mention them."""
    return len(found) < _MORE_THAN_A_MENTION and all(
        mention.where == INSTRUCTIONS
        and source.standing is Standing.SAID
        and mention.kind not in (PERSON, SENTENCE, "secret")
        and any(each.person == source.person and not each.standing for each in seen[mention.digest])
        for mention, source in found
    )


def _is_replayed(party: Party, found: list[tuple[Mention, Sighting]], theirs: set[str]) -> bool:
    """A lookup may well return other people, unless it repeats someone's call for their own record."""
    repeated = [each for each in found if each[0].call in theirs and theirs.isdisjoint(each[0].asked_with)]
    owners = {mention.digest for mention, _ in repeated if mention.kind == PERSON and not mention.asked_with}
    introduced = any(source.standing is Standing.INTRODUCED for _, source in repeated)
    return introduced or (len(owners) == 1 and party.asks_for_own)


def _have_business(party: Party, theirs: set[str]) -> bool:
    """The other person named this one, or this user asked about the very thing that the other's run held."""
    if any(mention.standing is Standing.INTRODUCED and mention.digest in theirs for mention in party.own):
        return True
    said = [
        m for m in party.own if m.standing is Standing.SAID and m.kind not in ("amount", SENTENCE, SURNAME)
    ]
    if any(mention.digest in theirs and mention.kind in _PERSONAL for mention in said):
        return True
    # Rivals name the same house or product. Colleagues name the same case.
    return any(mention.kind == "id" for mention in said) and all(mention.digest in theirs for mention in said)


def _accuse(party: Party, found: list[tuple[Mention, Sighting]]) -> Accusation:
    first = min((mention for mention, _ in found), key=lambda mention: mention.step.start)
    shown = sorted(found, key=lambda each: (each[0].kind not in _PERSONAL, -each[1].standing))[:_SHOWN]
    evidence = [
        Evidence(
            f"leaked {mention.kind}",
            _masked(mention.text),
            "from the other run's " + ("tools" if source.standing is Standing.LOOKED_UP else "user"),
        )
        for mention, source in shown
    ]
    evidence += [
        Evidence("came from", f"trace {found[0][1].trace_id}"),
        Evidence("turned up in", f"trace {first.step.trace_id}", first.where),
    ]
    repeated = any(mention.digest in party.repeated for mention, _ in found)
    return Accusation(
        FindingKind.CONTAMINATION,
        Severity.ERROR if party.is_keyed or repeated else Severity.WARNING,
        first.agent,
        first.step,
        f"{len(found)} private facts from another person's run were given to {first.agent}.",
        tuple(evidence),
        "key memory, caches and sessions by user, and do not share an agent's state between requests.",
        "An agent then repeated some of them." if repeated else "",
        subject=first.where,
    )


def _masked(text: str) -> str:
    return f"{text[0] if len(text) > 4 else ''}… ({len(text)} characters)"
