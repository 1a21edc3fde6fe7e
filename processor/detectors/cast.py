"""Which names are those of agents, where no span says so. Tools on offer and instructions must show it."""

import re
from collections.abc import Iterator
from functools import cached_property

from seamline.processor import limits
from seamline.processor.detectors.addressing import core_name, offered_agent
from seamline.processor.facts.words import FUNCTION_WORDS, fold, name_stems, name_words, sentences, squash
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Turn

LONGEST = 4000
NAME = r"[A-Za-zÀ-ÿ][A-Za-zÀ-ÿ0-9_-]{1,40}"
_ALONE = r"(?<![A-Za-zÀ-ÿ0-9_.-])"
NAMES = lazy_regex(_ALONE + NAME)
_AND = r"(?:and|or|und|oder|et|ou|y|e)"
_THEN = r"(?:then|finally|puis|luego|depois|dann|poi)"
BETWEEN = rf"(?: ?(?:->|→|=>|>|、|，|和) ?|,? (?:{_AND} )?{_THEN} |,? {_AND} |, )(?:the )?"
LIST = lazy_regex(rf"{_ALONE}{NAME}(?:{BETWEEN}{NAME}){{1,20}}")
_CALLED_AN_AGENT = lazy_regex(
    rf"\b(?:the|our|to) ({NAME}) (?:sub-?)?agent\b|{_ALONE}({NAME}) (?:runs? (?:next|after|last)|takes over)"
    rf"|\b(?:agente|l'agent|next (?:stage|agent|phase) is|hand\w{{0,3}}[ -](?:\w{{1,12}} ){{0,3}}to"
    rf"|[üu]berg[ei]b\w{{0,2}} (?:\w{{1,12}} ){{0,3}}an) (?:the |our )?({NAME})",
    re.I,
)
_OF_ITSELF = lazy_regex(r"(?:you(?: are|'re)|eres|voc[êe] é|sei|tu es|vous êtes)(?: \S+){1,5}", re.I)
_DOER = lazy_regex(r"(?:[eo]r|ist|agente?|bot|desk|assistant|eur|ore|ista|analyst)$")
_SENT_TO = lazy_regex(rf"(?:\b(?:to|by|an|à|a|al|para|por|par|von|da) (?:the )?|[给交由] ?)({NAME})")
_NO_NAMES = FUNCTION_WORDS | {"next", "right", "correct", "appropriate", "relevant", "previous", "another"}
_CATCH_ALL = frozenset("default fallback general generic".split())
_HOME = frozenset(
    "back main parent root previous caller supervisor orchestrator coordinator router triage lead".split()
)
_ALIAS = lazy_regex(
    r"alias|known as|formerly|renamed|on duty|(?:handled|served|run|covered|staffed) by|runs as|covers"
    r"|reaches|stands? in|\bis (?:now|called)|\byou are\b"
)


class Cast:
    def __init__(self, turns: list[Turn]) -> None:
        self._turns = turns[-limits.LOOK_BACK :]

    @cached_property
    def ran(self) -> frozenset[str]:
        return frozenset(core_name(turn.agent) for turn in self._turns)

    @cached_property
    def told(self) -> list[str]:
        """The sentences of everyone's instructions."""
        given = (text for turn in self._turns for text in instructions(turn))
        return [each for text in dict.fromkeys(given) for each in sentences(text)]

    @cached_property
    def tools(self) -> tuple[str, ...]:
        offered = (tool for turn in self._turns for tool in turn.exchanges[0].tools_offered[: limits.PARTS])
        return tuple(dict.fromkeys(offered))

    @cached_property
    def agents(self) -> dict[str, str]:
        """By core name, whether they ran or not."""
        found = [*filter(None, map(offered_agent, self.tools))]
        for sentence in self.told:
            found += named_as_agents(sentence)
            found += (name for names in lists(sentence) if self._are_colleagues(names) for name in names)
        tools = set(self.tools)
        found = [name for name in found if fold(name) not in _NO_NAMES and name not in tools]
        return {core_name(name): name for name in reversed(found)}

    def _are_colleagues(self, names: tuple[str, ...]) -> bool:
        known = sum(core_name(name) in self.ran for name in names)
        return known > 1 or (known == 1 and all("_" in name or is_doer(name) for name in names))

    def about(self, name: str) -> list[str]:
        return [each for each in self.told if core_name(name) in squash(each)]

    def may_be(self, name: str, turn: Turn) -> bool:
        """Whether this turn may be the work of that agent, whose spans go by another name."""
        words, own = name_words(name), core_name(turn.agent)
        if not turn.named or "next" in words or (name_stems(name) & name_stems(turn.agent)) - {"agent"}:
            return True
        if any(each.agent == turn.agent and each.start < turn.start for each in self._turns):
            return not _HOME.isdisjoint(words)
        beside = [each for each in self.about(name) if own in squash(each)]
        its_own = [e for text in instructions(turn) for e in sentences(text) if core_name(name) in squash(e)]
        if any(_ALIAS.search(fold(each)) for each in (*beside, *its_own)):
            return True
        return not (beside or own in self.agents or _CATCH_ALL.intersection(name_words(turn.agent)))


def instructions(turn: Turn) -> list[str]:
    return [text[:LONGEST] for text in turn.instructions]


def is_doer(name: str) -> bool:
    return bool(_DOER.search(name.lower()))


@by_text
def lists(sentence: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(re.split(BETWEEN, found[0])) for found in LIST.finditer(sentence))


def named_as_agents(sentence: str) -> Iterator[str]:
    sentence = _OF_ITSELF.sub("", sentence)
    for found in _CALLED_AN_AGENT.finditer(sentence):
        yield found[1] or found[2] or found[3]
    yield from (name for name in NAMES.findall(sentence) if name.lower().endswith(("_agent", "-agent")))
    yield from (name for name in _SENT_TO.findall(sentence) if "_" in name and is_doer(name))
