"""Before and after: what became of the recording's findings and tool calls in a fork."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from seamline.fork.attempt import Attempt
from seamline.fork.calls import CallPair, Likeness, paired
from seamline.fork.guard import same_arguments
from seamline.fork.losses import accused, is_still_lost, lacks_accused, missing, told
from seamline.fork.point import Point
from seamline.fork.rewording import rewording
from seamline.fork.runner import Stop
from seamline.fork.splicing import replaced_turns, splice
from seamline.processor.analysis import Analyst
from seamline.processor.dialects import DIALECTS
from seamline.processor.extension import NO_EXTENSIONS, Extensions
from seamline.processor.history import MemoryHistory
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.masking import Masker
from seamline.processor.offline import KEY
from seamline.processor.reading import Reader, scopes
from seamline.processor.report import Finding, FindingKind, HandoffReport, Report, Severity
from seamline.processor.runs.assembly import assemble
from seamline.processor.runs.joining import Group, split
from seamline.processor.runs.model import Handoff, Run
from seamline.processor.settings import Settings
from seamline.processor.steps import Step

# These go on over several hops, and are reported at the first.
_LASTING = (FindingKind.LOOP, FindingKind.RETRY_SPIRAL)
_LOSSES = (FindingKind.CONTEXT_LOSS, FindingKind.VALUE_CHANGED, FindingKind.TRUNCATION)
_CLAIMS = (FindingKind.FALSE_SUCCESS, FindingKind.UNSUPPORTED_CLAIM, FindingKind.UNRECORDED_WORK)
# These are settled once the receiver has its input, or once it has made the call at fault.
_AT_THE_HOP = (FindingKind.CONTRACT_VIOLATION, FindingKind.MISDELIVERY)
_AT_THE_CALL = (
    FindingKind.IGNORED_CONTEXT,
    FindingKind.HIDDEN_INSTRUCTION,
    FindingKind.UNSUPPORTED_CLAIM,
    FindingKind.STALE_CONTEXT,
    FindingKind.EXCESS_PRIVILEGE,
)


class Fate(StrEnum):
    GONE = "gone"
    REMAINS = "remains"
    NEW = "new"
    UNCOVERED = "uncovered"
    """Only the fork has the finding, but the recorded receiver lacked the same facts."""
    NOT_REACHED = "not_reached"
    """The fork ended before it could show."""
    NOT_JUDGED = "not_judged"
    """It rests on other runs, or on a config that was not given."""


@dataclass(frozen=True)
class Comparison:
    findings: tuple[tuple[Fate, Finding], ...]
    """Warnings and errors from the fork's hop on."""
    calls: tuple[CallPair, ...]

    @property
    def calls_differ(self) -> bool:
        return any(pair.matters for pair in self.calls)

    def has(self, fate: Fate) -> bool:
        return any(each is fate for each, _ in self.findings)


