"""What one file may show of its runs.

A look into one run withholds what leaked into it. A file can also hold the run that it leaked from, so here
that run's text is withheld too, and the leaked facts are masked in every other.
"""

import re
from bisect import bisect_left
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any, TypeVar, cast

from seamline.processor.diff_text import entries
from seamline.processor.documents import strings
from seamline.processor.facts.private import private_facts
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.veil import Veil, hint, is_leak
from seamline.processor.redaction import WITHHELD, redacted
from seamline.processor.report import Notice, Report
from seamline.processor.settings import Content
from seamline.processor.stand_ins import stand_in

Shown = TypeVar("Shown")

_LESS_AND_LESS = (Content.FULL, Content.MASKED, Content.NONE)
# These hold no content, and the parts of a page are joined by them.
_NAMES = set("agent agents sender receiver edge kind role place cost id handoff_id span_id trace_ids".split())
_SHORTEST_START, _LONGEST_START = 5, 80
_START = 2
_SOURCE = Notice(
    "leak_source",
    "This run's data leaked into another run of this file, so its text is withheld.",
    "to see it, make a report of this run alone.",
)


def at_level(dossier: Dossier, level: Content) -> Dossier:
    """With no more content than a record at that level would have."""
    written = _written_at(dossier.report)
    least = max(level, written, dossier.content, key=_LESS_AND_LESS.index)
    if least is dossier.content:
        return dossier
    return Dossier(dossier.report if least is written else redacted(dossier.report, least), None, least)


def _written_at(report: Report) -> Content:
    """Until a trace is sealed its steps are whole, and only its report tells what the record is to keep."""
    if any(WITHHELD in (hop.payload, hop.instructions) for hop in report.handoffs):
        return Content.NONE
    facts = (fact for hop in report.handoffs for entry in entries(hop.diff) for fact in entry.facts)
    stood_in = {fact.text == stand_in(fact.kind) for fact in facts if fact.kind != "statement"}
    return Content.MASKED if stood_in == {True} else Content.FULL


class Leaks:
    """The private facts that leaked into any of a file's runs. Add them all before masking anything."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        # By the trace that a leak came from. Two people can share one trace.
        self._victims: dict[str, set[tuple[str, str]]] = {}
        self._texts: set[str] = set()
        # By first characters, so that masking costs the same however many have leaked.
        self._lengths: dict[str, set[int]] = {}

    def __bool__(self) -> bool:
        return bool(self._texts or self._victims)

    def add(self, dossier: Dossier) -> None:
        report = dossier.report
        for row in (row for each in filter(is_leak, report.findings) for row in each.evidence):
            if row.label == "came from":
                self._victims.setdefault(row.value.removeprefix("trace "), set()).add(
                    (report.id, report.user)
                )
        for fact in Veil(dossier).hidden:
            self._keys.add(fact.key)
            self._texts.add(folded := _folded(fact.text))
            self._lengths.setdefault(folded[:_START], set()).add(len(folded))

    def came_from(self, report: Report) -> bool:
        victims = (each for trace_id in report.trace_ids for each in self._victims.get(trace_id, ()))
        return any(each != (report.id, report.user) for each in victims)

    def mask(self, text: str) -> str:
        if not self:
            return text
        spellings = (fact for part in (text, *strings(text)) for fact in private_facts(part))
        found = {fact.text for fact in spellings if fact.key in self._keys}
        folded = _folded(text)
        for at in range(len(folded)):
            parts = (folded[at : at + length] for length in self._lengths.get(folded[at : at + _START], ()))
            found.update(text[at : at + len(each)] for each in parts if each in self._texts)
        for cut in re.finditer("…", text):  # A text that was clipped can end in the start of one.
            starts = range(max(0, cut.start() - _LONGEST_START), cut.start() - _SHORTEST_START + 1)
            found.update(text[at : cut.end()] for at in starts if self._starts_one(folded[at : cut.start()]))
        if not found:
            return text
        longest_first = sorted(found, key=lambda each: (-len(each), each))
        return re.sub("|".join(map(re.escape, longest_first)), lambda each: hint(each[0]), text)

    def masked(self, thing: Shown) -> Shown:
        """Every text in plain data, however deep."""
        return cast(Shown, self._masked(thing)) if self else thing

    def _masked(self, thing: Any) -> Any:
        if isinstance(thing, str):
            return thing if isinstance(thing, Enum) else self.mask(thing)
        if is_dataclass(thing) and not isinstance(thing, type):
            names = (each.name for each in fields(thing) if each.name not in _NAMES)
            return replace(thing, **{name: self._masked(getattr(thing, name)) for name in names})
        if hasattr(thing, "_fields"):
            own = (name for name in thing._fields if name not in _NAMES)
            return thing._replace(**{name: self._masked(getattr(thing, name)) for name in own})
        return type(thing)(map(self._masked, thing)) if isinstance(thing, tuple | list) else thing

    def _starts_one(self, start: str) -> bool:
        at = bisect_left(self._in_order, start)
        return at < len(self._in_order) and self._in_order[at].startswith(start)

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self._texts)


def _folded(text: str) -> str:
    """In lower case, and of the same length."""
    return text.replace("İ", "i").lower()


class FileVeil(Veil):
    """A run's own veil, and then the file's."""

    def __init__(self, dossier: Dossier, leaks: Leaks) -> None:
        super().__init__(dossier)
        self.leaks = leaks
        self._is_source = leaks.came_from(dossier.report)
        if self._is_source:
            self.is_drawn, self.notices = True, (*self.notices, _SOURCE)

    def __call__(self, text: str) -> str:
        return WITHHELD if text and self._is_source else self.leaks.mask(super().__call__(text))

    def report(self, report: Report) -> Report:
        if not (self.is_drawn or self.leaks):
            return report
        # Snapshots are shown through `facing`, which is given this veil.
        hops = tuple(self.handoff(replace(hop, had=None, got=None)) for hop in report.handoffs)
        findings = tuple(map(self.finding, report.findings))
        return self.leaks.masked(
            replace(report, id=self.leaks.mask(report.id), handoffs=hops, findings=findings)
        )
