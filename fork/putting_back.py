"""Gives a receiver words that the sender had, where they would have stood."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from seamline.fork.embedded import holds_text
from seamline.fork.field_paths import Path, nodes, value_at, with_value
from seamline.fork.fields import DISTINCT, brief_at, with_message_text, with_state_field
from seamline.fork.point import Point
from seamline.processor import limits
from seamline.processor.documents import parse
from seamline.processor.steps import Message, Mode, Role

RESTORED = "restored_context"
"""The field that takes words where a state has no brief to add them to."""


@dataclass(frozen=True)
class Past:
    """The sender's side."""

    messages: tuple[Message, ...]
    written: tuple[str, ...]
    """The strings that it wrote for the receiver."""
    excerpts: frozenset[str] = frozenset()
    """Sentences that can be put back alone. The whole of their message replaces them."""

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {each.text: at for at, each in enumerate(self.messages) if each.text}

    def rank(self, text: str) -> int | None:
        """Which of its messages a text is, or quotes, or is an excerpt of."""
        if text in self._ranks:
            return self._ranks[text]
        for each, at in list(self._ranks.items())[::-1][: limits.PARTS]:
            if (len(each) >= DISTINCT and each in text) or (text in self.excerpts and text in each):
                return at
        return None


def put_back(point: Point, lost: Sequence[Message], rank: int, past: Past) -> Point:
    """`lost` is a message, an excerpt of one, or a call with its result. `rank` is its place in `past`."""
    text = "\n".join(_as_prose(each) for each in lost if each.role is not Role.CALL or len(lost) == 1)
    if (brief := _brief_field(point, past)) is not None:
        # Code builds its messages from this field, so only there can the words reach its model.
        held = value_at(point.state, brief)
        return point if text in held else with_state_field(point, brief, _followed(held, text, past))
    if isinstance(point.state, dict) and (not point.messages or _shows_state(point)):
        held = point.state.get(RESTORED, "")
        if not isinstance(held, str) or not text or text in held:
            return point
        return with_state_field(point, (RESTORED,), _followed(held, text, past))
    if not point.messages:
        return replace(point, state=with_value(point.state, (str(len(point.state or ())),), text))
    if any(holds_text(each.text, lost[-1].text) for each in point.messages if each.role is not Role.SYSTEM):
        return point
    if point.origin.mode is Mode.RETURN and (at := _returned_at(point, past)) is not None:
        return with_message_text(point, at, _followed(point.messages[at].text, text, past))
    messages = [
        each for each in point.messages if not (each.text in past.excerpts and each.text in lost[-1].text)
    ]
    at = _place(messages, rank, past.rank)
    if lost[-1].role is Role.ASSISTANT and at == len(messages):
        # A model would take a last message of its own for the start of its answer.
        lost = [each._replace(role=Role.USER) for each in lost]
    return replace(point, messages=(*messages[:at], *lost, *messages[at:]))


def _as_prose(message: Message) -> str:
    verb = {Role.RESULT: "returned", Role.CALL: "was called with"}.get(message.role)
    return f"Tool {message.tool or 'call'} {verb}: {message.text}" if verb else message.text


def _followed(held: str, text: str, past: Past) -> str:
    for excerpt in (each for each in past.excerpts if each in text):
        held = held.replace(f"\n\n{excerpt}", "") if held != excerpt else ""
    return f"{held}\n\n{text}" if held else text


def _brief_field(point: Point, past: Past) -> Path | None:
    """The string of the state that the receiver's model was given, and that the sender wrote if any is."""
    if isinstance(point.state, str):
        return ()
    prose = {
        path: each
        for path, each in nodes(point.state)
        if isinstance(each, str) and len(each.split()) > 2 and isinstance(parse(each), str)
    }
    longest = sorted(prose, key=lambda path: -len(prose[path]))[: limits.PARTS]
    read = [
        path
        for path in longest
        if not point.messages
        or (
            len(prose[path]) >= DISTINCT
            and any(holds_text(each.text, prose[path]) for each in point.messages)
        )
    ]
    starts = tuple(each[:DISTINCT] for each in past.written if len(each.split()) > 2)
    return next((path for path in read if prose[path].startswith(starts)), read[0] if read else None)


def _shows_state(point: Point) -> bool:
    return bool(point.state) and any(parse(each.text) == point.state for each in point.messages)


def _returned_at(point: Point, past: Past) -> int | None:
    """Of several results that came back together, the one from this sender."""
    starts = [each[:DISTINCT] for each in past.written]
    latest = list(enumerate(point.messages))[::-1][: limits.PARTS]
    own = (at for at, each in latest if each.role is Role.RESULT and any(s in each.text for s in starts))
    return next(own, brief_at(point))


def _place(messages: list[Message], rank: int, rank_of: Callable[[str], int | None]) -> int:
    """After all that came before it on either side, and before what the sender had later or wrote."""
    place = 0
    for at, each in enumerate(messages):
        known = None if each.role is Role.SYSTEM else rank_of(each.text)
        if known is not None and known > rank:
            break
        is_own_past = each.role is not Role.USER and at + 1 < len(messages)
        if known is not None or is_own_past or each.role is Role.SYSTEM:
            place = at + 1
    # Never between a call and its result.
    while 0 < place < len(messages) and messages[place - 1].role is Role.CALL:
        place -= 1
    return place