@dataclass(frozen=True)
class Judge:
    dossier: Dossier
    handoff: Handoff
    recorded: Point
    masker: Masker
    """The one that the recording was read with."""
    is_whole: bool
    """A fork runs all that comes after the receiver."""
    settings: Settings
    extensions: Extensions = NO_EXTENSIONS

    @cached_property
    def before(self) -> list[Finding]:
        """The recording's alarms that a fork from here could mend."""
        report, start = self.dossier.report, self.handoff.anchors[1].start
        later = {step.span_id for step in self.dossier.steps if step.start >= start}
        return _within(report, later, self.handoff.receiver.agent)

    @cached_property
    def judgeable(self) -> list[Finding]:
        return [each for each in self.before if _identity(each) in self._alone]

    @cached_property
    def acts_through_code(self) -> bool:
        """The receiver used tools or agents that its model did not call. A chat endpoint cannot do so."""
        receiver, start = self.handoff.receiver, self.handoff.anchors[1].start
        asked = {each.tool for call in receiver.calls if call.start >= start for each in call.outputs}
        used = {action.tool for action in receiver.actions if action.start >= start}
        delegates = any(
            each.receiver.caller is receiver and each.receiver.start >= start and not each.action
            for each in (self.dossier.run.handoffs if self.dossier.run else ())
        )
        return not self.is_whole and (bool(used - asked) or delegates)

    def compare(self, point: Point, attempt: Attempt) -> Comparison:
        fork, steps = self._read(attempt)
        has_answered = attempt.result.stop is Stop.ANSWERED and not self.acts_through_code
        if fork is None or self.dossier.run is None:
            calls = self._paired(attempt, ())
            return Comparison(tuple((Fate.NOT_REACHED, each) for each in self.before), tuple(calls))
        turns = replaced_turns(
            self.dossier.run, self.handoff, fork, is_whole=self.is_whole, has_answered=has_answered
        )
        start = self.handoff.anchors[1].start
        due = [(turn.agent, each.tool) for turn in turns for each in turn.actions if each.start >= start]
        calls = self._paired(attempt, due if has_answered else ())
        edit = rewording(self.handoff, self.recorded, point, self.masker.mask)
        spliced = splice(self.dossier, self.handoff, turns, fork, steps, edit)
        report = self._analysed(spliced.steps, spliced.forked)
        hops = [hop for hop in report.handoffs if _arrives_in(hop, spliced.forked)] if report else []
        found = _within(report, spliced.forked, self.handoff.receiver.agent) if report else []
        replaced = _within(self.dossier.report, spliced.replaced, self.handoff.receiver.agent)
        # Had the hop itself gone missing in the splice, its findings would only seem to be gone.
        own = next((hop for hop in hops if (hop.sender, hop.receiver) == self.handoff.edge), None)
        has_started = any(turn.agent == self.handoff.receiver.agent for turn in fork.turns)
        fates = []
        for finding in self.before:
            if again := next((each for each in found if _identity(each) == _identity(finding)), None):
                found.remove(again)
                fate = Fate.REMAINS
            elif finding not in self.judgeable or not own:
                fate = Fate.NOT_JUDGED
            elif self._is_repeated(finding, point, calls) or self._is_still_lost(finding, point, own):
                fate = Fate.REMAINS
            elif self.is_about_input(finding) and (own.unknown or not has_started):
                fate = Fate.NOT_REACHED
            elif finding in replaced and (has_answered or self._is_past(finding, hops, calls)):
                fate = Fate.GONE
            else:
                fate = Fate.NOT_REACHED
            fates.append((fate, finding))
        more = Counter(map(_identity, _alarms(report)) if report and own else ()) - self._alone
        fates += [
            (Fate.UNCOVERED if self._was_lacking(each, own) else Fate.NEW, each)
            for each in found
            if more[_identity(each)]
        ]
        return Comparison(tuple(fates), tuple(calls))

    def _paired(self, attempt: Attempt, due: Iterable[tuple[str, str]]) -> list[CallPair]:
        """Both masked, since a record has stand-ins where the fork may have written the real values."""
        mask = self.masker.mask
        recorded = [replace(each, arguments=mask(each.arguments)) for each in self.recorded.later]
        return paired(
            recorded, [replace(each, arguments=mask(each.arguments)) for each in attempt.calls], due
        )

    @cached_property
    def _alone(self) -> Counter[tuple[object, ...]]:
        """What the recording gives here and now: with no other run in view, and under these settings."""
        report = self._analysed(self.dossier.steps, {self.handoff.opened_by.span_id})
        return Counter(map(_identity, _alarms(report)) if report else ())

    def _is_past(self, finding: Finding, hops: list[HandoffReport], calls: list[CallPair]) -> bool:
        """A fork that ended early still got as far as where this finding would show."""
        old = self._hop_of(finding)
        new = next((hop for hop in hops if old and (hop.sender, hop.receiver) == finding.edge), None)
        if finding.kind in _AT_THE_CALL:
            step = self.dossier.step(finding.span_id)
            tools = {step.tool, *(each.tool for each in step.outputs)} if step else set()
            return any(
                pair.likeness is Likeness.CHANGED and pair.before and pair.before.tool in tools
                for pair in calls
            )
        if not old or not new:
            return False
        if finding.kind == FindingKind.GOAL_DRIFT:
            return old.payload != new.payload
        return finding.kind in _AT_THE_HOP or (bool(accused(old)) and accused(old).isdisjoint(missing(new)))

    def is_about_input(self, finding: Finding) -> bool:
        """It is about what the receiver was given, which nothing that the receiver does can change."""
        hop = self._hop_of(finding)
        return finding.kind in _LOSSES and hop is not None and self.dossier.handoff(hop) is self.handoff

    def _was_lacking(self, finding: Finding, hop: HandoffReport | None) -> bool:
        """One fault gives one finding, so mending it can bring out a loss that stood behind it."""
        if not hop or finding.handoff_id != hop.id or finding.kind != FindingKind.CONTEXT_LOSS:
            return False
        return lacks_accused(hop, told(self.recorded, self.masker.mask))

    def _is_still_lost(self, finding: Finding, point: Point, new: HandoffReport) -> bool:
        if not (old := self._hop_of(finding)) or not self.is_about_input(finding):
            return False
        return is_still_lost(old, new, *(told(each, self.masker.mask) for each in (self.recorded, point)))

    def wrong_values(self, finding: Finding) -> list[str]:
        """What the fork's hop changed a value into, if that is the finding."""
        hop = self._hop_of(finding) if self.is_about_input(finding) else None
        changes = hop.diff.changed if hop and finding.kind == FindingKind.VALUE_CHANGED else ()
        return [each.after.text for each in changes if each.before.accused or each.after.accused]

    def _is_repeated(self, finding: Finding, point: Point, calls: list[CallPair]) -> bool:
        """The fork had the very handoff that was at fault, even if it ended before the harm showed."""
        hop = self._hop_of(finding)
        handoff = self.dossier.handoff(hop) if hop else None
        same = [pair.before for pair in calls if pair.likeness is Likeness.SAME and pair.before]
        if handoff is self.handoff:
            return point == self.recorded and len(same) == len(calls)
        action = handoff.action if handoff and handoff.sender is self.handoff.receiver else None
        # What a bare transfer carries is up to the framework.
        if not action or same_arguments(action.arguments, "{}"):
            return False
        return any(
            call.tool == action.tool and same_arguments(call.arguments, action.arguments) for call in same
        )

    def _hop_of(self, finding: Finding) -> HandoffReport | None:
        return next((hop for hop in self.dossier.report.handoffs if hop.id == finding.handoff_id), None)

    def _read(self, attempt: Attempt) -> tuple[Run | None, list[Step]]:
        reader = Reader((*DIALECTS, *self.extensions.dialects), self.masker, Counter())
        steps: list[Step] = []
        for request in attempt.requests:
            if isinstance(request, ExportTraceServiceRequest):
                steps += [reader.step(span, by) for by, spans in scopes(request, ()) for span in spans]
            else:
                steps += reader.log_steps(request)
        run = assemble(Group(pieces, "")) if (pieces := split(steps)) else None
        is_silent = not attempt.calls and attempt.result.stop in (Stop.FAILED, Stop.CAPPED)
        read = [step for piece in pieces for step in piece.steps]
        return run if run and run.turns and not is_silent else None, read

    def _analysed(self, steps: Sequence[Step], holding: Collection[str]) -> Report | None:
        """The run that has those spans in it."""
        history = MemoryHistory(KEY)
        # What joined its traces may have been in the part that is replaced.
        history.keep("", [replace(step, correlation_id=self.dossier.report.id) for step in steps], 0)
        analyst = Analyst(self.settings, history, self.masker, Counter(), self.extensions.detectors)
        traces = {step.trace_id for step in steps if step.span_id in holding}
        reports = analyst.settle("", sorted({step.trace_id for step in steps}))
        return next((each for each in reports if not traces.isdisjoint(each.trace_ids)), None)


def _alarms(report: Report) -> Iterable[Finding]:
    return (each for each in report.findings if each.severity is not Severity.INFO)


def _within(report: Report, spans: Collection[str], receiver: str) -> list[Finding]:
    """A finding about a hop is within the spans if its receiver is, unless it is about the sender's claim."""
    hops = {hop.id: hop for hop in report.handoffs}
    return [
        each
        for each in _alarms(report)
        if (_arrives_in(hops[each.handoff_id], spans) if each.handoff_id in hops else each.span_id in spans)
        or (each.kind in _CLAIMS and each.span_id in spans)
        or (each.kind in _LASTING and receiver in (each.edge or ()))
    ]


def _arrives_in(hop: HandoffReport, spans: Collection[str]) -> bool:
    return hop.got is not None and hop.got.span_id in spans


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.kind, frozenset(finding.edge or [finding.agent])
