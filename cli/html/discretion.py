"""What one file may show of its runs.

A look into one run masks what leaked into it. A file can also hold the run that it leaked from, so here the
same facts are masked in every run.
"""

import re
from dataclasses import fields, is_dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any, TypeVar, cast

from seamline.processor.diff_text import entries
from seamline.processor.documents import strings
from seamline.processor.facts.private import private_facts
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.veil import Veil, is_leak
from seamline.processor.redaction import WITHHELD, redacted
from seamline.processor.report import Report
from seamline.processor.settings import Content
from seamline.processor.stand_ins import stand_in

Shown = TypeVar("Shown")

_LESS_AND_LESS = (Content.FULL, Content.MASKED, Content.NONE)
# These hold no content, and the parts of a page are joined by them.
_NAMES = set("agent agents sender receiver edge kind role place cost id handoff_id span_id trace_ids".split())
_SHORTEST_START = 5
_START = 3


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
        self._texts: set[str] = set()

    def __bool__(self) -> bool:
        return bool(self._texts)

    def add(self, dossier: Dossier) -> None:
        veil = Veil(dossier)
        steps = dossier.run.tree.steps if dossier.run and veil.is_drawn else ()
        for text in {message.text for step in steps for message in step.inputs + step.outputs}:
            for fact in private_facts(text):
                if veil(fact.text) != fact.text:
                    self._keys.add(fact.key)
                    self._texts.add(fact.text)

    def mask(self, text: str) -> str:
        if not self:
            return text
        folded = text.lower()
        starts = {folded[at : at + _START] for at in range(len(folded))} & self._by_start.keys()
        near = [each for start in starts for each in self._by_start[start]]
        spellings = (fact for part in (text, *strings(text)) for fact in private_facts(part))
        found = {each for each in near if each.lower() in folded}
        found |= {fact.text for fact in spellings if fact.key in self._keys}
        if "…" in text:  # A text that was clipped can end in the start of one.
            cuts = (each[:end] + "…" for each in near for end in range(_SHORTEST_START, min(len(each), 80)))
            found |= {each for each in cuts if each in text}
        if not found:
            return text
        longest_first = sorted(found, key=lambda each: (-len(each), each))
        return re.sub("|".join(map(re.escape, longest_first)), _hint, text, flags=re.I)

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

    @cached_property
    def _by_start(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for each in self._texts:
            found.setdefault(each.lower()[:_START], []).append(each)
        return found


def _hint(found: re.Match[str]) -> str:
    return f"{found[0][0] if len(found[0]) > 4 else ''}… ({len(found[0])} characters)"


class FileVeil(Veil):
    """A run's own veil, and then the file's."""

    def __init__(self, dossier: Dossier, leaks: Leaks) -> None:
        super().__init__(dossier)
        self.leaks = leaks

    def __call__(self, text: str) -> str:
        return self.leaks.mask(super().__call__(text))

    def report(self, report: Report) -> Report:
        if not (self.is_drawn or self.leaks):
            return report
        findings = tuple(
            each
            if is_leak(each)
            else replace(each, evidence=tuple(row._replace(value=self(row.value)) for row in each.evidence))
            for each in report.findings
        )
        # Snapshots are shown through `facing`, which is given this veil.
        bare = (replace(hop, had=None, got=None) for hop in report.handoffs)
        hops = tuple(replace(self.handoff(hop), instructions=self(hop.instructions)) for hop in bare)
        return self.leaks.masked(
            replace(report, id=self.leaks.mask(report.id), handoffs=hops, findings=findings)
        )
