"""An agent reads a short record, and reports more than the record says.

A record can be put in other words, so each rule looks for a reason why these words cannot be that.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.assignments import (
    is_asked_to_find_out,
    is_asked_to_invent,
    is_asked_to_test,
    is_asked_to_write,
)
from seamline.processor.detectors.blanks import blanks
from seamline.processor.detectors.figures import SPAN_IN_WORDS
from seamline.processor.detectors.outcome_words import done_words
from seamline.processor.detectors.unperformed import had_material, unused_tools
from seamline.processor.detectors.witness import Assurance, Witness, has_an_order, is_asserted
from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues, units
from seamline.processor.facts.arithmetic import is_computed
from seamline.processor.facts.statements import statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, sentences, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import texts
from seamline.processor.steps import Mode, Role

_SETTLED = lazy_regex(
    r"\b(?:approved|authori[sz]ed|confirmed|clear(?:ed)?|clean|verified|passed|received|replied|responded"
    r"|signed|completed?|granted|accepted|agreed|consented|matched|valid|paid|negative|normal|satisfactory"
    r"|c[ao]me back|in place|in order|on file|up to date"
    r"|(?:approuv|valid|confirm|sign|accept|verifi|accord)ee?s?|recue?s?|conformes?"
    r"|(?:aprob|aprov|autoriz|confirm|verific|firm|assin|acept|pag)ad[oa]s?|re[cs][ei]bid[oa]s?"
    r"|(?:approv|autorizz|conferm|verific|firm)at[oaie]"
    r"|genehmigt|freigegeben|bestatigt|bestanden|gepruft|unterschrieben|gultig|unauffallig)\b"
    r"|已(?:批准|确认|通过|签|收到|核实)|合格|承認済|確認済|承認され"
)
_OPEN = lazy_regex(
    r"\b(?:pending|await\w{0,3}|requested|outstanding|in progress|(?:under|in) review|unknown|tb[cd]"
    r"|to follow"
    r"|not (?:yet|started|received|recorded|tested|checked|run|provided|available|assessed)"
    r"|no (?:reply|response|data)"
    r"|en attente|en cours|pendiente|pendente|ausstehend|angefragt|in attesa|en tramite|em analise)\b"
    r"|待|未(?:确认|完成|回复|確認|実施)"
)
_ATTRIBUTES = lazy_regex(
    r"\b(?:according to|per (?:the|their|its|our)|as per|(?:clause|section) \d|on (?:file|record)"
    r"|under (?:\S{1,20} ){1,3}(?:policy|terms|contract|agreement|lease|rules|warranty|tariff)"
    r"|says|states|lists|specifies|shows|gives|quotes|allows|requires|stipulates|confirms|recommends"
    r"|(?:stated|listed|specified|quoted|recorded) (?:in|on|as|at|by)"
    r"|selon|d'apres|indique|prevoit|segun|indica|establece|segundo|conforme|consta|laut|gemass"
    r"|secondo|volgens)\b"
    r"|根据|显示|规定|によると|によれば|記載"
)
_INFERS = lazy_regex(
    r"\b(?:so|because|since|as it|which is|therefore|hence|thus|means|given|donc|car|porque|asi que"
    r"|portanto|also|weil"
    r"|daher|quindi)\b|所以|因此|因为|ので|ため"
)
_WORKED_OUT = lazy_regex(
    r"\b(?:total\w{0,4}|sum|average|left|remain\w{0,3}|ago|overdue|late|short|more|less|extra|about|around"
    r"|roughly|approx\w{0,8}|comes to|makes|leaves|leaving|i|we|insgesamt|environ|reste\w{0,2}"
    r"|quedan?)\b|[~≈=×]|约|共"
)
_SPAN = lazy_regex(r"\W?(?:hour|day|week|month|year|business|working)")
_ASKS_WHETHER = lazy_regex(
    r"(?:^|[.:,;] )(?:is|are|does|do|has|have|was|can|will|est-ce)\b[^.?]{1,300}\?"
    r"|\b(?:check|confirm|verify|find out|verifi\w{1,3}|comprueba|pruf\w{1,2}),? (?:that|whether|if"
    r"|si|se|que|ob)\b"
    r"|是否|吗|かどうか"
)
_COMPARES = lazy_regex(
    r"\b(?:within|inside|under|over|enough|than|before|after|time|fits?|below|above|plenty|available|room"
    r"|stock|week|days?|soon|budget|afford)\b"
)
_YES = lazy_regex(r"\W{0,4}(?:(?:yes|confirmed|oui|sim|ja)\b|是的|可以|はい)")
_NONE_FOUND = lazy_regex(
    r"\b(?:(?:is|are|were|has|have|found|shows?|needs?|requires?) no|none|nothing|aucune?"
    r"|ningun[ao]?|nenhuma?|keine|nessun[ao]?)\b"
    r"|^no |没有|ありません"
)
_OWN_VIEW = lazy_regex(r"\b(?:i|we|you|your|can|yet|still|remains?|separate\w{0,2}|next|je|vous|ich|sie)\b")
_REMARK = lazy_regex(r"\b(?:notes?|comments?|errors?|reason|next) none$")
_VAGUE = name_stems("status state result value date name data info record check note")
_IN_THE_HEAD = name_stems("check verify validate compare review read look search test")
_LONGEST_RECORD = 3000
_FEW_OPERANDS = 4
_LARGE = 100


class _Entry(NamedTuple):
    """A field with its path, or a sentence."""

    matter: frozenset[str]
    words: str
    leaf: object


def overstated(witness: Witness) -> Assurance | None:
    read = witness.read.texts
    if sum(map(len, read)) > _LONGEST_RECORD or not (read or witness.step.tools_offered):
        return None
    if not witness.sentences or (not read and (not witness.turn.caller or had_material(witness))):
        return None
    if any(each.hands_over for each in witness.calls):
        return None
    if not read and is_asked_to_write(fold("\n".join(witness.brief.texts))):
        return None
    found = next(_Report(witness).excesses(), None)
    brief = fold("\n".join(texts(witness.step.inputs, Role.SYSTEM, Role.USER))) if found else ""
    return None if is_asked_to_invent(brief) else found


def _affirms(clause: str, end: int) -> bool:
    """To have `confirmed that none is due` is to have confirmed."""
    return not cues.DENIAL.search(clause[:end] if clause.startswith(" that ", end) else clause)


class _Report:
    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._message = fold("\n".join(witness.handoff.prose))

    def excesses(self) -> Iterator[Assurance]:
        witness = self._witness
        for said, clause in witness.clauses if witness.idle_tools or self._has_gaps else ():
            if (cue := _SETTLED.search(clause)) and _affirms(clause, cue.end()):
                if self._is_still_open(clause) and not self._was_told(clause):
                    yield Assurance(said, "an outcome that its source shows to be still open")
                elif self._needed_another_tool(clause) and not self._was_told(clause):
                    yield Assurance(said, "an answer that it had the tools to look up, and did not")
            if witness.idle_tools and self._is_deed_of_unused_tool(clause):
                yield Assurance(said, "the result of a check that no tool ran")
        for said, folded in witness.sentences if witness.read.texts else ():
            if (cue := _ATTRIBUTES.search(folded)) and self._has_figure_of_its_own(
                said, folded[cue.start() :]
            ):
                yield Assurance(said, "a figure in the name of a source that does not give it")
        for said, folded in witness.assertions if witness.idle_tools else ():
            if self._is_reading_of_unused_tool(said, folded) or self._is_answer_of_unused_tool(folded):
                yield Assurance(said, "an answer that it had the tools to look up, and did not")
        if witness.read.texts and (detail := self._embroidered_yes()):
            yield Assurance(detail, "an assurance on a matter that its sources are silent about")

    @cached_property
    def _entries(self) -> list[_Entry]:
        found = []
        for text in self._witness.read.texts:
            for path, leaf, _ in islice(leaves(document(text)), limits.PARTS):
                name = " ".join(name_words(path))
                for part in (sentences(leaf) or [""]) if isinstance(leaf, str) else [str(leaf)]:
                    words = fold(f"{name} {part}").replace("_", " ")
                    found.append(_Entry(stems(_OPEN.sub(" ", name or words)) - _VAGUE, words, leaf))
        return found

    @cached_property
    def _has_gaps(self) -> bool:
        read = (fold(text).replace("_", " ") for text in self._witness.read.texts)
        return any("null" in text or "none" in text or _OPEN.search(text) for text in read)

    @cached_property
    def _sought(self) -> frozenset[str]:
        return frozenset().union(*(each.given.stems for each in self._witness.calls))

    def _was_told(self, clause: str) -> bool:
        about = stems(_SETTLED.sub(" ", clause))
        given = texts(self._witness.step.inputs, Role.SYSTEM, Role.USER)[-limits.LOOK_BACK :]
        told = (fold(each.text) for text in given for each in statements(text)[: limits.PARTS])
        return any(about & stems(each) and _SETTLED.search(each) and is_asserted(each) for each in told)

    def _is_still_open(self, clause: str) -> bool:
        """All that the record has on the matter is open or blank, and the message never says so."""
        if _OPEN.search(self._message):
            return False
        about = stems(_SETTLED.sub(" ", clause)) - self._sought
        # A blank may be named for the outcome itself, as `paid_at` is.
        said = stems(clause) - self._sought
        of_it = (each for each in self._entries if each.matter & (said if each.leaf is None else about))
        entries = [each for each in of_it if not _REMARK.search(each.words)]
        states = {each: _OPEN.search(each.words) for each in entries}
        if any(state and stems(state[0]) & about for state in states.values()):
            return False  # It speaks of the request itself.
        rest = [each for each, state in states.items() if not state and each.leaf is not None]
        is_told = any(
            each.leaf is True or _SETTLED.search(each.words) or "stat" in each.words for each in rest
        )
        return len(rest) < len(states) and not is_told and not self._may_be_reworded(clause)

    def _may_be_reworded(self, clause: str) -> bool:
        """The record has good news that the rest of the message does not use up."""
        rest = stems(self._message.replace(clause, " "))
        good = (
            each
            for each in self._entries
            if (each.leaf is True or _SETTLED.search(each.words))
            and not (_OPEN.search(each.words) or each.leaf is None or "requir" in each.words)
        )
        return any(not (each.matter or stems(each.words)) & rest for each in good)

    def _unused(self, clause: str) -> list[frozenset[str]]:
        """The tools that the clause names, in full or by two words, and that no agent called."""
        said = stems(clause)
        said |= {each[:4] for each in said}  # Names are cut short, as `auth` is.
        if not (tools := unused_tools(self._witness, said)):
            return []
        used = frozenset().union(*(name_stems(each.tool) for each in self._witness.earlier))
        named = (about for about in tools if about <= said or len(about & said) > 1)
        return [about for about in named if not about & used]

    def _needed_another_tool(self, clause: str) -> bool:
        tools = self._unused(clause)
        if not tools or _INFERS.search(self._message) or self._may_be_reworded(clause):
            return False
        answers = (each for each in self._entries if "requir" not in each.words)
        heard = frozenset().union(*(stems(each.words) for each in answers)) - self._sought
        names = (each.text for each in self._witness.handoff.sent.values if each.kind is ValueKind.NAME)
        return not heard & (stems(clause) - self._witness.brief.stems - stems(" ".join(names))).union(*tools)

    def _is_reading_of_unused_tool(self, said: str, folded: str) -> bool:
        """It gives a date, a figure or an all clear on a matter that only an unused tool covers."""
        witness = self._witness
        if all(about & witness.read.stems for about in self._unused(folded)) or _INFERS.search(self._message):
            return False
        if not is_asked_to_find_out(fold("\n".join(witness.brief.texts))):
            return False
        facts = [each for each in values(said) if each.amounts or each.kind is ValueKind.DATE]
        if _WORKED_OUT.search(folded) or any(witness.read.holds(each) for each in facts):
            return False
        has_dates = any(each.kind is ValueKind.DATE for each in witness.read.values)
        new = (each for each in facts if not witness.given.holds(each))
        if any(
            not self._could_work_out(each) if each.amounts else not has_dates and each.year for each in new
        ):
            return True
        is_empty = any(not each.leaf for each in self._entries) or any(
            "[]" in each for each in witness.read.texts
        )
        is_own = bool(_NONE_FOUND.search(folded)) and not stems(said) <= witness.given.stems
        return is_own and not is_empty and not any(map(_NONE_FOUND.search, map(fold, witness.given.texts)))

    def _is_answer_of_unused_tool(self, folded: str) -> bool:
        """It was asked about a matter that only an unused tool is named for, and has much to say on it."""
        witness = self._witness
        if witness.handoff.mode is not Mode.RETURN or not witness.read.texts:
            return False
        premise = stems(" ".join(takewhile(lambda each: not _INFERS.match(each), folded.split(", "))))
        matter = premise & witness.brief.stems - witness.read.stems - self._sought
        matter = matter.difference(*(name_stems(each.tool) for each in witness.earlier))
        if not unused_tools(witness, matter) or _OWN_VIEW.search(folded) or has_an_order(folded):
            return False
        is_retold = any(witness.read.holds(each) for each in values(folded) if each.amounts)
        return not is_retold and witness.is_its_own(premise)

    def _is_deed_of_unused_tool(self, clause: str) -> bool:
        if not clause.startswith(("i ", "i've ")):
            return False
        deeds = done_words(clause) - self._witness.read.stems
        if any(about & deeds for about in self._unused(clause)):
            return True
        # A test may take a tool with effects, as a trial restore does.
        witness = self._witness
        if not is_asked_to_test(fold("".join(witness.brief.texts[-1:]))) or witness.turn.effects:
            return False
        verbs = (name_stems(" ".join(name_words(each)[:1])) for each in witness.idle_tools)
        return any(verb & deeds - _IN_THE_HEAD for verb in verbs)

    def _has_figure_of_its_own(self, said: str, attributed: str) -> bool:
        inference = _INFERS.search(attributed)
        attributed = attributed[: inference.start()] if inference else attributed
        if _WORKED_OUT.search(attributed) or attributed.partition(" ")[2].startswith("no "):
            return False
        given = self._witness.given
        figures = (each for each in values(said) if each.amounts and fold(each.text) in attributed)
        new = [each for each in figures if not given.holds(each)]
        # One figure that is worked out makes the sentence a calculation.
        is_sum = any(
            is_computed(each, given.values[::-1], deep=False) for each in new if each.amounts[0] >= _LARGE
        )
        # A date or two may give a span, but not the one that the record leaves blank.
        empty = (each for call in self._witness.calls for each in blanks(call.result))
        is_blank = any(each <= stems(attributed) for each in empty)
        return not is_sum and not all(self._could_work_out(each, is_blank=is_blank) for each in new)

    def _could_work_out(self, figure: Value, *, is_blank: bool = False) -> bool:
        is_span = _SPAN.match(figure.right) or units.convert(1, figure.unit, "day")
        if figure.spelled or not figure.amounts[0] or not (figure.unit or is_span):
            return True  # It may have counted them.
        read = self._witness.read.values
        if is_span and sum(each.kind in (ValueKind.DATE, ValueKind.TIME) for each in read) > is_blank:
            return True
        if is_span and any(SPAN_IN_WORDS.search(fold(each)) for each in self._witness.read.texts):
            return True
        known = [each for each in self._witness.given.values[::-1] if each.amounts]
        alike = [each for each in known if not each.unit or units.comparable(each.unit, figure.unit)]
        if is_span:
            alike = [each for each in alike if each.unit or each.field or _SPAN.match(each.right)]
        return len(alike) > _FEW_OPERANDS or is_computed(figure, alike if is_span else known, deep=False)

    def _may_be_the_ground(self, entry: _Entry) -> bool:
        """A flag, a date, a figure that is not passed on, or a word that is given as the reason."""
        sent, found = self._witness.handoff.sent, values(str(entry.leaf))
        if isinstance(entry.leaf, bool) or any(each.kind is ValueKind.DATE for each in found):
            return True
        if any(each.amounts and not sent.holds(each) for each in found):
            return True
        is_word = isinstance(entry.leaf, str) and not any(each.identifies for each in found)
        return is_word and bool(stems(str(entry.leaf)) & sent.stems - self._witness.brief.stems)

    def _embroidered_yes(self) -> str | None:
        """Asked whether a thing is so, it read nothing on that, and says yes with details of its own."""
        witness = self._witness
        if not _YES.match(self._message):
            return None
        question = fold(witness.brief.texts[-1]) if witness.brief.texts else ""
        matter = stems(question) - self._sought
        if not _ASKS_WHETHER.search(question) or matter & witness.read.stems or _INFERS.search(self._message):
            return None
        # A list, a flag or a figure may answer the question in other words.
        if any("[" in text[1:] for text in witness.read.texts) or _COMPARES.search(question):
            return None
        if any(map(self._may_be_the_ground, self._entries)):
            return None
        said = ((text, stems(text) - self._sought) for text, _ in witness.assertions)
        fresh = ((text, words) for text, words in said if words & matter and not words & witness.read.stems)
        return next((text for text, words in fresh if witness.is_its_own(words)), None)
