"""One way to `definition_conflict`: two agents work from editions that differ in something that they use."""

import re
from collections.abc import Iterator
from itertools import combinations, islice
from typing import NamedTuple

from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.holders import Source, of_rivals, sources
from seamline.processor.detectors.memory_versions import FIX
from seamline.processor.documents import canonical, document, leaves, strings
from seamline.processor.facts import units
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, likeness, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Action, Request, Turn, answering, texts
from seamline.processor.steps import Role

_LONGEST = 20_000
_MOST_COPIES = 12
_MOST_FIGURES = 40
_MARK = r"(?i:version|versi[oó]n|vers[aã]o|r[eé]vision|rev\.?|[eé]dition|ausgabe|fassung|v(?= ?\d))"
_STATED = lazy_regex(
    rf"[ ,(-](?:{_MARK}:? ?(\d[\w.-]{{0,10}}(?<![.-])|[A-Z])|(20\d\d) edition)\b"
    r"|(?<![\d.])第?(\d[\d.]{0,6}) ?年?版"
)
_LONGEST_TITLE = 80
_ON_ITS_OWN_LINE = lazy_regex(rf"(?m)^\W{{0,4}}{_MARK}:? ?[\"']?(\d[\w.-]{{0,10}})")
_SETTING = lazy_regex(r"(?m)^[ -]{0,8}(\w{3,40}) ?[:=] ?(\S.{0,100})$")
_MAY_STATE = lazy_regex(r"(?i)vers|r[eé]v|dition|ausgabe|fassung|\bv ?\d|版")
_VERSION_FIELDS = {"version", "revision", "rev", "edition"}
_NOT_DOCUMENTS = stems("prompt agent model assistant python node api app")
_DOCUMENTS = name_stems(
    "schema spec policy recipe handbook manual template drawing rubric standard glossary protocol"
)
_MANIFEST = lazy_regex(
    r"(?i)package|project|cargo|chart|pom\.|setup|readme|changelog|manifest|compose|lock|config"
)
_A_FILE = lazy_regex(r"\w\.[a-z]{2,5}\b")
_NOTICES = lazy_regex(r"\b(?:changed|updated|revised|newer|latest|since|now)\b")
_REVISES = name_stems("update edit revise save publish upload write amend")


class _Edition(NamedTuple):
    title: str
    mark: str


class _Copy(NamedTuple):
    turn: Turn
    source: Source
    edition: _Edition


@by_text
def _edition(text: str) -> _Edition | None:
    """None where the text has several: its reader can see which is which."""
    if len(text) > _LONGEST or not _MAY_STATE.search(text):
        return None
    found = [each for part in strings(text) for each in islice(_stated(part), _MOST_COPIES)]
    found = found or [_Edition("", each) for each in _ON_ITS_OWN_LINE.findall(text)]
    for path, leaf, holder in leaves(document(text)):
        if _VERSION_FIELDS.intersection(name_words(path)[-1:]) and type(leaf) in (str, int, float):
            key, title = next(iter(holder.items()), ("", leaf))
            found.append(_Edition(f"{key} {title}" if title != leaf else "", str(leaf).lstrip("v")))
    is_one = len({each.mark for each in found}) == 1 and not stems(found[0].title) & _NOT_DOCUMENTS
    return found[0] if is_one else None


def _stated(text: str) -> Iterator[_Edition]:
    for found in _STATED.finditer(text):
        before = text[max(0, found.start() - _LONGEST_TITLE) : found.start()]
        if len(title := re.split(r"[\n.:\]>。：]", before)[-1].rstrip(" ,(-")) > 2:
            yield _Edition(title, found[1] or found[2] or found[3])


def _copies(turn: Turn) -> Iterator[_Copy]:
    return (_Copy(turn, each, edition) for each in sources(turn) if (edition := _edition(each.text)))


def editions_apart(request: Request) -> Iterator[Accusation]:
    found = (each for _, copies in of_rivals(request.turns, _copies) for each in copies)
    copies = sorted(islice(found, _MOST_COPIES), key=lambda each: each.source.step.start)
    if len(copies) < 2:
        return
    held = {(each.turn.agent, each.edition.mark) for each in copies}
    # A call that updates an agent's copy has effects, and so is not among its sources.
    held |= {
        (a.turn.agent, each.mark) for a in request.actions if a.has_effect and (each := _edition(a.result))
    }
    for one, other in combinations(copies, 2):
        if {(one.turn.agent, other.edition.mark), (other.turn.agent, one.edition.mark)} & held:
            continue
        if not _is_one_document(one, other) or _is_meant(request, one, other):
            continue
        if figures := _figures_apart(one, other):
            yield _accuse(one, other, figures)
            return


def _title(copy: _Copy) -> str:
    action = copy.source.action
    return copy.edition.title or (
        " ".join([*name_words(action.tool)[1:], *_file_names(action)]) if action else ""
    )


def _file_names(action: Action) -> list[str]:
    """Copies of a file keep its name."""
    return [each.rpartition("/")[2] for each in strings(action.arguments)]


def _is_one_document(one: _Copy, other: _Copy) -> bool:
    ours, theirs = _title(one), _title(other)
    if (first := re.findall(r"(?<!\S)\S*\d\S*", fold(ours))) and (
        second := re.findall(r"(?<!\S)\S*\d\S*", fold(theirs))
    ):
        return first == second
    plain = stems("name title document")
    return bool(stems(ours) - plain) and likeness(stems(ours) - plain, stems(theirs) - plain) > 0.7


