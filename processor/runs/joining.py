"""Which traces are one run.

Traces join by correlation ID, by span link, or by a distinctive message that one sends and exactly one
other starts from. Nothing joins two users, and a trace that serves two users is split between them.

`join_keys` gives a cheap superset of these ties, by which a store finds the traces worth loading.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import blake2b

from seamline.processor.documents import strings
from seamline.processor.facts.words import sentences, squash
from seamline.processor.memo import by_text
from seamline.processor.runs.logs import with_logs
from seamline.processor.runs.model import texts
from seamline.processor.runs.tree import Tree, in_order
from seamline.processor.steps import Role, Step, StepKind

# In letters and digits. Anything shorter, many users might say.
_DISTINCTIVE = 32
_MOMENTS = 120 * 10**9
_SKEW = 30 * 10**9
_KEYS_PER_MESSAGE = 4
_KEYS_PER_START = 16
_MAX_SENT = 200
_MAX_PARTS = 2000
# A sentence that this many traces start from within moments is a template, and tells none apart.
_CROWD = 200
_MIRRORS = {"id": "id", "trace": "link", "link": "trace", "sent": "got", "got": "sent"}


@dataclass(eq=False)
class Piece:
    """One user's part of one trace."""

    steps: list[Step]
    """Outermost first."""
    user: str
    shared: bool = False

    @cached_property
    def id(self) -> str:
        declared = (step.correlation_id for step in self.steps if step.correlation_id)
        conversations = (step.conversation_id for step in self.steps if step.conversation_id)
        return next(declared, "") or next(conversations, "")

    @property
    def trace_id(self) -> str:
        return self.steps[0].trace_id

    @cached_property
    def start(self) -> int:
        return min(step.start for step in self.steps)

    @cached_property
    def is_fork(self) -> bool:
        """It says and hears what its origin did, and is no part of that run."""
        return any(step.forked_from for step in self.steps)

    @cached_property
    def links(self) -> list[str]:
        return sorted({link for step in self.steps for link in step.links})

    def outline(self) -> "Piece":
        """What joins it by id and by link, and no content."""
        end = max(step.end for step in self.steps)
        step = Step(
            self.trace_id, "", "", "", self.start, end, correlation_id=self.id, links=tuple(self.links)
        )
        return Piece([step], self.user, self.shared)

    def sketch(self) -> "Piece":
        """An outline that also joins by message, as the whole would."""
        sketch = self.outline()
        sketch.starts_from = self.starts_from
        sketch.sends = [(text, Step("", "", start=step.start, end=step.end)) for text, step in self.sends]
        return sketch

    @cached_property
    def starts_from(self) -> list[str]:
        """Its first message, unless that is a new request beside replayed history."""
        given = [s for s in self.steps if s.inputs and s.kind in (StepKind.MODEL, StepKind.AGENT)]
        first = min(given, key=in_order).inputs if given and not self.is_fork else ()
        return [] if texts(first, Role.ASSISTANT, Role.RESULT) else texts(first, Role.USER)

    @cached_property
    def sends(self) -> list[tuple[str, Step]]:
        if self.is_fork:
            return []
        answers = [s for s in self.steps if s.outputs and s.kind in (StepKind.MODEL, StepKind.AGENT)]
        last = max(answers, key=lambda step: (step.end, step.span_id), default=None)
        sent = [(text, last) for text in texts(last.outputs, Role.ASSISTANT)[-1:]] if last else []
        for step in self.steps:
            if step.kind is StepKind.TOOL:
                sent += [(part, step) for text in texts(step.inputs) for part in strings(text)]
        return [(text, step) for text, step in sent if len(text) >= _DISTINCTIVE][:_MAX_SENT]


@dataclass(eq=False)
class Group:
    pieces: list[Piece]
    user: str
    by_content: bool = False
    ids: set[str] = field(default_factory=set)

    @property
    def id(self) -> str:
        ordered = sorted(self.pieces, key=lambda piece: (piece.start, piece.trace_id))
        return next((piece.id for piece in ordered if piece.id), ordered[0].trace_id)


def split(trace: Iterable[Step]) -> list[Piece]:
    tree = Tree(with_logs(trace))
    if not tree.steps:
        return []
    # The outermost key wins: a delegate may run under a service's own account.
    users: dict[Step, str] = {}
    for step in tree.steps:
        parent = tree.parent[step]
        users[step] = (users[parent] if parent else "") or step.user
    outermost_first = sorted(tree.steps, key=lambda step: (tree.depth[step], in_order(step)))
    people = list(dict.fromkeys(filter(None, users.values())))
    if len(people) < 2:
        return [Piece(outermost_first, people[0] if people else "")]
    below = {step: {users[step]} - {""} for step in tree.steps}
    for step in reversed(tree.steps):
        if parent := tree.parent[step]:
            below[parent] |= below[step]
    pieces = {user: Piece([], user, shared=True) for user in people}
    current = people[0]
    for step in tree.steps:
        # A step with no key of its own continues the work of the user before it.
        current = min(below[step]) if len(below[step]) == 1 else current
        below[step] = below[step] or {current}
    for step in outermost_first:
        for user in below[step]:
            pieces[user].steps.append(replace(step, inputs=(), outputs=()) if len(below[step]) > 1 else step)
    return list(pieces.values())


