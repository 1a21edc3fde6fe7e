"""A handoff's two snapshots, with each message facing the one that it became."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from rapidfuzz import fuzz

from seamline.processor.documents import document, leaves, spell, strings
from seamline.processor.inquiry.dossier import Dossier
from seamline.processor.inquiry.veil import Veil
from seamline.processor.report import HandoffReport, Snapshot
from seamline.processor.steps import Message, Role

_ALIKE = 60
_QUOTED = 90
_COMPARED_LENGTH = 2000
# Each message without an equal is tried against this many on the other side, the latest.
_CANDIDATES = 40
_SHORTEST_QUOTE = 20


class Pairing(StrEnum):
    SAME = "same"
    CHANGED = "changed"
    DROPPED = "dropped"
    ADDED = "added"


class Said(NamedTuple):
    role: str
    text: str
    """A document is spelled as lines of `field: value`."""


@dataclass(frozen=True)
class Row:
    pairing: Pairing
    had: Said | None
    got: Said | None


def facing(dossier: Dossier, hop: HandoffReport, veil: Veil) -> list[Row]:
    """In the sender's order. Messages are matched by content, whatever their place or role."""
    had, got = _sides(dossier, hop)
    partners = _partners(had, got)
    taken = {at for at, _ in partners.values()}
    alone = [at for at in reversed(range(len(got))) if at not in taken]

    def said(message: Message) -> Said:
        return Said(message.role.value, _spread(veil(message.text)))

    def added(before: int) -> list[Row]:
        rows = []
        while alone and alone[-1] < before:
            rows.append(Row(Pairing.ADDED, None, said(got[alone.pop()])))
        return rows

    rows = added(
        next((at for at, each in enumerate(got) if each.role is not Role.SYSTEM), 0) if not taken else 0
    )
    for position, message in enumerate(had):
        if position in partners:
            at, pairing = partners[position]
            rows += [*added(at), Row(pairing, said(message), said(got[at]))]
        else:
            rows.append(Row(Pairing.DROPPED, said(message), None))
    return rows + added(len(got))


def _sides(dossier: Dossier, hop: HandoffReport) -> tuple[list[Message], list[Message]]:
    """Whole if the steps are still there. A report has only the latest messages, clipped."""
    had, got = _stored(hop.had), _stored(hop.got)
    if handoff := dossier.handoff(hop):
        sending, arrival = handoff.sending, handoff.arrival
        had = (
            _held(sending.step.inputs + sending.step.outputs if sending else ()) or _held(handoff.had) or had
        )
        got = _held(arrival.step.inputs if arrival else ()) or _held(handoff.got) or got
    return had, got


def _held(messages: tuple[Message, ...]) -> list[Message]:
    return [each for each in messages if each.text not in ("", "{}")]


def _stored(snapshot: Snapshot | None) -> list[Message]:
    return [Message(Role(role), text) for role, text in snapshot.messages] if snapshot else []


def _spread(text: str) -> str:
    if isinstance(parsed := document(text), str):
        return text
    lines = (
        f"{path}: " * bool(path) + (spell(leaf) if leaf is not None else "null")
        for path, leaf, _ in leaves(parsed)
    )
    return "\n".join(lines) or text


def _gist(text: str) -> str:
    """Equal for two layouts of one message, and for a brief with and without the one field that wraps it."""
    found = list(leaves(document(text)))
    if len(found) == 1 and isinstance(found[0][1], str):
        return " ".join(found[0][1].split())
    return " ".join(" ".join(sorted(_spread(text).split("\n"))).split())


def _partners(ours: list[Message], theirs: list[Message]) -> dict[int, tuple[int, Pairing]]:
    had, got = ([_gist(each.text) for each in side] for side in (ours, theirs))
    # Of a call with several fields, a framework often passes on the text of one.
    briefs = [" ".join(max(strings(each.text), key=len, default="").split()) for each in ours]
    places: dict[str, list[int]] = {}
    for at in reversed(range(len(got))):
        places.setdefault(got[at], []).append(at)
    partners = {n: (places[text].pop(), Pairing.SAME) for n, text in enumerate(had) if places.get(text)}
    left = [n for n in range(len(had)) if n not in partners][-_CANDIDATES:]
    right = sorted(at for free in places.values() for at in free)[-_CANDIDATES:]
    taken: set[int] = set()
    for score, n, at in sorted(
        (
            (max(_likeness(had[n], got[at]), _likeness(briefs[n], got[at])), n, at)
            for n in left
            for at in right
        ),
        reverse=True,
    ):
        # Instructions share words with any request, and face one only if they quote it.
        least = _QUOTED if theirs[at].role is Role.SYSTEM else _ALIKE
        if score >= least and n not in partners and at not in taken:
            partners[n] = at, Pairing.CHANGED
            taken.add(at)
    return partners


def _likeness(one: str, other: str) -> float:
    short, long = sorted((one, other), key=len)
    # One that was cut short, or quoted inside a longer one, is still the same message.
    is_part = len(short) >= _SHORTEST_QUOTE and (short[:_COMPARED_LENGTH].rstrip(".… ")[:-5] in long)
    return max(fuzz.ratio(one[:_COMPARED_LENGTH], other[:_COMPARED_LENGTH]), _QUOTED * is_part)
