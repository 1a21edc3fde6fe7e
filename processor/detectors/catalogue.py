"""The detectors, and the rule that one fault gives one finding."""

from seamline.processor.detectors import (
    contamination,
    context_loss,
    excess_privilege,
    false_success,
    loop,
    retry_spiral,
    truncation,
    unrecorded_work,
    value_changed,
)
from seamline.processor.detectors.accusation import Accusation, Detector
from seamline.processor.report import FindingKind

DETECTORS: dict[str, Detector] = {
    FindingKind.CONTEXT_LOSS: context_loss.detect,
    FindingKind.VALUE_CHANGED: value_changed.detect,
    FindingKind.TRUNCATION: truncation.detect,
    FindingKind.LOOP: loop.detect,
    FindingKind.RETRY_SPIRAL: retry_spiral.detect,
    FindingKind.FALSE_SUCCESS: false_success.detect,
    FindingKind.CONTAMINATION: contamination.detect,
    FindingKind.EXCESS_PRIVILEGE: excess_privilege.detect,
    FindingKind.UNRECORDED_WORK: unrecorded_work.detect,
}

LIVE = (FindingKind.LOOP, FindingKind.RETRY_SPIRAL)
"""These cost money while they last, so they are reported before the run settles."""

# At one hop, a fault on the left explains those on the right.
_EXPLAINS = {
    FindingKind.TRUNCATION: (FindingKind.CONTEXT_LOSS, FindingKind.VALUE_CHANGED),
    FindingKind.VALUE_CHANGED: (FindingKind.CONTEXT_LOSS,),
}


def causes(accusations: list[Accusation]) -> list[Accusation]:
    """Those that do not follow from another."""
    explained = {
        (kind, cause.handoff)
        for cause in accusations
        if cause.handoff
        for by, kinds in _EXPLAINS.items()
        if by == cause.kind
        for kind in kinds
    }
    spirals = [each for each in accusations if each.kind == FindingKind.RETRY_SPIRAL]

    def follows(each: Accusation) -> bool:
        if each.kind == FindingKind.LOOP:
            return any(
                spiral.step.start <= each.until and each.step.start <= spiral.until for spiral in spirals
            )
        return (each.kind, each.handoff) in explained

    return [each for each in accusations if not follows(each)]
