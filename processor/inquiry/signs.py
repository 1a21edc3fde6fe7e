"""What can count against a step of a failed run, and how much."""

from enum import Enum, auto
from typing import NamedTuple

from seamline.processor.inquiry.moves import Move
from seamline.processor.report import Evidence


class Kind(Enum):
    REQUEST_LOST = auto()
    CONDITION_DROPPED = auto()
    STAND_IN = auto()
    ERROR_IGNORED = auto()
    UNSUPPORTED = auto()
    UNSUPPORTED_NAME = auto()
    CHECK_CLAIMED = auto()
    BROKE_OFF = auto()
    NEVER_WORKED = auto()
    FAILED = auto()
    ASKED_AGAIN = auto()
    ANSWER_WRITTEN = auto()
    ANSWER_FETCHED = auto()
    FIRST_WORK = auto()
    LAST_ANSWER = auto()


WEIGHTS = {
    Kind.REQUEST_LOST: 6.0,
    Kind.CONDITION_DROPPED: 4.0,
    Kind.STAND_IN: 3.0,
    Kind.ERROR_IGNORED: 2.0,
    Kind.UNSUPPORTED: 2.0,
    Kind.UNSUPPORTED_NAME: 1.0,
    Kind.CHECK_CLAIMED: 2.0,
    Kind.BROKE_OFF: 4.0,
    Kind.NEVER_WORKED: 3.0,
    Kind.FAILED: 1.0,
    Kind.ASKED_AGAIN: 1.0,
    Kind.ANSWER_WRITTEN: 3.0,
    Kind.ANSWER_FETCHED: 1.0,
    Kind.FIRST_WORK: 1.0,
    Kind.LAST_ANSWER: 0.5,
}


class Sign(NamedTuple):
    kind: Kind
    move: Move
    reason: str
    """One sentence, which names agents and tools and never content."""
    evidence: tuple[Evidence, ...] = ()
