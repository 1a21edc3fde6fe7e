"""Keeps what leaked into a run from being shown by a look into that run.

A contamination finding masks the leaked values, and the report does not say which they were. So in such a
run, every private fact that its own user did not give is masked in the same way.
"""

from dataclasses import replace

from seamline.processor.documents import strings
from seamline.processor.facts.private import private_facts
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.report import Change, Fact, Finding, FindingKind, HandoffReport, Notice
from seamline.processor.settings import Content

_NOT_KEPT = Notice(
    "content_not_kept",
    "The record no longer holds this run's values. It still has the names of its fields.",
    "set analysis.record_content to full, or give the run's telemetry with --in.",
)
_VEILED = Notice(
    "leak_masked",
    "Another person's data leaked into this run, so private facts that its own user did not give are masked.",
    "",
)


def is_leak(finding: Finding) -> bool:
    # The remark that two users share an id has no evidence, since nothing was seen to cross.
    return finding.kind == FindingKind.CONTAMINATION and bool(finding.evidence)


class Veil:
    def __init__(self, dossier: Dossier, known: str = "") -> None:
        """`known` is what the reader has typed, and so knows already."""
        self.is_drawn = any(map(is_leak, dossier.report.findings))
        self.notices = (_NOT_KEPT,) * (dossier.content is not Content.FULL) + (_VEILED,) * self.is_drawn
        """Why a reader does not see everything."""
        run = dossier.run if self.is_drawn else None
        said = [known, *(text for request in (run.requests if run else ()) for text in request.said)]
        own = {fact.key for text in said for fact in private_facts(text)}
        steps = run.tree.steps if run else ()
        held = {message.text for step in steps for message in step.inputs + step.outputs}
        self._own = own
        # Some facts show as private only beside their field or in their sentence.
        self._hidden = {fact.text for text in held for fact in private_facts(text) if fact.key not in own}

    def __call__(self, text: str) -> str:
        if not self.is_drawn:
            return text
        here = (fact for part in (text, *strings(text)) for fact in private_facts(part))
        hidden = self._hidden | {fact.text for fact in here if fact.key not in self._own}
        for each in sorted((each for each in hidden if each and each in text), key=lambda t: (-len(t), t)):
            text = text.replace(each, f"{each[0] if len(each) > 4 else ''}… ({len(each)} characters)")
        return text

    def handoff(self, hop: HandoffReport) -> HandoffReport:
        """Its payload, reason and facts, masked."""

        def fact(each: Fact) -> Fact:
            return replace(each, text=self(each.text), field=self(each.field))

        diff = replace(
            hop.diff,
            kept=tuple(map(fact, hop.diff.kept)),
            changed=tuple(Change(*map(fact, change)) for change in hop.diff.changed),
            dropped=tuple(map(fact, hop.diff.dropped)),
            added=tuple(map(fact, hop.diff.added)),
        )
        return replace(hop, payload=self(hop.payload), reason=self(hop.reason), diff=diff)
