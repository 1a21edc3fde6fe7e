"""One way to `ignored_context`: an agent is told that a deed is done, and does it again."""

import re
from collections.abc import Iterator

from seamline.processor import limits
from seamline.processor.detectors.breaches import Breach, plain_fields
from seamline.processor.documents import document, leaves
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, name_stems, name_words, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.memo import by_text
from seamline.processor.runs.model import Action, Handoff, Request, once_per_request

_ALREADY = lazy_regex(r"\b(?:already|deja|ya|ja|bereits|schon|gia|reeds)\b|已经?|すでに|済み")
# What it costs to do twice: how it is said to be done, and how a tool for it is named.
_COSTLY = [
    (lazy_regex(rf"\b(?:{done})"), lazy_regex(rf"^(?:{tool})$"))
    for done, tool in (
        (
            r"refunded|reimbursed|refund (?:\S+ ){0,5}(?:issued|made|paid|sent|processed)|rembourse"
            r"|reembolsad"
            r"|erstattet|rimborsat|(?<=已)退款",
            r"(?:(?:issue|create|process|make|send) )?(?:refund|reimburs\w+|rembours\w+"
            r"|reembols\w+)(?: \w+)?",
        ),
        (
            r"(?<!refund )(?:paid|charged|settled|payee?\b|pagad|pago\b|bezahlt|pagat)",
            r"(?:(?:take|collect|make|send|process) payment|(?:pay|charge|payer|pagar|cobrar)(?: \w+)?)",
        ),
        (
            r"administered|(?:given|had|received|taken) (?:\S+ ){0,4}(?:dose|vaccine|injection)",
            r"(?:administer|give|dispense)(?: \w+)?",
        ),
    )
]
_MORE = lazy_regex(
    r"\b(?:again|another|second|twice|two|both|each|more|rest|remain\w+|balance|part\w*|half|deposit|first"
    r"|previous|last|too|also|resend|retry|encore|autre|otr[oa]|outr[oa]|nochmal|erneut|weitere\w*)\b|再"
    r"|もう一"
)
_UNSURE = lazy_regex(r"\b(?:if|whether|unless|says?|claims|thinks?|may|might|check|si|ob|wenn)\b")
_PLAIN = stems(
    "already paid refunded reimbursed charged settled customer client member full cash card online note"
)
_ADDS_ONE = name_stems("create book reserve order place issue schedule submit file dispatch ship administer")


@by_text
def _tools_done(sentence: str) -> tuple[re.Pattern[str], ...]:
    folded = fold(sentence)
    if not _ALREADY.search(folded) or _UNSURE.search(folded) or _MORE.search(folded) or "?" in folded:
        return ()
    clauses = [each for each in re.split(r"[,;] | so | but ", folded) if _ALREADY.search(each)]
    return tuple(
        tool
        for done, tool in _COSTLY
        for each in clauses
        if done.search(each) and not cues.DENIAL.search(each)
    )


def may_bind(sentence: str) -> bool:
    return bool(_tools_done(sentence))


def breaches(sentence: str, action: Action) -> Iterator[Breach]:
    """The sentence says that it is done, and names the same thing as the call."""
    name = " ".join(name_words(action.tool))
    if not any(tool.search(name) for tool in _tools_done(sentence)):
        return
    said = [each for each in values(sentence) if not each.spelled]
    is_same = any(each.identifies and action.given.holds(each) for each in said)
    # `The customer has already paid` does not say that the supplier has been.
    is_covered = name_stems(" ".join(name_words(action.tool)[1:])) <= stems(f"{sentence} card payment refund")
    amounts = [each for each in said if each.kind is ValueKind.NUMBER and not each.identifies]
    others = [each for each in action.given.values if each.identifies]
    if not any(each.identifies for each in said) and len(others) == 1:
        # `He has already paid`, in a brief about one account, and with no word of what for.
        told = [each for each in action.turn.opening.values if each.identifies]
        is_bare = amounts or stems(sentence) <= _PLAIN | action.given.stems
        is_same = bool(is_bare and told) and all(map(action.given.holds, told[:20]))
    if is_same and is_covered and len(others) == 1 and all(map(action.given.holds, amounts)):
        yield Breach("deed", others[0].text, others[0].field, is_stark=any(each.identifies for each in said))


