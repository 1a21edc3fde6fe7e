"""What an agent vouches for as it hands over, beside all that it did and read."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from math import inf
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.documents import document, leaves, strings
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, language, name_stems, stems, word_count
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.effects import named_to_act
from seamline.processor.runs.model import Action, Handoff, Run, texts
from seamline.processor.steps import Role

_UNSURE = lazy_regex(
    r"\b(?:if|whether|might|assum\w+|probabl\w+|possibl\w+|likely|perhaps|guess|believe|think"
    r"|typical\w*|usual\w*|general\w*|unverified|unconfirmed|from memory|(?<!\.)example|e\.g"
    r"|si|wenn|falls|peut-etre|quizas?|talvez|vielleicht|forse|misschien)\b|\?|？|如果|可能|かもしれ"
)
_STILL_TO_COME = lazy_regex(
    r"\b(?:once|when|until(?! \d| noon| midnight| \w{3,6}day\b| [a-z]{3,9} \d)|unless"
    r"|should|must|will|would|could|ensure|make sure|check that"
    r"|verify|confirm|please|needs?(?! no\b)|to pass|(?<!\d )may(?! \d)"
    r"|quand|une fois|cuando|quando|sobald)\b|'ll|通过[后再]"
)
_CLAUSE_END = lazy_regex(r"[,;:] |[，；、]| [-–—] | (?:and|but|so|et|y|und) ")
_OWNS_UP = lazy_regex(
    r"\b(?:(?:not|\w+n't|cannot|unable to|never) (?:\w+ ){0,3}(?:check|verif|confirm|test|run|ran"
    r"|access|look|find"
    r"|found|say|tell|know|list|state|mention|record)\w*|unverified|unconfirmed|from memory"
    r"|no (?:access|information|data)"
    r"|general knowledge|double-check|pas (?:pu|verifi)\w*|no (?:he|pude)|nao (?:consegui|verifi)\w*"
    r"|nicht (?:ge|uber)pruft|non ho|niet gecontroleerd)\b|未核实|无法|未確認"
)
ROUTES = lazy_regex(r"transfer|hand_?o(?:ff|ver)|delegate|^ask_|^call_|final_?answer|calc|math|think", re.I)
_OPENING = lazy_regex(r"(?:^|[:;,] |\b(?:so|then|and) )\W{0,4}([a-z]{3,20})( \w{1,5}\b)?")
# With no subject before it, a word that one of these follows is a command.
_OBJECT = lazy_regex(r" (?:the|an?|it|them|him|her|his|their|our|all|for|at|in|to|l[ae]s?|une?|el|los|il)")
_MOST_SENTENCES = 60
_FEWEST_NEW_WORDS = 3
_SHORT_RECORD = 800
_WORDINESS = 1.5


class Assurance(NamedTuple):
    said: str
    what: str
    """As a finding's message names it."""


