"""One way to `context_loss`: a brief says `the second one` to an agent that never saw the list."""

from seamline.processor.detectors.accusation import Accusation, quote
from seamline.processor.detectors.chosen import chosen_records
from seamline.processor.detectors.losses import accuse_of_loss, asks, told_to
from seamline.processor.facts.holdings import Holdings
from seamline.processor.facts.value import ValueKind
from seamline.processor.facts.values import values
from seamline.processor.facts.words import fold, share, stems
from seamline.processor.lazy_regex import lazy_regex
from seamline.processor.report import Evidence, Fact, Severity
from seamline.processor.runs.model import Handoff, Request, texts
from seamline.processor.steps import Role

_LONGEST = 2000
_PLACES = (
    "first|premiere?|primer[oa]?|primeir[oa]|ersten?|prim[oa]",
    "second[eoa]?|deuxieme|segund[oa]|zweiten?",
    "third|troisieme|tercer[oa]?|terceir[oa]|dritten?|terz[oa]",
)
_ONE = r"(?:one|option|choice|suggestion|opcion|opcao|opzione|variante|choix)"
_POINTS = lazy_regex(
    rf"\b(?:{'|'.join(f'({each})' for each in _PLACES)}|cheaper|latter|former|other) (?:\w{{1,20}} )?{_ONE}\b"
    r"|\bop(?:tion|cion|cao|zione) ([a-c1-3])\b|第([一二三])[个款种项]|([1-3])(?:番目|つ目)"
)
_NUMERALS = ("1a一", "2b二", "3c三")
_ITEM_BEGINS = lazy_regex(r"(?:^|(?<=[\s:：，；]))(?:\(?[1-9A-E][.):] |[1-9][、）]|[-*•] )")


def reference_dangles(request: Request, handoff: Handoff) -> Accusation | None:
    pointer = _POINTS.search(fold("\n".join(handoff.prose)[:_LONGEST])) if request.history else None
    shown = texts(handoff.sent_by.inputs, Role.ASSISTANT) if pointer else []
    if not pointer or not shown:
        return None
    offer, receiver = shown[-1][:_LONGEST], handoff.receiver
    items = _ITEM_BEGINS.split(offer)[1:]
    place = _place(pointer.groups())
    meant = items[place] if place is not None and place < len(items) else offer
    others = (stems(each) for each in items if meant not in (each, offer))
    marks = stems(meant).difference(*others, stems(" ".join(request.history)))
    done = receiver.effects[:1]
    lists_things = items or sum(each.kind is ValueKind.NAME or bool(each.unit) for each in values(offer)) > 1
    if not lists_things or not marks or marks & told_to(handoff, *done).stems:
        return None
    if done:
        taken = Holdings([done[0].arguments, done[0].result, *chosen_records(done[0]), receiver.answer])
        # With no lookup of its own, it passed the reference on to a system that may know the list.
        if not receiver.positions[done[0]] or share(marks, taken.stems) >= (0.5 if items else 0.1):
            return None
    elif not asks(receiver.answer) or receiver.actions or marks & stems(receiver.answer):
        return None
    return accuse_of_loss(
        handoff,
        Severity.WARNING,
        f"The brief points into a list that {receiver.agent} never saw.",
        [Fact("statement", quote(meant.strip(" ,;\n")), "", f"agent {handoff.sender.agent}", True)],
        f"{receiver.agent} then "
        + (f"ran tool {done[0].tool} on something else." if done else "had to ask."),
        "name the chosen thing in the brief, by its id.",
        Evidence("in its place", pointer[0]),
    )


def _place(groups: tuple[str | None, ...]) -> int | None:
    for at, found in enumerate(groups):
        if found:
            return at if at < len(_PLACES) else next(n for n, each in enumerate(_NUMERALS) if found in each)
    return None