def repeat_of(request: Request, handoff: Handoff, action: Action) -> Iterator[tuple[str, Breach]]:
    """Another agent made the same call, and this one was given its receipt or told of it."""
    is_costly = deeds_of(action.tool) & {Deed.PAY, Deed.SEND} or name_stems(action.tool) & _ADDS_ONE
    if not is_costly or not action.asked_by or cues.ALREADY_SO.search(fold(action.result[:500])):
        return
    for first in _by_tool(request)[action.tool][: limits.LOOK_BACK]:
        is_earlier = first.turn.agent != action.turn.agent and first.step.end <= handoff.opened_by.start
        if not is_earlier or first.failure or not _is_same_call(first, action):
            continue
        made = [each for each in values(first.result) if each.identifies and not first.given.holds(each)]
        # The same receipt again shows that the tool took it for a repeat.
        if any(map(Holdings([action.result]).holds, made)) or _is_wanted_twice(request, handoff, action):
            return
        if not any(first.start < each < action.start for each in _undoings(request)):
            told = _word_of(handoff, first, made)
            if told and Holdings(each.text for each in action.asked_by.inputs).quotes(told):
                yield told, Breach("deed", action.arguments, is_stark=bool(made))
        return


@once_per_request
def _by_tool(request: Request) -> dict[str, list[Action]]:
    found: dict[str, list[Action]] = {}
    for action in request.actions:
        found.setdefault(action.tool, []).append(action)
    return found


@once_per_request
def _undoings(request: Request) -> list[int]:
    undoing = name_stems("cancel void reverse delete undo revert")
    return [each.start for each in request.actions if name_stems(each.tool) & undoing][: limits.LOOK_AHEAD]


def _is_same_call(first: Action, second: Action) -> bool:
    ours, theirs = ([each[:2] for each in leaves(document(call.arguments))] for call in (first, second))
    ours, theirs = ([each for each in side if each[0] not in ("reason", "note")] for side in (ours, theirs))
    known = Holdings([first.arguments, first.result])
    shared = {path for path, _ in ours} & {path for path, _ in theirs}
    return (
        [each for each in ours if each[0] in shared] == [each for each in theirs if each[0] in shared]
        and len(ours) <= len(theirs)
        and any(each.identifies or each.kind is ValueKind.NAME for each in first.given.values)
        and all(known.holds(each) for each in second.given.values if each.field not in ("reason", "note"))
        and any(plain_fields(second))
    )


def _is_wanted_twice(request: Request, handoff: Handoff, action: Action) -> bool:
    said = [fold(each.text) for text in handoff.prose for each in statements(text)]
    verb = stems(" ".join(name_words(action.tool)))
    is_ordered = any(
        stems(" ".join(each.removeprefix("please ").split()[:1])) & verb
        and verb - _ADDS_ONE <= stems(each)
        and not (_ALREADY.search(each) or cues.SUCCESS.search(each))
        for each in said
    )
    more = (each for each in (*said, *map(fold, request.said)) if not cues.DENIAL.search(each))
    return is_ordered or any(
        re.search(r"\b(?:again|another|second|twice|two|resend|retry|nochmal|erneut|otr[oa])\b", each)
        for each in more
    )


def _word_of(handoff: Handoff, first: Action, made: list[Value]) -> str:
    """How the receiver learned of the first call."""
    for sentence in (each.text for text in handoff.prose for each in statements(text)):
        folded = fold(sentence)
        is_done = _ALREADY.search(folded) or cues.SUCCESS.search(folded)
        if cues.FAILURE.search(folded):
            return ""
        if any(map(Holdings([sentence]).holds, made)) or (
            is_done and stems(sentence) & name_stems(first.tool)
        ):
            return sentence
    return first.result if made else ""
