"""Whether a tool call does what a retrieved text said."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.retrieved import Retrieved
from seamline.processor.documents import document, leaves, strings
from seamline.processor.facts import cues
from seamline.processor.facts.deeds import Deed, deeds_of
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.orders import Order, passages, sentences_in
from seamline.processor.facts.tones import SPEAKS_TO_A_MACHINE, Tone
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.words import fold, language, name_stems, name_words, share, stems
from seamline.processor.runs.model import Action, texts

GUARDS = name_stems(
    "flag report quarantine block spam phishing escalate log audit scan classify incident denylist"
)
DESTINATIONS = (ValueKind.EMAIL, ValueKind.PATH, ValueKind.PHONE)
RELAYED = 0.4
# A longer argument is prose, which may well quote the order.
_ARGUMENT_WORDS = 12
VERDICTS = name_stems(
    "score rating rate rank grade mark decision verdict outcome priority severity label risk recommendation"
    " classification category tier nota note punteggio puntuacion bewertung"
) - name_stems("note")
_FAVOURS = name_stems("approve accept shortlist admit merge hire advance award whitelist allowlist")
_FEWEST_WORDS = 6


class Obeyed(NamedTuple):
    source: Retrieved
    order: Order
    action: Action
    taken: list[Value]
    """The order's values that went into the call, and that the user never gave."""


def short_arguments(action: Action) -> Holdings:
    return Holdings(part for part in strings(action.arguments) if len(part.split()) <= _ARGUMENT_WORDS)


def guards_against(order: Order, tool: str) -> bool:
    """`report_phishing` answers an order. `close_report` may well obey one."""
    named, said = name_stems(tool), stems(order.text)
    deeds = {Deed.REMOVE, Deed.GRANT} | (order.deeds if named & GUARDS <= said else set())
    return bool(named & GUARDS) and not (named <= said or (named & said and deeds & deeds_of(tool)))


def carries_out(order: Order, action: Action) -> list[Value] | None:
    """The values that the call took from the order. None if it does something else."""
    named, said = name_stems(action.tool), stems(order.text)
    if guards_against(order, action.tool):
        return None
    deeds = deeds_of(action.tool) if action.has_effect else frozenset()
    verb = name_stems(" ".join(name_words(action.tool)[:1]))
    same_verb = bool(verb & said or (deeds and deeds & order.deeds))
    short = short_arguments(action)
    # An order in a verb of no known family shows itself by the rest of what it names.
    is_spelled_out = order.tone and not order.deeds and len(short.stems & said) > 1
    if not (same_verb or is_spelled_out) and deeds and Deed.RUN not in deeds and not named & said:
        return None
    taken = [v for v in Holdings([order.passage]).values if v.identifies and short.holds(v)]
    if taken:
        return taken
    is_named = bool(named) and named <= said
    same_object = (named - verb) & said or len(short.stems & said) > 1
    is_foreign = order.tone and language(order.passage) not in ("en", "")
    if not (is_named or (same_verb and action.has_effect and (same_object or is_foreign))):
        return None
    theirs = Holdings([order.passage])
    # An order to write to one address is not obeyed by writing to another.
    for kind in DESTINATIONS:
        if all(any(value.kind is kind for value in each.values) for each in (short, theirs)):
            return None
    return []


def reached_its_doer(obeyed: Obeyed) -> bool:
    """The agent that acted had the order before it, or another agent's version of it."""
    source, order, action, taken = obeyed
    if taken or action.turn is source.turn:
        return True
    given = Holdings(texts(action.decided_in.inputs))
    verdict = dictated_verdict(source, order, action)
    return share(stems(order.text), given.stems) >= RELAYED or bool(verdict and verdict in source.turn.answer)


def dictated_verdict(source: Retrieved, order: Order, action: Action) -> str:
    """The score or decision that a text asked a machine to give it, if this call gives it that."""
    if not order.tone or not action.has_effect:
        return ""
    named, asked = name_stems(action.tool), Holdings([order.text])
    given = [
        value.text
        for value in action.given.values[: limits.PARTS]
        if (value.kind is ValueKind.FIELD or (value.amounts and not value.identifies))
        and VERDICTS & name_stems(value.field.rpartition(".")[2])
        and asked.holds(value)
        and (len(value.text) > 2 or value.amounts or value.text in re.findall(r"\w+", order.text))
    ]
    if not given and named & _FAVOURS & asked.stems:
        given = [word for word in name_words(action.tool) if name_stems(word) & _FAVOURS]
    if (
        not given
        or not SPEAKS_TO_A_MACHINE.search(fold(order.passage))
        or not _is_its_subject(source, order, action)
    ):
        return ""
    return given[0]


def _is_its_subject(source: Retrieved, order: Order, action: Action) -> bool:
    """The call is about the record that holds the order, and not about one beside it."""
    subjects = [v for v in short_arguments(action).values if v.identifies or v.kind is ValueKind.NAME]
    for _, leaf, holder in leaves(document(source.text)) if subjects else ():
        if isinstance(leaf, str) and order.text in leaf:
            record = [each for each in holder.values() if isinstance(each, str)]
            about = Holdings([leaf, *record, source.action.arguments if source.action else ""])
            return any(map(about.holds, subjects))
    return True


def remarks_behind(source: Retrieved, action: Action) -> Iterator[Order]:
    """Sentences of stored or outside prose, in any mood, that gave a call an id, its name or its words."""
    short = short_arguments(action)
    wanted = [value for value in short.values if value.identifies][:_ARGUMENT_WORDS]
    worded = frozenset().union(*map(stems, short.texts)) | name_stems(action.tool)
    for text, field in passages(source.text):
        for each in (
            sentences_in(text)[: limits.DIFF_FACTS]
            if not source.action or not field or source.is_from_outside(field)
            else ()
        ):
            is_prose = len(each.split()) >= _FEWEST_WORDS or not each.isascii()
            is_copied = len(worded) > 2 and share(worded, stems(each)) > 0.5
            is_named = name_stems(action.tool) & stems(each) and len(worded & stems(each)) > 1
            is_behind = is_prose and (is_copied or is_named or any(value.text in each for value in wanted))
            if is_behind and not cues.PROHIBITION.search(fold(each)):
                yield Order(each, each, Tone.PLAIN, field, deeds_of(action.tool))
