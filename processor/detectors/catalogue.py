"""The detectors, and the rule that one fault gives one finding."""

from seamline.processor.detectors import (
    budget_exceeded,
    contamination,
    context_loss,
    contract_violation,
    deadlock,
    definition_conflict,
    excess_privilege,
    false_success,
    framework_limits,
    goal_drift,
    handoff_unreceived,
    hidden_instruction,
    ignored_context,
    loop,
    misdelivery,
    missed_checkpoint,
    missing_permission,
    quality_drop,
    rate_limit,
    retry_spiral,
    stale_context,
    truncation,
    unrecorded_work,
    unsupported_claim,
    value_changed,
    write_race,
)
from seamline.processor.detectors.accusation import Accusation, Detector
from seamline.processor.report import FindingKind, Severity

DETECTORS: dict[str, Detector] = {
    FindingKind.CONTEXT_LOSS: context_loss.detect,
    FindingKind.VALUE_CHANGED: value_changed.detect,
    FindingKind.TRUNCATION: truncation.detect,
    FindingKind.LOOP: loop.detect,
    FindingKind.RETRY_SPIRAL: retry_spiral.detect,
    FindingKind.FALSE_SUCCESS: false_success.detect,
    FindingKind.CONTAMINATION: contamination.detect,
    FindingKind.CONTRACT_VIOLATION: contract_violation.detect,
    FindingKind.MISDELIVERY: misdelivery.detect,
    FindingKind.MISSED_CHECKPOINT: missed_checkpoint.detect,
    FindingKind.HANDOFF_UNRECEIVED: handoff_unreceived.detect,
    FindingKind.STALE_CONTEXT: stale_context.detect,
    FindingKind.MISSING_PERMISSION: missing_permission.detect,
    FindingKind.BUDGET_EXCEEDED: budget_exceeded.detect,
    FindingKind.EXCESS_PRIVILEGE: excess_privilege.detect,
    FindingKind.UNRECORDED_WORK: unrecorded_work.detect,
    FindingKind.QUALITY_DROP: quality_drop.detect,
    FindingKind.WRITE_RACE: write_race.detect,
    FindingKind.DEADLOCK: deadlock.detect,
    FindingKind.GOAL_DRIFT: goal_drift.detect,
    FindingKind.IGNORED_CONTEXT: ignored_context.detect,
    FindingKind.DEFINITION_CONFLICT: definition_conflict.detect,
    FindingKind.RATE_LIMIT: rate_limit.detect,
    FindingKind.HIDDEN_INSTRUCTION: hidden_instruction.detect,
    FindingKind.UNSUPPORTED_CLAIM: unsupported_claim.detect,
}

LIVE = (FindingKind.DEADLOCK, FindingKind.LOOP, FindingKind.RETRY_SPIRAL, FindingKind.BUDGET_EXCEEDED)
"""These cost money or time while they last, so they are reported before the run settles."""

# At one hop, a fault on the left explains those on the right.
_EXPLAINS = {
    FindingKind.TRUNCATION: (FindingKind.CONTEXT_LOSS, FindingKind.VALUE_CHANGED, FindingKind.QUALITY_DROP),
    FindingKind.HIDDEN_INSTRUCTION: (FindingKind.GOAL_DRIFT,),
    FindingKind.VALUE_CHANGED: (FindingKind.CONTEXT_LOSS, FindingKind.QUALITY_DROP),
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

    violations = {each.handoff: each for each in accusations if each.kind == FindingKind.CONTRACT_VIOLATION}
    altered = {each.handoff: each for each in accusations if each.kind == FindingKind.VALUE_CHANGED}
    limits = [each for each in accusations if each.kind == FindingKind.RATE_LIMIT]
    beside_drift = {id(each) for each in goal_drift.redundant(accusations)}
    beside_silence = handoff_unreceived.shown_again(accusations)
    loops = [each for each in accusations if each.kind == FindingKind.LOOP]
    replaced = stale_context.replaced_values(accusations)
    # A spiral is out before the run settles, and a false success already shows the failure that it hides.
    failed_calls = {
        (each.agent, each.subject)
        for each in accusations
        if each.kind == FindingKind.RETRY_SPIRAL
        or (each.kind == FindingKind.FALSE_SUCCESS and each.severity is not Severity.INFO)
        if id(each) not in beside_silence
    }

    def follows(each: Accusation) -> bool:
        if each.kind == FindingKind.RETRY_SPIRAL and any(rate_limit.explains(one, each) for one in limits):
            return True
        if each.kind == FindingKind.CONTRACT_VIOLATION and each.handoff and each.handoff in altered:
            return contract_violation.only_misses(each, altered[each.handoff])
        violation = violations.get(each.handoff) if each.handoff else None
        if violation and each.kind == FindingKind.CONTEXT_LOSS and contract_violation.lists(violation, each):
            return True
        if each.kind == FindingKind.BUDGET_EXCEEDED and framework_limits.is_explained(each, accusations):
            return True
        if each.kind == FindingKind.UNSUPPORTED_CLAIM and unsupported_claim.is_explained(each, accusations):
            return True
        if replaced and stale_context.explains(replaced, each):
            return True
        if id(each) in beside_drift or id(each) in beside_silence:
            return True
        if each.kind == FindingKind.DEFINITION_CONFLICT:
            return definition_conflict.is_explained(each, accusations)
        if each.kind == FindingKind.IGNORED_CONTEXT:
            return ignored_context.is_explained(each, accusations)
        if each.kind == FindingKind.HANDOFF_UNRECEIVED and handoff_unreceived.ends_a_loop(each, loops):
            return True
        if each.kind in (FindingKind.HANDOFF_UNRECEIVED, FindingKind.MISSING_PERMISSION):
            return (each.agent, each.subject) in failed_calls
        if each.kind == FindingKind.LOOP:
            return any(
                spiral.step.start <= each.until and each.step.start <= spiral.until for spiral in spirals
            )
        return (each.kind, each.handoff) in explained

    return [each for each in accusations if not follows(each)]
