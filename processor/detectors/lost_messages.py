"""Ways to `context_loss` in which a whole message or field is gone."""

import re
from itertools import islice

from seamline.processor import limits
from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.losses import accuse_of_loss, asks
from seamline.processor.detectors.paths import downstream, effects
from seamline.processor.documents import document, leaves, spell
from seamline.processor.facts import cues
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import own_words
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, language, name_stems, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.lineage import USER
from seamline.processor.memo import by_text
from seamline.processor.report import Evidence, Fact, Severity
from seamline.processor.runs.model import Handoff, Request, texts
from seamline.processor.steps import Mode, Role

_EMPTY: tuple[object, ...] = (None, "", [], {})
_OPEN_SLOT = lazy_regex(
    r"\$?\{\{? ?[A-Za-z][\w.]{1,60} ?\}\}?"
    r"|^\w[\w ]{1,30}: ?(?:None|null|undefined|\"\")?$(?=\n?\Z|\n\w[\w ]{1,30}:)",
    re.M,
)
_MOST_SLOTS = 20
_LONGEST_TEMPLATE = 20_000


def request_lost(request: Request, handoff: Handoff) -> Accusation | None:
    """Control was passed with neither the user's latest message nor any word about it."""
    if handoff.sender is not request.turns[0] or handoff.action is None:
        return None
    said = Holdings(map(own_words, request.said))
    if len(said.stems) < 3:
        return None
    # The receiver may be given a reference, and read the request itself.
    read = [action.result for action in handoff.receiver.actions if not action.hands_over]
    told = Holdings([*texts(handoff.got, Role.USER, Role.ASSISTANT, Role.CALL, Role.RESULT), *read])
    briefed = any(len(stems(text)) >= 3 and handoff.received.quotes(text) for text in handoff.prose)
    if briefed or share(said.stems, told.stems) > 0.25 or any(map(handoff.received.quotes, said.texts)):
        return None
    specific = [value for value in said.values if not value.spelled]
    if (
        any(map(told.holds, specific))
        or effects(downstream(request, handoff))
        or language(said.texts[0]) != language("\n".join(told.texts)) != ""
    ):
        return None
    answer = handoff.receiver.answer
    if answer and (
        share(said.stems, stems(answer)) > 0.4 or (handoff.mode is Mode.DELEGATE and not asks(answer))
    ):
        return None
    return accuse_of_loss(
        handoff,
        Severity.ERROR if not answer and not handoff.receiver.actions else Severity.WARNING,
        f"The user's request did not reach {handoff.receiver.agent}.",
        [Fact("statement", quote(text), "", USER, True) for text in said.texts],
        "" if answer or handoff.receiver.actions else f"{handoff.receiver.agent} then said nothing.",
        "keep the latest user message when history is filtered at this transfer.",
    )


def payload_lost(request: Request, handoff: Handoff) -> Accusation | None:
    """The sender wrote a real message, and a blank or a placeholder arrived in its place."""
    written = stems("\n".join(handoff.prose))
    parts = islice((text for text in handoff.prose if len(text) > 20), limits.PARTS)
    if len(written) < 4 or any(map(handoff.received.quotes, parts)):
        return None
    if len(request.sent_at[handoff.sent_by]) > 1:
        return None
    if handoff.mode is Mode.RETURN and handoff.action:
        seen = handoff.action.seen
        is_blank = seen is not None and (
            seen.strip() in ("", "{}", "[]", '""') or bool(cues.PLACEHOLDER.match(seen))
        )
    else:
        arrived = texts(handoff.got, Role.USER, Role.ASSISTANT, Role.CALL, Role.RESULT)
        has_placeholder = any(cues.PLACEHOLDER.search(text[-2000:]) for text in arrived[-1:])
        misses_it = cues.LACKING.search(fold(handoff.receiver.answer)) and not effects([handoff.receiver])
        is_blank = share(written, Holdings(arrived).stems) <= 0.25 and bool(has_placeholder or misses_it)
    if not is_blank:
        return None
    return accuse_of_loss(
        handoff,
        Severity.WARNING,
        f"What {handoff.sender.agent} wrote did not reach {handoff.receiver.agent} at all.",
        [Fact("statement", quote(max(handoff.prose, key=len)), "", f"agent {handoff.sender.agent}", True)],
        "",
        "look at the template or the code that carries this message.",
    )


def field_unfilled(handoff: Handoff) -> Accusation | None:
    """A field of the payload is gone, and a template's slot stands open in what arrived."""
    arrived = texts(handoff.got, Role.USER, Role.SYSTEM)[-2:]
    slots = [each for text in arrived for each in islice(_open_slots(text), _MOST_SLOTS)]
    fields = (each for text in handoff.payload for each in leaves(document(text))) if slots else ()
    for field, content, _ in islice(fields, limits.PARTS):
        name, written = name_stems(field.rpartition(".")[2]), spell(content)
        if not name or content in _EMPTY or isinstance(content, bool) or handoff.received.quotes(written):
            continue
        if share(stems(written), handoff.received.stems) > 0.5 or any(
            map(handoff.received.holds, values(written))
        ):
            continue
        missed = stems(handoff.receiver.answer if asks(handoff.receiver.answer) else "")
        for slot in (each for each in slots if not any(each in text for text in handoff.payload)):
            if name_stems(slot) & (name | missed):
                return accuse_of_loss(
                    handoff,
                    Severity.WARNING,
                    f"The field {field} was blank when it reached {handoff.receiver.agent}.",
                    [Fact("field", quote(written), field, f"agent {handoff.sender.agent}", True)],
                    "",
                    "look at the template or the code that carries this message.",
                    Evidence("in its place", quote(slot)),
                )
    return None


@by_text
def _open_slots(text: str) -> tuple[str, ...]:
    return tuple(_OPEN_SLOT.findall(text[:_LONGEST_TEMPLATE]))


def field_emptied(handoff: Handoff) -> Accusation | None:
    """A field of the shared state is filled as the sender ends, and empty as the receiver starts."""
    before, after = document(handoff.sender.step.state_out), document(handoff.receiver.step.state_in)
    if not isinstance(before, dict) or not isinstance(after, dict):
        return None
    for field, content in before.items():
        if content in _EMPTY or field not in after or after[field] not in _EMPTY:
            continue
        held = [
            value
            for value in Holdings([spell({field: content})]).values
            if value.text not in ("true", "false")
        ]
        if held and sum(map(handoff.received.holds, held)) * 2 < len(held):
            wanted = name_stems(field) & stems(
                "\n".join([*texts(handoff.got, Role.SYSTEM), handoff.receiver.answer])
            )
            if wanted or asks(handoff.receiver.answer):
                return accuse_of_loss(
                    handoff,
                    Severity.WARNING,
                    f"The state field {field} was empty when {handoff.receiver.agent} started.",
                    [Fact("field", quote(spell(content)), field, f"agent {handoff.sender.agent}", True)],
                    "",
                    "carry this field in the update that passes control, and check its reducer.",
                )
    return None
