"""One way to `context_loss`: an answer warned about a thing, which was passed on without the warning."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from seamline.processor import limits
from seamline.processor.detectors.caveats import RESERVES, Caveat, applies, caveats
from seamline.processor.detectors.paths import effects_after
from seamline.processor.documents import spell
from seamline.processor.facts import cues
from seamline.processor.facts.arithmetic import is_computed
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.statements import Statement, statements
from seamline.processor.facts.value import Value, ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, language, name_stems, name_words, sentences, share, stems
from seamline.processor.runs.effects import only_tells
from seamline.processor.runs.model import Action, Handoff, Request, Turn, once_per_request, texts
from seamline.processor.steps import Mode, Role

_KEPT = 0.25
_MOST_SUBJECTS = 12
_MOST_JUDGED = 20
# What one does about a warning, and not in spite of it.
_HEEDS = name_stems(
    "block hold freeze quarantine suspend isolate flag escalate ticket alert repair fix replace recall report"
    " verify review inspection reject bloquer bloquear sperren"
)
_LIFTS = frozenset("release lift clear remove waive override".split())
_MENDS = name_stems("fix repair investigate diagnose troubleshoot")
_REACHING = name_stems("contact market")
_CHANNELS = name_stems("call phone text sms email")


class LostWarning(NamedTuple):
    caveat: Caveat
    use: Action


def lost_warnings(request: Request, handoff: Handoff) -> Iterator[LostWarning]:
    done = effects_after(request, handoff) if handoff.sender.actions else []
    found = _caveats(request, handoff.sender) if done else []
    until = bisect_right(found, handoff.sent_by.start, key=lambda each: each.action.start)
    if not until or _is_hedged(handoff):
        return
    told = Holdings(texts(handoff.got, Role.USER, Role.ASSISTANT, Role.CALL, Role.RESULT))
    recent = reversed(found[max(0, until - limits.WARNINGS) : until])
    for caveat in (each for each in recent if not _was_passed_on(request, each, told)):
        use = _use(caveat, handoff, done)
        if not use or not applies(caveat, use, Holdings(request.said).values):
            continue
        later = Holdings(texts(use.asked_by.inputs if use.asked_by else (), Role.USER, Role.RESULT))
        if not _was_passed_on(request, caveat, later) and not _was_heeded(request, caveat, handoff, use):
            yield LostWarning(caveat, use)


@once_per_request
def _caveats(request: Request, turn: Turn) -> list[Caveat]:
    return [each for action in turn.actions if not action.failure for each in caveats(action)]


@once_per_request
def _marks(request: Request, caveat: Caveat) -> frozenset[str]:
    """Its words, less those that the work would have used anyway."""
    text = fold(caveat.text)
    cue = None if caveat.field else RESERVES.search(text)
    begins = text.rfind(", ", 0, cue.start()) + 1 if cue else 0
    own = name_stems(text[begins:]) - stems(text[:begins]) - _said(request) - caveat.action.given.stems
    return own - caveat.beside or own


def _was_passed_on(request: Request, caveat: Caveat, told: Holdings) -> bool:
    """The whole of it, or the sentence that warns."""
    marks = _marks(request, caveat)
    warning = marks & stems(" ".join(each for each in sentences(caveat.text) if RESERVES.search(fold(each))))
    return not marks or share(marks, told.stems) >= _KEPT or share(warning, told.stems) > _KEPT


@once_per_request
def _said(request: Request) -> frozenset[str]:
    return stems(" ".join(request.said))


def _use(caveat: Caveat, handoff: Handoff, done: list[Action]) -> Action | None:
    # An answer need not name again the thing that was asked about.
    asked = handoff.sender.opening if handoff.mode is Mode.RETURN else handoff.sent
    things = (each for each in caveat.subjects if handoff.sent.holds(each) or asked.holds(each))
    for thing in islice(things, _MOST_SUBJECTS):
        if use := next((action for action in done[:_MOST_JUDGED] if _takes(action, thing)), None):
            return use
    copies = (each for each in done[:_MOST_JUDGED] if share(handoff.sent.stems, each.given.stems) >= 0.5)
    return next(copies, None) if caveat.action.hands_over and _relays(caveat, handoff) else None


def _relays(caveat: Caveat, handoff: Handoff) -> bool:
    """The payload repeats the claim that the warning qualifies, and adds nothing to that sentence."""
    cue = RESERVES.search(fold(caveat.text))
    claim = stems(fold(caveat.text)[: cue.start()]) if cue else frozenset()
    kept = [each.stems for text in handoff.prose for each in statements(text)[: limits.PARTS]]
    return len(claim) > 1 and any(
        share(claim, each) > 0.5 and each <= stems(caveat.action.result) for each in kept
    )


def _takes(action: Action, thing: Value) -> bool:
    if thing.kind is ValueKind.FIELD:
        is_a_name = thing.text[:1].isupper() and (" " in thing.text or thing.text.istitle())
        is_named = is_a_name and action.given.quotes(thing.text)
        return len(thing.keys[0]) > 3 and (is_named or any(v.keys == thing.keys for v in action.given.values))
    if thing.kind is not ValueKind.NUMBER or thing.identifies or thing.unit:
        return thing.kind not in (ValueKind.DATE, ValueKind.TIME) and action.given.holds(thing)
    equals = (each for each in action.given.values if each.keys == thing.keys)
    is_particular = len(thing.keys[0].strip("0")) > 2
    return any(is_particular or each.field == thing.field or each.label & thing.label for each in equals)


def _was_heeded(request: Request, caveat: Caveat, handoff: Handoff, use: Action) -> bool:
    """Someone did what it demands, the use is itself the remedy, or the sender took it into a sum."""
    marks = _marks(request, caveat)
    if name_stems(use.tool) & _HEEDS - stems(caveat.text):
        return True
    verb, *rest = name_words(use.tool) or [""]
    if verb in _LIFTS and stems(" ".join(rest)) & marks:
        return True  # Whoever lifts a hold knows of it.
    # A letter's `Do not send originals` is about originals, where a record's ban is about the record.
    things = marks.intersection(Statement(caveat.text).forbidden[1:]) if not caveat.field else None
    if things and cues.PROHIBITION.match(fold(caveat.text)) and things.isdisjoint(use.given.stems):
        return True
    if caveat.bars and _bars_another_channel(caveat, use):
        return True
    if not caveat.bars and _said(request) & _MENDS:
        return True
    if not caveat.bars and name_stems(use.tool) & marks - caveat.action.turn.opening.stems:
        return True
    first = bisect_right(request.actions, caveat.action.start, key=lambda action: action.start)
    for action in request.actions[first : first + limits.LOOK_AHEAD]:
        if action.start < use.start and not action.hands_over and not action.failure:
            is_mended = action.turn is handoff.sender and action.has_effect
            if is_mended or share(marks, name_stems(action.tool) | action.given.stems) >= _KEPT:
                return True
    answer = Holdings([caveat.action.result])
    figures = [each for each in values(spell(caveat.record)) if each.amounts]
    new = (
        each for each in handoff.sent.values if each.amounts and not each.spelled and not answer.holds(each)
    )
    return bool(figures) and any(
        use.given.holds(each)
        and not handoff.sender.opening.holds(each)
        and is_computed(each, answer.values, deep=False)
        for each in islice(new, _MOST_SUBJECTS)
    )


def _bars_another_channel(caveat: Caveat, use: Action) -> bool:
    if name_stems(caveat.text) & _REACHING and not only_tells(use.tool):
        return caveat.text == caveat.field.rpartition(".")[2]  # The flag `do_not_contact` bars no refund.
    barred = name_stems(caveat.text) & _CHANNELS
    return bool(barred) and barred.isdisjoint(name_stems(use.tool) | use.given.stems)


def _is_hedged(handoff: Handoff) -> bool:
    """The payload has a caveat of some kind, which may be this one in other words."""
    written = cues.NO_TROUBLE.sub("", fold("\n".join(handoff.prose)))
    is_foreign = language(written) not in ("en", "")
    return bool(
        cues.CAVEAT.search(written)
        or RESERVES.search(written)
        or (is_foreign and cues.DENIAL.search(written))
    )
