"""The terms of one edge. Each field is a key of an entry in the config's `analysis.contracts`."""

import math
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

from seamline.contracts.edges import edge_ends, fits
from seamline.contracts.needs import Need, need
from seamline.contracts.schemas import Schema, compiled

COMMITMENT_FIELDS = tuple("task outcome state evidence verified uncertain blockers owner next_action".split())


class TermError(ValueError):
    """A term that makes no sense. `place` leads to it from the contract, so a config can name its line."""

    def __init__(self, problem: str, *place: str | int) -> None:
        super().__init__(problem, *place)
        self.problem = problem
        self.place = place

    def __str__(self) -> str:
        return f"{'.'.join(map(str, self.place))}: {self.problem}"


@dataclass(frozen=True)
class Budget:
    """What one request may use. None is no limit."""

    hops: int | None = None
    tokens: int | None = None
    retries: int | None = None
    seconds: float | None = None
    cost: float | None = None
    """In US dollars."""

    def __post_init__(self) -> None:
        for each in fields(self):
            _check_amount(each.name, getattr(self, each.name))


@dataclass(frozen=True)
class Contract:
    edge: str
    """`sender -> receiver`. `*` stands for any text."""

    name: str = ""
    """The edge, unless it is set."""

    schema: Any = field(default=None, hash=False)
    """A JSON Schema or, in code, a pydantic model's class."""

    must_arrive: tuple[str, ...] = ()
    """Each is a field's name, `kind:email` or `phrase:some words`."""

    must_not_arrive: tuple[str, ...] = ()

    commitment: tuple[str, ...] = ()
    """Fields of the commitment that must be filled."""

    receivers: tuple[str, ...] = ()

    next_phase: str = ""
    """An agent or tool that must start after the handoff."""

    deadline_seconds: float | None = None
    """For the next phase or, with none, for the receiver."""

    max_age_seconds: float | None = None

    checkpoint: str = ""
    """It must be approved before the handoff."""

    budget: Budget | None = None

    enforce: bool = False
    """In the SDK, raise in place of handing over."""

    def __post_init__(self) -> None:
        for key in ("edge", "name", "next_phase", "checkpoint"):
            if not isinstance(getattr(self, key), str):
                raise TermError("expected text", key)
        for key in ("must_arrive", "must_not_arrive", "commitment", "receivers"):
            object.__setattr__(self, key, _names(key, getattr(self, key)))
        for key in ("deadline_seconds", "max_age_seconds"):
            _check_amount(key, getattr(self, key))
        if not isinstance(self.enforce, bool):
            raise TermError("expected true or false", "enforce")
        if not isinstance(self.budget, Budget | None):
            raise TermError("expected a Budget", "budget")
        for index, name in enumerate(self.commitment):
            if name not in COMMITMENT_FIELDS:
                raise TermError(f"a commitment has {', '.join(COMMITMENT_FIELDS)}", "commitment", index)
        object.__setattr__(self, "name", self.name or self.edge)
        # A mistake shows now, and no handoff waits for a schema to be compiled.
        _ = self.ends, self.shape, self.needed
        for index, each in enumerate(self.barred):
            if any((each.sort, each.text) == (other.sort, other.text) for other in self.needed):
                raise TermError("it is also in must_arrive", "must_not_arrive", index)

    def __reduce__(self) -> tuple[Any, ...]:
        """Settings go to another process, and a compiled schema cannot."""
        return Contract, tuple(getattr(self, each.name) for each in fields(self))

    def covers(self, sender: str, receiver: str) -> bool:
        return fits(self.ends[0], sender) and fits(self.ends[1], receiver)

    def allows(self, receiver: str) -> bool:
        return not self.receivers or any(fits(each, receiver) for each in self.receivers)

    @cached_property
    def ends(self) -> list[str]:
        try:
            return edge_ends(self.edge)
        except ValueError as error:
            raise TermError(str(error), "edge") from None

    @cached_property
    def shape(self) -> Schema | None:
        try:
            return None if self.schema is None else compiled(self.schema)
        except ValueError as error:
            problem, *place = error.args
            raise TermError(problem, "schema", *place) from None

    @cached_property
    def needed(self) -> tuple[Need, ...]:
        return _needs("must_arrive", self.must_arrive)

    @cached_property
    def barred(self) -> tuple[Need, ...]:
        return _needs("must_not_arrive", self.must_not_arrive)


def _needs(key: str, entries: tuple[str, ...]) -> tuple[Need, ...]:
    needs = []
    for index, entry in enumerate(entries):
        try:
            needs.append(need(entry, f"{key}[{index}]"))
        except ValueError as error:
            raise TermError(str(error), key, index) from None
    return tuple(needs)


def _names(key: str, given: Any) -> tuple[str, ...]:
    if isinstance(given, str):
        given = (given,)
    if not isinstance(given, tuple | list | set | frozenset):
        raise TermError("expected a list", key)
    for index, name in enumerate(given):
        if not isinstance(name, str) or not name.strip():
            raise TermError("expected text that is not empty", key, index)
    return tuple(sorted(given) if isinstance(given, set | frozenset) else given)


def _check_amount(key: str, amount: Any) -> None:
    is_number = isinstance(amount, int | float) and not isinstance(amount, bool)
    if amount is not None and not (is_number and 0 <= amount < math.inf):
        raise TermError("must be a number, zero or more", key)