class Witness:
    def __init__(self, run: Run, handoff: Handoff, action: Action) -> None:
        """`action` is the first call with effects that followed the handoff."""
        self.run, self.handoff, self.action = run, handoff, action
        self.turn, self.step = handoff.sender, handoff.sent_by

    @cached_property
    def sentences(self) -> list[tuple[str, str]]:
        """Those that it says with no doubt, each beside its folded form."""
        found = (each.text for text in self.handoff.prose for each in statements(text))
        said = [(text, fold(text)) for text in islice(found, _MOST_SENTENCES)]
        if any(_OWNS_UP.search(folded) for _, folded in said):
            return []
        return [(text, folded) for text, folded in said if not _UNSURE.search(folded)]

    @cached_property
    def assertions(self) -> list[tuple[str, str]]:
        """Each sentence beside its folded part that comes before any order or forecast."""
        parts = ((text, _asserted_part(folded)) for text, folded in self.sentences)
        return [(text, part) for text, part in parts if part]

    @cached_property
    def clauses(self) -> list[tuple[str, str]]:
        return [
            (text, clause)
            for text, folded in self.assertions
            for clause in _CLAUSE_END.split(folded)[:_MOST_SENTENCES]
        ]

    @cached_property
    def calls(self) -> list[Action]:
        """Its latest calls, and the agents that it asked."""
        until = bisect_left(self.turn.actions, self.step.start, key=lambda action: action.start)
        return self.turn.actions[max(0, until - limits.LOOK_BACK) : until]

    @cached_property
    def earlier(self) -> list[Action]:
        """The calls that any agent of the run had made."""
        made = (
            a
            for request in self.run.requests[-limits.LOOK_BACK :]
            for a in request.actions[: limits.LOOK_AHEAD]
        )
        return [each for each in made if each.start < self.step.start and not each.hands_over] + self.calls

    @cached_property
    def idle_tools(self) -> list[str]:
        """Those that it was offered, and that no agent had called."""
        offered = [each for each in self.step.tools_offered[: limits.PARTS] if not ROUTES.search(each)]
        if not offered:
            return []
        used = {each.tool for each in self.earlier} | {turn.agent for turn in self.run.turns[: limits.PARTS]}
        return [each for each in offered if each not in used]

    @cached_property
    def given(self) -> Holdings:
        return Holdings([*texts(self.step.inputs), *self.read.texts])

    @cached_property
    def brief(self) -> Holdings:
        return Holdings(texts(self.step.inputs, Role.USER))

    @cached_property
    def read(self) -> Holdings:
        """What tools, stores and other agents told it."""
        fetched = (text for step in self.turn.retrievals for text in texts(step.outputs))
        return Holdings(
            [*(each.result for each in self.calls), *texts(self.step.inputs, Role.RESULT), *fetched]
        )

    @cached_property
    def unspent(self) -> float:
        """The figures that it read and did not use, and the most words of any one field."""
        used = Holdings([*self.handoff.payload, *self.brief.texts, *(each.arguments for each in self.calls)])
        words, figures = 0.0, set[str]()
        for path, leaf, _ in (each for text in self.read.texts for each in leaves(document(text))):
            if isinstance(leaf, bool) or (leaf == 0 and not name_stems(path) & used.stems):
                return inf  # A flag can stand for any number of words.
            words = max(words, word_count(stems(str(leaf or "")) - used.stems))
            figures.update(each.text for each in values(str(leaf)) if each.amounts and not used.holds(each))
        return words + len(figures)

    def is_its_own(self, words: frozenset[str]) -> bool:
        """They are new, and too many to be the rest of a short record in other words, or in translation."""
        new = word_count(words - self.given.stems)
        if new < _FEWEST_NEW_WORDS or sum(map(len, self.read.texts)) > _SHORT_RECORD:
            return False
        return new > self.unspent * _WORDINESS and not is_translated(self.read.texts, self.handoff.prose)

    def was_checked_again(self, said: str) -> bool:
        """The claim did not arrive, or the agent that acted first looked into it."""
        if not self.handoff.received.quotes(said):
            return True
        since = (each for each in self.action.turn.actions if self.step.end < each.start < self.action.start)
        looks = (each for each in since if not each.has_effect and not each.hands_over)
        return any(stems(said) & (name_stems(each.tool) | stems(each.result)) for each in looks)


def _asserted_part(folded: str) -> str:
    if not (cue := _STILL_TO_COME.search(folded)):
        return folded
    return folded[: max((end.start() for end in _CLAUSE_END.finditer(folded[: cue.start()])), default=0)]


def is_translated(read: Sequence[str], said: Sequence[str]) -> bool:
    """A few words in a field do not show their language."""
    prose = (part for text in read for part in strings(text) if part.count(" ") > 4 or not part.isascii())
    return language("\n".join(prose)) not in ("", language("\n".join(said)))


def has_an_order(folded: str) -> bool:
    openings = _OPENING.findall(folded)[: limits.PARTS]
    return any(named_to_act(word) or (stems(word) and _OBJECT.fullmatch(after)) for word, after in openings)


def is_asserted(folded: str) -> bool:
    return not _UNSURE.search(folded) and not _STILL_TO_COME.search(folded)