def _is_meant(request: Request, one: _Copy, other: _Copy) -> bool:
    """It was revised in between, or somebody asked for that edition or spoke of both."""
    first, second = one.source, other.source
    if first.action and second.action and first.action.tool == second.action.tool:
        is_one_place = canonical(first.action.arguments) == canonical(second.action.arguments)
        if not is_one_place and (not _is_a_copy(first.action, second.action)):
            return True
        # A record's version counts its changes, and the second agent may be right to have the newer.
        marks = [[int(each) for each in re.findall(r"\d+", copy.edition.mark)] for copy in (one, other)]
        is_newer = (marks[0], one.edition.mark) < (marks[1], other.edition.mark)
        if (
            is_one_place
            and is_newer
            and (not name_stems(first.action.tool) & _DOCUMENTS or _NOTICES.search(fold(other.turn.answer)))
        ):
            return True
    title = stems(f"{_title(one)} {_title(other)}") - stems("file")
    if any(
        first.step.end <= each.start <= second.step.start
        and name_stems(each.tool) & _REVISES
        and title & (name_stems(each.tool) | each.given.stems)
        for each in request.actions
    ):
        return True
    briefs = {hop.receiver: " ".join(hop.prose) for hop in reversed(request.handoffs)}
    if all(_names(briefs.get(each.turn, ""), each) for each in (one, other)):
        return True
    said = [*request.said, other.turn.answer, answering(request).answer]
    said += [each.arguments for each in request.actions[-_MOST_COPIES:]]
    return any(_names(text, one) and _names(text, other) for text in said)


def _is_a_copy(one: Action, other: Action) -> bool:
    """A file of the same name in another folder. Each package has its own manifest, though."""
    names = _file_names(one)
    return (
        "/" in one.arguments + other.arguments
        and names == _file_names(other)
        and not _MANIFEST.search(" ".join(names))
    )


def _names(text: str, copy: _Copy) -> bool:
    if copy.edition.mark.count(".") > 1:
        return copy.edition.mark in text
    mark = re.escape(copy.edition.mark)
    return bool(re.search(rf"(?:{_MARK} ?|\b(?:and|to|not) ){mark}\b|\b{mark} edition|{mark} ?年?版", text))


def _figures_apart(one: _Copy, other: _Copy) -> tuple[str, str] | None:
    """A figure or a field that the two editions give differently, and that an agent went by."""
    made = [Holdings([each.turn.answer, *(a.arguments for a in each.turn.actions)]) for each in (one, other)]
    briefs = [Holdings(texts(each.turn.exchanges[0].inputs, Role.USER)) for each in (one, other)]
    for ours in _own_figures(one, other):
        for theirs in _own_figures(other, one):
            is_alike = ours.kind is theirs.kind and units.agree(ours.unit, theirs.unit)
            name = ours.label & theirs.label if is_alike else frozenset()
            if name and (made[0].holds(ours) or made[1].holds(theirs) or _turns_on(briefs, ours, theirs)):
                return ours.text, theirs.text
    # Programs and parts have versions too, and a field in which two differ says that they are two.
    if one.source.origin != other.source.origin and not all(map(_is_a_document, (one, other))):
        return None
    first, second = _fields(one), _fields(other)
    for path in (each for each in first if each in second and stems(first[each]) != stems(second[each])):
        apart = stems(first[path]) ^ stems(second[path])
        if any(apart & each.stems for each in made) or name_stems(path) <= made[1].stems:
            return f"{path}: {first[path]}", f"{path}: {second[path]}"
    return None


def _turns_on(briefs: list[Holdings], ours: Value, theirs: Value) -> bool:
    """Each agent was sent to the figure by its name, or both were given a case that falls between the two."""
    name, (low, high) = ours.label & theirs.label, sorted((ours.amounts[:1], theirs.amounts[:1]))
    cases = (v for v in briefs[0].values if low < v.amounts[:1] < high and (v.unit or not v.noun))
    is_named = len(name) > 1 and all(name <= each.stems for each in briefs)
    return is_named or any(units.agree(each.unit, ours.unit) and briefs[1].holds(each) for each in cases)


def _is_a_document(copy: _Copy) -> bool:
    action = copy.source.action
    if not action or (name_stems(action.tool) | stems(_title(copy))) & _DOCUMENTS:
        return True
    return bool(_A_FILE.search(action.arguments)) and not _MANIFEST.search(action.arguments)


def _fields(copy: _Copy) -> dict[str, str]:
    found = islice(leaves(document(copy.source.text)), _MOST_FIGURES)
    fields = [(path, leaf) for path, leaf, _ in found if path] or _SETTING.findall(copy.source.text)[
        :_MOST_FIGURES
    ]
    return {path: leaf for path, leaf in fields if isinstance(leaf, str) and leaf != copy.edition.mark}


def _own_figures(copy: _Copy, other: _Copy) -> list[Value]:
    theirs = {key for each in values(other.source.text) for key in each.keys}
    measures = (each for each in values(copy.source.text) if each.kind in (ValueKind.NUMBER, ValueKind.TIME))
    own = (each for each in measures if each.text != copy.edition.mark and theirs.isdisjoint(each.keys))
    return list(islice((each for each in own if not each.spelled and not each.identifies), _MOST_FIGURES))


def _accuse(one: _Copy, other: _Copy, figures: tuple[str, str]) -> Accusation:
    return Accusation(
        FindingKind.DEFINITION_CONFLICT,
        Severity.WARNING,
        other.turn.agent,
        other.source.step,
        f"{one.turn.agent} and {other.turn.agent} worked from different versions of one document.",
        tuple(
            Evidence(
                f"{each.turn.agent} holds",
                quote(f"{_title(each).strip()}, version {each.edition.mark}: {figure}"),
                f"from {each.source.origin}",
            )
            for each, figure in zip((one, other), figures, strict=True)
        ),
        FIX,
        edge=(one.turn.agent, other.turn.agent),
        subject="version",
    )
