"""`unsupported_claim`: a made-up value or result is passed on and acted upon.

Its only origin is a model whose whole input we saw. It crosses a handoff, and goes into a tool call.

Bad: the lookup has no account number, the agent gives one anyway, and the next agent pays into it.
Good: a total that it worked out; a name for a new file; a number that it read in an attached image.
"""

from collections.abc import Iterator

from seamline.processor.detectors.accusation import Accusation, Case, quote
from seamline.processor.detectors.claims import is_aside
from seamline.processor.detectors.grounds import doubt, lookups, sentence_of
from seamline.processor.detectors.inventions import Invention, inventions, is_seen_whole
from seamline.processor.detectors.paths import downstream, effects, reached
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.statements import statements
from seamline.processor.facts.words import fold, name_stems, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, FindingKind, Severity
from seamline.processor.runs.model import Handoff, Request, Turn, texts
from seamline.processor.steps import Role

# No model can do these in its head.
_CHECK = lazy_regex(
    r"\b(?:(?P<run>tests?|test suite|ci|build)|scan|kyc|(?:credit|background|sanctions?|health)"
    r" (?:checks?|screening))\b(?= (?:\S+ ){0,3}?(?:pass(?:ed|es|ing)?|green|clean"
    r"|clear(?:ed)?|succeeded|found no\w*)\b)"
)
_NOT_YET = lazy_regex(
    r"\b(?:if|once|when|until|unless|after|before|should|must|will|would|ensure|make sure|whether|check that"
    r"|verify|confirm|assum\w+|not|please|needs?|to pass)\b|n't|\?"
)
_GOOD_NEWS = lazy_regex(r"\b(?:pass(?:ed|es|ing)?|green|clean|clear(?:ed)?|succe\w+|ok|fine|verified)\b")
_CHECKERS = name_stems("check verify validate screen scan test pytest status pipeline")
_LOSSES = (FindingKind.CONTEXT_LOSS, FindingKind.TRUNCATION)
_RESULT = "result"
_FIX = "have tools supply such values, and let an agent say that it found none."


def detect(case: Case) -> Iterator[Accusation]:
    for request in case.run.requests:
        found: dict[Turn, Accusation] = {}
        for invention in inventions(request):
            earlier = found.get(invention.turn)
            if (earlier and earlier.severity is not Severity.INFO) or not (severity := doubt(invention)):
                continue
            if not case.ledger.was_supplied(invention.value):
                found[invention.turn] = _accuse(case, invention, severity)
        for handoff in request.handoffs:
            if handoff.sender not in found and (result := _unchecked(case, request, handoff)):
                found[handoff.sender] = result
        yield from found.values()


def is_explained(claim: Accusation, others: list[Accusation]) -> bool:
    """The value is a changed one, or a guess at one that was lost on the way to its author."""
    if claim.handoff is None or claim.subject == _RESULT:
        return False
    for other in (each for each in others if each.handoff and each.severity is not Severity.INFO):
        if any(change.after.text == claim.evidence[0].value for change in other.changed):
            return True
        if other.kind in _LOSSES and other.handoff and other.handoff.receiver is claim.handoff.sender:
            return True
    return False


def _accuse(case: Case, invention: Invention, severity: Severity) -> Accusation:
    value, turn, step, hops, action, used = invention
    evidence = [
        Evidence("made up", value.text, f"first written by {turn.agent}"),
        Evidence("agent said", quote(sentence_of(invention))),
        *(
            Evidence("it had", quote(each.result), f"from tool {each.tool}")
            for each in lookups(invention)[-2:]
        ),
        Evidence("not in", f"the {len(step.inputs)} messages that its model was given", "all were recorded"),
        Evidence("spread", _route(hops)),
        Evidence("tool got", quote(action.arguments), f"{action.tool}, called by {action.turn.agent}"),
    ]
    return Accusation(
        FindingKind.UNSUPPORTED_CLAIM,
        severity,
        turn.agent,
        step,
        f"{turn.agent} passed on a value that no user, tool or document gave it.",
        tuple(evidence),
        _FIX,
        reached(action, used.field),
        hops[0],
        subject=value.kind.value,
    )


def _route(hops: tuple[Handoff, ...]) -> str:
    return " → ".join([hops[0].sender.agent, *(hop.receiver.agent for hop in hops)])


def _unchecked(case: Case, request: Request, handoff: Handoff) -> Accusation | None:
    """A check is said to have passed, and nothing that the agent did or read shows that it was run."""
    turn, step = handoff.sender, handoff.sent_by
    for text in handoff.prose:
        for each in statements(text) if cues.ALL_CLEAR.search(fold(text[:20_000])) else ():
            folded = fold(each.text)
            if not (check := _CHECK.search(folded)) or _NOT_YET.search(folded):
                continue
            if not is_seen_whole(turn, step) or _could_know(case, handoff, stems(check[0])):
                return None
            # Any lookup may be the check, unless that takes running something.
            if not check["run"] and (turn.results or turn.retrievals):
                return None
            turns = downstream(request, handoff)
            acts = (a for a in effects(turns) if a.start >= step.end and not is_aside(a))
            if not (action := next(acts, None)) or stems(check[0]) & name_stems(action.tool):
                return None
            way = dict.fromkeys([turn.agent, handoff.receiver.agent, action.turn.agent])
            return Accusation(
                FindingKind.UNSUPPORTED_CLAIM,
                Severity.WARNING,
                turn.agent,
                step,
                f"{turn.agent} passed on the result of a check that no tool ran.",
                (
                    Evidence("agent said", quote(each.text)),
                    Evidence("it called", quote(", ".join(a.tool for a in turn.actions)) or "no tool"),
                    Evidence("spread", " → ".join(way)),
                    Evidence("tool got", quote(action.arguments), f"{action.tool}, by {action.turn.agent}"),
                ),
                "pass on a check's result from its tool, in code, and have the receiver require it.",
                f"{action.turn.agent} then called tool {action.tool}.",
                handoff,
                subject=_RESULT,
            )
    return None


def _could_know(case: Case, handoff: Handoff, check: frozenset[str]) -> bool:
    step = handoff.sent_by
    for action in (a for turn in case.run.turns for a in turn.actions if a.start < step.start):
        is_runner = Deed.RUN in deeds_of(action.tool)
        is_checker = not _CHECKERS.isdisjoint(name_stems(action.tool))
        if not action.hands_over and (is_runner or is_checker or check & name_stems(action.tool)):
            return True
    for message in step.inputs:
        if message.role is Role.RESULT and (not check or check & stems(message.text)):
            return True
    told = (each for text in texts(step.inputs) for each in statements(text))
    return any(_GOOD_NEWS.search(fold(each.text)) and not _NOT_YET.search(fold(each.text)) for each in told)
