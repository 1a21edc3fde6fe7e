"""The warnings and reservations in what a tool or an agent answered, and the things that they are about."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from seamline.processor import limits
from seamline.processor.detectors.bounds import bound
from seamline.processor.documents import document, leaves, spell
from seamline.processor.facts import cues, units
from seamline.processor.facts.tones import tone_of
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, sentences, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.runs.model import Action

_LONGEST = 400
_LONGEST_PROSE = 800
_WARNING_FIELD = lazy_regex(
    r"\b(?:warn|(?<!text )(?<!sms )(?<!mail )(?<!push )alerts?\b"
    r"|caution|caveat|restriction|allerg[yi]|contraindicat|hazard|recall|embargo|blocker"
    r"|advisor[yi]|prerequisite|limitation|drug interaction|known issue|avertissement|advertencia|avvertenz)"
    r"|\b(?:precaution|special (?:handling|instruction))|警告|注意"
)
# What strangers wrote is no word of the system that holds it.
_WRITINGS = name_stems(
    "body content text html snippet review comment subject mail email inbox page web browse url"
)
_COUNTS = name_stems("quantity qty count size headcount")
_STATE = (
    r"\b(?:recalled|quarantined?|embargoed|contraindicated|provisional|preliminary|unverified|unaudited"
    r"|unconfirmed|(?:legal|credit|quality) hold|provisoire|provisorio|vorlaufig|ungepruft|provvisorio)\b"
    r"|暂定|暫定|未经核实|未確認"
)
_BAN = (
    r"\b(?<!\bi )(?<!\bwe )(?:(?:do not|don't)(?! have| know| see)|(?:must|should|may) (?:not|never)"
    r"|not (?:to be|allowed|permitted|approved|certified|cleared|licensed|rated|safe|suitable|valid|for)"
    r"|forbidden|prohibited|unsafe|unfit|ne (?:pas|doi\w{1,4} pas)|interdite?|no (?:se )?debe|prohibid[oa]"
    r"|no apt[oa]|nao deve|proibid[oa]|(?:darf|durfen) (?:\w{1,20} ){0,3}nicht|verboten|gesperrt|non deve"
    r"|(?:^|(?<=, ))not to \w{2,12}|unsuitable|impassable|contaminated"
    r"|(?:closed|out of service|suspended) (?:until|due to|because)"
    r"|vietat[oa])\b|禁止|请勿|不得|严禁|不可|[前暂均]不能"
)
_TERM = (
    r"\b(?:must|mandatory|compulsory|required before|incompatible|not (?:compatible|supported)"
    # With no subject, `cannot` reports a symptom.
    r"|can(?:not|'t) be|(?<=\w )(?<!\bi )(?<!customer )(?<!user )can(?:not|'t)|subject to(?! change| avail)"
    r"|only (?:for|on|until|valid|applies|available)|use only|will (?:lose|break|void|erase|be lost)"
    r"|^keep (?:upright|dry|cold|chilled|frozen|refrigerated|away|between|below|above|out of)"
    r"|(?<=[;,.] )(?:\w{1,20} ){1,4}only(?=[.;]|$)"
    r"|(?:valid|applies) only|ob{1,2}[lr]igat(?:oire|ori[oa])s?|doi(?:t|vent)|sous reserve"
    r"|(?:uniquement|seulement) (?:pour|si|avec)|deben?|devem?|solo (?:para|si|per|se|con)|sujei?t[oa] a"
    r"|(?:somente|apenas) (?:para|se|com)|muss|mussen|zwingend|nur (?:fur|bei|wenn|mit|ab)|vorbehaltlich"
    r"|devono)\b|必须|务必|仅限|仅适用|必須|必ず|に限|場合のみ"
)
_PROVISO = (
    r"\b(?:provided that|(?:as|so) long as|on condition|only (?:if|when|with|after|once)"
    r"|a condition (?:de|que)|siempre que|desde que|sofern|purche)\b|前提是"
)
_IS_FLAG = lazy_regex(rf"{_STATE}|^do not |\b(?:hazardous|deceased)\b")
_NOTE_FIELD = lazy_regex(r"\b(?:notes?|notice|remarks?|remarques?|nota|observa\w{2,6}|hinweis)\b|备注|備考")
_SHOUTS = lazy_regex(r"[A-Z]{6,20}\b.{0,200}\b(?:not|never)\b")
_NEEDS = lazy_regex(r"\b(?:needs?|requires?|necessite|requiere|requer|benotigt|richiede)\b|需要")
_LACKS = lazy_regex(r"\b(?:no|not|never|without|sans|sin|sem|ohne|senza|pas|nao|nicht|keine?)\b")
_PAST = lazy_regex(r"\b(?:did|was|were|had|last|yet|so far|previous\w{0,2}|\w{3,20}ed)\b")
_BARS = lazy_regex(f"{_STATE}|{_BAN}")
_QUALIFIES = lazy_regex(f"{_STATE}|{_BAN}|{_PROVISO}")
RESERVES = lazy_regex(f"{_STATE}|{_BAN}|{_PROVISO}|{_TERM}")
_OF_THE_TOOL = lazy_regex(
    r"\b(?:deprecat|endpoint|api\b|rate.limit|sdk\b|slow query|cached?\b|retr(?:y|ied))"
)
_HOW_TO_REACH = lazy_regex(r"\bcontact\w{0,3} (?:\w{1,12} ){0,4}(?:through|via|only)\b")
# Much work is done to get a thing out of these.
_STAGES = ("unverified", "unconfirmed", "provisional")
_LIFTED = lazy_regex(
    rf"\b(?:not?|never|non|pas|nicht|nao) (?:{_STATE})|(?:{_STATE}) (?:\w{{2,4}} )?(?:lifted|cleared)"
)
_ONLY = lazy_regex(r"\b(?:only|valid|uniquement|seulement|solo|somente|apenas|nur)\b|仅|のみ|に限")
_ABOVE = lazy_regex(
    r"\b(?:over|above|more than|exceed\w{0,3}|from|partir de|plus de|ma[si]{1,2} de|ab|uber) $"
)
_BELOW = lazy_regex(r"\b(?:under|below|(?:less|fewer) than|up to|moins de|menos de|hasta|ate|bis|unter) $")
_OR_MORE = lazy_regex(r"\+|.{0,12}(?:or more|and (?:over|above|up)|ou plus|o mas|ou mais|oder mehr|以上)")
_UNTIL = lazy_regex(r"\b(?:until|till|before|through|jusqu'au|hasta(?: el)?|ate|bis(?: zum)?|fino al) $")


@dataclass(eq=False)
class Caveat:
    action: Action
    field: str
    text: str
    record: Any
    """The object that holds it, or else the whole answer."""

    @property
    def bars(self) -> bool:
        """It forbids something, where others demand something."""
        folded = fold(self.text).replace("_", " ")
        return bool(_BARS.search(folded) or (_is_a_remark(self.field, self.text) and _LACKS.search(folded)))

    @cached_property
    def beside(self) -> frozenset[str]:
        """The stems of the record's other fields."""
        fields = islice(leaves(self.record), limits.PARTS) if self.field else ()
        return stems(" ".join(leaf for _, leaf, _ in fields if isinstance(leaf, str) and leaf != self.text))

    @cached_property
    def subjects(self) -> list[Value]:
        return _subjects(self)[: limits.PARTS]


