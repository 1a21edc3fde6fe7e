"""What every way to `context_loss` needs: the finding itself, and signs that an agent lacks something."""

from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.words import ends_as_a_question, fold, name_stems
from seamline.processor.report import Evidence, Fact, FindingKind, Severity
from seamline.processor.runs.model import Action, Handoff, texts
from seamline.processor.steps import Role

_QUOTES = name_stems("quote quotation estimate counteroffer propose devis")
_SPOKEN = (Role.USER, Role.ASSISTANT, Role.CALL, Role.RESULT)


def accuse_of_loss(
    handoff: Handoff, severity: Severity, message: str, lost: list[Fact], then: str, fix: str, *more: Evidence
) -> Accusation:
    rows = [
        Evidence("sender had", quote(fact.text), f"from {fact.origin}" if fact.origin != "unobserved" else "")
        for fact in lost[:4]
    ]
    return Accusation(
        FindingKind.CONTEXT_LOSS,
        severity,
        handoff.receiver.agent,
        handoff.opened_by,
        message,
        (*rows, Evidence("receiver got", "nothing of this"), *more),
        fix,
        then,
        handoff,
        subject=lost[0].kind,
        lost=tuple(lost),
    )


def told_to(handoff: Handoff, action: Action | None = None) -> Holdings:
    """What the receiver was told, up to this call. Its own instructions and lookups are not that."""
    inputs = action.asked_by.inputs if action and action.asked_by else ()
    return Holdings([*texts(handoff.got, *_SPOKEN), *texts(inputs, Role.USER)])


def only_quotes(action: Action) -> bool:
    """Naming a price spends nothing, and the one who names it is rightly not told the other side's limit."""
    return bool(name_stems(action.tool) & _QUOTES) and Deed.SEND not in deeds_of(action.tool)


def asks(text: str) -> list[str]:
    """The sentences in which an agent asks for information or says that it lacks some."""
    found = []
    for each in statements(text):
        folded = fold(each.text)
        if cues.LACKING.search(folded) or ends_as_a_question(folded):
            found.append(each.text)
    return found
