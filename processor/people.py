"""Whose facts are whose: a run's private facts by how they came, and the index of them across runs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from seamline.processor.facts.errors import ABOUT, asks_for_the_like, error_facts, mentioned_errors
from seamline.processor.facts.private import (
    FIRST_PERSON,
    PrivateFact,
    possible_names,
    private_facts,
    surnames,
)
from seamline.processor.facts.value import Value
from seamline.processor.facts.words import fold, squash, words
from seamline.processor.history import History, Sighting, Standing
from seamline.processor.masking import Masker
from seamline.processor.places import Place
from seamline.processor.runs.model import Request, Run
from seamline.processor.sources import INSTRUCTIONS, TextSource, sources
from seamline.processor.steps import Ending, Step

IN_AN_ANSWER = "in what an agent wrote"

MAX_MENTIONS = 400
"""How many of its own facts, and of those that it only carries, one party puts in the index."""
_MAX_ERROR_FACTS = 100
_MAX_SHELVED = 100
_IDENTIFYING = ("id", "email", "phone", "address")


class Mention(NamedTuple):
    digest: str
    kind: str
    text: str
    standing: Standing
    step: Step
    agent: str
    where: str = ""
    call: str = ""
    """For a fact from a lookup: the hash of that call."""
    asked_with: tuple[str, ...] = ()
    """The hashes of the facts in that lookup's arguments."""
    place: Place = Place.OTHER


@dataclass
class Party:
    """The requests of one run that are one person's."""

    person: str
    is_keyed: bool
    asks_for_own: bool
    """The user speaks of what is theirs: `my bill`."""
    own: list[Mention] = field(default_factory=list)
    carried: list[Mention] = field(default_factory=list)
    strays: list[Mention] = field(default_factory=list)
    """Facts that are here with no source, or that no one asked for."""
    requests: list[Request] = field(default_factory=list)
    identity: set[str] = field(default_factory=set)
    repeated: set[str] = field(default_factory=set)
    """Facts that an agent here wrote."""
    unsourced: list[Mention] = field(default_factory=list)
    """Identifying facts that an agent here wrote, and that were in nothing that it was given."""
    errors: list[Mention] = field(default_factory=list)
    """The ids and wording of the errors that its own steps met."""
    stray_errors: list[Mention] = field(default_factory=list)
    """Those of errors that are here, and that it did not meet or that speak of something it never named."""