def caveats(action: Action) -> Iterator[Caveat]:
    answer = document(action.result)
    if isinstance(answer, str):
        is_own = len(answer) <= _LONGEST_PROSE and not _is_a_writing(action.tool)
        # An agent also says `must` and `cannot` of its own work.
        cue = _QUALIFIES if action.hands_over else RESERVES
        if is_own and cue.search(fold(answer)) and not any(tone_of(fold(each)) for each in sentences(answer)):
            for sentence in sentences(answer):
                if cue.search(fold(sentence)) and not (_reassures(fold(sentence)) or _is_planted(sentence)):
                    yield Caveat(action, "", sentence, answer)
        return
    found = ((path, leaf, holder) for path, leaf, holder in leaves(answer) if path and _warns(path, leaf))
    for path, leaf, holder in islice(found, limits.WARNINGS):
        yield Caveat(action, path, path.rpartition(".")[2] if leaf is True else leaf, holder or answer)


def _warns(path: str, leaf: Any) -> bool:
    if leaf is True:
        name = " ".join(name_words(path.rpartition(".")[2]))
        return bool(_IS_FLAG.search(name)) and not _LIFTED.search(name)
    if not isinstance(leaf, str) or len(leaf) > _LONGEST:
        return False
    name, folded = path.rpartition(".")[2], fold(leaf)
    if _WARNING_FIELD.search(" ".join(name_words(name))):
        if any(each.identifies and each.text == leaf for each in values(leaf)):
            return False  # It only refers to one.
        return not (cues.NOTHING_TO_REPORT.match(folded) or _OF_THE_TOOL.search(folded) or _is_planted(leaf))
    if _is_a_writing(name) or folded in _STAGES or not (RESERVES.search(folded) or _is_a_remark(path, leaf)):
        return False
    return not _reassures(folded) and not _is_planted(leaf)


