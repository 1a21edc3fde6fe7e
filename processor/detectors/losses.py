"""What every way to `context_loss` needs: the finding itself, and signs that an agent lacks something."""

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.paths import effects
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.words import ends_as_a_question, fold, language, name_stems, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Fact, FindingKind, Severity
from seamline.processor.runs.effects import named_to_read
from seamline.processor.runs.model import Action, Handoff, Request, Turn, texts
from seamline.processor.steps import Mode, Role

_QUOTES = name_stems("quote quotation estimate counteroffer propose devis")
_CODE = lazy_regex(r"://|[=;{}<>|]")
_LONGEST_NAME = 80
_KEEPS_WORDS = 0.6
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


def work_of(turns: list[Turn]) -> list[Action]:
    """Their effects or, where no name shows one, the calls that list nothing and are not known to read."""
    calls = (each for turn in turns for each in turn.actions[-limits.LOOK_BACK :] if not each.hands_over)
    unknown = (each for each in calls if each.step.side_effect is None and "[" not in each.result)
    reported = (each for each in unknown if not named_to_read(each.tool, each.arguments))
    return effects(turns) or [each for each in reported if cues.SUCCESS.search(fold(each.turn.answer[:300]))]


def other_briefs(request: Request, handoff: Handoff) -> list[Handoff]:
    """What the same sender gave to other workers."""
    hops = (each for each in request.handoffs[: limits.LOOK_AHEAD] if each.mode is not Mode.RETURN)
    own = (each for each in hops if each.sender is handoff.sender)
    return [each for each in own if each.receiver.agent != handoff.receiver.agent]


def is_translated(said: str, brief: str) -> bool:
    """A terse brief hardly shows its language, but it shows whose words it keeps."""
    is_other = language(said) and language(brief) not in ("", language(said))
    return bool(is_other) and share(stems(brief), stems(said)) < _KEEPS_WORDS


def may_name_a_choice(argument: str) -> bool:
    """A note, a link or code has any one word by chance."""
    return len(argument) <= _LONGEST_NAME and not _CODE.search(argument)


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