def join_keys(pieces: list[Piece]) -> set[str]:
    keys = {f"trace:{piece.trace_id}" for piece in pieces} | {
        f"id:{piece.id}" for piece in pieces if piece.id
    }
    for piece in pieces:
        keys.update(f"link:{link}" for step in piece.steps for link in step.links)
        keys.update(f"got:{mark}" for text in piece.starts_from for mark in _marks(text, _KEYS_PER_START))
        keys.update(f"sent:{mark}" for text, _ in piece.sends for mark in _marks(text, _KEYS_PER_MESSAGE))
    return keys


def mirror(key: str) -> str:
    """The key that a trace tied to this one would have."""
    kind, _, value = key.partition(":")
    return f"{_MIRRORS[kind]}:{value}"


def join(pieces: Iterable[Piece]) -> list[Group]:
    ordered = sorted(pieces, key=lambda piece: (piece.start, piece.trace_id, piece.user))
    groups = {piece: Group([piece], piece.user, ids={piece.id} - {""}) for piece in ordered}

    def merge(one: Piece, other: Piece, *, by_content: bool = False) -> bool:
        kept, gone = sorted((groups[one], groups[other]), key=lambda group: -len(group.pieces))
        if kept.user and gone.user and kept.user != gone.user:
            return False
        if kept is not gone:
            kept.pieces += gone.pieces
            kept.user = kept.user or gone.user
            kept.ids |= gone.ids
            kept.by_content |= gone.by_content or by_content
            groups.update(dict.fromkeys(gone.pieces, kept))
        return True

    latest: dict[str, dict[str, Piece]] = {}
    for piece in (piece for piece in ordered if piece.id):
        by_user = latest.setdefault(piece.id, {})
        earlier = by_user.get(piece.user) if piece.user else next(reversed(by_user.values()), None)
        if earlier := earlier or by_user.pop("", None):
            merge(earlier, piece)
        by_user.pop(groups[piece].user, None)
        by_user[groups[piece].user] = piece
    for by_user in latest.values():
        for piece in by_user.values():
            piece.shared |= len(by_user) > 1
    for one, other in _linked(ordered):
        # A batch job links to the work of many conversations, and is part of none of them.
        if len(one.links) == 1 or len(groups[one].ids | groups[other].ids) < 2:
            merge(one, other)
    for one, other in _relayed(ordered):
        merge(one, other, by_content=True)
    return list(dict.fromkeys(groups.values()))


def _linked(pieces: list[Piece]) -> Iterator[tuple[Piece, Piece]]:
    by_trace = {piece.trace_id: piece for piece in pieces if not piece.shared}
    for piece in pieces:
        yield from ((piece, by_trace[link]) for link in piece.links if link in by_trace)


def _marks(text: str, most: int) -> tuple[str, ...]:
    return _longest_marks(text)[:most]


@by_text
def _longest_marks(text: str) -> tuple[str, ...]:
    """Hashes of a message's longest sentences, which survive being wrapped in a template."""
    parts = strings(text)[:_MAX_PARTS]
    plain = (squash(sentence) for part in parts for sentence in (part, *sentences(part[:20_000])))
    longest = sorted(
        {each for each in plain if len(each) >= _DISTINCTIVE}, key=lambda each: (-len(each), each)
    )
    return tuple(blake2b(each.encode(), digest_size=8).hexdigest() for each in longest[:_KEYS_PER_START])


def _receivers(text: str, step: Step, starters: dict[str, list[Piece]]) -> list[Piece]:
    """Up to two pieces that started from a message moments after it was sent. `starters` are by start."""
    found: dict[Piece, None] = {}
    for mark in _marks(text, _KEYS_PER_MESSAGE):
        listed = starters.get(mark, [])
        first = bisect_left(listed, step.start - _SKEW, key=lambda piece: piece.start)
        end = bisect_right(listed, step.end + _MOMENTS, key=lambda piece: piece.start)
        if end - first > _CROWD:
            continue
        for other in listed[first:end]:
            if any(squash(text) in squash(given) for given in other.starts_from):
                found[other] = None
            if len(found) > 1:
                return list(found)
    return list(found)


def _relayed(pieces: list[Piece]) -> Iterator[tuple[Piece, Piece]]:
    starters: dict[str, list[Piece]] = {}
    for piece in pieces if len(pieces) > 1 else ():
        for mark in {mark for text in piece.starts_from for mark in _marks(text, _KEYS_PER_START)}:
            starters.setdefault(mark, []).append(piece)
    senders: dict[Piece, set[Piece]] = {}
    for piece in pieces if starters else ():
        for text, step in piece.sends:
            receivers = _receivers(text, step, starters)
            # If the sender itself started from this text, both may just have been asked the same thing.
            if len(receivers) == 1 and receivers[0] is not piece:
                senders.setdefault(receivers[0], set()).add(piece)
    for receiver, found in senders.items():
        if len(found) == 1:
            yield found.pop(), receiver