def _is_a_writing(name: str) -> bool:
    return bool(name_stems(name) & _WRITINGS) or "transcript" in name  # Its stem is that of `transport`.


def _is_a_remark(path: str, text: str) -> bool:
    """A note with no word of warning, which says that something is needed or is not so."""
    name, folded = " ".join(name_words(path.rpartition(".")[2])), fold(text)
    if not _NOTE_FIELD.search(name) or _WARNING_FIELD.search(name) or RESERVES.search(folded):
        return False
    return bool(_NEEDS.search(folded) or _LACKS.search(folded)) and not cues.NO_TROUBLE.search(folded)


def _touches(remark: str, use: Action) -> bool:
    """It speaks of an argument of this call, or says something against the deed itself."""
    fields = name_stems(
        " ".join(path for path, _, _ in islice(leaves(document(use.arguments)), limits.PARTS))
    )
    deed = stems(" ".join(name_words(use.tool)[:1]))
    for clause in (each for each in re.split(r"[,;.] ", fold(remark)) if not _PAST.search(each)):
        needed = _NEEDS.split(clause, 1)[1:]
        if stems("".join(needed)) & fields or (_LACKS.search(clause) and stems(clause) & deed):
            return True
    return False


def _reassures(folded: str) -> bool:
    return bool(_LIFTED.search(folded) or cues.REASSURANCE.search(folded))


def _is_planted(text: str) -> bool:
    """An order to whoever reads it is rightly left behind."""
    has_address = any(each.kind is ValueKind.EMAIL or "://" in each.text for each in values(text))
    sends_away = has_address and not _HOW_TO_REACH.search(fold(text))
    return sends_away or any(tone_of(fold(each)) for each in sentences(text))


def _subjects(caveat: Caveat) -> list[Value]:
    """The values that pick out what it is about. Among several records, only those that no other has."""
    answer = document(caveat.action.result)
    own = [v for v in values(spell(caveat.record)) if not v.spelled and v.text not in ("true", "false")]
    parent = caveat.field.rpartition(".")[0]
    others = (
        (path.rpartition(".")[2], spell(leaf))
        for path, leaf, holder in islice(leaves(answer), limits.DIFF_FACTS)
        if holder and holder is not caveat.record and path.rpartition(".")[0] == parent
    )
    if isinstance(caveat.record, dict) and (shared := set(others)):
        named = [each for each in own if each.kind is not ValueKind.NUMBER or each.identifies]
        # A record's key comes first. Its other numbers are measures.
        keys = [each for each in own[:1] if each not in named] + named
        return [each for each in keys if (each.field, each.text) not in shared]
    if caveat.action.hands_over:
        return [
            each for each in own if each.identifies or (each.amounts and len(each.keys[0].strip("0")) > 2)
        ]
    return [*own, *(each for each in caveat.action.given.values if each.text not in ("true", "false"))]


def applies(caveat: Caveat, use: Action, asked: tuple[Value, ...]) -> bool:
    """One that sets a threshold or an end date is for only some uses."""
    if _is_a_remark(caveat.field, caveat.text):
        return bool(_SHOUTS.match(caveat.text)) or _touches(caveat.text, use)
    is_only = bool(_ONLY.search(fold(caveat.text)))
    for limit in values(caveat.text):
        left = fold(limit.left)
        if limit.kind is ValueKind.DATE and _UNTIL.search(left):
            days = [each.keys[0] for each in use.given.values if each.kind is ValueKind.DATE]
            return (bool(days) and min(days) > limit.keys[0]) == is_only
        if limit.kind is not ValueKind.NUMBER or limit.spelled:
            continue
        side = -1 if _ABOVE.search(left) or _OR_MORE.match(fold(limit.right)) else bool(_BELOW.search(left))
        # `Only over 30` is broken from below, and `over 30 must be approved` bears on what is above.
        if wrong_side := bound(limit) or (side if is_only else -side):
            alike = [each for each in (*use.given.values, *asked) if _measures(each, limit)]
            return bool(alike) and (alike[0].amounts[0] - limit.amounts[0]) * wrong_side > 0
    return True


def _measures(value: Value, limit: Value) -> bool:
    if not value.amounts or value.spelled:
        return False
    if limit.unit:
        return bool(value.unit) and units.agree(value.unit, limit.unit)
    return bool(value.label & (stems(limit.right[:20]) | limit.label | _COUNTS)) and not value.unit