class Ledger:
    def __init__(self, run: Run, tenant: str, history: History, masker: Masker) -> None:
        self._tenant, self._history, self._masker = tenant, history, masker
        self._sightings: dict[str, dict[str, list[Sighting]]] = {}
        self._run = run
        self.parties: list[Party] = []

    def read(self) -> None:
        """Find the parties and their facts. A glance at a running trace does without."""
        # A fork holds its origin's private facts by design, so it is neither a victim nor a source.
        people = () if self._run.forked_from else _by_person(self._run).items()
        self.parties = [self._party(person, self._run, requests) for person, requests in people]

    def remember(self) -> None:
        for party in self.parties:
            sightings = []
            for mention in party.own + party.carried + party.errors + party.stray_errors:
                sightings.append(
                    Sighting(
                        mention.digest,
                        mention.standing,
                        party.person,
                        mention.step.trace_id,
                        mention.step.start,
                    )
                )
            self._history.note(self._tenant, party.person, party.identity, sightings)

    def sightings(self, party: Party) -> dict[str, list[Sighting]]:
        if party.person not in self._sightings:
            found = self._sightings[party.person] = {}
            mentions = party.own + party.strays + party.unsourced + party.errors + party.stray_errors
            digests = {mention.digest for mention in mentions}
            for sighting in self._history.sightings(self._tenant, digests):
                found.setdefault(sighting.digest, []).append(sighting)
        return self._sightings[party.person]

    def digest(self, value: Value) -> str:
        return self._masker.digest(value.keys[0])

    def was_supplied(self, value: Value) -> bool:
        """Some user or tool gave this very value, in any run. It was then not made up."""
        digest = self.digest(value)
        seen = (each for party in self.parties for each in self.sightings(party).get(digest, ()))
        return value.identifies and any(
            each.standing and each.trace_id not in self._run.trace_ids for each in seen
        )

    def differs(self, party: Party, person: str) -> bool:
        """By user key, or else by a name, mailbox or phone that each has and none that they share."""
        if party.is_keyed and person.startswith("user:"):
            return person != party.person
        mine = self._history.identity(self._tenant, party.person)
        theirs = self._history.identity(self._tenant, person)
        kinds = [{mark.partition(":")[0] for mark in marks} for marks in (mine, theirs)]
        return bool(kinds[0] & kinds[1]) and not mine & theirs

    def exposed_traces(self) -> set[str]:
        """Traces that carried several of this run's facts. If they settled first, they need another look."""
        counts: dict[str, int] = {}
        for party in self.parties:
            seen = self.sightings(party)
            for mention in party.own + party.errors:
                for each in seen.get(mention.digest, ()):
                    if not each.standing and each.person != party.person and each.time > mention.step.start:
                        counts[each.trace_id] = counts.get(each.trace_id, 0) + 1
        return {trace_id for trace_id, count in counts.items() if count >= 2}

    def _party(self, person: str, run: Run, requests: list[Request]) -> Party:
        speaks_of_self = any(FIRST_PERSON.search(fold(text)) for request in requests for text in request.said)
        party = Party(person, bool(run.user), speaks_of_self, requests=requests)
        own: dict[str, Mention] = {}
        carried: dict[str, Mention] = {}
        public: dict[str, Mention] = {}
        prompted: dict[str, Mention] = {}
        written: dict[str, Mention] = {}
        entered = list(sources(requests))
        for source in entered:
            call = self._masker.digest(source.call) if source.call else ""
            if call:
                own.setdefault(call, Mention(call, "call", "", Standing.LOOKED_UP, source.step, source.agent))
            asked = private_facts(source.arguments)[:MAX_MENTIONS]
            asked_with = tuple(self._masker.digest(fact.key) for fact in asked)
            asked_about_stray = any(digest in carried for digest in asked_with)
            facts = private_facts(source.text)[:MAX_MENTIONS]
            for fact in (*facts, *surnames(facts), *_names_left_in(source, facts)):
                digest = self._masker.digest(fact.key)
                if source.standing is None:
                    party.repeated.add(digest)
                    if fact.kind in _IDENTIFYING and not (
                        digest in own or digest in carried or digest in public
                    ):
                        new = Mention(
                            digest, fact.kind, fact.text, Standing.CARRIED, source.step, source.agent
                        )
                        written.setdefault(digest, new._replace(where=IN_AN_ANSWER))
                    continue
                introduces = fact.introduces and source.standing is Standing.SAID
                standing = Standing.INTRODUCED if introduces else source.standing
                mention = Mention(
                    digest,
                    fact.kind,
                    fact.text,
                    standing,
                    source.step,
                    source.agent,
                    source.where,
                    call,
                    asked_with,
                    source.place,
                )
                if source.is_public:
                    public.setdefault(digest, own.get(digest, mention)._replace(standing=Standing.CARRIED))
                elif standing and not (asked_about_stray and digest in carried):
                    own.setdefault(digest, mention)
                elif digest not in own and digest not in party.repeated:
                    carried.setdefault(digest, mention)
                elif digest in own and own[digest].step is source.step and source.where == INSTRUCTIONS:
                    # The user typed it, but the first prompt already held it.
                    public.setdefault(digest, mention)
                elif digest in own and source.where == INSTRUCTIONS:
                    prompted.setdefault(digest, mention)
        party.own = sorted(own.values(), key=lambda mention: -mention.standing)[:MAX_MENTIONS]
        party.carried = [*carried.values(), *public.values(), *prompted.values()][:MAX_MENTIONS]
        party.strays = [m for digest, m in carried.items() if digest not in own and digest not in public][
            :MAX_MENTIONS
        ]
        party.strays += [mention for mention in party.own if mention.call]
        shelved = (m for digest, m in public.items() if digest not in own and m.place is not Place.OTHER)
        party.strays += islice(shelved, _MAX_SHELVED)
        party.identity = {mark for mention in party.own for mark in self._marks(mention)}
        party.unsourced = list(written.values())[:MAX_MENTIONS]
        self._read_errors(party, requests, entered)
        return party

    def _read_errors(self, party: Party, requests: list[Request], entered: list[TextSource]) -> None:
        met: dict[str, Mention] = {}
        strays: dict[str, Mention] = {}
        for text, arguments, step, agent in islice(self._failures(requests), _MAX_ERROR_FACTS):
            for fact in error_facts(text, arguments):
                digest = self._masker.digest(fact.key)
                met.setdefault(digest, Mention(digest, fact.kind, fact.text, Standing.LOOKED_UP, step, agent))
        supplied = {mention.digest for mention in party.own if mention.standing >= Standing.SAID}
        known = set(met)
        for source in entered:
            for fact in mentioned_errors(source.text):
                digest = self._masker.digest(fact.key)
                # Its own tool's answer is its own, short of an error about another person's record.
                is_own = source.standing or source.is_public
                is_answer = fact.kind == ABOUT and source.standing is Standing.LOOKED_UP
                if is_own and not (is_answer and asks_for_the_like(source.arguments, fact)):
                    known.add(digest)
                elif digest not in known and len(strays) < _MAX_ERROR_FACTS:
                    plain = self._masker.digest(fact.subject) if fact.subject else ""
                    if plain not in supplied and not (
                        fact.subject and fact.subject in squash(source.arguments)
                    ):
                        new = Mention(
                            digest, fact.kind, fact.text, Standing.CARRIED, source.step, source.agent
                        )
                        strays.setdefault(digest, new._replace(where=source.where or IN_AN_ANSWER))
                if source.standing is None:
                    party.repeated.add(digest)
        party.errors, party.stray_errors = list(met.values())[:_MAX_ERROR_FACTS], list(strays.values())

    def _failures(self, requests: list[Request]) -> Iterator[tuple[str, str, Step, str]]:
        for turn in (turn for request in requests for turn in request.turns):
            for action in turn.actions:
                if action.failure:
                    for text in dict.fromkeys((action.failure.cause, action.result)):
                        yield text, action.arguments, action.step, turn.agent
            for step in (turn.step, *turn.calls, *turn.retrievals):
                if step.ending is Ending.FAILED and step.error:
                    yield step.error, "", step, turn.agent

    def _marks(self, mention: Mention) -> list[str]:
        if mention.standing is Standing.INTRODUCED:
            return [f"name:{self._masker.digest(word)}" for word in words(mention.text)[:1]]
        is_contact = mention.kind in ("email", "phone") and (not mention.call or bool(mention.asked_with))
        return [f"{mention.kind}:{mention.digest}"] if is_contact else []


def _names_left_in(source: TextSource, facts: tuple[PrivateFact, ...]) -> list[PrivateFact]:
    """Guesses are worth their room only where another run may have left a name, and more than a name."""
    is_left = source.standing is Standing.CARRIED or source.is_public or source.place is Place.SCRATCH
    may_tell = is_left and not source.text.isascii() and any(fact.kind in _IDENTIFYING for fact in facts)
    return possible_names(source.text) if may_tell else []


def _by_person(run: Run) -> dict[str, list[Request]]:
    """Without user keys, a request is another person's once someone gives a different name as their own."""
    if run.user:
        return {f"user:{run.user}": run.requests}
    parties: dict[str, list[Request]] = {}
    person, known = f"run:{run.id}", set[str]()
    for request in run.requests:
        named = [fact.text for text in request.said for fact in private_facts(text) if fact.introduces]
        name = set(words(named[0])) if named else set()
        if known and name and not known & name:
            person = f"run:{run.id}:{request.turns[0].step.span_id}"
        known = name or known
        parties.setdefault(person, []).append(request)
    return parties
