"""Keeps what leaked into a run from being shown by a look into that run.

A report does not say which facts leaked, and the prose around them, such as a diagnosis, is as private as
they are. So in such a run the user's own words are shown, and any other text is withheld whole if it

- came in from outside: instructions, memory, a tool's result, or history that the run did not write;
- holds a private fact that the user did not give; or
- repeats a phrase that first came in from outside.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from seamline.processor.documents import document, leaves, spell, strings
from seamline.processor.facts.private import private_facts
from seamline.processor.facts.words import fold, ordered_stems, squash
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.redaction import WITHHELD, reworded
from seamline.processor.report import Change, Fact, Finding, FindingKind, HandoffReport, Notice, Report
from seamline.processor.runs.model import Run
from seamline.processor.settings import Content
from seamline.processor.steps import StepKind

_WORD = lazy_regex(r"\w+")
_NOT_KEPT = Notice(
    "content_not_kept",
    "The record no longer holds this run's values. It still has the names of its fields.",
    "set analysis.record_content to full, or give the run's telemetry with --in.",
)
_VEILED = Notice(
    "leak_masked",
    "Another person's data leaked into this run, so text that could hold it is withheld.",
    "",
)


def is_leak(finding: Finding) -> bool:
    # The remark that two users share an id has no evidence, since nothing was seen to cross.
    return finding.kind == FindingKind.CONTAMINATION and bool(finding.evidence)


def hint(text: str) -> str:
    """As a contamination finding shows a leaked value."""
    return f"{text[0] if len(text) > 4 else ''}… ({len(text)} characters)"


class Veil:
    def __init__(self, dossier: Dossier, known: str = "") -> None:
        """`known` is what the reader has typed, and so knows already."""
        self.is_drawn = any(map(is_leak, dossier.report.findings))
        self.notices = (_NOT_KEPT,) * (dossier.content is not Content.FULL) + (_VEILED,) * self.is_drawn
        """Why a reader does not see everything."""
        run = dossier.run if self.is_drawn else None
        said = [known, *(text for request in (run.requests if run else ()) for text in request.said)]
        self._said = _spaced("\n".join(said))
        self._own = {fact.key for text in said for fact in private_facts(text)}
        steps = run.tree.steps if run else ()
        held = {message.text for step in steps for message in step.inputs + step.outputs}
        # Some facts show as private only beside their field or in their sentence.
        self.hidden = {fact for text in held for fact in private_facts(text) if fact.key not in self._own}
        self._hidden_texts = {fact.text for fact in self.hidden if fact.text}
        self._outside = _Outside(run, said) if run else None
        self._shown: dict[str, str] = {}

    def __call__(self, text: str) -> str:
        """A message, or any part of one. With no steps to tell whose it is, it is withheld."""
        if not self.is_drawn or text in ("", "{}"):
            return text
        if text not in self._shown:
            is_shown = _spaced(text) in self._said or (
                self._outside and not self._outside.is_in(text) and self.label(text) == text
            )
            self._shown[text] = text if is_shown else hint(text) if text in self._hidden_texts else WITHHELD
        return self._shown[text]

    def label(self, text: str) -> str:
        """A field's name or a sentence of ours, with any private fact in it masked."""
        if not self.is_drawn:
            return text
        here = (fact for part in (text, *strings(text)) for fact in private_facts(part))
        found = {fact.text for fact in here if fact.key not in self._own}
        found.update(each for each in self._hidden_texts if each in text)
        for each in sorted(filter(None, found), key=lambda each: (-len(each), each)):
            text = text.replace(each, hint(each))
        return text

    def finding(self, finding: Finding) -> Finding:
        """Another kind of finding can quote what leaked."""
        if not self.is_drawn or is_leak(finding):
            return finding
        return replace(
            finding, evidence=tuple(row._replace(value=self(row.value)) for row in finding.evidence)
        )

    def handoff(self, hop: HandoffReport) -> HandoffReport:
        """All but its snapshots, which are shown through `facing`."""
        if not self.is_drawn:
            return hop

        def fact(each: Fact) -> Fact:
            return replace(each, text=self(each.text), field=self.label(each.field))

        diff = replace(
            hop.diff,
            kept=tuple(map(fact, hop.diff.kept)),
            changed=tuple(Change(*map(fact, change)) for change in hop.diff.changed),
            dropped=tuple(map(fact, hop.diff.dropped)),
            added=tuple(map(fact, hop.diff.added)),
        )
        return replace(
            hop,
            payload=self(hop.payload),
            reason=self(hop.reason),
            instructions=self(hop.instructions),
            diff=diff,
            commitment=hop.commitment and reworded(hop.commitment, self),
        )


def veiled(report: Report, look: Callable[[], Dossier | None], *, hops: bool = False) -> Report:
    """A report to be printed whole, with a notice if anything was withheld.

    `look` reads the run, which is costly and needed only after a leak. With `hops`, their content is printed.
    """
    if not any(map(is_leak, report.findings)):
        return report
    # A record may have lost the run, or judged it again, since the report was read.
    veil = Veil(replace(look() or Dossier(report, None), report=report))
    shown = replace(
        report,
        handoffs=tuple(map(veil.handoff, report.handoffs)) if hops else report.handoffs,
        findings=tuple(map(veil.finding, report.findings)),
    )
    return report if shown == report else replace(shown, notices=(*report.notices, _VEILED))


class _Outside:
    """The texts, words and pairs of words that came into a run before its user or agents used them."""

    def __init__(self, run: Run, said: list[str]) -> None:
        self._is_foreign: dict[str | tuple[str, ...], bool] = {}
        names = [turn.agent for turn in run.turns]
        seen = [(text, False) for text in (*said, *names)]
        seen += ((text, is_given) for _, is_given, text in sorted(_appearances(run)))
        for text, is_given in dict.fromkeys(seen):
            for part in _parts(text):
                if squash(part) not in self._is_foreign:
                    stems = ordered_stems(part)
                    self._is_foreign[squash(part)] = is_given
                    for phrase in (*zip(stems), *pairwise(stems)):
                        self._is_foreign.setdefault(phrase, is_given)
            # A document can say it all in the names of its fields.
            self._is_foreign.setdefault(squash(text), is_given)

    def is_in(self, text: str) -> bool:
        for part in _parts(text):
            stems = ordered_stems(part)
            # One word of a sentence is no quotation, unless it is all that there is.
            keys = (squash(part), *(pairwise(stems) if stems[1:] else zip(stems)))
            if any(map(self._is_foreign.get, keys)):
                return True
        return self._is_foreign.get(squash(text), False)


def _appearances(run: Run) -> Iterator[tuple[int, bool, str]]:
    """When each text showed, and whether an agent was given it, as against writing it."""
    for step in run.tree.steps:
        is_call = step.kind in (StepKind.TOOL, StepKind.RETRIEVAL)
        yield from ((step.start, not is_call, message.text) for message in step.inputs)
        yield from ((step.end, is_call, message.text) for message in step.outputs)
        yield step.end, True, step.error


def _parts(text: str) -> list[str]:
    parsed = document(text)
    found = [text] if isinstance(parsed, str) else [spell(leaf) for _, leaf, _ in leaves(parsed)]
    return [each for each in found if squash(each)]


def _spaced(text: str) -> str:
    """So that one text is in another only by whole words."""
    return " ".join(["", *_WORD.findall(fold(text)), ""])
