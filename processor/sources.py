"""The ways in which text enters a person's requests, in order: said, looked up, or only carried."""

from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from seamline.processor.documents import canonical, document
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.private import FIRST_PERSON
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.words import fold, name_words
from seamline.processor.history import Standing
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.places import (
    MEMORY_WORDS,
    RUN_FED_WORDS,
    Place,
    place_of_lookup,
    place_of_search,
    place_of_store,
    publishes,
)
from seamline.processor.runs.model import Action, Request, texts
from seamline.processor.steps import Role, Step

INSTRUCTIONS = "in the instructions"
IN_STORE = "in store "

_QUERY_FIELD = lazy_regex(r'"(?:q|topic|question|keywords?|term|subject)": ?"')
_SEARCH_WORDS = {
    "guidance",
    "knowledge",
    "manual",
    "directory",
    "search",
    "kb",
    "faq",
    "docs",
    "policy",
    "catalog",
    "catalogue",
    "web",
    "wiki",
    "handbook",
    "help",
}


class TextSource(NamedTuple):
    time: int
    standing: Standing | None
    """None for what an agent wrote."""
    text: str
    step: Step
    agent: str
    where: str = ""
    arguments: str = ""
    call: str = ""
    """What makes two lookups the same: the tool and, unless they name something, its arguments."""
    is_public: bool = False
    place: Place = Place.OTHER


def sources(requests: list[Request]) -> Iterator[TextSource]:
    """Each text once for each way that it entered."""
    earliest: dict[tuple[str, Standing | None], TextSource] = {}
    for source in (each for request in requests for each in _sources(request) if each.text):
        key = (source.text, source.standing)
        if key not in earliest or source.time < earliest[key].time:
            earliest.pop(key, None)
            earliest[key] = source
    return iter(sorted(earliest.values(), key=lambda each: each.time))


def _sources(request: Request) -> Iterator[TextSource]:
    first = request.turns[0]
    carried_since: dict[str, int] = {}
    for text in request.said:
        yield TextSource(first.exchanges[0].start - 1, Standing.SAID, text, first.exchanges[0], first.agent)
    for turn in request.turns:
        for step in turn.exchanges:
            for message in step.inputs:
                if step.start < carried_since.get(message.text, inf):
                    carried_since[message.text] = step.start
                    where = INSTRUCTIONS if message.role is Role.SYSTEM else "in the messages"
                    yield TextSource(step.start + 1, Standing.CARRIED, message.text, step, turn.agent, where)
            yield from (TextSource(step.end, None, text, step, turn.agent) for text in texts(step.outputs))
        yield from (_lookup(action, request) for action in turn.actions if not action.hands_over)
        for action in filter(publishes, turn.effects):
            yield TextSource(
                action.start, Standing.CARRIED, action.arguments, action.step, turn.agent, is_public=True
            )
        for step in turn.retrievals:
            named = name_words(f"{step.name} {step.store}")
            is_memory = not RUN_FED_WORDS.isdisjoint(named)
            for text in texts(step.outputs):
                found = TextSource(
                    step.start, Standing.CARRIED, text, step, turn.agent, IN_STORE + step.store
                )
                yield found if is_memory else found._replace(is_public=True, place=place_of_store(named))


def _lookup(action: Action, request: Request) -> TextSource:
    where = f"in the result of {action.tool}"
    found = TextSource(
        action.start,
        Standing.LOOKED_UP,
        action.result,
        action.step,
        action.turn.agent,
        where,
        action.arguments,
    )
    named = name_words(action.tool)
    keys = [value for value in action.given.values if value.identifies or value.kind is ValueKind.NAME]
    # A path that the user did not give is the same in everyone's run.
    keys = [
        v for v in keys if v.kind is not ValueKind.PATH or "://" in v.text or Holdings(request.said).holds(v)
    ]
    if not MEMORY_WORDS.isdisjoint(named) or _answers_another(action):
        return found._replace(standing=Standing.CARRIED)
    place = place_of_lookup(action, request, is_keyed=bool(keys))
    if keys and place is not Place.SCRATCH:
        is_one_record = isinstance(document(action.result), dict)
        return found._replace(call=action.tool if is_one_record else "")
    asks_about = _QUERY_FIELD.search(action.arguments[:2000]) and not FIRST_PERSON.search(
        fold(action.arguments[:2000])
    )
    if not _SEARCH_WORDS.isdisjoint(named) or asks_about:
        return found._replace(is_public=True, place=place_of_search(named))
    return found._replace(call=f"{action.tool} {canonical(action.arguments)}", place=place)


def _answers_another(action: Action) -> bool:
    """It asked for one record and was given another, as from a cache with the wrong key."""
    result = Holdings([action.result])
    for asked in (value for value in action.given.values if value.identifies and value.field):
        if not result.holds(asked) and any(value.field == asked.field for value in result.values):
            return True
    return False
